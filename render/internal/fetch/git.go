package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/internal/storage/git"
	"github.com/kubeheft/kubeheft/internal/storage/remotes"
	"github.com/kubeheft/kubeheft/manifest"
)

var (
	fullCommit  = regexp.MustCompile(`^[0-9a-f]{40}$`)
	shortCommit = regexp.MustCompile(`^[0-9a-f]{7,39}$`)
)

// noRepositoryFlag keeps git from reading the configuration of a repository that contains the cache or the temporary
// folder.
const noRepositoryFlag = "--git-dir=" + os.DevNull

// resolveCommit resolves a branch, tag, commit or semver range of a git repository. It runs the git program, since only
// that uses the user's credential helpers and SSH settings.
func resolveCommit(ctx context.Context, remote manifest.Remote) (revision, error) {
	revisionAt := func(commit, ref string, isPinned bool) revision {
		return revision{version: commit, id: commit, isPinned: isPinned, download: func(ctx context.Context, dir string) (string, error) {
			return remotes.TreeName, checkOut(ctx, remote.URL, commit, ref, dir)
		}}
	}
	wanted := cmp.Or(remote.Version, "HEAD")
	if fullCommit.MatchString(wanted) {
		return revisionAt(wanted, wanted, true), nil
	}
	listing, err := runGit(ctx, os.TempDir(), noRepositoryFlag, "ls-remote", "--", remote.URL)
	if err != nil {
		return revision{}, err
	}
	tagPrefix := "refs/tags/" + remote.TagPrefix
	commits, tags := map[string]string{}, map[string]bool{}
	for line := range strings.Lines(listing) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		// For an annotated tag, a line "TAG^{}" with the commit follows the tag's own line, and so replaces it here.
		ref = strings.TrimSuffix(ref, "^{}")
		commits[ref] = commit
		if tag, isTag := strings.CutPrefix(ref, tagPrefix); isTag {
			tags[tag] = true
		}
	}
	tag, noTag := selectVersion(wanted, slices.Sorted(maps.Keys(tags)))
	if remote.TagPrefix != "" && noTag == nil {
		return revisionAt(commits[tagPrefix+tag], tagPrefix+tag, isExactVersion(wanted)), nil
	}
	for _, ref := range []string{wanted, "refs/heads/" + wanted, "refs/tags/" + wanted} {
		if fullCommit.MatchString(commits[ref]) {
			isVersionTag := strings.HasPrefix(ref, "refs/tags/") && isExactVersion(path.Base(ref))
			return revisionAt(commits[ref], ref, isVersionTag), nil
		}
	}
	if shortCommit.MatchString(wanted) {
		return revisionAt(wanted, wanted, true), nil
	}
	if noTag != nil {
		return revision{}, errors.New("there is no such branch or tag")
	}
	return revisionAt(commits[tagPrefix+tag], tagPrefix+tag, false), nil
}

// checkOut fetches ref into a bare repository in dir, and writes the commit's files to a folder beside it.
func checkOut(ctx context.Context, url, commit, ref, dir string) error {
	tree := filepath.Join(dir, remotes.TreeName)
	if err := os.Mkdir(tree, 0o700); err != nil {
		return err
	}
	run := func(args ...string) error {
		_, err := runGit(ctx, dir, append([]string{"--git-dir=git"}, args...)...)
		return err
	}
	if err := run("init", "--quiet", "--bare", "--template="); err != nil {
		return err
	}
	// Try a shallow fetch first. Not every server allows fetching a single commit, and none accepts an abbreviated
	// hash.
	err := run("fetch", "--quiet", "--no-tags", "--depth=1", "--", url, ref)
	if err != nil && !errors.Is(err, errDenied) && !errors.Is(err, errUnreachable) {
		err = run("fetch", "--quiet", "--", url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
	}
	if err != nil {
		return err
	}
	if err := checkTreeSize(ctx, dir, commit); err != nil {
		return err
	}
	return run("--work-tree="+remotes.TreeName, "-c", "core.bare=false", "-c", "core.autocrlf=false", "read-tree", "--reset", "-u", commit+"^{tree}")
}

// Git tells these failures apart only in the text that it prints.
var (
	gitDenied      = regexp.MustCompile(`(?i)authentication failed|could not read (username|password)|permission denied \(|error: 40[13]|host key verification failed`)
	gitUnreachable = regexp.MustCompile(`(?i)could not resolve|failed to connect|unable to connect|couldn't connect|connection refused|timed out|network is unreachable`)
	gitInterrupted = regexp.MustCompile(`(?i)early eof|hung up unexpectedly|connection reset|rpc failed|transfer closed|error: (429|5\d\d)`)
)

// runGit runs git without prompts. It wraps a failure in errDenied, errUnreachable or errInterrupted if it recognizes
// it.
func runGit(ctx context.Context, dir string, args ...string) (string, error) {
	env := []string{
		"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "GIT_LFS_SKIP_SMUDGE=1", "GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=30",
		// The URL comes from the repository being checked: file:// would read outside it, and ext:: would run a
		// program.
		"GIT_ALLOW_PROTOCOL=" + cmp.Or(os.Getenv("GIT_ALLOW_PROTOCOL"), "https:http:ssh:git"),
	}
	// Keep ssh from prompting, unless the user has chosen an ssh command.
	if sshCommand, _ := git.Run(ctx, dir, git.EnvironWithoutRepository(), noRepositoryFlag, "config", "core.sshCommand"); sshCommand == "" && os.Getenv("GIT_SSH_COMMAND")+os.Getenv("GIT_SSH") == "" {
		env = append(env, "GIT_SSH_COMMAND=ssh -o BatchMode=yes -o ConnectTimeout=10")
	}
	output, err := git.Run(ctx, dir, append(git.EnvironWithoutRepository(), env...), args...)
	failure, isGitFailure := errors.AsType[*git.CommandError](err)
	if !isGitFailure {
		return output, err
	}
	for _, known := range []struct {
		pattern  *regexp.Regexp
		sentinel error
	}{{gitDenied, errDenied}, {gitUnreachable, errUnreachable}, {gitInterrupted, errInterrupted}} {
		if known.pattern.MatchString(failure.Stderr) {
			return "", fmt.Errorf("%w: %w", known.sentinel, err)
		}
	}
	return "", err
}
