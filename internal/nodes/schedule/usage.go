package schedule

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeheft/kubeheft/internal/execution"
)

// Usage is how full a workload's nodes become, in the resource of which the largest share is requested.
type Usage struct {
	Finding
	// Description names the amount as the start of a sentence, as in "The cpu requested on node-1".
	Description string
	// AddsPods is false when the snapshot already runs all the pods that the checked workloads need on those nodes.
	AddsPods bool
	// Explain returns the text for Detail. It is a function because it looks at every pod on the nodes, and is seldom needed.
	Explain func() string
}

// usage returns a Usage for each set of nodes that a checked workload can run on. It skips a set that includes the
// nodes of a reported shortage, and a set that an autoscaler can grow.
func (plan *Plan) usage(state *clusterState, pods []*pod, shortages []Finding) []Usage {
	hasShortage := map[*nodeSet]bool{}
	for _, f := range shortages {
		for _, p := range f.involved {
			hasShortage[p.filter.possiblyFeasible] = true
		}
	}
	// checked holds the long-running pods that are not neighbours, by their set of nodes.
	checked := map[*nodeSet][]*pod{}
	var sets []*nodeSet
	for _, p := range pods {
		if set := p.filter.possiblyFeasible; !p.Neighbour && !p.RunsToCompletion {
			if len(checked[set]) == 0 {
				sets = append(sets, set)
			}
			checked[set] = append(checked[set], p)
		}
	}
	unplaced := slices.DeleteFunc(slices.Clone(pods), func(p *pod) bool { return p.isDaemonSet || p.RunsToCompletion })

	var usages []Usage
	for set := range execution.While(plan.ctx, sets) {
		skip := slices.ContainsFunc(set.nodes, func(node int) bool { return state.nodes[node].isAutoscalerTemplate })
		for other := range hasShortage {
			skip = skip || set.contains(other)
		}
		if skip {
			continue
		}
		if usage, isKnown := state.highestUsage(set, checked[set], confinedTo(set, unplaced)); isKnown {
			usage.Estimate = plan.cluster.estimate
			usages = append(usages, usage)
		}
	}
	return usages
}

// highestUsage measures CPU, memory and pods on the set's nodes with the pending pods added, and returns the fullest of
// the three, reported on one of the checked pods. It ignores devices, which are meant to be fully used. isKnown is
// false if the checked pods request no resource whose capacity is known.
func (state *clusterState) highestUsage(set *nodeSet, checked, pending []*pod) (usage Usage, isKnown bool) {
	var fullest corev1.ResourceName
	var used, limit int64
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods} {
		capacity := sumOf(set.nodes, func(node int) int64 { return state.nodes[node].capacity(name) })
		if capacity == 0 || capacity == unlimited || !slices.ContainsFunc(checked, func(p *pod) bool { return p.requests[name] > 0 }) {
			continue
		}
		free := sumOf(set.nodes, func(node int) int64 { return state.free(node, name) })
		requested := saturatingAdd(capacity-free, sumOf(pending, func(p *pod) int64 { return saturatingMultiply(p.requests[name], p.pending) }))
		if fullest == "" || float64(requested)/float64(capacity) > float64(used)/float64(limit) {
			fullest, used, limit = name, min(requested, capacity), capacity
		}
	}
	if fullest == "" {
		return Usage{}, false
	}
	usage.Finding = findingForHeaviest(checked, func(p *pod) int64 {
		if p.isDaemonSet {
			return saturatingMultiply(p.requests[fullest], int64(len(set.nodes)))
		}
		return saturatingMultiply(p.requests[fullest], p.Replicas)
	})
	usage.Used, usage.Limit, usage.Unit, usage.Node = used, limit, unitOf(fullest), state.nodeOrPoolName(set)
	usage.Description = fmt.Sprintf("The %s requested on %s", fullest, state.describeNodes(set))
	usage.AddsPods = slices.ContainsFunc(checked, func(p *pod) bool {
		return p.isDaemonSet && len(p.hasRunningReplicaOn) < len(set.nodes) || !p.isDaemonSet && p.pending > 0
	})
	usage.Explain = func() string {
		return fmt.Sprintf("Its pods fit, and leave only %s on %s, the nodes that admit them. A rollout or a lost node needs more.\n%s",
			formatAmountWithName(fullest, limit-used), state.describeNodes(set), describeLargestRequesters(fullest, state.requestsByOwner(set, pending, fullest)))
	}
	usage.Advice = adviceAddCapacity
	return usage, true
}
