package whole

import (
	"bytes"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/kubeheft/kubeheft/internal/git"
)

// descriptor matches the names of files that are open already, which may be regular ones.
var descriptor = regexp.MustCompile(`^/(dev/(std|fd/)|proc/)`)

// Output writes a file that the user names, with the folders above it. An earlier file keeps
// its mode, and stays as it was if the new one cannot be written. A device or a pipe is written through.
func Output(path string, data []byte) error {
	if link := git.LinkOut(path); link != "" {
		return errors.New(link + " is a symbolic link to none of the repository's files; name what it leads to")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	earlier, _ := os.Stat(path)
	if _, missing := os.Lstat(path); missing == nil {
		target, dangling := filepath.EvalSymlinks(path)
		if dangling != nil || earlier == nil || !earlier.Mode().IsRegular() || descriptor.MatchString(path) {
			return Cause(os.WriteFile(path, data, 0o666))
		}
		path = target
	}
	// Ctrl-C would leave the staged file behind, and the run is all but over.
	held := make(chan os.Signal, 1)
	signal.Notify(held, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(held)
	if earlier == nil {
		return Cause(Replace(path, filepath.Dir(path), 0o666, bytes.NewReader(data)))
	}
	if err := Replace(path, filepath.Dir(path), 0o600, bytes.NewReader(data)); err != nil {
		return Cause(err)
	}
	// Some file systems have no modes.
	_ = os.Chmod(path, earlier.Mode().Perm())
	return nil
}
