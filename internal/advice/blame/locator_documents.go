package blame

import (
	"bytes"
	"crypto/sha256"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/kubeheft/kubeheft/internal/advice/yamledit"
	"github.com/kubeheft/kubeheft/manifest"
)

// documents returns the root node of each YAML document in a file. It returns none if the file is missing or is not plain YAML.
func (l *locator) documents(file string) []*yaml.Node {
	return l.parseOnce(manifest.Location{File: file}, func(text []byte) []byte { return text })
}

// documentsAround is like documents, but may parse only the document that starts at the location.
// That saves time in an operator's install file, which has many large CRDs.
func (l *locator) documentsAround(at manifest.Location) []*yaml.Node {
	if _, isParsed := l.parsed.get(manifest.Location{File: at.File}); !isParsed {
		if roots := l.parseOnce(at, func(text []byte) []byte { return onlyDocumentAt(text, at.Line) }); len(roots) == 1 && roots[0].Line == at.Line {
			return roots
		}
	}
	return l.documents(at.File)
}

// onlyDocumentAt returns the text from an unindented key to the end of its document. It returns nil if the line has no such key.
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
	return text
}

// parseOnce parses the part of a file that starts at a location, and caches it under the location.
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
	if at.Line > 1 {
		roots = movedDown(roots, at.Line-1, map[*yaml.Node]*yaml.Node{})
	}
	l.parsed.put(at, roots, len(text))
	return roots
}

// movedDown copies nodes with a number added to every line. anchors collects the copy of each node that an alias may refer to.
func movedDown(nodes []*yaml.Node, lines int, anchors map[*yaml.Node]*yaml.Node) []*yaml.Node {
	copies := make([]*yaml.Node, len(nodes))
	for i, node := range nodes {
		copied := new(*node)
		if node.Anchor != "" {
			anchors[node] = copied
		}
		copied.Line, copied.Alias, copied.Content = node.Line+lines, anchors[node.Alias], movedDown(node.Content, lines, anchors)
		copies[i] = copied
	}
	return copies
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
