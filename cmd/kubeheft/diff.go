package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/kubeheft/kubeheft/manifest"
)

func newDiffCommand() *cobra.Command {
	var sources sourceFlags
	var ref string
	reports := newReportFlags()
	command := &cobra.Command{
		Use:   "diff --base REF [PATH...]",
		Short: "Show what a change does to each measurement",
		Long: `Measure the working tree, and the commit at which it branched from REF, and show
what moved. Neither the index nor the files are touched. PATH is as for check.

Exit status:
  0  the change makes nothing worse that reaches --fail-on
  1  it breaks something, adds to what is broken, or outgrows a growth budget
  2  bad usage or configuration, no such base, or it leaves an app newly unchecked`,
		Example: `  kubeheft diff --base origin/main
  kubeheft diff --base HEAD charts/traefik -f envs/prod.yaml
  kubeheft diff --base origin/main -o markdown=comment.md -o sarif=kubeheft.sarif`,
		RunE: func(command *cobra.Command, paths []string) error {
			if ref == "" {
				return errors.New("give the branch or commit to compare with, such as --base origin/main")
			}
			j, err := sources.prepare(command, paths)
			if err != nil {
				return err
			}
			outcome, err := guarded(command.Context(), j, func(ctx context.Context) (manifest.Report, error) {
				from, err := j.findBase(ctx, ref)
				if err != nil {
					return manifest.Report{}, fmt.Errorf("--base: %w", err)
				}
				return (&comparison{head: j, sources: &sources, reports: &reports}).with(ctx, from)
			})
			if err != nil {
				return err
			}
			return reports.finish(command.OutOrStdout(), outcome)
		},
	}
	command.Flags().StringVar(&ref, "base", "", "the git `ref` to compare with")
	reports.addTo(command)
	sources.addTo(command)
	return command
}

// base is a commit to compare with. An empty one stands for the time before the first commit.
type base struct {
	name, commit string
	notes        []string
}

func (j *job) findBase(ctx context.Context, ref string) (base, error) {
	if _, err := os.Lstat(filepath.Join(j.repo.Root(), ".git")); err != nil {
		return base{}, errors.New("this is not in a git repository")
	}
	commit, isFork, err := j.git().Base(ctx, ref)
	found := base{name: ref, commit: commit}
	if err == nil && !isFork && j.git().IsShallow(ctx) {
		found.notes = []string{fmt.Sprintf("This clone is shallow and does not show where HEAD left %s, "+
			"so what that has gained since counts as undone. Run `git fetch --unshallow` first.", ref)}
	}
	return found, err
}
