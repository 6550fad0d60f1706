package cache

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/kubeheft/kubeheft/internal/whole"
)

// mostBytes is the size past which a store is trimmed.
const mostBytes = 512 << 20

// entryName matches the files of entries. A store removes those, and what it has staged, and no others.
var entryName = regexp.MustCompile(`^[0-9a-f]{32}$`)

// Trim removes the entries that were used longest ago, if this run has added any and the store is too large.
func (s *Store) Trim() {
	if s != nil && s.hasGrown.Swap(false) {
		s.trimTo(mostBytes)
	}
}

func (s *Store) trimTo(most int64) {
	// A small file takes a block of the disk all the same.
	const block = 4 << 10
	entries, _ := os.ReadDir(s.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && (entryName.MatchString(info.Name()) || whole.IsStaged(info.Name())) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, info := range files {
		total += (info.Size() + block - 1) / block * block
		// A run that was killed leaves its unfinished file behind.
		if total > most || whole.IsStaged(info.Name()) && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(filepath.Join(s.dir, info.Name()))
		}
	}
}
