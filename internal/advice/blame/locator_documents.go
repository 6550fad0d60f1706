package blame

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/kubeheft/kubeheft/internal/advice/yamledit"
	"github.com/kubeheft/kubeheft/manifest"
)

// documents returns the root node of each YAML document in a file. It returns none if the file is missing or is not plain YAML.
func (l *locator) documents(file string) []*yaml.Node {
	return l.parseOnce(manifest.Location{File: file}, func(text []byte) []byte { return text })
}

// documentsAround is like documents, but may return only the one that starts at the location. An operator's install file has dozens of large ones.
func (l *locator) documentsAround(at manifest.Location) []*yaml.Node {
	if _, isParsed := l.parsed.get(manifest.Location{File: at.File}); !isParsed {
		if roots := l.parseOnce(at, func(text []byte) []byte { return onlyDocumentAt(text, at.Line) }); len(roots) == 1 && roots[0].Line == at.Line {
			return roots
		}
	}
	return l.documents(at.File)
}

// onlyDocumentAt returns the text from an unindented key to the end of its document, after as many empty lines as come before
// it. It returns nil if the line has no such key.
func onlyDocumentAt(text []byte, line int) []byte {
	for range line - 1 {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	if len(text) == 0 || text[0] < 'a' || text[0] > 'z' {
		return nil
	}
	if end := bytes.Index(text, []byte("\n---")); end >= 0 {
		text = text[:end+1]
	}
	return slices.Concat(bytes.Repeat([]byte("\n"), line-1), text)
}

// parseOnce parses a part of a file, and caches it under the location.
func (l *locator) parseOnce(at manifest.Location, part func(text []byte) []byte) []*yaml.Node {
	if roots, isCached := l.parsed.get(at); isCached {
		return roots
	}
	// The file is read even if another app has parsed it, since cached advice must know that it depends on the file.
	text, _ := l.subject.ReadFile(at.File)
	text = part(text)
	digest := sha256.Sum256(text)
	roots, isCached := l.shared.byDigest.get(digest)
	if !isCached {
		roots, _ = yamledit.Documents(text)
		l.shared.byDigest.put(digest, roots, len(text))
	}
	l.parsed.put(at, roots, len(text))
	return roots
}

// Documents lets the apps of a run share the YAML that they parse, such as that of a base. It is safe for concurrent use, and its zero value is ready.
type Documents struct {
	byDigest parsedTexts[[sha256.Size]byte]
}

// parsedTexts is a cache that empties itself when it is full. Parsed YAML takes ten times
// the memory of its text, and a repository may hold hundreds of large CRDs.
type parsedTexts[K comparable] struct {
	mutex     sync.Mutex
	roots     map[K][]*yaml.Node
	textBytes int
}

func (c *parsedTexts[K]) get(key K) ([]*yaml.Node, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	roots, isCached := c.roots[key]
	return roots, isCached
}

func (c *parsedTexts[K]) put(key K, roots []*yaml.Node, textBytes int) {
	const maxTextBytes = 6 << 20
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.roots == nil || c.textBytes > maxTextBytes {
		c.roots, c.textBytes = map[K][]*yaml.Node{}, 0
	}
	c.roots[key] = roots
	c.textBytes += textBytes
}
