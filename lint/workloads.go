package lint

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/internal/nodes/schedule"
	"github.com/kubeheft/kubeheft/manifest"
)

// clusterWorkloads holds the workloads of a cluster whose nodes are known, and the plan for placing their pods.
type clusterWorkloads struct {
	plan *schedule.Plan
	// sources has the object that each workload was made from.
	sources map[*schedule.Workload]appObject
	// neighboursOnlyPlan plans without the apps that the user asked to check.
	neighboursOnlyPlan func() *schedule.Plan
}

// newClusterWorkloads returns nil if there is no workload to place, or if the cluster's nodes are not known.
func newClusterWorkloads(ctx context.Context, cluster *schedule.Cluster, objects []appObject) *clusterWorkloads {
	if !cluster.HasNodes() || !slices.ContainsFunc(objects, func(o appObject) bool { return !o.isNeighbour && o.decoded != nil }) {
		return nil
	}
	c := &clusterWorkloads{sources: map[*schedule.Workload]appObject{}}
	autoscalers := autoscalersOf(objects)
	var workloads []*schedule.Workload
	// These are the objects other than workloads, such as LimitRanges and PriorityClasses.
	// neighbourObjects has those among them that belong to apps which the user did not ask to check.
	var otherObjects, neighbourObjects []runtime.Object
	workloadIndex := map[manifest.Ref]int{}
	for _, o := range objects {
		// A hook that runs only in a test or at a deletion cannot block a deployment.
		if !o.isLasting {
			continue
		}
		template, _ := budgets.PodTemplate(o.decoded)
		w := schedule.NewWorkload(o.ref, o.decoded, template)
		if w == nil {
			otherObjects = append(otherObjects, o.decoded)
			if o.isNeighbour {
				neighbourObjects = append(neighbourObjects, o.decoded)
			}
			continue
		}
		w.Neighbour, w.AnyNamespace, w.IsHook = o.isNeighbour, o.namespaceIsUnknown, o.isTransient
		if scaler, isScaled := autoscalers.of(o.ref); isScaled && w.Replicas > 0 {
			w.Replicas = max(1, scaler.min)
		}
		if o.valuesAreMissing {
			w.Uncertainty = missingValuesCaveat
		}
		c.sources[w] = o
		if at, isOverwritten := workloadIndex[o.ref]; isOverwritten && !o.isTransient {
			workloads[at] = w
		} else {
			workloadIndex[o.ref] = len(workloads)
			workloads = append(workloads, w)
		}
	}
	if len(workloads) == 0 {
		return nil
	}
	kubeVersion := objects[0].app.Cluster.KubeVersion
	c.plan = cluster.Plan(ctx, workloads, otherObjects, kubeVersion)
	c.neighboursOnlyPlan = func() *schedule.Plan {
		return cluster.Plan(ctx, slices.DeleteFunc(slices.Clone(workloads), func(w *schedule.Workload) bool { return !w.Neighbour }), neighbourObjects, kubeVersion)
	}
	return c
}

// violations turns the scheduler's findings into measurements. It leaves out a neighbour that has such a finding
// even without the checked apps. find is the function that gave the findings.
func (c *clusterWorkloads) violations(findings []schedule.Finding, find func(*schedule.Plan) []schedule.Finding) []measurement {
	failsAnyway := map[*schedule.Workload]bool{}
	if slices.ContainsFunc(findings, func(f schedule.Finding) bool { return f.Workload.Neighbour }) {
		for _, f := range find(c.neighboursOnlyPlan()) {
			failsAnyway[f.Workload] = true
		}
	}
	var all []measurement
	for _, f := range findings {
		if !failsAnyway[f.Workload] {
			m := c.measurementOf(f)
			m.Violation, m.Uncertainty = true, f.Uncertainty
			all = append(all, m)
		}
	}
	return all
}

func (c *clusterWorkloads) measurementOf(f schedule.Finding) measurement {
	o := c.sources[f.Workload]
	m := measurement{app: o.app, Result: f.Result}
	m.Object, m.Location, m.Estimate = &o.ref, o.location, cmp.Or(o.estimate, f.Estimate)
	return m
}
