package report

import (
	"fmt"

	"github.com/kubeheft/kubeheft/manifest"
)

// UncheckedLines says why the unchecked apps that fail a run are unchecked, for a command that prints no report.
// Apps are grouped as in the text format, with a line for each group. Control characters are not escaped.
func UncheckedLines(report manifest.Report) []string {
	var lines []string
	for _, apps := range groupByCause(uncheckedWhere(withSafeReasons(report), failsTheRun)) {
		for _, origin := range groupByOrigin(apps) {
			if problem := origin[0].Unchecked; len(origin) > 1 && isOnlyUncached(problem) {
				lines = append(lines, uncheckedLine(origin, describeSource(origin)))
				continue
			}
			reasons, more := firstReasons(origin)
			for _, alike := range reasons {
				lines = append(lines, uncheckedLine(alike, alike[0].Unchecked.Error()))
			}
			if more != "" {
				lines = append(lines, fmt.Sprintf("and %s, which `kubeheft check --all` shows", more))
			}
		}
	}
	return lines
}

func uncheckedLine(apps []manifest.AppStatus, why string) string {
	verb := "are"
	if len(apps) == 1 {
		verb = "is"
	}
	return fmt.Sprintf("%s %s unchecked (%s): %s", firstOf(idsOf(apps), 2), verb, apps[0].Unchecked.Cause, why)
}
