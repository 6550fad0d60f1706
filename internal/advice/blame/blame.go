// Package blame finds, for each warning and error of an app, what makes the figure large and which line a user would edit.
package blame

import (
	"context"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubeheft/kubeheft/internal/advice/trial"
	"github.com/kubeheft/kubeheft/lint"
	"github.com/kubeheft/kubeheft/manifest"
)

// Assign returns a copy of the app's findings with their contributors filled in. Where there is evidence
// that a finding comes from a line of values, a patch or another file, the finding's location is moved there.
func Assign(ctx context.Context, subject *trial.Subject, documents *Documents) ([]manifest.Result, error) {
	findings := slices.Clone(subject.Findings)
	if err := assignInUpgrade(ctx, subject, documents, findings); err != nil {
		return nil, err
	}
	aboutFields := fieldFindings(findings, subject.Objects)
	if len(aboutFields) == 0 && !slices.ContainsFunc(findings, isTraceable) {
		return findings, nil
	}
	locator := newLocator(ctx, subject, documents)
	if slices.ContainsFunc(findings, locator.mayComeFromInputs) || slices.ContainsFunc(slices.Collect(maps.Values(aboutFields)), locator.fieldMayComeFromInputs) {
		inputs, err := subject.Inputs()
		if err != nil {
			return nil, err
		}
		locator.setInputs(inputs)
	}
	finder := lint.NewContributorFinder(subject.Rendered, subject.Neighbours, locator)
	finder.Prepare(findings)
	bisection := newBisection(ctx, subject, locator)
	for i := range findings {
		if finding := &findings[i]; isTraceable(*finding) {
			finding.Contributors = finder.Largest(*finding)
			if _, isAboutField := aboutFields[i]; isAboutField {
				continue
			}
			if err := bisection.locate(finding); err != nil {
				return nil, err
			}
		}
	}
	if err := bisection.locateFields(findings, aboutFields); err != nil {
		return nil, err
	}
	return findings, ctx.Err()
}

// isTraceable reports whether a finding is a size, a port or a name's length in one object, and so can have a line that causes it.
func isTraceable(finding manifest.Result) bool {
	return finding.Object != nil && finding.Node == "" && finding.QuotaResource == "" && !finding.IsOfChartUpgrade && !finding.IncludesStatus &&
		(finding.MeasuresField() || slices.Contains([]manifest.Unit{manifest.Bytes, manifest.Ports, manifest.Port, manifest.Characters}, finding.Unit))
}

// mayComeFromInputs reports whether a value, a patch or another file may cause a finding. If none can, the app need not be rendered again.
func (l *locator) mayComeFromInputs(finding manifest.Result) bool {
	app := l.subject.App
	object, _ := trial.ObjectOf(l.subject.Objects, finding)
	switch {
	case !isTraceable(finding) || app.Source == manifest.Directory || object.Role == manifest.ChartCRD:
		return false
	case app.Source == manifest.Kustomize:
		// An object's size comes from its own file if that file has at least half of its text.
		isObjectSize := finding.Unit == manifest.Bytes && !lint.RuleByID(finding.Rule).MeasuresProcess
		return !isObjectSize || textLength(l.node(object))*2 < len(object.JSON)
	case app.Declaration != nil || app.Helm.HasValues() || isConfigMapOrSecret(object):
		return true
	default:
		// The chart has only its own values.yaml, if that.
		defaults, _ := l.subject.ReadFile(l.ChartFile("values.yaml").File)
		return len(defaults) >= minDefaultsBytes
	}
}

// textLength returns the total length of the keys and scalar values under a node.
func textLength(node *yaml.Node) (length int) {
	if node == nil {
		return 0
	}
	for _, child := range node.Content {
		length += textLength(child)
	}
	return length + len(node.Value)
}

func isConfigMapOrSecret(object manifest.Object) bool {
	return object.Kind == "ConfigMap" || object.Kind == "Secret"
}

// locate sets the Location and Key of a finding that already has its contributors.
func (b *bisection) locate(finding *manifest.Result) error {
	object, _ := trial.ObjectOf(b.subject.Objects, *finding)
	var largest manifest.Contributor
	if len(finding.Contributors) > 0 {
		largest = finding.Contributors[0]
	}
	holdsData := isConfigMapOrSecret(object)
	// The largest contributor is at least a quarter of the figure, and is written in another file than the object.
	isFromOtherFile := largest.Location.File != "" && largest.Location.File != finding.Location.File && largest.Amount*4 >= finding.DecidingFigure()

	// Leaving values out takes a render each time, and cannot explain data that is copied from files.
	isCopiedFromFiles := holdsData && (isFromOtherFile || amountInWholeFiles(finding.Contributors, finding.Location.File)*2 >= finding.DecidingFigure())

	var found cause
	if b.locator.mayComeFromInputs(*finding) && !isCopiedFromFiles {
		var err error
		if found, err = b.findCause(*finding, len(object.JSON)); err != nil {
			return err
		}
	}
	finding.Key = found.key.String()
	switch {
	case found.location.File != "":
		b.relocateContributors(finding, found)
		relocateFinding(finding, found.location)
	case isFromOtherFile && (holdsData || finding.IsRelease):
		relocateFinding(finding, largest.Location)
	case finding.Unit == manifest.Port:
		finding.Location = b.locator.nodePort(object, finding.Used)
	case holdsData:
		finding.Location = b.locator.generator(object)
	}
	return nil
}

// amountInWholeFiles adds up the contributors, or their parts, that are each a whole file other than the object's own.
func amountInWholeFiles(contributors []manifest.Contributor, objectFile string) (amount int64) {
	for _, c := range contributors {
		if c.Location.File != "" && c.Location.File != objectFile && c.Location.Line == 0 {
			amount += c.Amount
		} else {
			amount += amountInWholeFiles(c.Parts, objectFile)
		}
	}
	return amount
}

// relocateFinding points a finding at another line, and keeps the object's own location in RenderedFrom.
func relocateFinding(finding *manifest.Result, location manifest.Location) {
	if location != finding.Location {
		finding.Location, finding.RenderedFrom = location, finding.Location
	}
}

// relocateContributors points a finding's contributors at the cause's line, if they shrink by half in the render without the cause.
// If only half of the cause was left out, a quarter is enough.
func (b *bisection) relocateContributors(finding *manifest.Result, found cause) {
	type contributorKey struct{ in, path string }
	amountsWithout := map[contributorKey]int64{}
	if after, exists := found.without.After(*finding); exists {
		after.Method, after.Depends = finding.DecidingMethod(), nil
		for _, contributor := range lint.NewContributorFinder(found.without.Rendered, b.subject.Neighbours, nil).All(after) {
			amountsWithout[contributorKey{contributor.In, contributor.Path}] = contributor.Amount
		}
	}
	for i, contributor := range finding.Contributors {
		var remaining int64
		for other, amount := range amountsWithout {
			// The smaller object may be broken down at another depth, so a field's parents and children count too.
			if other.in == contributor.In && (other.path == contributor.Path || isSubfield(other.path, contributor.Path) || isSubfield(contributor.Path, other.path)) {
				remaining += amount
			}
		}
		if contributor.Location.File != "" && (remaining*2 <= contributor.Amount || found.isHalfRemoved && remaining*4 <= contributor.Amount*3) {
			relocateContributor(&finding.Contributors[i], found.location)
		}
	}
}

// isSubfield reports whether a field's path, such as spec.ports[0], lies under another, such as spec.ports.
func isSubfield(path, parent string) bool {
	return strings.HasPrefix(path, parent+".") || strings.HasPrefix(path, parent+"[")
}

// relocateContributor sets the location of a contributor and of all its parts.
func relocateContributor(contributor *manifest.Contributor, location manifest.Location) {
	contributor.Location = location
	for i := range contributor.Parts {
		relocateContributor(&contributor.Parts[i], location)
	}
}
