package manifest

// Rendered is an app with the output of rendering it.
type Rendered struct {
	App     App
	Objects []Object
	// Release is Helm's release record as JSON. It is nil unless the deployer stores one.
	Release []byte
	// ReleaseEstimate says why Release is only close to what the deployer stores. It is empty if the deployer's traits say all.
	ReleaseEstimate string
	// ReleaseAdvice says how to make Release smaller. It is empty if the usual ways work.
	ReleaseAdvice string
	// Bundle is set for one of the apps that Fleet deploys from a bundle.
	Bundle *Bundle
	// ChartName is the name in the Chart.yaml of the release. It is empty if Release is nil.
	ChartName string
	// RepeatedKeys are the YAML keys that a chart's output has twice. They are looked for only if the deployer refuses them.
	RepeatedKeys []RepeatedKey
	// Upgrade is nil unless the deployer upgrades a release, and the chart renders differently then.
	Upgrade *ChartUpgrade
	// Phase is the deploy that Objects and Release are of. Only [Rendered.AsUpgrade] sets it.
	Phase Phase
	// Estimate names an input that was not available, which makes all figures of the app estimates. It is empty if there is none.
	Estimate string
	// OnDefaults is set when that input is a whole set of values, so that the chart's defaults were used in its place.
	OnDefaults bool
	// Remotes are the charts, repositories and files that were fetched for the app.
	Remotes []Resolved
	// Notes tell the user where the render differs from what was asked for.
	Notes []string
	// Unchecked is set, and Objects empty, when the app could not be rendered.
	Unchecked *Unchecked
}

// RepeatedKey is a key that one mapping of a rendered object has twice.
type RepeatedKey struct {
	// Object, Location and Role are those of the rendered object.
	Object   Ref
	Location Location
	Role     Role
	// Field leads to the key, as in a Result.
	Field []string
	// FirstLine and Line are the lines of the two in the object's rendered text.
	FirstLine, Line int
}

// Cause is the class of reason for which an app was not checked.
type Cause string

// The causes of an unchecked app.
const (
	RenderError Cause = "render-error"
	NeedsValues Cause = "needs-values"
	NotCached   Cause = "not-cached"
	FetchFailed Cause = "fetch-failed"
	Auth        Cause = "auth"
	Plugin      Cause = "plugin"
	// Limit means that the app exceeded one of kubeheft's own limits, such as the timeout. It is not about a cluster's limits.
	Limit Cause = "limit"
	// Unsupported is for a known kind of source that kubeheft does not render.
	Unsupported Cause = "unsupported"
)

// Causes lists every cause.
func Causes() []Cause {
	return []Cause{RenderError, NeedsValues, NotCached, FetchFailed, Auth, Plugin, Limit, Unsupported}
}

// Unchecked is the error that keeps an app from being checked.
type Unchecked struct {
	Cause    Cause
	Location Location
	Reason   string
	// Advice says what to do about it.
	Advice string
	// Remote is set when the problem is that a remote source could not be fetched. Its URL has no credentials.
	Remote Remote
	// FileTooLarge is set when Helm refuses a chart because of the size of the file at Location.
	FileTooLarge bool
	// ReadsMissingValue is set when a template fails on a value that is not there. The template may be wrong, or the values incomplete.
	ReadsMissingValue bool
}

func (u *Unchecked) Error() string {
	if u.Location.File == "" {
		return u.Reason
	}
	return u.Location.String() + ": " + u.Reason
}

// Skipped is a file or folder that was seen and not taken for an app.
type Skipped struct {
	Path   string
	Reason string
}

// Inventory is everything that one run found and rendered.
type Inventory struct {
	Apps []Rendered
	// Neighbours are apps that the user did not ask to check, and that share a cluster with one of Apps.
	// They count towards the cluster's totals, and get results only where one of Apps breaks them.
	Neighbours []Rendered
	// NodeSetups are the configurations of kind, the kubelet and containerd among the checked paths.
	NodeSetups []NodeSetup
	Skipped    []Skipped
	// HasAppsInOtherShards is set when Skipped lists an app that was left to another shard of the run.
	HasAppsInOtherShards bool
	// UnreadValues are values files that no app reads. Coverage has them too.
	UnreadValues []string
	Coverage     Coverage
	// NoteTopics maps the text of a note to its topic, such as "unknown clusters", if it has one. Reports fold the notes of one topic.
	NoteTopics map[string]string
}
