// Package walk visits the parts of a typed Kubernetes object.
package walk

import (
	"fmt"
	"reflect"
	"strings"
)

// Path is where a walk has got to. It is only valid during a visit.
type Path struct {
	steps []step
}

// step is a struct's field or, with no struct, a list's index.
type step struct {
	in    reflect.Type
	index int
}

// Field is the path of a field of the visited struct, as the API server's errors write it.
func (p *Path) Field(name string) string {
	var path strings.Builder
	for _, s := range p.steps {
		if s.in == nil {
			fmt.Fprintf(&path, "[%d]", s.index)
		} else if tag, _, _ := strings.Cut(s.in.Field(s.index).Tag.Get("json"), ","); tag != "" {
			path.WriteString("." + tag)
		}
	}
	return strings.TrimPrefix(path.String()+"."+name, ".")
}

// Structs calls visit with a pointer to every struct in object, outermost
// first, and so also to those that visit adds.
func Structs(object any, visit func(part any, at *Path)) {
	new(Path).walk(reflect.ValueOf(object), visit)
}

func (p *Path) walk(value reflect.Value, visit func(any, *Path)) {
	switch {
	case value.Kind() == reflect.Pointer:
		p.walk(value.Elem(), visit)
	case value.Kind() == reflect.Slice && value.Type().Elem().Kind() == reflect.Struct:
		for i := range value.Len() {
			p.enter(step{index: i}, value.Index(i), visit)
		}
	case value.Kind() == reflect.Struct && value.CanSet():
		visit(value.Addr().Interface(), p)
		for i := range value.NumField() {
			p.enter(step{in: value.Type(), index: i}, value.Field(i), visit)
		}
	}
}

func (p *Path) enter(s step, value reflect.Value, visit func(any, *Path)) {
	p.steps = append(p.steps, s)
	p.walk(value, visit)
	p.steps = p.steps[:len(p.steps)-1]
}
