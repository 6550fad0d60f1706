package render

import (
	"cmp"
	"errors"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/directory"
	"github.com/kubeheft/kubeheft/render/internal/files"
	"github.com/kubeheft/kubeheft/render/internal/helm"
	"github.com/kubeheft/kubeheft/render/internal/kustomize"
	"github.com/kubeheft/kubeheft/render/internal/worker"
)

// ServeIfWorker does not return if this process was started as a worker.
func ServeIfWorker() {
	if worker.IsWorker() {
		worker.Serve(runJob)
	}
}

// runJob renders one app. It runs in a worker.
func runJob(job worker.Job) worker.Outcome {
	app := job.App
	outcome := worker.Outcome{Rendered: manifest.Rendered{App: app}}
	var err error
	switch {
	case app.Source == manifest.Helm:
		outcome.Rendered, err = helm.Render(&job.Tree, app)
	case app.Helm.HasValues() && job.Tree.IsDir(app.Path):
		err = errors.New("the app has values, and this is not a chart")
	case app.Source == manifest.Kustomize:
		outcome.Rendered.Objects, err = kustomize.Render(&job.Tree, app.Path)
	default:
		outcome.Rendered.Objects, outcome.Skipped, err = directory.Render(&job.Tree, app)
	}
	if err != nil {
		return worker.Outcome{Rendered: manifest.Rendered{App: app, Unchecked: asUnchecked(app, err)}}
	}
	return outcome
}

func asUnchecked(app manifest.App, err error) *manifest.Unchecked {
	if unreadable, ok := errors.AsType[*files.Error](err); ok {
		return unreadable.Unchecked()
	}
	unchecked, ok := errors.AsType[*manifest.Unchecked](err)
	if !ok {
		unchecked = &manifest.Unchecked{Cause: manifest.RenderError, Reason: err.Error(), Advice: "Correct the app's files, or its entry in .kubeheft.yaml."}
	}
	unchecked.Location.File = cmp.Or(unchecked.Location.File, app.Path)
	return unchecked
}
