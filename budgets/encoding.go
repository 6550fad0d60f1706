package budgets

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubeheft/kubeheft/internal/content/nested"
)

// encode writes JSON as Kubernetes' clients do: compact, with sorted keys, HTML escapes and a final newline.
func encode(content map[string]any) ([]byte, error) {
	encoded, err := json.Marshal(content)
	return append(encoded, '\n'), err
}

// encodedFields has the JSON of each top-level field of a request. The write methods send
// requests that differ only in their metadata, so the large fields are encoded once for all of them.
type encodedFields map[string][]byte

func encodeFields(content map[string]any) (encodedFields, error) {
	return encodedFields{}.with(content)
}

// with returns a copy in which the given fields are added or replaced.
func (f encodedFields) with(content map[string]any) (_ encodedFields, err error) {
	f = maps.Clone(f)
	for name, value := range content {
		if f[name], err = json.Marshal(value); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// join returns what encode would for the whole request.
func (f encodedFields) join() []byte {
	parts := [][]byte{[]byte("{")}
	for i, name := range slices.Sorted(maps.Keys(f)) {
		if i > 0 {
			parts = append(parts, []byte(","))
		}
		// A string always encodes.
		quoted, _ := json.Marshal(name)
		parts = append(parts, quoted, []byte(":"), f[name])
	}
	return bytes.Join(append(parts, []byte("}\n")), nil)
}

// mayHaveNulls reports whether JSON may have a null field. It errs towards true, for a string with such text in it.
func mayHaveNulls(encoded []byte) bool {
	return bytes.Contains(encoded, []byte(":null"))
}

// encodeWithAnnotations returns the request's body with other annotations.
func (w *Write) encodeWithAnnotations(annotations map[string]string) ([]byte, error) {
	fields, err := w.fields.with(map[string]any{"metadata": metadataWith(w.request, annotations)})
	return fields.join(), err
}

// metadataWith returns a shallow copy of an object's metadata with other annotations. An empty map of annotations is kept,
// as it is in kubectl's last-applied annotation.
func metadataWith(object *unstructured.Unstructured, annotations map[string]string) map[string]any {
	metadata := map[string]any{}
	maps.Copy(metadata, nested.Map(object.Object, "metadata"))
	if annotations == nil {
		annotations = map[string]string{}
	}
	metadata["annotations"] = annotations
	return metadata
}
