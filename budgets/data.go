package budgets

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// DataSize returns the size of a ConfigMap's or Secret's values, decoded and without their keys. It reports false for
// any other kind. It mirrors ValidateConfigMap and ValidateSecret in Kubernetes' pkg/apis/core/validation.
func DataSize(w *Write) (Count, bool) {
	size, hasData := dataSize(w.Outline())
	if !hasData {
		return Count{}, false
	}
	return Count{Amount: size, Estimate: w.Flaw()}, true
}

// LargestValue is the size of the largest single value of a ConfigMap or a Secret. It is 0 for any other object.
func LargestValue(w *Write) int64 {
	switch object := w.Outline().(type) {
	case *corev1.ConfigMap:
		return max(largestValue(object.Data), largestValue(object.BinaryData))
	case *corev1.Secret:
		return largestValue(object.Data)
	default:
		return 0
	}
}

func largestValue[V string | []byte](data map[string]V) (size int64) {
	for _, value := range data {
		size = max(size, int64(len(value)))
	}
	return size
}

func dataSize(object runtime.Object) (size int64, hasData bool) {
	switch object := object.(type) {
	case *corev1.ConfigMap:
		return valuesSize(object.Data) + valuesSize(object.BinaryData), true
	case *corev1.Secret:
		return valuesSize(object.Data), true
	default:
		return 0, false
	}
}

func valuesSize[V string | []byte](data map[string]V) int64 {
	var size int64
	for _, value := range data {
		size += int64(len(value))
	}
	return size
}
