package fix

import (
	"fmt"

	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/manifest"
)

// summary tells the user how to make a fix. Each field holds whole sentences. command and otherwise may be empty.
type summary struct {
	// action says what to change.
	action string
	// command says how much of the change `kubeheft fix` can write.
	command string
	// otherwise says how to make the change without `kubeheft fix`.
	otherwise string
}

func (s summary) String() string {
	return humanize.Paragraph(s.action, s.command, s.otherwise)
}

func (s summary) byHand() string {
	return humanize.Paragraph(s.action, s.otherwise)
}

// fixCommand is the quoted command that writes a fix.
func fixCommand(id manifest.FixID) string {
	return fmt.Sprintf("`kubeheft fix --only %s`", id)
}

// refactorSummary words the suggestion of a fix that rewrites objects.
type refactorSummary struct {
	id manifest.FixID
	// action is the first sentence, which says what changes in the objects.
	action string
	// setsOneField is set when a chart's value or a Kustomize patch may be enough to make the change.
	setsOneField bool
}

// forApp returns the action, with how the changed objects can reach the app's deployer.
func (r refactorSummary) forApp(app manifest.App) summary {
	s, command, postRenderer := summary{action: r.action}, fixCommand(r.id), app.Deployer.Traits().PostRenderer
	switch {
	case app.Source != manifest.Helm && postRenderer != manifest.KustomizePostRenderer && app.Path == manifest.Stdin:
		s.otherwise = fmt.Sprintf("Pipe the manifests through `kubeheft render --refactor %s -`.", r.id)
	case app.Source != manifest.Helm:
		s.command = command + " writes it, where the repository holds the manifest."
	case app.HasNoPostRenderer && r.setsOneField:
		s.command = command + " sets the chart's value for it, if it has one and the app has a values file."
	case app.HasNoPostRenderer:
		s.otherwise = "That takes a change to the chart."
	case postRenderer == manifest.KustomizePostRenderer && r.setsOneField:
		s.command = command + " sets the chart's value for it, or adds a post-renderer to the HelmRelease."
	case postRenderer == manifest.KustomizePostRenderer:
		s.otherwise = "That takes a change to the chart: Flux runs no other post-renderer than Kustomize."
	case r.setsOneField:
		s.command, s.otherwise = command+" sets the chart's value for it.", "If the chart has no such value, "+r.postRenderStep(app)
	default:
		s.otherwise = "Change the chart, or " + r.postRenderStep(app)
	}
	return s
}

// postRenderStep is the end of a sentence that says how to change a chart's objects on their way to the cluster.
func (r refactorSummary) postRenderStep(app manifest.App) string {
	switch app.Deployer.Traits().PostRenderer {
	case manifest.PluginPostRenderer:
		return fmt.Sprintf("render the app with kubeheft's Argo CD plugin, and its parameter refactor: %s.", r.id)
	case manifest.ProgramPostRenderer:
		return fmt.Sprintf("make `kubeheft render --refactor %s -` Helm's post-renderer.", r.id)
	default:
		return fmt.Sprintf("apply what `kubeheft render --refactor %s` prints.", r.id)
	}
}
