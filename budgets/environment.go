package budgets

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// variables maps names to the length of their values. Lengths are enough to
// count with, and a chain of $(VAR) that doubles at each step costs no memory.
type variables map[string]int64

// Namespace is what the containers of one namespace can draw on.
type Namespace struct {
	links, apiLinks variables
	// linksCost is kept, since thousands of containers may share the links.
	linksCost int64
	services  int
	// data holds the ConfigMaps and Secrets, as "Kind name".
	data map[string]variables
}

// NewNamespace collects the Services, ConfigMaps and Secrets among decoded objects.
func NewNamespace(objects []runtime.Object) *Namespace {
	n := &Namespace{links: variables{}, apiLinks: variables{}, data: map[string]variables{}}
	n.links.addLinks(apiService())
	n.apiLinks.addLinks(apiService())
	for _, object := range objects {
		switch object := object.(type) {
		case *corev1.Service:
			n.links.addLinks(object)
			n.services++
		case *corev1.ConfigMap:
			// The kubelet takes no variables from binaryData.
			n.data["ConfigMap "+object.Name] = lengths(object.Data)
		case *corev1.Secret:
			n.data["Secret "+object.Name] = lengths(object.Data)
		}
	}
	n.linksCost = n.links.cost()
	return n
}

func lengths[V string | []byte](data map[string]V) variables {
	sizes := make(variables, len(data))
	for key, value := range data {
		sizes[key] = int64(len(value))
	}
	return sizes
}

// environment is a container's variables, built as makeEnvironmentVariables in
// Kubernetes' pkg/kubelet builds them.
type environment struct {
	own, links variables
	// missing names the first source of a value that is not at hand.
	missing string
}

func (n *Namespace) environment(container *corev1.Container, links variables) *environment {
	env := &environment{own: variables{}, links: links}
	for _, source := range container.EnvFrom {
		var data variables
		switch {
		case source.ConfigMapRef != nil:
			data = env.lookUp(n, "ConfigMap "+source.ConfigMapRef.Name)
		case source.SecretRef != nil:
			data = env.lookUp(n, "Secret "+source.SecretRef.Name)
		}
		for key, size := range data {
			env.own[source.Prefix+key] = size
		}
	}
	for _, variable := range container.Env {
		var size int64
		switch from := variable.ValueFrom; {
		case variable.Value != "" || from == nil:
			size = env.expanded(variable.Value)
		case from.ConfigMapKeyRef != nil:
			size = env.lookUp(n, "ConfigMap "+from.ConfigMapKeyRef.Name)[from.ConfigMapKeyRef.Key]
		case from.SecretKeyRef != nil:
			size = env.lookUp(n, "Secret "+from.SecretKeyRef.Name)[from.SecretKeyRef.Key]
		default:
			env.lack(fmt.Sprintf("%s is set when the pod starts", variable.Name))
		}
		env.own[variable.Name] = size
	}
	return env
}

func (e *environment) lookUp(n *Namespace, source string) variables {
	data, held := n.data[source]
	if !held {
		e.lack(source + " is not among the objects")
	}
	return data
}

func (e *environment) lack(what string) {
	if e.missing == "" {
		e.missing = what
	}
}

// expanded is the length of text once each $(NAME) is replaced. As in the
// kubelet, $$ stands for $, and an unknown name is left as it is.
func (e *environment) expanded(text string) int64 {
	// Far past any limit, and far from overflowing a sum.
	const ceiling = 1 << 40
	var size int64
	// Looking for a bracket that is not there, again and again, would take quadratic time.
	for mayClose := true; ; {
		before, after, found := strings.Cut(text, "$")
		size += int64(len(before))
		if !found {
			return min(size, ceiling)
		}
		text = after
		size++
		if rest, escaped := strings.CutPrefix(after, "$"); escaped {
			text = rest
		} else if reference, opens := strings.CutPrefix(after, "("); opens && mayClose {
			name, rest, closes := strings.Cut(reference, ")")
			if mayClose = closes; closes {
				text = rest
				size = min(size-1+e.valueOf(name), ceiling)
			}
		}
	}
}

func (e *environment) valueOf(name string) int64 {
	if size, defined := e.own[name]; defined {
		return size
	}
	if size, defined := e.links[name]; defined {
		return size
	}
	return int64(len("$()") + len(name))
}
