package kustomize

import (
	"bytes"
	"path/filepath"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"

	"github.com/kubeheft/kubeheft/internal/content/codec"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/documents"
	"github.com/kubeheft/kubeheft/render/internal/files"
)

// originLocator finds the line that a built object came from. Kustomize's origin annotation names only the file.
type originLocator struct {
	tree *files.Tree
	// dir is the folder of the top kustomization, which origins are relative to.
	dir string
	// origins caches originOf, by the annotation.
	origins map[string]*resource.Origin
	// documentStarts caches the result of documentsIn, by file.
	documentStarts map[string][]documentStart
}

type documentStart struct {
	kind, name string
	line       int
}

func newOriginLocator(tree *files.Tree, dir string) *originLocator {
	return &originLocator{tree: tree, dir: dir, origins: map[string]*resource.Origin{}, documentStarts: map[string][]documentStart{}}
}

// originOf returns a built object's origin, or nil. The objects of one file share an annotation, which is parsed once.
func (l *originLocator) originOf(built *resource.Resource) *resource.Origin {
	const key = "config.kubernetes.io/origin"
	annotation := built.GetAnnotations(key)[key]
	if _, isCached := l.origins[annotation]; !isCached {
		l.origins[annotation], _ = built.GetOrigin()
	}
	return l.origins[annotation]
}

// find locates an object in its origin file. It picks the document of the same kind whose name is the longest substring
// of the object's name, since the build may have added a prefix or a suffix. A generated object is located at the file
// that configures its generator.
func (l *originLocator) find(origin *resource.Origin, kind, name string) manifest.Location {
	if origin.Path == "" {
		return manifest.Location{File: l.pathOf(origin.ConfiguredIn)}
	}
	location := manifest.Location{File: l.pathOf(origin.Path)}
	longest := 0
	for _, start := range l.documentsIn(location.File) {
		if start.kind == kind && len(start.name) > longest && strings.Contains(name, start.name) {
			location.Line, longest = start.line, len(start.name)
		}
	}
	return location
}

// pathOf converts an origin to a path of the tree. It goes through the absolute path, since an origin in the cache is
// written with "../" from dir.
func (l *originLocator) pathOf(origin string) string {
	return l.tree.Rel(filepath.Join(l.tree.Abs(l.dir), origin))
}

// These patterns find a document's kind and name. Parsing every file again would double the time of a build.
var (
	kindLine = regexp.MustCompile(`\nkind: *["']?(\w+)`)
	nameLine = regexp.MustCompile(`\nmetadata:(?: *\{(?:[^{}]*?,|[^{}]*\{[^{}]*\}[^{}]*?,)?? *|.*\n(?:(?: .*)?\n)*? {1,4})name: *(?:&\S+ +)?["']?([^\s"',}]+)`)
)

// documentsIn returns the kind, name and first line of each document in a file.
func (l *originLocator) documentsIn(file string) []documentStart {
	documentStarts, isCached := l.documentStarts[file]
	if isCached {
		return documentStarts
	}
	data, _ := l.tree.ReadFile(file)
	rawDocuments, _ := documents.SplitRaw(file, codec.UTF8(data))
	for _, document := range rawDocuments {
		content := topLevelHead(document.Content)
		if kind, name := kindLine.FindSubmatch(content), nameLine.FindSubmatch(content); kind != nil && name != nil {
			documentStarts = append(documentStarts, documentStart{kind: string(kind[1]), name: string(name[1]), line: document.Line()})
		}
	}
	l.documentStarts[file] = documentStarts
	return documentStarts
}

// topLevelHead returns a document's lines, less the indented ones that are not under metadata, each after a line break.
// The patterns are too slow for the whole of a CRD.
func topLevelHead(document []byte) []byte {
	head, isInMetadata := []byte("\n"), false
	for line := range bytes.Lines(document) {
		isTopLevel := line[0] > ' ' && line[0] != '#'
		if isTopLevel {
			isInMetadata = bytes.HasPrefix(line, []byte("metadata:"))
		}
		if isTopLevel || isInMetadata {
			head = append(head, line...)
		}
	}
	return head
}
