package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/kubeheft/kubeheft/internal/config"
)

func newInitCommand() *cobra.Command {
	var sources sourceFlags
	command := &cobra.Command{
		Use:   "init",
		Short: "Write a .kubeheft.yaml from what is in the repository",
		Long: `Find and render the repository's apps, and write a short configuration at its root.
It accepts the apps that kubeheft can never render, and has comments for what is
left to you. A configuration that exists is never overwritten.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			j, err := sources.prepare(command, nil)
			if err != nil {
				return err
			}
			if existing := j.configuration.Path(); existing != "" {
				return fmt.Errorf("%s exists, and is left as it is", existing)
			}
			// Nothing is measured, so no schemas need loading.
			j.options.Run.OnRender = nil
			inventory, err := guarded(command.Context(), j, j.render)
			if err != nil {
				return err
			}
			name := config.FileNames()[0]
			if err := create(filepath.Join(j.repo.Root(), name), config.Starter(inventory, sources.deployer)); err != nil {
				return err
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "Wrote %s. Read it, and then run `kubeheft check`.\n", name)
			return err
		},
	}
	sources.addTo(command)
	return command
}

// create writes a file that does not exist yet, and leaves none if it cannot write it whole.
func create(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
