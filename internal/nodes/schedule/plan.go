package schedule

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/manifest"
)

// Finding is a problem with one workload's pods, or a measurement of their nodes.
type Finding struct {
	Workload *Workload
	// Result has the messages, and the amounts if there are any.
	manifest.Result
	// Uncertainty says why the problem may not be real. It is empty when the problem is certain.
	Uncertainty string

	// involved are the pods that cannot all be placed.
	involved []*pod
	// isUnproven is true when no placement was found, but nothing proves that none exists.
	isUnproven bool
}

// Plan is a set of workloads that are to be deployed to a cluster.
type Plan struct {
	// ctx cuts the checks short when it ends. Their findings are then of no use.
	ctx     context.Context
	cluster *Cluster
	traits  versionTraits
	pods    []*pod
	sets    nodeSetCache
}

// Plan prepares the workloads' pods as the API server's admission would. objects are the other objects that are deployed
// with the workloads: their LimitRanges, PriorityClasses and RuntimeClasses replace the snapshot's of the same name.
func (c *Cluster) Plan(ctx context.Context, workloads []*Workload, objects []runtime.Object, kubeVersion string) *Plan {
	admission := c.Admission()
	for _, object := range objects {
		admission.Add(object)
	}
	plan := &Plan{ctx: ctx, cluster: c, traits: traitsOf(kubeVersion), sets: nodeSetCache{}}
	filters := map[string]*nodeFilter{}
	for w := range execution.While(ctx, workloads) {
		p, spec := newPod(w, admission, plan.traits)
		constraints := constraintsOf(spec, w.isDaemonSet)
		// Pods with the same constraints share a filter. Marshal cannot fail on these types.
		key, _ := json.Marshal(constraints)
		if filters[string(key)] == nil {
			filters[string(key)] = newNodeFilter(constraints, c.nodes, plan.sets)
		}
		p.filter = filters[string(key)]
		plan.pods = append(plan.pods, p)
	}
	return plan
}

// stateAfterReplacing returns the snapshot's state without the running pods that the plan's workloads replace, and sets
// each pod's pending and hasRunningReplicaOn. A running pod whose requests and host ports are unchanged stays on its node, since the
// scheduler never moves a pod to make room.
func (plan *Plan) stateAfterReplacing() *clusterState {
	c := plan.cluster
	// leaving counts the replaced pods, by node and by group.
	leaving := map[int]map[*podGroup]int64{}
	for _, p := range plan.pods {
		p.pending, p.hasRunningReplicaOn = p.Replicas, map[int]bool{}
		for _, group := range c.runningGroups(p.Workload) {
			isUnchanged := !p.RunsToCompletion && maps.Equal(group.requests, p.requests) && slices.Equal(group.ports, p.ports)
			for _, running := range group.runningOn {
				staying := int64(0)
				if isUnchanged && p.filter.selects(c.nodes[running.node]) {
					staying = p.keepRunning(running)
				}
				if staying == running.count {
					continue
				}
				if leaving[running.node] == nil {
					leaving[running.node] = map[*podGroup]int64{}
				}
				leaving[running.node][group] = running.count - staying
			}
		}
	}
	state := newClusterState(c.nodes, c.loads, plan.traits)
	for node, removed := range leaving {
		state.loads[node] = state.loads[node].retain(func(placed placedPods) int64 { return placed.count - removed[placed.podGroup] })
	}
	return state
}

// keepRunning counts running pods on one node toward the pod's replicas, as far as they are needed. It returns how many of them stay.
func (p *pod) keepRunning(running podsOnNode) int64 {
	count := min(running.count, p.pending)
	if p.isDaemonSet || p.isOnePerNode {
		if p.hasRunningReplicaOn[running.node] {
			return 0
		}
		count = min(count, 1)
	}
	if !p.isDaemonSet {
		p.pending -= count
	}
	if count > 0 {
		p.hasRunningReplicaOn[running.node] = true
	}
	return count
}

// placeablePods returns the pods that some node may take, in the order in which they get room: neighbours, then
// workloads that already run, then new workloads. A shortage is therefore reported on a new workload if possible.
func (plan *Plan) placeablePods() []*pod {
	pods := slices.DeleteFunc(slices.Clone(plan.pods), func(p *pod) bool { return p.Replicas == 0 || len(p.filter.possiblyFeasible.nodes) == 0 })
	rank := func(p *pod) int {
		switch {
		case p.Neighbour:
			return 0
		case len(plan.cluster.runningGroups(p.Workload)) > 0:
			return 1
		default:
			return 2
		}
	}
	slices.SortStableFunc(pods, func(a, b *pod) int { return cmp.Compare(rank(a), rank(b)) })
	return pods
}
