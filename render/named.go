package render

import (
	"fmt"
	"os"

	"github.com/kubeheft/kubeheft/internal/git"
	"github.com/kubeheft/kubeheft/render/internal/files"
)

// refuseLinkOut keeps a pull request from putting a link to any file in the place of one that the command line names.
func refuseLinkOut(name string) error {
	workDir, err := realPath(".")
	if err != nil {
		return err
	}
	root, isGit := git.RootOf(workDir)
	_, missing := os.Stat(name)
	if !isGit || missing != nil || !files.Contains(root, (&files.Tree{Root: workDir}).Abs(name)) {
		return nil //nolint:nilerr // Reading it will say what is wrong.
	}
	if target, err := realPath(name); err != nil || !files.Contains(root, target) {
		return fmt.Errorf("%s %w by a symbolic link; name what it leads to", name, files.ErrOutside)
	}
	return nil
}
