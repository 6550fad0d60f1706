package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubeheft/kubeheft/lint"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/report"
)

// comparison is a job that is to be compared with a base.
type comparison struct {
	head    *job
	sources *sourceFlags
	reports *reportFlags
	// keepsAlerts is set when SARIF is written, though no flag asks for it.
	keepsAlerts bool
	// original is the job of the user's own working tree, if head is that of a copy.
	original *job
	// inventory is head's, once it is rendered.
	inventory *manifest.Inventory
}

func (c *comparison) with(ctx context.Context, from base) (manifest.Report, error) {
	growth, err := c.head.configuration.Growth()
	if err != nil {
		return manifest.Report{}, err
	}
	if c.inventory == nil {
		inventory, err := c.head.renderAny(ctx)
		if err != nil {
			return manifest.Report{}, err
		}
		c.inventory = &inventory
	}
	before, notes, err := c.renderBase(ctx, from)
	if err != nil {
		return manifest.Report{}, fmt.Errorf("the base, %s: %w", from.name, err)
	}

	now := lint.Version{Inventory: *c.inventory, Policy: c.head.policyAccepting(c.reports.accepted)}
	outcome, err := lint.Diff(before, now, growth, func(apps []manifest.App) ([]manifest.Rendered, error) {
		return c.head.repo.RenderApps(ctx, c.head.options, apps)
	})
	if err != nil {
		return manifest.Report{}, err
	}
	if len(outcome.Apps)+len(outcome.Comparison.RemovedApps) == 0 && c.head.options.Changed == nil {
		return manifest.Report{}, nothingFound(c.inventory.Skipped)
	}
	outcome.Comparison.Base, outcome.Comparison.Commit = from.name, from.commit
	outcome.Comparison.Notes = slices.Concat(from.notes, notes, outcome.Comparison.Notes)
	return c.advise(ctx, outcome)
}

// advise spares the apps that have only old problems, which no report tells in full. SARIF is the
// exception: code scanning would take an old alert for a new one if it were not on the line that check blames.
func (c *comparison) advise(ctx context.Context, outcome manifest.Report) (manifest.Report, error) {
	wantsAll := c.keepsAlerts || c.reports.writes(report.SARIF)
	asOwn, isWanted := outcome, map[string]bool{}
	asOwn.Results = slices.Clone(outcome.Results)
	for i, r := range outcome.Results {
		if r.Severity != manifest.OK && (wantsAll || !r.Inherited) {
			asOwn.Results[i].Inherited, isWanted[r.App] = false, true
		}
	}
	inventory := manifest.Inventory{Neighbours: slices.Clone(c.inventory.Neighbours)}
	for _, rendered := range c.inventory.Apps {
		if isWanted[rendered.App.ID] {
			inventory.Apps = append(inventory.Apps, rendered)
		} else {
			inventory.Neighbours = append(inventory.Neighbours, rendered)
		}
	}
	advised, err := c.head.advise(ctx, inventory, asOwn)
	for i := range advised.Results {
		r := &advised.Results[i]
		r.Inherited = outcome.Results[i].Inherited
		// Fixes are measured against the limits of a check, and so may not know a growth budget.
		r.Suggestions = slices.DeleteFunc(r.Suggestions, func(s manifest.Suggestion) bool { return r.Budget && s.Limit != r.Limit && s.Used > r.Limit })
	}
	return advised, err
}

// renderAny is render for one side of a comparison, which may well have no app.
func (j *job) renderAny(ctx context.Context) (manifest.Inventory, error) {
	defer j.options.Run.Progress.Begin("Rendering apps")()
	return j.repo.Render(ctx, j.options)
}
