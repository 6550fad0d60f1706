package budgets

import (
	"crypto/sha256"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	kjson "sigs.k8s.io/json"

	"github.com/kubeheft/kubeheft/budgets/internal/apiserver"
)

// CRDCache lets catalogs share the work on equal CRDs, such as those of a base that many overlays include. It is safe
// for concurrent use. Its zero value is ready.
type CRDCache struct {
	// Load and Save, unless they are nil, keep the outcomes of decoding and validating a CRD between runs. An outcome is plain
	// data. Load reports whether it has filled in the value that outcome points to.
	Load func(key [sha256.Size]byte, outcome any) bool
	Save func(key [sha256.Size]byte, outcome any)

	// parsed is keyed by a CRD's JSON. compiled is keyed by its spec, since overlays often add labels.
	parsed   onceMap[*parsedCRD]
	compiled onceMap[*apiserver.CRD]
	specs    onceMap[apiserver.CRDSpec]
	verdicts onceMap[apiserver.CRDVerdict]
	// outlines has the JSON of each well-formed spec without its schemas, by the digest of the whole spec's JSON.
	outlines sync.Map
}

// onceMap computes the value of each key once. A second caller waits for the first.
type onceMap[V any] struct {
	values sync.Map
}

func (m *onceMap[V]) get(key [sha256.Size]byte, compute func() V) V {
	stored, _ := m.values.LoadOrStore(key, sync.OnceValue(compute))
	value, _ := stored.(func() V)
	return value()
}

// parsedCRD is a CRD's JSON, read as far as is needed. Each function does its work once.
type parsedCRD struct {
	// kind returns spec.names.kind, and crd the whole CRD, or nil if it does not parse.
	kind func() string
	crd  func() *apiserver.CRD
}

func (c *CRDCache) parse(json []byte) *parsedCRD {
	return c.parsed.get(sha256.Sum256(json), func() *parsedCRD {
		return &parsedCRD{
			kind: sync.OnceValue(func() string { return definedKind(json) }),
			crd: sync.OnceValue(func() *apiserver.CRD {
				// A CRD that does not parse is reported when the CRD itself is measured.
				var crd apiextensionsv1.CustomResourceDefinition
				if kjson.UnmarshalCaseSensitivePreserveInts(json, &crd) != nil {
					return nil
				}
				return c.compiled.get(digestOf(&crd), func() *apiserver.CRD { return apiserver.NewCRD(crd.Spec) })
			}),
		}
	})
}

// cached computes a value once, unless an earlier run has saved it. The keys of different maps must never be equal.
func cached[V any](c *CRDCache, values *onceMap[V], key [sha256.Size]byte, compute func() V) V {
	return values.get(key, func() (value V) {
		if c.Load != nil && c.Load(key, &value) {
			return value
		}
		value = compute()
		if c.Save != nil {
			c.Save(key, value)
		}
		return value
	})
}

// digestOf is equal for CRDs with the same spec.
func digestOf(crd *apiextensionsv1.CustomResourceDefinition) [sha256.Size]byte {
	// Protobuf is the quickest encoding at hand. It sorts the keys of maps, and cannot fail for this type.
	encoded, _ := crd.Spec.Marshal()
	return sha256.Sum256(encoded)
}
