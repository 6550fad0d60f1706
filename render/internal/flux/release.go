package flux

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/kubeheft/kubeheft/internal/content/placeholder"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/declarer"
	"github.com/kubeheft/kubeheft/render/internal/documents"
	"github.com/kubeheft/kubeheft/render/internal/helm"
	"github.com/kubeheft/kubeheft/render/internal/kustomize"
)

// renderRelease renders a HelmRelease as helm-controller does.
func (r *renderer) renderRelease() (manifest.Rendered, error) {
	declaration := *r.app.Declaration
	declaration.JSON = []byte(placeholder.MarkEncrypted(string(declaration.JSON)))
	var release helmRelease
	if err := declarer.Decode(r.tree, declaration, &release); err != nil {
		return manifest.Rendered{}, err
	}
	if placeholder.ContainedIn(string(release.Spec.Values)) {
		r.addMissing(cmp.Or(declaration.Estimate, "some of its values are encrypted"))
	}
	chart, err := r.resolveChart(release)
	if err != nil {
		return manifest.Rendered{}, err
	}
	r.app.Path = r.repoFolder(chart.path)
	r.tree.MarkOwned(chart.path)
	values, err := r.mergeValues(release)
	if err != nil {
		return manifest.Rendered{}, err
	}
	if release.Spec.Upgrade.PreserveValues {
		r.tree.AddNote("an upgrade also keeps the live release's values, under preserveValues, and was checked without them")
	}

	rendered, err := r.install(&release, chart, values)
	rendered.Estimate = r.describeMissing()
	if rendered.Estimate == "" {
		return rendered, err
	}
	rendered.OnDefaults = r.missesValuesFile
	if problem, failed := errors.AsType[*manifest.Unchecked](err); failed &&
		(problem.Cause == manifest.NeedsValues || r.missesValuesFile && problem.ReadsMissingValue) {
		problem.Cause = manifest.NeedsValues
		problem.Reason += " (" + rendered.Estimate + ")"
		problem.Advice = "Give that value with a targetPath, for which a placeholder is used, or accept this under unchecked in .kubeheft.yaml."
	}
	r.tree.AddNote("its results are estimates: " + rendered.Estimate)
	return rendered, err
}

// install renders the chart with the HelmRelease's values and post-renderers, and keeps the objects that are sent.
func (r *renderer) install(release *helmRelease, chart sourcedChart, values map[string]any) (manifest.Rendered, error) {
	app, spec := r.app, &release.Spec
	// The empty file records that the declaration is where the values come from.
	app.Helm.ValuesFiles = []string{r.tree.NewVirtualFile(nil, app.Declaration.Location)}
	// Placeholders and missing values cannot be expected to meet the chart's schema.
	app.Helm.SkipSchemaValidation = app.Helm.SkipSchemaValidation || len(r.missing) > 0
	rendered, err := helm.Install(r.tree, chart.path, app, helm.InstallOptions{
		Values:          values,
		DisableHooks:    spec.Install.DisableHooks && spec.Upgrade.DisableHooks,
		Defaults:        chart.defaults,
		VersionMetadata: chart.versionMetadata,
		// A pattern can keep a file in a folder that another pattern matches.
		Omits:              func(file string, isDir bool) bool { return !isDir && chart.content.omits(file) },
		SkipCRDs:           spec.Install.CRDs == "Skip" && spec.Upgrade.CRDs == "Skip",
		PostRender:         func(objects []manifest.Object) ([]manifest.Object, error) { return r.postRender(release, objects) },
		PostRenderStrategy: helm.PostRenderStrategy(spec.PostRenderStrategy),
	})
	release.keepSent(&rendered)
	return rendered, err
}

// requireUniqueNames returns the error of the post-renderer that adds helm-controller's labels to every release. It reads
// the objects with Kustomize's library, which tells them apart by name.
func requireUniqueNames(objects []manifest.Object) error {
	seen := map[manifest.Ref]bool{}
	for _, object := range objects {
		id := object.Ref
		id.Namespace = cmp.Or(id.Namespace, "default")
		problem := &manifest.Unchecked{Cause: manifest.RenderError, Location: object.Location}
		switch {
		case hasGeneratedName(object):
			problem.Reason = "Flux cannot post-render a " + id.Kind + " that has no name"
			problem.Advice = "Give it a name. If it is a hook, postRenderStrategy: nohooks in the HelmRelease also helps."
			return problem
		// Two unknown values may differ.
		case seen[id] && !placeholder.ContainedIn(id.Name+id.Namespace):
			problem.Reason = "Flux cannot post-render the chart, which renders the " + object.String() + " twice"
			problem.Advice = "Rename one. If one is a hook, postRenderStrategy: separate in the HelmRelease also helps."
			return problem
		}
		seen[id] = true
	}
	return nil
}

// hasGeneratedName reports whether an object has only a generateName, which its Ref does not tell from a name.
func hasGeneratedName(object manifest.Object) bool {
	var content struct {
		Metadata struct {
			Name string `json:"name"`
		} `json:"metadata"`
	}
	return bytes.Contains(object.JSON, []byte(`"generateName"`)) && documents.Decode(object, &content) == nil && content.Metadata.Name == ""
}

func (r *renderer) postRender(release *helmRelease, objects []manifest.Object) ([]manifest.Object, error) {
	if err := requireUniqueNames(objects); err != nil {
		return nil, err
	}
	for _, postRenderer := range release.Spec.PostRenderers {
		var err error
		objects, err = kustomize.Transform(r.tree, objects, postRenderer.Kustomize.apply)
		if err != nil {
			return nil, err
		}
	}
	return release.Spec.addCommonMetadata(objects)
}
