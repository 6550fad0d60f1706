package budgets

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestMeasuringAContainerStopsWhenItsContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}, Data: map[string]string{"KEY": "value"}}
	namespace := NewNamespace([]runtime.Object{configMap}).WithContext(ctx)
	container := &corev1.Container{EnvFrom: []corev1.EnvFromSource{
		{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "settings"}}},
	}}
	if got, want := ExecSize(&corev1.PodSpec{}, container, namespace).Variables, int64(len("KEY=value")+nulSize+pointerSize); got != want {
		t.Errorf("the variables take %d bytes, want %d", got, want)
	}
	cancel()
	if got := ExecSize(&corev1.PodSpec{}, container, namespace).Variables; got != 0 {
		t.Errorf("%d bytes were still counted", got)
	}
}
