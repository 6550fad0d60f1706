package kustomize

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
)

// Reference is a file, folder or URL that a kustomization names.
type Reference struct {
	// Written is the reference as the kustomization has it.
	Written string
	// Path is where it is in the repository. It is empty for a remote one.
	Path string
	// Includes is set when the reference may be another kustomization.
	Includes bool
	// IsYAML is set when a file that it names must be YAML.
	IsYAML bool
}

// remote matches what Kustomize fetches over HTTP or takes for a git repository.
var remote = regexp.MustCompile(`(?i)^(git::|(https?|ssh|file|oci)://|github\.com[/:]|[a-z][a-z0-9-]*@[^/:]+[/:])`)

// References lists what the kustomization reads.
func (k *File) References() []Reference {
	var references []Reference
	add := func(like Reference, entries ...string) {
		for _, entry := range entries {
			// Several fields take the content of a file in place of its name.
			if entry == "" || strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{") {
				continue
			}
			like.Written, like.Path = entry, path.Join(path.Dir(k.Path), entry)
			if path.IsAbs(entry) {
				like.Path = entry
			}
			if like.Includes && remote.MatchString(entry) || strings.Contains(entry, "://") {
				like.Path = ""
			}
			references = append(references, like)
		}
	}
	spec := &k.spec
	//nolint:staticcheck // Deprecated fields still work, and are still common.
	bases, strategicMerge, json6902 := spec.Bases, spec.PatchesStrategicMerge, spec.PatchesJson6902

	add(Reference{Includes: true, IsYAML: true}, slices.Concat(spec.Resources, bases, spec.Components, spec.Generators, spec.Transformers, spec.Validators)...)
	yamlFile := Reference{IsYAML: true}
	add(yamlFile, slices.Concat(spec.Crds, spec.Configurations)...)
	add(yamlFile, spec.OpenAPI["path"])
	for _, patch := range strategicMerge {
		add(yamlFile, string(patch))
	}
	for _, patch := range slices.Concat(spec.Patches, json6902) {
		add(yamlFile, patch.Path)
	}
	for _, replacement := range spec.Replacements {
		add(yamlFile, replacement.Path)
	}
	for _, generator := range k.generators() {
		add(Reference{}, append(generator.EnvSources, generator.EnvSource)...)
		for _, source := range generator.FileSources {
			if _, file, hasKey := strings.Cut(source, "="); hasKey {
				source = file
			}
			add(Reference{}, source)
		}
	}
	for _, chart := range spec.HelmCharts {
		add(yamlFile, append(chart.AdditionalValuesFiles, chart.ValuesFile)...)
	}
	return references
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

// LocalCharts lists the folders of the charts in the repository that helmCharts names.
func (k *File) LocalCharts() []string {
	home := ""
	if k.spec.HelmGlobals != nil {
		home = k.spec.HelmGlobals.ChartHome
	}
	var charts []string
	for _, chart := range k.spec.HelmCharts {
		if chart.Repo == "" {
			charts = append(charts, path.Join(path.Dir(k.Path), cmp.Or(home, types.HelmDefaultHome), chart.Name))
		}
	}
	return charts
}
