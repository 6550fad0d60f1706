package lint

import (
	"bytes"
	"maps"
	"slices"

	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/manifest"
)

// LiveApps returns the apps of base as [Policy.Live] takes them for a check of head: an app that was renamed has its new id.
func LiveApps(base, head manifest.Inventory) []manifest.Rendered {
	headIDs := map[string]string{}
	for headID, baseID := range pairApps(base, head) {
		headIDs[baseID] = headID
	}
	live := slices.Concat(base.Neighbours, base.Apps)
	for i := range live {
		if id, isInHead := headIDs[live[i].App.ID]; isInHead {
			live[i].App.ID = id
		}
	}
	return live
}

// liveObject is an object of a live app.
type liveObject struct {
	rendered *manifest.Rendered
	object   *manifest.Object
	crds     *budgets.Catalog
}

// liveKey names an object without its namespace, which can only be compared once the kind's scope is known.
type liveKey struct {
	cluster, group, kind, name string
}

func liveKeyOf(app *manifest.App, object *manifest.Object) liveKey {
	return liveKey{app.Cluster.Name, object.Group(), object.Kind, object.Name}
}

// liveIndex finds the live object that a write would meet.
type liveIndex map[liveKey][]liveObject

func newLiveIndex(apps []manifest.Rendered, shared *budgets.CRDCache) liveIndex {
	var objects []manifest.Object
	for _, rendered := range apps {
		objects = append(objects, rendered.Objects...)
	}
	repositoryCRDs := shared.NewCatalog(objects, nil, nil)
	index := liveIndex{}
	for i := range apps {
		rendered := &apps[i]
		crds := shared.NewCatalog(rendered.Objects, nil, repositoryCRDs)
		for j := range rendered.Objects {
			if object := &rendered.Objects[j]; object.Name != "" && rendered.Unchecked == nil {
				key := liveKeyOf(&rendered.App, object)
				index[key] = append(index[key], liveObject{rendered, object, crds})
			}
		}
	}
	return index
}

// find returns the live object that a task's object is written over, or the zero value if there is none. Of several, it takes
// the last in the task's own app, or else the last in the cluster. isUnchanged is true if the write is sure to be the same as before.
// If only an assumed deployer has changed, there is no write to judge, and it returns the zero value too.
func (index liveIndex) find(t *task) (found liveObject, isUnchanged bool) {
	app := &t.rendered.App
	for _, live := range index[liveKeyOf(app, t.object)] {
		liveApp := &live.rendered.App
		if !isInSameCluster(liveApp, app) || namespaceOf(liveApp, live.object) != namespaceOf(app, t.object) && t.crds.IsNamespaced(t.object.Ref) {
			continue
		}
		if isSameWrite(liveApp, live.object, t) {
			return live, true
		}
		if isSameWrite(new(live.appBefore(app)), live.object, t) {
			return liveObject{}, false
		}
		if found.object == nil || liveApp.ID == app.ID || found.rendered.App.ID != app.ID {
			found = live
		}
	}
	return found, false
}

// isInSameCluster reports whether anything shows that a live app and a checked app are in one cluster.
func isInSameCluster(live, checked *manifest.App) bool {
	return live.Cluster.Name == checked.Cluster.Name && (live.ID == checked.ID || live.SharesCluster && checked.SharesCluster)
}

// isSameWrite reports whether a task's app is sure to send its object just as the live app sent the live one.
func isSameWrite(liveApp *manifest.App, live *manifest.Object, t *task) bool {
	app := &t.rendered.App
	return liveApp.ID == app.ID && sendsAlike(liveApp, app) && live.Role == t.object.Role && bytes.Equal(live.JSON, t.object.JSON)
}

// sendsAlike reports whether two versions of an app make the same request of one rendered object.
func sendsAlike(a, b *manifest.App) bool {
	return a.Deployer == b.Deployer && a.Method == b.Method && a.Source == b.Source && a.Name == b.Name && a.Namespace == b.Namespace &&
		a.Helm.ReleaseName == b.Helm.ReleaseName && (!a.Deployer.Traits().FluxControllers || maps.Equal(a.FluxLabels(), b.FluxLabels()))
}
