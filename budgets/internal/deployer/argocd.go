package deployer

import (
	"cmp"
	"fmt"

	"github.com/argoproj/gitops-engine/pkg/sync/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubeheft/kubeheft/manifest"
)

// gitops-engine declares these names in a package that needs k8s.io/kubernetes.
const (
	argoCDHook        = "argocd.argoproj.io/hook"
	argoCDSyncOptions = "argocd.argoproj.io/sync-options"
)

// argoCDSends is false for what Argo CD is told to skip, and for the Helm hooks that it has no phase for.
func argoCDSends(object *unstructured.Unstructured) bool {
	if phases := resource.GetAnnotationCSVs(object, argoCDHook); len(phases) > 0 {
		return !onlyAmong(phases, "Skip")
	}
	events := resource.GetAnnotationCSVs(object, helmHook)
	return len(events) == 0 || !onlyAmong(events, "test", "test-success", "test-failure", "pre-rollback", "post-rollback")
}

// argoCDMethod follows applyObject in gitops-engine's pkg/sync.
func argoCDMethod(ofApp manifest.Method, object *unstructured.Unstructured) manifest.Method {
	asks := func(option string) bool { return resource.HasAnnotationOption(object, argoCDSyncOptions, option) }
	switch {
	case ofApp == manifest.Create || asks("Replace=true"):
		return manifest.Create
	case asks("ServerSideApply=false"):
		return manifest.ClientSide
	case asks("ServerSideApply=true"):
		return manifest.ServerSide
	default:
		return ofApp
	}
}

// addTrackingID marks an object as Argo CD 3 does by default.
func addTrackingID(object *unstructured.Unstructured, app manifest.App) {
	gvk := object.GroupVersionKind()
	if gvk.Kind == "CustomResourceDefinition" {
		return
	}
	namespace := cmp.Or(object.GetNamespace(), app.Namespace)
	addAnnotations(object, map[string]string{
		"argocd.argoproj.io/tracking-id": fmt.Sprintf("%s:%s/%s:%s/%s", app.Name, gvk.Group, gvk.Kind, namespace, object.GetName()),
	})
}
