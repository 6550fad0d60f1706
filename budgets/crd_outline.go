package budgets

import (
	"crypto/sha256"
	"maps"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/kubeheft/kubeheft/budgets/internal/apiserver"
	"github.com/kubeheft/kubeheft/internal/content/nested"
)

// receive decodes the request. A CRD's schemas are nearly all of the work, and one CRD is met again in each overlay and in
// each trial of a fix. So they are decoded once for each distinct spec, and then left out.
func (w *Write) receive() (err error) {
	w.content = w.request.Object
	w.whole = sync.OnceValues(func() (*apiserver.Object, error) { return apiserver.Receive(w.kind, w.request.Object, w.body) })
	// Client-side apply drops nulls, and so would send another spec.
	if w.request.GroupVersionKind() == apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition") && !mayHaveNulls(w.fields["spec"]) {
		spec := cached(w.crdCache, &w.crdCache.specs, sha256.Sum256(w.fields["spec"]), func() apiserver.CRDSpec {
			whole, err := w.whole()
			if err != nil {
				return apiserver.CRDSpec{}
			}
			return whole.CRDSpec()
		})
		if spec.IsWellFormed {
			return w.receiveOutline(spec)
		}
	}
	w.received, err = w.whole()
	return err
}

func (w *Write) receiveOutline(spec apiserver.CRDSpec) error {
	w.content, w.crdShape = withoutSchemas(w.request.Object), spec.Shape[:]
	body, err := encode(w.content)
	if err != nil {
		return err
	}
	w.received, err = apiserver.ReceiveCRDOutline(w.kind, w.content, body, spec)
	return err
}

// withoutSchemas returns a CRD whose versions have no schema. It shares all else with the original.
func withoutSchemas(crd map[string]any) map[string]any {
	versions := slices.Clone(nested.List(crd, "spec", "versions"))
	if len(versions) == 0 {
		return crd
	}
	for i := range versions {
		if version, isMap := versions[i].(map[string]any); isMap {
			version = maps.Clone(version)
			delete(version, "schema")
			versions[i] = version
		}
	}
	spec, outline := maps.Clone(nested.Map(crd, "spec")), maps.Clone(crd)
	spec["versions"], outline["spec"] = versions, spec
	return outline
}
