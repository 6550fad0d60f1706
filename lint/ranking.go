package lint

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/internal/output/headroom"
	"github.com/kubeheft/kubeheft/manifest"
)

// Rank checks an inventory, ranks its amounts and adds up each cluster. It is for kubeheft's own commands.
func Rank(inventory manifest.Inventory, policy Policy, selection headroom.Selection) headroom.Ranking {
	// Check drops only the ignored results that fail. The totals need those, and the ranking wants none that is ignored.
	ignores := policy.Ignores
	policy.Ignores, policy.Complete = nil, false
	report := Check(inventory, policy)
	totals := totalsOf(inventory, report)

	apps := map[string]*manifest.App{}
	for i := range report.Apps {
		apps[report.Apps[i].App.ID] = &report.Apps[i].App
	}
	ignoredAmounts := 0
	report.Results = slices.DeleteFunc(report.Results, func(r manifest.Result) bool {
		isIgnored := slices.ContainsFunc(ignores, func(ignore Ignore) bool {
			return ignore.matches(&measurement{Result: r, app: cmp.Or(apps[r.App], &manifest.App{ID: r.App})})
		})
		if isIgnored && headroom.IsAmount(r) {
			ignoredAmounts++
		}
		if isIgnored && r.Severity != manifest.OK {
			report.Ignored++
		}
		return isIgnored
	})
	ranking := headroom.Rank(report, selection)
	ranking.Totals, ranking.Ignored = totals, ignoredAmounts
	return ranking
}

// totalsOf adds up the inventory's apps by the name of their cluster. Unlike a rule, it also adds up the apps that are not known to share it.
func totalsOf(inventory manifest.Inventory, report manifest.Report) []headroom.Total {
	isUnchecked := map[string]bool{}
	for _, status := range report.Apps {
		isUnchecked[status.App.ID] = status.Unchecked != nil
	}
	totals, apps, services := map[string]*headroom.Total{}, map[string]*manifest.App{}, map[clusterKey][]appObject{}
	for i := range inventory.Apps {
		app := &inventory.Apps[i].App
		total := totals[app.Cluster.Name]
		if total == nil {
			total = &headroom.Total{Cluster: app.Cluster.Name, EtcdQuota: app.Cluster.EtcdQuota(), NodePortRange: app.Cluster.Limits.NodePortRange.Size()}
			totals[app.Cluster.Name] = total
		}
		if isUnchecked[app.ID] {
			total.Unchecked++
			continue
		}
		total.Apps++
		if !app.SharesCluster {
			total.Guessed++
		}
		apps[app.ID] = app
		services[clusterOf(app)] = append(services[clusterOf(app)], servicesOf(&inventory.Apps[i])...)
	}
	for _, objects := range services {
		if len(objects) > 0 {
			totals[objects[0].app.Cluster.Name].NodePorts += neededNodePorts(nodePortServices(withoutOverwritten(objects)))
		}
	}
	addStored(totals, apps, report.Results)

	var sorted []headroom.Total
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		sorted = append(sorted, *totals[name])
	}
	return sorted
}

// addStored adds the objects and the releases of the apps to the totals of their clusters.
func addStored(totals map[string]*headroom.Total, apps map[string]*manifest.App, results []manifest.Result) {
	type objectKey struct {
		cluster clusterKey
		ref     manifest.Ref
	}
	isCounted := map[objectKey]bool{}
	for _, r := range results {
		app := apps[r.App]
		if app == nil || r.Phase != manifest.Install {
			continue
		}
		total := totals[app.Cluster.Name]
		switch {
		case r.IsRelease && r.Rule == helmRelease.ID:
			total.HelmBytes += r.Used * keptRevisions(app)
			total.EtcdBytes += r.Used * keptRevisions(app)
		case r.Rule == etcdRequest.ID && r.Owner == nil && !r.IncludesStatus:
			// An object that two apps write is stored once. One with a generated name is never overwritten.
			if key := (objectKey{clusterOf(app), *r.Object}); !isCounted[key] || key.ref.Name == "" {
				isCounted[key] = true
				total.Objects++
				total.EtcdBytes += r.Used
			}
		}
	}
}

// keptRevisions is how many Secrets a release has once its history is full.
func keptRevisions(app *manifest.App) int64 {
	// These are the defaults of `helm upgrade --history-max` and of a HelmRelease's maxHistory.
	const helmDefault, fluxDefault = 10, 5
	if !app.Deployer.Traits().FluxControllers {
		return helmDefault
	}
	var release struct {
		Spec struct{ MaxHistory int64 }
	}
	if app.Declaration == nil || json.Unmarshal(app.Declaration.JSON, &release) != nil || release.Spec.MaxHistory <= 0 {
		return fluxDefault
	}
	return release.Spec.MaxHistory
}

// servicesOf decodes the Services that an app sends. One that takes no NodePort may still overwrite one that does.
func servicesOf(rendered *manifest.Rendered) []appObject {
	var services []appObject
	for _, object := range rendered.Objects {
		if object.APIVersion != "v1" || object.Kind != "Service" {
			continue
		}
		// The check has decoded the same object, so there is no error.
		if write, _ := budgets.NewWrite(rendered.App, object, nil); write != nil {
			services = append(services, appObject{app: &rendered.App, ref: write.Ref, decoded: write.Outline(), isLasting: write.Lasting})
		}
	}
	return services
}
