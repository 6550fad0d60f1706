package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/manifest"
)

// writeText writes the most important parts last, where they stay in view in a terminal.
func writeText(w io.Writer, report manifest.Report, options Options) error {
	p := &page{color: options.Color, width: options.Width}
	switch {
	case isEmpty(report):
		p.coverage(report.Coverage, options.All)
		severity, verdict := emptyVerdict(report)
		p.line(0, colored(severity, verdict), plain("%s", whyEmpty(report)))
	case report.Comparison != nil:
		p.comparison(report, options.All)
	default:
		if options.All {
			p.skipped(report.Skipped)
			p.apps(report)
		}
		p.notes(report)
		p.coverage(report.Coverage, options.All)
		p.problems(report, options.All)
		p.verdict(report, "")
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// emptyVerdict is verdictOf for a report that has no app.
func emptyVerdict(report manifest.Report) (manifest.Severity, string) {
	if report.Shard == "" && len(report.Coverage.LeftOut)+len(report.Coverage.Excluded) > 0 {
		return manifest.Warning, "No app was checked."
	}
	return manifest.OK, "Nothing to check."
}

func whyEmpty(report manifest.Report) string {
	switch coverage := report.Coverage; {
	case report.Shard != "":
		return "No app is in shard " + report.Shard + "."
	case len(coverage.Excluded) > 0:
		return "The configuration excludes " + humanize.Plural(len(coverage.Excluded), "changed file") + ", and no app reads any other."
	default:
		return "No app reads the changed files."
	}
}

func isEmpty(report manifest.Report) bool {
	return len(report.Apps) == 0 && (report.Comparison == nil || len(report.Comparison.RemovedApps) == 0)
}

// problems writes the warnings, errors and unchecked apps that are not inherited, with the worst last.
func (p *page) problems(report manifest.Report, all bool) {
	writeUnchecked := func(isWanted func(manifest.AppStatus) bool) {
		for _, apps := range groupByCause(uncheckedWhere(report, isWanted)) {
			p.endSection()
			p.uncheckedApps(apps, all)
		}
	}
	writeFindings := func(severity manifest.Severity) {
		for _, f := range sortWorstLast(findingsOf(report.Results, severity, all)) {
			p.endSection()
			p.finding(f, len(report.Apps) > 1)
		}
	}
	writeUnchecked(isNewlyAccepted)
	writeFindings(manifest.Warning)
	writeUnchecked(failsTheRun)
	writeFindings(manifest.Error)
	p.fixSets(report, all)
}

func (p *page) skipped(skipped []manifest.Skipped) {
	if len(skipped) == 0 {
		return
	}
	var rows [][]string
	for _, s := range skipped {
		rows = append(rows, []string{s.Path, s.Reason})
	}
	p.line(0, bold("passed over"))
	p.table(1, rows)
	p.blankLine()
}

// apps lists every checked app with its passing measurements.
func (p *page) apps(report manifest.Report) {
	rows := map[string][][]string{}
	for _, r := range report.Results {
		if r.Severity == manifest.OK {
			rows[r.App] = append(rows[r.App], []string{"ok", r.Rule, subjectOf(r), amountOfLimit(r.Used, r), figuresByMethod(r)})
		}
	}
	for _, status := range report.Apps {
		if status.Unchecked != nil {
			continue
		}
		app := status.App
		deployer := string(app.Deployer)
		if app.Assumed {
			deployer += " (assumed)"
		}
		facts := []string{string(app.Source), deployer, humanize.Plural(status.Objects, "object")}
		if app.SharesCluster {
			facts = append(facts, "cluster "+app.Cluster.Name)
		}
		if !app.Guessed && app.Namespace != "" {
			facts = append(facts, "namespace "+app.Namespace)
		}
		p.line(0, bold(app.ID), plain("%s", strings.Join(facts, ", ")))
		for _, remote := range status.Remotes {
			p.line(1, plain("from"), plain("%s", remote.URL), plain("%s", remote.Chart), plain("%s", remote.To))
		}
		p.table(1, rows[app.ID])
		p.blankLine()
	}
}

// notes writes each note once, with the apps that it is about. One note stands for a topic that has many.
func (p *page) notes(report manifest.Report) {
	type note struct{ text, app string }
	var notes []note
	for _, status := range report.Apps {
		for _, text := range status.Notes {
			notes = append(notes, note{text, status.App.ID})
		}
	}
	repeated := groupBy(notes, func(n note) string { return n.text })
	for _, topic := range groupBy(repeated, func(same []note) string { return cmp.Or(report.NoteTopics[same[0].text], same[0].text) }) {
		shown := topic
		if len(topic) > few {
			shown = topic[:1]
		}
		for _, same := range shown {
			var apps []string
			for _, n := range same {
				apps = append(apps, n.app)
			}
			p.line(0, bold("note"), plain("%s: %s", firstFew(apps), same[0].text))
		}
		if len(topic) > few {
			p.line(1, faint(fmt.Sprintf("and %s like it, which --all shows", humanize.Plural(len(topic)-1, "more note"))))
		}
	}
}

// few is how many of a kind a report names before it counts the others.
const few = 3

// firstFew lists up to three names, and counts the others.
func firstFew(names []string) string {
	return firstOf(names, few)
}

func firstOf(names []string, shown int) string {
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
