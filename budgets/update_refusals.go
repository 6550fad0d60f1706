package budgets

import (
	"cmp"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubeheft/kubeheft/budgets/internal/apiserver"
	"github.com/kubeheft/kubeheft/manifest"
)

// Refusals lists the fields for which the API server finds the merged object of a built-in kind invalid, although both
// versions are valid by themselves. The cause is then a field that the live object keeps.
func (u *Update) Refusals() ([]Refusal, error) {
	if _, isCustom := u.Next.Outline().(*unstructured.Unstructured); isCustom || u.Live.isEncrypted || u.Next.isEncrypted {
		return nil, nil
	}
	merged, err := u.merged()
	if merged == nil {
		return nil, err
	}
	found, err := validationRefusals(merged.validated.Object)
	if len(found) == 0 {
		return nil, err
	}
	for _, version := range []*Write{u.Live, u.Next} {
		own, err := validationRefusals(version.receivedBy(version.Method))
		if err != nil || len(own) > 0 {
			return nil, err
		}
	}
	assessor := newRefusalAssessor(u.Next, found)
	refusals := make([]Refusal, len(found))
	for i := range found {
		refusals[i] = u.Next.describe(found[i], assessor)
	}
	return refusals, nil
}

func validationRefusals(object *apiserver.Object) ([]apiserver.Refusal, error) {
	all, err := object.Refusals()
	return slices.DeleteFunc(slices.Clone(all), func(refusal apiserver.Refusal) bool { return refusal.Stage != apiserver.Validation }), err
}

// UnpatchableList returns the list on which the deployer's strategic merge patch fails, or nil if it does not fail. Such a
// patch finds entries by one key, so it cannot make some changes to a list in which that key is repeated.
func (u *Update) UnpatchableList() (*Refusal, error) {
	if _, err := u.merged(); err != nil || !u.patchFailed {
		return nil, err
	}
	live, next := u.Live.request.Object, u.Next.request.Object
	schema, err := u.Next.kind.PatchSchema(live, next)
	if schema == nil {
		return nil, err
	}
	for _, path := range slices.Concat(apiserver.ListsWithRepeatedMergeKey(next, schema), apiserver.ListsWithRepeatedMergeKey(live, schema)) {
		if reflect.DeepEqual(path.Get(live), path.Get(next)) {
			continue
		}
		refusal := &Refusal{
			Field: path, StableField: stableField(next, path), Problem: DuplicateEntry, Methods: []manifest.Method{u.Next.Method},
			// The whole error lists the entries, which may hold secrets.
			Message: "doesn't match $setElementOrder list",
		}
		if estimate := cmp.Or(u.Live.Estimate, u.Next.Estimate); estimate != "" {
			refusal.Doubt = "The real object may differ: " + estimate + "."
		}
		return refusal, nil
	}
	return nil, nil
}
