package cache

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"time"
)

// slotFile is one of the two files of a slot.
type slotFile struct {
	path string
	// usedAt is the file's modification time, which stands for the time of its last use. It is zero if the file is missing.
	usedAt time.Time
}

// slotFiles returns the files of an entry's slot in a store's folder, starting with the one that was used last.
func (s *Store) slotFiles(dir string, entry Entry) (files [2]slotFile) {
	names := KeyOf("name", s.build[:], entry.Slot[:])
	for i, name := range [][]byte{names[:16], names[16:]} {
		files[i].path = filepath.Join(dir, hex.EncodeToString(name))
		if info, err := os.Stat(files[i].path); err == nil {
			files[i].usedAt = info.ModTime()
		}
	}
	if files[1].usedAt.After(files[0].usedAt) {
		files[0], files[1] = files[1], files[0]
	}
	return files
}
