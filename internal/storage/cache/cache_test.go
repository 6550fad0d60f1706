package cache

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kubeheft/kubeheft/internal/storage/disk"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// loads reports whether the store gives the wanted outcome for an entry.
func loads(store *Store, entry Entry, want string) bool {
	var got string
	return store.Load(entry, &got) && got == want
}

func TestAnyChangedDependencyIsAMiss(t *testing.T) {
	for name, change := range map[string]func(dir string) error{
		"nothing":                    nil,
		"content of the same length": func(dir string) error { return os.WriteFile(filepath.Join(dir, "read"), []byte("two"), 0o600) },
		"a file that was missing":    func(dir string) error { return os.WriteFile(filepath.Join(dir, "absent"), nil, 0o600) },
		"a new file in a folder":     func(dir string) error { return os.WriteFile(filepath.Join(dir, "listed", "new"), nil, 0o600) },
		"a folder that is gone":      func(dir string) error { return os.Remove(filepath.Join(dir, "listed")) },
	} {
		t.Run(name, func(t *testing.T) {
			dir, cacheDir, recorder := t.TempDir(), t.TempDir(), disk.Recorder{}
			must(t, os.WriteFile(filepath.Join(dir, "read"), []byte("one"), 0o600))
			must(t, os.Mkdir(filepath.Join(dir, "listed"), 0o700))
			_, _ = recorder.ReadFile(filepath.Join(dir, "read"))
			_, _ = recorder.Stat(filepath.Join(dir, "absent"))
			_, _ = recorder.ReadDir(filepath.Join(dir, "listed"))
			Open(cacheDir).Save(Entry{Root: dir}, recorder, "outcome")
			// The entry must also load in another checkout with the same files.
			moved := filepath.Join(t.TempDir(), "moved")
			must(t, os.Rename(dir, moved))
			if change != nil {
				must(t, change(moved))
			}
			if got := loads(Open(cacheDir), Entry{Root: moved}, "outcome"); got != (change == nil) {
				t.Errorf("the entry opens: %v", got)
			}
		})
	}
}

func TestOtherInputsOrAnotherBuildAreAMiss(t *testing.T) {
	store := Open(t.TempDir())
	store.Save(Entry{Inputs: KeyOf("a", "b")}, nil, "not UTF-8: \xff")
	if !loads(store, Entry{Inputs: KeyOf("a", "b")}, "not UTF-8: \xff") {
		t.Error("the entry is lost")
	}
	if loads(store, Entry{Inputs: KeyOf("ab")}, "not UTF-8: \xff") {
		t.Error("it opens for other inputs")
	}
	store.build[0]++
	if loads(store, Entry{Inputs: KeyOf("a", "b")}, "not UTF-8: \xff") {
		t.Error("it opens for another build")
	}
}

func TestAPathCannotAddADependency(t *testing.T) {
	store, root, recorder := Open(t.TempDir()), t.TempDir(), disk.Recorder{}
	_, _ = recorder.Stat(filepath.Join(root, "x\x00c/outside"))
	store.Save(Entry{Root: root}, recorder, "outcome")
	if kept, _ := os.ReadDir(store.dir); len(kept) > 0 {
		t.Errorf("the store has %v", kept)
	}
}

func TestDamageIsAMiss(t *testing.T) {
	store, recorder := Open(t.TempDir()), disk.Recorder{}
	_, _ = recorder.Stat(store.dir)
	store.Save(Entry{}, recorder, "hunter2")
	file := store.slotFiles(store.dir, Entry{})[0].path
	intact, err := os.ReadFile(file)
	must(t, err)
	if bytes.Contains(intact, []byte("hunter2")) {
		t.Error("the file shows what it holds")
	}
	for i := range intact {
		flipped := bytes.Clone(intact)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, intact[:i]} {
			must(t, os.WriteFile(file, damaged, 0o600))
			var got string
			// A byte of a field's name may change with no effect.
			if store.Load(Entry{}, &got) && got != "hunter2" {
				t.Fatalf("with byte %d damaged, it gives %q", i, got)
			}
		}
	}
	if loads(store, Entry{}, "hunter2") {
		t.Error("a file that is cut short opens")
	}
}

func TestParallelRunsSeeOnlyCompleteEntries(t *testing.T) {
	dir, outcome := t.TempDir(), strings.Repeat("x", 100_000)
	Open(dir).Save(Entry{}, nil, outcome)
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			store := Open(dir)
			for range 50 {
				store.Save(Entry{}, nil, outcome)
				if !loads(store, Entry{}, outcome) {
					t.Error("the entry does not open")
				}
			}
		})
	}
	runs.Wait()
}

func TestTrimKeepsWhatWasUsedLast(t *testing.T) {
	store := Open(t.TempDir())
	setAge := func(file string, days int) {
		must(t, os.Chtimes(file, time.Time{}, time.Now().AddDate(0, 0, -days)))
	}
	for i := range 4 {
		store.Save(Entry{Slot: KeyOf(i)}, nil, "outcome")
		setAge(store.slotFiles(store.dir, Entry{Slot: KeyOf(i)})[0].path, 10-i)
	}
	for _, name := range []string{"notes.txt", ".kubeheft-123.tmp"} {
		must(t, os.WriteFile(filepath.Join(store.dir, name), nil, 0o600))
		setAge(filepath.Join(store.dir, name), 1)
	}
	// Loading the oldest entry makes it the most recently used.
	loads(store, Entry{Slot: KeyOf(0)}, "outcome")
	store.trimTo(2 * 4 << 10)
	for i, want := range []bool{true, false, false, true} {
		if got := loads(store, Entry{Slot: KeyOf(i)}, "outcome"); got != want {
			t.Errorf("entry %d is kept: %v", i, got)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(store.dir, "*.t*")); len(left) != 1 || filepath.Base(left[0]) != "notes.txt" {
		t.Errorf("%v are left; want the unrelated file kept and the temporary file removed", left)
	}
}

func TestASlotKeepsTheTwoOutcomesThatWereUsedLast(t *testing.T) {
	store := Open(t.TempDir())
	entry := func(version string) Entry { return Entry{Inputs: KeyOf(version)} }
	// File times can be coarser than the steps of this test, so the files are aged between the steps.
	letTimePass := func() {
		for _, file := range store.slotFiles(store.dir, Entry{}) {
			_ = os.Chtimes(file.path, time.Time{}, file.usedAt.Add(-time.Minute))
		}
	}
	store.Save(entry("base"), nil, "base")
	for _, edit := range []string{"first edit", "second edit", "third edit"} {
		letTimePass()
		store.Save(entry(edit), nil, edit)
		letTimePass()
		if !loads(store, entry("base"), "base") {
			t.Fatalf("the base is lost after the %s", edit)
		}
	}
	if loads(store, entry("second edit"), "second edit") || !loads(store, entry("third edit"), "third edit") {
		t.Error("the slot does not have just the last edit beside the base")
	}
}
