package remotes

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// Source is a revision as Prune sees it.
type Source struct {
	// Description names the remote and its version, as far as the cache knows them.
	Description string
	// Bytes is the space that it takes on a disk with blocks of 4 KiB.
	Bytes    int64
	LastUsed time.Time

	// folder is content/HASH, and markedAt is its modification time when it was listed.
	folder   string
	markedAt time.Time
	// isSuperseded is set if no pointer names the revision, as when its branch has moved on. No offline run can use it.
	isSuperseded bool
}

// hashName matches what cacheKey returns.
var hashName = regexp.MustCompile(`^[0-9a-f]{32}$`)

// listedPointer is a pointer with its file.
type listedPointer struct {
	pointer
	file      string
	writtenAt time.Time
}

// readDir lists a folder of the cache, which need not exist.
func readDir(root *os.Root, dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(root.FS(), dir)
	return entries, ignoreNotExist(err)
}

// ignoreNotExist is for files that another run may remove at any time.
func ignoreNotExist(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// eachPointer calls visit for each pointer, right after reading it. It passes over files that kubeheft did not write.
func eachPointer(root *os.Root, visit func(listedPointer) error) error {
	const maxPointerBytes = 1 << 20
	entries, err := readDir(root, "pointers")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		p := listedPointer{file: path.Join("pointers", entry.Name())}
		info, err := root.Lstat(p.file)
		if err == nil && hashName.MatchString(entry.Name()) && info.Mode().IsRegular() && info.Size() <= maxPointerBytes {
			var data []byte
			if data, err = root.ReadFile(p.file); err == nil && json.Unmarshal(data, &p.pointer) == nil && hashName.MatchString(p.Content) {
				p.writtenAt = info.ModTime()
				err = visit(p)
			}
		}
		if ignoreNotExist(err) != nil {
			return err
		}
	}
	return nil
}

// listSources returns the revisions that kubeheft wrote, the least recently used first.
func listSources(root *os.Root) ([]Source, error) {
	entries, err := readDir(root, "content")
	if err != nil {
		return nil, err
	}
	var sources []Source
	for _, entry := range entries {
		if !entry.IsDir() || !hashName.MatchString(entry.Name()) {
			continue
		}
		source, isOwn, err := readSource(root, path.Join("content", entry.Name()))
		if ignoreNotExist(err) != nil {
			return nil, err
		}
		if err == nil && isOwn {
			sources = append(sources, source)
		}
	}
	if err := addPointers(root, sources); err != nil {
		return nil, err
	}
	slices.SortStableFunc(sources, func(a, b Source) int { return a.LastUsed.Compare(b.LastUsed) })
	return sources, nil
}

// readSource measures a folder under content/. isOwn is false if the folder has anything that kubeheft does not put there.
func readSource(root *os.Root, folder string) (source Source, isOwn bool, err error) {
	const block = 4 << 10
	info, err := root.Lstat(folder)
	if err != nil {
		return Source{}, false, err
	}
	entries, err := fs.ReadDir(root.FS(), folder)
	if err != nil || len(entries) > 1 || len(entries) == 1 && !slices.Contains([]string{ChartName, TreeName, FileName}, entries[0].Name()) {
		return Source{}, false, err
	}
	source = Source{Description: "a superseded revision", LastUsed: info.ModTime(), folder: folder, markedAt: info.ModTime(), isSuperseded: true}
	// A name in a git tree need not be UTF-8, which io/fs insists on, so this walks by the real path. It follows no link.
	err = filepath.WalkDir(filepath.Join(root.Name(), folder), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			source.Bytes += block
			return nil
		}
		info, err := entry.Info()
		if err == nil {
			source.Bytes += (info.Size() + block - 1) / block * block
		}
		return err
	})
	return source, true, err
}

// addPointers fills in what the pointers say about the sources.
func addPointers(root *os.Root, sources []Source) error {
	byHash := map[string]*Source{}
	for i := range sources {
		byHash[path.Base(sources[i].folder)] = &sources[i]
	}
	return eachPointer(root, func(p listedPointer) error {
		source := byHash[p.Content]
		if source == nil {
			return nil
		}
		source.isSuperseded = false
		source.Description = cmp.Or(p.Description, "a source at "+p.Version)
		// v0.1.0 marks no folder, but it does write the pointer of a branch or a range on each use.
		if p.writtenAt.After(source.LastUsed) {
			source.LastUsed = p.writtenAt
		}
		return nil
	})
}
