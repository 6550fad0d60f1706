package budgets

import corev1 "k8s.io/api/core/v1"

// DataSize is what ValidateConfigMap and ValidateSecret count: the values,
// decoded and without their keys. It reports false for any other kind.
func DataSize(w *Write) (Count, bool) {
	count := Count{Estimate: w.Flaw()}
	switch object := w.Decoded().(type) {
	case *corev1.ConfigMap:
		count.Amount = values(object.Data) + values(object.BinaryData)
	case *corev1.Secret:
		count.Amount = values(object.Data)
	default:
		return Count{}, false
	}
	return count, true
}

func values[V string | []byte](data map[string]V) int64 {
	var size int64
	for _, value := range data {
		size += int64(len(value))
	}
	return size
}
