package report

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/kubeheft/kubeheft/internal/output/headroom"
	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/internal/output/sanitize"
	"github.com/kubeheft/kubeheft/manifest"
)

//go:embed html
var htmlFiles embed.FS

// htmlPage is what html/page.html shows. The pages of a check, a ranking and a history each leave some fields empty.
type htmlPage struct {
	manifest.Report
	Severity       manifest.Severity
	Verdict, Scope string
	// Limits has, for each rule that measures an amount, the result that is nearest to its limit.
	Limits []htmlResult
	// Inherited are the errors and warnings that the base of a comparison has too.
	Errors, Warnings, Inherited htmlFindings
	Passing                     []htmlResult
	// OldUnchecked are the apps that are unchecked at the base of a comparison too, and Unchecked the others.
	Unchecked, OldUnchecked []causeGroup
	// Cures are the apps whose errors take several fixes.
	Cures []manifest.AppStatus

	Ranking headroom.Ranking
	// NotRanked and Notes say what Ranking and Charts leave out.
	NotRanked string
	Notes     []string
	Charts    []htmlChart

	Style  template.CSS
	Script template.JS
	// StyleHash and ScriptHash go into the page's Content-Security-Policy, which allows this style and this script and nothing else.
	StyleHash, ScriptHash string
}

type htmlResult struct {
	manifest.Result
	// Anchor numbers the result's section of the page, from 1. It is 0 for a result that has no section.
	Anchor int
}

// htmlFindings are findings of one sort. The page shows the first few in full, and folds each of the others into a line.
type htmlFindings struct {
	Open, Folded []htmlResult
}

func (f *htmlFindings) add(r htmlResult) {
	const maxOpen = 5
	if len(f.Open) < maxOpen && !r.Inherited {
		f.Open = append(f.Open, r)
	} else {
		f.Folded = append(f.Folded, r)
	}
}

func writeHTML(w io.Writer, report manifest.Report, options Options) error {
	const rankedRows = 10
	page := htmlPageOf(report)
	page.Severity, page.Verdict = verdictOf(report)
	page.Ranking = headroom.Rank(report, headroom.Selection{Count: rankedRows})
	page.addResults(options.All)
	return page.write(w)
}

func writeRankingHTML(w io.Writer, ranking headroom.Ranking) error {
	page := htmlPageOf(ranking.Report)
	page.Severity, page.Verdict = verdictOf(ranking.Report)
	page.Ranking, page.NotRanked = ranking, notRanked(ranking)
	return page.write(w)
}

func writeHistoryHTML(w io.Writer, history headroom.History) error {
	page := htmlPageOf(history.Ranking.Report)
	page.Severity, page.Verdict = historyVerdict(history)
	page.Scope, page.Notes = historyScope(history), historyNotes(history)
	page.Ranking, page.NotRanked = history.Ranking, notRanked(history.Ranking)
	for _, series := range history.Series {
		page.Charts = append(page.Charts, chartOf(series, history.Sample))
	}
	return page.write(w)
}

func htmlPageOf(report manifest.Report) htmlPage {
	cures := slices.DeleteFunc(slices.Clone(report.Apps), func(status manifest.AppStatus) bool { return status.Cure == nil })
	page := htmlPage{Report: report, Scope: scopeOf(report, ""), Cures: cures}
	for _, group := range uncheckedByCause(report) {
		if isOld(group.Apps[0]) {
			page.OldUnchecked = append(page.OldUnchecked, group)
		} else {
			page.Unchecked = append(page.Unchecked, group)
		}
	}
	return page
}

// addResults sorts the report's results into the page's lists. With all, it lists those that pass too.
func (page *htmlPage) addResults(all bool) {
	findings := 0
	for _, result := range slices.SortedStableFunc(slices.Values(page.Results), worseFirst) {
		r := htmlResult{Result: result}
		if r.Severity != manifest.OK {
			findings++
			r.Anchor = findings
			page.listFor(result).add(r)
		} else if all {
			page.Passing = append(page.Passing, r)
		}
		switch at := slices.IndexFunc(page.Limits, func(other htmlResult) bool { return other.Rule == r.Rule }); {
		case !headroom.IsAmount(result):
		case at < 0:
			page.Limits = append(page.Limits, r)
		case page.Limits[at].Severity == r.Severity && shareOfLimit(result) > shareOfLimit(page.Limits[at].Result):
			page.Limits[at] = r
		}
	}
}

func (page *htmlPage) listFor(finding manifest.Result) *htmlFindings {
	switch {
	case finding.Inherited:
		return &page.Inherited
	case finding.Severity == manifest.Error:
		return &page.Errors
	default:
		return &page.Warnings
	}
}

func (page *htmlPage) write(w io.Writer) error {
	style, styleErr := htmlFiles.ReadFile("html/page.css")
	script, scriptErr := htmlFiles.ReadFile("html/treemap.js")
	layout, layoutErr := template.New("page.html").Funcs(template.FuncMap{
		"subject": subjectOf, "location": formatLocation, "amount": amount, "amountOfLimit": amountOfLimit, "percent": percent,
		"isAmount": headroom.IsAmount, "decidingFigure": manifest.Result.DecidingFigure, "figuresByMethod": figuresByMethod, "gaugeLevel": gaugeLevel,
		"figureAfterFix": figureAfterFix, "describeRemaining": describeRemaining, "describeFixSet": describeFixSet,
		"contributorFacts": contributorFacts, "contributorPercent": contributorPercent, "treemap": treemapOf, "coverage": coverageAsJSON,
		"rowSubject": rowSubject, "usedOfLimit": usedOfLimit, "margin": margin, "totalCells": totalCells, "totalsNote": totalsNote,
		"describeGrowth": describeGrowth, "describeForecast": describeForecast, "describeGaps": describeGaps, "stepCells": stepCells,
		"plural": humanize.Plural, "lines": func(text string) []string { return strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n") },
		escapeControlsName: escapeControls,
	}).ParseFS(htmlFiles, "html/*.html")
	if err := cmp.Or(styleErr, scriptErr, layoutErr); err != nil {
		return err
	}
	for _, part := range layout.Templates() {
		escapeEveryValue(part.Tree.Root)
	}
	page.Style, page.Script, page.StyleHash, page.ScriptHash = template.CSS(style), template.JS(script), cspHash(style), cspHash(script)
	return layout.Execute(w, page)
}

const escapeControlsName = "escapeControls"

// escapeControls does to a string what the other formats do. html/template escapes only markup, and a page may well be printed to a log.
func escapeControls(value any) any {
	if text, isText := value.(string); isText {
		return sanitize.Line(text)
	}
	return value
}

// escapeEveryValue ends each action that prints something with escapeControls, so that no template can forget it.
func escapeEveryValue(list *parse.ListNode) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		var branch parse.BranchNode
		switch node := node.(type) {
		case *parse.ActionNode:
			if len(node.Pipe.Decl) == 0 {
				node.Pipe.Cmds = append(node.Pipe.Cmds, &parse.CommandNode{NodeType: parse.NodeCommand, Args: []parse.Node{parse.NewIdentifier(escapeControlsName)}})
			}
		case *parse.IfNode:
			branch = node.BranchNode
		case *parse.RangeNode:
			branch = node.BranchNode
		case *parse.WithNode:
			branch = node.BranchNode
		}
		escapeEveryValue(branch.List)
		escapeEveryValue(branch.ElseList)
	}
}

// gaugeLevel is how full a gauge is, in percent with one decimal. The limit must be positive.
func gaugeLevel(used, limit int64) float64 {
	return float64(min(used, limit)*1000/limit) / 10
}

// cspHash is the hash by which a Content-Security-Policy allows an inline style or script.
func cspHash(content []byte) string {
	sum := sha256.Sum256(content)
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
