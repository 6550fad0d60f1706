package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubeheft/kubeheft/internal/advice/fix"
	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/internal/pipeline"
	"github.com/kubeheft/kubeheft/manifest"
)

func newFixCommand() *cobra.Command {
	var sources sourceFlags
	var only []manifest.FixID
	var write bool
	command := &cobra.Command{
		Use:   "fix [PATH...]",
		Short: "Print fixes as a patch, or write them",
		Long: `Print a patch, for git apply, that fixes what check finds. PATH is as for check.
An edit is kept only if it changes nothing else in any app of the repository, and passes as an
install and as an upgrade. What is declined, and what is left, is mentioned on standard error.

Without --only, the fixes are server-side-apply and helmignore. The others can
change how an app behaves, and must be named.

The exit status is 0 whether or not errors remain, and 2 if an app is unchecked.`,
		Example: `  kubeheft fix --write
  kubeheft fix overlays/prod --only disable-service-links | git apply`,
		RunE: func(command *cobra.Command, paths []string) error {
			if slices.Contains(slices.Concat(paths, sources.options.Overrides.Helm.ValuesFiles), manifest.Stdin) {
				return errors.New("fix edits files, and cannot take standard input; see `kubeheft render --refactor`")
			}
			fixes, err := runPipeline(command, &sources, paths, func(ctx context.Context, p *pipeline.Pipeline) (pipeline.Fixes, error) {
				return p.Fix(ctx, only)
			})
			if err != nil {
				return err
			}
			if write {
				err = writeFixes(command, fixes)
			} else {
				_, err = command.OutOrStdout().Write(fixes.Patch.Diff(fixes.Edits))
			}
			if err != nil {
				return err
			}
			printPlan(command.ErrOrStderr(), fixes.Planner, fixes.Plan)
			return exitFor(pipeline.FailNever.Verdict(fixes.Report))
		},
	}
	command.Flags().BoolVar(&write, "write", false, "change the files, and print no patch")
	command.Flags().Var(parsedFlag{placeholder: "ids", set: func(text string) error {
		for word := range strings.SplitSeq(text, ",") {
			id, err := humanize.Choose("fix", strings.TrimSpace(word), fix.IDs())
			if err != nil {
				return err
			}
			only = append(only, id)
		}
		return nil
	}}, "only", "make these fixes: "+humanize.List(slices.DeleteFunc(fix.IDs(), func(id manifest.FixID) bool { return id == manifest.FixRaiseLimit }), "or"))
	completeWith(command, "only", fix.IDs())
	sources.addTo(command)
	return command
}

func writeFixes(command *cobra.Command, fixes pipeline.Fixes) error {
	// Ctrl-C is ignored for now, so that it cannot leave some files edited and others not.
	_, stop := execution.NotifyInterrupt(command.Context())
	names, err := fixes.Patch.Write(fixes.Edits)
	stop()
	if err != nil {
		return err
	}
	for _, name := range names {
		printMessage(command.ErrOrStderr(), "changed %s", name)
	}
	return nil
}

// printPlan says which fixes were made, why others were not, and what is left.
func printPlan(stderr io.Writer, planner fix.Planner, plan fix.Plan) {
	for _, step := range plan.Written {
		printMessage(stderr, "%s: %s. %s", step.App, step.Fix, strings.TrimSpace(fix.Risk(step.Fix)+" "+plan.Notes[step]))
	}
	mentioned := map[fix.Step]bool{}
	printObstacle := func(step fix.Step, instructions string) {
		verdict := "is not written"
		if slices.Contains(plan.Written, step) {
			verdict = "is not written everywhere"
		}
		mentioned[step] = true
		reason := strings.TrimSuffix(cmp.Or(plan.Obstacles[step], "no file here decides it"), ".")
		printMessage(stderr, "%s: %s %s: %s", step.App, step.Fix, verdict, strings.TrimSpace(reason+". "+instructions))
	}
	for _, result := range plan.Report.Results {
		for _, suggestion := range result.Suggestions {
			switch step := (fix.Step{App: result.App, Fix: manifest.FixID(suggestion.ID)}); {
			case mentioned[step] || step.Fix == manifest.FixRaiseLimit && !planner.Wants(step.Fix):
			case planner.Wants(step.Fix):
				printObstacle(step, suggestion.ByHand)
			case planner.Only == nil:
				mentioned[step] = true
				printMessage(stderr, "%s: %s would help with %s. It can change behaviour, so name it in --only.", step.App, step.Fix, result.Rule)
			}
		}
	}
	for _, status := range plan.Report.Apps {
		// A fix that is declined has no suggestion.
		for _, id := range fix.IDs() {
			if step := (fix.Step{App: status.App.ID, Fix: id}); plan.Obstacles[step] != "" && !mentioned[step] {
				printObstacle(step, "")
			}
		}
		if status.Unchecked != nil && !status.Accepted {
			printMessage(stderr, "%s is unchecked (%s): %v", status.App.ID, status.Unchecked.Cause, status.Unchecked)
		}
	}
	fixed := "Nothing to change."
	if len(plan.Written) > 0 {
		fixed = humanize.Plural(len(plan.Edits.Files()), "file") + " in all."
	}
	printMessage(stderr, "%s %s", fixed, whatIsLeft(plan.Report))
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
