package lint

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/kubeheft/kubeheft/manifest"
)

// Check measures the inventory's apps with every rule, and compares the figures with their limits and with the policy.
func Check(inventory manifest.Inventory, policy Policy) manifest.Report {
	// A conflict is reported on the later of two objects. Neighbours come first, so that the later one is in an app that was asked for.
	apps, neighbourCount := slices.Concat(inventory.Neighbours, inventory.Apps), len(inventory.Neighbours)
	tasksByApp := measureApps(apps, neighbourCount, policy)
	upgrades := measureChartUpgrades(apps, neighbourCount, tasksByApp, policy)

	taskCount := 0
	for _, tasks := range tasksByApp {
		taskCount += len(tasks)
	}
	statuses := make([]manifest.AppStatus, len(apps))
	measurementsByApp := make([][][]measurement, len(apps))
	allObjects := make([]appObject, 0, taskCount)
	for i := range apps {
		statuses[i] = statusOf(&apps[i], slices.Concat(tasksByApp[i], upgrades[i].tasks()))
		if statuses[i].Unchecked == nil {
			byWrite, objects := collectMeasurements(tasksByApp[i])
			measurementsByApp[i] = byWrite
			allObjects = append(allObjects, objects...)
			allObjects = append(allObjects, managedNamespace(&apps[i], i < neighbourCount)...)
		} else {
			upgrades[i] = nil
		}
	}
	clusterWide, timedOut := measureClusters(allObjects, policy)

	e := newEvaluator(policy)
	ofUpgrades := e.compareChartUpgrades(apps, upgrades, allObjects, clusterWide)
	// An unchecked app makes the totals of its cluster estimates.
	estimateByCluster := map[clusterKey]string{}
	for i := range apps {
		status, cluster := &statuses[i], clusterOf(&apps[i].App)
		if (timedOut[cluster] || ofUpgrades.timedOut[cluster]) && status.Unchecked == nil {
			// The results for the app's own objects are still reported.
			status.Unchecked = timeoutError(&status.App, "what adds up in its cluster", policy.Timeout)
		}
		status.Accepted = policy.accepts(*status)
		if status.Unchecked != nil {
			estimateByCluster[cluster] = fmt.Sprintf("the app %s in the same cluster is unchecked", status.App.ID)
		}
		e.evaluateApp(measurementsByApp[i])
		if measurementsByApp[i] != nil {
			e.evaluateUpdates(tasksByApp[i])
		}
	}
	for _, m := range clusterWide {
		if !m.Violation {
			m.Estimate = cmp.Or(estimateByCluster[clusterOf(m.app)], m.Estimate)
		} else if m.lacksDefault {
			m.Uncertainty = cmp.Or(m.Uncertainty, uncheckedDefaults(&m, statuses))
		}
		e.add(&m, e.resultOf(&m, nil))
	}
	e.addIfWorse(measureServiceUpgrades(allObjects, inventory.Apps, policy), clusterWide)
	ofUpgrades.addWorse()
	nodeSetups := e.evaluateNodeSetups(inventory)
	sortResults(e.results)

	neighboursWithResults := slices.DeleteFunc(slices.Clone(statuses[:neighbourCount]), func(status manifest.AppStatus) bool {
		return !slices.ContainsFunc(e.results, func(r manifest.Result) bool { return r.App == status.App.ID })
	})
	report := manifest.Report{
		Apps:    slices.Concat(statuses[neighbourCount:], neighboursWithResults, nodeSetups),
		Ignored: e.ignored, Skipped: inventory.Skipped, UnreadValues: inventory.UnreadValues, Coverage: inventory.Coverage, NoteTopics: inventory.NoteTopics,
	}
	if policy.Shard.IsPartial() {
		report.Apps = slices.DeleteFunc(report.Apps, func(status manifest.AppStatus) bool { return !policy.Shard.Contains(status.App) })
		report.Shard = policy.Shard.String()
	}
	report.Results = slices.Concat(e.results, e.unusedConfigWarnings(report.Apps))
	return report
}

// measureApps measures each object and each release by itself, and returns the finished tasks of each app.
// The first neighbourCount apps are neighbours.
func measureApps(apps []manifest.Rendered, neighbourCount int, policy Policy) [][]*task {
	catalogs := catalogsOf(apps, policy.Memo.CRDs())
	filter := newRelevanceFilter(apps, neighbourCount, policy)

	tasks, saveToMemo := make([][]*task, len(apps)), make([]func(), len(apps))
	inParallel(len(apps), func(i int) {
		if i < neighbourCount {
			tasks[i] = tasksOf(&apps[i], catalogs[i], &filter, policy)
		} else {
			tasks[i] = tasksOf(&apps[i], catalogs[i], nil, policy)
		}
		saveToMemo[i] = policy.Memo.load(tasks[i])
	})
	runTasks(slices.Concat(tasks...), policy)
	inParallel(len(apps), func(i int) { saveToMemo[i]() })
	measureUpdates(slices.Concat(tasks...), policy)
	policy.Memo.saveSchemas()
	return tasks
}

// inParallel calls work for each index below count, starting the calls in order and running one for each core at a time.
func inParallel(count int, work func(i int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range count {
		group.Go(func() error {
			work(i)
			return nil
		})
	}
	_ = group.Wait()
}

// collectMeasurements returns a list of measurements for each of an app's tasks, and then one for each rule that sees the whole app.
// It also returns the objects that the app sends to the cluster.
func collectMeasurements(tasks []*task) (byWrite [][]measurement, objects []appObject) {
	for _, t := range tasks {
		byWrite = append(byWrite, t.measurements())
		if t.output.IsSent {
			objects = append(objects, t.appObject())
		}
	}
	for _, rule := range allRules {
		if rule.ofApp != nil && len(objects) > 0 && !objects[0].isNeighbour {
			byWrite = append(byWrite, withRuleID(rule, rule.ofApp(objects)))
		}
	}
	return byWrite, objects
}

// statusOf describes an app whose tasks have run. The app is unchecked if any of them failed.
func statusOf(rendered *manifest.Rendered, tasks []*task) manifest.AppStatus {
	status := manifest.AppStatus{App: rendered.App, Objects: len(rendered.Objects), Remotes: rendered.Remotes, Notes: slices.Clone(rendered.Notes), Unchecked: rendered.Unchecked}
	for _, t := range tasks {
		if t.err != nil {
			return manifest.AppStatus{App: rendered.App, Unchecked: t.unchecked()}
		}
	}
	return status
}

// sortResults orders by app and then by rule, and keeps the objects' own order.
func sortResults(results []manifest.Result) {
	rank := map[string]int{}
	for i, rule := range allRules {
		rank[rule.ID] = i
	}
	slices.SortStableFunc(results, func(a, b manifest.Result) int {
		return cmp.Or(cmp.Compare(a.App, b.App), cmp.Compare(rank[a.Rule], rank[b.Rule]))
	})
}
