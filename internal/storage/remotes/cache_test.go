package remotes

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestCacheFollowsNoLink(t *testing.T) {
	c, elsewhere := Open(t.TempDir()), t.TempDir()
	if err := errors.Join(c.ensureDirs(), os.Mkdir(filepath.Join(c.dir, "content", "own"), 0o700)); err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{elsewhere, filepath.Join(c.dir, "content", "own")} {
		if err := os.WriteFile(filepath.Join(dir, "file"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(elsewhere, filepath.Join(c.dir, "content", "link")); err != nil {
		t.Skip(err)
	}
	for p, want := range map[pointer]bool{{Content: "own", Name: "file"}: true, {Content: "link", Name: "file"}: false, {Content: ".", Name: "link"}: false} {
		if _, found := c.resolvePointer(p); found != want {
			t.Errorf("%v: found is %v", p, found)
		}
	}
}
