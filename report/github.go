package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/internal/output/sanitize"
	"github.com/kubeheft/kubeheft/manifest"
)

// writeGitHub writes workflow commands that annotate a run of GitHub Actions. It leaves out inherited problems, which would distract from the change.
func writeGitHub(w io.Writer, report manifest.Report, all bool) error {
	// GitHub silently drops a step's annotations beyond this number, so the rest are written as plain log lines.
	const maxPerSeverity = 10
	var log strings.Builder
	log.WriteString(leftOutAnnotation(report.Coverage, all))
	counts, logOnly := map[manifest.Severity]int{}, 0
	for _, n := range annotationsOf(report, all) {
		counts[n.severity]++
		if counts[n.severity] > maxPerSeverity {
			logOnly++
			fmt.Fprintf(&log, "%s %s %s: %s\n", n.severity, n.rule, sanitize.Line(n.location.String()), n.lines[0])
			continue
		}
		annotation := sanitize.WorkflowAnnotation{Level: string(n.severity), Title: n.rule + ": " + n.subject, Lines: n.lines}
		if n.location.File != manifest.Stdin {
			annotation.File, annotation.Line = n.location.File, n.location.Line
		}
		log.WriteString(annotation.String())
	}
	if logOnly > 0 {
		log.WriteString(sanitize.WorkflowAnnotation{Level: "notice", Title: "kubeheft", Lines: []string{
			fmt.Sprintf("GitHub shows %d annotations of each severity. The log has %s more.", maxPerSeverity, humanize.Comma(int64(logOnly))),
		}}.String())
	}
	_, verdict := verdictOf(report)
	_, err := fmt.Fprintf(w, "%s%s\n", log.String(), verdict)
	return err
}

// leftOutAnnotation is one notice with what the text report says of the files that were left out. It is empty if there are none.
func leftOutAnnotation(coverage manifest.Coverage, all bool) string {
	var p page
	p.coverage(coverage, all)
	if p.Len() == 0 {
		return ""
	}
	return sanitize.WorkflowAnnotation{Level: "notice", Title: "kubeheft", Lines: printableLines([]string{p.String()})}.String()
}

// annotationsOf lists the notices of the problems that are not inherited. Unless all is set, one notice stands for those with the same cause.
func annotationsOf(report manifest.Report, all bool) []notice {
	var annotations []notice
	for _, alike := range foldNotices(report, all) {
		n := alike[0]
		var others []string
		for _, other := range alike[1:] {
			if other.app != n.app {
				others = append(others, "app "+sanitize.Line(other.app))
			} else if other.subject != n.subject {
				others = append(others, other.subject)
			}
		}
		if others = slices.Compact(others); len(others) > 0 {
			n.lines[0] = fmt.Sprintf("%s. The same goes for %s.", strings.TrimSuffix(n.lines[0], "."), firstFew(others))
		}
		annotations = append(annotations, n)
	}
	return annotations
}

// foldNotices gathers the notices that are not inherited as the text report gathers their problems. Errors come before warnings.
func foldNotices(report manifest.Report, all bool) [][]notice {
	var ofResults []notice
	ofApp := map[string]notice{}
	for _, n := range noticesOf(report) {
		switch {
		case n.isInherited:
		case n.result != nil:
			ofResults = append(ofResults, n)
		default:
			ofApp[n.app] = n
		}
	}
	var groups [][]notice
	for _, apps := range groupByCause(uncheckedWhere(report, func(status manifest.AppStatus) bool { return !isOld(status) })) {
		origins := groupByOrigin(apps)
		if all {
			origins = slices.Collect(slices.Chunk(apps, 1))
		}
		for _, origin := range origins {
			var alike []notice
			for _, status := range origin {
				alike = append(alike, ofApp[status.App.ID])
			}
			groups = append(groups, alike)
		}
	}
	findings := foldByResult(ofResults, all, func(n notice) manifest.Result { return *n.result })
	// GitHub shows only the first few annotations.
	slices.SortStableFunc(findings, func(a, b []notice) int { return worseFirst(*a[0].result, *b[0].result) })
	groups = append(groups, findings...)
	slices.SortStableFunc(groups, func(a, b []notice) int { return b[0].severity.Compare(a[0].severity) })
	return groups
}
