package report

import (
	"cmp"
	"slices"

	"github.com/kubeheft/kubeheft/internal/output/headroom"
	"github.com/kubeheft/kubeheft/manifest"
)

// worseFirst orders results by severity. Then a problem that a change brings comes before one that it only makes worse, and then the larger share of a limit.
func worseFirst(a, b manifest.Result) int {
	return cmp.Or(b.Severity.Compare(a.Severity), cmp.Compare(novelty(b), novelty(a)), cmp.Compare(shareOfLimit(b), shareOfLimit(a)))
}

// novelty is 0 for a result that is as severe at the base of a comparison, and otherwise 1.
func novelty(r manifest.Result) int {
	if r.Base != nil && r.Base.Severity.Compare(r.Severity) >= 0 {
		return 0
	}
	return 1
}

// shareOfLimit is 1 at the limit. A result that is not an amount counts as being there, between the amounts that are over and those that are near.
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

// worstFirst sorts findings for a comment, which is read from the top. Equally bad findings keep their order.
func worstFirst(findings []finding) []finding {
	slices.SortStableFunc(findings, func(a, b finding) int { return worseFirst(a.worst, b.worst) })
	return findings
}

// worstLast sorts findings for a terminal, where the end stays in view. Equally bad findings keep their order.
func worstLast(findings []finding) []finding {
	slices.SortStableFunc(findings, func(a, b finding) int { return worseFirst(b.worst, a.worst) })
	return findings
}
