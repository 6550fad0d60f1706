package contributors

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/manifest"
)

// The contributors that are added to an object after it is rendered. A field's Path starts with a dot or a bracket, so these names cannot clash with one.
const (
	lastApplied   = "last-applied"
	managedFields = "managedFields"
)

// Data is the [Func] for the values of a ConfigMap or a Secret.
func Data(f *Finder, result manifest.Result) []manifest.Contributor {
	object, exists := f.objectOf(result)
	if !exists {
		return nil
	}
	return f.largeFields(dataFields(object), object, result)
}

// Annotations is the [Func] for the annotations of an object or of its pod template.
func Annotations(f *Finder, result manifest.Result) []manifest.Contributor {
	if result.ByMethod == nil {
		// Only a pod template's annotations are the same under every write method.
		workload, exists := f.objectOf(result)
		if !exists {
			return nil
		}
		return f.largeFields(annotationFields(decodeJSON(workload.JSON), podTemplatePath(workload.write)), workload, result)
	}
	index, exists := f.indexOf(result)
	if !exists {
		return nil
	}
	// The object's JSON is enough, which saves decoding a large CRD.
	object := sentObject{Object: f.app.Objects[index.object]}
	content := decodeJSON(object.JSON)
	if result.DecidingMethod() != manifest.ClientSide {
		return f.largeFields(annotationFields(content, nil), object, result)
	}
	own := f.largeFields(annotationFields(content, nil, corev1.LastAppliedConfigAnnotation), object, result)
	copied := f.largeFields(asJSON(content), object, result)
	for i := range copied {
		copied[i].In = lastApplied
	}
	return slices.Concat(own, copied)
}

// RequestBody is the [Func] for an object as the JSON that is sent to the API server.
func RequestBody(f *Finder, result manifest.Result) []manifest.Contributor {
	object, exists := f.objectOf(result)
	if !exists {
		return nil
	}
	return append(f.largeFields(jsonFields(object.JSON), object, result),
		manifest.Contributor{Path: lastApplied, Amount: escapedLastAppliedSize(object.write, result.DecidingMethod())})
}

// StoredObject is the [Func] for an object as etcd stores it, or for the object that a workload's controller makes from the pod template.
func StoredObject(f *Finder, result manifest.Result) []manifest.Contributor {
	object, exists := f.objectOf(result)
	if !exists {
		return nil
	}
	write, method := object.write, result.DecidingMethod()
	copySize := lastAppliedSize(write, method)
	switch {
	case result.Owner != nil && result.Object.Kind == "ControllerRevision":
		// A ControllerRevision holds the pod template as JSON, and its owner's annotations.
		template := typedJSONFields(write.Decoded()).at(podTemplatePath(write)...)
		return append(f.largeFields(template, object, result), manifest.Contributor{Path: lastApplied, Amount: copySize})
	case result.Owner != nil:
		return f.largeFields(storedFields(write).at(podTemplatePath(write)...), object, result)
	}
	request, _ := budgets.EtcdRequest(write, method, f.app.App.Cluster.Limits)
	if isStoredAsJSON(write) && method == manifest.ClientSide {
		copySize = escapedLastAppliedSize(write, method)
	}
	return append(f.largeFields(storedFields(write), object, result),
		manifest.Contributor{Path: lastApplied, Amount: copySize}, manifest.Contributor{Path: managedFields, Amount: request.ManagedFields})
}

// largeFields divides a tree of an object's fields into contributors, at the depth that shows best where the bytes are.
func (f *Finder) largeFields(root *field, object sentObject, result manifest.Result) []manifest.Contributor {
	total := result.DecidingFigure()
	locate := func(path []string) manifest.Location { return f.locator.Field(object.Object, path) }
	var all []manifest.Contributor
	for _, picked := range root.outline(total) {
		all = append(all, picked.contributor(total, locate))
	}
	return all
}

func podTemplatePath(write *budgets.Write) []string {
	_, path := budgets.PodTemplate(write.Decoded())
	return strings.Split(path, ".")
}

// lastAppliedSize is the size of the last-applied annotation, or 0 if the method writes none.
func lastAppliedSize(write *budgets.Write, method manifest.Method) int64 {
	return budgets.AnnotationSize(write, method).Amount - budgets.AnnotationSize(write, manifest.Create).Amount
}

// escapedLastAppliedSize is the size of the last-applied annotation within JSON, where its quotes are escaped.
func escapedLastAppliedSize(write *budgets.Write, method manifest.Method) int64 {
	// The rule has made both calls already, without an error.
	with, _ := budgets.APIRequest(write, method)
	without, _ := budgets.APIRequest(write, manifest.Create)
	return with.Amount - without.Amount
}

func decodeJSON(object []byte) (content map[string]any) {
	// The same bytes have been decoded already, without an error.
	_ = utiljson.Unmarshal(object, &content)
	return content
}

func jsonFields(object []byte) *field {
	return asJSON(decodeJSON(object))
}

// typedJSONFields sizes the fields of a Go value as JSON.
func typedJSONFields(object any) *field {
	encoded, _ := json.Marshal(object)
	return jsonFields(encoded)
}

func isStoredAsJSON(write *budgets.Write) bool {
	switch write.Decoded().(type) {
	case *unstructured.Unstructured, *apiextensionsv1.CustomResourceDefinition:
		return true
	default:
		return false
	}
}

// storedFields sizes an object's fields in the encoding that etcd holds.
func storedFields(write *budgets.Write) *field {
	if !isStoredAsJSON(write) {
		return asProtobuf(reflect.ValueOf(write.Decoded()))
	}
	crd, isCRD := write.Decoded().(*apiextensionsv1.CustomResourceDefinition)
	if !isCRD || len(crd.Spec.Versions) < 2 {
		return typedJSONFields(write.Decoded())
	}
	// Versions that all have the same schema share one copy of it.
	shared := *crd
	shared.Spec.Versions = slices.Clone(crd.Spec.Versions)
	for i := range crd.Spec.Versions[1:] {
		if !reflect.DeepEqual(crd.Spec.Versions[i+1].Schema, crd.Spec.Versions[0].Schema) {
			return typedJSONFields(crd)
		}
		shared.Spec.Versions[i+1].Schema = nil
	}
	return typedJSONFields(&shared)
}

// addMap adds a map at a path below the field. sizes has the size of each of the map's entries.
func (f *field) addMap(path []string, sizes map[string]int64) {
	inner := &field{isCollection: true}
	for key, size := range sizes {
		inner.add(key, &field{size: size})
	}
	for _, name := range slices.Backward(path[1:]) {
		outer := &field{}
		outer.add(name, inner)
		inner = outer
	}
	f.add(path[0], inner)
}

// annotationFields sizes the annotations in the metadata below a path, except those with the skipped keys.
func annotationFields(content map[string]any, path []string, skippedKeys ...string) *field {
	path = append(path, "metadata", "annotations")
	found, _, _ := unstructured.NestedFieldNoCopy(content, path...)
	annotations, _ := found.(map[string]any)
	sizes := map[string]int64{}
	for key, value := range annotations {
		if text, _ := value.(string); !slices.Contains(skippedKeys, key) {
			sizes[key] = int64(len(key) + len(text))
		}
	}
	root := &field{}
	root.addMap(path, sizes)
	return root
}

// dataFields sizes the values of a ConfigMap or a Secret. A Secret's key is listed under stringData if the manifest has it there.
func dataFields(object sentObject) *field {
	sizes := map[string]map[string]int64{"data": {}, "binaryData": {}, "stringData": {}}
	switch decoded := object.write.Decoded().(type) {
	case *corev1.ConfigMap:
		for key, value := range decoded.Data {
			sizes["data"][key] = int64(len(value))
		}
		for key, value := range decoded.BinaryData {
			sizes["binaryData"][key] = int64(len(value))
		}
	case *corev1.Secret:
		var written struct {
			StringData map[string]json.RawMessage `json:"stringData"`
		}
		_ = json.Unmarshal(object.JSON, &written)
		for key, value := range decoded.Data {
			if written.StringData[key] != nil {
				sizes["stringData"][key] = int64(len(value))
			} else {
				sizes["data"][key] = int64(len(value))
			}
		}
	}
	root := &field{}
	for name, entries := range sizes {
		root.addMap([]string{name}, entries)
	}
	return root
}
