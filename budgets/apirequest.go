package budgets

import (
	"maps"

	"github.com/kubeheft/kubeheft/internal/content/nested"
	"github.com/kubeheft/kubeheft/manifest"
)

// APIRequest returns the length of the HTTP body that writes the object by the given method. That is the length that
// limitedReadBody in k8s.io/apiserver limits.
func APIRequest(w *Write, method manifest.Method) (Count, error) {
	body := w.body
	if method == manifest.ClientSide {
		// Only the fields that this method changes are encoded again.
		fields, changed := maps.Clone(w.fields), map[string]any{}
		for name, value := range w.request.Object {
			if value == nil || mayHaveNulls(fields[name]) {
				delete(fields, name)
				changed[name] = value
			}
		}
		changed["metadata"] = metadataWith(w.request, w.annotations(method))
		fields, err := fields.with(nested.WithoutNulls(changed))
		if err != nil {
			return Count{}, err
		}
		body = fields.join()
	}
	return Count{Amount: int64(len(body)), Estimate: w.requestEstimate()}, nil
}
