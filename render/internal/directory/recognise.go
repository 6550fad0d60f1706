package directory

import (
	"bytes"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubeheft/kubeheft/internal/content/codec"
	"github.com/kubeheft/kubeheft/render/internal/documents"
)

// HasExtension reports whether a file is named as YAML or JSON.
func HasExtension(file string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(file)))
}

// IsJsonnet reports whether a file is named as a Jsonnet program, which some deployers evaluate in a folder of manifests.
func IsJsonnet(file string) bool {
	return path.Ext(file) == ".jsonnet"
}

// MayBeManifest reports whether text mentions apiVersion and kind at all. It rules most other files out without parsing them.
func MayBeManifest(data []byte) bool {
	text := codec.UTF8(data)
	return bytes.Contains(text, []byte("apiVersion")) && bytes.Contains(text, []byte("kind"))
}

var (
	topAPIVersion = regexp.MustCompile(`(?m)^["']?apiVersion["']?[ \t]*:`)
	topKind       = regexp.MustCompile(`(?m)^["']?kind["']?[ \t]*:`)
)

// LooksLikeManifest reports whether text that may not parse has a top-level apiVersion and kind.
func LooksLikeManifest(data []byte) bool {
	text := codec.UTF8(data)
	// The search for the word is many times quicker than the patterns, and settles most values files.
	isYAMLManifest := bytes.Contains(text, []byte("apiVersion")) && topAPIVersion.Match(text) && topKind.Match(text)
	return isYAMLManifest || jsonHasTypeField(text) && MayBeManifest(text)
}

var (
	anyCaseAPIVersion = regexp.MustCompile(`(?mi)^["']?apiVersion["']?[ \t]*:`)
	anyCaseKind       = regexp.MustCompile(`(?mi)^["']?kind["']?[ \t]*:`)
)

// HasMiscasedType reports whether YAML has a top-level apiVersion and kind only if case is ignored, as with "Kind".
func HasMiscasedType(data []byte) bool {
	text := codec.UTF8(data)
	return !LooksLikeManifest(text) && bytes.Contains(bytes.ToLower(text), []byte("apiversion")) && anyCaseAPIVersion.Match(text) && anyCaseKind.Match(text)
}

// mentionsObjectKeys reports whether text mentions two of apiVersion, kind and metadata, in upper or lower case. Other files need not be parsed.
func mentionsObjectKeys(data []byte) bool {
	text := bytes.ToLower(codec.UTF8(data))
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	return has("apiversion") && (has("kind") || has("metadata")) || has("kind") && has("metadata")
}

// lacksOnlyTypeMeta reports whether a document without type meta was meant as a Kubernetes object: it has two of apiVersion,
// kind and metadata.name, in upper or lower case. One is not enough, since many other formats have one.
func lacksOnlyTypeMeta(document documents.Document) bool {
	// Unlike Kubernetes, encoding/json ignores the case of keys. It skips a field of the wrong type.
	var content struct {
		APIVersion, Kind string
		Metadata         struct{ Name string }
	}
	_ = json.Unmarshal(document.JSON, &content)
	hasName := content.Metadata.Name != ""
	return content.APIVersion != "" && (content.Kind != "" || hasName) || content.Kind != "" && hasName
}

// jsonHasTypeField reports whether a JSON object has a top-level apiVersion or kind. It reads only as far as the JSON is valid.
func jsonHasTypeField(text []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if opening, err := decoder.Token(); err != nil || opening != json.Delim('{') {
		return false
	}
	for {
		key, err := decoder.Token()
		if key == "apiVersion" || key == "kind" {
			return true
		}
		var value json.RawMessage
		if err != nil || decoder.Decode(&value) != nil {
			return false
		}
	}
}

func hasTypeMeta(header documents.Header) bool {
	return header.APIVersion != "" && header.Kind != ""
}

// toolGroups are API groups that programs read from files, and no cluster serves.
var toolGroups = []string{
	"kind.x-k8s.io", "kubeadm.k8s.io", "audit.k8s.io", "apiserver.k8s.io", "config.kubernetes.io",
	"k3d.io", "k0sctl.k0sproject.io", "eksctl.io", "kops.k8s.io", "kpt.dev", "ctlptl.dev",
	"backstage.io", "scaffolder.backstage.io", "cli.kyverno.io", "chainsaw.kyverno.io", "kuttl.dev",
	"skaffold", "kubeheft.dev",
}

// isForCluster reports whether a document is an object to send to a cluster, and not a tool's configuration in the same form.
func isForCluster(header documents.Header) bool {
	switch {
	case !hasTypeMeta(header) || header.LocalConfig:
		return false
	case header.IsList() || isBuiltin(header):
		return true
	default:
		// Whatever is sent to a cluster has a name.
		return !isOfTool(header) && (header.Name != "" || header.GenerateName != "")
	}
}

func isOfTool(header documents.Header) bool {
	group := header.Group()
	return header.LocalConfig || slices.Contains(toolGroups, group) || strings.HasSuffix(group, ".config.k8s.io") || group == "" && header.APIVersion != "v1"
}

// lacksOnlyName reports whether a document is a custom resource without a name. Its spec tells it from the configuration of most unknown tools.
func lacksOnlyName(document documents.Document, header documents.Header) bool {
	if !hasTypeMeta(header) || isOfTool(header) || isForCluster(header) {
		return false
	}
	var content struct {
		Spec json.RawMessage `json:"spec"`
	}
	return json.Unmarshal(document.JSON, &content) == nil && content.Spec != nil
}

func isBuiltin(header documents.Header) bool {
	return header.Kind == "CustomResourceDefinition" || scheme.Scheme.Recognizes(schema.FromAPIVersionAndKind(header.APIVersion, header.Kind))
}
