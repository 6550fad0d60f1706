package budgets

import (
	"crypto/sha256"
	"maps"
	"slices"
	"sync"

	jsoniter "github.com/json-iterator/go"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeheft/kubeheft/budgets/internal/apiserver"
	"github.com/kubeheft/kubeheft/internal/content/nested"
	"github.com/kubeheft/kubeheft/manifest"
)

// A CRD's schemas are nearly all of the work on it, and one CRD is met again in each overlay and in each trial of a fix.
// So each distinct spec is decoded once. After that a Write has only the CRD's outline, without the schemas, until they are needed.

// parseOutline returns the outline of a CRD whose spec the cache knows, and the whole spec as JSON. It returns nil for any other object.
func (c *CRDCache) parseOutline(object manifest.Object) (outline map[string]any, spec []byte) {
	if object.APIVersion != apiextensionsv1.SchemeGroupVersion.String() || object.Kind != "CustomResourceDefinition" {
		return nil, nil
	}
	// This library passes over a value several times faster than encoding/json does.
	fields, iterator := encodedFields{}, jsoniter.ParseBytes(jsoniter.ConfigDefault, object.JSON)
	iterator.ReadMapCB(func(iterator *jsoniter.Iterator, name string) bool {
		fields[name] = iterator.SkipAndReturnBytes()
		return true
	})
	spec = fields["spec"]
	known, isKnown := c.outlines.Load(sha256.Sum256(spec))
	if !isKnown || iterator.Error != nil || fields["sops"] != nil {
		return nil, nil
	}
	fields["spec"], _ = known.([]byte)
	if utiljson.Unmarshal(fields.join(), &outline) != nil {
		return nil, nil
	}
	return outline, spec
}

// parseSchemas completes a request that has only a CRD's outline.
func (w *Write) parseSchemas() {
	if w.requestIsOutline {
		var spec map[string]any
		// The same bytes have been decoded before.
		_ = utiljson.Unmarshal(w.fields["spec"], &spec)
		w.request.Object["spec"], w.requestIsOutline = spec, false
	}
}

// receive decodes the request as the API server would.
func (w *Write) receive() (err error) {
	w.receivedContent = w.request.Object
	w.receiveWhole = sync.OnceValues(func() (*apiserver.Object, error) {
		w.parseSchemas()
		return apiserver.Receive(w.kind, w.request.Object, w.body)
	})
	// Client-side apply drops nulls, and so would send another spec.
	if w.request.GroupVersionKind() == apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition") && !mayHaveNulls(w.fields["spec"]) {
		digest := sha256.Sum256(w.fields["spec"])
		spec := cached(w.crdCache, &w.crdCache.specs, digest, func() apiserver.CRDSpec {
			whole, err := w.receiveWhole()
			if err != nil {
				return apiserver.CRDSpec{}
			}
			return whole.CRDSpec()
		})
		if spec.IsWellFormed {
			return w.receiveOutline(spec, digest)
		}
	}
	w.received, err = w.receiveWhole()
	return err
}

func (w *Write) receiveOutline(spec apiserver.CRDSpec, digest [sha256.Size]byte) error {
	w.receivedContent, w.crdShape = withoutSchemas(w.request.Object), spec.Shape[:]
	fields, err := encodeFields(w.receivedContent)
	if err != nil {
		return err
	}
	w.crdCache.outlines.Store(digest, fields["spec"])
	w.received, err = apiserver.ReceiveCRDOutline(w.kind, w.receivedContent, fields.join(), spec)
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
