package fix

import (
	"slices"

	"github.com/kubeheft/kubeheft/internal/advice/trial"
	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/manifest"
)

// minBatch is the fewest apps for which a batch is tried. It bounds the checks that are wasted when every batch fails.
const minBatch = 4

// writeBatches writes each fix for many apps at once, since verifying edits takes a check of the whole repository. A batch passes
// the same verifier as a single edit, and is kept only if nothing at all goes wrong. The apps that remain are left to fixApp,
// which tries the other strategies and finds the reasons.
func (r *planning) writeBatches() error {
	// An app that still needs one fix gets no later one here, so that every app gets its fixes in the same order.
	isHeldBack := map[string]bool{}
	for _, f := range allFixes {
		if !r.Wants(f.id) {
			continue
		}
		candidates := slices.DeleteFunc(r.appsWithFindingsFor(f), func(id string) bool { return isHeldBack[id] })
		if len(candidates) >= minBatch {
			var err error
			if candidates, err = r.appsHelpedBy(f, candidates); err != nil {
				return err
			}
		}
		// The name of a new ConfigMap depends on the names that other apps have just taken.
		if !f.movesData {
			if err := r.writeBatch(f, candidates); err != nil {
				return err
			}
		}
		for _, id := range candidates {
			isHeldBack[id] = !slices.Contains(r.plan.Written, Step{id, f.id})
		}
	}
	return nil
}

func (r *planning) appsWithFindingsFor(f *fix) []string {
	var ids []string
	for i := range r.plan.Report.Results {
		if result := &r.plan.Report.Results[i]; result.Severity != manifest.OK && f.mayHelp(*result) {
			ids = append(ids, result.App)
		}
	}
	// A report has each app's results together.
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool {
		_, isInRun := findApp(r.plan.Environment.Inventory, id)
		return !isInRun
	})
}

// appsHelpedBy keeps the apps in which the fix improves a finding.
func (r *planning) appsHelpedBy(f *fix, appIDs []string) ([]string, error) {
	var helped []string
	for _, id := range appIDs {
		e, err := r.preparedEvaluator(r.plan.State, id, f)
		if err != nil {
			return nil, err
		}
		outcome, err := e.evaluate(setOf(f))
		if err != nil {
			return nil, err
		}
		if outcome != nil && improvesAny(f.among(e.Findings), outcome) {
			helped = append(helped, id)
		}
	}
	return helped, nil
}

// writeBatch writes a fix for the apps together. If that fails, it tries each half of them.
func (r *planning) writeBatch(f *fix, appIDs []string) error {
	if len(appIDs) < minBatch {
		return nil
	}
	combined, err := r.combineEdits(r.plan.State, f, appIDs, func(e *evaluator) variant.Edits { return firstEdits(e, f) })
	if err != nil {
		return err
	}
	independent, err := r.independentApps(appIDs, combined)
	if err != nil {
		return err
	}
	if len(independent) < len(appIDs) {
		return r.writeBatch(f, independent)
	}
	attempts, err := r.tryBatch(f, combined.Edits, appIDs)
	if err != nil && !isDeclined(err) {
		return err
	}
	if err != nil {
		if err := r.writeBatch(f, appIDs[:len(appIDs)/2]); err != nil {
			return err
		}
		return r.writeBatch(f, appIDs[len(appIDs)/2:])
	}
	before := r.plan.Report
	r.plan.State = attempts[appIDs[0]].State
	for _, id := range appIDs {
		r.record(Step{id, f.id}, attempts[id], f.among(trial.FindingsOf(before, id)))
	}
	return nil
}

// firstEdits returns the edits of the first of the fix's strategies that has any.
func firstEdits(e *evaluator, f *fix) variant.Edits {
	for _, write := range f.strategies(e) {
		if edits, err := write(e, f); err == nil && len(edits.Written) > 0 {
			return edits
		}
	}
	return variant.Edits{}
}

// errBatchDeclined is never shown. Each app is then tried alone, and the user gets the reason from that attempt.
const errBatchDeclined = declinedError("the apps cannot all be fixed at once")

// tryBatch verifies the combined edits for some apps, with the fix's step for those that need it. It returns
// an attempt for each app, all with the same state, or a declinedError unless every app is helped and none is harmed.
func (r *planning) tryBatch(f *fix, edits variant.Edits, appIDs []string) (map[string]attempt, error) {
	attempts, err := r.attemptsOf(f, edits, appIDs)
	if err != nil {
		return nil, err
	}
	needStep := slices.DeleteFunc(slices.Clone(appIDs), func(id string) bool { return !f.mayNeedStep(attempts[id], id) })
	if len(needStep) > 0 {
		steps, err := r.combineEdits(attempts[appIDs[0]].State, f, needStep, func(e *evaluator) variant.Edits {
			edits, _ := f.step.write(e, f)
			return edits
		})
		if err != nil {
			return nil, err
		}
		if len(steps.filesByApp) < len(needStep) {
			return nil, errBatchDeclined
		}
		plain := attempts
		if attempts, err = r.attemptsOf(f, edits.Then(steps.Edits), appIDs); err != nil {
			return nil, err
		}
		for _, id := range needStep {
			next := attempts[id]
			if !isMilder(next.upgradeFindings, plain[id].upgradeFindings) {
				return nil, errBatchDeclined
			}
			next.stepNote = f.step.note
			attempts[id] = next
		}
	}
	for id, next := range attempts {
		fixed, _ := findApp(next.Environment.Inventory, id)
		outcome := r.unfixedSubject(id).NewOutcome(fixed, next.Report.Results)
		if len(refusalsAmong(next.upgradeFindings)) > 0 || !improvesAny(f.among(r.findingsFor(Step{id, f.id})), &outcome) {
			return nil, errBatchDeclined
		}
	}
	return attempts, nil
}

// attemptsOf verifies edits that must change no app but the given ones, and bring no error.
func (r *planning) attemptsOf(f *fix, edits variant.Edits, appIDs []string) (map[string]attempt, error) {
	all, err := r.verifyEdits(f, r.plan.State, edits)
	if err != nil {
		return nil, err
	}
	before, after := r.plan.Report.Results, all.Report.Results
	changesOtherApp := slices.ContainsFunc(all.changedIDs, func(id string) bool { return !slices.Contains(appIDs, id) })
	if changesOtherApp || newRefusal(before, after) != nil || newError(before, after) != nil {
		return nil, errBatchDeclined
	}
	attempts := map[string]attempt{}
	for _, id := range appIDs {
		next := attempt{State: all.State}
		if slices.Contains(all.changedIDs, id) {
			next.changedIDs = []string{id}
		}
		next.upgradeFindings = r.upgradeFindings(next)
		attempts[id] = next
	}
	return attempts, nil
}
