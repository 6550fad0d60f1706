package fix

import (
	"context"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/internal/advice/refactor"
	"github.com/kubeheft/kubeheft/internal/advice/trial"
	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/lint"
	"github.com/kubeheft/kubeheft/manifest"
)

// State is the repository as it would be after some edits, rendered and checked.
type State struct {
	Edits       variant.Edits
	Environment trial.Environment
	Report      manifest.Report
}

// Planner finds the edits to files that make fixes. It verifies each edit in every app that it can reach, and changes nothing on disk.
type Planner struct {
	// Only lists the fixes to write. If it is nil, the planner writes the fixes that cannot change how an app behaves.
	Only     []manifest.FixID
	Programs []refactor.Program
	// Check renders and checks the apps of the run as they would be with the edits.
	Check func(variant.Edits) (State, error)
	// RenderRepository renders, with the edits, the apps of the whole repository that read one of the files, or all if files is nil.
	// It ignores the user's paths and flags. It is nil if the run already has every app as it is deployed.
	RenderRepository func(edits variant.Edits, files []string) ([]manifest.Rendered, error)
	// Resolve returns the edits with symbolic links in their paths resolved, or says why a file may not be written.
	Resolve func(variant.Edits) (variant.Edits, error)
}

// Step is one fix for one app.
type Step struct {
	App string
	Fix manifest.FixID
}

// Plan is the state of the repository after all the fixes that could be written.
type Plan struct {
	State
	// Written lists the steps that the edits make, in order.
	Written []Step
	// Notes has, for a written step, the sentences about what deploying it takes and what was assumed.
	Notes map[Step]string
	// Obstacles says why a requested fix that would help is not written, or not for all objects. The reason is empty if it is not known.
	Obstacles map[Step]string
}

// Wants reports whether the planner tries to write a fix.
func (p Planner) Wants(id manifest.FixID) bool {
	if p.Only != nil {
		return slices.Contains(p.Only, id)
	}
	return slices.ContainsFunc(allFixes, func(f *fix) bool { return f.id == id && f.isDefault })
}

// planning is one call of Planner.Plan.
type planning struct {
	Planner
	ctx  context.Context
	plan Plan
	// unfixed is the repository before any fix but those that make an app render at all.
	unfixed State

	// spared lists the objects that a step must leave alone, since it would make them fail. abandoned has the steps that are not tried again.
	spared    map[Step][]manifest.Ref
	abandoned map[Step]bool
	// causes has the step that brought each new error.
	causes map[manifest.Identity]Step

	// unfixedSubjects, repositoryApps and filesRead are caches.
	unfixedSubjects map[string]*trial.Subject
	repositoryApps  []manifest.Rendered
	filesRead       filesReadCache
}

// Plan fixes as many apps as it can in batches, and then the others one after another.
func (p Planner) Plan(ctx context.Context, start State) (Plan, error) {
	r := &planning{
		Planner: p, ctx: ctx, plan: Plan{State: start, Notes: map[Step]string{}, Obstacles: map[Step]string{}},
		spared: map[Step][]manifest.Ref{}, abandoned: map[Step]bool{}, causes: map[manifest.Identity]Step{},
		unfixedSubjects: map[string]*trial.Subject{}, filesRead: filesReadCache{},
	}
	for _, status := range start.Report.Apps {
		if err := r.ignoreOversizedFiles(status.App.ID); err != nil {
			return Plan{}, err
		}
	}
	r.unfixed = r.plan.State
	if err := r.writeBatches(); err != nil {
		return Plan{}, err
	}
	for _, status := range r.unfixed.Report.Apps {
		if err := r.fixApp(status.App.ID); err != nil {
			return Plan{}, err
		}
	}
	return r.plan, nil
}

// ignoreOversizedFiles writes helmignore for an app whose chart Helm refuses for the size of a file.
func (r *planning) ignoreOversizedFiles(appID string) error {
	rendered, _ := findApp(r.plan.Environment.Inventory, appID)
	if rendered.Unchecked == nil || !rendered.Unchecked.FileTooLarge || !r.Wants(helmignore.id) {
		return nil
	}
	e := r.evaluatorFor(r.plan.State, rendered, nil)
	edits, standIns, err := e.ignoreOversizedFiles()
	var withStandIns State
	var next attempt
	if err == nil {
		withStandIns, err = r.Check(r.plan.Edits.Then(standIns))
	}
	if err == nil {
		next, err = r.try(e, helmignore, withStandIns, edits)
	}
	step := Step{appID, helmignore.id}
	if isDeclined(err) {
		r.plan.Obstacles[step] = err.Error()
		return nil
	}
	if err == nil {
		r.plan.State, r.plan.Written = next.State, append(r.plan.Written, step)
	}
	return err
}

// fixApp writes an app's fixes. One fix may add an error that a later fix ends, so errors are looked for only after
// all of them. If there is a new one, it starts again without the part of the fix that brought it.
func (r *planning) fixApp(appID string) error {
	// The copies share the maps of notes and obstacles.
	before := r.plan
	for {
		if err := r.writeFixes(appID); err != nil {
			return err
		}
		if len(r.plan.Written) == len(before.Written) {
			return nil
		}
		harm := newError(before.Report.Results, r.plan.Report.Results)
		if harm == nil {
			return nil
		}
		step, isKnown := r.causes[errorKey(harm)]
		if !isKnown || !slices.Contains(r.plan.Written[len(before.Written):], step) {
			step = r.plan.Written[len(before.Written)]
		}
		r.plan = before
		r.plan.Obstacles[step] = describeNewError(harm, appID)
		r.abandoned[step] = !r.spare(step, harm)
	}
}

// spare takes the object that a result is about out of a step. It reports false if that would make no difference to the step.
func (r *planning) spare(step Step, harm *manifest.Result) bool {
	object := harm.WrittenRef()
	if object == nil || !slices.ContainsFunc(r.findingsFor(step), func(finding manifest.Result) bool { return finding.IsAbout(*object) }) {
		return false
	}
	r.spared[step] = append(r.spared[step], *object)
	return true
}

// findingsFor lists the findings of a step's app, less those about the objects that the step spares.
func (r *planning) findingsFor(step Step) []manifest.Result {
	return slices.DeleteFunc(trial.FindingsOf(r.plan.Report, step.App), func(finding manifest.Result) bool {
		return slices.ContainsFunc(r.spared[step], finding.IsAbout)
	})
}

// writeFixes goes through the fixes until a whole pass writes none, since one fix can cause a finding that an earlier fix helps.
func (r *planning) writeFixes(appID string) error {
	// The cap ends the loop even if two fixes keep undoing each other.
	for range len(allFixes) {
		stepsBeforePass := len(r.plan.Written)
		for _, f := range allFixes {
			if err := r.writeFix(appID, f); err != nil {
				return err
			}
		}
		if len(r.plan.Written) == stepsBeforePass {
			break
		}
	}
	return nil
}

// writeFix adds one fix for one app to the plan, by the first strategy whose edits are safe and help the app.
// If the fix would help and no strategy works, it records the reasons in the plan's Obstacles.
func (r *planning) writeFix(appID string, f *fix) error {
	step := Step{appID, f.id}
	_, exists := findApp(r.plan.Environment.Inventory, appID)
	if !exists || !r.Wants(f.id) || r.abandoned[step] {
		return nil
	}
	findings := f.among(r.findingsFor(step))
	if len(findings) == 0 {
		return nil
	}
	e, err := r.preparedEvaluator(r.plan.State, appID, f)
	if err != nil {
		return err
	}
	e.spared = r.spared[step]
	if outcome, err := e.evaluate(setOf(f)); outcome == nil || !improvesAny(findings, outcome) {
		if reason := e.whyDeclined(f, outcome); reason != "" {
			r.plan.Obstacles[step] = reason
		}
		return err
	}

	var reasons []string
	var refusal *manifest.Result
	for _, write := range f.strategies(e) {
		next, err := r.tryStrategy(e, f, write)
		switch {
		case isDeclined(err):
			if !slices.Contains(reasons, err.Error()) {
				reasons = append(reasons, err.Error())
			}
			if refusal == nil {
				refusal = next.refusal
			}
		case err != nil:
			return err
		case len(next.Edits.Written) > 0:
			fixed, _ := findApp(next.Environment.Inventory, appID)
			if improvesAny(findings, new(e.NewOutcome(fixed, next.Report.Results))) {
				r.accept(step, next, findings)
				return nil
			}
		}
	}
	if _, isKnown := r.plan.Obstacles[step]; len(reasons) > 0 || !isKnown {
		r.plan.Obstacles[step] = strings.Join(reasons, "; ")
	}
	if refusal != nil && r.spare(step, refusal) {
		return r.writeFix(appID, f)
	}
	return r.ctx.Err()
}

// accept makes an attempt part of the plan, as a step of every app that it changes.
func (r *planning) accept(step Step, next attempt, findings []manifest.Result) {
	known := errorKeys(r.plan.Report.Results)
	for key := range errorKeys(next.Report.Results) {
		if !known[key] {
			r.causes[key] = step
		}
	}
	r.plan.State = next.State
	r.record(step, next, findings)
}

// record lists a step as written, with its notes. findings are those that it was for.
func (r *planning) record(step Step, next attempt, findings []manifest.Result) {
	r.plan.Written = append(slices.Clip(r.plan.Written), step)
	for _, id := range next.changedIDs {
		if id != step.App {
			r.plan.Written = append(r.plan.Written, Step{id, step.Fix})
		}
	}
	if len(r.spared[step]) == 0 {
		delete(r.plan.Obstacles, step)
	}

	notes := []string{next.stepNote}
	for _, finding := range findings {
		if note := strings.TrimSpace(upgrade{findings: next.upgradeFindings}.instructions(finding)); !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	if fixByID(step.Fix).changesWrites() {
		notes = append(notes, assumption(r.unfixedSubject(step.App)))
	}
	r.plan.Notes[step] = humanize.Paragraph(notes...)
}

func (r *planning) evaluatorFor(state State, rendered manifest.Rendered, findings []manifest.Result) *evaluator {
	return newEvaluator(r.ctx, state.Environment.NewSubject(r.ctx, rendered, findings), r.Programs)
}

// preparedEvaluator returns an evaluator with what a fix must know of the other apps: the names that they hold, and which of them share the chart.
func (r *planning) preparedEvaluator(state State, appID string, f *fix) (*evaluator, error) {
	allApps, err := r.allApps(f)
	if err != nil {
		return nil, err
	}
	rendered, _ := findApp(state.Environment.Inventory, appID)
	e := r.evaluatorFor(state, rendered, trial.FindingsOf(state.Report, appID))
	e.taken = refactor.NamesOf(allApps)
	if _, hasFinding := e.releaseFinding(); f.editChart == nil || !hasFinding {
		return e, nil
	}
	readers := slices.DeleteFunc(slices.Clone(e.Inventory.Apps), func(other manifest.Rendered) bool { return other.App.Path != e.App.Path })
	if r.RenderRepository != nil {
		readers, err = r.RenderRepository(state.Edits, ChartFiles(e.Rendered))
	}
	e.sharedChart = NewSharedChart(readers, state.Report)
	return e, err
}

// allApps returns the apps of the run and those outside it. Only a fix that moves data needs them, so it returns none for any other.
func (r *planning) allApps(f *fix) ([]manifest.Rendered, error) {
	if !f.movesData {
		return nil, nil
	}
	if r.RenderRepository != nil && r.repositoryApps == nil {
		var err error
		if r.repositoryApps, err = r.RenderRepository(r.unfixed.Edits, nil); err != nil {
			return nil, err
		}
	}
	return slices.Concat(r.plan.Environment.Inventory.Apps, r.repositoryApps), nil
}

// unfixedSubject returns an app of the run as it was before any fix. It knows what the cluster has of that app.
func (r *planning) unfixedSubject(appID string) *trial.Subject {
	if r.unfixedSubjects[appID] == nil {
		rendered, _ := findApp(r.unfixed.Environment.Inventory, appID)
		r.unfixedSubjects[appID] = r.unfixed.Environment.NewSubject(r.ctx, rendered, trial.FindingsOf(r.unfixed.Report, appID))
	}
	return r.unfixedSubjects[appID]
}

func improvesAny(findings []manifest.Result, outcome *trial.Outcome) bool {
	return slices.ContainsFunc(findings, func(finding manifest.Result) bool {
		_, isImproved := improvement(finding, outcome)
		return isImproved
	})
}

func findApp(inventory manifest.Inventory, appID string) (manifest.Rendered, bool) {
	i := slices.IndexFunc(inventory.Apps, func(rendered manifest.Rendered) bool { return rendered.App.ID == appID })
	if i < 0 {
		return manifest.Rendered{}, false
	}
	return inventory.Apps[i], true
}

// newError returns an error in after that before does not have, or nil.
func newError(before, after []manifest.Result) *manifest.Result {
	known := errorKeys(before)
	for i := range after {
		if result := &after[i]; result.Severity == manifest.Error && !known[errorKey(result)] {
			return result
		}
	}
	return nil
}

func errorKeys(results []manifest.Result) map[manifest.Identity]bool {
	keys := map[manifest.Identity]bool{}
	for i := range results {
		if trial.IsRefusal(&results[i]) {
			keys[errorKey(&results[i])] = true
		}
	}
	return keys
}

// errorKey is the same for two errors if a fix can turn one into the other without doing harm. A shortage of NodePorts or of nodes
// moves to another app when one is fixed. An object that a controller creates gets an error only if its owner has none.
func errorKey(result *manifest.Result) manifest.Identity {
	key := result.Identity()
	key.ChildKind = ""
	if lint.RuleByID(result.Rule).MeasuresSharedResource {
		return manifest.Identity{Rule: key.Rule, Phase: key.Phase}
	}
	return key
}

// describeNewError is the end of a sentence about a fix for an app that would bring an error.
func describeNewError(harm *manifest.Result, appID string) string {
	if harm.App != appID && harm.WrittenRef() != nil {
		return subjectOf(harm) + " of the app " + harm.App + " would then fail " + harm.Rule
	}
	return subjectOf(harm) + " would then fail " + harm.Rule
}
