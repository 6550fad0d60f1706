// Package fix tries fixes on a copy of an app, suggests the ones that help, and turns them into edits of the repository's files.
//
// Each fix is one value in a file named fix_*.go, and one line in allFixes. A rule names the fixes that may help its findings.
package fix

import (
	"slices"

	"github.com/kubeheft/kubeheft/lint"
	"github.com/kubeheft/kubeheft/manifest"
)

// allFixes lists the fixes in the order in which they are suggested and written.
// raise-limit is not listed, because each rule has its own way to raise its limit, and no file holds the change.
var allFixes = []*fix{
	serverSideApply,
	helmignore,
	disableServiceLinks,
	disableLBNodePorts,
	argsToConfigMap,
	envToConfigMap,
	crdsToSubchart,
	stripCRDDescriptions,
	splitConfigMap,
}

// fix is a change that makes an app use less of some limits.
type fix struct {
	id manifest.FixID
	// risk tells the user what the fix can break.
	risk string
	// summary tells the user what to do for an app. The summary of a chartEdit replaces it, so a fix that only edits charts has none.
	summary func(manifest.App) summary

	// The next three fields say when the fix applies, beyond the findings whose rules name it.

	// isDefault is set when `kubeheft fix` writes the fix without --only: the same pods run afterwards, and see the same.
	isDefault bool
	// appliesToAssumedDeployer is set when the fix is also suggested for a finding that depends on a deployer
	// which kubeheft has only assumed. Other fixes are not, since naming the real deployer may end the finding.
	appliesToAssumedDeployer bool
	// follows names an earlier fix whose new objects may need this fix, even if this fix saves nothing on the app as it is.
	follows manifest.FixID

	// The next three fields are the fix's change. A fix sets at least one.

	// changeApp returns the app with other settings for its deployer. It reports false if there is nothing to change.
	changeApp func(manifest.App) (manifest.App, bool)
	// editChart changes the files of the app's chart. It is called only if the Helm release has a finding.
	editChart func(*evaluator, *fix) (chartEdit, error)
	// refactorsObjects is set when the refactor with the same id is applied to the rendered objects.
	refactorsObjects bool

	// addsManagedFields is set when objects are stored with more managedFields afterwards, so the fix can also do harm.
	addsManagedFields bool
	// movesData is set when the refactor moves arguments, variables or keys into a new ConfigMap.
	movesData bool

	// step is a setting that an upgrade may need for the fix to get through. It is nil if there is none.
	step *switchStep

	// strategies lists the ways to write the fix to files, starting with the one least likely to affect other apps.
	strategies func(*evaluator) []strategy
}

// mayHelp reports whether a finding's rule names the fix.
func (f *fix) mayHelp(finding manifest.Result) bool {
	return slices.Contains(lint.RuleByID(finding.Rule).Fixes, f.id)
}

// isSuggestedFor reports whether a fix is offered for a finding, if it turns out to help.
func (f *fix) isSuggestedFor(finding manifest.Result) bool {
	return f.mayHelp(finding) && (len(finding.Depends) == 0 || f.appliesToAssumedDeployer)
}

// among returns the findings that the fix may help.
func (f *fix) among(findings []manifest.Result) []manifest.Result {
	return slices.DeleteFunc(slices.Clone(findings), func(finding manifest.Result) bool { return !f.mayHelp(finding) })
}

// changesWrites reports whether the fix changes what is sent to the API server, or how, beyond the Helm release.
func (f *fix) changesWrites() bool {
	return f.changeApp != nil || f.refactorsObjects
}

// fixByID returns nil for raise-limit.
func fixByID(id manifest.FixID) *fix {
	for _, f := range allFixes {
		if f.id == id {
			return f
		}
	}
	return nil
}

// IDs lists the id of every fix, with raise-limit last.
func IDs() []manifest.FixID {
	var ids []manifest.FixID
	for _, f := range allFixes {
		ids = append(ids, f.id)
	}
	return append(ids, manifest.FixRaiseLimit)
}

// Risk says what a fix can break. It is empty for raise-limit, whose risk depends on the rule.
func Risk(id manifest.FixID) string {
	if f := fixByID(id); f != nil {
		return f.risk
	}
	return ""
}
