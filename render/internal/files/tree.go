// Package files is the one way in which rendering reads the disk. It keeps a
// repository's links and references from leading out of it.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/kubeheft/kubeheft/manifest"
)

// ErrOutside is the cause when a path leads out of the repository.
var ErrOutside = errors.New("leads outside the repository")

// Tree reads files by their slash-separated paths relative to a root.
type Tree struct {
	// Root is absolute, and has no symbolic links in it.
	Root string
	// Git is set when Root is a git repository. Otherwise it is only the working
	// directory, so a path that is written to lead above it is followed.
	Git bool
	// Given stands in for files on disk. It holds what the user's flags name, which may be anywhere.
	Given map[string][]byte
}

// Abs is the path as the operating system writes it.
func (t *Tree) Abs(path string) string {
	if native := filepath.FromSlash(path); filepath.IsAbs(native) {
		return native
	}
	return filepath.Join(t.Root, filepath.FromSlash(path))
}

// Rel is the inverse of Abs.
func (t *Tree) Rel(abs string) string {
	rel, err := filepath.Rel(t.Root, abs)
	if err != nil {
		// It is on another drive.
		rel = abs
	}
	return filepath.ToSlash(rel)
}

// Resolve follows the symbolic links in a path.
func (t *Tree) Resolve(path string) (string, error) {
	abs := t.Abs(path)
	inside := filepath.IsLocal(t.Rel(abs))
	if !inside && t.Git {
		return "", Failure(path, ErrOutside)
	}
	target, err := filepath.EvalSymlinks(abs)
	if err != nil {
		return "", Failure(path, err)
	}
	resolved := t.Rel(target)
	if inside && !filepath.IsLocal(resolved) {
		return "", Failure(path, ErrOutside)
	}
	return resolved, nil
}

// Stat describes the file that a path leads to.
func (t *Tree) Stat(path string) (fs.FileInfo, error) {
	resolved, err := t.Resolve(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(t.Abs(resolved))
	if err != nil {
		return nil, Failure(path, err)
	}
	return info, nil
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
	if data, given := t.Given[path]; given {
		return data, nil
	}
	info, err := t.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		// Opening a named pipe would block for good.
		return nil, Failure(path, errors.New("is not a regular file"))
	}
	data, err := os.ReadFile(t.Abs(path))
	if err != nil {
		return nil, Failure(path, err)
	}
	return data, nil
}

// ReadDir lists a folder, sorted by name.
func (t *Tree) ReadDir(path string) ([]fs.DirEntry, error) {
	resolved, err := t.Resolve(path)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(t.Abs(resolved))
	if err != nil {
		return nil, Failure(path, err)
	}
	return entries, nil
}

// Error is a file that could not be read. It names the file as reports do.
type Error struct {
	Path  string
	Cause error
}

// Failure wraps the cause of a failed read, if there is one, in an Error.
func Failure(path string, cause error) error {
	if cause == nil {
		return nil
	}
	if system, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = system.Err
	}
	if errors.Is(cause, syscall.ENOTDIR) {
		cause = fs.ErrNotExist
	}
	return &Error{Path: path, Cause: cause}
}

func (e *Error) Error() string {
	return e.Path + " " + e.predicate()
}

func (e *Error) Unwrap() error {
	return e.Cause
}

func (e *Error) predicate() string {
	switch {
	case errors.Is(e.Cause, fs.ErrNotExist):
		return "does not exist"
	case errors.Is(e.Cause, ErrOutside):
		return e.Cause.Error()
	default:
		return fmt.Sprintf("cannot be read: %v", e.Cause)
	}
}

// Unchecked is the error as the reason for which an app was not checked.
func (e *Error) Unchecked() *manifest.Unchecked {
	advice := "Restore the file, or correct what names it."
	if errors.Is(e.Cause, ErrOutside) {
		advice = "kubeheft reads nothing outside the repository. Copy the file into it."
	}
	return &manifest.Unchecked{
		Cause:    manifest.RenderError,
		Location: manifest.Location{File: e.Path},
		Reason:   "it " + e.predicate(),
		Advice:   advice,
	}
}
