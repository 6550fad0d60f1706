package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubeheft/kubeheft/internal/advice/fix"
	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/internal/pipeline"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/report"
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
			for _, message := range slices.Concat(fixes.Planner.Describe(fixes.Plan), report.UncheckedLines(fixes.Report)) {
				printMessage(command.ErrOrStderr(), "%s", message)
			}
			printMessage(command.ErrOrStderr(), "%s", fixes.Conclusion())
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
