// Package headroom ranks amounts by how near they are to their limits, and forecasts from their history when they will
// reach them. It holds what `kubeheft top` and `kubeheft trend` show, and does no I/O.
package headroom

import (
	"cmp"
	"slices"

	"github.com/kubeheft/kubeheft/manifest"
)

// Ranking is the amounts of a check that are nearest to their limits.
type Ranking struct {
	// Report is the whole check, without the results that the configuration ignores.
	Report manifest.Report
	// Rows has one result for each object or cluster-wide sum, nearest first. Rest continues it.
	Rows, Rest []manifest.Result
	// Fixed counts the figures that are left out because they do not grow, and Ignored the amounts that the configuration ignores.
	Fixed, Ignored int
	// OtherFindings counts the warnings and errors that are not an amount near or over its limit.
	OtherFindings int
	Totals        []Total
}

// Total is what the checked apps put into one cluster.
type Total struct {
	Cluster string
	// Apps counts the checked apps. Guessed counts those of them that are not known to run in this cluster, and Unchecked the apps that are missing from the sums.
	Apps, Guessed, Unchecked int
	Objects                  int
	// EtcdBytes includes HelmBytes, which is every revision of every release that Helm keeps.
	EtcdBytes, HelmBytes, EtcdQuota int64
	NodePorts, NodePortRange        int64
}

// Selection says which amounts are ranked.
type Selection struct {
	// Count is the number of rows. Zero means all.
	Count int
	// WithFixed ranks the figures that do not grow too.
	WithFixed bool
}

// Rank orders the amounts of a report by their share of their limits.
func Rank(report manifest.Report, selection Selection) Ranking {
	ranking := Ranking{Report: report}
	var rows []manifest.Result
	rowIndex := map[manifest.Identity]int{}
	for _, r := range report.Results {
		// A result that fails only under another deployer than the assumed one has a figure that does not show it.
		if r.Severity != manifest.OK && (!IsAmount(r) || len(r.Depends) > 0) {
			ranking.OtherFindings++
		}
		if !IsAmount(r) {
			continue
		}
		if !selection.WithFixed && r.Severity == manifest.OK && isFixed(r) {
			ranking.Fixed++
			continue
		}
		key := rowKey(r)
		if at, exists := rowIndex[key]; !exists {
			rowIndex[key] = len(rows)
			rows = append(rows, r)
		} else if share(&r) > share(&rows[at]) {
			rows[at] = r
		}
	}
	slices.SortStableFunc(rows, func(a, b manifest.Result) int { return cmp.Compare(share(&b), share(&a)) })
	count := min(cmp.Or(selection.Count, len(rows)), len(rows))
	ranking.Rows, ranking.Rest = rows[:count:count], rows[count:]
	return ranking
}

// IsAmount reports whether a result is a figure that is compared with a limit above zero.
func IsAmount(r manifest.Result) bool {
	return r.Unit != "" && !r.Violation && r.Limit > 0
}

// DecidingShare is an amount's deciding figure as a fraction of its limit.
func DecidingShare(r manifest.Result) float64 {
	return float64(r.DecidingFigure()) / float64(r.Limit)
}

// isFixed reports whether an author chooses the figure once, often just under its limit: the length of a name or a
// string, or the cost of a CRD's rules.
func isFixed(r manifest.Result) bool {
	return r.Unit == manifest.Characters || r.Unit == manifest.CostUnits
}

func share(r *manifest.Result) float64 {
	return float64(r.Used) / float64(r.Limit)
}

// rowKey is equal for the results about one object. A sum over a cluster has a row of its own.
func rowKey(r manifest.Result) manifest.Identity {
	switch id := r.Identity(); {
	case r.IsClusterTotal():
		return id
	case r.IsRelease:
		return manifest.Identity{App: id.App}
	default:
		return manifest.Identity{App: id.App, Group: id.Group, Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}
	}
}
