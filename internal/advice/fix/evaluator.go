package fix

import (
	"context"
	"path"
	"slices"

	"github.com/kubeheft/kubeheft/internal/advice/refactor"
	"github.com/kubeheft/kubeheft/internal/advice/trial"
	"github.com/kubeheft/kubeheft/internal/output/headroom"
	"github.com/kubeheft/kubeheft/internal/storage/cache"
	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/manifest"
)

// evaluator applies sets of fixes to copies of one app, and measures the copies. It caches what it has rendered and measured.
type evaluator struct {
	ctx context.Context
	// Subject is the app without any fix, and its findings.
	*trial.Subject
	programs []refactor.Program
	// sharedChart is nil if no other app is known to read the app's chart.
	sharedChart *SharedChart
	// taken are the names that a new ConfigMap in a file must not get.
	taken refactor.Names
	// spared are objects that no fix may change, although they have findings.
	spared []manifest.Ref
	// onlySuggests limits a fix to the objects for which it can be suggested. Otherwise the fix changes every object that it may help.
	onlySuggests bool

	// verdicts caches verifyChartEdit, and upgrades caches upgradeTo.
	verdicts   map[cache.Key]error
	upgrades   map[*trial.Outcome]upgrade
	chartEdits map[manifest.FixID]chartEdit
	// outcomes has nil for a set of fixes that changes nothing or breaks the app.
	outcomes map[fixMask]*trial.Outcome
	// refusalsAfterSwitch caches refusalAfterSwitch.
	refusalsAfterSwitch map[manifest.FixID]*manifest.Result
	// outcomesByLimits has the unchanged app, measured against raised limits.
	outcomesByLimits map[manifest.Limits]*trial.Outcome
	// failedRules caches each outcome's FailedRules, which every suggestion for thousands of findings may need.
	failedRules map[*trial.Outcome][]manifest.FailedRule
}

// chartEdit is a fix's change to the files of a chart. It has no files if there is nothing to change.
type chartEdit struct {
	variant.Edits
	summary summary
	// declined says why the files are not changed, although that may help.
	declined string
}

func newEvaluator(ctx context.Context, subject *trial.Subject, programs []refactor.Program) *evaluator {
	return &evaluator{
		ctx: ctx, Subject: subject, programs: programs,
		verdicts:            map[cache.Key]error{},
		upgrades:            map[*trial.Outcome]upgrade{},
		chartEdits:          map[manifest.FixID]chartEdit{},
		outcomes:            map[fixMask]*trial.Outcome{},
		refusalsAfterSwitch: map[manifest.FixID]*manifest.Result{},
		outcomesByLimits:    map[manifest.Limits]*trial.Outcome{},
		failedRules:         map[*trial.Outcome][]manifest.FailedRule{},
	}
}

// evaluate measures the app with a set of fixes. It returns nil if the fixes change nothing, if the app can no longer be checked,
// or if the API server would refuse an object for a new reason.
func (e *evaluator) evaluate(set fixMask) (*trial.Outcome, error) {
	if outcome, isCached := e.outcomes[set]; isCached {
		return outcome, nil
	}
	e.outcomes[set] = nil
	rendered, isChanged, err := e.apply(set.members())
	if err != nil || !isChanged {
		return nil, err
	}
	if outcome := e.Measure(rendered); outcome.Unchecked == nil && newRefusal(e.Findings, outcome.Results) == nil {
		e.outcomes[set] = &outcome
		e.countStep(set, &outcome)
	}
	return e.outcomes[set], e.ctx.Err()
}

// apply returns a copy of the app with the fixes. It changes the deployer and the chart's files, renders again if need be, and then runs the refactors.
func (e *evaluator) apply(fixes []*fix) (rendered manifest.Rendered, isChanged bool, err error) {
	rendered = e.Rendered
	var edits variant.Edits
	var refactors []*fix
	isAppChanged := false
	for _, f := range fixes {
		edit, err := e.chartEdit(f)
		if err != nil {
			return rendered, false, err
		}
		if len(edit.Written) > 0 {
			edits = edits.Then(edit.Edits)
		}
		if f.refactorsObjects || e.switchesObjectsOnly(f) {
			refactors = append(refactors, f)
		}
		if f.changeApp != nil && !e.switchesObjectsOnly(f) {
			if app, ok := f.changeApp(rendered.App); ok {
				rendered.App, isAppChanged = app, true
			}
		}
	}
	isChartChanged := len(edits.Written) > 0
	// A change of deployer can be one from Helm 3 to Helm 4, which differ in their release records and in how they read values.
	if isChartChanged || isAppChanged && rendered.Release != nil {
		if rendered, _, err = e.Render(e.ctx, rendered.App, variant.Variant{Edits: edits}); err != nil {
			return rendered, false, err
		}
	}
	refactored, err := e.refactor(rendered, refactors...)
	if err != nil {
		return rendered, false, err
	}
	rendered, err = refactored.ApplyTo(rendered)
	return rendered, isAppChanged || isChartChanged || len(refactored.Changes) > 0, err
}

// refactor runs the fixes' refactors on a rendered app, each on the objects that have a finding which the fix may help.
func (e *evaluator) refactor(rendered manifest.Rendered, fixes ...*fix) (refactor.Outcome, error) {
	request := refactor.Request{Scopes: map[manifest.FixID]refactor.Scope{}, Programs: e.programs, CRDs: e.Policy.Memo.CRDs()}
	for _, f := range fixes {
		request.Scopes[f.id] = e.scope(f)
	}
	return refactor.Apply(rendered.App, rendered.Objects, request)
}

// scope selects the objects that have a finding which a fix may help, and that are not spared.
func (e *evaluator) scope(f *fix) refactor.Scope {
	return scopeOf(slices.DeleteFunc(f.among(e.Findings), func(finding manifest.Result) bool {
		return slices.ContainsFunc(e.spared, finding.IsAbout) || e.onlySuggests && !f.isSuggestedFor(finding)
	}))
}

// scopeOf selects the objects that some findings are about.
// Any object can add to the Helm release or to the cluster's NodePorts, so a finding about either selects all objects.
func scopeOf(findings []manifest.Result) refactor.Scope {
	return func(object manifest.Object) bool {
		return slices.ContainsFunc(findings, func(finding manifest.Result) bool {
			// Several files of a folder may each have a version of one object.
			isAbout := finding.IsAbout(object.Ref) && finding.Location.File == object.Location.File
			return finding.IsRelease || trial.CountsNodePorts(&finding) || isAbout
		})
	}
}

// allObjects is the refactor.Scope that selects every object.
func allObjects(manifest.Object) bool {
	return true
}

// chartEdit returns the fix's change to the chart's files. It is empty unless the app's Helm release has a finding, and the change is safe.
func (e *evaluator) chartEdit(f *fix) (chartEdit, error) {
	if edit, isCached := e.chartEdits[f.id]; isCached {
		return edit, nil
	}
	if _, hasFinding := e.releaseFinding(); !hasFinding || f.editChart == nil {
		return chartEdit{}, nil
	}
	edit, err := f.editChart(e, f)
	if err == nil && len(edit.Written) > 0 {
		err = e.verifyChartEdit(f, edit.Edits)
	}
	if isDeclined(err) {
		edit, err = chartEdit{declined: err.Error()}, nil
	}
	e.chartEdits[f.id] = edit
	return edit, err
}

// whyDeclined says why a fix is not made although it may help, given its outcome alone. It is empty if there is no such reason.
func (e *evaluator) whyDeclined(f *fix, outcome *trial.Outcome) string {
	if outcome == nil && e.refusalAfterSwitch(f) != nil {
		return describeRefusal(e.refusalAfterSwitch(f))
	}
	return e.chartEdits[f.id].declined
}

// releaseFinding returns the finding about the size of the app's Helm release, if there is one.
func (e *evaluator) releaseFinding() (manifest.Result, bool) {
	i := slices.IndexFunc(e.Findings, func(finding manifest.Result) bool { return finding.IsRelease })
	if i < 0 {
		return manifest.Result{}, false
	}
	return e.Findings[i], true
}

// hasLocalChart reports whether the app is a chart that the repository holds as a folder, so that its files can be edited.
func (e *evaluator) hasLocalChart() bool {
	return e.fileExists(path.Join(e.App.Path, "Chart.yaml"))
}

func (e *evaluator) fileExists(file string) bool {
	_, err := e.ReadFile(file)
	return err == nil
}

// improvement returns what has become of a finding in an outcome. It reports whether
// the severity is milder, or is the same with a clearly smaller share of the limit.
func improvement(finding manifest.Result, outcome *trial.Outcome) (after manifest.Result, isImproved bool) {
	const minGain = 0.05
	after, exists := outcome.After(finding)
	switch order := after.Severity.Compare(finding.Severity); {
	case !exists || order > 0:
		return after, false
	case order < 0:
		return after, true
	default:
		return after, !finding.Violation && headroom.DecidingShare(after) <= headroom.DecidingShare(finding)*(1-minGain)
	}
}
