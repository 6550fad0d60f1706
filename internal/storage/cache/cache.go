// Package cache stores the outcomes of work, such as a render, between runs. An outcome is found again only while all
// its inputs, and all the files that it depends on, have the same content.
//
// Each entry is encrypted with a key that is a digest of that content. So it decrypts only if nothing has changed and
// the entry is intact, and it reveals no Secret to someone who does not already have the Secret's sources.
package cache

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/kubeheft/kubeheft/internal/storage/atomicfile"
	"github.com/kubeheft/kubeheft/internal/storage/disk"
)

// Key is a digest of some inputs.
type Key [sha256.Size]byte

// The errors are ignored because the options are constant and valid.
var (
	encoding, _ = cbor.EncOptions{Sort: cbor.SortBytewiseLexical}.EncMode()
	decoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxNestedLevels: 1000, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32}.DecMode()
)

// KeyOf returns the digest of values that CBOR can encode. Unexported struct fields do not count.
func KeyOf(parts ...any) Key {
	hash := sha256.New()
	encoder := encoding.NewEncoder(hash)
	for _, part := range parts {
		if data, isBytes := part.([]byte); isBytes {
			// Hashing the bytes directly saves the encoder's copy of them.
			part = len(data)
			_, _ = hash.Write(data)
		}
		if err := encoder.Encode(part); err != nil {
			panic(err)
		}
	}
	return Key(hash.Sum(nil))
}

// Store is a folder of cache entries. It is safe for concurrent use, also by several processes. A nil *Store holds
// nothing. A store that cannot be read or written behaves as an empty one, so its methods return no errors.
type Store struct {
	dir string
	// fallbacks are the folders of other stores, which are read and never written.
	fallbacks []string
	// build identifies this build of kubeheft. Entries of other builds are never loaded.
	build Key
	// digests holds the digests of the files that entries depend on, so that each file is read once per run.
	digests disk.DigestCache
	// bytesAdded counts the bytes saved since Trim was last called.
	bytesAdded atomic.Int64
}

// Open returns the store in dir, which is not created until the first Save. It returns nil if it cannot tell this build
// of kubeheft from others.
func Open(dir string) *Store {
	build := buildID()
	if build == "" {
		return nil
	}
	return &Store{dir: dir, build: KeyOf(build)}
}

// Overlay returns a store in dir that also loads the entries of s, which may be nil. It is for another version of the
// files: its entries do not replace those of s, and it does not take the files to be as s has seen them.
func (s *Store) Overlay(dir string) *Store {
	if s == nil {
		return Open(dir)
	}
	return &Store{dir: dir, fallbacks: append([]string{s.dir}, s.fallbacks...), build: s.build}
}

// Entry identifies a piece of work in the store.
type Entry struct {
	// Slot chooses the entry's files. A slot holds the two outcomes that were used last, so that the base
	// of a comparison stays in the store while the working tree changes.
	Slot Key
	// Inputs is the digest of all that the work depends on, besides its slot and the files that it reads.
	Inputs Key
	// Root is the checkout that the work reads. An outcome is also valid for any other checkout with the same files.
	Root string
}

// entryFile is the content of an entry's file.
type entryFile struct {
	Dependencies dependencyList
	Ciphertext   []byte
}

// cipherFor returns an entry's cipher. Its key covers the build, the entry's slot and inputs, and each dependency's digest.
func (s *Store) cipherFor(entry Entry, dependencies dependencyList, digestOf func(disk.Dependency) disk.Digest) cipher.AEAD {
	hash := sha256.New()
	var digest disk.Digest
	for dependency := range dependencies.all(entry.Root) {
		digest = digestOf(dependency)
		_, _ = hash.Write(digest[:])
	}
	key := KeyOf("seal", s.build[:], entry.Slot[:], entry.Inputs[:], dependencies, hash.Sum(nil))
	// Neither call fails for a key of this length.
	block, _ := aes.NewCipher(key[:])
	gcm, _ := cipher.NewGCMWithRandomNonce(block)
	return gcm
}

// AddKnownDigests gives the store the digests that this run has just recorded, so that Load need not read those files
// again.
func (s *Store) AddKnownDigests(recorded disk.Recorder) {
	if s != nil {
		s.digests.Merge(recorded)
	}
}

// Load decodes an entry's outcome into the given pointer. It reports false if the store has none, or if an input or a
// file that the outcome depends on has changed.
func (s *Store) Load(entry Entry, into any) bool {
	if s == nil {
		return false
	}
	for _, dir := range slices.Concat([]string{s.dir}, s.fallbacks) {
		for rank, file := range s.slotFiles(dir, entry) {
			if !file.usedAt.IsZero() && s.loadFile(file.path, entry, into) {
				// Once a day is exact enough for Trim, and spares most runs a write.
				if rank > 0 || time.Since(file.usedAt) > 24*time.Hour {
					_ = os.Chtimes(file.path, time.Time{}, time.Now())
				}
				return true
			}
		}
	}
	return false
}

func (s *Store) loadFile(file string, entry Entry, into any) bool {
	// A nil Recorder records nothing, and still refuses a file that is huge or not regular.
	data, err := disk.Recorder(nil).ReadFile(file)
	var stored entryFile
	if err != nil || decoding.Unmarshal(data, &stored) != nil {
		return false
	}
	plaintext, err := s.cipherFor(entry, stored.Dependencies, s.digests.Digest).Open(stored.Ciphertext[:0], nil, stored.Ciphertext, nil)
	return err == nil && decoding.Unmarshal(plaintext, into) == nil
}

// Save stores the outcome of work, with the file system reads that were recorded during that work.
func (s *Store) Save(entry Entry, recorded disk.Recorder, outcome any) {
	if s == nil {
		return
	}
	plaintext, err := encoding.Marshal(outcome)
	// An outcome that contains the checkout's path, as an error's text may, would be wrong in another checkout.
	if err != nil || len(plaintext) > maxStoreBytes/4 || entry.Root != "" && bytes.Contains(plaintext, []byte(entry.Root+string(filepath.Separator))) {
		return
	}
	dependencies, ok := encodeDependencies(recorded, entry.Root)
	if !ok {
		return
	}
	recordedDigest := func(dependency disk.Dependency) disk.Digest { return recorded[dependency] }
	stored := entryFile{Dependencies: dependencies, Ciphertext: s.cipherFor(entry, dependencies, recordedDigest).Seal(nil, nil, plaintext, nil)}
	var data bytes.Buffer
	if encoding.NewEncoder(&data).Encode(stored) != nil || os.MkdirAll(s.dir, 0o700) != nil {
		return
	}
	s.bytesAdded.Add(sizeOnDisk(int64(data.Len())))
	_ = atomicfile.Replace(s.slotFiles(s.dir, entry)[1].path, s.dir, 0o600, &data)
}
