// Package apiserver models what kube-apiserver does with an object between
// the request and etcd: decoding, defaults, managedFields and encoding.
package apiserver

import (
	"sync"

	apiextensionsinstall "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/install"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
)

// builtin holds the Go type of every kind that the API server has by itself.
var builtin = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientscheme.AddToScheme(scheme))
	utilruntime.Must(apiregistrationv1.AddToScheme(scheme))
	apiextensionsinstall.Install(scheme)
	return scheme
})

// clusterScoped are the built-in kinds that have no namespace. The Go types do
// not say so; only a running server's discovery does.
var clusterScoped = sets.New(
	"APIService", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding", "ClusterTrustBundle",
	"ComponentStatus", "CSIDriver", "CSINode", "CustomResourceDefinition", "DeviceClass", "DeviceTaintRule",
	"FlowSchema", "IngressClass", "IPAddress", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
	"MutatingWebhookConfiguration", "Namespace", "Node", "PersistentVolume", "PriorityClass",
	"PriorityLevelConfiguration", "ResourcePoolStatusRequest", "ResourceSlice", "RuntimeClass",
	"SelfSubjectAccessReview", "SelfSubjectReview", "SelfSubjectRulesReview", "ServiceCIDR", "StorageClass",
	"StorageVersion", "StorageVersionMigration", "SubjectAccessReview", "TokenReview",
	"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	"VolumeAttachment", "VolumeAttributesClass",
)

// etcdFolders are the built-in kinds whose keys do not lie under their plural.
var etcdFolders = map[string]string{
	"APIService":               "apiregistration.k8s.io/apiservices",
	"CustomResourceDefinition": "apiextensions.k8s.io/customresourcedefinitions",
	"Endpoints":                "services/endpoints",
	"Ingress":                  "ingress",
	"Node":                     "minions",
	"ReplicationController":    "controllers",
	"Service":                  "services/specs",
}

// Kind is what is known of one kind of object.
type Kind struct {
	gvk schema.GroupVersionKind
	// definition is nil for a built-in kind, and for one whose CRD is not at hand.
	definition *Definition
}

// KindOf returns the kind with the given definition, which may be nil.
func KindOf(gvk schema.GroupVersionKind, definition *Definition) Kind {
	return Kind{gvk: gvk, definition: definition}
}

func (k Kind) isBuiltin() bool {
	return builtin().Recognizes(k.gvk)
}

// Namespaced reports whether objects of the kind have a namespace, and whether
// that is known. An unknown kind is taken to have one.
func (k Kind) Namespaced() (namespaced, known bool) {
	switch {
	case k.isBuiltin():
		return !clusterScoped.Has(k.gvk.Kind), true
	case k.definition != nil:
		return k.definition.namespaced(), true
	default:
		return true, false
	}
}

// etcdKey is the key of an object under the API server's default prefix.
func (k Kind) etcdKey(namespace, name string) string {
	plural, _ := meta.UnsafeGuessKindToResource(k.gvk)
	folder := plural.Resource
	switch {
	case k.definition != nil:
		folder = k.gvk.Group + "/" + k.definition.plural()
	case !k.isBuiltin():
		folder = k.gvk.Group + "/" + folder
	case etcdFolders[k.gvk.Kind] != "":
		folder = etcdFolders[k.gvk.Kind]
	}
	if namespace != "" {
		folder += "/" + namespace
	}
	return "/registry/" + folder + "/" + name
}
