package plan

import (
	"slices"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/argocd"
	"github.com/kubeheft/kubeheft/render/internal/flux"
	"github.com/kubeheft/kubeheft/render/internal/worker"
)

// node is an app as one round describes it.
type node struct {
	// key stays the same from round to round, while the description may change.
	key   string
	job   worker.Job
	print fingerprint
	turn  turn
	// outcome is nil until it is first rendered, and is that of an earlier description unless isCurrent.
	outcome   *worker.Outcome
	isCurrent bool

	// A node is a root's own, or else is declared in what its parent renders.
	root   *root
	parent *node
	depth  int
	// site is the cluster that its objects go to.
	site site
	// isIncomplete is set when it names an object that has not turned up.
	isIncomplete bool
	notes        []string
}

func (n *node) app() *manifest.App {
	return &n.job.App
}

func (n *node) isSet() bool {
	return n.app().Declaration != nil && argocd.IsSet(*n.app().Declaration)
}

func (n *node) objects() []manifest.Object {
	if n.outcome == nil {
		return nil
	}
	return n.outcome.Rendered.Objects
}

// declarations are the objects by which the app deploys others.
func (n *node) declarations() []manifest.Object {
	if n.outcome == nil {
		return nil
	}
	found := slices.Clone(n.outcome.Generated)
	for _, object := range n.objects() {
		if argocd.Declares(object) || flux.Declares(object) {
			found = append(found, n.placed(object))
		}
	}
	return found
}

// placed gives one of the app's objects the namespace that its deployer would, unless that is a guess.
func (n *node) placed(object manifest.Object) manifest.Object {
	if object.Namespace == "" && !n.app().Guessed {
		object.Namespace = n.app().Namespace
	}
	return object
}

func (n *node) giveUp(reason string) {
	app := *n.app()
	n.isCurrent, n.outcome = true, &worker.Outcome{Rendered: manifest.Rendered{App: app, Unchecked: &manifest.Unchecked{
		Cause: manifest.Limit, Location: manifest.Location{File: app.Path}, Reason: reason, Advice: "Look for apps that declare each other without end.",
	}}}
}

// identity is what makes two declarations the same object.
type identity struct {
	site                  site
	kind, namespace, name string
}

func (n *node) identity() identity {
	declaration := n.app().Declaration
	if argocd.Declares(*declaration) && (declaration.Namespace == "" || declaration.Namespace == "argocd" || n.parent != nil && declaration.Namespace == n.parent.app().Namespace) {
		// Most Applications are in Argo CD's own namespace, which their files need not name.
		return identity{n.site, declaration.Kind, "", declaration.Name}
	}
	return identity{n.site, declaration.Kind, declaration.Namespace, declaration.Name}
}
