package manifest

// Deployer is the program that sends an app's objects to the API server.
type Deployer string

// The deployers that kubeheft knows.
const (
	Kubectl       Deployer = "kubectl"
	KubectlSSA    Deployer = "kubectl-ssa"
	ArgoCD        Deployer = "argocd"
	ArgoCDSSA     Deployer = "argocd-ssa"
	ArgoCDReplace Deployer = "argocd-replace"
	Helm3         Deployer = "helm3"
	Helm4         Deployer = "helm4"
	Flux          Deployer = "flux"
)

// Deployers lists every deployer.
func Deployers() []Deployer {
	return []Deployer{Kubectl, KubectlSSA, ArgoCD, ArgoCDSSA, ArgoCDReplace, Helm3, Helm4, Flux}
}

// Method is the way in which an object is first written.
type Method string

// The write methods.
const (
	ClientSide Method = "client-side"
	ServerSide Method = "server-side"
	Create     Method = "create"
)

// Methods lists every write method, in the order that reports show them.
func Methods() []Method {
	return []Method{ClientSide, ServerSide, Create}
}

// Method is how the deployer writes an object that does not ask for another way.
func (d Deployer) Method() Method {
	switch d {
	case Kubectl, ArgoCD:
		return ClientSide
	case ArgoCDReplace, Helm3:
		return Create
	default:
		return ServerSide
	}
}

// IsArgoCD reports whether the deployer is Argo CD, with any write method.
func (d Deployer) IsArgoCD() bool {
	return d == ArgoCD || d == ArgoCDSSA || d == ArgoCDReplace
}

// StoresRelease reports whether the deployer keeps a chart's release in a Secret.
func (d Deployer) StoresRelease() bool {
	return d == Helm3 || d == Helm4 || d == Flux
}
