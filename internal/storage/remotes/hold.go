package remotes

import (
	"errors"
	"io/fs"
	"os"
	"time"
)

// errInUse is the error for a revision that a run holds.
var errInUse = errors.New("it is in use")

// hold marks a revision's folder as used, and keeps Prune from removing it until Close. A rename alone would not do: a
// render that has read half of a tree would find the other half missing, and many of a chart's files are optional.
func (c *Cache) hold(folder string) error {
	file, err := os.Open(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return errGone
	}
	if err != nil {
		return err
	}
	// Where the file system has no locks, Prune gets none either, and removes nothing.
	_ = lockShared(file)
	if !isAt(file, folder) {
		_ = file.Close()
		return errGone
	}
	// This fails in a read-only cache, which is still good to read.
	_ = os.Chtimes(folder, time.Time{}, time.Now())
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.held = append(c.held, file)
	return nil
}

// isAt reports whether an open file is still the one at path. It may have been pruned before it was locked.
func isAt(file *os.File, path string) bool {
	opened, err := file.Stat()
	if err != nil {
		return false
	}
	current, err := os.Lstat(path)
	return err == nil && os.SameFile(opened, current)
}

// Close lets Prune remove the entries that Lookup and Store have returned.
func (c *Cache) Close() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, file := range c.held {
		_ = file.Close()
	}
	c.held = nil
}
