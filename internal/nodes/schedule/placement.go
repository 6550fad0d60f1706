package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeheft/kubeheft/internal/content/placeholder"
	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/internal/output/humanize"
)

// CheckPlacement finds the workloads that no node would take even if it were empty, because of taints, labels, a cordon or nodeName.
func (plan *Plan) CheckPlacement() []Finding {
	var findings []Finding
	nodes := plan.cluster.nodes
	for p := range execution.While(plan.ctx, plan.pods) {
		if p.Replicas == 0 || len(p.filter.feasible.nodes) > 0 {
			continue
		}
		f := Finding{Workload: p.Workload, Uncertainty: cmp.Or(p.Uncertainty, p.placementUncertainty(nodes))}
		fitError := fitErrorMessage(nodes, func(i int) []string { return []string{p.filter.reject(nodes[i]).message(plan.traits)} })
		f.Detail, f.Advice = p.filter.reasonsByNode(nodes), p.filter.advice(nodes)
		switch {
		case p.isDaemonSet:
			f.Summary = "No node admits its pods, so none is created: " + fitError
		case p.filter.SkipsScheduler:
			f.Node = p.filter.NodeName
			f.Summary = fmt.Sprintf("Its pods name the node %s, and cannot run there: ", f.Node) + fitError
		default:
			f.Summary = "No node admits its pods, so they stay Pending."
			f.Refusal = fitError
		}
		findings = append(findings, f)
	}
	return findings
}

// placementUncertainty is for a pod that has no feasible node. It says why that may not be a real problem, or returns
// "" if the problem is certain.
func (p *pod) placementUncertainty(nodes []*node) string {
	nf := p.filter
	switch {
	case len(nf.possiblyFeasible.nodes) > 0:
		pool := nodes[nf.possiblyFeasible.nodes[0]].pool
		usedByPod := slices.DeleteFunc(slices.Clone(pool.unknownLabels), func(key string) bool { return !slices.Contains(nf.labelKeys(), key) })
		return fmt.Sprintf("The real nodes of %s may match, since nothing states their %s.", pool.Name, cmp.Or(humanize.List(usedByPod, "or"), "names"))
	case p.isDaemonSet && !slices.ContainsFunc(nodes, nf.selects):
		return "That may be meant: a DaemonSet can wait for a kind of node that the cluster does not have yet."
	default:
		return p.constraintUncertainty(nodes)
	}
}

// constraintUncertainty says why the pod's real constraints may allow other nodes than the ones found here. It returns
// "" if the constraints are fully known.
func (p *pod) constraintUncertainty(nodes []*node) string {
	nf := p.filter
	isOnlyTainted := func(n *node) bool { return nf.selects(n) && len(nf.blockingTaints(n)) > 0 }
	switch {
	case placeholder.ContainedIn(fmt.Sprint(nf.NodeName, nf.NodeSelector, nf.RequiredAffinity, nf.Tolerations)):
		return "It asks for a value that the repository does not hold."
	case p.unknownRuntimeClass != "" && (p.isDaemonSet || slices.ContainsFunc(nodes, isOnlyTainted)):
		return fmt.Sprintf("The RuntimeClass %s is not at hand, and may add tolerations or a selector.", p.unknownRuntimeClass)
	default:
		return ""
	}
}

// fitErrorMessage returns the scheduler's message for a pod that fits no node. It mirrors FitError.Error in the
// scheduler's framework, without the part about preemption.
func fitErrorMessage(nodes []*node, reasonsOf func(node int) []string) string {
	total, counts := 0, map[string]int{}
	for i, n := range nodes {
		if !n.isAutoscalerTemplate {
			total++
			for _, reason := range reasonsOf(i) {
				counts[reason]++
			}
		}
	}
	if total == 0 {
		return "no nodes available to schedule pods"
	}
	var parts []string
	for reason, count := range counts {
		parts = append(parts, fmt.Sprintf("%d %s", count, reason))
	}
	slices.Sort(parts)
	return fmt.Sprintf("0/%d nodes are available: %s.", total, strings.Join(parts, ", "))
}

// reasonsByNode explains why the nodes reject the pod, with one line for all the nodes that have the same reasons.
func (nf *nodeFilter) reasonsByNode(nodes []*node) string {
	const maxLines = 6
	var order []string
	names := map[string][]string{}
	for _, n := range nodes {
		reason := strings.Join(nf.mismatches(n), "; ")
		if names[reason] == nil {
			order = append(order, reason)
		}
		names[reason] = append(names[reason], n.String())
	}
	var lines []string
	for _, reason := range order[:min(len(order), maxLines)] {
		lines = append(lines, fmt.Sprintf("%s: %s.", abbreviatedList(names[reason]), reason))
	}
	if len(order) > maxLines {
		rest := 0
		for _, reason := range order[maxLines:] {
			rest += len(names[reason])
		}
		lines = append(lines, fmt.Sprintf("Not shown: %s.", humanize.Plural(rest, "more node")))
	}
	return strings.Join(lines, "\n")
}

// mismatches lists everything that keeps the pod off a node. The scheduler reports only the first reason.
func (nf *nodeFilter) mismatches(n *node) []string {
	if nf.reject(n).reason == wrongNodeName {
		return []string{"not called " + nf.NodeName}
	}
	var all []string
	if nf.isBlockedByCordon(n) {
		all = append(all, "cordoned")
	}
	for _, taint := range nf.blockingTaints(n) {
		switch {
		case isNodeDownTaint(taint):
			all = append(all, "not ready")
		case taint.Key != corev1.TaintNodeUnschedulable || !n.Spec.Unschedulable:
			all = append(all, fmt.Sprintf("untolerated taint {%s: %s} (%s)", taint.Key, taint.Value, taint.Effect))
		}
	}
	for _, key := range nf.missingLabels(n) {
		all = append(all, fmt.Sprintf("no label %s=%s", key, nf.NodeSelector[key]))
	}
	if matches, _ := affinityOf(nil, nf.RequiredAffinity).Match(&n.Node); !matches {
		all = append(all, "outside the required node affinity")
	}
	return slices.Compact(all)
}

// blockingTaints returns the node's taints that keep the pod off it.
func (nf *nodeFilter) blockingTaints(n *node) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(n.Spec.Taints), func(taint corev1.Taint) bool {
		_, blocks := nf.firstUntolerated([]corev1.Taint{taint})
		return !blocks
	})
}

// missingLabels returns the keys in the pod's nodeSelector that the node lacks, or has with another value.
func (nf *nodeFilter) missingLabels(n *node) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(nf.NodeSelector)), func(key string) bool {
		value, has := n.Labels[key]
		return has && value == nf.NodeSelector[key]
	})
}

// labelKeys returns the sorted label keys in the pod's nodeSelector and required node affinity.
func (nf *nodeFilter) labelKeys() []string {
	keys := slices.Collect(maps.Keys(nf.NodeSelector))
	if nf.RequiredAffinity != nil {
		for _, term := range nf.RequiredAffinity.NodeSelectorTerms {
			for _, expression := range term.MatchExpressions {
				keys = append(keys, expression.Key)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}
