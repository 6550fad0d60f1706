package fix

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/lint"
	"github.com/kubeheft/kubeheft/manifest"
)

// helmignore shrinks a Helm release, which stores every file of the chart that .helmignore does not list.
var helmignore = &fix{
	id:         manifest.FixHelmignore,
	risk:       "They leave the packaged chart, and values that name one of them for .Files would find nothing.",
	isDefault:  true,
	editChart:  ignoreUnneededFiles,
	strategies: forEveryApp(editChartFiles),
}

// ignoreUnneededFiles adds to .helmignore the large files and folders that nothing in the chart refers to.
func ignoreUnneededFiles(e *evaluator, f *fix) (chartEdit, error) {
	var release struct {
		Chart chart.Chart
		// Config is Helm's name for the values that the user gave.
		Config json.RawMessage
	}
	if !e.hasLocalChart() || json.Unmarshal(e.Release, &release) != nil {
		return chartEdit{}, nil //nolint:nilerr // With no release record there is nothing to suggest.
	}
	finding, _ := e.releaseFinding()
	files := slices.DeleteFunc(lint.NewContributorFinder(e.Rendered, nil, nil).All(finding),
		func(c manifest.Contributor) bool { return c.In != manifest.InChartFiles })
	sizes := unneededSizes(files, neededFileMatcher(chartText(&release.Chart, release.Config)))
	maps.DeleteFunc(sizes, func(name string, size int64) bool {
		// The threshold is 0.5% of the limit and not of the release, so that a second run on the smaller release finds no more.
		isSmall := size*200 < finding.Limit
		return isSmall || needsEscaping(name)
	})
	names := slices.Sorted(maps.Keys(sizes))
	if len(names) == 0 {
		return chartEdit{}, nil
	}

	if err := e.verifyChartEdit(f, e.addToHelmignore(e.App.Path, names)); isDeclined(err) && len(names) > 1 {
		// Another app's values may name one of the files. The others can still go.
		names = slices.DeleteFunc(names, func(name string) bool {
			return e.verifyChartEdit(f, e.addToHelmignore(e.App.Path, []string{name})) != nil
		})
		if len(names) == 0 {
			return chartEdit{}, err
		}
	}
	return chartEdit{
		Edits:   e.addToHelmignore(e.App.Path, names),
		summary: summary{action: fmt.Sprintf("List %s in the chart's .helmignore.", humanize.List(names, "and")), command: "`kubeheft fix` writes it."},
	}, nil
}

// addToHelmignore returns the edit that lists some paths in a chart's .helmignore.
func (e *evaluator) addToHelmignore(chartDir string, names []string) variant.Edits {
	file := path.Join(chartDir, ".helmignore")
	// A chart may have no .helmignore yet.
	text, _ := e.ReadFile(file)
	return variant.Edits{Written: map[string][]byte{file: appendLines(text, "/"+strings.Join(names, "\n/")+"\n")}}
}

// needsEscaping reports whether a line of .helmignore with a path would match anything else than that path.
func needsEscaping(name string) bool {
	return strings.ContainsAny(name, "*?[\\\n") || name != strings.TrimSpace(name)
}

// unneededSizes returns how many bytes of the release each unneeded file takes, by its path in the chart.
// A top-level folder that has no needed file is one entry, such as "docs/", for all of its files.
func unneededSizes(files []manifest.Contributor, isNeeded func(name string) bool) map[string]int64 {
	hasNeededFile := map[string]bool{"templates/": true}
	for _, file := range files {
		if top := topLevelEntry(file.Path); !hasNeededFile[top] {
			hasNeededFile[top] = isNeeded(file.Path)
		}
	}
	sizes := map[string]int64{}
	for _, file := range files {
		if top := topLevelEntry(file.Path); !hasNeededFile[top] {
			sizes[top] += file.Amount
		} else if !isNeeded(file.Path) {
			sizes[file.Path] += file.Amount
		}
	}
	return sizes
}

// topLevelEntry returns "docs/" for "docs/images/a.png", and "a.png" for "a.png".
func topLevelEntry(name string) string {
	return strings.SplitAfter(name, "/")[0]
}

// alwaysNeeded matches the files that Helm itself reads, and those that people who install a chart expect in it.
var alwaysNeeded = regexp.MustCompile(`(?i)^(crds/|charts/|\.helmignore$|requirements\.|(readme|licen[cs]e|notice|copying)[^/]*$)`)

// globCall matches a call of .Files.Glob in a template. Its group is the quoted pattern, or the first character of any other argument.
var globCall = regexp.MustCompile(`\.Glob\s+("[^"]*"|\S)`)

// chartText joins a chart's templates, its default values and the user's values.
func chartText(c *chart.Chart, userValues []byte) string {
	var templates []byte
	for _, template := range c.Templates {
		templates = append(templates, template.Data...)
	}
	// A value that was decoded from JSON always encodes.
	defaults, _ := json.Marshal(c.Values)
	return string(slices.Concat(templates, defaults, userValues))
}

// neededFileMatcher returns a function that reports whether a chart may need a file. It searches the text
// of the templates and values, and errs towards true: with other values, a template may read other files.
func neededFileMatcher(text string) func(name string) bool {
	readsFiles := strings.Contains(text, ".Files")
	return func(name string) bool {
		if alwaysNeeded.MatchString(name) || readsFiles && (strings.Contains(text, topLevelEntry(name)) || strings.Contains(text, path.Base(name))) {
			return true
		}
		return slices.ContainsFunc(globCall.FindAllStringSubmatch(text, -1), func(match []string) bool {
			pattern, err := glob.Compile(strings.Trim(match[1], `"`), '/')
			return err != nil || pattern.Match(name)
		})
	}
}
