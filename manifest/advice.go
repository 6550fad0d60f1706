package manifest

// Rest is the Path of the contributor that sums up everything that is not listed by name.
const Rest = "(other)"

// InChartFiles is the In of a contributor to a Helm release that is a file of the chart, other than a template, the values or their schema.
const InChartFiles = "files"

// Contributor is one part of what a result counts.
type Contributor struct {
	// Path names the part: a field, a file, a variable or a Service.
	Path string
	// In names the larger part that holds this one, where Path does not show it: "last-applied", "files", "service links".
	In     string
	Amount int64
	// Entries is the length of a list or a map, and otherwise 0.
	Entries int
	// Location is empty for a part that a deployer or the cluster adds.
	Location Location
	// Parts divide Amount further, largest first.
	Parts []Contributor
}

// Suggestion is a fix that was applied to a copy of the app, with the figures that were then measured.
type Suggestion struct {
	// ID is the value of a FixID.
	ID string
	// Summary says what to do, in the terms of the app's deployer. Risk says what that can break.
	Summary, Risk string
	// ByHand is Summary without the part about `kubeheft fix`, for when that command has declined.
	ByHand string
	// Used and Limit are the result's figures after the fix.
	Used, Limit int64
	// Remaining are the rules that the app still fails after this one fix.
	Remaining []FailedRule
}

// FailedRule is a rule for which an app has an error, with the figure that is furthest over its limit.
// Used and Limit are 0 if the error is not an amount over a limit.
type FailedRule struct {
	Rule        string
	Used, Limit int64
}

// FixSet is a smallest set of fixes after which an app has no error. If no set is enough,
// it is the set that leaves the fewest rules failing, and Remaining lists those rules.
type FixSet struct {
	// Fixes are values of FixID.
	Fixes []string
	// Raised are the rules whose limits are raised, if raise-limit is among the fixes.
	Raised    []string
	Remaining []FailedRule
}
