package kustomize

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/internal/redact"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/documents"
	"github.com/kubeheft/kubeheft/render/internal/files"
)

// survey walks through a kustomization and all that it includes before
// Kustomize does. Kustomize would fetch what is remote, and its errors name no
// line and repeat themselves at every level.
type survey struct {
	tree *files.Tree
	// done holds the kustomizations that were seen, by their folders.
	done map[string]*File
	// yamlFiles are in the order in which they were met.
	yamlFiles []string
}

// visit surveys the kustomization in dir. chain holds the folders that led to it.
func (s *survey) visit(dir string, chain []string, namedAt manifest.Location) error {
	dir, err := s.tree.Resolve(dir)
	if err != nil {
		return err
	}
	if at := slices.Index(chain, dir); at >= 0 {
		return buildError(namedAt, "the kustomizations include each other: "+strings.Join(append(chain[at:], dir), " → "),
			"Remove one of the entries.")
	}
	if s.done[dir] != nil {
		return nil
	}
	file, found := FileIn(s.tree, dir)
	if !found {
		return buildError(namedAt, dir+" has no kustomization.yaml", "Add one, or name the folder's files one by one.")
	}
	k, err := Read(s.tree, file)
	if err != nil {
		return err
	}
	if err := k.refuseHelmCharts(); err != nil {
		return err
	}
	s.done[dir] = k
	for _, reference := range k.References() {
		if err := s.follow(k, reference, append(chain, dir)); err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) follow(k *File, reference Reference, chain []string) error {
	if reference.Path == "" {
		return remoteError(k.locate(reference.Written), reference.Written)
	}
	info, err := s.tree.Stat(reference.Path)
	switch {
	case err != nil:
		return buildError(k.locate(reference.Written), err.Error(), "Correct the entry, or add the file.")
	case info.IsDir() && reference.Includes:
		return s.visit(reference.Path, chain, k.locate(reference.Written))
	case reference.IsYAML:
		s.yamlFiles = append(s.yamlFiles, reference.Path)
	}
	return nil
}

func (k *File) refuseHelmCharts() error {
	if len(k.spec.HelmCharts)+len(k.spec.HelmChartInflationGenerator) == 0 {
		return nil
	}
	for _, chart := range k.spec.HelmCharts {
		if chart.Repo != "" {
			return remoteError(k.locate(chart.Repo), fmt.Sprintf("the chart %s in %s", chart.Name, chart.Repo))
		}
	}
	return pluginError(k.locate("helmCharts:"), "helmCharts needs the helm program")
}

// brokenFile returns the syntax error in the first file that has one.
func (s *survey) brokenFile() error {
	for _, file := range s.yamlFiles {
		data, err := s.tree.ReadFile(file)
		if err == nil {
			_, err = documents.Split(file, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) hasCustomSchema() bool {
	for _, k := range s.done {
		if len(k.spec.OpenAPI) > 0 {
			return true
		}
	}
	return false
}

const pipeIt = "Check its objects with `kustomize build ... | kubeheft check -`."

func buildError(location manifest.Location, reason, advice string) *manifest.Unchecked {
	return &manifest.Unchecked{Cause: manifest.RenderError, Location: location, Reason: reason, Advice: advice}
}

func remoteError(location manifest.Location, what string) *manifest.Unchecked {
	return &manifest.Unchecked{
		Cause: manifest.NotCached, Location: location, Advice: pipeIt,
		Reason: redact.URL(what) + " is remote, and kubeheft does not fetch it",
	}
}

func pluginError(location manifest.Location, reason string) *manifest.Unchecked {
	return &manifest.Unchecked{Cause: manifest.Plugin, Location: location, Reason: reason + ", and kubeheft runs no programs", Advice: pipeIt}
}
