package lint

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/kubeheft/kubeheft/manifest"
)

// bearing tells which of the neighbours' objects can change a result. The others need not even be decoded.
type bearing struct {
	policy Policy
	// namespaces are those of the objects that were asked for. takesNodePorts is set if one of them may.
	namespaces     map[string]bool
	takesNodePorts bool
}

func bearingOn(apps []manifest.Rendered, policy Policy) bearing {
	b := bearing{policy: policy, namespaces: map[string]bool{}}
	for i := range apps {
		for _, object := range apps[i].Objects {
			b.namespaces[namespaceOf(&apps[i].App, &object)] = true
			b.takesNodePorts = b.takesNodePorts ||
				object.Kind == "Service" && (bytes.Contains(object.JSON, []byte("NodePort")) || bytes.Contains(object.JSON, []byte("LoadBalancer")))
		}
	}
	return b
}

func namespaceOf(app *manifest.App, object *manifest.Object) string {
	return cmp.Or(object.Namespace, app.Namespace, "default")
}

func (b bearing) includes(app *manifest.App, object *manifest.Object) bool {
	// Nodes are shared by all.
	return MayBearOnOthers(object.Ref) &&
		(b.policy.Clusters[app.Cluster.Name] != nil || b.namespaces[namespaceOf(app, object)] || b.takesNodePorts && object.Kind == "Service")
}

// MayBearOnOthers reports whether a rule that looks across a cluster's apps may read the object.
func MayBearOnOthers(object manifest.Ref) bool {
	return slices.Contains([]string{"", "apps", "batch", "autoscaling", "node.k8s.io", "scheduling.k8s.io"}, object.Group())
}
