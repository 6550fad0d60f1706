package lint

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/internal/execution"
)

// containerExec is a container of a workload, with the size of its arguments and environment.
type containerExec struct {
	appObject
	container string
	budgets.Exec
}

// containerExecs measures each Linux container among the objects of one cluster.
func containerExecs(ctx context.Context, objects []appObject) []containerExec {
	objectsByNamespace := map[string][]runtime.Object{}
	// A checked app can break a neighbour's container, in a namespace where that app has a Service, a ConfigMap or a Secret.
	isAffected := map[string]bool{}
	for _, o := range objects {
		switch o.decoded.(type) {
		case *corev1.Service, *corev1.ConfigMap, *corev1.Secret:
			isAffected[o.ref.Namespace] = isAffected[o.ref.Namespace] || !o.isNeighbour
		}
		// A test or deletion hook's Service does not count. Its ConfigMaps and Secrets do, since they exist while the hook runs.
		if _, isService := o.decoded.(*corev1.Service); o.isLasting || !isService {
			objectsByNamespace[o.ref.Namespace] = append(objectsByNamespace[o.ref.Namespace], o.decoded)
		}
	}
	namespaces := map[string]*budgets.Namespace{}

	var execs []containerExec
	for _, o := range objects {
		template, _ := budgets.PodTemplate(o.decoded)
		if template == nil || o.isNeighbour && !isAffected[o.ref.Namespace] || runsOnWindows(&template.Spec) {
			continue
		}
		name := o.ref.Namespace
		if namespaces[name] == nil {
			namespaces[name] = budgets.NewNamespace(objectsByNamespace[name]).WithContext(ctx)
		}
		for container := range execution.While(ctx, slices.Concat(template.Spec.InitContainers, template.Spec.Containers)) {
			execs = append(execs, containerExec{o, container.Name, budgets.ExecSize(&template.Spec, &container, namespaces[name])})
		}
	}
	return execs
}

func runsOnWindows(pod *corev1.PodSpec) bool {
	return pod.OS != nil && pod.OS.Name == corev1.Windows || pod.NodeSelector[corev1.LabelOSStable] == string(corev1.Windows)
}
