// Package git runs the git program.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Failure is a git command that ran and failed.
type Failure struct {
	Stderr string
}

// Error is the line in which git says what went wrong.
func (f *Failure) Error() string {
	for line := range strings.Lines(f.Stderr) {
		if problem, isFatal := strings.CutPrefix(line, "fatal: "); isFatal {
			return "git: " + strings.TrimSpace(problem)
		}
	}
	first, _, _ := strings.Cut(strings.TrimSpace(f.Stderr), "\n")
	return "git: " + first
}

// Run runs git in dir with the given environment, and returns what it prints.
func Run(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", args...)
	var stderr bytes.Buffer
	command.Dir, command.Env, command.Stderr = dir, append(slices.Clone(env), "LC_ALL=C"), &stderr
	// A helper that git started may hold the pipes open after git is killed.
	command.WaitDelay = time.Second
	output, err := command.Output()
	switch _, failed := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case failed:
		return "", &Failure{Stderr: stderr.String()}
	case err != nil:
		return "", fmt.Errorf("this needs the git program: %w", err)
	default:
		return string(output), nil
	}
}

// Apart is the environment without the variables by which a hook points git at the user's own repository.
func Apart() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}, name)
	})
}

// Changed lists the files that differ between the working tree of the repository at root and
// the point where it branched from ref, with those that git neither tracks nor ignores.
func Changed(ctx context.Context, root, ref string) ([]string, error) {
	run := func(args ...string) (string, error) { return Run(ctx, root, os.Environ(), args...) }
	commit, err := run("rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if _, isUnknown := errors.AsType[*Failure](err); isUnknown {
		return nil, fmt.Errorf("git knows no commit %q; in a shallow clone, fetch it first", ref)
	} else if err != nil {
		return nil, err
	}
	// A shallow clone may lack the common ancestor. The commit itself then gives more files, never fewer.
	if ancestor, err := run("merge-base", strings.TrimSpace(commit), "HEAD"); err == nil {
		commit = ancestor
	}
	tracked, err := run("diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", strings.TrimSpace(commit), "--")
	if err != nil {
		return nil, err
	}
	untracked, err := run("ls-files", "--others", "--exclude-standard", "-z")
	return strings.FieldsFunc(tracked+untracked, func(r rune) bool { return r == 0 }), err
}
