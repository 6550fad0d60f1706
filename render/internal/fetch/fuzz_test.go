package fetch

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"

	"github.com/kubeheft/kubeheft/internal/storage/remotes"
)

func FuzzExtractStaysInItsFolder(f *testing.F) {
	for _, name := range []string{"a/m.yaml", "../m.yaml", "a/../../m.yaml", "link/m.yaml", "."} {
		f.Add(name)
	}
	plainName := regexp.MustCompile(`^([a-z]{1,20}/){0,5}[a-z]{1,20}\.yaml$`)
	f.Fuzz(func(t *testing.T, name string) {
		var archive bytes.Buffer
		compressed := gzip.NewWriter(&archive)
		packed := tar.NewWriter(compressed)
		linkErr := packed.WriteHeader(&tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: ".."})
		// With at most two "..", even a faulty extract writes only inside the test's temporary folder.
		if errors.Join(linkErr, packed.WriteHeader(&tar.Header{Name: name}), packed.Close(), compressed.Close()) != nil || strings.Count(name, "..") > 2 {
			return
		}
		dir := t.TempDir()
		err := extract(&archive, filepath.Join(dir, remotes.TreeName))
		if plainName.MatchString(name) {
			if info, statErr := os.Lstat(filepath.Join(dir, remotes.TreeName, name)); err != nil || statErr != nil || !info.Mode().IsRegular() {
				t.Errorf("%s is not extracted: %v", name, errors.Join(err, statErr))
			}
		}
		if entries, _ := os.ReadDir(dir); len(entries) != 1 {
			t.Errorf("beside the tree: %v", entries)
		}
	})
}

func FuzzSelectVersion(f *testing.F) {
	for _, wanted := range []string{"", "1.x", ">=1.0.0 <2", "v1.2.0", "latest", "~"} {
		f.Add(wanted, "1.0.0 v1.2.0 2.0.0-rc.1 latest")
	}
	f.Fuzz(func(t *testing.T, wanted, listed string) {
		versions := strings.Fields(listed)
		chosen, err := selectVersion(wanted, versions)
		if err == nil && !slices.Contains(versions, chosen) {
			t.Errorf("%q is not on offer", chosen)
		}
		if slices.Contains(versions, wanted) {
			if chosen != wanted {
				t.Errorf("got %q, though %q is on offer", chosen, wanted)
			}
			return
		}
		// Otherwise it must be the highest version in the range.
		constraint, invalid := semver.NewConstraint(cmp.Or(wanted, "*"))
		var matching semver.Collection
		for _, text := range versions {
			if version, err := semver.NewVersion(text); invalid == nil && err == nil && constraint.Check(version) {
				matching = append(matching, version)
			}
		}
		if (err == nil) != (len(matching) > 0) {
			t.Fatalf("got %q and %v, and %v are in range", chosen, err, matching)
		}
		if err == nil && !semver.MustParse(chosen).Equal(slices.MaxFunc(matching, (*semver.Version).Compare)) {
			t.Errorf("%q is not the highest of %v", chosen, matching)
		}
	})
}
