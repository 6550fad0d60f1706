// Command kubeheft measures Kubernetes manifests against the limits that
// otherwise show up only in a live cluster.
package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/internal/output/sanitize"
	"github.com/kubeheft/kubeheft/internal/pipeline"
	"github.com/kubeheft/kubeheft/render"
)

// exitStatus is the error of a command that has already printed what went wrong, and only needs to exit.
type exitStatus int

const (
	// exitIncomplete means that not everything was checked, for whatever reason.
	exitIncomplete = exitStatus(pipeline.Incomplete)
	// exitInterrupted is what a shell reports for a program that Ctrl-C ended.
	exitInterrupted exitStatus = 130
	// exitClosedPipe is what a shell reports for a program that wrote to a closed pipe.
	exitClosedPipe exitStatus = 141
)

func (s exitStatus) Error() string {
	return fmt.Sprintf("exit status %d", int(s))
}

// exitFor is the error with which a command ends for a verdict. It is nil for a pass.
func exitFor(verdict pipeline.Verdict) error {
	if verdict == pipeline.Pass {
		return nil
	}
	return exitStatus(verdict)
}

func main() {
	if os.Getenv("GOGC") == "" {
		// A run is short and makes much garbage: this trades a little memory for time, in the workers too.
		debug.SetGCPercent(200)
	}
	render.ServeIfWorker()
	// With SIGPIPE caught, a write to a closed pipe returns an error, and the command can remove its temporary files.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) (status int) {
	defer func() {
		if cause := recover(); cause != nil {
			printMessage(stderr, "internal error, please report it: %v", cause)
			status = int(exitIncomplete)
		}
	}()
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.Execute()
	if exit, ok := errors.AsType[exitStatus](err); ok {
		return int(exit)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == os.Stdout.Name() && errors.Is(err, syscall.EPIPE) {
		return int(exitClosedPipe)
	}
	if err != nil {
		printMessage(stderr, "%v", err)
		return int(exitIncomplete)
	}
	return 0
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "kubeheft",
		Short: "Find out, before you merge and without a cluster, whether your manifests will fit",
		Long: `kubeheft renders Helm charts, kustomizations and plain manifests as their deployer
would, and measures them against the limits that otherwise show up only in a live
cluster. Start with "kubeheft check" in a repository.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          rejectUnknownSubcommand,
		RunE:          func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	root.SetVersionTemplate("kubeheft {{.Version}}\n")
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w (see '%s --help')", err, command.CommandPath())
	})
	root.AddCommand(
		newCheckCommand(), newDiffCommand(), newFixCommand(), newRenderCommand(), newFitCommand(), newTopCommand(), newTrendCommand(),
		newFetchCommand(), newCacheCommand(), newClusterCommand(), newDoctorCommand(), newPreCommitCommand(), newActionCommand(), newArgoCDCommand(),
		newInitCommand(), newExplainCommand(), newCompletionCommand(), newVersionCommand(),
	)
	return root
}

// rejectUnknownSubcommand checks the arguments of a command that only groups others.
// Without it, cobra would answer an unknown subcommand with the help and status 0.
func rejectUnknownSubcommand(parent *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, command := range parent.Commands() {
		if command.IsAvailableCommand() {
			names = append(names, command.Name())
		}
	}
	_, err := humanize.Choose("command", args[0], names)
	return err
}

// printMessage writes one line of diagnostics, with control characters escaped.
func printMessage(stderr io.Writer, format string, args ...any) {
	fmt.Fprintln(stderr, "kubeheft: "+sanitize.Line(fmt.Sprintf(format, args...)))
}
