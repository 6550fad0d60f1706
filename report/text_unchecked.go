package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/manifest"
)

// uncheckedApps writes apps that have one cause. A few that have nothing in common are each written in full, as are all if all is set.
func (p *page) uncheckedApps(apps []manifest.AppStatus, all bool) {
	origins := groupByOrigin(apps)
	if all || len(origins) == len(apps) && len(apps) <= few {
		for _, status := range apps {
			p.unchecked(status)
		}
		return
	}
	severity, cause := causeOf(apps[0])
	p.line(0, colored(severity, "unchecked"), bold(cause), plain("%s", humanize.Plural(len(apps), "app")))
	// The origins that call for the same advice are written together, with that advice once.
	for _, alike := range groupBy(origins, func(origin []manifest.AppStatus) string { return origin[0].Unchecked.Advice }) {
		for _, origin := range alike {
			p.uncheckedOrigin(origin)
		}
		if severity == manifest.Error {
			p.paragraph(alike[0][0].Unchecked.Advice)
		}
	}
	p.blankLine()
}

// uncheckedOrigin writes the apps of one group from groupByOrigin.
func (p *page) uncheckedOrigin(apps []manifest.AppStatus) {
	problem, count := apps[0].Unchecked, plain("%s", humanize.Plural(len(apps), "app"))
	if isOnlyUncached(problem) {
		p.line(1, count, bold(describeSource(apps)), faint(firstOf(idsOf(apps), 2)))
		return
	}
	p.line(1, count, bold(describePlaces(apps)), faint(firstOf(idsOf(apps), 2)))
	reasons, more := firstReasons(apps)
	for _, alike := range reasons {
		p.indentedParagraph(2, alike[0].Unchecked.Reason)
	}
	if more != "" {
		p.line(2, faint(fmt.Sprintf("and %s, which --all shows", more)))
	}
}

// isOnlyUncached reports whether a remote source is missing from the cache. The source's URL is then shown in place of the reason.
func isOnlyUncached(problem *manifest.Unchecked) bool {
	return problem.Cause == manifest.NotCached && problem.Remote.URL != ""
}

// describePlaces names the place in a file that stops the first of the apps, and counts the other such places.
func describePlaces(apps []manifest.AppStatus) string {
	var places []string
	for _, alike := range groupBy(apps, originOf) {
		if location := alike[0].Unchecked.Location; location.File != "" {
			places = append(places, formatLocation(location))
		}
	}
	return firstOf(places, 1)
}

// describeSource names the remote source that the apps wait for, with the charts that they take from it.
func describeSource(apps []manifest.AppStatus) string {
	var charts []string
	for _, status := range apps {
		if chart := status.Unchecked.Remote.Chart; chart != "" {
			charts = append(charts, chart)
		}
	}
	slices.Sort(charts)
	if charts = slices.Compact(charts); len(charts) > 0 {
		return fmt.Sprintf("%s (%s)", apps[0].Unchecked.Remote.URL, firstFew(charts))
	}
	return apps[0].Unchecked.Remote.URL
}

func (p *page) unchecked(status manifest.AppStatus) {
	severity, cause := causeOf(status)
	location := formatLocation(status.Unchecked.Location)
	if status.Unchecked.Location.File == status.App.ID && status.Unchecked.Location.Line == 0 {
		location = ""
	}
	p.line(0, colored(severity, "unchecked"), bold(cause), plain("%s", formatLocation(manifest.Location{File: status.App.ID})), faint(location))
	p.paragraph(status.Unchecked.Reason)
	if severity == manifest.Error {
		p.paragraph(status.Unchecked.Advice)
	}
	p.blankLine()
}

// briefUnchecked writes one line for the apps of one cause.
func (p *page) briefUnchecked(apps []manifest.AppStatus) {
	_, cause := causeOf(apps[0])
	p.line(0, colored(manifest.Warning, "unchecked"), bold(cause), plain("%s", firstFew(idsOf(apps))))
}

// causeOf returns an unchecked app's cause, with the reason why it is tolerated, if it is. It is then only a warning.
func causeOf(status manifest.AppStatus) (manifest.Severity, string) {
	if reason := toleratedBecause(status); reason != "" {
		return manifest.Warning, string(status.Unchecked.Cause) + " (" + reason + ")"
	}
	return manifest.Error, string(status.Unchecked.Cause)
}

// toleratedBecause says why an unchecked app does not fail the run. It is empty if the app does fail the run.
func toleratedBecause(status manifest.AppStatus) string {
	switch {
	case status.Accepted:
		return "accepted"
	case status.Inherited:
		return "as at the base"
	default:
		return ""
	}
}

// describeUnchecked counts unchecked apps by cause, as in "5 apps unchecked (4 not-cached, 1 plugin)".
func describeUnchecked(apps []manifest.AppStatus) string {
	causes := largestFirst(groupBy(apps, func(status manifest.AppStatus) manifest.Cause { return status.Unchecked.Cause }))
	var counts []string
	for _, alike := range causes {
		count := string(alike[0].Unchecked.Cause)
		if len(causes) > 1 {
			count = humanize.Comma(int64(len(alike))) + " " + count
		}
		counts = append(counts, count)
	}
	return fmt.Sprintf("%s unchecked (%s)", humanize.Plural(len(apps), "app"), strings.Join(counts, ", "))
}
