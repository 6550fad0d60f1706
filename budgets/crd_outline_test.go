package budgets

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/kubeheft/kubeheft/manifest"
)

// crdWith returns a CRD with one version for each schema, encoded as a renderer would.
func crdWith(t *testing.T, label string, schemas ...string) manifest.Object {
	t.Helper()
	var versions []any
	for i, schema := range schemas {
		var content any
		if err := json.Unmarshal([]byte(schema), &content); err != nil {
			t.Fatal(err)
		}
		versions = append(versions, map[string]any{"name": fmt.Sprint("v", i+1), "served": true, "storage": i == 0, "schema": map[string]any{"openAPIV3Schema": content}})
	}
	ref := manifest.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: "widgets.example.com"}
	encoded, err := json.Marshal(map[string]any{
		"apiVersion": ref.APIVersion, "kind": ref.Kind,
		"metadata": map[string]any{"name": ref.Name, "creationTimestamp": nil, "labels": map[string]any{"team": label}},
		"spec":     map[string]any{"group": "example.com", "scope": "Cluster", "names": map[string]any{"kind": "Widget", "plural": "widgets"}, "versions": versions},
	})
	if err != nil {
		t.Fatal(err)
	}
	return manifest.Object{Ref: ref, JSON: encoded}
}

// crdFigures is all that the rules learn of a CRD.
type crdFigures struct {
	Sizes    []int64
	Refusals []Refusal
	Costs    []SchemaCost
	Schema   *apiextensionsv1.CustomResourceValidation
}

func figuresOf(t *testing.T, app manifest.App, crd manifest.Object, cache *CRDCache) (figures crdFigures) {
	t.Helper()
	write, err := NewWrite(app, crd, cache.NewCatalog(nil, nil, nil))
	if err != nil {
		t.Fatal(err)
	}
	for _, method := range manifest.Methods() {
		stored, storedErr := EtcdRequest(write, method, app.Cluster.Limits)
		body, bodyErr := APIRequest(write, method)
		if storedErr != nil || bodyErr != nil {
			t.Fatal(storedErr, bodyErr)
		}
		figures.Sizes = append(figures.Sizes, AnnotationSize(write, method).Amount, stored.Amount, body.Amount)
	}
	if figures.Refusals, err = Refusals(write); err != nil {
		t.Fatal(err)
	}
	figures.Costs, figures.Schema = CELCosts(write), write.Decoded().(*apiextensionsv1.CustomResourceDefinition).Spec.Versions[0].Schema
	return figures
}

// The conformance suite compares the figures of a CRD by itself with a real server's.
func TestACRDHasTheSameFiguresWhateverWasMeasuredBefore(t *testing.T) {
	const rule = `"x-kubernetes-validations": [{"rule": "has(self.a)"}]`
	schema := func(top, property, metadata string) string {
		return `{"type": "object", ` + rule + top + `, "properties": {"a": {"type": "string"` + property + `}, "metadata": {"type": "object"` + metadata + `}}}`
	}
	const described = `, "description": "It is <b>long</b>."`
	plain := schema("", "", "")
	crds := map[string]manifest.Object{
		"plain":                     crdWith(t, "a", plain),
		"another label":             crdWith(t, "another", plain),
		"descriptions":              crdWith(t, "a", schema(described, described, "")),
		"a description of metadata": crdWith(t, "a", schema("", "", described)),
		"anyOf":                     crdWith(t, "a", schema("", `, "anyOf": [{"minLength": 1}]`, "")),
		"a description under anyOf": crdWith(t, "a", schema("", `, "anyOf": [{"minLength": 1`+described+`}]`, "")),
		"a wrong default":           crdWith(t, "a", schema("", `, "default": 1`, "")),
		"an unknown field":          crdWith(t, "a", schema("", `, "summary": ""`, "")),
		"a wrong type":              crdWith(t, "a", schema("", `, "description": 1`, "")),
		"a null":                    crdWith(t, "a", schema("", `, "description": null`, "")),
		"equal versions":            crdWith(t, "a", plain, plain),
		"versions that differ":      crdWith(t, "a", plain, schema("", described, "")),
	}
	strayDash := crdWith(t, "a", plain)
	strayDash.JSON = bytes.Replace(strayDash.JSON, []byte(`"storage":true}]`), []byte(`"storage":true},null]`), 1)
	crds["an empty version"] = strayDash
	for _, deployer := range []manifest.Deployer{manifest.Kubectl, manifest.ArgoCD, manifest.Flux} {
		app := manifest.App{Name: "app", Deployer: deployer, Cluster: manifest.DefaultCluster()}
		for name, crd := range crds {
			want := figuresOf(t, app, crd, new(CRDCache))
			for earlierName, earlier := range crds {
				cache := new(CRDCache)
				figuresOf(t, app, earlier, cache)
				if got := figuresOf(t, app, crd, cache); !reflect.DeepEqual(got, want) {
					t.Errorf("under %s, %q after %q has\n%+v, and by itself\n%+v", deployer, name, earlierName, got, want)
				}
			}
		}
	}
}
