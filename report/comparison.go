package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/internal/output/headroom"
	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/manifest"
)

// changeRow is a row of a comparison's table. Its figures are exact, since rounding would hide a small change.
type changeRow struct {
	manifest.Result
	before, after, change, share string
	// weight is the size of the change as a share of the limit. Rows are sorted by it.
	weight float64
	// repeats are the other results that the row stands for, since they have the same cause and changed as much.
	repeats []manifest.Result
}

// hasChanged reports whether a comparison found a result to be new, or different in its figure or its severity.
func hasChanged(r manifest.Result) bool {
	return r.Trend != "" && (r.Trend != manifest.Same || r.Base.Severity != r.Severity || isIntroduced(r))
}

// changeRows lists the amounts that changed: the new or worse findings with the worst first, and the rest by priority and weight.
// Unless all is set, one row stands for the same change in several apps, and of the rows that pass on both sides
// it keeps only the first few that matter, and counts the others.
func changeRows(report manifest.Report, all bool) (rows []changeRow, omitted int) {
	const maxPassingRows = 15
	var changed []manifest.Result
	for _, r := range report.Results {
		// Every new object has a name, so a name's length is listed only if it fails on either side.
		isWorthListing := hasChanged(r) && (r.Unit != manifest.Characters || r.Severity != manifest.OK || r.Base != nil && r.Base.Severity != manifest.OK)
		switch {
		case !headroom.IsAmount(r) || !all && !isWorthListing:
		case !all && isSmallChange(r):
			omitted++
		default:
			changed = append(changed, r)
		}
	}
	for _, alike := range foldChanges(changed, all) {
		slices.SortStableFunc(alike, largerFigureFirst)
		row := changeRowOf(alike[0])
		row.repeats = alike[1:]
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b changeRow) int {
		if isIntroduced(a.Result) && isIntroduced(b.Result) {
			return worseFirst(a.Result, b.Result)
		}
		return cmp.Or(cmp.Compare(b.priority(), a.priority()), cmp.Compare(b.weight, a.weight))
	})
	firstPassing := slices.IndexFunc(rows, func(row changeRow) bool { return row.priority() == 0 })
	if !all && firstPassing >= 0 && len(rows) > firstPassing+maxPassingRows {
		return rows[:firstPassing+maxPassingRows], omitted + len(rows) - firstPassing - maxPassingRows
	}
	return rows, omitted
}

// foldChanges gathers the new results that have one cause, and the others that come from one place and have moved by as much.
func foldChanges(changed []manifest.Result, all bool) [][]manifest.Result {
	type sameChange struct {
		place
		difference int64
		status     string
	}
	var added, moved []manifest.Result
	for _, r := range changed {
		if r.Base == nil {
			added = append(added, r)
		} else {
			moved = append(moved, r)
		}
	}
	return append(foldResults(added, all), foldUnless(all, moved, func(r manifest.Result) sameChange {
		now, before := comparedFigures(r)
		return sameChange{placeOf(r), now - before, statusLabel(r)}
	})...)
}

// isSmallChange reports whether a size passes on both sides, is under half of its limit, and has moved by less than a thousandth of that limit.
func isSmallChange(r manifest.Result) bool {
	now, before := comparedFigures(r)
	return r.Unit == manifest.Bytes && changeRow{Result: r}.priority() == 0 && now < r.Limit/2 && max(now-before, before-now) < r.Limit/1000
}

// describeSmallChanges is the sentence that takes the place of a table in which no change deserves a row.
func describeSmallChanges(count int) string {
	return humanize.Plural(count, "figure") + " moved by a few bytes, far from any limit."
}

// isIntroduced reports whether a result is a warning or an error that is new or worse than at the base.
func isIntroduced(r manifest.Result) bool {
	return r.Severity != manifest.OK && !r.Inherited
}

// priority is highest for a finding that the change introduces, and 0 for a result that passes on both sides.
func (row changeRow) priority() int {
	switch {
	case isIntroduced(row.Result):
		return 2
	case row.Severity != manifest.OK || row.Base != nil && row.Base.Severity != manifest.OK:
		return 1
	default:
		return 0
	}
}

func changeRowOf(r manifest.Result) changeRow {
	now, before := comparedFigures(r)
	row := changeRow{Result: r, before: "-", after: exactAmount(now, r.Unit), change: "new", share: percentOfLimit(now, r)}
	row.weight = math.Abs(float64(now-before)) / float64(r.Limit)
	if r.Base == nil {
		return row
	}
	row.before, row.change = exactAmount(before, r.Unit), "none"
	// The trend Same hides random jitter. But the trend only follows the assumed write method, and another method's figure may have grown.
	if now != before && (r.Trend != manifest.Same || len(r.Depends) > 0 && !r.Inherited) {
		row.change = signedAmount(now-before, r.Unit)
		if growth := float64(now-before) / float64(max(before, 1)) * 100; before > 0 && math.Abs(growth) >= 0.05 {
			row.change += fmt.Sprintf(" (%+.1f%%)", growth)
		}
	}
	return row
}

// comparedFigures returns a result's figure, and its figure at the base or 0. If the result
// depends on which deployer is used, both are for the write method with the largest figure.
func comparedFigures(r manifest.Result) (now, before int64) {
	base := cmp.Or(r.Base, &manifest.Baseline{})
	now, before = r.Used, base.Used
	for _, method := range r.Depends {
		if r.ByMethod[method] > now {
			now, before = r.ByMethod[method], base.ByMethod[method]
		}
	}
	return now, before
}

// statusLabel is a result's severity. In a comparison it can also be "old error", "old warning" or "fixed".
func statusLabel(r manifest.Result) string {
	switch {
	case r.Inherited:
		return "old " + string(r.Severity)
	case r.Severity == manifest.OK && r.Base != nil && r.Base.Severity != manifest.OK:
		return "fixed"
	default:
		return string(r.Severity)
	}
}

// baseName is the git ref that the user gave as the base, with its short commit id.
func baseName(c *manifest.Comparison) string {
	short := c.Commit[:min(len(c.Commit), 7)]
	if strings.HasPrefix(c.Base, short) {
		return cmp.Or(short, c.Base)
	}
	return c.Base + " (" + short + ")"
}

// appList is the apps that a comparison shows under one heading.
type appList struct {
	heading string
	apps    []string
}

// appChanges lists the apps that are new, renamed and removed. It leaves out a list that is empty.
func appChanges(report manifest.Report) []appList {
	var added, renamed []string
	for _, status := range report.Apps {
		if status.BaseID == "" {
			added = append(added, status.App.ID)
		} else if status.BaseID != status.App.ID {
			renamed = append(renamed, status.BaseID+" → "+status.App.ID)
		}
	}
	lists := []appList{{"new", added}, {"renamed", renamed}, {"removed", report.Comparison.RemovedApps}}
	return slices.DeleteFunc(lists, func(list appList) bool { return len(list.apps) == 0 })
}

// splitInherited splits a comparison into a report of what the change introduces, and the warnings and errors that the base has too.
func splitInherited(report manifest.Report) (introduced manifest.Report, inherited []manifest.Result) {
	introduced = report
	introduced.Results, introduced.Apps = nil, slices.Clone(report.Apps)
	hasNewError := map[string]bool{}
	for _, r := range report.Results {
		if r.Inherited {
			inherited = append(inherited, r)
			continue
		}
		introduced.Results = append(introduced.Results, r)
		hasNewError[r.App] = hasNewError[r.App] || r.Severity == manifest.Error
	}
	for i := range introduced.Apps {
		if !hasNewError[introduced.Apps[i].App.ID] {
			introduced.Apps[i].Cure = nil
		}
	}
	return introduced, inherited
}
