package kustomize

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// schemaStandIns keeps the schemas of CRDs out of one build. Kustomize copies each level of a document once for every level above it,
// so the schemas are most of its work, although a kustomization hardly ever changes one. Each large schema is replaced by a short
// stand-in, and put back afterwards. A build that does reach into a schema fails, or loses or copies the stand-in, and must then be run again.
type schemaStandIns struct {
	// schemas has the JSON that each stand-in replaces, by its number, and uses counts how often it has been put back.
	schemas [][]byte
	uses    []int
	// hasStrayed is set once a stand-in has turned up anywhere but in the place of a CRD's schema.
	hasStrayed bool
}

const (
	schemaKey      = "openAPIV3Schema"
	standInPrefix  = "kubeheft-schema-"
	minSchemaBytes = 8 << 10
)

var (
	standInField = regexp.MustCompile(`"` + schemaKey + `":"` + standInPrefix + `\d+"`)
	// A JSON patch passes every number of its object through a float64, which can change a number of 16 digits or more.
	longNumber = regexp.MustCompile(`[:,\[]-?\d{16}`)
)

// hide returns a file's text with stand-ins. s may be nil, and then hides nothing.
func (s *schemaStandIns) hide(text []byte) []byte {
	if s == nil {
		return text
	}
	var shortened []byte
	for {
		keyEnd, blockStart, blockEnd := nextSchema(text)
		if keyEnd < 0 && shortened == nil {
			return text
		}
		if keyEnd < 0 {
			return append(shortened, text...)
		}
		if schema := schemaJSON(text[blockStart:blockEnd]); schema == nil {
			shortened = append(shortened, text[:blockEnd]...)
		} else {
			shortened = fmt.Appendf(append(shortened, text[:keyEnd]...), " %s%d\n", standInPrefix, len(s.schemas))
			s.schemas, s.uses = append(s.schemas, schema), append(s.uses, 0)
		}
		text = text[blockEnd:]
	}
}

// nextSchema finds the first line that has only the key of a schema, and the indented block under it. keyEnd is -1 if there is none.
func nextSchema(text []byte) (keyEnd, blockStart, blockEnd int) {
	for from := 0; ; from = keyEnd {
		at := bytes.Index(text[from:], []byte(schemaKey+":"))
		if at < 0 {
			return -1, 0, 0
		}
		keyStart := from + at
		keyEnd = keyStart + len(schemaKey+":")
		indent := text[bytes.LastIndexByte(text[:keyStart], '\n')+1 : keyStart]
		restOfLine, _, hasNewline := bytes.Cut(text[keyEnd:], []byte("\n"))
		if !hasNewline || len(bytes.Trim(indent, " ")) > 0 || len(bytes.TrimSpace(restOfLine)) > 0 {
			continue
		}
		blockStart = keyEnd + len(restOfLine) + 1
		blockEnd = blockStart
		for line := range bytes.Lines(text[blockStart:]) {
			content := bytes.TrimLeft(line, " ")
			isBlankOrComment := len(bytes.TrimSpace(content)) == 0 || content[0] == '#'
			if !isBlankOrComment && len(line)-len(content) <= len(indent) {
				break
			}
			blockEnd += len(line)
		}
		return keyEnd, blockStart, blockEnd
	}
}

// convertedSchemas caches schemaJSON for the builds of one worker, since overlays share their bases' CRDs.
// Builds never run side by side, as Kustomize has global state of its own.
var convertedSchemas struct {
	byDigest map[[sha256.Size]byte][]byte
	bytes    int
}

// schemaJSON converts a schema as Kustomize converts what it has built. It returns nil if the schema is better left to Kustomize.
func schemaJSON(block []byte) []byte {
	const maxCachedBytes = 32 << 20
	if len(block) < minSchemaBytes {
		return nil
	}
	cache, digest := &convertedSchemas, sha256.Sum256(block)
	schema, isCached := cache.byDigest[digest]
	if isCached {
		return schema
	}
	schema, err := convertSchema(block)
	if err != nil || longNumber.Match(schema) {
		schema = nil
	}
	if cache.byDigest == nil || cache.bytes > maxCachedBytes {
		cache.byDigest, cache.bytes = map[[sha256.Size]byte][]byte{}, 0
	}
	cache.byDigest[digest] = schema
	cache.bytes += len(schema)
	return schema
}

// convertSchema returns nil for anything but one plain map.
func convertSchema(block []byte) ([]byte, error) {
	var document, rest yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(block))
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	// A line that is indented less than the first ends the map, and is an error only when the decoder reads on.
	if !errors.Is(decoder.Decode(&rest), io.EOF) || document.Content[0].Kind != yaml.MappingNode || mayChangeInBuild(&document) {
		return nil, nil
	}
	var schema map[string]any
	if err := document.Decode(&schema); err != nil {
		return nil, err
	}
	return json.Marshal(schema)
}

// mayChangeInBuild reports whether a tree has a node that Kustomize does not always write back as it has read it: an anchor,
// a merge key, a folded text, a text of several lines that starts with white space, or an empty value.
func mayChangeInBuild(node *yaml.Node) bool {
	startsWithSpace := strings.TrimLeft(node.Value, " \t\n") != node.Value
	return node.Anchor != "" || node.Value == "<<" || node.Style&yaml.FoldedStyle != 0 || startsWithSpace && strings.Contains(node.Value, "\n") ||
		node.Tag == yaml.NodeTagNull && node.Value == "" || slices.ContainsFunc(node.Content, mayChangeInBuild)
}

// restore puts the schemas back into the JSON of a built object. s may be nil.
func (s *schemaStandIns) restore(kind string, object []byte) []byte {
	if !s.hidesAny() {
		return object
	}
	// Kustomize looks for images everywhere but in a CRD, so another kind's schema may have needed a change.
	if count := bytes.Count(object, []byte(standInPrefix)); count > 0 && (kind != "CustomResourceDefinition" || count != len(standInField.FindAll(object, -1))) {
		s.hasStrayed = true
	}
	return standInField.ReplaceAllFunc(object, func(field []byte) []byte {
		var number int
		if _, err := fmt.Sscanf(string(field), `"`+schemaKey+`":"`+standInPrefix+`%d"`, &number); err != nil || number >= len(s.schemas) {
			return field
		}
		s.uses[number]++
		return slices.Concat([]byte(`"`+schemaKey+`":`), s.schemas[number])
	})
}

func (s *schemaStandIns) hidesAny() bool {
	return s != nil && len(s.schemas) > 0
}

// wereLeftAlone reports whether each stand-in came out of the build exactly once, as a schema.
func (s *schemaStandIns) wereLeftAlone() bool {
	return !s.hasStrayed && !slices.ContainsFunc(s.uses, func(count int) bool { return count != 1 })
}
