package apiserver

import (
	"crypto/sha256"
	"encoding/json"
	"maps"

	"github.com/kubeheft/kubeheft/internal/content/nested"
)

// shapeOf returns a digest of a CRD's spec without the descriptions of its fields. It keeps the descriptions that validation
// can refuse: that of the top metadata, and any under allOf, anyOf, oneOf or not.
// versionsShareSchema is part of the shape, since a schema that all versions have is validated once.
func shapeOf(spec map[string]any, versionsShareSchema bool) [sha256.Size]byte {
	hash := sha256.New()
	// What was decoded from JSON always encodes.
	encoder := json.NewEncoder(hash)
	for _, version := range nested.Maps(spec, "versions") {
		schema := nested.Map(version, "schema", "openAPIV3Schema")
		_, hasSchema := version["schema"]
		version = maps.Clone(version)
		delete(version, "schema")
		_ = encoder.Encode([]any{version, hasSchema, withoutDescriptions(schema), nested.Map(schema, "properties", "metadata")})
	}
	spec = maps.Clone(spec)
	delete(spec, "versions")
	_ = encoder.Encode([]any{spec, versionsShareSchema})
	return [sha256.Size]byte(hash.Sum(nil))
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
