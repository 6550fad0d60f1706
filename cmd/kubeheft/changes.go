package main

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubeheft/kubeheft/internal/config"
	"github.com/kubeheft/kubeheft/internal/git"
)

// changeFlags narrow a check to the apps that a change reaches.
type changeFlags struct {
	byFiles bool
	// files are those written as --changed=FILE.
	files []string
	since *string
}

func (f *changeFlags) addTo(command *cobra.Command) {
	const bare = "FILE..."
	changed := parsedFlag{set: func(file string) error {
		if f.byFiles = true; file != bare {
			f.files = append(f.files, file)
		}
		return nil
	}}
	command.Flags().VarPF(changed, "changed", "", "take the arguments for changed files, and check the apps that read them").NoOptDefVal = bare
	command.Flags().Var(parsedFlag{placeholder: "ref", set: func(ref string) error {
		if f.since = &ref; ref == "" {
			return errors.New("it is empty")
		}
		return nil
	}}, "since", "check the apps that read what has changed since branching from this git ref")
}

// split says whether the arguments are paths to check or changed files.
func (f *changeFlags) split(arguments []string) (paths, changed []string) {
	if f.byFiles {
		return nil, slices.Concat(f.files, arguments)
	}
	return arguments, nil
}

func (f *changeFlags) narrow(ctx context.Context, j *job, named []string) error {
	if !f.byFiles && f.since == nil {
		return nil
	}
	changed, err := j.repo.Relative(named)
	if err != nil {
		return err
	}
	if f.since != nil {
		more, err := git.Changed(ctx, j.repo.Root(), *f.since)
		if err != nil {
			return fmt.Errorf("--since: %w", err)
		}
		changed = append(changed, more...)
	}
	// A change to the configuration, or its removal, can change any verdict.
	if !slices.ContainsFunc(changed, func(file string) bool {
		return file == j.configuration.Path() || slices.Contains(config.FileNames(), path.Base(file))
	}) {
		j.options.Changed = changed
	}
	return nil
}
