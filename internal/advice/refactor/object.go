package refactor

import (
	"encoding/json"
	"slices"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/internal/content/nested"
	"github.com/kubeheft/kubeheft/manifest"
)

// object is a Kubernetes object that a refactor can change. It is edited as unstructured maps,
// because the typed API structs would drop unknown fields and add empty ones.
type object struct {
	// Object keeps the JSON from before any change.
	manifest.Object
	// parsed is nil until content is first called.
	parsed map[string]any
	// isChanged must be set by every refactor that changes parsed.
	isChanged bool
}

// content returns the whole object, to be read or changed in place.
func (o *object) content() map[string]any {
	if o.parsed == nil {
		o.parsed = map[string]any{}
		// Rendering has already checked that the JSON is an object.
		_ = utiljson.Unmarshal(o.JSON, &o.parsed)
	}
	return o.parsed
}

// isKind reports whether the object is in the API group and has one of the kinds.
func (o *object) isKind(group string, kinds ...string) bool {
	return o.Group() == group && slices.Contains(kinds, o.Kind)
}

// podTemplate returns a workload's pod template, or the whole of a Pod.
// It returns nil for any other kind, and for a template with no spec.
func (o *object) podTemplate() map[string]any {
	var template map[string]any
	switch {
	case o.isKind("", "Pod"):
		template = o.content()
	case o.isKind("batch", "CronJob"):
		template = nested.Map(o.content(), "spec", "jobTemplate", "spec", "template")
	case o.isKind("apps", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"), o.isKind("batch", "Job"), o.isKind("", "ReplicationController"):
		template = nested.Map(o.content(), "spec", "template")
	}
	if nested.Map(template, "spec") == nil {
		return nil
	}
	return template
}

// podSpec returns nil if the object runs no pods.
func (o *object) podSpec() map[string]any {
	return nested.Map(o.podTemplate(), "spec")
}

// containers returns the init containers and then the other containers.
func (o *object) containers() []map[string]any {
	spec := o.podSpec()
	return slices.Concat(nested.Maps(spec, "initContainers"), nested.Maps(spec, "containers"))
}

func (o *object) annotations() map[string]any {
	return nested.Map(o.content(), "metadata", "annotations")
}

// isHook reports whether the object is a Helm hook or an Argo CD hook.
func (o *object) isHook() bool {
	return o.annotations()["helm.sh/hook"] != nil || o.annotations()["argocd.argoproj.io/hook"] != nil
}

// apiWrite returns the request by which the app's deployer would send the object, with its changes so far, to the API server.
// It returns nil if the object is never sent, or cannot be measured.
func (e *editor) apiWrite(o *object) *budgets.Write {
	current := o.Object
	if o.isChanged {
		// A value that was decoded from JSON always encodes.
		current.JSON, _ = json.Marshal(o.parsed)
	}
	write, err := budgets.NewWrite(e.app, current, e.catalog)
	if err != nil {
		return nil
	}
	return write
}
