package budgets

import (
	"slices"

	"github.com/kubeheft/kubeheft/budgets/internal/apiserver"
	"github.com/kubeheft/kubeheft/internal/content/nested"
	"github.com/kubeheft/kubeheft/manifest"
)

// Bound is a list, a map or a string of a custom resource, with the limit that its CRD sets on its size.
type Bound = apiserver.Bound

// SchemaBounds returns every value of a custom resource that its CRD limits with maxItems, maxProperties or maxLength. It
// returns none unless the CRD is known to be in the object's cluster.
func SchemaBounds(w *Write) []Bound {
	// An encrypted value gives away its length in bytes, and not in characters.
	return slices.DeleteFunc(slices.Clone(w.customVerdict(w.Method).Bounds), func(bound Bound) bool {
		return w.isEncrypted && bound.Unit == manifest.Characters
	})
}

// schemaRefusals returns what the server refuses in a CRD, or in a custom resource because of its CRD.
func (w *Write) schemaRefusals(method manifest.Method) []apiserver.Refusal {
	return slices.Concat(w.crdRefusals(method), w.customVerdict(method).Refusals)
}

// standIns leads to the strings of the request that may not be what the cluster gets.
func (w *Write) standIns() []nested.Path {
	var paths []nested.Path
	nested.VisitStrings(w.request.Object, func(path nested.Path, text string) {
		if markersIn(text) != (markers{}) {
			paths = append(paths, slices.Clone(path))
		}
	})
	return paths
}

// customVerdict holds a custom resource against the CRDs that may be in its cluster. If they differ, it keeps only what
// all of them refuse, and the highest of their limits. The verdict is empty for any other object.
func (w *Write) customVerdict(method manifest.Method) apiserver.CustomVerdict {
	if len(w.installedCRDs) == 0 {
		return apiserver.CustomVerdict{}
	}
	// Without nulls, the server sees the same object under every method.
	if !mayHaveNulls(w.body) {
		method = manifest.Create
	}
	verdict, isKnown := w.customVerdicts[method]
	if !isKnown {
		request := apiserver.CustomRequest{Content: w.request.Object, KeepsNulls: method == manifest.ServerSide, Unknown: w.standIns()}
		if method == manifest.ClientSide {
			request.Content = nested.WithoutNulls(request.Content)
		}
		verdict = w.installedCRDs[0].Validate(request)
		for _, other := range w.installedCRDs[1:] {
			verdict = commonVerdict(verdict, other.Validate(request))
		}
		w.customVerdicts[method] = verdict
	}
	return verdict
}

func commonVerdict(a, b apiserver.CustomVerdict) apiserver.CustomVerdict {
	type place struct {
		stage apiserver.Stage
		path  string
	}
	refused, limits := map[place]bool{}, map[string]int64{}
	for _, refusal := range b.Refusals {
		refused[place{refusal.Stage, refusal.Path.String()}] = true
	}
	for _, bound := range b.Bounds {
		limits[bound.Path.String()] = bound.Limit
	}
	a.Refusals = slices.DeleteFunc(a.Refusals, func(refusal apiserver.Refusal) bool { return !refused[place{refusal.Stage, refusal.Path.String()}] })
	a.Bounds = slices.DeleteFunc(a.Bounds, func(bound Bound) bool { return limits[bound.Path.String()] == 0 })
	for i, bound := range a.Bounds {
		a.Bounds[i].Limit = max(bound.Limit, limits[bound.Path.String()])
	}
	return a
}
