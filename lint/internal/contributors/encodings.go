package contributors

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// userKeyedMaps are the usual names of the JSON objects whose keys the user chooses, as opposed to those with fixed fields.
var userKeyedMaps = map[string]bool{"data": true, "binaryData": true, "stringData": true, "annotations": true, "labels": true, "properties": true}

// asJSON sizes each part of a decoded JSON value, as encoding/json would write it. A child's size includes its key and its comma.
func asJSON(value any) *field {
	f := &field{size: int64(len("{}"))}
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			child := asJSON(item)
			child.size += scalarSize(key) + int64(len(":,"))
			child.isCollection = child.isCollection || userKeyedMaps[key]
			f.add(key, child)
		}
	case []any:
		f.isList, f.isCollection = true, true
		for i, item := range value {
			child := asJSON(item)
			child.size += int64(len(","))
			f.add(strconv.Itoa(i), child)
		}
	default:
		f.size = scalarSize(value)
	}
	if len(f.children) > 0 {
		// No comma follows the last child.
		f.size -= int64(len(","))
	}
	return f
}

// scalarSize is the length of a string, a number, a boolean or nil as JSON.
func scalarSize(value any) int64 {
	// Most strings in a schema are single words, which need no escape.
	if text, isText := value.(string); isText && !strings.ContainsFunc(text, func(r rune) bool { return r < 'A' || r > 'z' || r == '\\' }) {
		return int64(len(`""`) + len(text))
	}
	// A value that was decoded from JSON always encodes.
	encoded, _ := json.Marshal(value)
	return int64(len(encoded))
}

// asProtobuf sizes each part of a value of a Kubernetes API type, as a field of a protobuf message. The parts have their JSON names.
func asProtobuf(value reflect.Value) *field {
	f := &field{}
	switch value.Kind() {
	case reflect.Pointer:
		if !value.IsNil() {
			return asProtobuf(value.Elem())
		}
	case reflect.Struct:
		f.addMessage(value)
		// The generated Size method is exact, and has a pointer receiver.
		pointer := reflect.New(value.Type())
		pointer.Elem().Set(value)
		if message, ok := reflect.TypeAssert[interface{ Size() int }](pointer); ok {
			f.size = int64(message.Size())
		}
		f.size = delimitedSize(f.size)
	case reflect.Map:
		f.isCollection = true
		for key, item := range value.Seq2() {
			child := asProtobuf(item)
			child.size = delimitedSize(child.size + asProtobuf(key).size)
			f.add(key.String(), child)
		}
	case reflect.Slice:
		if value.Type().Elem().Kind() == reflect.Uint8 {
			return &field{size: delimitedSize(int64(value.Len()))}
		}
		f.isList, f.isCollection = true, true
		for i := range value.Len() {
			f.add(strconv.Itoa(i), asProtobuf(value.Index(i)))
		}
	case reflect.String:
		f.size = delimitedSize(int64(value.Len()))
	case reflect.Int32, reflect.Int64:
		f.size = tagSize + varintSize(value.Int())
	default:
		// A boolean takes one byte.
		f.size = tagSize + 1
	}
	return f
}

// addMessage adds the struct's protobuf fields that are set, and those of any struct that it embeds.
func (f *field) addMessage(message reflect.Value) {
	for structField, value := range message.Fields() {
		name, _, _ := strings.Cut(structField.Tag.Get("json"), ",")
		switch {
		case structField.Tag.Get("protobuf") == "" || !structField.IsExported():
		case name == "" && structField.Anonymous && value.Kind() == reflect.Struct:
			f.addMessage(value)
		case name != "" && !value.IsZero():
			f.add(name, asProtobuf(value))
		}
	}
}

// tagSize is the size of a protobuf field's tag, for the field numbers up to 15.
const tagSize = 1

// delimitedSize is the size of a length-delimited protobuf field: its tag, its length and its content.
func delimitedSize(length int64) int64 {
	return tagSize + varintSize(length) + length
}

func varintSize(number int64) int64 {
	return int64(protowire.SizeVarint(uint64(number)))
}
