package lint

import (
	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/lint/internal/contributors"
	"github.com/kubeheft/kubeheft/manifest"
)

var execString = Rule{
	ID:              "exec-string",
	Title:           "One argument or variable must fit in 128 KiB",
	TakesBudget:     true,
	Unit:            manifest.Bytes,
	Fixes:           []manifest.FixID{manifest.FixArgsToConfigMap},
	MeasuresProcess: true,
	ofContainer:     measureExecString,
	contributors:    contributors.LongestExecString,
	raiseLimit:      cannotBeRaised,
	Manual: `Linux takes no single argument or NAME=value longer than 131,072 bytes, with its
NUL (MAX_ARG_STRLEN; limit key execString). The API server accepts a longer one,
and the container then dies with:

    argument list too long

The usual cause is a script, a certificate bundle or a JSON document that is
passed as one argument or variable, also through envFrom or valueFrom. The length
is counted after $(VAR) is expanded. A value from a ConfigMap or Secret that is
not among the objects cannot be counted, and makes the result an estimate.

Mount the value as a file instead.
`,
}

func measureExecString(exec containerExec) measurement {
	m := exec.amount("The longest argument or variable", budgets.Count{Amount: exec.Longest, Estimate: exec.Missing}, exec.limits().ExecString)
	m.Container, m.OmitIfOK = exec.container, exec.isNeighbour
	m.Detail = "The longest string is " + exec.LongestName + "."
	m.Refusal = argumentListTooLong
	m.Advice = "Mount the value as a file."
	return m
}
