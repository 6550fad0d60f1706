// Package files is the only way in which rendering reads the disk. It keeps a repository's symbolic links and
// references from leading outside it, logs what a render reads, and can show files that exist only in memory.
package files

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	slashpath "path"
	"path/filepath"
	"strings"

	"github.com/kubeheft/kubeheft/internal/storage/disk"
	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/manifest"
)

// ErrOutside is the cause of an Error for a path that leads outside the repository.
var ErrOutside = errors.New("leads outside the repository")

// Tree reads a repository's files by their slash-separated paths relative to its root. The files of a fetched remote
// have absolute paths, and their links are confined to that remote's folder in the cache.
type Tree struct {
	// Root is absolute, and has no symbolic links in it.
	Root string
	// IsGitRepo is set when Root is the root of a git repository. Otherwise Root is just the working directory, and a
	// path may lead above it with "..".
	IsGitRepo bool
	// StartDir is the folder that contains the paths that the user named. Unless it is empty, a path that leads above
	// Root must end in StartDir, or in a kustomization or a chart.
	StartDir string
	// Preloaded holds content that ReadFile returns without going to the disk: standard input, and the files that the
	// user's flags name, which may be outside the repository.
	Preloaded map[string][]byte
	// Overlay holds trial edits. They take precedence over the disk and over Preloaded.
	Overlay Overlay
	// Recorder, unless it is nil, records every read of the disk, for the cache of renders.
	Recorder disk.Recorder
	// Fetched holds the result for each remote that an earlier attempt at this render required.
	Fetched map[manifest.Remote]Fetched
	// Replacements name the remotes that are read from the repository.
	Replacements []manifest.Replacement
	// EditValues, if set, is called before a chart renders, and may change the user's values and the chart's defaults.
	// A function is not sent to a worker process, so it must be set there.
	EditValues func(userValues, defaults map[string]any) error
	// KeepPatch, if set, is called with each Kustomize patch, and returns false to leave
	// the patch out. Like EditValues, it must be set in the worker process.
	KeepPatch func(variant.Patch) bool
	// TraceValues, if set, is called with values whose lines cannot be found by parsing their file, such as those of a
	// template. Like EditValues, it must be set in the worker process.
	TraceValues func(variant.ValuesLayer)
	// InputsOnly is as in variant.Variant.
	InputsOnly bool

	// ctx is nil unless SetContext was called.
	ctx     context.Context
	virtual virtualFiles
	// symlinks is nil unless ForDiscovery or StartLog was called.
	symlinks *disk.SymlinkResolver
	// smallFiles is nil unless the tree came from ForDiscovery.
	smallFiles *smallFileCache
	// log is nil unless StartLog was called.
	log *Log
}

// ForDiscovery returns a copy of the tree that caches resolved folders and small files, for the search for apps, which
// looks at every file. The copy is not safe for concurrent use.
func (t *Tree) ForDiscovery() *Tree {
	copied := *t
	copied.Preloaded = maps.Clone(t.Preloaded)
	copied.symlinks = new(disk.SymlinkResolver)
	copied.smallFiles = &smallFileCache{content: map[string][]byte{}}
	return &copied
}

// SetContext makes the tree's reads of the disk fail once ctx has ended, which soon ends any search through the tree.
func (t *Tree) SetContext(ctx context.Context) {
	t.ctx = ctx
}

// Abs converts a path of the tree to an absolute path with the operating system's separator.
func (t *Tree) Abs(path string) string {
	if native := filepath.FromSlash(path); filepath.IsAbs(native) {
		return filepath.Clean(native)
	}
	return filepath.Join(t.Root, filepath.FromSlash(path))
}

// Rel is the inverse of Abs. The path of a fetched file stays absolute.
func (t *Tree) Rel(abs string) string {
	rel, err := filepath.Rel(t.Root, abs)
	// An error means that the path is on another Windows drive.
	if _, isFetched := t.remoteContaining(abs); err != nil || isFetched {
		rel = abs
	}
	return filepath.ToSlash(rel)
}

// Within reports whether file is dir or lies inside it. Both are clean, slash-separated paths of a tree.
func Within(file, dir string) bool {
	if dir == "." {
		return filepath.IsLocal(filepath.FromSlash(file))
	}
	return strings.HasPrefix(file, dir) && (len(file) == len(dir) || file[len(dir)] == '/')
}

// Resolve follows the symbolic links in a path. It fails with ErrOutside if the result is a place that the tree may not
// read.
func (t *Tree) Resolve(path string) (string, error) {
	if t.virtual.contains(path) {
		return path, nil
	}
	if t.ctx != nil && t.ctx.Err() != nil {
		return "", WrapError(path, t.ctx.Err())
	}
	abs, boundary := t.Abs(path), t.Root
	if remote, isFetched := t.remoteContaining(abs); isFetched {
		boundary = t.Fetched[remote].CacheDir
	}
	inside := disk.Contains(boundary, abs)
	if !inside && t.IsGitRepo {
		return "", WrapError(path, ErrOutside)
	}
	target, err := t.Recorder.EvalSymlinks(t.symlinks, abs)
	if info, _ := t.Overlay.stat(path); err != nil && (info != nil || t.Overlay.impliesDir(path)) {
		return path, nil
	}
	if err != nil {
		t.log.addFile(path)
		return "", WrapError(path, err)
	}
	if inside && !disk.Contains(boundary, target) || !inside && !t.mayReadAboveRoot(target) {
		return "", WrapError(path, ErrOutside)
	}
	return t.Rel(target), nil
}

// Stat describes the file that a path leads to.
func (t *Tree) Stat(path string) (fs.FileInfo, error) {
	if t.virtual.contains(path) {
		return t.statVirtual(path)
	}
	resolved, err := t.Resolve(path)
	if err != nil {
		return nil, err
	}
	if info, isOverlaid := t.Overlay.stat(resolved); info != nil {
		return info, nil
	} else if isOverlaid {
		return nil, WrapError(path, fs.ErrNotExist)
	}
	info, err := t.Recorder.Stat(t.Abs(resolved))
	if err != nil && t.Overlay.impliesDir(resolved) {
		return virtualInfo{name: slashpath.Base(path), isDir: true}, nil
	}
	return info, WrapError(path, err)
}

// IsDir reports whether the path leads to a folder.
func (t *Tree) IsDir(path string) bool {
	info, err := t.Stat(path)
	return err == nil && info.IsDir()
}

// IsFile reports whether the path leads to something other than a folder.
func (t *Tree) IsFile(path string) bool {
	info, err := t.Stat(path)
	return err == nil && !info.IsDir()
}

// ReadFile reads a regular file.
func (t *Tree) ReadFile(path string) ([]byte, error) {
	if file, isVirtual := t.virtual.files[path]; isVirtual {
		if file.copyOf == "" {
			return file.data, nil
		}
		path = file.copyOf
	}
	t.log.addFile(path)
	if data, isWritten := t.Overlay.Written[path]; isWritten {
		return data, nil
	}
	if data, isPreloaded := t.Preloaded[path]; isPreloaded {
		return data, nil
	}
	if data, isCached := t.smallFiles.get(path); isCached {
		return data, nil
	}
	resolved, err := t.Resolve(path)
	if err != nil {
		return nil, err
	}
	if strings.Contains(strings.ToLower(resolved), ".git/") && gitConfigPath.MatchString(resolved) {
		return nil, WrapError(path, ErrGitSettings)
	}
	t.log.addFile(resolved)
	if info, isOverlaid := t.Overlay.stat(resolved); info != nil {
		return t.Overlay.Written[resolved], nil
	} else if isOverlaid {
		return nil, WrapError(path, fs.ErrNotExist)
	}
	data, err := t.Recorder.ReadFile(t.Abs(resolved))
	if err == nil {
		t.smallFiles.put(path, data)
	}
	return data, WrapError(path, err)
}

// ReadDir lists a folder, sorted by name.
func (t *Tree) ReadDir(path string) ([]fs.DirEntry, error) {
	if t.virtual.contains(path) {
		return t.readVirtualDir(path)
	}
	resolved, err := t.Resolve(path)
	if err != nil {
		return nil, err
	}
	t.log.addDir(resolved)
	entries, err := t.Recorder.ReadDir(t.Abs(resolved))
	if err != nil && t.Overlay.impliesDir(resolved) {
		err = nil
	}
	return t.Overlay.mergeEntries(resolved, entries), WrapError(path, err)
}

// Walk calls visit for every file and folder under dir except .git, in order of name, and follows no symbolic links. It
// enters a folder only if visit returns true for it.
func (t *Tree) Walk(dir string, visit func(file string, isDir bool) bool) error {
	entries, err := t.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		file := slashpath.Join(dir, entry.Name())
		if entry.Name() != ".git" && visit(file, entry.IsDir()) && entry.IsDir() {
			if err := t.Walk(file, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// TrimDir returns the path of file relative to dir, which must contain it.
func TrimDir(dir, file string) string {
	if dir == "." {
		return file
	}
	return strings.TrimPrefix(strings.TrimPrefix(file, dir), "/")
}
