package kustomize

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/files"
)

// largeCRD has a schema that is large enough to be hidden. lastProperty is indented as a property is.
func largeCRD(lastProperty string) string {
	var text strings.Builder
	text.WriteString(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
        properties:
`)
	for i := range 200 {
		fmt.Fprintf(&text, "          field%d:\n            description: It is <b>%[1]d</b> & no more.\n            type: string\n", i)
	}
	for line := range strings.Lines(lastProperty) {
		text.WriteString("          " + line)
	}
	return text.String() + "    served: true\n"
}

func TestHidingSchemasChangesNoBuild(t *testing.T) {
	const target, schema = "target: {kind: CustomResourceDefinition}", "/spec/versions/0/schema/openAPIV3Schema"
	jsonPatch := func(operation string) string {
		return "resources: [crd.yaml]\npatches: [{" + target + ", patch: '[" + operation + "]'}]\n"
	}
	plain, unrelatedPatch := largeCRD(""), jsonPatch(`{"op": "add", "path": "/spec/scope", "value": "Cluster"}`)
	for name, c := range map[string]struct {
		kustomization, crd string
		// isHidden says whether the file gets a stand-in at first.
		isHidden bool
	}{
		"labels":                  {"resources: [crd.yaml]\nlabels: [{pairs: {a: b}}]\n", plain, true},
		"a patch elsewhere":       {unrelatedPatch, plain, true},
		"a patch that adds":       {jsonPatch(`{"op": "add", "path": "` + schema + `/properties/new", "value": {"type": "string"}}`), plain, true},
		"a patch that removes":    {jsonPatch(`{"op": "remove", "path": "` + schema + `/properties/field1"}`), plain, true},
		"a patch that replaces":   {jsonPatch(`{"op": "replace", "path": "` + schema + `", "value": {"type": "object"}}`), plain, true},
		"a patch that copies":     {jsonPatch(`{"op": "copy", "from": "` + schema + `", "path": "/spec/copy"}`), plain, true},
		"a patch that is wrong":   {jsonPatch(`{"op": "remove", "path": "` + schema + `/absent"}`), plain, true},
		"the file as a patch":     {"resources: [crd.yaml]\npatches: [{path: crd.yaml}]\n", plain, true},
		"the file in a ConfigMap": {"resources: [crd.yaml]\nconfigMapGenerator: [{name: c, files: [crd.yaml]}]\n", plain, true},
		"the file in a Secret":    {"secretGenerator: [{name: s, files: [crd.yaml]}]\n", plain, true},
		"a replacement": {"resources: [crd.yaml]\nreplacements: [{source: {kind: CustomResourceDefinition}, targets: [{select: {kind: CustomResourceDefinition}, " +
			"fieldPaths: [spec.versions.0.schema.openAPIV3Schema.properties.field1.description]}]}]\n", plain, true},
		"inside a text": {"resources: [crd.yaml]\n", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  crd: |\n    " +
			strings.ReplaceAll(plain, "\n", "\n    ") + "\n", true},
		"CRLF":                       {unrelatedPatch, strings.ReplaceAll(plain, "\n", "\r\n"), true},
		"a comment":                  {unrelatedPatch, strings.Replace(plain, "          field7:", "# About field7.\n\n          field7:", 1), true},
		"two documents":              {unrelatedPatch, plain + "---\n" + strings.Replace(plain, "widgets", "gadgets", 1), true},
		"no last newline":            {unrelatedPatch, strings.TrimSuffix(plain, "\n    served: true\n"), true},
		"scalars":                    {unrelatedPatch, largeCRD("last: {enum: [yes, 'no', 1.0, 0x10, 1e3, ~, '']}\n"), true},
		"texts":                      {"resources: [crd.yaml]\n", largeCRD("last:\n  description: |+\n    one\n      two\n\n"), true},
		"a folded text":              {"resources: [crd.yaml]\n", largeCRD("last:\n  description: >\n    one\n      two\n    three\n"), false},
		"a leading tab":              {unrelatedPatch, largeCRD("last: {description: \"\\tone\\ntwo\"}\n"), false},
		"a quoted merge key":         {unrelatedPatch, largeCRD("'<<': {type: string}\n"), false},
		"a line indented too little": {"resources: [crd.yaml]\n", strings.Replace(plain, "          field190:", "       field190:", 1), false},
		"an image in another kind": {"resources: [crd.yaml]\nimages: [{name: nginx, newTag: '1.2'}]\n",
			strings.Replace(largeCRD("last: {default: {containers: [{image: nginx}]}}\n"), "kind: Custom", "kind: Composite", 1), true},
		"an empty value":   {"resources: [crd.yaml]\n", largeCRD("last: {default: }\n"), false},
		"a long number":    {unrelatedPatch, largeCRD("last: {maximum: 9223372036854775807}\n"), false},
		"an anchor":        {unrelatedPatch, largeCRD("a: &a {type: string}\nb: {<<: *a}\n"), false},
		"a key used twice": {unrelatedPatch, largeCRD("field1: {}\n"), false},
	} {
		t.Run(name, func(t *testing.T) {
			root, err := filepath.EvalSymlinks(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			for file, text := range map[string]string{"kustomization.yaml": c.kustomization, "crd.yaml": c.crd} {
				if err := os.WriteFile(filepath.Join(root, file), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			var standIns schemaStandIns
			if standIns.hide([]byte(c.crd)); standIns.hidesAny() != c.isHidden {
				t.Errorf("the schema is hidden: %v", standIns.hidesAny())
			}
			objects, err := Render(&files.Tree{Root: root}, ".", manifest.App{}, Options{})
			want, wantErr := buildFromDisk(root)
			if (err != nil) != (wantErr != nil) || len(objects) != len(want) {
				t.Fatalf("there are %d objects and the error %v, and Kustomize gives %d and %v", len(objects), err, len(want), wantErr)
			}
			for _, object := range objects {
				if got := string(object.JSON); got != want[object.Name] {
					t.Errorf("%s has %d bytes, and differs from Kustomize's %d", object.Ref, len(got), len(want[object.Name]))
				}
			}
		})
	}
}

// buildFromDisk returns the JSON of each object, by its name, as Kustomize builds it by itself.
func buildFromDisk(dir string) (map[string]string, error) {
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		return nil, err
	}
	byName := map[string]string{}
	for _, resource := range built.Resources() {
		encoded, err := resource.MarshalJSON()
		if err != nil {
			return nil, err
		}
		byName[resource.GetName()] = string(encoded)
	}
	return byName, nil
}
