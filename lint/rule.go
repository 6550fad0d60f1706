// Package lint measures rendered apps with each rule, and compares the figures with limits, budgets and ignores.
// [Check] does that for one version of a repository, and [Diff] compares two versions.
//
// To add a rule, write its count in package budgets and its [Rule] in a file rule_NAME.go, add it to allRules, and run `make docs`.
package lint

import (
	"slices"

	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/lint/internal/contributors"
	"github.com/kubeheft/kubeheft/manifest"
)

// Rule is one check, with everything that kubeheft knows about it: its manual, how it measures, and what may help.
// A rule only measures. [Check] compares the figures with limits, budgets and ignores.
type Rule struct {
	ID string
	// Title says in a few words what is measured.
	Title string
	// Manual is the rule's page, in Markdown that reads as plain text too.
	Manual string
	// Unit is what the rule counts. It is empty if the rule counts nothing, or if each result has a unit of its own.
	Unit manifest.Unit
	// TakesBudget is set when the rule measures an amount, which a team can cap.
	TakesBudget bool
	// Fixes are the changes to an app that may help. [manifest.FixRaiseLimit] is never listed: see [Rule.RaiseLimit].
	Fixes []manifest.FixID

	// MeasuresSharedResource is set when the apps of a cluster compete for what the rule measures, such as NodePorts.
	// Which app gets the error then depends on which apps are checked together.
	MeasuresSharedResource bool
	// MeasuresProcess is set when the figure is about what a container's process is started with.
	// Its bytes can come from other objects than the workload: ConfigMaps, Secrets and Services.
	MeasuresProcess bool
	// IncludesManagedFields is set when the figure includes the object's managedFields, which server-side apply always stores.
	IncludesManagedFields bool
	// findsConflicts is set when a result is about two objects that claim the same thing, and is reported on whichever comes later.
	findsConflicts bool

	// The next functions measure. They differ in how much they see at once, and a rule sets only those that it needs.

	// ofObject sees one object. Its measurements are cached, as are those of ofRelease.
	ofObject func(appObject, *budgets.Write) ([]measurement, error)
	// ofUpdate sees the write of one object over a live one, if the request, its method or its field manager has changed.
	// A result is kept only if it is worse than that of ofObject with the same Aspect, and is a warning at most if a deployer is assumed.
	ofUpdate func(appObject, *budgets.Update) ([]measurement, error)
	// ofRelease sees an app whose deployer stores a Helm release.
	ofRelease func(*manifest.Rendered) ([]measurement, error)
	// ofApp sees all objects of one app.
	ofApp func([]appObject) []measurement
	// ofCluster sees the objects of all apps that share a cluster, and the Services in the cluster's snapshot.
	ofCluster func([]appObject) []measurement
	// ofContainer sees what one container is started with, which other apps of its cluster can add to.
	ofContainer func(containerExec) measurement
	// ofNamespace sees a namespace of a cluster that has a ResourceQuota or a LimitRange.
	ofNamespace func(*limitedNamespace) []measurement
	// ofServiceUpgrade sees the live and the new Services of a cluster in which one has changed. A result is kept only if it is worse than that of ofCluster.
	ofServiceUpgrade func(*serviceUpgrade) []measurement
	// ofNodes sees the workloads of a cluster whose nodes are known.
	ofNodes func(*clusterWorkloads) []measurement
	// ofNodeSetup sees a configuration of kind, or of the kubelet and containerd.
	ofNodeSetup func(*manifest.NodeSetup) []measurement

	// isTriggeredBy reports whether an update brings about what a warning of the phase Upgrade predicts. [Diff] then makes it an error.
	isTriggeredBy func(manifest.Result, *budgets.Update) bool

	// contributors breaks a result's figure down into its parts. It is nil if the figure has none.
	contributors contributors.Func
	// contributorsReadJSON is set when contributors mostly does without the decoded object.
	contributorsReadJSON bool
	// raiseLimit says how to raise the rule's limit, or why that is impossible. It is nil if there is nothing to say.
	raiseLimit func(usedRange, manifest.Limits) RaisedLimit
}

// allRules is in the order of the manual, and of an app's results.
var allRules = []Rule{
	helmRelease,
	annotationSize,
	etcdRequest,
	apiRequest,
	dataSize,
	nodePortCapacity,
	nodePortRange,
	nodePortConflict,
	execSize,
	execString,
	nameLength,
	invalidObject,
	schemaLimit,
	fieldLimit,
	celCost,
	apiVersion,
	podSecurity,
	resourceQuota,
	limitRange,
	immutableField,
	nodePlacement,
	nodeResources,
	nodeInotify,
	cgroupDriver,
	unusedConfig,
}

// Rules lists every rule, in the order of the manual and of an app's results.
func Rules() []Rule {
	return slices.Clone(allRules)
}

// RuleByID returns the rule with the given id, or the zero Rule if there is none.
func RuleByID(id string) Rule {
	for i := range allRules {
		if allRules[i].ID == id {
			return allRules[i]
		}
	}
	return Rule{}
}
