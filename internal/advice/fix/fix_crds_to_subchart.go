package fix

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/internal/advice/yamledit"
	"github.com/kubeheft/kubeheft/internal/content/nested"
	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/manifest"
)

// crdsToSubchart shrinks a Helm release, which stores the files of a chart but not those of its subcharts.
var crdsToSubchart = &fix{
	id: manifest.FixCRDsToSubchart,
	risk: "Their templates then see only the subchart's values, and a Chart.lock must be made anew. " +
		"Do not move them from templates/ to crds/: the next upgrade would delete them and their objects, unless they carry helm.sh/resource-policy: keep.",
	editChart:  moveCRDsToSubchart,
	strategies: forEveryApp(editChartFiles),
}

// moveCRDsToSubchart moves each file in crds/ or templates/ that renders only CRDs to the same folder in a new subchart.
func moveCRDsToSubchart(e *evaluator, f *fix) (chartEdit, error) {
	const name, version = "crds", "0.0.0"
	subchartDir := path.Join(e.App.Path, "charts", name)
	if !e.hasLocalChart() || e.fileExists(path.Join(subchartDir, "Chart.yaml")) {
		return chartEdit{}, nil
	}
	edits := variant.Edits{Written: map[string][]byte{}, Removed: map[string]bool{}}
	for _, object := range e.Objects {
		file := object.Location.File
		pathInChart := strings.TrimPrefix(file, e.App.Path+"/")
		isManifest := strings.HasPrefix(pathInChart, "crds/") || strings.HasPrefix(pathInChart, "templates/")
		if edits.Removed[file] || !isManifest || !rendersOnlyCRDs(file, e.Objects) {
			continue
		}
		data, err := e.ReadFile(file)
		if err != nil {
			return chartEdit{}, err
		}
		edits.Written[path.Join(subchartDir, pathInChart)] = data
		edits.Removed[file] = true
	}
	if len(edits.Removed) == 0 {
		return chartEdit{}, nil
	}
	edits.Written[path.Join(subchartDir, "Chart.yaml")] = fmt.Appendf(nil, "apiVersion: v2\nname: %s\nversion: %s\n", name, version)
	// helm lint fails on a subchart that is not listed under dependencies.
	dependencyEdit, err := e.editFile(path.Join(e.App.Path, "Chart.yaml"), func(documents []yamledit.Object) error {
		nested.Append(documents[0].Content, "dependencies", map[string]any{"name": name, "version": version})
		return nil
	})
	if err != nil {
		return chartEdit{}, nil //nolint:nilerr // A fix that cannot be made is not suggested.
	}
	edits = edits.Then(dependencyEdit)
	action := fmt.Sprintf("Move the %s with CRDs to the same folders in a subchart, charts/%s.", humanize.Plural(len(edits.Removed), "file"), name)
	return chartEdit{Edits: edits, summary: summary{action: action, command: fixCommand(f.id) + " writes it."}}, nil
}

func rendersOnlyCRDs(file string, objects []manifest.Object) bool {
	return !slices.ContainsFunc(objects, func(o manifest.Object) bool { return o.Location.File == file && o.Kind != "CustomResourceDefinition" })
}
