// Package toyaml writes objects as YAML.
package toyaml

import (
	"go.yaml.in/yaml/v2"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// FromJSON gives what sigs.k8s.io/yaml's JSONToYAML gives. That one parses the
// JSON as YAML, and so refuses or alters some characters that JSON allows.
func FromJSON(object []byte) ([]byte, error) {
	var content map[string]any
	if err := utiljson.Unmarshal(object, &content); err != nil {
		return nil, err
	}
	return yaml.Marshal(content)
}
