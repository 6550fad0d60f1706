// Package remotes keeps fetched charts, git trees and files between runs, and prunes them.
package remotes

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/kubeheft/kubeheft/internal/storage/atomicfile"
	"github.com/kubeheft/kubeheft/internal/storage/disk"
	"github.com/kubeheft/kubeheft/manifest"
)

// Cache stores fetched remotes in a folder that many runs may share. Everything is written under tmp/ and renamed into
// place, and is renamed to tmp/ before it is deleted. The files under content/ never change.
//
//	content/HASH/NAME   one revision of a remote; the folder's modification time is that of its last use
//	pointers/HASH       the revision that a remote last resolved to
//
// A Cache is safe for concurrent use.
type Cache struct {
	dir string
	// ensureDirs creates the cache's folders on its first call.
	ensureDirs func() error
	// held are the open folders of the revisions in use, which Prune leaves alone. mutex guards it.
	held  []*os.File
	mutex sync.Mutex
}

// These are the NAMEs that a revision can have.
const (
	// ChartName is a chart's archive.
	ChartName = "chart.tgz"
	// TreeName is a git checkout or an extracted artifact.
	TreeName = "tree"
	// FileName is any other file.
	FileName = "file"
)

// Revision is the content that a remote resolves to.
type Revision struct {
	// ID distinguishes this content from any other of the same remote.
	ID string
	// Version is the version, commit or digest that reports show.
	Version string
	// Pinned is set when the remote always resolves to this revision.
	Pinned bool
	// Description names the remote, without its credentials.
	Description string
	// Download writes one file or folder into dir, and returns its name.
	Download func(dir string) (string, error)
}

// Entry is a revision in the cache. It stays there at least until the Cache is closed.
type Entry struct {
	// Path is absolute, and has no symbolic links in it.
	Path    string
	Version string
	Pinned  bool
}

// pointer is the JSON content of a file in pointers/.
type pointer struct {
	// Content and Name are the HASH and the NAME under content/.
	Content, Name string
	// Version is the version, commit or digest that reports show.
	Version string
	// Pinned is set when the remote always resolves to this revision.
	Pinned bool
	// Description is empty in a pointer that v0.1.0 wrote.
	Description string
}

// Open returns the cache of remotes under dir. It creates nothing until the first Store.
func Open(dir string) *Cache {
	c := &Cache{dir: filepath.Join(dir, "remotes-v1")}
	c.ensureDirs = sync.OnceValue(c.createDirs)
	return c
}

// hasSymlink reports whether the cache's folder, or one of the given paths in it, is a symbolic link. kubeheft creates
// none, but a repository can contain them if the cache lies inside its checkout.
func (c *Cache) hasSymlink(entries ...string) bool {
	return slices.ContainsFunc(append(entries, "."), func(entry string) bool {
		info, err := os.Lstat(filepath.Join(c.dir, entry))
		return err == nil && info.Mode()&os.ModeSymlink != 0
	})
}

func (c *Cache) refuseLinkedDirs() error {
	if c.hasSymlink("content", "pointers", "tmp") {
		return fmt.Errorf("the cache in %s has symbolic links for folders; delete it", c.dir)
	}
	return nil
}

func (c *Cache) createDirs() error {
	if err := c.refuseLinkedDirs(); err != nil {
		return err
	}
	for _, folder := range []string{"content", "pointers", "tmp"} {
		// The cache may hold private charts, so only this user may read it.
		if err := os.MkdirAll(filepath.Join(c.dir, folder), 0o700); err != nil {
			return fmt.Errorf("the cache cannot be written: %w", err)
		}
	}
	if root, err := os.OpenRoot(c.dir); err == nil {
		_ = removeLeftovers(root)
		_ = root.Close()
	}
	// CI systems often want a cache inside the checkout, where git and the search for apps must ignore it.
	return c.writeAtomically(filepath.Join(c.dir, ".gitignore"), []byte("*\n"))
}

// cacheKey returns the HASH that names a version of a remote in the cache.
func cacheKey(remote manifest.Remote, version string) string {
	sum := sha256.Sum256([]byte(strings.Join([]string{string(remote.Kind), remote.URL, remote.Chart, version}, "\x00")))
	return hex.EncodeToString(sum[:16])
}

func (c *Cache) pointerPath(remote manifest.Remote) string {
	return filepath.Join(c.dir, "pointers", cacheKey(remote, remote.TagPrefix+remote.Version))
}

// Lookup returns the cached revision that a remote last resolved to.
func (c *Cache) Lookup(remote manifest.Remote) (Entry, bool) {
	var p pointer
	data, err := disk.Recorder(nil).ReadFile(c.pointerPath(remote))
	if err != nil || json.Unmarshal(data, &p) != nil {
		return Entry{}, false
	}
	entry, err := c.use(p)
	return entry, err == nil
}

// errGone is the error for a revision that is not in the cache.
var errGone = errors.New("it has gone from the cache")

// use returns the revision that a pointer names, and holds it.
func (c *Cache) use(p pointer) (Entry, error) {
	path, found := c.resolvePointer(p)
	if !found {
		return Entry{}, errGone
	}
	return Entry{Path: path, Version: p.Version, Pinned: p.Pinned}, c.hold(filepath.Dir(path))
}

// resolvePointer returns the path of the content that a pointer names. It reports false if that is missing, or if the
// pointer or a symbolic link leads anywhere but to content/HASH/NAME.
func (c *Cache) resolvePointer(p pointer) (string, bool) {
	if !filepath.IsLocal(p.Content) || !filepath.IsLocal(p.Name) {
		return "", false
	}
	path, err := filepath.EvalSymlinks(filepath.Join(c.dir, "content", p.Content, p.Name))
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if c.hasSymlink("content", filepath.Join("content", p.Content), filepath.Join("content", p.Content, p.Name)) || strings.ContainsAny(p.Content+p.Name, `/\`) || p.Name == "." {
		return "", false
	}
	return path, err == nil
}

// Store downloads a revision unless it is cached already, and writes the remote's pointer to it.
func (c *Cache) Store(remote manifest.Remote, current Revision) (Entry, error) {
	// Prune may remove the revision in the moment between its download and its use.
	const maxAttempts = 5
	if err := c.ensureDirs(); err != nil {
		return Entry{}, err
	}
	p := pointer{Content: cacheKey(remote, current.ID), Version: current.Version, Pinned: current.Pinned, Description: current.Description}
	for range maxAttempts {
		entry, err := c.useOrDownload(p, current)
		if errors.Is(err, errGone) {
			continue
		}
		if err != nil {
			return Entry{}, err
		}
		p.Name = filepath.Base(entry.Path)
		encoded, err := json.Marshal(p)
		if err != nil {
			return Entry{}, err
		}
		return entry, c.writeAtomically(c.pointerPath(remote), encoded)
	}
	return Entry{}, fmt.Errorf("%w in %s", errGone, c.dir)
}

// useOrDownload holds the revision in the folder p.Content, after downloading it if need be.
func (c *Cache) useOrDownload(p pointer, current Revision) (Entry, error) {
	folder := filepath.Join(c.dir, "content", p.Content)
	if onlyEntryName(folder) == "" {
		tempDir, err := os.MkdirTemp(filepath.Join(c.dir, "tmp"), "")
		if err != nil {
			return Entry{}, err
		}
		// Removing what git leaves there takes a while, so it waits until the revision is held.
		defer os.RemoveAll(tempDir)
		if err := download(current, tempDir, folder); err != nil {
			return Entry{}, err
		}
	}
	p.Name = onlyEntryName(folder)
	return c.use(p)
}

// onlyEntryName returns the name of the single entry of a folder under content/, or "" if there is none.
func onlyEntryName(folder string) string {
	if entries, _ := os.ReadDir(folder); len(entries) > 0 {
		return entries[0].Name()
	}
	return ""
}

// download downloads a revision into tempDir, and renames it to folder.
func download(current Revision, tempDir, folder string) error {
	name, err := current.Download(tempDir)
	if err != nil {
		return err
	}
	staged := filepath.Join(tempDir, "staged")
	if err := os.Mkdir(staged, 0o700); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(tempDir, name), filepath.Join(staged, name)); err != nil {
		return err
	}
	// An empty folder may be left if its content was deleted. os.Remove leaves a folder that is not empty.
	_ = os.Remove(folder)
	// If another run got there first, its copy is as good.
	if err := os.Rename(staged, folder); err != nil && !errors.Is(err, fs.ErrExist) && onlyEntryName(folder) == "" {
		return err
	}
	return nil
}

func (c *Cache) writeAtomically(path string, data []byte) error {
	return atomicfile.Replace(path, filepath.Join(c.dir, "tmp"), 0o600, bytes.NewReader(data))
}
