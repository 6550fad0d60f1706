package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/manifest"
)

// uncheckedWhere lists the unchecked apps that meet a condition.
func uncheckedWhere(report manifest.Report, isWanted func(manifest.AppStatus) bool) []manifest.AppStatus {
	var apps []manifest.AppStatus
	for _, status := range report.Apps {
		if status.Unchecked != nil && isWanted(status) {
			apps = append(apps, status)
		}
	}
	return apps
}

// Every unchecked app meets exactly one of these three conditions.
func isOld(status manifest.AppStatus) bool           { return status.Inherited }
func isNewlyAccepted(status manifest.AppStatus) bool { return !status.Inherited && status.Accepted }
func failsTheRun(status manifest.AppStatus) bool     { return !status.Inherited && !status.Accepted }

// groupByCause divides unchecked apps by their cause, and by whether they are accepted.
func groupByCause(apps []manifest.AppStatus) [][]manifest.AppStatus {
	return largestFirst(groupBy(apps, func(status manifest.AppStatus) string { return fmt.Sprint(status.Unchecked.Cause, status.Accepted) }))
}

// origin is what keeps an app from being checked: a remote source, or else a place in a file, or else something of the app's own.
type origin struct {
	url, app string
	location manifest.Location
}

func originOf(status manifest.AppStatus) origin {
	switch problem := status.Unchecked; {
	case problem.Remote.URL != "":
		return origin{url: strings.TrimSuffix(strings.TrimSuffix(problem.Remote.URL, "/"), ".git")}
	case problem.Location.File != "":
		return origin{location: problem.Location}
	default:
		return origin{app: status.App.ID}
	}
}

// groupByOrigin divides the apps of one cause into those that one remedy would get checked, with the largest group first.
func groupByOrigin(apps []manifest.AppStatus) [][]manifest.AppStatus {
	type key struct {
		origin         origin
		reason, advice string
	}
	return largestFirst(mergeBy(groupBy(apps, originOf), func(alike []manifest.AppStatus) key {
		problem := alike[0].Unchecked
		// One plugin or unsupported source is one problem, however many files use it. Any other cause must be mended in each file.
		if slices.Contains([]manifest.Cause{manifest.Plugin, manifest.Unsupported}, problem.Cause) && len(groupByReason(alike)) == 1 {
			return key{reason: reasonWithoutName(alike[0]), advice: problem.Advice}
		}
		return key{origin: originOf(alike[0])}
	}))
}

func groupByReason(apps []manifest.AppStatus) [][]manifest.AppStatus {
	return groupBy(apps, reasonWithoutName)
}

// firstReasons is the first few groups of groupByReason. more counts the others in words, and is empty if there are none.
func firstReasons(apps []manifest.AppStatus) (groups [][]manifest.AppStatus, more string) {
	groups = groupByReason(apps)
	if len(groups) <= few {
		return groups, ""
	}
	return groups[:few], humanize.Plural(len(groups)-few, "more reason")
}

// reasonWithoutName is an app's reason without the name of the object that declares the app, so that it can equal another app's.
func reasonWithoutName(status manifest.AppStatus) string {
	declaration := status.App.Declaration
	if declaration == nil {
		return status.Unchecked.Reason
	}
	return strings.Replace(status.Unchecked.Reason, declaration.Kind+" "+declaration.Name, declaration.Kind, 1)
}

func idsOf(apps []manifest.AppStatus) []string {
	ids := make([]string, len(apps))
	for i, status := range apps {
		ids[i] = status.App.ID
	}
	return ids
}
