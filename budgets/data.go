package budgets

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// DataSize returns the size of a ConfigMap's or Secret's values, decoded and without their keys. It reports false for
// any other kind. It mirrors ValidateConfigMap and ValidateSecret in Kubernetes' pkg/apis/core/validation.
func DataSize(w *Write) (Count, bool) {
	sizes, hasData := dataSizes(w.Outline())
	if !hasData {
		return Count{}, false
	}
	return Count{Amount: sizes.total, Estimate: w.Flaw()}, true
}

// LargestValue is the size of the largest single value of a ConfigMap or a Secret. It is 0 for any other object.
func LargestValue(w *Write) int64 {
	sizes, _ := dataSizes(w.Outline())
	return sizes.largest
}

// valueSizes are the sizes of the values of a ConfigMap or a Secret, in bytes.
type valueSizes struct{ total, largest int64 }

func dataSizes(object runtime.Object) (sizes valueSizes, hasData bool) {
	switch object := object.(type) {
	case *corev1.ConfigMap:
		addValues(&sizes, object.Data)
		addValues(&sizes, object.BinaryData)
	case *corev1.Secret:
		addValues(&sizes, object.Data)
	default:
		return sizes, false
	}
	return sizes, true
}

func addValues[V string | []byte](sizes *valueSizes, data map[string]V) {
	for _, value := range data {
		sizes.total += int64(len(value))
		sizes.largest = max(sizes.largest, int64(len(value)))
	}
}
