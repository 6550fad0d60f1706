package schedule

import (
	"cmp"
	"slices"

	"github.com/kubeheft/kubeheft/internal/execution"
)

// CheckCapacity finds the workloads that the nodes have no room for. For the other workloads it reports how full their
// nodes become, once for each set of nodes.
func (plan *Plan) CheckCapacity() (shortages []Finding, usage []Usage) {
	initial := plan.stateAfterReplacing()
	pods := plan.placeablePods()
	state := initial.clone()
	shortages = plan.findShortages(state, pods)

	// A shortage is certain only if it remains once Jobs have ended and pods of a lower priority have been preempted.
	// This map caches the shortages that remain, by the priority of the preempting pods.
	shortagesAfterEviction := map[int32][]Finding{}
	for i := range shortages {
		f := &shortages[i]
		f.Estimate = plan.cluster.estimate
		for _, p := range f.involved {
			f.Uncertainty = cmp.Or(f.Uncertainty, p.Uncertainty, p.constraintUncertainty(plan.cluster.nodes))
		}
		if f.Uncertainty != "" {
			continue
		}
		priority := slices.MaxFunc(f.involved, func(a, b *pod) int { return cmp.Compare(a.preemptsBelow, b.preemptsBelow) }).preemptsBelow
		if _, isCached := shortagesAfterEviction[priority]; !isCached {
			shortagesAfterEviction[priority] = shortages
			if evicted, changed := initial.withoutEvictable(priority); changed {
				shortagesAfterEviction[priority] = plan.findShortages(evicted, pods)
			}
		}
		if !slices.ContainsFunc(shortagesAfterEviction[priority], f.isConfirmedBy) {
			f.Uncertainty = "There may be room once pods of a lower priority are evicted, or Jobs end."
		}
	}
	return shortages, plan.usage(state, pods, shortages)
}

// isConfirmedBy reports whether other, a finding made after evictions, proves the same shortage as f. A shortage that a
// pod shares with other pods does not prove that the pod fails by itself, since it may outrank them.
func (f *Finding) isConfirmedBy(other Finding) bool {
	if other.isUnproven || len(f.involved) == 1 && len(other.involved) > 1 {
		return false
	}
	return slices.ContainsFunc(f.involved, func(p *pod) bool { return slices.Contains(other.involved, p) })
}

// withoutEvictable returns a copy of the state without the pods that run to completion, and without the pods that a pod
// of the given priority can preempt. changed reports whether there were any.
func (state *clusterState) withoutEvictable(priority int32) (evicted *clusterState, changed bool) {
	isEvictable := func(placed placedPods) bool { return placed.runsToCompletion || placed.priority < priority }
	evicted = state.clone()
	for node := range state.loads {
		if slices.ContainsFunc(state.loads[node].pods, isEvictable) {
			changed = true
			evicted.loads[node] = state.loads[node].retain(func(placed placedPods) int64 {
				if isEvictable(placed) {
					return 0
				}
				return placed.count
			})
		}
	}
	return evicted, changed
}

// findShortages tries to place the pods, and reports those that do not fit. It adds the DaemonSets' pods to state,
// since they have no choice of node, and leaves state otherwise unchanged.
func (plan *Plan) findShortages(state *clusterState, pods []*pod) []Finding {
	var findings []Finding
	for _, p := range pods {
		if p.isDaemonSet {
			findings = append(findings, state.placeDaemon(p)...)
		}
	}
	var competing []*pod
	for p := range execution.While(plan.ctx, pods) {
		if p.isDaemonSet || p.pending == 0 || state.canScaleUpFor(p) {
			continue
		}
		if state.roomOnAllNodes(p) < p.pending {
			findings = append(findings, state.workloadShortage(p))
		} else if !p.RunsToCompletion {
			competing = append(competing, p)
		}
	}
	return append(findings, plan.pack(state, competing)...)
}

// placeDaemon puts a DaemonSet's pod on each feasible node. It returns one finding if any node has no room.
func (state *clusterState) placeDaemon(p *pod) []Finding {
	var fullNodes []int
	for _, node := range p.filter.feasible.nodes {
		switch {
		case p.hasRunningReplicaOn[node]:
		case state.roomOnNode(p, node, 1) > 0:
			state.place(p, node, 1)
		default:
			fullNodes = append(fullNodes, node)
		}
	}
	if len(fullNodes) == 0 {
		return nil
	}
	return []Finding{state.daemonSetShortage(p, fullNodes)}
}

// roomOnAllNodes returns how many of the pod's pending replicas fit, if no other pending workload takes room.
func (state *clusterState) roomOnAllNodes(p *pod) int64 {
	var room int64
	for _, node := range p.filter.possiblyFeasible.nodes {
		room += state.roomOnNode(p, node, p.pending-room)
		if room == p.pending {
			break
		}
	}
	return room
}
