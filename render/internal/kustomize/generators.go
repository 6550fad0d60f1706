package kustomize

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/kubeheft/kubeheft/internal/content/codec"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/documents"
	"github.com/kubeheft/kubeheft/render/internal/files"
)

// Two kinds of entry in a kustomization's generators would make Kustomize run a program, and are run here instead:
// the built-in HelmChartInflationGenerator, and ksops. The paths in either are relative to the kustomization.

const (
	chartGeneratorKind = "HelmChartInflationGenerator"
	ksopsKind          = "ksops"
)

// chartGenerator is the configuration of a HelmChartInflationGenerator.
type chartGenerator struct {
	types.HelmGlobals
	types.HelmChart
}

func isChartGenerator(config manifest.Object) bool {
	return config.APIVersion == konfig.BuiltinPluginApiVersion && config.Kind == chartGeneratorKind
}

func isKsops(config manifest.Object) bool {
	return config.Group() == "viaduct.ai" && config.Kind == ksopsKind
}

// isInline reports whether an entry of a kustomization is the content of a file, and not its name.
func isInline(entry string) bool {
	return strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{")
}

// generatorConfigs parses an entry of generators that is inline or names a file. It returns nothing unless the text
// mentions one of the two kinds and parses, since Kustomize deals with the rest.
func (k *File) generatorConfigs(tree *files.Tree, entry string) []manifest.Object {
	file, text := k.Path, []byte(entry)
	if !isInline(entry) {
		file = k.pathOf(entry)
		text, _ = tree.ReadFile(file)
	}
	if len(text) > maxFileSize {
		return nil
	}
	text = codec.UTF8(text)
	if !bytes.Contains(text, []byte(chartGeneratorKind)) && !bytes.Contains(text, []byte(ksopsKind)) {
		return nil
	}
	configs, _ := documents.Objects(file, text)
	if isInline(entry) {
		for i := range configs {
			configs[i].Location = k.locate("generators:")
		}
	}
	return configs
}

// GeneratorInputs lists the files that the kustomization's generators read, and the folders in which they look for charts.
func (k *File) GeneratorInputs(tree *files.Tree) (inputs, charts []string) {
	for _, entry := range k.spec.Generators {
		for _, config := range k.generatorConfigs(tree, entry) {
			var chart chartGenerator
			var secrets ksopsGenerator
			switch {
			case isChartGenerator(config) && json.Unmarshal(config.JSON, &chart) == nil:
				inputs = append(append(inputs, chart.ValuesFile), chart.AdditionalValuesFiles...)
				charts = append(charts, k.localChart(chart.HelmChart, &chart.HelmGlobals))
			case isKsops(config) && json.Unmarshal(config.JSON, &secrets) == nil:
				inputs = append(inputs, secrets.files()...)
			}
		}
	}
	inputs = slices.DeleteFunc(inputs, func(file string) bool { return file == "" || strings.Contains(file, "://") })
	for i, file := range inputs {
		inputs[i] = k.pathOf(file)
	}
	return inputs, charts
}

// runGenerators replaces the generators of the two kinds by resources that hold their output.
func (p *preprocessor) runGenerators(k *File) error {
	isOurs := func(config manifest.Object) bool { return isChartGenerator(config) || isKsops(config) }
	var remaining []string
	for _, entry := range k.spec.Generators {
		configs := k.generatorConfigs(p.tree, entry)
		if !isInline(entry) && p.tree.IsDir(k.pathOf(entry)) {
			// The configurations are the output of another kustomization. If that fails, so does the build, with the same error.
			configs, _ = render(p.tree, k.pathOf(entry), p.app, Options{}, false)
		}
		if !slices.ContainsFunc(configs, isOurs) {
			remaining = append(remaining, entry)
			continue
		}
		k.isEdited = true
		for _, config := range configs {
			var err error
			switch {
			case isChartGenerator(config):
				err = p.runChartGenerator(k, config)
			case isKsops(config):
				err = p.runKsops(k, config)
			default:
				remaining = append(remaining, string(config.JSON))
			}
			if err != nil {
				return err
			}
		}
	}
	k.spec.Generators = remaining
	if k.isEdited {
		// With no field left, Kustomize would refuse the file as empty.
		k.spec.HelmGlobals = cmp.Or(k.spec.HelmGlobals, &types.HelmGlobals{})
	}
	return nil
}

func (p *preprocessor) runChartGenerator(k *File, config manifest.Object) error {
	var generator chartGenerator
	if err := json.Unmarshal(config.JSON, &generator); err != nil {
		return documents.Invalid(config, "%v", err)
	}
	if generator.Name == "" {
		return documents.Invalid(config, "it names no chart")
	}
	// Unlike an entry of helmCharts, a generator does not take the kustomization's namespace.
	p.addChart(k, generator.HelmChart, &generator.HelmGlobals, config.Location)
	return nil
}

// addResource adds a rendered object to the kustomization's resources.
func (k *File) addResource(tree *files.Tree, object manifest.Object) {
	k.spec.Resources = append(k.spec.Resources, k.relativePathTo(tree.NewVirtualFile(object.JSON, object.Location), tree))
	k.isEdited = true
}
