package lint

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/manifest"
)

// relevanceFilter picks the objects of neighbours that can change a result. The other objects need not even be decoded.
// A neighbour is an app that the user did not ask to check, and that shares a cluster with a checked app.
type relevanceFilter struct {
	policy Policy
	// namespaces are those in which the checked apps have objects, or which they create.
	namespaces map[string]bool
	// mayTakeNodePorts is set when a checked app has a Service that may be of type NodePort or LoadBalancer.
	mayTakeNodePorts bool
	// mayCountAnyKind is set when an app or a snapshot has a ResourceQuota that may count the objects of any API group.
	mayCountAnyKind bool
}

// newRelevanceFilter takes all apps, of which the first neighbourCount are neighbours.
func newRelevanceFilter(apps []manifest.Rendered, neighbourCount int, policy Policy) relevanceFilter {
	filter := relevanceFilter{policy: policy, namespaces: map[string]bool{}}
	for i := range apps {
		cluster := policy.Clusters[apps[i].App.Cluster.Name]
		filter.mayCountAnyKind = filter.mayCountAnyKind || cluster != nil && len(cluster.Quotas) > 0 || slices.ContainsFunc(apps[i].Objects, mayCountAnyKind)
	}
	checkedApps := apps[neighbourCount:]
	for i := range checkedApps {
		if managed := checkedApps[i].App.ManagedNamespace; managed != nil {
			filter.namespaces[managed.Name] = true
		}
		objects := checkedApps[i].Objects
		if upgrade := checkedApps[i].Upgrade; upgrade != nil {
			objects = slices.Concat(objects, upgrade.Objects)
		}
		for _, object := range objects {
			filter.namespaces[namespaceOf(&checkedApps[i].App, &object)] = true
			filter.mayTakeNodePorts = filter.mayTakeNodePorts || mayTakeNodePorts(&object)
		}
	}
	return filter
}

// mayTakeNodePorts searches the object's JSON to save decoding it, and so errs towards true.
func mayTakeNodePorts(object *manifest.Object) bool {
	return object.Kind == "Service" && (bytes.Contains(object.JSON, []byte("NodePort")) || bytes.Contains(object.JSON, []byte("LoadBalancer")))
}

func mayCountAnyKind(object manifest.Object) bool {
	return object.Kind == "ResourceQuota" && bytes.Contains(object.JSON, []byte("count/"))
}

// namespaceOf returns the namespace that the object is in, or that it is.
func namespaceOf(app *manifest.App, object *manifest.Object) string {
	if object.Kind == "Namespace" && object.Group() == "" {
		return object.Name
	}
	return cmp.Or(object.Namespace, app.Namespace, "default")
}

func (f relevanceFilter) includes(neighbour *manifest.App, object *manifest.Object) bool {
	if !MayAffectOtherApps(object.Ref) {
		return f.mayCountAnyKind && f.namespaces[namespaceOf(neighbour, object)]
	}
	if slices.Contains([]string{"PriorityClass", "RuntimeClass", "StorageClass"}, object.Kind) {
		return true
	}
	// The pods of all namespaces compete for the nodes.
	nodesAreKnown := f.policy.Clusters[neighbour.Cluster.Name] != nil
	return nodesAreKnown || f.namespaces[namespaceOf(neighbour, object)] || f.mayTakeNodePorts && object.Kind == "Service"
}

// MayAffectOtherApps reports whether the object is in an API group that the cluster-wide rules read.
func MayAffectOtherApps(object manifest.Ref) bool {
	return slices.Contains([]string{"", "apps", "batch", "autoscaling", "node.k8s.io", "scheduling.k8s.io", "storage.k8s.io", kedaGroup}, object.Group())
}

// RelevantNeighbours returns the inventory's other apps with only the objects that can affect one app's results:
// the CRDs of its custom resources, and the objects in its cluster that the rules across apps would read.
func RelevantNeighbours(rendered manifest.Rendered, inventory manifest.Inventory, policy Policy) []manifest.Rendered {
	kindsByGroup := kindsOf(rendered)
	others := slices.DeleteFunc(slices.Concat(inventory.Neighbours, inventory.Apps), func(other manifest.Rendered) bool { return other.App.ID == rendered.App.ID })
	filter := newRelevanceFilter(append(others, rendered), len(others), policy)

	var neighbours []manifest.Rendered
	for _, other := range others {
		isInSameCluster := other.App.SharesCluster && clusterOf(&other.App) == clusterOf(&rendered.App)
		var kept []manifest.Object
		for _, object := range other.Objects {
			// A CRD in any app, whatever its cluster, defines its kind for the whole repository.
			if isInSameCluster && filter.includes(&other.App, &object) || mayDefineAny(object, kindsByGroup) {
				kept = append(kept, object)
			}
		}
		other.Objects, other.Release = kept, nil
		if len(kept) > 0 || isInSameCluster && (other.Unchecked != nil || other.Upgrade != nil || other.App.ManagedNamespace != nil) {
			neighbours = append(neighbours, other)
		}
	}
	return neighbours
}

// NeedsMoreNeighbours reports whether a changed copy of an app may be affected by objects that RelevantNeighbours leaves out for the original.
func NeedsMoreNeighbours(original, changed manifest.Rendered) bool {
	before, after := newRelevanceFilter([]manifest.Rendered{original}, 0, Policy{}), newRelevanceFilter([]manifest.Rendered{changed}, 0, Policy{})
	for namespace := range after.namespaces {
		if !before.namespaces[namespace] {
			return true
		}
	}
	kindsBefore := kindsOf(original)
	return after.mayTakeNodePorts && !before.mayTakeNodePorts || after.mayCountAnyKind && !before.mayCountAnyKind ||
		slices.ContainsFunc(changed.Objects, func(object manifest.Object) bool {
			return strings.Contains(object.Group(), ".") && !slices.Contains(kindsBefore[object.Group()], object.Kind)
		})
}

// kindsOf lists the kinds of an app's objects, by their API group.
func kindsOf(rendered manifest.Rendered) map[string][]string {
	kindsByGroup := map[string][]string{}
	for _, object := range rendered.Objects {
		if group := object.Group(); !slices.Contains(kindsByGroup[group], object.Kind) {
			kindsByGroup[group] = append(kindsByGroup[group], object.Kind)
		}
	}
	return kindsByGroup
}

// mayDefineAny reports whether an object may be the CRD of one of the kinds. It searches the CRD's text,
// which is too large to be worth parsing, so it can err towards true.
func mayDefineAny(object manifest.Object, kindsByGroup map[string][]string) bool {
	if object.Kind != "CustomResourceDefinition" {
		return false
	}
	// A CRD's name is PLURAL.GROUP.
	_, group, _ := strings.Cut(object.Name, ".")
	return slices.ContainsFunc(kindsByGroup[group], func(kind string) bool { return bytes.Contains(object.JSON, []byte(`"`+kind+`"`)) })
}
