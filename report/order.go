package report

import (
	"cmp"
	"slices"

	"github.com/kubeheft/kubeheft/internal/output/headroom"
	"github.com/kubeheft/kubeheft/manifest"
)

// worseFirst compares results by severity, then puts a new problem before an old one that grew, and then the larger share of a limit first.
func worseFirst(a, b manifest.Result) int {
	return cmp.Or(b.Severity.Compare(a.Severity), cmp.Compare(novelty(b), novelty(a)), cmp.Compare(shareOfLimit(b), shareOfLimit(a)))
}

// novelty is 0 if the result was already this severe at the base of a comparison, and otherwise 1.
func novelty(r manifest.Result) int {
	if r.Base != nil && r.Base.Severity.Compare(r.Severity) >= 0 {
		return 0
	}
	return 1
}

// shareOfLimit is 1 at the limit. A result that is not an amount also gets 1, so it sorts between the amounts over their limits and those under.
func shareOfLimit(r manifest.Result) float64 {
	if !headroom.IsAmount(r) {
		return 1
	}
	return headroom.DecidingShare(r)
}

// worseGroupFirst orders groups by the worst result of each.
func worseGroupFirst(a, b []manifest.Result) int {
	return worseFirst(slices.MinFunc(a, worseFirst), slices.MinFunc(b, worseFirst))
}

// sortWorstFirst sorts findings for a comment, which is read from the top. Equally bad findings keep their order.
func sortWorstFirst(findings []finding) []finding {
	slices.SortStableFunc(findings, func(a, b finding) int { return worseFirst(a.worst, b.worst) })
	return findings
}

// sortWorstLast sorts findings for a terminal, where the end stays in view. Equally bad findings keep their order.
func sortWorstLast(findings []finding) []finding {
	slices.SortStableFunc(findings, func(a, b finding) int { return worseFirst(b.worst, a.worst) })
	return findings
}
