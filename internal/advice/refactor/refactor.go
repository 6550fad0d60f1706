// Package refactor rewrites an app's rendered objects so that they use less of a limit.
// A refactor is a fix that needs only the objects, so it can also run as a post-renderer.
package refactor

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/manifest"
)

// refactors lists every refactor, in the order in which they run.
// The last two decide by the objects' sizes, which the others change.
var refactors = []struct {
	id    manifest.FixID
	apply func(*editor)
}{
	{manifest.FixDisableServiceLinks, disableServiceLinks},
	{manifest.FixDisableLBNodePorts, disableLBNodePorts},
	{manifest.FixArgsToConfigMap, moveArgsToConfigMap},
	{manifest.FixEnvToConfigMap, moveEnvToConfigMap},
	{manifest.FixStripCRDDescriptions, stripCRDDescriptions},
	{manifest.FixServerSideApply, annotateForServerSideApply},
	{manifest.FixSplitConfigMap, splitConfigMaps},
}

// targetPercent is the most of a limit that a refactor lets an object use. It is below the default threshold for a warning.
const targetPercent = 75

// IDs lists the ids of the fixes that are refactors.
func IDs() []manifest.FixID {
	var ids []manifest.FixID
	for _, refactor := range refactors {
		ids = append(ids, refactor.id)
	}
	return ids
}

// Scope reports whether a refactor may change an object. A nil Scope leaves the choice to the refactor.
type Scope func(manifest.Object) bool

// Request says which refactors to apply.
type Request struct {
	// Scopes has an entry for each refactor to apply.
	Scopes map[manifest.FixID]Scope
	// Programs are the configured programs whose arguments args-to-configmap can move to a file.
	Programs []Program
	// Taken has names that a new ConfigMap must not get, beyond those of the objects that are refactored.
	Taken Names
	// CRDs, unless it is nil, saves decoding and validating the CRDs that have been measured.
	CRDs *budgets.CRDCache
}

// Change is one object that a refactor has changed or added. For an added object, Before has no JSON.
type Change struct {
	Before, After manifest.Object
}

// IsNew reports whether the object was added. An added object has the location of the object that it was made for.
func (c Change) IsNew() bool {
	return c.Before.JSON == nil
}

// Outcome is the result of Apply.
type Outcome struct {
	// Objects are all of the app's objects, changed or not.
	Objects []manifest.Object
	Changes []Change
	// Notes tell the user what a refactor left unchanged, and why.
	Notes []string
	// request is what was asked for, so that ApplyTo can do the same to what a chart renders on an upgrade.
	request Request
}

// Apply runs the requested refactors on a copy of the objects.
func Apply(app manifest.App, objects []manifest.Object, request Request) (Outcome, error) {
	e := &editor{app: app, programs: request.Programs, taken: request.Taken}
	if request.CRDs != nil {
		e.catalog = request.CRDs.NewCatalog(nil, nil, nil)
	}
	for _, original := range objects {
		e.objects = append(e.objects, &object{Object: original})
	}
	for _, refactor := range refactors {
		if scope, isRequested := request.Scopes[refactor.id]; isRequested {
			e.id, e.scope = refactor.id, scope
			refactor.apply(e)
		}
	}
	outcome := Outcome{Notes: e.notes, request: request}
	for _, o := range e.objects {
		after := o.Object
		if o.isChanged {
			encoded, err := json.Marshal(o.parsed)
			if err != nil {
				return Outcome{}, fmt.Errorf("%s: %w", o.Location, err)
			}
			after.JSON = encoded
			outcome.Changes = append(outcome.Changes, Change{Before: o.Object, After: after})
		}
		outcome.Objects = append(outcome.Objects, after)
	}
	return outcome, nil
}

// editor holds a copy of an app's objects while one refactor after another changes them.
type editor struct {
	app      manifest.App
	programs []Program
	taken    Names
	// catalog is there only to pass Request.CRDs on to budgets.NewWrite. It may be nil.
	catalog *budgets.Catalog
	objects []*object
	notes   []string

	// id and scope belong to the refactor that is running.
	id    manifest.FixID
	scope Scope
}

// isInScope reports whether the running refactor may change an object.
func (e *editor) isInScope(o *object) bool {
	return e.scope == nil || e.scope(o.Object)
}

// objectsInScope returns a new slice, so a refactor can insert objects while it loops over the result.
func (e *editor) objectsInScope() []*object {
	return slices.DeleteFunc(slices.Clone(e.objects), func(o *object) bool { return !e.isInScope(o) })
}

// notef adds a note for the user. The running refactor's id is the subject of the sentence.
func (e *editor) notef(format string, args ...any) {
	e.notes = append(e.notes, string(e.id)+" "+fmt.Sprintf(format, args...))
}

// insert adds an object at an offset from an existing one: 0 is just before it, and 1 just after it.
func (e *editor) insert(added, existing *object, offset int) {
	e.objects = slices.Insert(e.objects, slices.Index(e.objects, existing)+offset, added)
}
