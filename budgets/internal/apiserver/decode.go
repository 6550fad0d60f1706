package apiserver

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "sigs.k8s.io/json"
)

// decoded is a request for a built-in kind, read into its Go type.
type decoded struct {
	object runtime.Object
	// content is the request without the fields that the type has no place for.
	content map[string]any
	// illTyped are the paths of values that the API server would refuse.
	illTyped []string
}

// decode reads a request as the API server does, except that a value of the
// wrong type does not stop it. Manifests often hold a placeholder that a later
// step fills in, and the rest of such an object is still worth measuring.
func decode(gvk schema.GroupVersionKind, content map[string]any, body []byte) (decoded, error) {
	object, err := builtin().New(gvk)
	if err != nil {
		return decoded{}, err
	}
	if unknown, err := kjson.UnmarshalStrict(body, object, kjson.DisallowUnknownFields); err == nil && len(unknown) == 0 {
		return decoded{object: object, content: content}, nil
	}

	var fit fitter
	fitted := fit.fields(content, reflect.TypeOf(object).Elem(), "")
	if body, err = json.Marshal(fitted); err != nil {
		return decoded{}, err
	}
	reflect.ValueOf(object).Elem().SetZero()
	if err := kjson.UnmarshalCaseSensitivePreserveInts(body, object); err != nil {
		return decoded{}, err
	}
	return decoded{object: object, content: fitted, illTyped: fit.illTyped}, nil
}

// fitter copies what fits a Go type out of decoded JSON.
type fitter struct {
	illTyped []string
}

// value returns what can stand for value in the type t, if anything can.
func (f *fitter) value(value any, t reflect.Type, path string) (any, bool) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if !reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		switch value := value.(type) {
		case map[string]any:
			if t.Kind() == reflect.Struct || t.Kind() == reflect.Map {
				return f.fields(value, t, path), true
			}
		case []any:
			if t.Kind() == reflect.Slice {
				return f.items(value, t.Elem(), path), true
			}
		}
	}

	encoded, err := json.Marshal(value)
	if err == nil && kjson.UnmarshalCaseSensitivePreserveInts(encoded, reflect.New(t).Interface()) == nil {
		return value, true
	}
	f.illTyped = append(f.illTyped, path)
	// Text of the same length keeps the value's weight in the estimate.
	switch t {
	case reflect.TypeFor[string]():
		return string(encoded), true
	case reflect.TypeFor[[]byte]():
		return base64.StdEncoding.EncodeToString(make([]byte, base64.StdEncoding.DecodedLen(len(encoded)))), true
	default:
		return nil, false
	}
}

func (f *fitter) fields(fields map[string]any, t reflect.Type, path string) map[string]any {
	fitted := make(map[string]any, len(fields))
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		fieldType, declared := typeOfField(t, name)
		if !declared {
			continue
		}
		if value, ok := f.value(fields[name], fieldType, path+"."+name); ok {
			fitted[name] = value
		}
	}
	return fitted
}

func (f *fitter) items(items []any, t reflect.Type, path string) []any {
	fitted := make([]any, 0, len(items))
	for i, item := range items {
		if value, ok := f.value(item, t, fmt.Sprintf("%s[%d]", path, i)); ok {
			fitted = append(fitted, value)
		}
	}
	return fitted
}

// typeOfField finds the type of a map's entry, or of a struct's field by its JSON name.
func typeOfField(t reflect.Type, name string) (reflect.Type, bool) {
	if t.Kind() == reflect.Map {
		return t.Elem(), true
	}
	for field := range t.Fields() {
		tag, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if tag == "" && field.Anonymous {
			if inlined, ok := typeOfField(field.Type, name); ok {
				return inlined, true
			}
		} else if tag == name {
			return field.Type, true
		}
	}
	return nil, false
}
