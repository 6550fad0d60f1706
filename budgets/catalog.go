package budgets

import (
	"slices"
	"strings"
	"sync"

	jsoniter "github.com/json-iterator/go"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeheft/kubeheft/budgets/internal/apiserver"
	"github.com/kubeheft/kubeheft/manifest"
)

// Catalog finds the CustomResourceDefinition (CRD) of a custom resource. It is safe for concurrent use.
type Catalog struct {
	byGroup map[string][]*catalogEntry
	// cluster has the CRDs of the other apps that are known to share the cluster. It may be nil.
	cluster  *Catalog
	fallback *Catalog
	cache    *CRDCache
}

// catalogEntry is one CRD. It is parsed only when an object needs it, since most CRDs are large and unused.
type catalogEntry struct {
	json   []byte
	parsed func() *parsedCRD
}

// NewCatalog indexes the CRDs among objects. A kind that those CRDs do not define is looked up in fallback, which may
// be nil. A CRD in fallback is good enough to estimate an object's size, and is never a reason to refuse the object.
func NewCatalog(objects []manifest.Object, fallback *Catalog) *Catalog {
	return new(CRDCache).NewCatalog(objects, nil, fallback)
}

// NewCatalog is the function of that name for a catalog that shares its work through the cache. cluster, which may be nil,
// has the CRDs of the apps that are known to share a cluster with the objects.
func (c *CRDCache) NewCatalog(objects []manifest.Object, cluster, fallback *Catalog) *Catalog {
	catalog := &Catalog{byGroup: map[string][]*catalogEntry{}, cluster: cluster, fallback: fallback, cache: c}
	for _, object := range objects {
		if object.APIVersion != "apiextensions.k8s.io/v1" || object.Kind != "CustomResourceDefinition" {
			continue
		}
		// A CRD's name is <plural>.<group>.
		_, group, _ := strings.Cut(object.Name, ".")
		catalog.byGroup[group] = append(catalog.byGroup[group], &catalogEntry{
			json:   object.JSON,
			parsed: sync.OnceValue(func() *parsedCRD { return c.parse(object.JSON) }),
		})
	}
	return catalog
}

// definedKind returns a CRD's spec.names.kind, or "" if it has none. jsoniter skips the schemas several times faster than encoding/json.
func definedKind(crd []byte) string {
	return jsoniter.Get(crd, "spec", "names", "kind").ToString()
}

// defining returns the catalog's own entries for a kind.
func (c *Catalog) defining(kind schema.GroupKind) []*catalogEntry {
	if c == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.byGroup[kind.Group]), func(entry *catalogEntry) bool { return entry.parsed().kind() != kind.Kind })
}

// installed returns the entries for a kind that may be in the cluster.
func (c *Catalog) installed(kind schema.GroupKind) []*catalogEntry {
	if c == nil {
		return nil
	}
	return append(c.defining(kind), c.cluster.defining(kind)...)
}

// Definition returns the JSON of the CRD that defines the object's kind, or nil if the catalog has none.
func (c *Catalog) Definition(object manifest.Ref) []byte {
	for ; c != nil; c = c.fallback {
		if entries := c.installed(schema.GroupKind{Group: object.Group(), Kind: object.Kind}); len(entries) > 0 {
			return entries[0].json
		}
	}
	return nil
}

// IsNamespaced reports whether the object's kind has a namespace. An unknown kind is taken to have one.
func (c *Catalog) IsNamespaced(object manifest.Ref) bool {
	namespaced, _ := c.kind(schema.FromAPIVersionAndKind(object.APIVersion, object.Kind)).Namespaced()
	return namespaced
}

// InstalledDefinitions returns the JSON of each CRD that the object is validated against: those for its kind in its own
// app, and in the apps that are known to share its cluster.
func (c *Catalog) InstalledDefinitions(object manifest.Ref) [][]byte {
	var definitions [][]byte
	for _, entry := range c.installed(schema.GroupKind{Group: object.Group(), Kind: object.Kind}) {
		definitions = append(definitions, entry.json)
	}
	return definitions
}

// installedCRDs returns the distinct CRDs of a kind that may be in the cluster. It returns none if one of them does not
// parse, since that one may take any object.
func (c *Catalog) installedCRDs(kind schema.GroupKind) []*apiserver.CRD {
	var crds []*apiserver.CRD
	for _, entry := range c.installed(kind) {
		crd := entry.parsed().crd()
		if crd == nil {
			return nil
		}
		if !slices.Contains(crds, crd) {
			crds = append(crds, crd)
		}
	}
	return crds
}

// kind returns the kind, with its CRD if the catalog has one that parses.
func (c *Catalog) kind(gvk schema.GroupVersionKind) apiserver.Kind {
	for ; c != nil; c = c.fallback {
		for _, entry := range c.installed(gvk.GroupKind()) {
			if crd := entry.parsed().crd(); crd != nil {
				return apiserver.KindOf(gvk, crd)
			}
		}
	}
	return apiserver.KindOf(gvk, nil)
}
