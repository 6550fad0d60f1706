package blame

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeheft/kubeheft/internal/advice/trial"
	"github.com/kubeheft/kubeheft/internal/content/nested"
	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/manifest"
)

// maxRendersForWarnings is lower than maxRenders because a repository can have a warning about a field in hundreds of apps.
const maxRendersForWarnings = 3

// maxLookalikes is how many values, and how many patches, are tried alone because they resemble the field.
const maxLookalikes = 2

// fieldProbe is the search for the value or the patch that causes a finding about a field. Unlike a size, such a finding
// is either there or gone.
type fieldProbe struct {
	*bisection
	finding fieldFinding
}

// findCause first tries the values that look like the field, since a chart mostly copies values, and then the patches that name it.
// It then halves the rest.
func (p fieldProbe) findCause() cause {
	for _, key := range p.lookalikes() {
		// Only a map's entry can be left out, so a list's item is tested with its whole list.
		removable := key
		for len(removable) > 1 && isIndex(removable[len(removable)-1]) {
			removable = removable[:len(removable)-1]
		}
		if p.effectOf([]candidate{{key: removable}}, true) == contributes {
			return cause{key: key, location: p.locator.valuesKey(key)}
		}
	}
	for _, index := range p.lookalikePatches() {
		if p.effectOf([]candidate{{patchIndex: index}}, false) == contributes {
			return cause{location: p.locator.inputs.Patches[index].Location}
		}
	}
	candidates := entriesOf(nil, p.locator.values)
	for i := range p.locator.inputs.Patches {
		candidates = append(candidates, candidate{patchIndex: i})
	}
	switch found := p.bisect(candidates); {
	case found == nil:
		return cause{}
	case found.isPatch():
		return cause{location: p.locator.inputs.Patches[found.patchIndex].Location}
	default:
		return cause{key: found.key, location: p.locator.valuesKey(found.key)}
	}
}

// bisect returns the innermost candidate without which the finding is gone, or nil.
func (p fieldProbe) bisect(candidates []candidate) *candidate {
	if len(candidates) == 0 || p.isOutOfRenders() {
		return nil
	}
	result := p.effectOf(candidates, false)
	switch {
	case result == unrelated:
		return nil
	case len(candidates) > 1:
		middle := len(candidates) / 2
		if found := p.bisect(candidates[:middle]); found != nil {
			return found
		}
		return p.bisect(candidates[middle:])
	}
	if inner := p.bisect(entriesOf(candidates[0].key, candidates[0].value)); inner != nil || result == inconclusive {
		return inner
	}
	return &candidates[0]
}

// entriesOf returns a candidate for each entry of a map, and none for any other value.
func entriesOf(parent nested.Path, value any) []candidate {
	entries, _ := value.(map[string]any)
	var candidates []candidate
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		candidates = append(candidates, candidate{key: parent.Child(name), value: entries[name]})
	}
	return candidates
}

func (p fieldProbe) isOutOfRenders() bool {
	return len(p.renders) >= maxRenders || p.finding.Severity != manifest.Error && len(p.renders) >= maxRendersForWarnings
}

// effectOf renders the app without the candidates. If the object is then gone, they may only have switched it on, or have
// given it its name. That counts as the cause only for a lookalike.
func (p fieldProbe) effectOf(candidates []candidate, isLookalike bool) effect {
	var changes variant.Variant
	for _, c := range candidates {
		if c.isPatch() {
			changes.WithoutPatches = append(changes.WithoutPatches, c.patchIndex)
		} else {
			changes.WithoutValues = append(changes.WithoutValues, c.key)
		}
	}
	if p.isOutOfRenders() && p.indexOfRender(changes) < 0 {
		return inconclusive
	}
	without, ok := p.measure(changes)
	_, hasObject := trial.ObjectOf(without.Objects, p.finding.Result)
	switch {
	case !ok || !hasObject && !isLookalike:
		return inconclusive
	case p.finding.isStillFound(without):
		return unrelated
	default:
		return contributes
	}
}

// lookalikes returns the keys of the few values that are most like the field, by their content and by the end of their path.
func (p fieldProbe) lookalikes() []nested.Path {
	type scoredKey struct {
		key   nested.Path
		score int
	}
	field := nested.Path(p.finding.Field)
	// A field that is missing is traced by the map that lacks it.
	for len(field) > 1 && field.Get(p.finding.content) == nil {
		field = field[:len(field)-1]
	}
	rendered := field.Get(p.finding.content)

	var scored []scoredKey
	var visit func(key nested.Path, value any)
	visit = func(key nested.Path, value any) {
		if score := likeness(key, value, field, rendered); score > 0 {
			scored = append(scored, scoredKey{key, score})
		}
		for _, entry := range entriesOf(key, value) {
			visit(entry.key, entry.value)
		}
		items, _ := value.([]any)
		for i, item := range items {
			visit(key.Child(strconv.Itoa(i)), item)
		}
	}
	visit(nil, p.locator.values)

	// Of two equal entries the later one is the repetition.
	slices.Reverse(scored)
	slices.SortStableFunc(scored, func(a, b scoredKey) int { return cmp.Compare(b.score, a.score) })
	var keys []nested.Path
	for _, s := range scored[:min(len(scored), maxLookalikes)] {
		keys = append(keys, s.key)
	}
	return keys
}

// lookalikePatches returns the indexes of the few patches that name the field, starting with those that name most of its path and its object's kind.
func (p fieldProbe) lookalikePatches() []int {
	field := p.finding.Field
	words := slices.DeleteFunc(slices.Concat(field, []string{p.finding.object.Kind}), isIndex)
	var indexes []int
	scores := map[int]int{}
	for i, patch := range p.locator.inputs.Patches {
		if last := field[len(field)-1]; isIndex(last) || !strings.Contains(patch.Text, last) {
			continue
		}
		indexes = append(indexes, i)
		for _, word := range words {
			if strings.Contains(patch.Text, word) {
				scores[i]++
			}
		}
	}
	// Of two patches that set a field, the later one decides.
	slices.Reverse(indexes)
	slices.SortStableFunc(indexes, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return indexes[:min(len(indexes), maxLookalikes)]
}

// likeness scores a value against a rendered field. It is 0 if nothing suggests that the field comes from the value.
func likeness(key nested.Path, value any, field nested.Path, rendered any) int {
	if len(key) == 0 {
		return 0
	}
	sharedKeys, sharedParts := 0, 0
	for ; sharedParts < min(len(key), len(field)); sharedParts++ {
		ofValue, ofField := key[len(key)-1-sharedParts], field[len(field)-1-sharedParts]
		if isIndex(ofValue) && isIndex(ofField) {
			continue
		}
		if ofValue != ofField {
			break
		}
		sharedKeys++
	}
	// A shorter string is part of many others by chance.
	const minPartLength = 4
	text, isText := value.(string)
	renderedText, _ := rendered.(string)
	switch value.(type) {
	case map[string]any, []any:
		if sharedParts > 0 && isSameValue(value, rendered) {
			return 4 + sharedKeys
		}
		return 0
	case bool:
		// Most booleans are switches, which would pass the test by switching the field off.
		if sharedKeys == 0 && key[len(key)-1] == "enabled" {
			return 0
		}
	}
	switch {
	case isScalar(rendered) && fmt.Sprint(value) == fmt.Sprint(rendered):
		return 4 + sharedKeys
	case isText && len(text) >= minPartLength && strings.Contains(renderedText, text):
		return 1
	default:
		return 0
	}
}

func isScalar(value any) bool {
	switch value.(type) {
	case string, float64, bool:
		return true
	default:
		return false
	}
}

func isIndex(part string) bool {
	_, err := strconv.ParseUint(part, 10, 32)
	return err == nil
}
