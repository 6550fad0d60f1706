package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/manifest"
)

// task decodes and measures one object, or measures one Helm release. Tasks are independent, and run in parallel.
type task struct {
	rendered *manifest.Rendered
	// object is nil for the task that measures the release.
	object *manifest.Object
	crds   *budgets.Catalog
	// isNeighbour is set when the user did not ask to check the app.
	isNeighbour bool
	// isMeasured is false for an object that is only decoded, for the cluster-wide rules: a neighbour's, or another shard's.
	isMeasured bool
	// timeout is shared by all tasks of the app.
	timeout *sharedTimeout

	// output is set before the task runs if a Memo has it. It may then be shared with other checks, and must not be changed.
	output *taskOutput
	err    error
	update updateOutput
}

// taskOutput is what a task has found out.
type taskOutput struct {
	taskRecord
	// decoded is nil unless IsReadClusterWide is set.
	decoded runtime.Object
}

// taskRecord is the part of a task's output that is plain data, and that a Memo keeps between runs.
type taskRecord struct {
	// IsSent is false for a release, and for an object that the deployer never sends to the cluster.
	IsSent bool
	// Ref has the namespace that the object ends up in.
	Ref manifest.Ref
	// Estimate, IsLasting and IsTransient are copied from the budgets.Write.
	Estimate               string
	IsLasting, IsTransient bool
	// HasWrongTypes is set when decoding has dropped a value, such as a variable in place of a number.
	HasWrongTypes bool
	// IsReadClusterWide is set when the cluster-wide rules read objects of this kind.
	IsReadClusterWide bool
	// Measurements have no app, since another check may reuse them.
	Measurements []measurement
}

// tasksOf lists the work for an app. neighbourFilter is nil unless the app is a neighbour.
func tasksOf(rendered *manifest.Rendered, crds *budgets.Catalog, neighbourFilter *relevanceFilter, policy Policy) []*task {
	isNeighbour := neighbourFilter != nil
	common := task{
		rendered:    rendered,
		crds:        crds,
		timeout:     &sharedTimeout{limit: policy.Timeout},
		isNeighbour: isNeighbour,
		isMeasured:  !isNeighbour && policy.Shard.Contains(rendered.App),
	}
	var tasks []*task
	if rendered.Release != nil && common.isMeasured {
		tasks = append(tasks, new(common))
	}
	for i := range rendered.Objects {
		object := &rendered.Objects[i]
		if !isNeighbour || neighbourFilter.includes(&rendered.App, object) {
			t := new(common)
			t.object = object
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// runTasks starts the largest tasks first, so that the run does not end with one core still on a large task.
func runTasks(tasks []*task, policy Policy) {
	policy.Progress.AddTotal(len(tasks))
	largestFirst := slices.SortedFunc(slices.Values(tasks), func(a, b *task) int { return cmp.Compare(b.cost(), a.cost()) })
	inParallel(len(largestFirst), func(i int) {
		largestFirst[i].runWithTimeout(policy.context())
		policy.Progress.Advance()
	})
}

// cost estimates the task's work, in bytes of an object's JSON.
func (t *task) cost() int {
	if t.object == nil {
		// Compressing a byte of a release is about a tenth of the work of measuring a byte of an object.
		return len(t.rendered.Release) / 10
	}
	return len(t.object.JSON)
}

// runWithTimeout sets the task's output or its error. It does nothing if a Memo has supplied the output.
func (t *task) runWithTimeout(ctx context.Context) {
	if t.output != nil {
		return
	}
	// Work that times out still finishes its current step, so it must write to a copy.
	clone := *t
	if err, isDone := runWithin(ctx, t.timeout, clone.run); isDone {
		t.output, t.err = clone.output, err
	} else {
		t.err = timeoutError(&t.rendered.App, "its objects", t.timeout.limit)
	}
}

func (t *task) run(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a library failed: %v", cause)
		}
	}()
	t.output = &taskOutput{}
	if t.object == nil {
		return t.runRules(ctx, func(rule Rule) ([]measurement, error) {
			if rule.ofRelease == nil {
				return nil, nil
			}
			return rule.ofRelease(t.rendered)
		})
	}

	write, err := budgets.NewWrite(t.rendered.App, *t.object, t.crds)
	if err != nil || write == nil {
		return err
	}
	write.Estimate = cmp.Or(write.Estimate, t.rendered.Estimate)
	t.output.taskRecord = taskRecord{
		IsSent: true, Ref: write.Ref, Estimate: write.Estimate,
		IsLasting: write.Lasting, IsTransient: write.Transient, HasWrongTypes: write.Flaw() != "", IsReadClusterWide: isReadClusterWide(write.Outline()),
	}
	if t.output.IsReadClusterWide {
		t.output.decoded = write.Outline()
	}
	return t.runRules(ctx, func(rule Rule) ([]measurement, error) {
		if rule.ofObject == nil || !t.isMeasured {
			return nil, nil
		}
		return rule.ofObject(t.appObject(), write)
	})
}

func (t *task) appObject() appObject {
	app, output := &t.rendered.App, t.output
	// A chart may write the release's namespace into its objects, and that is only "default" for a guessed app.
	mayBeDefaulted := t.object.Namespace == "" || app.Source == manifest.Helm
	return appObject{
		app: app, ref: output.Ref, location: t.object.Location, json: t.object.JSON, decoded: output.decoded,
		estimate: output.Estimate, valuesAreMissing: t.rendered.OnDefaults, hasWrongTypes: output.HasWrongTypes,
		isLasting: output.IsLasting, isTransient: output.IsTransient, isNeighbour: t.isNeighbour,
		namespaceIsUnknown: app.Guessed && output.Ref.Namespace == corev1.NamespaceDefault && mayBeDefaulted,
		differsFromLive:    t.update.differsFromLive, nodePortsAfterUpdate: t.update.nodePorts,
	}
}

// runRules calls measure for every rule, and adds the measurements to the task's output.
func (t *task) runRules(ctx context.Context, measure func(Rule) ([]measurement, error)) error {
	for rule := range execution.While(ctx, allRules) {
		measurements, err := measure(rule)
		if err != nil {
			return err
		}
		for _, m := range withRuleID(rule, measurements) {
			// Through these two pointers, a Memo would keep the whole app and the object's JSON in memory.
			m.app = nil
			if m.Object != nil {
				m.Object = new(*m.Object)
			}
			t.output.Measurements = append(t.output.Measurements, m)
		}
	}
	return nil
}

// measurements returns a copy of the output's measurements, with their app.
func (t *task) measurements() []measurement {
	all := slices.Clone(t.output.Measurements)
	for i := range all {
		all[i].app = &t.rendered.App
	}
	return all
}

// isReadClusterWide reports whether a rule's ofCluster, ofContainer, ofNamespace or ofNodes reads objects of this kind.
func isReadClusterWide(object runtime.Object) bool {
	switch object := object.(type) {
	case *corev1.Namespace:
		return enforcesPodSecurity(object.Labels)
	case *corev1.Service, *corev1.ConfigMap, *corev1.Secret, *corev1.ResourceQuota, *corev1.PersistentVolumeClaim, *storagev1.StorageClass:
		return true
	case *corev1.LimitRange, *schedulingv1.PriorityClass, *nodev1.RuntimeClass, *autoscalingv1.HorizontalPodAutoscaler, *autoscalingv2.HorizontalPodAutoscaler:
		return true
	default:
		template, _ := budgets.PodTemplate(object)
		return template != nil
	}
}

// unchecked turns the task's error into the reason for which its app has no results.
func (t *task) unchecked() *manifest.Unchecked {
	if unchecked, ok := errors.AsType[*manifest.Unchecked](t.err); ok {
		return unchecked
	}
	what, location := "the release", manifest.Location{File: t.rendered.App.Path}
	if t.object != nil {
		what, location = t.object.String(), t.object.Location
	}
	return &manifest.Unchecked{
		Cause:    manifest.RenderError,
		Location: location,
		Reason:   fmt.Sprintf("%s cannot be measured: %v", what, t.err),
		Advice:   "See whether `kubectl apply --dry-run=server` takes it. If it does, please report this to kubeheft.",
	}
}
