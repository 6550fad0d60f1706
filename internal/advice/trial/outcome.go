package trial

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/lint"
	"github.com/kubeheft/kubeheft/manifest"
)

// Outcome is a changed copy of an app (a variant), with the results of every rule for it.
type Outcome struct {
	manifest.Rendered
	Results []manifest.Result
	// subject is the app before the change.
	subject *Subject
	// index has the positions in Results by rule and object name, since an app may have thousands of results.
	index map[resultKey][]int
}

type resultKey struct {
	rule, objectName string
}

func keyOf(result *manifest.Result) resultKey {
	if object := result.WrittenRef(); object != nil && !CountsNodePorts(result) {
		return resultKey{result.Rule, object.Name}
	}
	return resultKey{rule: result.Rule}
}

// Measure runs all rules on a variant of the app.
func (s *Subject) Measure(rendered manifest.Rendered) Outcome {
	if rendered.Unchecked != nil {
		return Outcome{Rendered: rendered, subject: s}
	}
	report := lint.Check(s.InventoryWith(rendered), s.Policy)
	rendered.Unchecked = report.Apps[0].Unchecked
	if rendered.Unchecked != nil && rendered.Unchecked.Cause == manifest.Limit {
		s.RanOutOfTime.Store(true)
	}
	return s.NewOutcome(rendered, report.Results)
}

// NewOutcome returns the outcome of a variant that has already been measured. It drops the results of other apps.
func (s *Subject) NewOutcome(rendered manifest.Rendered, results []manifest.Result) Outcome {
	own := slices.DeleteFunc(slices.Clone(results), func(result manifest.Result) bool { return result.App != rendered.App.ID })
	index := map[resultKey][]int{}
	for i := range own {
		key := keyOf(&own[i])
		index[key] = append(index[key], i)
	}
	return Outcome{Rendered: rendered, Results: own, subject: s, index: index}
}

// FailedRules lists the rules that the variant fails, sorted by id, each with the figure that is furthest over its limit.
func (o Outcome) FailedRules() []manifest.FailedRule {
	var failedRules []manifest.FailedRule
	for _, result := range o.Errors() {
		failed := manifest.FailedRule{Rule: result.Rule}
		if !result.Violation && result.Unit != "" {
			failed.Used, failed.Limit = result.Used, result.Limit
		}
		switch i := slices.IndexFunc(failedRules, func(other manifest.FailedRule) bool { return other.Rule == result.Rule }); {
		case i < 0:
			failedRules = append(failedRules, failed)
		case usesLargerShare(failed, failedRules[i]):
			failedRules[i] = failed
		}
	}
	slices.SortFunc(failedRules, func(a, b manifest.FailedRule) int { return strings.Compare(a.Rule, b.Rule) })
	return failedRules
}

// usesLargerShare compares Used/Limit without dividing, since a limit may be 0.
func usesLargerShare(a, b manifest.FailedRule) bool {
	return float64(a.Used)*float64(b.Limit) > float64(b.Used)*float64(a.Limit)
}

// Errors lists the errors that the variant would have in a run of all apps.
func (o Outcome) Errors() []manifest.Result {
	var errors []manifest.Result
	for _, result := range o.Results {
		if result.Severity != manifest.Error {
			continue
		}
		// A trial checks one app, so that app gets every error about a shared resource, even one that
		// the whole run reports on another app. Such an error counts only if the app had a finding of that rule before.
		isShared := lint.RuleByID(result.Rule).MeasuresSharedResource
		if !isShared || slices.ContainsFunc(o.subject.Findings, func(finding manifest.Result) bool { return finding.Rule == result.Rule }) {
			errors = append(errors, result)
		}
	}
	for _, finding := range o.subject.Findings {
		if !CountsNodePorts(&finding) {
			continue
		}
		// The other apps may still need too many NodePorts when this app takes none, and so has no result.
		isListed := slices.ContainsFunc(errors, func(result manifest.Result) bool { return measureSameThing(&finding, &result) })
		if after, _ := o.After(finding); after.Severity == manifest.Error && !isListed {
			errors = append(errors, after)
		}
	}
	return errors
}

// measureSameThing reports whether two results, from before and after a change, are the same rule's measurement of the same thing.
func measureSameThing(before, after *manifest.Result) bool {
	if before.Rule != after.Rule || before.Phase != after.Phase {
		return false
	}
	if CountsNodePorts(before) {
		return true
	}
	return before.IsAbout(*cmp.Or(after.WrittenRef(), &manifest.Ref{})) &&
		(before.Owner == nil) == (after.Owner == nil) &&
		before.Container == after.Container &&
		(!before.MeasuresField() || before.Aspect == after.Aspect) &&
		before.Node == after.Node &&
		(before.ByMethod == nil) == (after.ByMethod == nil) &&
		// A Service has a result for each port number that is wrong.
		(before.Unit != manifest.Port || before.Used == after.Used)
}

// After returns what has become of one of the original app's findings in the variant.
// It reports false if the variant does not render, or no longer has the thing that was measured.
func (o Outcome) After(finding manifest.Result) (manifest.Result, bool) {
	var largest, largestInFile *manifest.Result
	for _, i := range o.index[keyOf(&finding)] {
		result := &o.Results[i]
		if !measureSameThing(&finding, result) {
			continue
		}
		largest = larger(largest, result)
		if result.Location.File == finding.Location.File {
			largestInFile = larger(largestInFile, result)
		}
	}
	// If several files each have a version of the object, the finding's own file decides.
	if after := cmp.Or(largestInFile, largest); after != nil {
		return *after, true
	}
	if o.Unchecked != nil {
		return manifest.Result{}, false
	}
	return o.inferUnreported(finding)
}

// larger returns the result with the higher figure. The first may be nil.
func larger(first, second *manifest.Result) *manifest.Result {
	if first == nil || second.Used > first.Used {
		return second
	}
	return first
}

// inferUnreported is After for the findings that can have no result in a variant: the NodePorts
// of an app that takes none, an object that a workload's controller creates, and a violation that is gone.
func (o Outcome) inferUnreported(finding manifest.Result) (manifest.Result, bool) {
	after := finding
	after.Severity, after.ByMethod, after.Depends = manifest.OK, nil, nil
	object, exists := ObjectOf(o.Objects, finding)
	switch {
	case CountsNodePorts(&finding):
		after.Used -= countNodePorts(o.subject.Rendered) - countNodePorts(o.Rendered)
		if after.Used > after.Limit {
			after.Severity = manifest.Error
		}
		return after, true
	case exists && finding.Owner != nil && finding.Unit == manifest.Bytes:
		var isMeasured bool
		after.Used, isMeasured = largestChildSize(o.App, object)
		// A child that is too large is not reported if its owner has the same finding, so it takes the owner's severity.
		ownerFinding := finding
		ownerFinding.Object, ownerFinding.Owner = finding.Owner, nil
		if owner, _ := o.After(ownerFinding); after.Used >= owner.Used {
			after.Severity = owner.Severity
		}
		return after, isMeasured
	default:
		return after, exists && finding.Violation
	}
}

// countNodePorts counts the NodePorts that an app's Services hold once it is deployed.
func countNodePorts(rendered manifest.Rendered) (count int64) {
	for _, object := range rendered.Objects {
		if object.Kind != "Service" {
			continue
		}
		if write, err := budgets.NewWrite(rendered.App, object, nil); err == nil && write != nil && write.Lasting {
			if service, isService := write.Decoded().(*corev1.Service); isService {
				count += int64(len(budgets.NodePorts(service)))
			}
		}
	}
	return count
}

// largestChildSize returns the size of the largest etcd request among the objects that a workload's controller creates, such as its ReplicaSet.
func largestChildSize(app manifest.App, workload manifest.Object) (largest int64, ok bool) {
	write, err := budgets.NewWrite(app, workload, nil)
	if err != nil || write == nil {
		return 0, false
	}
	children, err := budgets.Children(write, write.Method, app.Cluster.Limits)
	for _, child := range children {
		largest = max(largest, child.Request)
	}
	return largest, err == nil
}
