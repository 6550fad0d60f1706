package main

import (
	"bufio"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kubeheft/kubeheft/internal/printable"
	"github.com/kubeheft/kubeheft/internal/toyaml"
	"github.com/kubeheft/kubeheft/manifest"
)

func newRenderCommand() *cobra.Command {
	var sources sourceFlags
	command := &cobra.Command{
		Use:   "render [PATH...]",
		Short: "Print the objects that check measures",
		Long: `Print the objects that check measures, as YAML, before a deployer adds to them.
A chart's hooks and crds/ are among them. PATH is as for check.

An app that does not render is named on standard error, and the exit status is 2.`,
		Example: `  kubeheft render charts/traefik -f envs/prod.yaml`,
		RunE: func(command *cobra.Command, paths []string) error {
			inventory, err := sources.load(command, paths)
			if err != nil {
				return err
			}
			return printObjects(command, inventory.Apps)
		},
	}
	sources.addTo(command)
	return command
}

func printObjects(command *cobra.Command, apps []manifest.Rendered) error {
	var status error
	out := bufio.NewWriter(command.OutOrStdout())
	for _, rendered := range apps {
		for _, note := range rendered.Notes {
			tell(command.ErrOrStderr(), "%s: %s", rendered.App.ID, note)
		}
		if unchecked := rendered.Unchecked; unchecked != nil {
			tell(command.ErrOrStderr(), "%s does not render (%s): %v", rendered.App.ID, unchecked.Cause, unchecked)
			tell(command.ErrOrStderr(), "%s", unchecked.Advice)
			status = exitIncomplete
		}
		for _, object := range rendered.Objects {
			document, err := toyaml.FromJSON(object.JSON)
			if err != nil {
				return fmt.Errorf("%s: %w", object.Location, err)
			}
			fmt.Fprintf(out, "---\n# Source: %s\n%s", printable.Line(object.Location.String()), document)
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return status
}
