package blame

import (
	"bytes"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/kubeheft/kubeheft/internal/advice/yamledit"
	"github.com/kubeheft/kubeheft/manifest"
)

// documents returns the root node of each YAML document in a file. It returns none if the file is missing or is not plain YAML.
func (l *locator) documents(file string) []*yaml.Node {
	return l.parseOnce(manifest.Location{File: file}, func(text []byte) []byte { return text })
}

// documentsAround is like documents, but may return only the one that starts at the location. A release's file has dozens of large ones.
func (l *locator) documentsAround(at manifest.Location) []*yaml.Node {
	if _, isParsed := l.parsed[manifest.Location{File: at.File}]; !isParsed {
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
	// Parsed YAML takes ten times the memory of its text, and a folder may hold hundreds of large CRDs.
	const maxParsedBytes = 8 << 20
	roots, isCached := l.parsed[at]
	if isCached {
		return roots
	}
	if l.parsedBytes > maxParsedBytes {
		l.parsed, l.parsedBytes = map[manifest.Location][]*yaml.Node{}, 0
	}
	text, _ := l.subject.ReadFile(at.File)
	text = part(text)
	roots, _ = yamledit.Documents(text)
	l.parsed[at] = roots
	l.parsedBytes += len(text)
	return roots
}
