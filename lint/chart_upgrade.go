package lint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/manifest"
)

// chartUpgrade is the work on an app whose chart renders differently on an upgrade.
type chartUpgrade struct {
	// install has the tasks of the app's install, and all has one for each thing that the upgrade writes.
	// For an object that is the same in both, they share a task. changed has the others.
	install, all, changed []*task
}

// measureChartUpgrades measures what the apps' charts render differently on an upgrade. The result has an entry for each app, which is
// nil if there is no such thing. The first neighbourCount apps are neighbours.
func measureChartUpgrades(apps []manifest.Rendered, neighbourCount int, tasksByApp [][]*task, policy Policy) []*chartUpgrade {
	upgrades := make([]*chartUpgrade, len(apps))
	if !slices.ContainsFunc(apps, func(rendered manifest.Rendered) bool { return rendered.Upgrade != nil }) {
		return upgrades
	}
	filter := newRelevanceFilter(apps, neighbourCount, policy)
	var changed []*task
	var saveToMemo []func()
	for i := range apps {
		if apps[i].Upgrade == nil {
			continue
		}
		var neighbourFilter *relevanceFilter
		if i < neighbourCount {
			neighbourFilter = &filter
		}
		upgrades[i] = newChartUpgrade(&apps[i], tasksByApp[i], neighbourFilter, policy)
		changed, saveToMemo = append(changed, upgrades[i].changed...), append(saveToMemo, policy.Memo.load(upgrades[i].changed))
	}
	runTasks(changed, policy)
	for _, save := range saveToMemo {
		save()
	}
	return upgrades
}

func newChartUpgrade(rendered *manifest.Rendered, install []*task, neighbourFilter *relevanceFilter, policy Policy) *chartUpgrade {
	var crds *budgets.Catalog
	byJSON := map[string]*task{}
	for _, t := range install {
		crds = t.crds
		if t.object != nil {
			byJSON[string(t.object.JSON)] = t
		}
	}
	isChangedCRD := func(object manifest.Object) bool {
		return object.Kind == "CustomResourceDefinition" && byJSON[string(object.JSON)] == nil
	}
	if objects := rendered.Upgrade.Objects; slices.ContainsFunc(objects, isChangedCRD) {
		crds = policy.Memo.CRDs().NewCatalog(objects, crds, crds)
	}
	u := &chartUpgrade{install: install, all: tasksOf(new(rendered.AsUpgrade()), crds, neighbourFilter, policy)}
	for i, t := range u.all {
		if t.object != nil && byJSON[string(t.object.JSON)] != nil {
			u.all[i] = byJSON[string(t.object.JSON)]
		} else {
			u.changed = append(u.changed, t)
		}
	}
	return u
}

// tasks returns the tasks that only the upgrade has. u may be nil.
func (u *chartUpgrade) tasks() []*task {
	if u == nil {
		return nil
	}
	return u.changed
}

// upgradeComparison finds the results that the charts' upgrades have and their installs do not.
type upgradeComparison struct {
	*evaluator
	apps map[string]*manifest.Rendered
	// formerNames has the name in the install of each object that an upgrade renames, such as a Job with the revision in its name.
	formerNames map[appRef]string
	// readsCluster marks the objects that a real upgrade fills in with what lookup finds.
	readsCluster map[appRef]bool
	// ofInstall and ofUpgrade are the results of the apps and clusters that an upgrade changes, before any is ignored.
	ofInstall, ofUpgrade []manifest.Result
	// timedOut marks the clusters that took too long to measure with the upgrades' objects.
	timedOut map[clusterKey]bool
}

type appRef struct {
	app string
	ref manifest.Ref
}

// compareChartUpgrades judges the apps and their clusters with and without the upgrades. upgrades has nil for an unchecked app.
// allObjects and clusterWide are the objects of all installs, and what the cluster-wide rules made of them.
func (e *evaluator) compareChartUpgrades(apps []manifest.Rendered, upgrades []*chartUpgrade, allObjects []appObject, clusterWide []measurement) upgradeComparison {
	c := upgradeComparison{evaluator: e, apps: map[string]*manifest.Rendered{}, formerNames: map[appRef]string{}, readsCluster: map[appRef]bool{}}
	before, after := e.withoutIgnores(), e.withoutIgnores()
	// An upgrade's objects take the place of the install's, so that nothing counts twice in a cluster.
	upgraded, changedClusters := map[string][]appObject{}, map[clusterKey]bool{}
	for i, u := range upgrades {
		app := &apps[i].App
		c.apps[app.ID] = &apps[i]
		if u == nil {
			continue
		}
		c.recordChanges(app.ID, u)
		ofInstall, _ := collectMeasurements(u.install)
		ofUpgrade, objects := collectMeasurements(u.all)
		before.evaluateApp(ofInstall)
		after.evaluateApp(ofUpgrade)
		if slices.ContainsFunc(u.changed, func(t *task) bool { return t.output.IsReadClusterWide }) {
			upgraded[app.ID], changedClusters[clusterOf(app)] = objects, true
		}
	}

	var objects []appObject
	for _, o := range allObjects {
		replacements, isUpgraded := upgraded[o.app.ID]
		switch {
		case isUpgraded:
			objects = append(objects, replacements...)
			upgraded[o.app.ID] = nil
		case changedClusters[clusterOf(o.app)]:
			objects = append(objects, o)
		}
	}
	// What is left belongs to apps whose install sends nothing.
	for i := range apps {
		objects = append(objects, upgraded[apps[i].App.ID]...)
	}
	for _, m := range clusterWide {
		if changedClusters[clusterOf(m.app)] {
			before.add(&m, before.resultOf(&m, nil))
		}
	}
	ofUpgrades, timedOut := measureClusters(objects, e.Policy)
	for _, m := range ofUpgrades {
		after.add(&m, after.resultOf(&m, nil))
	}
	c.ofInstall, c.ofUpgrade, c.timedOut = before.results, after.results, timedOut
	return c
}

// withoutIgnores returns an empty evaluator that keeps the results of every shard, and ignores none.
func (e *evaluator) withoutIgnores() *evaluator {
	all := &evaluator{Policy: e.Policy, matched: e.matched}
	all.Ignores, all.Shard = nil, execution.Shard{}
	return all
}

// recordChanges fills in formerNames and readsCluster for one app. An object is renamed if one of its kind is gone from its template.
func (c upgradeComparison) recordChanges(appID string, u *chartUpgrade) {
	onlyIn := func(tasks, others []*task) []*task {
		refs := map[manifest.Ref]bool{}
		for _, t := range others {
			refs[t.output.Ref] = true
		}
		return slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return t.object == nil || refs[t.output.Ref] })
	}
	gone := onlyIn(u.install, u.all)
	for _, t := range onlyIn(u.changed, u.install) {
		i := slices.IndexFunc(gone, func(old *task) bool {
			return old.object.Kind == t.object.Kind && old.object.Location == t.object.Location
		})
		if i >= 0 {
			c.formerNames[appRef{appID, t.output.Ref}] = gone[i].output.Ref.Name
			gone = slices.Delete(gone, i, i+1)
		}
	}
	for _, t := range u.changed {
		if t.object != nil && t.object.Estimate != "" {
			c.readsCluster[appRef{appID, t.output.Ref}] = true
		}
	}
}

// addWorse adds each result of an upgrade whose verdict is worse than any that its subject has without that render.
func (c upgradeComparison) addWorse() {
	if len(c.ofUpgrade) == 0 {
		return
	}
	worst := map[manifest.Identity]manifest.Severity{}
	for _, result := range slices.Concat(c.ofInstall, c.results) {
		if result.Severity == manifest.OK || c.apps[result.App] == nil {
			continue
		}
		if subject := c.subjectOf(result); worst[subject] != manifest.Error {
			worst[subject] = result.Severity
		}
	}
	for _, result := range c.ofUpgrade {
		rendered := c.apps[result.App]
		// What is wrong with such an object may be just the field that lookup fills in. Its size only grows by that.
		mayBeFilledIn := result.Violation && result.Object != nil && c.readsCluster[appRef{result.App, *result.WrittenRef()}]
		if mayBeFilledIn || result.Severity.Compare(cmp.Or(worst[c.subjectOf(result)], manifest.OK)) <= 0 {
			continue
		}
		result.Phase, result.IsOfChartUpgrade = manifest.Upgrade, true
		result.Detail = strings.TrimSpace(result.Detail + "\nThis comes of what a chart renders on an upgrade, and not on an install.")
		// Argo CD and kubectl never render an upgrade.
		if uncertainty := upgradeUncertainty(rendered, rendered); uncertainty != "" && result.Severity == manifest.Error {
			result.Severity, result.Detail = manifest.Warning, result.Detail+"\n"+uncertainty
		}
		c.add(&measurement{Result: result, app: &rendered.App}, result)
	}
}

// subjectOf is equal for a result of an upgrade and the install's result about the same thing.
func (c upgradeComparison) subjectOf(result manifest.Result) manifest.Identity {
	id := result.Identity()
	id.Phase = manifest.Install
	switch {
	case result.IsClusterTotal():
		return id.ClusterWide(c.apps[result.App].App)
	case result.IsRelease:
		id.Name = ""
	case result.Object != nil:
		id.Name = cmp.Or(c.formerNames[appRef{result.App, *result.WrittenRef()}], id.Name)
	}
	return id
}
