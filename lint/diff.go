package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/manifest"
)

// jitter is the most bytes that are put down to chance, or to an app's new name, rather than to a change.
// Generated keys and certificates differ in length by a few bytes each, and so does their compression.
const jitter = 256

// Version is one side of a comparison.
type Version struct {
	Inventory manifest.Inventory
	Policy    Policy
}

// Diff checks head, and marks each of its apps and results with how it compares with base. What
// the base had too, and is no worse now, is inherited. A figure that outgrows its budget is an error.
// again renders apps of head once more, which shows those that draw on randomness or the clock.
func Diff(base, head Version, growth []Growth, again func([]manifest.App) ([]manifest.Rendered, error)) (manifest.Report, error) {
	c := newComparer(base, head)
	counterparts, gone := c.pairResults()
	if err := c.findUnsteady(counterparts, again); err != nil {
		return manifest.Report{}, err
	}
	if len(c.randomNames) > 0 {
		counterparts, gone = c.pairResults()
	}
	for i, before := range counterparts {
		c.compare(&c.report.Results[i], before)
	}
	c.holdToGrowth(growth)
	c.compareApps()
	c.noteResolved(gone)
	return c.report, nil
}

// comparer turns head's report into a comparison.
type comparer struct {
	head         Version
	report, base manifest.Report
	// apps and baseApps are by id. baseIDs has, for each id in head, that of the same app in the base.
	apps, baseApps map[string]*manifest.AppStatus
	baseIDs        map[string]string
	// askedNow and askedBefore hold the ids of each side's apps that are no mere neighbours.
	askedNow, askedBefore map[string]bool
	// unsteady holds what comes out differently each time that head is rendered, and randomNames the objects whose names do.
	unsteady, randomNames appParts
}

func newComparer(base, head Version) *comparer {
	c := &comparer{head: head, report: Check(head.Inventory, head.Policy)}
	// Every figure of the base is wanted, since head may report what was ignored there, or only a neighbour's.
	unsilenced := base.Policy
	unsilenced.Ignores = nil
	whole := base.Inventory
	whole.Apps, whole.Neighbours = slices.Concat(whole.Neighbours, whole.Apps), nil
	c.base = Check(whole, unsilenced)
	c.base.Results = append(c.base.Results, staleIgnores(c.base, base.Policy)...)
	c.apps, c.baseApps = byID(c.report.Apps), byID(c.base.Apps)
	c.askedNow, c.askedBefore = askedFor(c.report, head.Inventory), askedFor(c.base, base.Inventory)
	c.baseIDs = pairApps(base.Inventory, head.Inventory)
	for id := range c.apps {
		// A report also lists files that set nodes up, and that no inventory has among its apps.
		if c.baseApps[id] != nil {
			c.baseIDs[id] = id
		}
	}
	c.report.Comparison = &manifest.Comparison{}
	return c
}

// staleIgnores are the warnings about a policy's ignores, for a report that was made without them.
func staleIgnores(report manifest.Report, policy Policy) []manifest.Result {
	j := &judge{Policy: Policy{Ignores: policy.Ignores, Complete: policy.Complete}, used: map[Selector]bool{}}
	apps := byID(report.Apps)
	for _, result := range report.Results {
		if status := apps[result.App]; status != nil {
			j.record(&measurement{Result: result, app: &status.App}, result)
		}
	}
	return j.unusedEntries(report.Apps)
}

func askedFor(report manifest.Report, inventory manifest.Inventory) map[string]bool {
	ids := map[string]bool{}
	for _, status := range report.Apps {
		ids[status.App.ID] = true
	}
	for _, neighbour := range inventory.Neighbours {
		delete(ids, neighbour.App.ID)
	}
	return ids
}

func byID(apps []manifest.AppStatus) map[string]*manifest.AppStatus {
	found := map[string]*manifest.AppStatus{}
	for i := range apps {
		found[apps[i].App.ID] = &apps[i]
	}
	return found
}

func (c *comparer) compare(result, before *manifest.Result) {
	if before == nil {
		result.Trend, result.Inherited = manifest.New, result.Severity != manifest.OK && c.wasHidden(*result)
		return
	}
	result.Base = &manifest.Baseline{Severity: before.Severity, Used: before.Used, Limit: before.Limit, ByMethod: before.ByMethod}
	isUnsteady := c.unsteady.has(*result)
	switch {
	case result.Used == before.Used, isUnsteady && isSlight(*result, *before) && result.Severity.Compare(before.Severity) <= 0:
		result.Trend = manifest.Same
	case result.Used > before.Used:
		result.Trend = manifest.Larger
	default:
		result.Trend = manifest.Smaller
	}
	if hasMoreUnplaced(*result, *before) {
		result.Detail = strings.TrimSpace(fmt.Sprintf("%s\nThat leaves %d of its pods with no room, up from %d.", result.Detail, result.Unplaced, before.Unplaced))
	}
	var slack int64
	if result.Unit == manifest.Bytes && (isUnsteady || c.isRenamed(result.App)) {
		slack = jitter
	}
	result.Inherited = result.Severity != manifest.OK && !isWorse(*result, *before, slack)
}

// wasHidden reports whether a result is of a controller's write that, at the base, only echoed its workload's and was not told.
func (c *comparer) wasHidden(result manifest.Result) bool {
	return result.Owner != nil && slices.ContainsFunc(c.report.Results, func(own manifest.Result) bool {
		isOwners := own.App == result.App && own.Rule == result.Rule && own.Owner == nil && own.Object != nil && *own.Object == *result.Owner
		return isOwners && own.Base != nil && own.Trend != manifest.Larger && own.Base.Severity.Compare(result.Severity) >= 0
	})
}

func isWorse(now, before manifest.Result, slack int64) bool {
	switch order := now.Severity.Compare(before.Severity); {
	case order != 0:
		return order > 0
	case hasMoreUnplaced(now, before):
		return true
	case now.Unit == "" || now.Unit == manifest.Port:
		return false
	}
	grew := func(used, earlier int64) bool {
		// A lower limit can make it worse too. A higher one excuses no growth, since it may only be a budget that was lifted.
		return used-slack > earlier || now.Limit < before.Limit && float64(used-slack)*float64(before.Limit) > float64(earlier)*float64(now.Limit)
	}
	if len(now.Depends) > 0 {
		return slices.ContainsFunc(now.Depends, func(method manifest.Method) bool { return grew(now.ByMethod[method], before.ByMethod[method]) })
	}
	return grew(now.Used, before.Used)
}

func hasMoreUnplaced(now, before manifest.Result) bool {
	return before.Unplaced > 0 && now.Unplaced > before.Unplaced
}

func (c *comparer) isRenamed(id string) bool {
	before, existed := c.baseIDs[id]
	return existed && before != id
}
