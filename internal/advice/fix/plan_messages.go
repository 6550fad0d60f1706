package fix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/manifest"
)

// Describe says which fixes a plan makes, and why it does not make others, in a message each.
func (p Planner) Describe(plan Plan) []string {
	var messages []string
	say := func(format string, args ...any) { messages = append(messages, fmt.Sprintf(format, args...)) }
	for _, step := range plan.Written {
		say("%s: %s. %s", step.App, step.Fix, strings.TrimSpace(Risk(step.Fix)+" "+plan.Notes[step]))
	}
	mentioned := map[Step]bool{}
	sayObstacle := func(step Step, instructions string) {
		verdict := "is not written"
		if slices.Contains(plan.Written, step) {
			verdict = "is not written everywhere"
		}
		mentioned[step] = true
		reason := strings.TrimSuffix(cmp.Or(plan.Obstacles[step], "no file here decides it"), ".")
		say("%s: %s %s: %s", step.App, step.Fix, verdict, strings.TrimSpace(reason+". "+instructions))
	}
	for _, result := range plan.Report.Results {
		for _, suggestion := range result.Suggestions {
			switch step := (Step{App: result.App, Fix: manifest.FixID(suggestion.ID)}); {
			case mentioned[step] || step.Fix == manifest.FixRaiseLimit && !p.Wants(step.Fix):
			case p.Wants(step.Fix):
				sayObstacle(step, suggestion.ByHand)
			case p.Only == nil:
				mentioned[step] = true
				say("%s: %s would help with %s. It can change behaviour, so name it in --only.", step.App, step.Fix, result.Rule)
			}
		}
	}
	for _, status := range plan.Report.Apps {
		// A fix that is declined has no suggestion.
		for _, id := range IDs() {
			if step := (Step{App: status.App.ID, Fix: id}); plan.Obstacles[step] != "" && !mentioned[step] {
				sayObstacle(step, "")
			}
		}
	}
	return messages
}

// Conclusion says how many files the plan changes, and what is left.
func (plan Plan) Conclusion() string {
	fixed := "Nothing to change."
	if len(plan.Written) > 0 {
		fixed = humanize.Plural(len(plan.Edits.Files()), "file") + " in all."
	}
	return fixed + " " + whatIsLeft(plan.Report)
}

// whatIsLeft counts a report's findings. It gives no count of 0 if an app is unchecked, since that app may have any number.
func whatIsLeft(report manifest.Report) string {
	errorCount, warningCount, uncheckedCount := report.Count(manifest.Error), report.Count(manifest.Warning), 0
	for _, status := range report.Apps {
		if status.Unchecked != nil {
			uncheckedCount++
		}
	}
	var left []string
	if errorCount > 0 || uncheckedCount == 0 {
		left = append(left, humanize.Plural(errorCount, "error"))
	}
	if warningCount > 0 || uncheckedCount == 0 {
		left = append(left, humanize.Plural(warningCount, "warning"))
	}
	if uncheckedCount > 0 {
		left = append(left, humanize.Plural(uncheckedCount, "unchecked app")+", which may have errors")
	}
	return "That leaves " + humanize.List(left, "and") + "."
}
