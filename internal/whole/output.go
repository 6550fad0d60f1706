package whole

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/kubeheft/kubeheft/internal/git"
)

// Output writes a file that the user names, with the folders above it. An earlier file keeps
// its mode, and stays as it was if the new one cannot be written. A device or a pipe is written through.
func Output(path string, data []byte) error {
	if err := refusePlantedLink(path); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if info, err := os.Stat(path); err == nil {
		// /dev/stdout may lead to a regular file, which the shell holds open.
		if mode = info.Mode().Perm(); !info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/") || strings.HasPrefix(path, "/proc/") {
			return Cause(os.WriteFile(path, data, mode))
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	// Ctrl-C would leave the staged file behind, and the run is all but over.
	held := make(chan os.Signal, 1)
	signal.Notify(held, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(held)
	return Cause(Replace(path, filepath.Dir(path), mode, bytes.NewReader(data)))
}

// refusePlantedLink keeps a pull request from having any file overwritten, by a link where a CI job writes its report.
func refusePlantedLink(path string) error {
	workDir, err := filepath.Abs(".")
	if err == nil {
		workDir, err = filepath.EvalSymlinks(workDir)
	}
	if err != nil {
		return err
	}
	root, isGit := git.RootOf(workDir)
	if !filepath.IsAbs(path) {
		path = filepath.Join(workDir, path)
	}
	inner, err := filepath.Rel(root, path)
	if !isGit || err != nil || !filepath.IsLocal(inner) {
		return nil //nolint:nilerr // No repository has a say in that path.
	}
	for ; inner != "."; inner = filepath.Dir(inner) {
		if info, missing := os.Lstat(filepath.Join(root, inner)); missing != nil || info.Mode()&fs.ModeSymlink == 0 {
			continue
		}
		target, dangling := filepath.EvalSymlinks(filepath.Join(root, inner))
		way, _ := filepath.Rel(root, target)
		if dangling != nil || !filepath.IsLocal(way) || slices.Contains(strings.Split(strings.ToLower(filepath.ToSlash(way)), "/"), ".git") {
			return errors.New(filepath.ToSlash(inner) + " is a symbolic link to none of the repository's files; name what it leads to")
		}
	}
	return nil
}
