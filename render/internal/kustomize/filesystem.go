package kustomize

import (
	"errors"
	"path"
	"path/filepath"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/kubeheft/kubeheft/render/internal/files"
)

// fileSystem is a read-only view of the repository, as the file system that Kustomize builds from.
type fileSystem struct {
	tree *files.Tree
	// replaced holds the content of the edited and generated kustomization files, by path.
	replaced map[string][]byte
	// onRead is Options.OnRead.
	onRead func(file string)
	// standIns is nil if Kustomize is to see the files as they are.
	standIns *schemaStandIns
}

var _ filesys.FileSystem = fileSystem{}

func (f fileSystem) ReadFile(name string) ([]byte, error) {
	file := f.tree.Rel(name)
	if data, isReplaced := f.replaced[file]; isReplaced {
		return data, nil
	}
	data, err := f.tree.ReadFile(file)
	if err == nil && f.onRead != nil {
		f.onRead(file)
	}
	return f.standIns.hide(data), err
}

func (f fileSystem) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	if _, isReplaced := f.replaced[f.tree.Rel(name)]; isReplaced {
		// A generated kustomization is not on disk.
		return filesys.ConfirmedDir(filepath.Dir(name)), filepath.Base(name), nil
	}
	resolved, err := f.tree.Resolve(f.tree.Rel(name))
	if err != nil {
		return "", "", err
	}
	if f.tree.IsDir(resolved) {
		return filesys.ConfirmedDir(f.tree.Abs(resolved)), "", nil
	}
	return filesys.ConfirmedDir(f.tree.Abs(path.Dir(resolved))), path.Base(resolved), nil
}

func (f fileSystem) IsDir(name string) bool {
	return f.tree.IsDir(f.tree.Rel(name))
}

func (f fileSystem) Exists(name string) bool {
	_, err := f.tree.Stat(f.tree.Rel(name))
	return err == nil
}

// A build calls none of the methods below.

func (fileSystem) Open(string) (filesys.File, error)    { return nil, errors.ErrUnsupported }
func (fileSystem) ReadDir(string) ([]string, error)     { return nil, errors.ErrUnsupported }
func (fileSystem) Glob(string) ([]string, error)        { return nil, errors.ErrUnsupported }
func (fileSystem) Walk(string, filepath.WalkFunc) error { return errors.ErrUnsupported }
func (fileSystem) Create(string) (filesys.File, error)  { return nil, errors.ErrUnsupported }
func (fileSystem) Mkdir(string) error                   { return errors.ErrUnsupported }
func (fileSystem) MkdirAll(string) error                { return errors.ErrUnsupported }
func (fileSystem) RemoveAll(string) error               { return errors.ErrUnsupported }
func (fileSystem) WriteFile(string, []byte) error       { return errors.ErrUnsupported }
