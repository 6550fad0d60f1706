package helm

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/kubeheft/kubeheft/internal/content/codec"
	"github.com/kubeheft/kubeheft/manifest"
)

const giveValuesAdvice = "Give the chart its values with -f or --set, or under apps in .kubeheft.yaml."

// The errors of Helm's engine have no types, so this file takes their text apart.
var (
	// templateFrame matches the position that starts a template error, and is repeated for each include. Its second and
	// third groups are the template's name and line.
	templateFrame = regexp.MustCompile(`(?:(parse|execution) error at \(|template: )([^:()]+):(\d+)(?::\d+)?\)?: (?:executing "[^"]*" at )?`)
	// missingValueError matches text/template's errors for a field or an index of nil, and for nil as a function's argument.
	missingValueError = regexp.MustCompile(`nil pointer|of untyped nil|invalid value; expected|; got interface \{\}`)
	// outputParseError matches Helm's error for a template that renders invalid YAML, and captures the template's name.
	outputParseError = regexp.MustCompile(`^YAML parse error on (.+?): `)
)

// templateError converts an error of Helm's engine to a problem located at the innermost template file that it names.
func (t templateFiles) templateError(err error) *manifest.Unchecked {
	text := err.Error()
	unchecked := &manifest.Unchecked{Cause: manifest.RenderError, Reason: text, Advice: "Correct the template, or the values that it reads."}
	for _, match := range templateFrame.FindAllStringSubmatchIndex(text, -1) {
		name := text[match[4]:match[5]]
		line, _ := strconv.Atoi(text[match[6]:match[7]])
		// A string passed to tpl has a name and lines of its own, but is no file.
		if _, isFile := t[name]; isFile {
			unchecked.Location = t.locate(name, line)
			unchecked.Reason = t.archivePrefix(name, line) + strings.TrimSpace(text[match[1]:])
		}
	}
	unchecked.ReadsMissingValue = missingValueError.MatchString(text)
	// Only the errors of the functions `required` and `fail` start like this.
	if strings.HasPrefix(text, "execution error at") {
		unchecked.Cause, unchecked.Advice = manifest.NeedsValues, giveValuesAdvice
	}
	return unchecked
}

// outputError converts Helm's error for invalid rendered YAML to a problem located at the template. The error's line
// number counts lines of the output, so it cannot be shown as a line of the template.
func (t templateFiles) outputError(err error) *manifest.Unchecked {
	line, problem := codec.SplitYAMLError(err)
	if line > 0 {
		problem = fmt.Sprintf("%s, at line %d of the rendered document", problem, line)
	}
	name := ""
	if match := outputParseError.FindStringSubmatch(err.Error()); match != nil {
		name = match[1]
		problem = strings.TrimPrefix(problem, match[0])
	}
	return t.invalidOutputError(name, "it renders YAML that Helm cannot read: "+problem)
}

func (t templateFiles) invalidOutputError(name, reason string) *manifest.Unchecked {
	return &manifest.Unchecked{
		Cause:    manifest.RenderError,
		Location: t.locate(name, 0),
		Reason:   t.archivePrefix(name, 0) + reason,
		Advice:   "Correct the template. `helm template --debug` shows what it renders.",
	}
}
