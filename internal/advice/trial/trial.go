// Package trial renders and measures one app again with changed inputs, to learn what a change would do.
// The other apps of its cluster stay as they are. Both blame and fixes are built on such trials.
package trial

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/lint"
	"github.com/kubeheft/kubeheft/manifest"
)

// Environment is what all trials of one run share: the rendered apps, the policy, and access to the repository.
type Environment struct {
	Inventory manifest.Inventory
	Policy    lint.Policy
	// Render renders an app with changed inputs. It returns the app's inputs only if the variant asks for them.
	Render func(context.Context, manifest.App, variant.Variant) (manifest.Rendered, variant.Inputs, error)
	// ReadFile takes a path relative to the repository's root.
	ReadFile func(path string) ([]byte, error)
	// Committed returns the apps of git's last commit that may differ from those of the working tree. It may be nil.
	Committed func() []manifest.Rendered
}

// WithEdits returns an environment in which every render has the given edits, and then its own.
func (e Environment) WithEdits(edits variant.Edits) Environment {
	render := e.Render
	e.Render = func(ctx context.Context, app manifest.App, changes variant.Variant) (manifest.Rendered, variant.Inputs, error) {
		changes.Edits = edits.Then(changes.Edits)
		return render(ctx, app, changes)
	}
	return e
}

// Subject is the app that trials are run on, as it is before any change.
type Subject struct {
	Environment
	manifest.Rendered
	// Findings are the app's warnings and errors.
	Findings []manifest.Result
	// Neighbours are the other apps, each cut down to the objects that can affect this app's results.
	Neighbours []manifest.Rendered
	// Inputs finds the files, values and patches that the unchanged app uses. Only the first call does the work.
	Inputs func() (variant.Inputs, error)
	// Live finds what the cluster is taken to have of the app. Only the first call does the work.
	Live func() Live
	// RanOutOfTime is set once measuring a variant has timed out. Conclusions drawn from the trials may then be wrong.
	RanOutOfTime atomic.Bool
}

// NewSubject prepares trials of an app that has the given findings.
func (e Environment) NewSubject(ctx context.Context, rendered manifest.Rendered, findings []manifest.Result) *Subject {
	e.Policy.Context = ctx
	// A trial checks one app. It must not report unused configuration, show progress, or store its results as the real app's.
	e.Policy.Complete = false
	e.Policy.Shard = execution.Shard{}
	e.Policy.Progress = nil
	e.Policy.Memo = e.Policy.Memo.WithoutStore()
	s := &Subject{Environment: e, Rendered: rendered, Findings: findings, Neighbours: lint.RelevantNeighbours(rendered, e.Inventory, e.Policy)}
	s.Inputs = sync.OnceValues(func() (variant.Inputs, error) {
		_, inputs, err := s.Render(ctx, rendered.App, variant.Variant{RecordInputs: true, InputsOnly: true})
		return inputs, err
	})
	s.Live = sync.OnceValue(s.findLive)
	return s
}

// InventoryWith returns a variant of the app with the neighbours that can affect it.
func (s *Subject) InventoryWith(changed manifest.Rendered) manifest.Inventory {
	neighbours := s.Neighbours
	if lint.NeedsMoreNeighbours(s.Rendered, changed) {
		neighbours = lint.RelevantNeighbours(changed, s.Inventory, s.Policy)
	}
	return manifest.Inventory{Apps: []manifest.Rendered{changed}, Neighbours: neighbours}
}

// RenderVariant renders the app with changed inputs. If the variant does not render, the result is marked Unchecked and the error is nil.
func (s *Subject) RenderVariant(ctx context.Context, changes variant.Variant) (manifest.Rendered, error) {
	rendered, _, err := s.Render(ctx, s.App, changes)
	return rendered, err
}

// FindingsOf lists the warnings and errors of the app with the given id.
func FindingsOf(report manifest.Report, appID string) []manifest.Result {
	var findings []manifest.Result
	for i := range report.Results {
		if result := &report.Results[i]; result.App == appID && result.Severity != manifest.OK {
			findings = append(findings, *result)
		}
	}
	return findings
}

// ObjectOf finds the object that a result is about.
func ObjectOf(objects []manifest.Object, result manifest.Result) (manifest.Object, bool) {
	if i := result.ObjectIndex(objects); i >= 0 {
		return objects[i], true
	}
	return manifest.Object{}, false
}

// CountsNodePorts reports whether a result's figure is the number of NodePorts that a whole cluster needs.
// There is one such result for a cluster, on whichever Service takes the most, so a change can move it to another object or app.
func CountsNodePorts(result *manifest.Result) bool {
	return result.Unit == manifest.Ports
}
