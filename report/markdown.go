package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/kubeheft/kubeheft/internal/output/headroom"
	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/internal/output/sanitize"
	"github.com/kubeheft/kubeheft/manifest"
)

// markdownDocument builds a Markdown report within a size limit. Text from the repository
// is only ever written as a code span or a code block, so that it cannot inject Markdown.
type markdownDocument struct {
	strings.Builder
	// maxBytes is 0 if there is no limit.
	maxBytes int
	// omitted counts the parts that did not fit.
	omitted int
}

// writeMarkdown writes the most important parts first, since the later parts may not fit.
func writeMarkdown(w io.Writer, report manifest.Report, options Options) error {
	const reservedForFooter = 200
	d := &markdownDocument{}
	if options.MaxBytes > 0 {
		d.maxBytes = max(options.MaxBytes-reservedForFooter, 1)
	}
	introduced, inherited := splitInherited(report)
	d.heading(report)
	if report.Comparison != nil {
		d.changeTable(report, options.All)
	} else {
		d.amountTable(report, options.All)
	}
	d.problems(introduced, options.All)
	d.notes(report, options.All)
	d.collapsedBlock("Already at the base", func(p *page) { p.results(foldResults(inherited, options.All)) })
	d.collapsedBlock("Already unchecked at the base", func(p *page) {
		for _, apps := range groupByCause(uncheckedWhere(report, isOld)) {
			p.uncheckedApps(apps, options.All)
		}
	})
	if report.Comparison != nil {
		d.collapsedBlock("Gone with this change", func(p *page) { p.results(foldResults(report.Comparison.Resolved, options.All)) })
	}
	if d.omitted > 0 {
		fmt.Fprintf(d, "\n_%s did not fit here. The text report has everything._\n", humanize.Plural(d.omitted, "further part"))
	}
	_, err := io.WriteString(w, d.String())
	return err
}

// add appends the text if all of it fits, and reports whether it did.
func (d *markdownDocument) add(text string) bool {
	if d.maxBytes > 0 && d.Len()+len(text) > d.maxBytes {
		d.omitted++
		return false
	}
	d.WriteString(text)
	return true
}

func (d *markdownDocument) heading(report manifest.Report) {
	if isEmpty(report) {
		_, verdict := emptyVerdict(report)
		d.WriteString("### kubeheft: " + verdict + "\n\n" + whyEmpty(report) + "\n")
		return
	}
	severity, verdict := verdictOf(report)
	fmt.Fprintf(d, "### %s kubeheft: %s\n", severityIcons[severity], verdict)
	base := ""
	if report.Comparison != nil {
		base = sanitize.MarkdownCode(baseName(report.Comparison))
	}
	d.add("\n" + scopeOf(report, base) + "\n")
}

var severityIcons = map[manifest.Severity]string{manifest.OK: "✅", manifest.Warning: "⚠️", manifest.Error: "❌"}

func markdownStatus(r manifest.Result) string {
	if r.Inherited || r.Severity == manifest.OK {
		return statusLabel(r)
	}
	return severityIcons[r.Severity] + " **" + statusLabel(r) + "**"
}

// table adds rows until the document is half full, which leaves room for the advice. The header is written with the first row that fits.
func (d *markdownDocument) table(header string, rows [][]string) {
	maxBytes := d.maxBytes
	defer func() { d.maxBytes = maxBytes }()
	d.maxBytes = (maxBytes + 1) / 2
	for _, row := range rows {
		if d.add(header + "| " + strings.Join(row, " | ") + " |\n") {
			header = ""
		}
	}
}

func (d *markdownDocument) changeTable(report manifest.Report, all bool) {
	changes, omitted := changeRows(report, all)
	var rows [][]string
	for _, row := range changes {
		apps, objects := appsAndObjects(row.Result, row.repeats, sanitize.MarkdownCode)
		rows = append(rows, []string{markdownStatus(row.Result), row.Rule, apps, objects, row.before, row.after, row.change, row.share})
	}
	d.table("\n| | Rule | App | Object | Before | After | Change | Share |\n|---|---|---|---|--:|--:|--:|--:|\n", rows)
	switch {
	case omitted > 0 && len(changes) > 0:
		d.add("\n" + humanize.Plural(omitted, "other figure") + " moved by less.\n")
	case omitted > 0:
		d.add("\n" + describeSmallChanges(omitted) + "\n")
	case len(changes) == 0 && !isEmpty(report):
		d.add("\nNo figure moved.\n")
	}
}

// amountTable lists the amounts of a report that is not a comparison.
func (d *markdownDocument) amountTable(report manifest.Report, all bool) {
	var rows [][]string
	for _, alike := range foldResults(report.Results, all) {
		r := alike[0]
		if used, _ := comparedFigures(r); headroom.IsAmount(r) {
			apps, objects := appsAndObjects(r, alike[1:], sanitize.MarkdownCode)
			rows = append(rows, []string{markdownStatus(r), r.Rule, apps, objects, exactAmount(used, r.Unit), percentOfLimit(used, r)})
		}
	}
	d.table("\n| | Rule | App | Object | Used | Share |\n|---|---|---|---|--:|--:|\n", rows)
}

// block adds a piece of the text report as a code block.
func (d *markdownDocument) block(write func(*page)) {
	var p page
	write(&p)
	if p.Len() > 0 {
		d.add("\n" + sanitize.MarkdownBlock(p.String()))
	}
}

// collapsedBlock is block within a <details> element.
func (d *markdownDocument) collapsedBlock(summary string, write func(*page)) {
	var p page
	write(&p)
	if p.Len() > 0 {
		d.add("\n<details><summary>" + summary + "</summary>\n\n" + sanitize.MarkdownBlock(p.String()) + "\n</details>\n")
	}
}

// notes folds the apps' notes and the files left out in a comparison, since most of them are older than the change.
func (d *markdownDocument) notes(report manifest.Report, all bool) {
	write := func(p *page) {
		p.notes(report)
		p.coverage(report.Coverage, all)
	}
	if report.Comparison != nil {
		d.block(func(p *page) { p.comparisonNotes(report, all) })
	}
	switch {
	case report.Comparison == nil || isEmpty(report):
		d.block(write)
	case len(report.Coverage.LeftOut) > 0:
		d.collapsedBlock("Notes, and the files that were left out", write)
	default:
		d.collapsedBlock("Notes", write)
	}
}

// problems is page.problems in the opposite order, with a block for each problem.
func (d *markdownDocument) problems(report manifest.Report, all bool) {
	addUnchecked := func(isWanted func(manifest.AppStatus) bool) {
		for _, apps := range groupByCause(uncheckedWhere(report, isWanted)) {
			omitted := d.omitted
			d.block(func(p *page) { p.uncheckedApps(apps, all) })
			if d.omitted > omitted {
				d.block(func(p *page) { p.briefUnchecked(apps) })
			}
		}
	}
	addFindings := func(severity manifest.Severity) {
		for _, f := range sortWorstFirst(findingsOf(report.Results, severity, all)) {
			d.block(func(p *page) { p.finding(f, len(report.Apps) > 1) })
		}
	}
	addFindings(manifest.Error)
	d.block(func(p *page) { p.fixSets(report, all) })
	addUnchecked(failsTheRun)
	addFindings(manifest.Warning)
	addUnchecked(isNewlyAccepted)
}
