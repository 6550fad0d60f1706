package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/internal/nodes/snapshot"
	"github.com/kubeheft/kubeheft/internal/output/humanize"
)

const (
	rolloutHangs              = "A rolling update would never finish, since no old pod may go first and the extra pod cannot be placed: "
	adviceForRollout          = "Set strategy.type: Recreate, or strategy.rollingUpdate.maxUnavailable: 1. Either stops a pod before its successor is ready."
	adviceForDaemonSetRollout = "In updateStrategy.rollingUpdate, set maxSurge: 0 and maxUnavailable: 1."
)

// Surge returns the number of extra pods that a rolling update starts with, if the workload has the given number. isRequired is true if the
// update stops no old pod until a new one is ready.
func (w *Workload) Surge(pods int64) (extra int64, isRequired bool) {
	scaled := func(value *intstr.IntOrString, roundUp bool) int64 {
		amount, err := intstr.GetScaledValueFromIntOrPercent(value, int(pods), roundUp)
		if err != nil {
			return -1
		}
		return int64(amount)
	}
	switch object := w.object.(type) {
	case *appsv1.Deployment:
		// This mirrors ResolveFenceposts in Kubernetes' pkg/controller/deployment/util.
		if update := object.Spec.Strategy.RollingUpdate; object.Spec.Strategy.Type == appsv1.RollingUpdateDeploymentStrategyType && update != nil && !object.Spec.Paused {
			extra, isRequired = scaled(update.MaxSurge, true), scaled(update.MaxUnavailable, false) == 0
		}
	case *appsv1.DaemonSet:
		// With any surge, the controller starts the new pod beside the old one on each node.
		if update := object.Spec.UpdateStrategy.RollingUpdate; object.Spec.UpdateStrategy.Type == appsv1.RollingUpdateDaemonSetStrategyType && update != nil {
			extra, isRequired = scaled(update.MaxSurge, true), true
		}
	}
	extra = max(0, min(extra, pods))
	return extra, isRequired && extra > 0
}

// CheckRollouts finds the workloads whose pods fit, and whose rolling update to a template with the same needs can never place
// its extra pod. Each finding is proven. shortages are those that CheckCapacity found, whose workloads are left out.
func (plan *Plan) CheckRollouts(shortages []Finding) []Finding {
	pods := plan.placeablePods()
	isShort := map[*pod]bool{}
	for _, shortage := range shortages {
		for _, p := range shortage.involved {
			isShort[p] = true
		}
	}
	var findings []Finding
	byPriority := map[int32]*lastingPods{}
	for p := range execution.While(plan.ctx, pods) {
		if _, needsExtraPod := p.Surge(p.Replicas); p.IsHook || !needsExtraPod || isShort[p] || !plan.isCertain(p) {
			continue
		}
		if byPriority[p.preemptsBelow] == nil {
			byPriority[p.preemptsBelow] = plan.podsThatStay(pods, p.preemptsBelow)
		}
		if f, isProven := byPriority[p.preemptsBelow].proveStuck(p); isProven {
			// The nodes and the amounts are left out, so that the finding stays the same while the pods around it change.
			f.Workload, f.Summary = p.Workload, rolloutHangs+f.Summary
			f.Node, f.Unit, f.Used, f.Limit, f.Unplaced = "", "", 0, 0, 0
			findings = append(findings, f)
		}
	}
	return findings
}

func (plan *Plan) isCertain(p *pod) bool {
	return p.Uncertainty == "" && p.constraintUncertainty(plan.cluster.nodes) == ""
}

// lastingPods are the pods that neither end nor can be preempted by a pod of some priority.
type lastingPods struct {
	// state has those that are bound to a node: the snapshot's and the DaemonSets'.
	state *clusterState
	// pending are the others.
	pending []*pod
	// spare caches spareOn.
	spare map[*nodeSet]resourceAmounts
}

func (plan *Plan) podsThatStay(pods []*pod, priority int32) *lastingPods {
	state, _ := plan.stateAfterReplacing().withoutEvictable(priority)
	lasting := &lastingPods{state: state, spare: map[*nodeSet]resourceAmounts{}}
	for _, p := range pods {
		// preemptsBelow is at most the pod's priority, unless its class is unknown.
		mayBePreempted := p.preemptsBelow < priority || p.preemptsBelow == unknownPriority
		switch {
		case p.RunsToCompletion || p.IsHook || mayBePreempted || !plan.isCertain(p):
		case p.isDaemonSet:
			state.placeDaemon(p)
		default:
			lasting.pending = append(lasting.pending, p)
		}
	}
	return lasting
}

// proveStuck reports whether the pod's replicas leave no room for one more. The finding's Summary is the end of a sentence.
func (l *lastingPods) proveStuck(p *pod) (Finding, bool) {
	if p.isDaemonSet {
		return l.proveDaemonSetStuck(p)
	}
	state, set := l.state, p.filter.possiblyFeasible
	if state.canScaleUpFor(p) {
		return Finding{}, false
	}
	surged := *p
	surged.pending++
	if state.roomOnAllNodes(&surged) < surged.pending {
		filled := state.clone()
		filled.placePending(p)
		nearest := slices.MinFunc(set.nodes, func(a, b int) int { return cmp.Compare(filled.distanceFromFit(p, a), filled.distanceFromFit(p, b)) })
		f := filled.nodeShortage(p, nearest, "")
		f.Refusal, f.Advice = state.workloadShortage(&surged).Refusal, adviceForRollout
		return f, true
	}

	// The other workloads that can run nowhere else take their share of these nodes, wherever each pod lands.
	if slices.ContainsFunc(set.nodes, func(node int) bool { return state.nodes[node].isAutoscalerTemplate }) || !slices.Contains(l.pending, p) {
		return Finding{}, false
	}
	f := Finding{}
	f.Advice = adviceForRollout
	for _, port := range p.ports {
		if _, isProven := state.provePortShortage(set, append(l.confinedTo(set, p), &surged), port); isProven {
			f.Summary = fmt.Sprintf("the host port %s is taken on %s.", port, state.describeNodes(set))
			return f, true
		}
	}
	spare := l.spareOn(set)
	for _, name := range p.requests.names() {
		if spare[name] < p.requests[name] {
			f.Summary = fmt.Sprintf("it requests %s, and all pods together leave %s on %s.",
				formatAmountWithName(name, p.requests[name]), formatAmount(name, spare[name]), state.describeNodes(set))
			return f, true
		}
	}
	return Finding{}, false
}

// proveDaemonSetStuck looks for a node that takes one of the DaemonSet's pods and not two. A new node would be of no use to that pod.
func (l *lastingPods) proveDaemonSetStuck(p *pod) (Finding, bool) {
	state := l.state.clone()
	var fullNodes []int
	for _, node := range p.filter.feasible.nodes {
		isPlaced := p.hasRunningReplicaOn[node] || slices.ContainsFunc(state.loads[node].pods, func(placed placedPods) bool { return placed.podGroup == p.podGroup })
		if !isPlaced {
			state.place(p, node, 1)
		}
		if !state.nodes[node].isAutoscalerTemplate && state.roomOnNode(p, node, 1) == 0 {
			fullNodes = append(fullNodes, node)
		}
	}
	if len(fullNodes) == 0 {
		return Finding{}, false
	}
	f := state.nodeShortage(p, fullNodes[0], "")
	f.Refusal, f.Advice = state.daemonSetShortage(p, fullNodes[:1]).Refusal, adviceForDaemonSetRollout
	if len(fullNodes) > 1 {
		f.Detail = strings.TrimSpace(fmt.Sprintf("%s\nIt is stuck on %s in all.", f.Detail, humanize.Plural(len(fullNodes), "node")))
	}
	return f, true
}

// confinedTo lists the pending pods, but for one, that can run only on the set's nodes.
func (l *lastingPods) confinedTo(set *nodeSet, except *pod) []*pod {
	return slices.DeleteFunc(slices.Clone(l.pending), func(p *pod) bool { return p == except || !set.contains(p.filter.possiblyFeasible) })
}

// spareOn returns what the set's nodes have free in total once the pods that are confined to them run.
func (l *lastingPods) spareOn(set *nodeSet) resourceAmounts {
	if l.spare[set] != nil {
		return l.spare[set]
	}
	needed, spare := resourceAmounts{}, resourceAmounts{}
	for _, p := range l.confinedTo(set, nil) {
		for name, amount := range p.requests {
			needed[name] = saturatingAdd(needed[name], saturatingMultiply(amount, p.pending))
		}
	}
	for name, amount := range needed {
		spare[name] = sumOf(set.nodes, func(node int) int64 { return l.state.free(node, name) })
		if spare[name] < unlimited {
			spare[name] = max(0, spare[name]-amount)
		}
	}
	l.spare[set] = spare
	return spare
}

// RollsAlike reports whether a change from one version of a workload to another starts a rolling update in which old and new pods need
// the same of a node. Only then does a finding of CheckRollouts about the new version hold for the change itself.
func RollsAlike(before, after *Workload) bool {
	if before == nil || after == nil || before.Replicas != after.Replicas || equality.Semantic.DeepEqual(before.template, after.template) {
		return false
	}
	traits := versionTraits{hasPodResources: true, countsSidecarPorts: true}
	oldPod, oldSpec := newPod(before, snapshot.Admission{}, traits)
	nextPod, nextSpec := newPod(after, snapshot.Admission{}, traits)
	needs := func(spec *corev1.PodSpec) []any {
		return []any{constraintsOf(spec, after.isDaemonSet), spec.Affinity, spec.PriorityClassName, spec.RuntimeClassName}
	}
	// Anti-affinity can only be the same for both if the labels that it selects are, so the other labels may change.
	return maps.Equal(oldPod.requests, nextPod.requests) && slices.Equal(oldPod.ports, nextPod.ports) &&
		oldPod.isOnePerNode == nextPod.isOnePerNode && equality.Semantic.DeepEqual(needs(oldSpec), needs(nextSpec))
}
