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
