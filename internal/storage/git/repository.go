package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Repository is a git working tree. None of its methods changes the index or the working tree's files.
type Repository struct {
	Root string
	// Env is added to the environment of each git that runs.
	Env []string
	// ignoresHookEnv drops the inherited GIT_DIR and related variables. It is set for a submodule or an export, since a
	// git hook's variables point at the main repository.
	ignoresHookEnv bool
}

func (r Repository) environment() []string {
	inherited := os.Environ()
	if r.ignoresHookEnv {
		inherited = EnvironWithoutRepository()
	}
	return slices.Concat(inherited, r.Env)
}

// run runs git in the repository, with the programs that its own configuration names disabled.
func (r Repository) run(ctx context.Context, args ...string) (string, error) {
	env, err := r.disableConfigPrograms(ctx, r.environment())
	if err == nil && slices.Contains(args, "diff") {
		env, err = r.disableSubmoduleConfigPrograms(ctx, env)
	}
	if err != nil {
		return "", err
	}
	return Run(ctx, r.Root, env, args...)
}

// runForLine runs a command that prints one line, and returns that line without its ending.
func (r Repository) runForLine(ctx context.Context, args ...string) (string, error) {
	output, err := r.run(ctx, args...)
	return strings.TrimRight(output, "\r\n"), err
}

// runForPaths runs a command that has the -z flag, and returns the NUL-separated entries that it prints.
func (r Repository) runForPaths(ctx context.Context, args ...string) ([]string, error) {
	output, err := r.run(ctx, args...)
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 }), err
}

func (r Repository) withEnv(env ...string) Repository {
	r.Env = slices.Concat(r.Env, env)
	return r
}

// GitPath returns the absolute path of one of git's own files, such as "index".
func (r Repository) GitPath(ctx context.Context, name string) (string, error) {
	path, err := r.runForLine(ctx, "rev-parse", "--git-path", name)
	return r.abs(path), err
}

func (r Repository) abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(r.Root, path)
}

// ResolveCommit returns the hash of the commit that a ref names, or "" if there is no such commit.
func (r Repository) ResolveCommit(ctx context.Context, ref string) (string, error) {
	commit, err := r.runForLine(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if failure, failed := errors.AsType[*CommandError](err); failed && !strings.Contains(failure.Stderr, "fatal: ") {
		return "", nil
	}
	return commit, err
}

// Parents returns the hashes of a commit's parents, even if a shallow clone lacks those commits.
func (r Repository) Parents(ctx context.Context, commit string) ([]string, error) {
	text, err := r.run(ctx, "cat-file", "commit", commit)
	header, _, _ := strings.Cut(text, "\n\n")
	var parents []string
	for line := range strings.SplitSeq(header, "\n") {
		if parent, isParent := strings.CutPrefix(line, "parent "); isParent {
			parents = append(parents, parent)
		}
	}
	return parents, err
}

// IsShallow reports whether the clone lacks some of its history.
func (r Repository) IsShallow(ctx context.Context) bool {
	output, _ := r.runForLine(ctx, "rev-parse", "--is-shallow-repository")
	return output == "true"
}

// MergeBase returns the commit at which HEAD branched from the given commit, or "" if the clone's history does not show
// it.
func (r Repository) MergeBase(ctx context.Context, commit string) string {
	if parents, _ := r.Parents(ctx, "HEAD"); slices.Contains(parents, commit) {
		return commit
	}
	mergeBase, _ := r.runForLine(ctx, "merge-base", commit, "HEAD")
	return mergeBase
}

// Base returns the commit to compare the working tree with: the merge base of HEAD and ref. If the clone's history does
// not show one, it returns the commit of ref itself, and isMergeBase is false.
func (r Repository) Base(ctx context.Context, ref string) (commit string, isMergeBase bool, err error) {
	if commit, err = r.ResolveCommit(ctx, ref); err != nil {
		return "", false, err
	}
	if commit == "" {
		return "", false, fmt.Errorf("git knows no commit %q; %s", ref, r.fetchAdvice(ctx, ref))
	}
	if mergeBase := r.MergeBase(ctx, commit); mergeBase != "" {
		return mergeBase, true, nil
	}
	return commit, false, nil
}

// fetchAdvice tells the user which command would fetch a ref that the clone lacks.
func (r Repository) fetchAdvice(ctx context.Context, ref string) string {
	hint, command := "if it is on the remote, fetch it with", "git fetch"
	if r.IsShallow(ctx) {
		hint, command = "this clone is shallow, so fetch it with", "git fetch --unshallow"
	}
	listed, _ := r.runForLine(ctx, "remote")
	remotes := strings.Fields(listed)
	if len(remotes) == 0 {
		return "the repository has no remote, so name a branch that `git branch` lists, or a commit"
	}
	mainRemote := remotes[max(slices.Index(remotes, "origin"), 0)]
	remote, branch, _ := strings.Cut(ref, "/")
	switch {
	case strings.ContainsAny(ref, "~^@"):
		return fmt.Sprintf("%s `%s`", hint, command)
	case len(ref) >= 40 && strings.Trim(ref, "0123456789abcdef") == "":
		return fmt.Sprintf("%s `%s %s %s`", hint, command, mainRemote, ref)
	case slices.Contains(remotes, remote):
		// A single-branch clone stores no ref for another branch, unless the refspec names the destination.
		return fmt.Sprintf("%s `%s %s +%s:refs/remotes/%s`", hint, command, remote, branch, ref)
	case remote == "origin" && branch != "":
		return fmt.Sprintf("no remote is named origin, so try %s/%s", mainRemote, branch)
	default:
		return fmt.Sprintf("%s `%s %s %s:%s`", hint, command, mainRemote, ref, ref)
	}
}

// Fetch fetches commits from origin, with the given options. Unlike the other methods it trusts the repository's
// configuration, so it must only be used on a clone that a CI system made.
func (r Repository) Fetch(ctx context.Context, options []string, commits ...string) error {
	args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}
	_, err := Run(ctx, r.Root, r.withEnv("GIT_TERMINAL_PROMPT=0").environment(), slices.Concat(args, options, []string{"origin"}, commits)...)
	return err
}

// Remotes lists the names and URLs of the remotes, as git prints them.
func (r Repository) Remotes(ctx context.Context) (string, error) {
	return r.run(ctx, "remote", "--verbose")
}
