package budgets

import "github.com/kubeheft/kubeheft/manifest"

// APIRequest is the length of the HTTP body, which limitedReadBody in k8s.io/apiserver caps.
func APIRequest(w *Write, method manifest.Method) (Count, error) {
	body := w.body
	if method == manifest.ClientSide {
		var err error
		if body, err = encode(withoutNulls(withAnnotations(w.request, w.annotations(method)))); err != nil {
			return Count{}, err
		}
	}
	return Count{Amount: int64(len(body)), Estimate: w.requestEstimate()}, nil
}
