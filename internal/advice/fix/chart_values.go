package fix

import (
	"encoding/json"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/internal/advice/yamledit"
	"github.com/kubeheft/kubeheft/internal/content/nested"
	"github.com/kubeheft/kubeheft/internal/variant"
)

// chartValueStrategies returns the strategies that set an object's field to false through the chart's values:
// in a values file, in a Flux HelmRelease, or in an Argo CD Application. The result serves one app and one fix.
func chartValueStrategies(field string) []strategy {
	// Finding the keys takes many renders, so the strategies share one search.
	var keys []nested.Path
	var searchErr error
	withKeys := func(write func(*evaluator, []nested.Path) (variant.Edits, error)) strategy {
		return func(e *evaluator, f *fix) (variant.Edits, error) {
			if keys == nil && searchErr == nil {
				keys, searchErr = e.findValuesKeys(f, field)
			}
			if searchErr != nil {
				return variant.Edits{}, searchErr
			}
			return write(e, keys)
		}
	}
	return []strategy{withKeys(setInValuesFile), withKeys(setInHelmRelease), withKeys(setInApplication)}
}

// setInValuesFile sets the keys to false in the app's last values file.
// If the app has none, and no Application or HelmRelease either, it edits the chart's own values.yaml.
func setInValuesFile(e *evaluator, keys []nested.Path) (variant.Edits, error) {
	inputs, err := e.Inputs()
	switch {
	case len(inputs.ValuesFiles) > 0:
		return e.editFile(inputs.ValuesFiles[len(inputs.ValuesFiles)-1], setInLastDocument(keys))
	case len(inputs.ValuesLayers) > 0:
		return variant.Edits{}, errors.New("it has no plain values file, and its other values are templates, encrypted or inline")
	case err != nil || !e.hasLocalChart() || e.App.Declaration != nil:
		return variant.Edits{}, err
	default:
		return e.editFile(path.Join(e.App.Path, "values.yaml"), setInLastDocument(keys))
	}
}

// setInHelmRelease sets the keys to false in the values of the app's HelmRelease.
func setInHelmRelease(e *evaluator, keys []nested.Path) (variant.Edits, error) {
	return e.editDeclaration("HelmRelease", func(spec map[string]any) error {
		setToFalse(nested.EnsureMap(spec, "values"), keys)
		return nil
	})
}

// setInApplication sets the keys to false in the Helm values of the app's Application.
func setInApplication(e *evaluator, keys []nested.Path) (variant.Edits, error) {
	return e.editDeclaration("Application", func(spec map[string]any) error {
		helm := nested.EnsureMap(chartSource(spec), "helm")
		valuesText := nested.String(helm, "values")
		if valuesText == "" || helm["valuesObject"] != nil {
			setToFalse(nested.EnsureMap(helm, "valuesObject"), keys)
			return nil
		}
		// Argo CD ignores the text in values once there is a valuesObject, so the text itself is edited.
		edited, err := yamledit.Edit([]byte(valuesText), setInLastDocument(keys))
		helm["values"] = string(edited)
		return err
	})
}

// chartSource returns the source in an Application's spec that has the chart: the only source, or the first with a chart or helm field.
func chartSource(spec map[string]any) map[string]any {
	sources := nested.List(spec, "sources")
	for _, item := range sources {
		source, isMap := item.(map[string]any)
		if !isMap && len(sources) == 1 {
			// The source is malformed. Setting values in a map that is no part of the spec changes nothing.
			return map[string]any{}
		}
		if source["chart"] != nil || source["helm"] != nil || len(sources) == 1 {
			return source
		}
	}
	return nested.EnsureMap(spec, "source")
}

// setInLastDocument returns a change to a values file that sets the keys to false in its last YAML document, which overrides the others.
func setInLastDocument(keys []nested.Path) func([]yamledit.Object) error {
	return func(documents []yamledit.Object) error {
		setToFalse(documents[len(documents)-1].Content, keys)
		return nil
	}
}

func setToFalse(values map[string]any, keys []nested.Path) {
	for _, key := range keys {
		nested.Set(values, false, key...)
	}
}

// findValuesKeys finds the keys in a chart's values that set a field to false. It renders the chart with each
// likely key, and keeps a key if it sets the field in an object that needs the fix and changes nothing else.
func (e *evaluator) findValuesKeys(f *fix, field string) ([]nested.Path, error) {
	const maxRenders = 24
	inputs, err := e.Inputs()
	if err != nil {
		return nil, err
	}
	declared, err := e.refactor(e.Rendered, f)
	if err != nil {
		return nil, err
	}
	second, err := e.RenderVariant(e.ctx, variant.Variant{})
	if err != nil {
		return nil, err
	}
	allowed := comparison{before: e.Objects, declared: declared.Changes, secondRender: second.Objects}
	fixedCount := 0
	var keys []nested.Path
	candidates := likelyValuesKeys(field, slices.Concat(inputs.Values, inputs.Defaults))
	for _, candidate := range candidates[:min(len(candidates), maxRenders)] {
		values := map[string]any{}
		setToFalse(values, append(slices.Clone(keys), candidate))
		// Maps of booleans always encode.
		encoded, _ := json.Marshal(values)
		rendered, err := e.RenderVariant(e.ctx, variant.Variant{SetValues: encoded})
		if err != nil {
			return nil, err
		}
		if d := allowed.with(rendered.Objects); d.undeclared == "" && len(d.changed) > fixedCount {
			keys, fixedCount = append(keys, candidate), len(d.changed)
		}
		if fixedCount == len(declared.Changes) {
			break
		}
	}
	if keys == nil {
		return nil, errors.New("the chart has no value for " + field + " alone")
	}
	return keys, nil
}

// passThroughKey matches the keys under which charts often accept a field that their values.yaml does not list.
var passThroughKey = regexp.MustCompile(`(?i)(spec|service|defaultPodOptions|^pod|^deployment|^controller)$`)

// likelyValuesKeys lists the keys that may set a field, given some sets of values as JSON. The keys that
// have the field's name come first, and then the field's name under each map that a chart may pass on to an object.
func likelyValuesKeys(field string, valueSets []json.RawMessage) []nested.Path {
	var existing, guessed []nested.Path
	var visit func(key nested.Path, values map[string]any)
	visit = func(key nested.Path, values map[string]any) {
		if key == nil || passThroughKey.MatchString(key[len(key)-1]) || values["type"] == "LoadBalancer" {
			guessed = append(guessed, key.Child(field))
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if child, isMap := values[name].(map[string]any); isMap {
				visit(key.Child(name), child)
			} else if strings.EqualFold(name, field) {
				existing = append(existing, key.Child(name))
			}
		}
	}
	for _, encoded := range valueSets {
		var values map[string]any
		// The JSON was encoded from such a map, so it decodes.
		_ = json.Unmarshal(encoded, &values)
		visit(nil, values)
	}
	var unique []nested.Path
	seen := map[string]bool{}
	for _, key := range slices.Concat(existing, guessed) {
		if !seen[key.String()] {
			seen[key.String()] = true
			unique = append(unique, key)
		}
	}
	return unique
}
