package kustomize

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
)

// Reference is a file, folder or URL that a kustomization names.
type Reference struct {
	// Written is the reference exactly as the kustomization writes it.
	Written string
	// Path is the target's path in the tree. It is empty for a remote reference.
	Path string
	// MayBeKustomization is set for a field, such as resources, that can name another kustomization's folder.
	MayBeKustomization bool
	// MustBeYAML is set for a field whose files must be YAML.
	MustBeYAML bool
	// IsData is set for a file whose content a generator puts into a ConfigMap or a Secret as it is.
	IsData bool

	// entry points at the string in the kustomization, so that it can be rewritten. It ends in Written, and may start
	// with a generator's "key=".
	entry *string
}

// remoteReference matches a reference that Kustomize fetches over HTTP or takes for a git repository.
var remoteReference = regexp.MustCompile(`(?i)^(git::|(https?|ssh|file|oci)://|github\.com[/:]|[a-z][a-z0-9-]*@[^/:]+[/:])`)

// References lists the files, folders and URLs that the kustomization names.
func (k *File) References() []Reference {
	var references []Reference
	add := func(reference Reference, entry *string, written string) {
		// Several fields take the content of a file in place of its name.
		if written == "" || isInline(written) {
			return
		}
		reference.entry, reference.Written, reference.Path = entry, written, k.pathOf(written)
		if reference.MayBeKustomization && remoteReference.MatchString(written) || strings.Contains(written, "://") {
			reference.Path = ""
		}
		references = append(references, reference)
	}
	addAll := func(reference Reference, lists ...[]string) {
		for _, list := range lists {
			for i := range list {
				add(reference, &list[i], list[i])
			}
		}
	}
	spec := &k.spec
	//nolint:staticcheck // Deprecated fields still work, and are still common.
	bases, strategicMerge, json6902 := spec.Bases, spec.PatchesStrategicMerge, spec.PatchesJson6902

	addAll(Reference{MayBeKustomization: true, MustBeYAML: true}, spec.Resources, bases, spec.Components, spec.Generators, spec.Transformers, spec.Validators)
	yamlFile := Reference{MustBeYAML: true}
	addAll(yamlFile, spec.Crds, spec.Configurations, []string{spec.OpenAPI["path"]})
	for i := range strategicMerge {
		add(yamlFile, (*string)(&strategicMerge[i]), string(strategicMerge[i]))
	}
	for _, patches := range [][]types.Patch{spec.Patches, json6902} {
		for i := range patches {
			add(yamlFile, &patches[i].Path, patches[i].Path)
		}
	}
	for i := range spec.Replacements {
		add(yamlFile, &spec.Replacements[i].Path, spec.Replacements[i].Path)
	}
	for _, generator := range k.generators() {
		addAll(Reference{}, generator.EnvSources, []string{generator.EnvSource})
		for i, source := range generator.FileSources {
			if key, file, hasKey := strings.Cut(source, "="); hasKey && !strings.Contains(key, "://") {
				source = file
			}
			add(Reference{IsData: true}, &generator.FileSources[i], source)
		}
	}
	for _, chart := range spec.HelmCharts {
		addAll(yamlFile, chart.AdditionalValuesFiles, []string{chart.ValuesFile})
	}
	return references
}

// pathOf converts a path that is relative to the kustomization to a path of the tree.
func (k *File) pathOf(written string) string {
	if filepath.IsAbs(written) {
		return written
	}
	return path.Join(path.Dir(k.Path), written)
}

func (k *File) generators() []types.GeneratorArgs {
	var generators []types.GeneratorArgs
	for _, generator := range k.spec.ConfigMapGenerator {
		generators = append(generators, generator.GeneratorArgs)
	}
	for _, generator := range k.spec.SecretGenerator {
		generators = append(generators, generator.GeneratorArgs)
	}
	return generators
}

// LocalCharts lists the folders in which Kustomize looks for the charts that helmCharts names.
func (k *File) LocalCharts() []string {
	var charts []string
	for _, chart := range k.spec.HelmCharts {
		charts = append(charts, k.localChart(chart, k.spec.HelmGlobals))
	}
	return charts
}

func (k *File) localChart(chart types.HelmChart, globals *types.HelmGlobals) string {
	home := types.HelmDefaultHome
	if globals != nil {
		home = cmp.Or(globals.ChartHome, home)
	}
	if chart.Repo != "" && chart.Version != "" {
		home = path.Join(home, chart.Name+"-"+chart.Version)
	}
	return k.pathOf(path.Join(home, chart.Name))
}
