package remotes

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/kubeheft/kubeheft/internal/storage/atomicfile"
)

// PruneOptions say which revisions to remove, besides those that are superseded.
type PruneOptions struct {
	All bool
	// UnusedFor, unless it is zero, removes the revisions that have not been used for so long.
	UnusedFor time.Duration
	// MaxBytes, unless it is zero, removes the least recently used revisions until the others fit.
	MaxBytes int64
	// KeepUsedSince, unless it is zero, spares the revisions that have been used since then, even if they do not fit.
	KeepUsedSince time.Time
	// DryRun changes nothing.
	DryRun bool
}

// Pruned is what Prune did, or in a dry run would do.
type Pruned struct {
	Removed, Kept []Source
	// InUse counts the kept revisions that would have been removed, had no run been using them.
	InUse int
}

func totalBytes(sources []Source) (total int64) {
	for _, source := range sources {
		total += source.Bytes
	}
	return total
}

// Prune removes revisions that no run is using. It goes on after a revision that cannot be removed, and returns the
// first such error with what it did.
func (c *Cache) Prune(ctx context.Context, options PruneOptions) (Pruned, error) {
	if err := c.refuseLinkedDirs(); err != nil {
		return Pruned{}, err
	}
	// Every change goes through root, which no link can lead out of.
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return Pruned{}, ignoreNotExist(err)
	}
	defer root.Close()
	sources, err := listSources(root)
	if err != nil {
		return Pruned{}, err
	}
	// Superseded revisions go in any case, so they go first, and no other is removed to make room for them.
	superseded := slices.DeleteFunc(slices.Clone(sources), func(s Source) bool { return !s.isSuperseded })
	current := slices.DeleteFunc(slices.Clone(sources), func(s Source) bool { return s.isSuperseded })

	var pruned Pruned
	var firstErr error
	total := totalBytes(sources)
	for _, source := range slices.Concat(superseded, current) {
		if ctx.Err() != nil || !options.selects(source, total) {
			pruned.Kept = append(pruned.Kept, source)
			continue
		}
		switch err := removeSource(root, source, options.DryRun); {
		case err == nil:
			pruned.Removed = append(pruned.Removed, source)
			total -= source.Bytes
		case errors.Is(err, fs.ErrNotExist):
			// Another prune was quicker.
			total -= source.Bytes
		case errors.Is(err, errInUse):
			pruned.Kept = append(pruned.Kept, source)
			pruned.InUse++
		default:
			pruned.Kept = append(pruned.Kept, source)
			firstErr = cmp.Or(firstErr, fmt.Errorf("%s cannot be removed: %w", filepath.Join(c.dir, source.folder), atomicfile.UnwrapPathError(err)))
		}
	}
	if options.DryRun {
		return pruned, firstErr
	}
	return pruned, cmp.Or(firstErr, removeDanglingPointers(root), removeLeftovers(root))
}

// selects reports whether a source is to be removed from a cache that holds cacheBytes.
func (o PruneOptions) selects(source Source, cacheBytes int64) bool {
	switch {
	case o.All || source.isSuperseded:
		return true
	case !o.KeepUsedSince.IsZero() && !source.LastUsed.Before(o.KeepUsedSince):
		return false
	default:
		return o.UnusedFor > 0 && time.Since(source.LastUsed) > o.UnusedFor || o.MaxBytes > 0 && cacheBytes > o.MaxBytes
	}
}

// removeSource renames a revision to tmp/ and deletes it there, so that no run finds a part of it, even if this is interrupted.
func removeSource(root *os.Root, source Source, dryRun bool) error {
	trash := path.Join("tmp", "pruned-"+rand.Text())
	err := unlessHeld(filepath.Join(root.Name(), source.folder), func() error {
		info, err := root.Lstat(source.folder)
		switch {
		case err != nil:
			return err
		case !info.ModTime().Equal(source.markedAt):
			// A run has used it since it was listed.
			return errInUse
		case dryRun:
			return nil
		}
		// A CI system may leave out empty folders when it restores a cache.
		if err := root.MkdirAll("tmp", 0o700); err != nil {
			return err
		}
		return root.Rename(source.folder, trash)
	})
	if err != nil || dryRun {
		return err
	}
	return ignoreNotExist(root.RemoveAll(trash))
}

// removeDanglingPointers removes the pointers to revisions that are gone.
func removeDanglingPointers(root *os.Root) error {
	return eachPointer(root, func(p listedPointer) error {
		if _, err := root.Lstat(path.Join("content", p.Content)); errors.Is(err, fs.ErrNotExist) {
			return root.Remove(p.file)
		}
		return nil
	})
}

// These match the folders that useOrDownload and removeSource make under tmp/.
var (
	downloadName = regexp.MustCompile(`^[0-9]+$`)
	trashName    = regexp.MustCompile(`^pruned-[A-Z2-7]+$`)
)

// removeLeftovers removes what interrupted runs have left under tmp/.
func removeLeftovers(root *os.Root) error {
	// No download that is still going on is this old.
	const minAge = time.Hour
	entries, firstErr := readDir(root, "tmp")
	for _, entry := range entries {
		name := path.Join("tmp", entry.Name())
		info, err := root.Lstat(name)
		isUnfinished := entry.IsDir() && downloadName.MatchString(entry.Name()) || atomicfile.IsStaged(entry.Name())
		if err == nil && (trashName.MatchString(entry.Name()) || isUnfinished && time.Since(info.ModTime()) > minAge) {
			err = root.RemoveAll(name)
		}
		firstErr = cmp.Or(firstErr, ignoreNotExist(err))
	}
	return firstErr
}

// LastChange is the time at which a revision was last added or removed. It is zero if the cache does not exist.
func (c *Cache) LastChange() time.Time {
	info, err := os.Lstat(filepath.Join(c.dir, "content"))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
