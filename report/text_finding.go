package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/internal/output/headroom"
	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/internal/output/sanitize"
	"github.com/kubeheft/kubeheft/manifest"
)

// finding writes a finding in full.
func (p *page) finding(f finding, showApp bool) {
	defer p.blankLine()
	r := f.results[0]
	if len(r.Depends) > 0 {
		p.dependsOnDeployer(f)
		return
	}
	app := ""
	// A guessed app's id is the folder that the location already shows.
	if showApp && r.App != "" && !strings.HasPrefix(r.Location.File+"/", r.App+"/") {
		app = "(app " + r.App + ")"
	}
	p.line(0, colored(r.Severity, string(r.Severity)), bold(r.Rule), plain("%s", subjectOf(r)), faint(formatLocation(r.Location)), faint(app))

	if headroom.IsAmount(r) {
		p.line(1, colored(r.Severity, gauge(r.Used, r.Limit)), plain("%s, %s", amountOfLimit(r.Used, r), margin(r)))
	} else {
		p.paragraph(r.Summary)
	}
	// A port that serves both TCP and UDP has two results.
	if others := slices.DeleteFunc(slices.Clone(f.results), func(other manifest.Result) bool { return other.Used == r.Used }); len(others) > 0 {
		p.paragraph(fmt.Sprintf("The same goes for %s.", portRanges(others)))
	}
	p.paragraph(describeRepeats(r, f.repeats[0]))
	p.paragraph(figuresByMethod(r))
	p.paragraph(r.Detail)
	if r.Estimate != "" {
		p.paragraph("This is an estimate: " + r.Estimate + ".")
	}
	p.refusal(r.Refusal)
	p.origin(r)
	p.contributors(r)
	// A fix that changes the app replaces the rule's general advice. The advice for a Helm release covers more than any fix, and always stays.
	hasFixForApp := slices.ContainsFunc(r.Suggestions, func(s manifest.Suggestion) bool { return s.ID != string(manifest.FixRaiseLimit) })
	if r.IsRelease || !hasFixForApp {
		p.paragraph(r.Advice)
	}
	p.suggestions(r)
}

// dependsOnDeployer writes one warning for all of an app's results that are errors under some deployers only.
func (p *page) dependsOnDeployer(f finding) {
	group := f.results
	var rules, details, refusals, advice []string
	var rows [][]string
	for i, r := range group {
		subject := subjectOf(r)
		// The repeats of the first result are named under the table.
		if i > 0 {
			_, subject = appsAndObjects(r, f.repeats[i], sanitize.Line)
		}
		rules, details = appendUnique(rules, r.Rule), appendUnique(details, r.Detail)
		refusals, advice = appendUnique(refusals, r.Refusal), appendUnique(advice, r.Advice)
		for _, method := range r.Depends {
			rows = append(rows, []string{r.Rule, subject, string(method), amountOfLimit(r.ByMethod[method], r), formatLocation(r.Location)})
		}
		if len(group) > 1 && len(r.Contributors) > 0 {
			rows[len(rows)-1] = append(rows[len(rows)-1], largestPart(r))
		}
	}
	p.line(0, colored(manifest.Warning, "warning"), bold(strings.Join(rules, ", ")), plain("app %s", formatLocation(manifest.Location{File: group[0].App})))
	p.table(1, rows)
	p.paragraph(describeRepeats(group[0], f.repeats[0]))
	for _, detail := range details {
		p.paragraph(detail)
	}
	for _, refusal := range refusals {
		p.refusal(refusal)
	}
	p.paragraph(strings.Join(advice, "\n"))
	if len(group) == 1 {
		p.origin(group[0])
		p.contributors(group[0])
	}
}

// describeRepeats says which other objects and apps have the same problem as a result. The repeats have their largest figure first.
func describeRepeats(r manifest.Result, repeats []manifest.Result) string {
	var sentences []string
	if objects := otherObjects(r, repeats); len(objects) > 0 {
		sentences = append(sentences, fmt.Sprintf("The same goes for %s: %s.", humanize.Plural(len(objects), "more object"), firstFew(objects)))
	}
	if apps := otherApps(r, repeats); len(apps) > 0 {
		figures := ""
		if least := amount(repeats[len(repeats)-1].DecidingFigure(), r.Unit); headroom.IsAmount(r) && least != amount(r.DecidingFigure(), r.Unit) {
			figures = ", with at least " + least
		}
		sentences = append(sentences, fmt.Sprintf("It is also in %s%s: %s.", humanize.Plural(len(apps), "more app"), figures, firstFew(apps)))
	}
	return strings.Join(sentences, "\n")
}

func appendUnique(list []string, text string) []string {
	if slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}

func (p *page) refusal(text string) {
	if text != "" {
		p.line(1, plain("%s%s", refusalPrefix, text))
	}
}

// gauge draws a bar that is full at the limit. The limit must be positive.
func gauge(used, limit int64) string {
	const width = 20
	full := int(min(used, limit) * width / limit)
	return strings.Repeat("█", full) + strings.Repeat("░", width-full)
}

// portRanges lists the results' ports, with consecutive ports as a range, as in "32769-32799 and 33000".
func portRanges(results []manifest.Result) string {
	var ports []int64
	for _, r := range results {
		ports = append(ports, r.Used)
	}
	slices.Sort(ports)
	ports = slices.Compact(ports)
	var runs []string
	for len(ports) > 0 {
		length := 1
		for length < len(ports) && ports[length] == ports[0]+int64(length) {
			length++
		}
		run := fmt.Sprint(ports[0])
		if length > 1 {
			run += fmt.Sprint("-", ports[length-1])
		}
		runs, ports = append(runs, run), ports[length:]
	}
	return humanize.List(runs, "and")
}
