package plan

import (
	"slices"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/declarer"
	"github.com/kubeheft/kubeheft/render/internal/worker"
)

// node is one app in one round's graph. It has nothing to do with a Kubernetes Node.
type node struct {
	// key stays the same from round to round, while the job may change.
	key         string
	job         worker.Job
	fingerprint fingerprint
	stage       stage
	// outcome is nil until the app is first rendered. It is the outcome of an earlier job unless isUpToDate is set.
	outcome    *worker.Outcome
	isUpToDate bool
	// cluster is the cluster that the app's objects go to.
	cluster clusterKey
	// notes are shown to the user with the app.
	notes []string
	// isDropped is set for a guess that does not render, and that the repository is known not to deploy. It is left out, and no unchecked app.
	isDropped bool
	// isStray is set for a declared app that none of the repository's clusters deploys. Its cluster is made up, and is not reported.
	isStray bool

	// root is set for a configured or guessed app. The fields below it are set for a declared app.
	root *root
	// parent is the app that rendered the declaration. It is nil if the repository's layout implies the declaration.
	parent *node
	// depth is the number of declared apps above this one.
	depth       int
	description declarer.Description
}

// newNode makes the node of a job, with the job's outcome if it has been rendered.
func (p *planner) newNode(key string, job worker.Job, stage stage) *node {
	n := &node{key: key, job: job, fingerprint: p.fingerprintOf(key, job), stage: stage, outcome: p.lastOutcomes[key]}
	if outcome := p.outcomes[n.fingerprint]; outcome != nil {
		n.outcome, n.isUpToDate = outcome, true
		p.lastOutcomes[key] = outcome
	} else if p.renderCounts[key] >= maxRendersPerApp {
		n.markUnchecked("what it reads keeps changing with what it renders")
	}
	return n
}

func (n *node) app() *manifest.App {
	return &n.job.App
}

// isDeclared reports whether the app comes from a declaration, and is not configured or guessed.
func (n *node) isDeclared() bool {
	return n.root == nil
}

// textBytes is 0 for a declared app, whose files are not known before it is rendered.
func (n *node) textBytes() int {
	if n.isDeclared() {
		return 0
	}
	return n.root.textBytes
}

// isGenerator reports whether the app only generates declarations, and deploys nothing itself.
func (n *node) isGenerator() bool {
	return n.description.IsGenerator
}

// isUnder reports whether another app declares this one, directly or indirectly.
func (n *node) isUnder(ancestor *node) bool {
	return n.parent != nil && (n.parent == ancestor || n.parent.isUnder(ancestor))
}

// isReported reports whether the node is an app in the inventory. It is false for an app that was never
// rendered or was dropped, for a generator that succeeded, and for a folder none of whose files is a manifest after all.
func (n *node) isReported() bool {
	if n.outcome == nil || n.isDropped {
		return false
	}
	app := n.app()
	hasNoManifest := !n.isDeclared() && app.Source == manifest.Directory && len(n.outcome.Skipped) == len(app.Files)
	return n.outcome.Rendered.Unchecked != nil || !n.isGenerator() && !hasNoManifest
}

func (n *node) objects() []manifest.Object {
	if n.outcome == nil {
		return nil
	}
	return n.outcome.Rendered.Objects
}

// declarations lists the objects by which the app deploys other apps.
func (n *node) declarations(declarers declarer.List) []manifest.Object {
	if n.outcome == nil {
		return nil
	}
	found := slices.DeleteFunc(slices.Clone(n.outcome.Generated), func(object manifest.Object) bool { return declarers.For(object.Ref) == nil })
	for _, object := range n.objects() {
		if declarers.For(object.Ref) != nil {
			found = append(found, n.withNamespace(object))
		}
	}
	return found
}

// withNamespace gives an object that has no namespace the app's, as the deployer would. A guessed app's namespace is not known.
func (n *node) withNamespace(object manifest.Object) manifest.Object {
	if object.Namespace == "" && !n.app().Guessed {
		object.Namespace = n.app().Namespace
	}
	return object
}

// markUnchecked gives up on an app that exceeds one of the planner's limits.
func (n *node) markUnchecked(reason string) {
	app := *n.app()
	n.isUpToDate = true
	n.outcome = &worker.Outcome{Rendered: manifest.Rendered{App: app, Unchecked: &manifest.Unchecked{
		Cause: manifest.Limit, Location: manifest.Location{File: app.Path}, Reason: reason, Advice: "Look for apps that declare each other without end.",
	}}}
}

// identity is equal for two declarations that are the same object, and deploy to the same cluster.
type identity struct {
	cluster               clusterKey
	kind, namespace, name string
}

// identity must only be called for a declared app.
func (n *node) identity() identity {
	declaration := n.app().Declaration
	return identity{n.cluster, declaration.Kind, n.description.IdentityNamespace, declaration.Name}
}
