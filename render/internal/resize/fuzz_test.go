package resize

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"testing"
)

// FuzzResize checks that a map or a list ends with exactly the number of entries asked for, that its first entries are
// unchanged, and that only a scalar, or growing fewer than two entries, is an error.
func FuzzResize(f *testing.F) {
	for _, seed := range []string{
		`[{"name": "p-01", "port": 80}, {"name": "p-02", "port": 81}]`, `{"a1": [1], "a2": {"b": null}}`, `["x"]`, `{}`, `1`,
		`{"web": 1, "db": 2, "gone": null}`, `[{"name": "a"}, {"name": "b"}]`, `null`, `{"a": 1, "a-1": 2}`, `{"p1": 1, "p2": 2, "p3": null}`,
	} {
		f.Add([]byte(seed), uint8(5))
		f.Add([]byte(seed), uint8(1))
	}
	f.Fuzz(func(t *testing.T, text []byte, count uint8) {
		var original, collection any
		if json.Unmarshal(text, &original) != nil || json.Unmarshal(text, &collection) != nil {
			return
		}
		wanted := int(count)
		values := map[string]any{"a.b": collection}
		oldCount, found, err := Resize{Key: `a\.b`, Entries: wanted}.Apply(values)
		if found != (original != nil) {
			t.Fatalf("found is %v", found)
		}

		oldList, isList := original.([]any)
		oldMap, isMap := original.(map[string]any)
		if want := len(oldList) + len(nonNullKeys(oldMap)); oldCount != want {
			t.Errorf("it had %d entries, not %d", want, oldCount)
		}
		wantErr := found && (!isList && !isMap || oldCount < 2 && wanted > oldCount)
		if (err != nil) != wantErr {
			t.Fatalf("the error is %v", err)
		}
		switch {
		case wantErr:
		case isList:
			resized, _ := values["a.b"].([]any)
			checkList(t, oldList, resized, wanted)
		case isMap:
			resized, _ := values["a.b"].(map[string]any)
			checkMap(t, oldMap, resized, wanted)
		}
	})
}

func checkList(t *testing.T, original, resized []any, wanted int) {
	t.Helper()
	if len(resized) != wanted {
		t.Fatalf("the list has %d entries, want %d", len(resized), wanted)
	}
	for i, entry := range resized {
		if i < len(original) && !reflect.DeepEqual(entry, original[i]) {
			t.Errorf("entry %d changed from %v to %v", i, original[i], entry)
		}
		if sample := original[i%len(original)]; reflect.TypeOf(entry) != reflect.TypeOf(sample) {
			t.Errorf("entry %d is %v, which is not modeled on %v", i, entry, sample)
		}
	}
}

func checkMap(t *testing.T, original, resized map[string]any, wanted int) {
	t.Helper()
	// A new key that repeated another would leave the map short.
	if got := len(nonNullKeys(resized)); got != wanted {
		t.Fatalf("the map has %d entries, want %d: %v", got, wanted, slices.Sorted(maps.Keys(resized)))
	}
	oldKeys := nonNullKeys(original)
	for _, key := range oldKeys[:min(wanted, len(oldKeys))] {
		if !reflect.DeepEqual(resized[key], original[key]) {
			t.Errorf("entry %q changed from %v to %v", key, original[key], resized[key])
		}
	}
	for key := range original {
		if _, isKept := resized[key]; original[key] == nil && !isKept {
			t.Errorf("the null at %q is gone", key)
		}
	}
}

// nonNullKeys returns the keys of the entries that count, in natural order.
func nonNullKeys(collection map[string]any) []string {
	return slices.DeleteFunc(keysInNaturalOrder(collection), func(key string) bool { return collection[key] == nil })
}
