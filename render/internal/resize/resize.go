// Package resize gives a map or a list in a chart's values more or fewer entries, to find out how many fit. New entries
// continue the names and numbers of the existing ones.
package resize

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/internal/content/nested"
	"github.com/kubeheft/kubeheft/manifest"
)

// Resize asks for a number of entries in the map or list under one key of a chart's values.
type Resize struct {
	// Key is written as for Helm's --set: dots separate its parts, and `\.` is a dot inside a part.
	Key string
	// Entries is the number of entries wanted. If it is negative, the collection is only counted.
	Entries int
}

var keyPart = regexp.MustCompile(`(?:\\\.|[^.])+`)

// Apply resizes the collection, in place, in the first layer of values that has the key. It returns how many entries
// the collection had, and whether any layer has the key.
func (r Resize) Apply(layers ...map[string]any) (oldCount int, found bool, err error) {
	parentPath, name := splitKey(r.Key)
	for _, layer := range layers {
		parent := nested.MapByKeys(layer, parentPath...)
		switch collection := parent[name].(type) {
		case nil:
			// This layer lacks the key.
		case []any:
			parent[name], err = r.resizeList(collection)
			return len(collection), true, err
		case map[string]any:
			oldCount, err = r.resizeMap(collection)
			return oldCount, true, err
		default:
			return 0, true, &manifest.Unchecked{
				Cause: manifest.NeedsValues, Reason: r.Key + " is neither a map nor a list", Advice: "Name a key that holds entries.",
			}
		}
	}
	return 0, false, nil
}

// splitKey splits a key into the path of its parent map and its last part.
func splitKey(key string) (parentPath nested.Path, name string) {
	for i, part := range keyPart.FindAllString(key, -1) {
		if i > 0 {
			parentPath = append(parentPath, name)
		}
		name = strings.ReplaceAll(part, `\.`, ".")
	}
	return parentPath, name
}

// resizeList drops entries from the end, or appends new ones that are modeled on the existing entries in turn.
func (r Resize) resizeList(entries []any) ([]any, error) {
	switch {
	case r.Entries < 0:
		return entries, nil
	case r.Entries <= len(entries):
		return entries[:r.Entries], nil
	case len(entries) < 2:
		return nil, &manifest.Unchecked{
			Cause: manifest.NeedsValues, Reason: fmt.Sprintf("%s has too few entries to show how more would look", r.Key), Advice: "Give it two or more.",
		}
	}
	series, grown := patternOf(entries), slices.Clone(entries)
	for i := len(entries); i < r.Entries; i++ {
		grown = append(grown, series.generate(entries[i%len(entries)], i-len(entries)+1, false))
	}
	return grown, nil
}

// resizeMap resizes a map as a list of {name, value} pairs, and returns how many entries it had.
func (r Resize) resizeMap(collection map[string]any) (int, error) {
	const value = "value"
	var entries []any
	for _, key := range keysInNaturalOrder(collection) {
		// A null does not count as an entry: in Helm values it deletes one of the chart's defaults.
		if collection[key] != nil {
			entries = append(entries, map[string]any{nameField: key, value: collection[key]})
			delete(collection, key)
		}
	}
	resized, err := r.resizeList(entries)
	for _, entry := range resized {
		if pair, ok := entry.(map[string]any); ok {
			collection[unusedKey(collection, fmt.Sprint(pair[nameField]))] = pair[value]
		}
	}
	return len(entries), err
}

// unusedKey returns the key, with a suffix if the map has it already. Growing {a, a-1} generates a-1 again.
func unusedKey(collection map[string]any, key string) string {
	for {
		if _, isUsed := collection[key]; !isUsed {
			return key
		}
		key += "-1"
	}
}

// keysInNaturalOrder returns a map's keys, sorted so that tcp-9 comes before tcp-10.
func keysInNaturalOrder(collection map[string]any) []string {
	padded := map[string]string{}
	for key := range collection {
		padded[key] = digits.ReplaceAllStringFunc(key, func(run string) string { return fmt.Sprintf("%020s", run) })
	}
	return slices.SortedFunc(maps.Keys(collection), func(a, b string) int {
		return cmp.Or(cmp.Compare(padded[a], padded[b]), cmp.Compare(a, b))
	})
}
