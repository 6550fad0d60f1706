package fix

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/internal/advice/refactor"
	"github.com/kubeheft/kubeheft/internal/advice/trial"
	"github.com/kubeheft/kubeheft/lint"
	"github.com/kubeheft/kubeheft/manifest"
)

// Advice is what fixes can do about one finding.
type Advice struct {
	Suggestions []manifest.Suggestion
	// Ceiling is a sentence that says why the limit cannot be raised far enough. It is empty if there is nothing to say.
	Ceiling string
	// Notes are sentences that say why a fix is not suggested although it may help, and what deploying a set of fixes takes.
	Notes []string
}

// Suggest tries each fix that may help an app, and returns advice on each of the app's findings, in their order.
// It also returns a smallest set of fixes that ends all errors. That is nil if no error has a fix, or if one fix alone is enough.
// chart may be nil unless the app's Helm release has a finding.
func Suggest(ctx context.Context, subject *trial.Subject, programs []refactor.Program, chart *SharedChart) ([]Advice, *manifest.FixSet, error) {
	e := newEvaluator(ctx, subject, programs)
	e.sharedChart, e.onlySuggests = chart, true
	advice := make([]Advice, len(subject.Findings))
	var errorFindings []manifest.Result
	hasFixableError := false
	for i, finding := range subject.Findings {
		var err error
		if advice[i], err = e.advise(finding); err != nil {
			return nil, nil, err
		}
		if finding.Severity == manifest.Error {
			errorFindings = append(errorFindings, finding)
			hasFixableError = hasFixableError || len(advice[i].Suggestions) > 0 || len(lint.RuleByID(finding.Rule).Fixes) > 0
		}
	}
	if !hasFixableError || slices.ContainsFunc(allFixes, func(f *fix) bool { return e.endsAll(errorFindings, f) }) {
		return advice, nil, nil
	}
	minimalSet, err := e.minimalFixSet(errorFindings)
	if err == nil && minimalSet != nil && len(minimalSet.Remaining) == 0 {
		first := slices.IndexFunc(subject.Findings, func(finding manifest.Result) bool { return finding.Severity == manifest.Error })
		advice[first].Notes = append(advice[first].Notes, e.noteOnSet(minimalSet)...)
	}
	return advice, minimalSet, err
}

// endsAll reports whether a fix is suggested for each of the errors, and by itself leaves none.
func (e *evaluator) endsAll(errorFindings []manifest.Result, f *fix) bool {
	outcome := e.outcomes[setOf(f)]
	return outcome != nil && len(f.among(errorFindings)) == len(errorFindings) && len(outcome.Errors()) == 0
}

// noteOnSet says what it takes to deploy a set of fixes that has been evaluated over the live app, if it takes anything.
func (e *evaluator) noteOnSet(minimalSet *manifest.FixSet) []string {
	set := setOf(slices.DeleteFunc(slices.Clone(allFixes), func(f *fix) bool { return !slices.Contains(minimalSet.Fixes, string(f.id)) })...)
	if e.outcomes[set] == nil {
		return nil
	}
	if instructions := e.upgradeTo(set, e.outcomes[set]).instructions(manifest.Result{}); instructions != "" {
		return []string{"The smallest set of fixes is not enough for the app that is live." + instructions}
	}
	return nil
}

// advise measures each fix that may help a finding, and then raising the finding's limit.
func (e *evaluator) advise(finding manifest.Result) (Advice, error) {
	var advice Advice
	dependsOnAssumedDeployer := len(finding.Depends) > 0
	for _, f := range allFixes {
		if !f.isSuggestedFor(finding) {
			continue
		}
		outcome, err := e.evaluate(setOf(f))
		if err != nil {
			return Advice{}, err
		}
		suggestion, helps := e.measuredSuggestion(f.id, finding, outcome)
		reason := ""
		if !helps {
			reason = e.whyDeclined(f, outcome)
		} else if finding.Severity != manifest.Error {
			// A fix for an error may bring another that a further fix ends, and its suggestion lists that. No warning is worth it.
			if harm := newError(e.Findings, outcome.Errors()); harm != nil {
				reason = describeNewError(harm, e.App.ID)
			}
		}
		if reason != "" {
			advice.Notes = append(advice.Notes, fmt.Sprintf("The fix %s is not suggested: %s.", f.id, reason))
		} else if helps {
			summary := e.summary(f)
			suggestion.Summary, suggestion.ByHand, suggestion.Risk = summary.String(), summary.byHand(), f.risk
			if f.changesWrites() {
				forUpgrade := e.upgradeTo(setOf(f), outcome).instructions(finding)
				suggestion.Summary, suggestion.ByHand = suggestion.Summary+forUpgrade, suggestion.ByHand+forUpgrade
				suggestion.Risk = strings.TrimSpace(f.risk + " " + assumption(e.Subject))
			}
			advice.Suggestions = append(advice.Suggestions, suggestion)
		}
	}
	// A budget is the team's own limit, which no flag of the cluster raises.
	if finding.Budget || dependsOnAssumedDeployer {
		return advice, nil
	}
	raised := lint.RuleByID(finding.Rule).RaiseLimitIn(e.Findings, e.App.Cluster)
	advice.Ceiling = raised.Obstacle
	if suggestion, helps := e.measuredSuggestion(manifest.FixRaiseLimit, finding, e.evaluateRaised(raised)); helps {
		suggestion.Summary, suggestion.ByHand, suggestion.Risk = raised.Summary, raised.Summary, raised.Risk
		advice.Suggestions = append(advice.Suggestions, suggestion)
	}
	return advice, nil
}

// measuredSuggestion returns a suggestion with a finding's figures after a fix. It reports false if the outcome is nil or no improvement.
func (e *evaluator) measuredSuggestion(id manifest.FixID, finding manifest.Result, outcome *trial.Outcome) (manifest.Suggestion, bool) {
	if outcome == nil {
		return manifest.Suggestion{}, false
	}
	after, isImproved := improvement(finding, outcome)
	if !isImproved {
		return manifest.Suggestion{}, false
	}
	if _, isCached := e.failedRules[outcome]; !isCached {
		e.failedRules[outcome] = outcome.FailedRules()
	}
	return manifest.Suggestion{ID: string(id), Used: after.Used, Limit: after.Limit, Remaining: e.failedRules[outcome]}, true
}

// summary tells the user how to make a fix that has been evaluated and has changed the app.
func (e *evaluator) summary(f *fix) summary {
	if ofChart := e.chartEdits[f.id].summary; ofChart.action != "" {
		return ofChart
	}
	if e.switchesObjectsOnly(f) {
		action := "Give this object the annotation argocd.argoproj.io/sync-options: ServerSideApply=true."
		if refusal := e.refusalAfterSwitch(f); refusal != nil {
			action += " Do not switch the whole app: " + describeRefusal(refusal) + "."
		}
		return summary{action: action}
	}
	return f.summary(e.App)
}

// evaluateRaised measures the unchanged app against a raised limit. It returns nil if the limit cannot be raised.
func (e *evaluator) evaluateRaised(raised lint.RaisedLimit) *trial.Outcome {
	if raised.Summary == "" {
		return nil
	}
	if e.outcomesByLimits[raised.Limits] == nil {
		e.outcomesByLimits[raised.Limits] = new(e.Measure(withLimits(e.Rendered, raised.Limits)))
	}
	return e.outcomesByLimits[raised.Limits]
}

// minimalFixSet searches for a smallest set of fixes that ends the app's errors, after each fix has been evaluated alone.
func (e *evaluator) minimalFixSet(errorFindings []manifest.Result) (*manifest.FixSet, error) {
	var firstErr error
	search := setSearch{
		errors:  errorFindings,
		savings: e.savings(errorFindings),
		measure: func(set fixMask, raisable []manifest.FailedRule) *manifest.FixSet {
			outcome, err := e.evaluate(set)
			firstErr = cmp.Or(firstErr, err)
			if outcome == nil {
				// The fixes are of no use, which leaves the app as it is.
				set, outcome = setOf(), new(e.NewOutcome(e.Rendered, errorFindings))
			}
			return e.raiseLimits(set, outcome, raisable)
		},
	}
	minimalSet := search.run()
	return minimalSet, firstErr
}

// savings returns by how much each fix that has been evaluated alone lowers the figure of each error.
func (e *evaluator) savings(errorFindings []manifest.Result) map[manifest.FixID][]int64 {
	savings := map[manifest.FixID][]int64{}
	for _, f := range allFixes {
		outcome := e.outcomes[setOf(f)]
		if outcome == nil {
			continue
		}
		savings[f.id] = make([]int64, len(errorFindings))
		for i, finding := range errorFindings {
			if after, exists := outcome.After(finding); exists && f.mayHelp(finding) {
				savings[f.id][i] = max(finding.Used-after.Used, 0)
			}
		}
	}
	return savings
}

// raiseLimits takes the outcome of a set of fixes, raises the limit of each raisable rule that still fails, and returns what fails then.
func (e *evaluator) raiseLimits(set fixMask, outcome *trial.Outcome, raisable []manifest.FailedRule) *manifest.FixSet {
	measured := &manifest.FixSet{Fixes: set.ids(), Remaining: outcome.FailedRules()}
	cluster := outcome.App.Cluster
	for _, failed := range measured.Remaining {
		if !hasRule(raisable, failed.Rule) {
			continue
		}
		if raised := lint.RuleByID(failed.Rule).RaiseLimitIn(outcome.Errors(), cluster); raised.Summary != "" {
			cluster.Limits = raised.Limits
			measured.Raised = append(measured.Raised, failed.Rule)
		}
	}
	if measured.Raised != nil {
		measured.Fixes = append(measured.Fixes, string(manifest.FixRaiseLimit))
		measured.Remaining = e.Measure(withLimits(outcome.Rendered, cluster.Limits)).FailedRules()
	}
	return measured
}

func withLimits(rendered manifest.Rendered, limits manifest.Limits) manifest.Rendered {
	rendered.App.Cluster.Limits = limits
	return rendered
}
