package helm

import (
	"path"
	"slices"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/kubeheft/kubeheft/manifest"
)

// templates maps Helm's names for templates and CRD files, which run through
// chart names and aliases, to the files in the repository.
type templates map[string]chartFile

type chartFile struct {
	origin origin
	name   string
}

func (l *library) templatesOf(root *chart.Chart) templates {
	found := templates{}
	var add func(c *chart.Chart, prefix string)
	add = func(c *chart.Chart, prefix string) {
		prefix = path.Join(prefix, c.Name())
		for _, file := range slices.Concat(c.Templates, c.Files) {
			found[path.Join(prefix, file.Name)] = chartFile{origin: l.originOf(c), name: file.Name}
		}
		for _, subchart := range c.Dependencies() {
			add(subchart, path.Join(prefix, "charts"))
		}
	}
	add(root, "")
	return found
}

func (t templates) locate(name string, line int) manifest.Location {
	return t[name].origin.locate(t[name].name, line)
}

// within starts a reason with the place inside an archive, which a location cannot point into.
func (t templates) within(name string, line int) string {
	if !t[name].origin.packed {
		return ""
	}
	return manifest.Location{File: t[name].name, Line: line}.String() + ": "
}
