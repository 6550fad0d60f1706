package fetch

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// extract creates dir and unpacks the regular files of a .tar.gz into it. It writes nothing outside dir.
func extract(archive io.Reader, dir string) error {
	const maxBytes, maxFiles = 1 << 30, 100_000
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return fmt.Errorf("its layer is not a .tar.gz: %w", err)
	}

	var size int64
	entries := tar.NewReader(unzipped)
	for range maxFiles {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		size += header.Size
		// The first comparison catches a size that overflows the sum.
		if header.Size > maxBytes || size > maxBytes {
			break
		}
		if header.Typeflag == tar.TypeReg {
			if err := extractFile(root, filepath.FromSlash(header.Name), entries); err != nil {
				return err
			}
		}
	}
	return fmt.Errorf("it unpacks to more than %d GiB or %d files", maxBytes>>30, maxFiles)
}

func extractFile(root *os.Root, name string, content io.Reader) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := root.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
