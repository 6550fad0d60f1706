// Package argocd reads Applications and ApplicationSets, and renders their sources as Argo CD's repo server does.
package argocd

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/documents"
)

// Argo CD's own types cannot be imported without replace directives. These are the fields that change what is deployed.

type application struct {
	Spec struct {
		Project        string   `json:"project"`
		Source         *source  `json:"source"`
		Sources        []source `json:"sources"`
		SourceHydrator struct {
			DrySource *source `json:"drySource"`
		} `json:"sourceHydrator"`
		Destination Destination `json:"destination"`
		SyncPolicy  struct {
			SyncOptions []string `json:"syncOptions"`
		} `json:"syncPolicy"`
	} `json:"spec"`
}

// Destination is where an Application deploys to. It has a name or a server.
type Destination struct {
	Name      string `json:"name"`
	Server    string `json:"server"`
	Namespace string `json:"namespace"`
}

type source struct {
	RepoURL        string           `json:"repoURL"`
	Path           string           `json:"path,omitempty"`
	TargetRevision string           `json:"targetRevision,omitempty"`
	Chart          string           `json:"chart,omitempty"`
	Ref            string           `json:"ref,omitempty"`
	Helm           *helmSource      `json:"helm,omitempty"`
	Kustomize      *kustomizeSource `json:"kustomize,omitempty"`
	Directory      *directorySource `json:"directory,omitempty"`
	Plugin         *struct {
		Name string `json:"name"`
	} `json:"plugin,omitempty"`
}

type helmSource struct {
	ReleaseName             string          `json:"releaseName"`
	Namespace               string          `json:"namespace"`
	ValueFiles              []string        `json:"valueFiles"`
	IgnoreMissingValueFiles bool            `json:"ignoreMissingValueFiles"`
	Values                  string          `json:"values"`
	ValuesObject            json.RawMessage `json:"valuesObject,omitempty"`
	Parameters              []struct {
		Name        string `json:"name"`
		Value       string `json:"value"`
		ForceString bool   `json:"forceString"`
	} `json:"parameters"`
	FileParameters []struct {
		Name string `json:"name"`
		Path string `json:"path"`
	} `json:"fileParameters"`
	SkipCRDs             bool `json:"skipCrds"`
	SkipSchemaValidation bool `json:"skipSchemaValidation"`
	capabilities
}

type capabilities struct {
	KubeVersion string   `json:"kubeVersion"`
	APIVersions []string `json:"apiVersions"`
}

func (c capabilities) over(cluster manifest.Cluster) manifest.Cluster {
	cluster.KubeVersion = cmp.Or(c.KubeVersion, cluster.KubeVersion)
	if len(c.APIVersions) > 0 {
		cluster.APIVersions = c.APIVersions
	}
	return cluster
}

type kustomizeSource struct {
	NamePrefix                string            `json:"namePrefix"`
	NameSuffix                string            `json:"nameSuffix"`
	Namespace                 string            `json:"namespace"`
	Images                    []string          `json:"images"`
	CommonLabels              map[string]string `json:"commonLabels"`
	LabelWithoutSelector      bool              `json:"labelWithoutSelector"`
	LabelIncludeTemplates     bool              `json:"labelIncludeTemplates"`
	CommonAnnotations         map[string]string `json:"commonAnnotations"`
	CommonAnnotationsEnvsubst bool              `json:"commonAnnotationsEnvsubst"`
	Replicas                  []struct {
		Name  string             `json:"name"`
		Count intstr.IntOrString `json:"count"`
	} `json:"replicas"`
	Patches                 []types.Patch `json:"patches"`
	Components              []string      `json:"components"`
	IgnoreMissingComponents bool          `json:"ignoreMissingComponents"`
	capabilities
}

type directorySource struct {
	Recurse bool   `json:"recurse"`
	Include string `json:"include"`
	Exclude string `json:"exclude"`
	Jsonnet struct {
		ExtVars []jsonnetVariable `json:"extVars"`
		TLAs    []jsonnetVariable `json:"tlas"`
		Libs    []string          `json:"libs"`
	} `json:"jsonnet"`
}

type jsonnetVariable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Code  bool   `json:"code"`
}

func (a *application) sources() []source {
	if single := cmp.Or(a.Spec.Source, a.Spec.SourceHydrator.DrySource); single != nil && len(a.Spec.Sources) == 0 {
		return []source{*single}
	}
	return a.Spec.Sources
}

// onlyLends reports whether a source is there only for others to read values from.
func (s source) onlyLends() bool {
	return s.Ref != "" && s.Path == "" && s.Chart == ""
}

// Declares reports whether an object is an Application or an ApplicationSet.
func Declares(object manifest.Object) bool {
	return object.Group() == "argoproj.io" && (object.Kind == "Application" || IsSet(object))
}

// IsSet reports whether a declaration is an ApplicationSet, which deploys nothing itself.
func IsSet(object manifest.Object) bool {
	return object.Group() == "argoproj.io" && object.Kind == "ApplicationSet"
}

// Description is what a declaration says by itself.
type Description struct {
	App         manifest.App
	Destination Destination
	// Paths are the folders that it names, in whatever repositories.
	Paths []string
}

// Describe leaves the app's source and path to be settled when it is rendered,
// which is also when a declaration that does not parse is reported.
func Describe(declaration manifest.Object) Description {
	var parsed application
	_ = documents.Decode(declaration, &parsed)
	app := manifest.App{
		Name: declaration.Name, Declaration: &declaration, Path: declaration.Location.File, Source: manifest.Directory,
		Deployer: manifest.ArgoCD, Namespace: parsed.Spec.Destination.Namespace,
	}
	switch options := parsed.Spec.SyncPolicy.SyncOptions; {
	case slices.Contains(options, "Replace=true"):
		app.Deployer = manifest.ArgoCDReplace
	case slices.Contains(options, "ServerSideApply=true"):
		app.Deployer = manifest.ArgoCDSSA
	}
	return Description{App: app, Destination: parsed.Spec.Destination, Paths: parsed.paths()}
}

func (a *application) paths() []string {
	var paths []string
	for _, s := range a.sources() {
		if s.Chart == "" && !s.onlyLends() {
			paths = append(paths, path.Clean(s.Path))
		}
	}
	return paths
}

// CountSources is the number of an Application's sources.
func CountSources(declaration manifest.Object) int {
	var parsed application
	_ = documents.Decode(declaration, &parsed)
	return len(parsed.sources())
}
