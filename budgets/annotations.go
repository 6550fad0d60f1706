package budgets

import (
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/kubeheft/kubeheft/manifest"
)

// AnnotationSize is what ValidateAnnotationsSize in k8s.io/apimachinery counts
// when the object is written by the given method.
func AnnotationSize(w *Write, method manifest.Method) Count {
	count := Count{Amount: keysAndValues(w.annotations(method))}
	if method == manifest.ClientSide {
		count.Estimate = w.requestEstimate()
	}
	return count
}

// TemplateAnnotationSize is the same count for a pod template, which no deployer adds to.
func TemplateAnnotationSize(template *corev1.PodTemplateSpec) Count {
	return Count{Amount: keysAndValues(template.Annotations)}
}

// annotations are those that the API server validates.
func (w *Write) annotations(method manifest.Method) map[string]string {
	annotations := w.request.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	const key = corev1.LastAppliedConfigAnnotation
	switch {
	case method == manifest.ClientSide:
		annotations[key] = w.lastApplied
	case w.deployer.Manager(method) == "kubectl" && annotations[key] != "":
		// For this manager alone the server renews a copy that it finds, or drops it if it is too large.
		annotations[key] = w.lastApplied
		if apivalidation.ValidateAnnotationsSize(annotations) != nil {
			delete(annotations, key)
		}
	}
	return annotations
}

func keysAndValues(annotations map[string]string) int64 {
	var size int64
	for key, value := range annotations {
		size += int64(len(key) + len(value))
	}
	return size
}
