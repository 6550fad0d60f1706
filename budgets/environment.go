package budgets

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubeheft/kubeheft/internal/execution"
)

// valueLengths maps the names of environment variables, or the keys of a ConfigMap or Secret, to the lengths of their
// values. Only lengths are kept, so a chain of $(VAR) references that doubles at each step takes no memory.
type valueLengths map[string]int64

// Namespace holds the sources of environment variables for the containers of one namespace.
type Namespace struct {
	// serviceLinks are the variables that the kubelet makes for the namespace's Services and the API server's Service.
	// apiServiceLinks are only those of the API server's, which a pod gets even with enableServiceLinks: false.
	serviceLinks, apiServiceLinks valueLengths
	// serviceLinksSize caches serviceLinks.execSize(), since thousands of containers may need it.
	serviceLinksSize int64
	// services is the number of the namespace's Services that have links.
	services int
	// data holds the ConfigMaps and Secrets, under keys such as "Secret tls".
	data map[string]valueLengths
	ctx  context.Context
}

// WithContext returns a namespace in which measuring a container stops once ctx ends. The figures are then too low.
func (n *Namespace) WithContext(ctx context.Context) *Namespace {
	copied := *n
	copied.ctx = ctx
	return &copied
}

// NewNamespace collects the Services, ConfigMaps and Secrets among decoded objects.
func NewNamespace(objects []runtime.Object) *Namespace {
	n := &Namespace{serviceLinks: valueLengths{}, apiServiceLinks: valueLengths{}, data: map[string]valueLengths{}}
	n.serviceLinks.addServiceLinks(apiService())
	n.apiServiceLinks.addServiceLinks(apiService())
	for _, object := range objects {
		switch object := object.(type) {
		case *corev1.Service:
			n.serviceLinks.addServiceLinks(object)
			if isLinked(object) {
				n.services++
			}
		case *corev1.ConfigMap:
			// The kubelet takes no variables from binaryData.
			n.data["ConfigMap "+object.Name] = lengthsOf(object.Data)
		case *corev1.Secret:
			n.data["Secret "+object.Name] = lengthsOf(object.Data)
		}
	}
	n.serviceLinksSize = n.serviceLinks.execSize()
	return n
}

func lengthsOf[V string | []byte](data map[string]V) valueLengths {
	sizes := make(valueLengths, len(data))
	for key, value := range data {
		sizes[key] = int64(len(value))
	}
	return sizes
}

// environment is one container's environment variables.
type environment struct {
	// declared are the variables from the container's env and envFrom. They override serviceLinks.
	declared, serviceLinks valueLengths
	// missing describes the first value whose length is unknown. It is empty if all are known.
	missing string
}

// environment builds a container's variables. It mirrors makeEnvironmentVariables in Kubernetes' pkg/kubelet.
func (n *Namespace) environment(container *corev1.Container, serviceLinks valueLengths) *environment {
	env := &environment{declared: valueLengths{}, serviceLinks: serviceLinks}
	// Each source may have thousands of keys, and a container may name one any number of times.
	for source := range execution.While(cmp.Or(n.ctx, context.Background()), container.EnvFrom) {
		var data valueLengths
		switch {
		case source.ConfigMapRef != nil:
			data = env.lookUp(n, "ConfigMap "+source.ConfigMapRef.Name)
		case source.SecretRef != nil:
			data = env.lookUp(n, "Secret "+source.SecretRef.Name)
		}
		for key, size := range data {
			env.declared[source.Prefix+key] = size
		}
	}
	for _, variable := range container.Env {
		var size int64
		switch from := variable.ValueFrom; {
		case variable.Value != "" || from == nil:
			size = env.expandedLength(variable.Value)
		case from.ConfigMapKeyRef != nil:
			size = env.lookUp(n, "ConfigMap "+from.ConfigMapKeyRef.Name)[from.ConfigMapKeyRef.Key]
		case from.SecretKeyRef != nil:
			size = env.lookUp(n, "Secret "+from.SecretKeyRef.Name)[from.SecretKeyRef.Key]
		default:
			env.noteMissing(fmt.Sprintf("%s is set when the pod starts", variable.Name))
		}
		env.declared[variable.Name] = size
	}
	return env
}

// lookUp returns the data of a ConfigMap or Secret, and notes it as missing if the namespace does not have it.
func (e *environment) lookUp(n *Namespace, source string) valueLengths {
	data, found := n.data[source]
	if !found {
		e.noteMissing(source + " is not among the objects")
	}
	return data
}

func (e *environment) noteMissing(description string) {
	if e.missing == "" {
		e.missing = description
	}
}

// expandedLength returns the length of text once each $(NAME) is replaced. $$ stands for $, and a reference that is not
// closed or names no variable is left as it is. It mirrors Expand in Kubernetes' third_party/forked/golang/expansion.
func (e *environment) expandedLength(text string) int64 {
	// The result is capped far above any limit, and far below where a sum would overflow.
	const ceiling = 1 << 40
	var size int64
	// No reference closes after the last ")". Searching for one at every "$(" would take quadratic time.
	hasClosingBracket := true
	for {
		before, after, found := strings.Cut(text, "$")
		size += int64(len(before))
		if !found {
			return min(size, ceiling)
		}
		text = after
		size++
		if rest, escaped := strings.CutPrefix(after, "$"); escaped {
			text = rest
		} else if reference, opens := strings.CutPrefix(after, "("); opens && hasClosingBracket {
			name, rest, closes := strings.Cut(reference, ")")
			hasClosingBracket = closes
			if closes {
				text = rest
				// The "$" was counted above, and is replaced with the rest of the reference.
				size = min(size-1+e.referenceLength(name), ceiling)
			}
		}
	}
}

// referenceLength returns the length of what $(name) expands to. It mirrors MappingFuncFor in Kubernetes'
// third_party/forked/golang/expansion.
func (e *environment) referenceLength(name string) int64 {
	if size, defined := e.declared[name]; defined {
		return size
	}
	if size, defined := e.serviceLinks[name]; defined {
		return size
	}
	return int64(len("$()") + len(name))
}
