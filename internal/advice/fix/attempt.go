package fix

import (
	"slices"

	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/manifest"
)

// attempt is the repository with the edits of one more fix, which have been verified.
type attempt struct {
	State
	// changedIDs are the apps of the run whose objects or declarations the edits change.
	changedIDs []string
	// upgradeFindings are those that the changed apps give only as a write over the live ones.
	upgradeFindings []manifest.Result
	// stepNote is set if the edits include the fix's switchStep.
	stepNote string
	// refusal is set, with a declinedError, if the API server would refuse an object.
	refusal *manifest.Result
}

// tryStrategy tries the edits of one strategy, with the fix's step if the upgrade needs it. It returns
// a declinedError if they cannot be made or are not safe, and the zero attempt if the strategy has no edits.
func (r *planning) tryStrategy(e *evaluator, f *fix, write strategy) (attempt, error) {
	edits, err := write(e, f)
	if err != nil {
		return attempt{}, declinedError(err.Error())
	}
	if len(edits.Written) == 0 {
		return attempt{}, nil
	}
	next, err := r.try(e, f, r.plan.State, edits)
	if err != nil {
		return attempt{}, err
	}
	if next.refusal = newRefusal(r.plan.Report.Results, next.Report.Results); next.refusal != nil {
		return next, declinedError(describeRefusal(next.refusal))
	}
	next.upgradeFindings = r.upgradeFindings(next)
	if f.mayNeedStep(next, e.App.ID) {
		if next, err = r.withStep(e, f, edits, next); err != nil {
			return attempt{}, err
		}
	}
	if refusals := slices.DeleteFunc(refusalsAmong(next.upgradeFindings), r.isTotalThatFailsAlready); len(refusals) > 0 {
		next.refusal = &refusals[0]
		return next, declinef("a write over the live %s would fail %s, so it must be replaced once", subjectOf(next.refusal), next.refusal.Rule)
	}
	return next, nil
}

// isTotalThatFailsAlready reports whether a finding is a cluster's total that is over its limit before the fix too, and
// is no higher now. Such a fix breaks no deploy, though it may help only once a live object is replaced.
func (r *planning) isTotalThatFailsAlready(finding manifest.Result) bool {
	return finding.IsClusterTotal() && slices.ContainsFunc(r.plan.Report.Results, func(before manifest.Result) bool {
		return before.App == finding.App && before.Rule == finding.Rule && before.Used > before.Limit && before.Used >= finding.Used
	})
}

// mayNeedStep reports whether an attempt has findings as an upgrade, and the fix has a step that the app lacks.
func (f *fix) mayNeedStep(plain attempt, appID string) bool {
	if f.step == nil || len(plain.upgradeFindings) == 0 {
		return false
	}
	fixed, _ := findApp(plain.Environment.Inventory, appID)
	_, lacksStep := f.step.changeApp(fixed.App)
	return lacksStep
}

// withStep returns an attempt with the fix's step added to its edits, if that can be written and helps the upgrade. Otherwise it returns the attempt as it is.
func (r *planning) withStep(e *evaluator, f *fix, edits variant.Edits, plain attempt) (attempt, error) {
	fixed, _ := findApp(plain.Environment.Inventory, e.App.ID)
	stepEdits, err := f.step.write(r.evaluatorFor(plain.State, fixed, nil), f)
	if err != nil || len(stepEdits.Written) == 0 {
		return plain, r.ctx.Err()
	}
	next, err := r.try(e, f, r.plan.State, edits.Then(stepEdits))
	if isDeclined(err) {
		return plain, nil
	}
	if err != nil {
		return attempt{}, err
	}
	next.upgradeFindings, next.stepNote = r.upgradeFindings(next), f.step.note
	if !isMilder(next.upgradeFindings, plain.upgradeFindings) {
		return plain, nil
	}
	return next, nil
}

// try resolves and verifies the edits for one app.
func (r *planning) try(e *evaluator, f *fix, before State, edits variant.Edits) (attempt, error) {
	edits, err := r.resolve(e, edits)
	if err != nil {
		return attempt{}, err
	}
	return r.verifyEdits(f, before, edits)
}

// resolve returns an app's edits with the real paths of their files, or a declinedError if one may not be written or would not be deployed.
func (r *planning) resolve(e *evaluator, edits variant.Edits) (variant.Edits, error) {
	edits, err := r.Resolve(edits)
	if err != nil {
		return variant.Edits{}, declinedError(err.Error())
	}
	return edits, e.verifyNewFiles(edits)
}

// verifyEdits adds resolved edits to the plan's, and verifies every app of the repository against how it is in before.
func (r *planning) verifyEdits(f *fix, before State, edits variant.Edits) (attempt, error) {
	next, err := r.Check(r.plan.Edits.Then(edits))
	if err != nil {
		return attempt{}, err
	}
	v := &verifier{
		ctx: r.ctx, fix: f, environment: before.Environment, edits: edits, programs: r.Programs, filesRead: r.filesRead,
		findings: func(appID string) []manifest.Result { return r.findingsFor(Step{appID, f.id}) },
	}
	if v.allApps, err = r.allApps(f); err != nil {
		return attempt{}, err
	}
	if err := v.verify(before.Environment.Inventory.Apps, next.Environment.Inventory.Apps); err != nil {
		return attempt{}, err
	}
	for _, status := range next.Report.Apps {
		wasChecked := slices.ContainsFunc(before.Report.Apps, func(s manifest.AppStatus) bool { return s.App.ID == status.App.ID && s.Unchecked == nil })
		if status.Unchecked != nil && wasChecked {
			return attempt{}, declinef("the edit would break the app %s: %v", status.App.ID, status.Unchecked)
		}
	}
	if r.RenderRepository != nil {
		// An app outside the run may have the id of another app that is in it.
		v.filesRead = nil
		if err := r.verifyOutsideRun(v, before.Edits, next.Edits); err != nil {
			return attempt{}, err
		}
	}
	return attempt{State: next, changedIDs: v.changedIDs}, nil
}

// verifyOutsideRun verifies the apps that read an edited file, whatever paths, cluster and values the user has named.
func (r *planning) verifyOutsideRun(v *verifier, before, after variant.Edits) error {
	unedited, err := r.RenderRepository(before, v.edits.Files())
	if err != nil {
		return err
	}
	edited, err := r.RenderRepository(after, v.edits.Files())
	if err != nil {
		return err
	}
	return v.verify(unedited, edited)
}

// upgradeFindings measures each app that an attempt changes as a write over what its cluster has before any fix.
func (r *planning) upgradeFindings(next attempt) []manifest.Result {
	var findings []manifest.Result
	for _, id := range next.changedIDs {
		fixed, _ := findApp(next.Environment.Inventory, id)
		findings = append(findings, r.unfixedSubject(id).UpgradeFindings(fixed)...)
	}
	return findings
}
