package remotes

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kubeheft/kubeheft/manifest"
)

const filesPerTree = 20

var testRemote = manifest.Remote{Kind: manifest.GitTree, URL: "https://git.example/lib", Version: "main"}

var testRevision = Revision{ID: "1", Version: "1", Download: func(dir string) (string, error) {
	err := os.Mkdir(filepath.Join(dir, TreeName), 0o700)
	for i := range filesPerTree {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, TreeName, fmt.Sprint(i)), []byte("text"), 0o600))
	}
	return TreeName, err
}}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func write(path, text string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
}

func setAge(path string, age time.Duration) error {
	return os.Chtimes(path, time.Time{}, time.Now().Add(-age))
}

func prune(t *testing.T, dir string, options PruneOptions) Pruned {
	t.Helper()
	pruned, err := Open(dir).Prune(t.Context(), options)
	must(t, err)
	return pruned
}

// storeAndClose leaves the test's revision in the cache, and returns its path.
func storeAndClose(t *testing.T, dir string) string {
	t.Helper()
	c := Open(dir)
	defer c.Close()
	entry, err := c.Store(testRemote, testRevision)
	must(t, err)
	return entry.Path
}

func TestPruneLeavesWhatARunHolds(t *testing.T) {
	dir := t.TempDir()
	storeAndClose(t, dir)
	run := Open(dir)
	entry, found := run.Lookup(testRemote)
	if !found {
		t.Fatal("the revision is not cached")
	}
	pruned := prune(t, dir, PruneOptions{All: true})
	if files, _ := os.ReadDir(entry.Path); len(files) != filesPerTree || !strings.Contains(pruned.Summary(dir, false), "including 1 that another run is using") {
		t.Errorf("%d files are left, and the summary is %q", len(files), pruned.Summary(dir, false))
	}
	run.Close()
	pruned = prune(t, dir, PruneOptions{All: true})
	if _, found := run.Lookup(testRemote); found || len(pruned.Removed) != 1 {
		t.Errorf("after Close, found is %v and Prune gives %+v", found, pruned)
	}
}

func TestPruneLeavesWhatWasUsedSinceItWasListed(t *testing.T) {
	dir := t.TempDir()
	must(t, setAge(filepath.Dir(storeAndClose(t, dir)), time.Hour))
	root, err := os.OpenRoot(Open(dir).dir)
	must(t, err)
	defer root.Close()
	sources, err := listSources(root)
	must(t, err)
	storeAndClose(t, dir)
	if err := removeSource(root, sources[0], false); !errors.Is(err, errInUse) {
		t.Errorf("got %v, want %v", err, errInUse)
	}
}

func TestRunsSeeWholeTreesWhilePrunesRun(t *testing.T) {
	dir, done := t.TempDir(), make(chan struct{})
	var runs, prunes sync.WaitGroup
	for range 2 {
		prunes.Go(func() {
			for {
				if _, err := Open(dir).Prune(t.Context(), PruneOptions{All: true}); err != nil {
					t.Error(err)
				}
				select {
				case <-done:
					return
				default:
				}
			}
		})
	}
	for range 3 {
		runs.Go(func() {
			for range 50 {
				if err := readTree(dir); err != nil {
					t.Error(err)
				}
			}
		})
	}
	runs.Wait()
	close(done)
	prunes.Wait()
}

// readTree does what a run does with a remote.
func readTree(dir string) (err error) {
	c := Open(dir)
	defer c.Close()
	entry, found := c.Lookup(testRemote)
	if !found {
		entry, err = c.Store(testRemote, testRevision)
	}
	if errors.Is(err, errGone) {
		// Prunes that never pause may win every attempt. The app is then unchecked, which is no wrong verdict.
		return nil
	}
	for i := 0; i < filesPerTree && err == nil; i++ {
		_, err = os.ReadFile(filepath.Join(entry.Path, fmt.Sprint(i)))
	}
	return err
}

func TestPruneRemovesOnlyWhatKubeheftWrote(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	tree, own := storeAndClose(t, dir), Open(dir).dir
	hash := func(digit string) string { return strings.Repeat(digit, 32) }
	foreign := []string{
		filepath.Join(outside, FileName), filepath.Join(dir, "notes"), filepath.Join(own, "notes"),
		filepath.Join(own, "content", "mine", FileName), filepath.Join(own, "content", hash("0")), filepath.Join(own, "content", hash("1"), "notes"),
		filepath.Join(own, "pointers", "notes"), filepath.Join(own, "pointers", hash("0")), filepath.Join(own, "tmp", "notes"),
		// This download is still going on.
		filepath.Join(own, "tmp", "1", FileName),
	}
	leftovers := []string{filepath.Join(own, "tmp", "2"), filepath.Join(own, "tmp", "pruned-A")}
	for _, path := range foreign {
		must(t, write(path, "{}"), setAge(path, 48*time.Hour))
	}
	must(t, write(filepath.Join(leftovers[0], FileName), ""), setAge(leftovers[0], 2*time.Hour), write(filepath.Join(leftovers[1], FileName), ""))
	links := []string{filepath.Join(own, "content", hash("2")), filepath.Join(own, "pointers", hash("2"))}
	for _, link := range slices.Concat(links, []string{filepath.Join(tree, "link")}) {
		if err := os.Symlink(outside, link); err != nil {
			t.Skip(err)
		}
	}

	if pruned := prune(t, dir, PruneOptions{All: true}); len(pruned.Removed) != 1 || len(pruned.Kept) != 0 {
		t.Errorf("Prune gives %+v", pruned)
	}
	for _, path := range slices.Concat(foreign, links) {
		if _, err := os.Lstat(path); err != nil {
			t.Error(err)
		}
	}
	for _, path := range slices.Concat(leftovers, []string{filepath.Dir(tree), Open(dir).pointerPath(testRemote)}) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s is left", path)
		}
	}
}

func TestCacheOfFirstRelease(t *testing.T) {
	const day = 24 * time.Hour
	dir := t.TempDir()
	// These are the names and the pointer that v0.1.0 writes for testRemote at the commit "1".
	folder := filepath.Join(dir, "remotes-v1", "content", "9804d49f7b4bc27761b2c5b182bcf5d1")
	pointer := filepath.Join(dir, "remotes-v1", "pointers", "9ad3d9c3030f936efb1457b1dc9de1b2")
	must(t, write(filepath.Join(folder, "tree", "m.yaml"), "{}"), write(pointer, `{"Content":"9804d49f7b4bc27761b2c5b182bcf5d1","Name":"tree","Version":"1","Pinned":false}`))
	c := Open(dir)
	if entry, found := c.Lookup(testRemote); !found || entry.Version != "1" {
		t.Fatalf("Lookup gives %+v and %v", entry, found)
	}
	c.Close()

	// That release shows a use only by writing the pointer again.
	must(t, setAge(folder, 90*day), setAge(pointer, 10*day))
	if pruned := prune(t, dir, PruneOptions{UnusedFor: 11 * day}); len(pruned.Kept) != 1 {
		t.Errorf("after 10 days of 11, Prune gives %+v", pruned)
	}
	if pruned := prune(t, dir, PruneOptions{UnusedFor: 9 * day}); len(pruned.Removed) != 1 || pruned.Removed[0].Description != "a source at 1" {
		t.Errorf("after 10 days of 9, Prune gives %+v", pruned)
	}
}

func TestReadOnlyCache(t *testing.T) {
	dir := t.TempDir()
	tree, content := storeAndClose(t, dir), filepath.Join(Open(dir).dir, "content")
	for _, folder := range []string{content, filepath.Dir(tree)} {
		must(t, os.Chmod(folder, 0o500))
		t.Cleanup(func() { must(t, os.Chmod(folder, 0o700)) })
	}
	if os.Mkdir(filepath.Join(content, "probe"), 0o700) == nil {
		t.Skip("this user can write to a read-only folder")
	}
	if pruned, err := Open(dir).Prune(t.Context(), PruneOptions{All: true}); !errors.Is(err, fs.ErrPermission) || len(pruned.Kept) != 1 {
		t.Errorf("Prune gives %+v and %v", pruned, err)
	}
	c := Open(dir)
	defer c.Close()
	if _, found := c.Lookup(testRemote); !found {
		t.Error("the revision is not found")
	}
}
