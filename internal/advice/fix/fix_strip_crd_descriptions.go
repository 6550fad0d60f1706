package fix

import (
	"slices"

	"github.com/kubeheft/kubeheft/manifest"
)

var stripCRDDescriptions = &fix{
	id:               manifest.FixStripCRDDescriptions,
	risk:             "kubectl explain and editors no longer document the fields.",
	summary:          refactorSummary{id: manifest.FixStripCRDDescriptions, action: "Remove the descriptions from the CRD's schema."}.forApp,
	editChart:        stripChartCRDs,
	refactorsObjects: true,
	strategies:       forEveryApp(editManifests, editChartFiles),
}

// stripChartCRDs removes the descriptions from the files in a chart's crds/ folder.
// A Helm release stores those files unchanged, and no post-renderer sees them.
func stripChartCRDs(e *evaluator, f *fix) (chartEdit, error) {
	crds := slices.DeleteFunc(slices.Clone(e.Objects), func(o manifest.Object) bool { return o.Role != manifest.ChartCRD })
	edits, err := e.refactorInPlace(f, crds, allObjects)
	if err != nil || len(edits.Written) == 0 {
		return chartEdit{}, nil //nolint:nilerr // A fix that cannot be made is not suggested.
	}
	return chartEdit{Edits: edits, summary: summary{action: "Remove the descriptions from the schemas in crds/.", command: fixCommand(f.id) + " writes it."}}, nil
}
