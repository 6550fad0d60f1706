package lint

import (
	"cmp"
	"context"
	"path"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/internal/nodes/schedule"
	"github.com/kubeheft/kubeheft/manifest"
)

// DefaultWarnAt is the share of a limit, in percent, from which a figure is a warning.
const DefaultWarnAt = manifest.DefaultWarnAt

// Policy holds a team's budgets, ignores and thresholds, and the settings of one check.
type Policy struct {
	// WarnAt is the share of a limit, in percent, from which a figure is a warning. Zero means DefaultWarnAt.
	WarnAt   float64
	Budgets  []Budget
	Ignores  []Ignore
	Accepted []Acceptance
	// FieldLimits select the field limits that the team has written, so that one which measures nothing can be reported as unused.
	// The limits themselves are in each app's cluster.
	FieldLimits []Selector
	// Clusters hold each cluster's nodes and the pods that run on them, by the cluster's name. They can be
	// reused for any number of checks. Their type is internal, so they can only come from kubeheft's configuration.
	Clusters map[string]*schedule.Cluster
	// Live are the apps as the clusters have them now. Each object of a checked app is also judged as a write over the live object
	// of its name, in the app with the same id or in any app of a shared cluster. [Diff] sets Live from its base.
	Live []manifest.Rendered
	// Complete is set when the check includes every app that the policy was written for.
	// Only then is a budget or an ignore that matches nothing reported as unused.
	Complete bool
	// Timeout limits the time for measuring one app, and the time for the cluster-wide rules of one cluster. Zero means no limit.
	// An app that takes longer is unchecked. Its work stops at the next rule, container or workload.
	Timeout time.Duration
	// Context, unless it is nil, stops the check when it ends. The apps that are left are then unchecked, as after a timeout.
	Context context.Context

	// Shard, Memo and Progress are for kubeheft's own commands, and may be left empty. Shard limits the report to
	// a part of the apps, Memo caches measurements, and Progress counts the objects that have been measured.
	Shard    execution.Shard
	Memo     *Memo
	Progress *execution.Progress
}

func (p Policy) context() context.Context {
	return cmp.Or(p.Context, context.Background())
}

// Selector picks results. A field that is empty matches anything.
type Selector struct {
	Rule string
	// FieldLimit is the name of a [manifest.FieldLimit].
	FieldLimit string
	// App is a glob for an app's id, the last path element of that id, or its path.
	App string
	// Object is a glob for Kind/name or Kind/namespace/name.
	Object string
	// Location is where the budget or the ignore is written in the configuration.
	Location manifest.Location
}

// Budget is a team's own limit. It applies where it is lower than the cluster's.
type Budget struct {
	Selector
	Max int64
}

// Ignore silences warnings and errors.
type Ignore struct {
	Selector
}

// Acceptance lets apps be unchecked without failing the run. An empty Cause accepts every cause.
type Acceptance struct {
	// App is a glob, as in a Selector.
	App   string
	Cause manifest.Cause
}

func (s Selector) matches(m *measurement) bool {
	return (s.Rule == "" || s.Rule == m.Rule) && matchesApp(s.App, m.app) &&
		(s.FieldLimit == "" || isOfFieldLimit(&m.Result, s.FieldLimit)) &&
		(s.Object == "" || matchesObject(s.Object, m.Object) || matchesObject(s.Object, m.Owner) || matchesQuotaResource(s.Object, m))
}

func matchesApp(pattern string, app *manifest.App) bool {
	return pattern == "" || matchesAny(pattern, app.ID, app.Path, path.Base(app.ID))
}

func matchesObject(pattern string, ref *manifest.Ref) bool {
	return ref != nil && matchesAny(pattern, ref.Kind+"/"+ref.Name, path.Join(ref.Kind, ref.Namespace, ref.Name))
}

func matchesAny(pattern string, names ...string) bool {
	return pattern == "*" || slices.ContainsFunc(names, func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}

func (p Policy) accepts(status manifest.AppStatus) bool {
	return status.Unchecked != nil && slices.ContainsFunc(p.Accepted, func(a Acceptance) bool {
		return matchesApp(a.App, &status.App) && (a.Cause == "" || a.Cause == status.Unchecked.Cause)
	})
}
