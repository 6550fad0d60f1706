package blame

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/kubeheft/kubeheft/internal/advice/trial"
	"github.com/kubeheft/kubeheft/internal/advice/yamledit"
	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/manifest"
)

// locator finds the file and line at which a part of one app is written. It implements lint.Locator.
type locator struct {
	ctx     context.Context
	subject *trial.Subject
	// inputs are the files, values and patches that the app's render used. They are empty until setInputs is called.
	inputs variant.Inputs
	// values are the merged values that the user gives to the app's charts.
	values map[string]any
	// valuesSources lazily list where those values may be written: first the app's own files, then its parent app's.
	valuesSources []func() []valuesLayer

	// parsed caches the documents of a whole file under a location with no line, and a single document under its first line.
	parsed parsedTexts[manifest.Location]
	shared *Documents
	// fileByDigest finds a file that the render read by the digest of its text. It is filled on first use.
	fileByDigest map[[sha256.Size]byte]string
	// dataByRef caches the entries of ConfigMaps and Secrets, so that a large one is not decoded again for each key.
	dataByRef map[manifest.Ref]decodedData
}

// decodedData has the string maps in an object's JSON, such as data and stringData, by field and then by key.
type decodedData struct {
	objectJSON []byte
	entries    map[string]map[string]string
}

func newLocator(ctx context.Context, subject *trial.Subject, shared *Documents) *locator {
	l := &locator{
		ctx: ctx, subject: subject, shared: shared,
		values: map[string]any{}, dataByRef: map[manifest.Ref]decodedData{},
	}
	l.valuesSources = []func() []valuesLayer{sync.OnceValue(l.ownLayers), sync.OnceValue(l.parentLayers)}
	return l
}

// setInputs must be called before any lookup that depends on the inputs, because the lookups cache their results.
func (l *locator) setInputs(inputs variant.Inputs) {
	l.inputs = inputs
	for _, values := range inputs.Values {
		// If an app has several charts with the same top-level key, the last chart's value is kept.
		_ = json.Unmarshal(values, &l.values)
	}
}

// node returns an object as its file has it, or nil if the object is not written there as plain YAML.
func (l *locator) node(object manifest.Object) *yaml.Node {
	if object.Location.Line == 0 {
		return nil
	}
	for _, root := range l.documentsAround(object.Location) {
		candidates := []*yaml.Node{root}
		if _, items := yamledit.Entry(root, "items"); items != nil {
			candidates = slices.Concat(items.Content, candidates)
		}
		for _, node := range candidates {
			// The kind is compared too, because an object from a remote source is located at the line that names the source.
			if _, kind := yamledit.Entry(node, "kind"); node.Line == object.Location.Line && (kind == nil || kind.Value == object.Kind) {
				return node
			}
		}
		if root.Line == object.Location.Line {
			return resourceTemplate(root, object)
		}
	}
	return nil
}

// resourceTemplate returns the entry in the resources of a Flux ResourceSet that an object is rendered from, if only one can be that.
func resourceTemplate(resourceSet *yaml.Node, object manifest.Object) *yaml.Node {
	_, resources := yamledit.Follow(resourceSet, []string{"spec", "resources"})
	matches := slices.DeleteFunc(slices.Clone(childNodes(resources)), func(resource *yaml.Node) bool {
		_, kind := yamledit.Entry(resource, "kind")
		_, name := yamledit.Follow(resource, []string{"metadata", "name"})
		if kind == nil || name == nil || kind.Value != object.Kind {
			return true
		}
		prefix, _, isTemplate := strings.Cut(name.Value, "<<")
		suffix := name.Value[strings.LastIndex(name.Value, ">")+1:]
		return name.Value != object.Name && (!isTemplate || !strings.HasPrefix(object.Name, prefix) || !strings.HasSuffix(object.Name, suffix))
	})
	if len(matches) != 1 {
		return nil
	}
	return matches[0]
}

// Field returns the line of a field in the object's own file. Failing that, for an entry
// of a ConfigMap or a Secret, it returns the file that the entry is copied from, and otherwise the object's location.
func (l *locator) Field(object manifest.Object, fieldPath []string) manifest.Location {
	if node := l.node(object); node != nil {
		if line, value := yamledit.Follow(node, fieldPath); value != nil {
			return manifest.Location{File: object.Location.File, Line: line}
		}
	}
	if len(fieldPath) == 2 && isConfigMapOrSecret(object) {
		if file := l.sourceOfEntry(fieldPath[1], l.dataOf(object)[fieldPath[0]][fieldPath[1]]); file != "" {
			return manifest.Location{File: file}
		}
	}
	return l.generator(object)
}

// dataOf returns the entries of a ConfigMap or a Secret, by field and then by key.
func (l *locator) dataOf(object manifest.Object) map[string]map[string]string {
	// An app can have two different objects with the same name.
	if cached := l.dataByRef[object.Ref]; bytes.Equal(cached.objectJSON, object.JSON) {
		return cached.entries
	}
	var entries map[string]map[string]string
	// Unmarshal skips the fields that are not maps of strings, and its error only reports those.
	_ = json.Unmarshal(object.JSON, &entries)
	l.dataByRef[object.Ref] = decodedData{object.JSON, entries}
	return entries
}

// minFileBytes is the size below which an entry may resemble an unrelated file by chance.
const minFileBytes = 256

// sourceOfEntry returns the file that an entry of a ConfigMap or a Secret is copied from, or "".
func (l *locator) sourceOfEntry(key, text string) string {
	withText, withName := l.fileWithText(text), l.fileNamedLike(key, len(text))
	if withText != "" && withName != "" {
		// Of several files with the entry's text, the one with its name is the source.
		if data, _ := l.subject.ReadFile(withName); digest(data) == digest([]byte(text)) {
			return withName
		}
	}
	return cmp.Or(withText, withName)
}

// fileNamedLike returns the only file of the app's chart that has an entry's key as its name, and the entry's size to within
// a tenth. That finds a file in which a template has replaced a few words. It returns "" if there is no such file, or several.
func (l *locator) fileNamedLike(key string, size int) string {
	if size < minFileBytes || key == "values.yaml" {
		return ""
	}
	matches := slices.DeleteFunc(slices.Clone(l.inputs.FilesRead), func(file string) bool {
		if path.Base(file) != key || slices.Contains(l.inputs.ValuesFiles, file) || l.ChartFile(strings.TrimPrefix(file, l.subject.App.Path+"/")).File != file {
			return true
		}
		data, _ := l.subject.ReadFile(file)
		return max(len(data)-size, size-len(data))*10 > size
	})
	if len(matches) != 1 {
		return ""
	}
	return matches[0]
}

// fileWithText returns the first file that the render read whose content is the text, as it is or decoded from base64. It returns "" if there is none.
func (l *locator) fileWithText(text string) string {
	if l.fileByDigest == nil {
		l.fileByDigest = map[[sha256.Size]byte]string{}
		for _, file := range slices.Backward(l.inputs.FilesRead) {
			if data, _ := l.subject.ReadFile(file); len(data) >= minFileBytes {
				l.fileByDigest[digest(data)] = file
			}
		}
	}
	decoded, _ := base64.StdEncoding.DecodeString(text)
	return cmp.Or(l.fileByDigest[digest([]byte(text))], l.fileByDigest[digest(decoded)])
}

// digest hashes a text without its CRLFs and outer white space, which change when a template puts a file into a YAML block scalar.
func digest(text []byte) [sha256.Size]byte {
	return sha256.Sum256(bytes.TrimSpace(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))))
}

// generator returns the line of the Kustomize generator that makes a ConfigMap or a Secret. If there is none, it returns the object's location.
func (l *locator) generator(object manifest.Object) manifest.Location {
	location := object.Location
	field := map[string]string{"ConfigMap": "configMapGenerator", "Secret": "secretGenerator"}[object.Kind]
	if field == "" || location.Line > 0 || !strings.HasPrefix(strings.ToLower(path.Base(location.File)), "kustomization") {
		return location
	}
	// The object's name has a prefix, a suffix and a hash around the generator's, so the longest name in it wins.
	longest := 0
	for _, root := range l.documents(location.File) {
		_, generators := yamledit.Entry(root, field)
		for _, generator := range childNodes(generators) {
			if _, name := yamledit.Entry(generator, "name"); name != nil && len(name.Value) > longest && strings.Contains(object.Name, name.Value) {
				location.Line, longest = generator.Line, len(name.Value)
			}
		}
	}
	return location
}

// nodePort returns the last line of a Service that asks for a NodePort number. If there is none, it returns the Service's location.
func (l *locator) nodePort(service manifest.Object, port int64) manifest.Location {
	location := service.Location
	_, spec := yamledit.Entry(l.node(service), "spec")
	_, ports := yamledit.Entry(spec, "ports")
	for _, mapping := range append([]*yaml.Node{spec}, childNodes(ports)...) {
		for _, field := range []string{"nodePort", "healthCheckNodePort"} {
			if key, value := yamledit.Entry(mapping, field); key != nil && value.Value == strconv.FormatInt(port, 10) {
				location.Line = key.Line
			}
		}
	}
	return location
}

// childNodes returns the Content of a node that may be nil.
func childNodes(node *yaml.Node) []*yaml.Node {
	if node == nil {
		return nil
	}
	return node.Content
}

// ChartFile returns the location of a file of the app's chart. The location is empty unless the file is in the repository.
func (l *locator) ChartFile(name string) manifest.Location {
	file := path.Join(l.subject.App.Path, name)
	if _, err := l.subject.ReadFile(file); err != nil {
		return manifest.Location{}
	}
	return manifest.Location{File: file}
}
