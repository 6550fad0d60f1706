package trial

import (
	"slices"

	"github.com/kubeheft/kubeheft/lint"
	"github.com/kubeheft/kubeheft/manifest"
)

// Live is what a cluster is taken to have when a variant of an app is deployed. That is the app as it stands, unless IsGiven or IsCommitted is set.
type Live struct {
	apps []manifest.Rendered
	// IsGiven is set if the policy says what is live, as it does in a comparison.
	IsGiven bool
	// CanBeStored is set if the API server takes every object of the app as it stands.
	CanBeStored bool
	// IsCommitted is set if the app as it stands cannot be stored, and git's last commit has a version that can.
	IsCommitted bool
	// existing has the findings that the unchanged app already gives, as an upgrade too.
	existing map[manifest.Identity]manifest.Severity
}

func (s *Subject) findLive() Live {
	live := Live{apps: s.Policy.Live, IsGiven: s.Policy.Live != nil, CanBeStored: CanBeStored(s.Findings), existing: map[manifest.Identity]manifest.Severity{}}
	if !live.IsGiven && !live.CanBeStored {
		live.apps, live.IsCommitted = s.storableCommit()
	}
	// A chart can have findings in what it renders only on an upgrade, whatever is live.
	existing := s.Findings
	if live.IsGiven || live.IsCommitted {
		existing = s.upgradeFindings(live.apps, s.Rendered)
	} else {
		live.apps = []manifest.Rendered{s.Rendered}
	}
	for _, finding := range existing {
		live.existing[finding.Identity()] = finding.Severity
	}
	return live
}

// storableCommit returns the last commit's version of the app, and reports whether there is one that can be stored.
func (s *Subject) storableCommit() ([]manifest.Rendered, bool) {
	if s.Committed == nil {
		return nil, false
	}
	for _, committed := range s.Committed() {
		if committed.App.ID == s.App.ID {
			outcome := s.Measure(committed)
			return []manifest.Rendered{committed}, outcome.Unchecked == nil && CanBeStored(outcome.Results)
		}
	}
	return nil, false
}

// UpgradeFindings returns the findings that a variant gives only as a write over the live app, and that the unchanged app does not give.
func (s *Subject) UpgradeFindings(variant manifest.Rendered) []manifest.Result {
	live := s.Live()
	return slices.DeleteFunc(s.upgradeFindings(live.apps, variant), func(finding manifest.Result) bool {
		return live.existing[finding.Identity()].Compare(finding.Severity) >= 0
	})
}

func (s *Subject) upgradeFindings(live []manifest.Rendered, rendered manifest.Rendered) []manifest.Result {
	policy := s.Policy
	policy.Live = live
	report := lint.Check(s.InventoryWith(rendered), policy)
	if problem := report.Apps[0].Unchecked; problem != nil && problem.Cause == manifest.Limit {
		s.RanOutOfTime.Store(true)
	}
	return slices.DeleteFunc(FindingsOf(report, rendered.App.ID), func(finding manifest.Result) bool { return finding.Phase != manifest.Upgrade })
}

// IsRefusal reports whether a finding is an error, or is a warning only because the deployer or a value is not known.
func IsRefusal(finding *manifest.Result) bool {
	return finding.Severity == manifest.Error || finding.Severity == manifest.Warning && finding.Refusal != "" && (finding.Violation || finding.Used > finding.Limit)
}

// preventsStoring reports whether a result is an error for which the API server refuses an object that the app itself writes.
// An error in a budget, a process or an object that a controller creates lets the deployer's write through.
func preventsStoring(result *manifest.Result) bool {
	return result.Severity == manifest.Error && result.Phase == manifest.Install && result.Refusal != "" &&
		!result.Budget && result.Owner == nil && result.Container == ""
}

// CanBeStored reports whether the API server takes all objects of an app with the given results.
func CanBeStored(results []manifest.Result) bool {
	return !slices.ContainsFunc(results, func(result manifest.Result) bool { return preventsStoring(&result) })
}
