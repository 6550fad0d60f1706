package manifest

import (
	"fmt"
	"strings"
)

// Ref names a Kubernetes object.
type Ref struct {
	APIVersion string
	Kind       string
	Namespace  string
	Name       string
}

// Group is the object's API group, which is empty for the core kinds.
func (r Ref) Group() string {
	group, _, versioned := strings.Cut(r.APIVersion, "/")
	if !versioned {
		return ""
	}
	return group
}

func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// Location is a place in a file. Line starts at 1, and is 0 when unknown.
type Location struct {
	File string
	Line int
}

func (l Location) String() string {
	if l.Line == 0 {
		return l.File
	}
	return fmt.Sprintf("%s:%d", l.File, l.Line)
}

// Role tells the parts of a chart apart, since Helm treats each in its own way.
type Role string

// The roles of an object. Everything that is not from a chart is Regular.
const (
	Regular Role = ""
	Hook    Role = "hook"
	// ChartCRD is an object from a chart's crds/ folder.
	ChartCRD Role = "crd"
)

// Object is one Kubernetes object as its source renders it, before a deployer
// adds to it. Its Namespace is empty unless the source names one.
type Object struct {
	Ref
	Location Location
	Role     Role
	JSON     []byte
	// Estimate says what the object has a placeholder for, if anything.
	Estimate string
}

// TruncatedName is the length from which a name may be one that a template cut
// short. Charts cut at 63, or at 52 for a CronJob, and then drop a last dash.
const TruncatedName = 50
