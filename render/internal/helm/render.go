// Package helm renders charts with Helm's own loader, values and engine.
package helm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/files"
)

// InstallOptions are what Argo CD, Flux and Kustomize can ask for beyond Helm's flags. None is needed to say that
// source-controller has packed the chart: the deployer Flux implies that.
type InstallOptions struct {
	// Defaults are values files that are merged and then replace the chart's values.yaml, as Flux's valuesFiles are.
	Defaults []string
	// Values are merged over the app's own. Unlike those of a file, they can hold integers, which a template prints in full.
	Values map[string]any
	// DisableHooks records the hooks in the release as never run.
	DisableHooks bool
	// SkipCRDs leaves out the objects in crds/.
	SkipCRDs bool
	// TemplateOnly is for a caller that runs `helm template` whatever the deployer, so that the chart never sees an upgrade.
	TemplateOnly bool
	// PostRender changes the objects that are not from crds/. PostRenderStrategy says whether it gets the hooks, and in
	// which call. The release then stores the objects written afresh, as it does under Flux with no PostRender too.
	// Each object has an annotation that names its template, as under Helm 4, and it is removed afterwards.
	PostRender         func([]manifest.Object) ([]manifest.Object, error)
	PostRenderStrategy PostRenderStrategy
	// VersionMetadata, unless it is empty, becomes the build metadata of the chart's version: the part after "+".
	VersionMetadata string
	// Omits, unless it is nil, reports the files and folders that the chart's source lacks, by their paths in the tree.
	// It is asked about the chart's folder and those of its file:// dependencies, and not about what an archive holds.
	Omits func(path string, isDir bool) bool
}

// Render renders the chart of an app that is named in .kubeheft.yaml or was found by its Chart.yaml ("guessed"). If a
// guessed chart does not render with its default values, each ci/*-values.yaml is tried. The app in the result has its
// release name filled in.
func Render(tree *files.Tree, app manifest.App) (manifest.Rendered, error) {
	source := app.Path
	if remote := app.Helm.Remote; remote != nil {
		if err := LogValuesFiles(tree, app.Helm.ValuesFiles); err != nil {
			return manifest.Rendered{}, err
		}
		var err error
		if source, err = tree.RequireRemote(ChartRemote(remote.Repo, remote.Chart, remote.Version), manifest.Location{File: app.Path}); err != nil {
			return manifest.Rendered{}, err
		}
	}
	rendered, err := Install(tree, source, app, InstallOptions{})
	unchecked, failed := errors.AsType[*manifest.Unchecked](err)
	if !failed || !app.Guessed || app.Helm.HasValues() || unchecked.Cause != manifest.RenderError && unchecked.Cause != manifest.NeedsValues {
		return rendered, err
	}
	for _, values := range ciValuesFiles(tree, app.Path) {
		app.Helm.ValuesFiles = []string{values}
		if rendered, err := Install(tree, source, app, InstallOptions{}); err == nil {
			rendered.Notes = append(rendered.Notes, "its default values do not render, so it was checked with "+values)
			return rendered, nil
		}
	}
	return rendered, err
}

// LogValuesFiles reads the local values files and returns the first error. It is called before their chart is fetched,
// so that the tree's log ties them to the app even if the fetch fails.
func LogValuesFiles(tree *files.Tree, valuesFiles []string) error {
	var firstErr error
	for _, file := range valuesFiles {
		if !IsURL(file) {
			_, err := tree.ReadValues(file)
			firstErr = cmp.Or(firstErr, err)
		}
	}
	return firstErr
}

// ciValuesFiles lists the values files that Helm's chart-testing tool would install the chart with.
func ciValuesFiles(tree *files.Tree, dir string) []string {
	entries, _ := tree.ReadDir(path.Join(dir, "ci"))
	var found []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), "-values.yaml") {
			found = append(found, path.Join(dir, "ci", entry.Name()))
		}
	}
	return found
}

// install renders the chart at source, which sees baseAPIs and the cluster's own in .Capabilities.APIVersions. It
// follows Install.Run in Helm's pkg/action, up to where that needs a cluster.
// If the deployer upgrades the release and the chart can tell, it renders the first upgrade too.
func install(tree *files.Tree, source string, app manifest.App, options InstallOptions, baseAPIs []string) (manifest.Rendered, error) {
	tree.MarkOwned(source)
	r := &chartRender{tree: tree, charts: newChartLoader(tree, app, options), library: libraryFor(app), app: app, options: options, baseAPIs: baseAPIs}
	if err := r.load(source); err != nil {
		return manifest.Rendered{}, err
	}
	first, err := r.prepare()
	if err != nil {
		return manifest.Rendered{}, err
	}
	// A post-renderer reads files too, and may stop early if it gets no objects.
	if tree.InputsOnly && options.PostRender == nil {
		return manifest.Rendered{App: r.app}, nil
	}
	seesUpgrade := app.Deployer.StoresRelease() && !options.TemplateOnly && readsRevision(r.root, first.values)
	texts, err := first.render(false)
	if err != nil {
		return manifest.Rendered{}, r.sources.templateError(err)
	}
	rendered, err := r.output(texts, firstInstall)
	if err == nil && seesUpgrade {
		r.addUpgrade(&rendered, texts)
	}
	return rendered, err
}

// chartRender is a chart with all that it is rendered from.
type chartRender struct {
	tree     *files.Tree
	charts   *chartLoader
	library  library
	app      manifest.App
	options  InstallOptions
	baseAPIs []string

	// root and userValues are set by load, and sources by prepare.
	root       *chart.Chart
	userValues map[string]any
	sources    templateFiles
}

// load reads the user's values and the chart, makes the changes that the options ask for, and names the release.
func (r *chartRender) load(source string) (err error) {
	if r.userValues, err = readUserValues(r.library, r.tree, r.app.Helm); err != nil {
		return err
	}
	// A render changes its values, and a chart may be rendered twice.
	MergeValues(r.userValues, runtime.DeepCopyJSON(r.options.Values))
	if r.root, err = r.charts.load(source, nil); err != nil {
		return err
	}
	if err := replaceDefaults(r.tree, r.root, r.options.Defaults); err != nil {
		return err
	}
	if metadata := r.options.VersionMetadata; metadata != "" {
		// The loader has accepted the version.
		version, err := semver.MustParse(r.root.Metadata.Version).SetMetadata(metadata)
		if err != nil {
			return fmt.Errorf("the chart's version cannot end in +%s: %w", metadata, err)
		}
		r.root.Metadata.Version = version.String()
	}
	if r.app.Helm.ReleaseName == "" {
		r.app.Helm.ReleaseName = releaseName(r.app, r.root)
	}
	if r.tree.EditValues != nil {
		return r.tree.EditValues(r.userValues, r.root.Values)
	}
	return nil
}

// prepare checks that the chart can be installed, enables and disables subcharts, and validates the values. It returns
// the first revision.
func (r *chartRender) prepare() (first revision, err error) {
	chartFile, metadata := r.charts.originOf(r.root).locate(ChartFile, 0).File, r.root.Metadata
	// Flux loads every chart as one of apiVersion v2.
	if !r.library.installsAPIVersion(metadata.APIVersion) && !r.app.Deployer.Traits().FluxControllers {
		return first, chartError(chartFile, fmt.Sprintf("Helm 4 cannot install a chart with apiVersion %q", metadata.APIVersion), "Set its apiVersion to v2.")
	}
	if metadata.Type == "library" {
		return first, chartError(chartFile, "a library chart cannot be installed", "Check a chart that uses it.")
	}
	if r.root, err = r.library.processDependencies(r.root, r.userValues); err != nil {
		return first, chartError(chartFile, err.Error(), "Correct the values of the subchart.")
	}
	if err := r.charts.requireEnabledStubs(r.root); err != nil {
		return first, err
	}
	r.sources = r.charts.templatesOf(r.root)
	version, err := common.ParseKubeVersion(r.app.Cluster.KubeVersion)
	if err != nil {
		return first, err
	}
	if want := metadata.KubeVersion; want != "" && !chartutil.IsCompatibleRange(want, version.String()) {
		return first, chartError(chartFile,
			fmt.Sprintf("the chart requires kubeVersion %s, and was rendered for Kubernetes %s", want, version),
			"Give your cluster's version with --kube-version, or as kubeVersion in .kubeheft.yaml.")
	}
	if first, err = r.newRevision(firstInstall); err != nil {
		return first, chartError(chartFile, err.Error(), "Correct the values.")
	}
	if r.app.Helm.SkipSchemaValidation {
		return first, nil
	}
	return first, r.charts.validate(r.root, first.values, nil)
}

// newRevision gives the chart the .Capabilities of `helm template`, plus the cluster's version and API versions.
func (r *chartRender) newRevision(number int) (revision, error) {
	options := common.ReleaseOptions{
		Name: r.app.Helm.ReleaseName, Namespace: cmp.Or(r.app.Namespace, "default"),
		Revision: number, IsInstall: number == firstInstall, IsUpgrade: number != firstInstall,
	}
	return r.library.newRevision(r.root, r.userValues, options, r.app.Cluster.KubeVersion, slices.Concat(r.baseAPIs, r.app.Cluster.APIVersions))
}

// output turns the texts that Helm's engine has rendered into the objects and the release of one revision. The objects
// are in the order of `helm template --include-crds`.
func (r *chartRender) output(texts map[string]string, number int) (manifest.Rendered, error) {
	notes := texts[path.Join(r.root.Name(), "templates", "NOTES.txt")]
	texts = maps.Clone(texts)
	maps.DeleteFunc(texts, func(name, _ string) bool { return isNotes(name) })
	out, err := r.sortOutput(texts)
	if err == nil && (r.options.PostRender != nil || r.app.Deployer.Traits().FluxControllers) {
		out, err = r.postRender(out)
	}
	if err != nil {
		return manifest.Rendered{}, err
	}

	rendered := manifest.Rendered{App: r.app, RepeatedKeys: out.repeatedKeys}
	if !r.options.SkipCRDs {
		if rendered.Objects, err = r.chartCRDs(); err != nil {
			return manifest.Rendered{}, err
		}
	}
	for _, object := range out.objects {
		rendered.Objects = append(rendered.Objects, object.Object)
	}
	if r.app.Deployer.StoresRelease() {
		rendered.ChartName = r.root.Name()
		rendered.Release, err = r.encodeRelease(out, notes, number)
	}
	return rendered, err
}

var notInReleaseName = regexp.MustCompile(`[^a-z0-9]+`)

// releaseName returns the name of a declared app, or the chart's name for a guessed app, changed if need be to a valid
// release name.
func releaseName(app manifest.App, root *chart.Chart) string {
	name := app.Name
	if app.Guessed {
		name = root.Name()
	}
	if chartutil.ValidateReleaseName(name) == nil {
		return name
	}
	name = notInReleaseName.ReplaceAllString(strings.ToLower(name), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), manifest.ReleaseNameLength)], "-"), "release")
}
