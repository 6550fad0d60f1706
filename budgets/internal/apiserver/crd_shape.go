package apiserver

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"

	"github.com/kubeheft/kubeheft/internal/content/nested"
)

// shapeOf returns a digest of a CRD's spec without the descriptions of its fields. It keeps the descriptions that validation
// can refuse: that of the top metadata, and any under allOf, anyOf, oneOf or not.
// versionsShareSchema is part of the shape, since a schema that all versions have is validated once.
func shapeOf(spec map[string]any, versionsShareSchema bool) [sha256.Size]byte {
	versions := slices.Clone(nested.List(spec, "versions"))
	for i := range versions {
		version, _ := versions[i].(map[string]any)
		if schema := nested.Map(version, "schema", "openAPIV3Schema"); schema != nil {
			version = maps.Clone(version)
			version["schema"] = []any{withoutDescriptions(schema), nested.Map(schema, "properties", "metadata")}
			versions[i] = version
		}
	}
	others := maps.Clone(spec)
	delete(others, "versions")
	// What was decoded from JSON always encodes.
	encoded, _ := json.Marshal([]any{others, versions, versionsShareSchema})
	return sha256.Sum256(encoded)
}

// withoutDescriptions copies a schema without its description, and without those of its properties and items.
func withoutDescriptions(value any) any {
	schema, isSchema := value.(map[string]any)
	if !isSchema {
		return value
	}
	schema = maps.Clone(schema)
	delete(schema, "description")
	for _, keyword := range []string{"items", "additionalProperties"} {
		if subschema, isSet := schema[keyword]; isSet {
			schema[keyword] = withoutDescriptions(subschema)
		}
	}
	if properties := maps.Clone(nested.Map(schema, "properties")); properties != nil {
		for name, subschema := range properties {
			properties[name] = withoutDescriptions(subschema)
		}
		schema["properties"] = properties
	}
	return schema
}
