package lint

import (
	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/internal/nodes/schedule"
	"github.com/kubeheft/kubeheft/manifest"
)

var nodeResources = Rule{
	ID:                     "node-resources",
	Title:                  "The nodes must have room for a workload's pods",
	MeasuresSharedResource: true,
	ofNodes:                measureNodeResources,
	isTriggeredBy:          startsStuckRollout,
	Manual: `A pod goes only to a node on which its requests, with those of the pods already
there, fit what is allocatable. Use does not count. Otherwise it stays Pending:

    0/3 nodes are available: 3 Insufficient memory.

A pod's request is that of its containers and sidecars, or of its largest init
container if that is more, plus its runtime's overhead. A limit stands in for a
missing request, and failing that a LimitRange's default. A node also has a
number of pods, and each host port once.

It is an error when no placement can work: a pod fits no node, a DaemonSet's pod
does not fit one of the nodes that it targets, or the replicas of one workload or
of several need more than their nodes have. What the cluster's snapshot runs of
the same workload is replaced. Its other pods stay where they are.

It is a warning when the packing is only tight: none was found, or the nodes that
admit a workload would be requested to warnAt percent. So it is when there would
be room once pods of a lower priority are evicted or Jobs end.

used is what would be requested of limit, the allocatable amount of the scarcest
resource. The rule needs the cluster's nodes, as node-placement does.

A rolling update can hang although the pods fit. A Deployment whose maxUnavailable
rounds down to 0, as the default of 25% does for up to three replicas, stops no
pod until an extra one is ready. Nor does a DaemonSet with a maxSurge. If host
ports, anti-affinity or requests prove that the extra pod has no place, that is a
warning with the phase upgrade. In diff it is an error if the change alters the
pod template, and so starts that update. Use the strategy Recreate, or a
maxUnavailable of 1.

Lower the requests or the replicas, or add nodes. If an autoscaler adds them,
mark the pool as autoscaled: a pod then only has to fit a new node.
`,
}

func measureNodeResources(c *clusterWorkloads) []measurement {
	shortages, usage := c.plan.CheckCapacity()
	all := c.violations(shortages, func(plan *schedule.Plan) []schedule.Finding {
		shortages, _ := plan.CheckCapacity()
		return shortages
	})
	stuck := c.violations(c.plan.CheckRollouts(shortages), func(plan *schedule.Plan) []schedule.Finding {
		shortages, _ := plan.CheckCapacity()
		return append(plan.CheckRollouts(shortages), shortages...)
	})
	for _, m := range stuck {
		// The install works, and so does every deploy that leaves the pod template alone.
		m.Aspect, m.Phase, m.Severity = rolloutAspect, manifest.Upgrade, manifest.Warning
		all = append(all, m)
	}
	for _, used := range usage {
		m := c.measurementOf(used.Finding)
		m.Aspect = used.Description
		m.lazyDetail = used.Explain
		// An app that adds no pods is not to blame for nodes that are nearly full already.
		m.NoWarningBand = !used.AddsPods
		all = append(all, m)
	}
	return all
}

const rolloutAspect = "The extra pod of a rolling update"

func startsStuckRollout(result manifest.Result, update *budgets.Update) bool {
	return result.Aspect == rolloutAspect && schedule.RollsAlike(workloadOf(update.Live), workloadOf(update.Next))
}

// workloadOf returns nil for an object that runs no pods.
func workloadOf(write *budgets.Write) *schedule.Workload {
	template, _ := budgets.PodTemplate(write.Outline())
	return schedule.NewWorkload(write.Ref, write.Outline(), template)
}
