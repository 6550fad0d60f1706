package argocd

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/gosimple/slug"
	"sigs.k8s.io/yaml"
)

// dialect is how an ApplicationSet's strings are filled in: as Go templates, or by plain {{name}}.
type dialect struct {
	isGo    bool
	options []string
}

var plainTag = regexp.MustCompile(`{{(.*?)}}`)

func (d dialect) fill(text string, parameters values) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	if !d.isGo {
		return plainTag.ReplaceAllStringFunc(text, func(tag string) string {
			if value, known := parameters[strings.TrimSpace(tag[2:len(tag)-2])].(string); known {
				return value
			}
			return tag
		}), nil
	}
	parsed := template.New("").Funcs(templateFunctions())
	for _, option := range d.options {
		// The library panics on any other.
		if !strings.HasPrefix(option, "missingkey=") {
			return "", fmt.Errorf("%q is not one of goTemplateOptions", option)
		}
		parsed.Option(option)
	}
	if _, err := parsed.Parse(text); err != nil {
		return "", err
	}
	var filled strings.Builder
	err := parsed.Execute(&filled, parameters)
	return filled.String(), err
}

// fillInto fills every string in a value, keys too, and decodes the outcome.
func (d dialect) fillInto(value any, parameters values, into any) error {
	var content any
	if err := convert(value, &content); err != nil {
		return err
	}
	filled, err := d.fillAll(content, parameters)
	if err != nil {
		return err
	}
	return convert(filled, into)
}

func convert(value, into any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}

func (d dialect) fillAll(value any, parameters values) (filled any, err error) {
	switch value := value.(type) {
	case string:
		return d.fill(value, parameters)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			if items[i], err = d.fillAll(item, parameters); err != nil {
				return nil, err
			}
		}
		return items, nil
	case values:
		entries := make(values, len(value))
		// In order, so that it is always the same error that is met first.
		for _, key := range slices.Sorted(maps.Keys(value)) {
			name, err := d.fill(key, parameters)
			if err != nil {
				return nil, err
			}
			if entries[name], err = d.fillAll(value[key], parameters); err != nil {
				return nil, err
			}
		}
		return entries, nil
	default:
		return value, nil
	}
}

// shape gives parameters the form that the dialect reads: nested, or flat with dots in their names.
func (d dialect) shape(parameters values) values {
	if d.isGo {
		return parameters
	}
	flat := values{}
	for key, value := range flatten(parameters) {
		flat[key] = value
	}
	return flat
}

func flatten(parameters values) map[string]string {
	flat := map[string]string{}
	var add func(name string, value any)
	add = func(name string, value any) {
		switch value := value.(type) {
		case values:
			for key, inner := range value {
				add(name+"."+key, inner)
			}
		case []any:
			for i, inner := range value {
				add(fmt.Sprint(name, ".", i), inner)
			}
		default:
			flat[name] = fmt.Sprint(value)
		}
	}
	for key, value := range parameters {
		add(key, value)
	}
	return flat
}

var templateFunctions = sync.OnceValue(func() template.FuncMap {
	functions := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(functions, name)
	}
	functions["normalize"], functions["slugify"] = normalize, slugify
	functions["toYaml"] = func(value any) (string, error) {
		text, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(text), "\n"), err
	}
	functions["fromYaml"] = fromYAML[values]
	functions["fromYamlArray"] = fromYAML[[]any]
	return functions
})

func fromYAML[T any](text string) (parsed T, err error) {
	err = yaml.Unmarshal([]byte(text), &parsed)
	return parsed, err
}

var notInName = regexp.MustCompile(`[^-a-z0-9.]`)

// normalize makes a DNS name of text.
func normalize(text string) string {
	const longest = 253
	text = notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(text[:min(len(text), longest)], "-.")
}

// slugify takes [LENGTH [CUT AT A WORD]] TEXT. The library's settings are global, and a worker does one thing at a time.
func slugify(arguments ...any) string {
	slug.MaxLength, slug.EnableSmartTruncate = 50, true
	var text string
	for _, argument := range arguments {
		switch argument := argument.(type) {
		case int:
			slug.MaxLength = argument
		case bool:
			slug.EnableSmartTruncate = argument
		case string:
			text = argument
		}
	}
	return slug.Make(normalize(text))
}
