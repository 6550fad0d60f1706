package schedule

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/internal/output/humanize"
)

// pack checks that workloads that each fit by themselves also fit together. Bin packing is too hard to solve in
// general, so pack tries first fit. Where that fails, it looks for a count that proves that every placement fails.
func (plan *Plan) pack(state *clusterState, pods []*pod) []Finding {
	shares := make(map[*pod]float64, len(pods))
	for _, p := range pods {
		shares[p] = state.dominantShare(p)
	}
	hardestFirst := slices.SortedStableFunc(slices.Values(pods), func(a, b *pod) int {
		return cmp.Or(
			cmp.Compare(len(a.filter.possiblyFeasible.nodes), len(b.filter.possiblyFeasible.nodes)), // fewest nodes
			cmp.Compare(len(b.ports), len(a.ports)),                                                 // most host ports
			cmp.Compare(shares[b], shares[a]),                                                       // largest requests
		)
	})
	trial := state.clone()
	var findings []Finding
	reported := map[*pod]bool{}
	for p := range execution.While(plan.ctx, hardestFirst) {
		if trial.placePending(p) == 0 || reported[p] {
			continue
		}
		f := plan.explainUnplaced(state, p, slices.DeleteFunc(slices.Clone(pods), func(other *pod) bool { return reported[other] }))
		for _, other := range f.involved {
			reported[other] = true
		}
		findings = append(findings, f)
	}
	return findings
}

// dominantShare returns the largest fraction of any resource that the pod requests, on the first node that it may run on.
func (state *clusterState) dominantShare(p *pod) float64 {
	var share float64
	for name, amount := range p.requests {
		share = max(share, float64(amount)/float64(max(1, state.nodes[p.filter.possiblyFeasible.nodes[0]].capacity(name))))
	}
	return share
}

// explainUnplaced says why first fit found no room for a pod. It looks for the smallest set of nodes that is too small
// for the workloads that can run only there. If there is none, the finding is marked as unproven.
func (plan *Plan) explainUnplaced(state *clusterState, unplaced *pod, pods []*pod) Finding {
	ownNodes := unplaced.filter.possiblyFeasible
	var overlapping []*nodeSet
	for _, p := range pods {
		if set := p.filter.possiblyFeasible; !slices.Contains(overlapping, set) && set.intersects(ownNodes) {
			overlapping = append(overlapping, set)
		}
	}
	allOverlapping := plan.sets.union(overlapping)
	slices.SortStableFunc(overlapping, func(a, b *nodeSet) int { return cmp.Compare(len(a.nodes), len(b.nodes)) })
	for _, set := range append(overlapping, allOverlapping) {
		if !set.contains(ownNodes) {
			continue
		}
		if f, isProven := state.proveShortage(set, confinedTo(set, pods)); isProven {
			return f
		}
	}

	competing := slices.DeleteFunc(slices.Clone(pods), func(p *pod) bool { return !p.filter.possiblyFeasible.intersects(ownNodes) })
	f := findingForHeaviest(competing, func(p *pod) int64 { return p.pending })
	if !unplaced.Neighbour {
		f.Workload = unplaced.Workload
	}
	f.isUnproven, f.Uncertainty = true, "A packing may exist, but the scheduler places one pod at a time and is unlikely to find it."
	f.Summary = fmt.Sprintf("It fits by itself, but no way was found to place all of %s on %s.", humanize.Plural(len(competing), "workload"), state.describeNodes(allOverlapping))
	f.Node, f.Advice = state.nodeOrPoolName(allOverlapping), adviceAddCapacity
	return f
}

// confinedTo returns the pods that can run only on nodes in the set.
func confinedTo(set *nodeSet, pods []*pod) []*pod {
	return slices.DeleteFunc(slices.Clone(pods), func(p *pod) bool { return !set.contains(p.filter.possiblyFeasible) })
}

// findingForHeaviest starts a finding that involves all the pods, and is reported on the one with the greatest weight.
// A neighbour is chosen only if all are neighbours. Of equal weights the last wins.
func findingForHeaviest(pods []*pod, weight func(*pod) int64) Finding {
	heaviest := pods[0]
	for _, p := range pods[1:] {
		if heaviest.Neighbour && !p.Neighbour || heaviest.Neighbour == p.Neighbour && weight(p) >= weight(heaviest) {
			heaviest = p
		}
	}
	return Finding{Workload: heaviest.Workload, involved: pods}
}
