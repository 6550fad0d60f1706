package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kubeheft/kubeheft/lint"
	"github.com/kubeheft/kubeheft/manifest"
)

// Base is a commit to compare with.
type Base struct {
	// Name is what reports call the base.
	Name string
	// Commit is empty for the time before the repository's first commit.
	Commit string
	// notes tell the user why Commit may not be the commit that they meant.
	notes []string
}

// FindBase finds the commit at which HEAD branched from a git ref.
func (p *Pipeline) FindBase(ctx context.Context, ref string) (Base, error) {
	if _, err := os.Lstat(filepath.Join(p.Root(), ".git")); err != nil {
		return Base{}, errors.New("this is not in a git repository")
	}
	commit, isMergeBase, err := p.Git().Base(ctx, ref)
	base := Base{Name: ref, Commit: commit}
	if err == nil && !isMergeBase && p.Git().IsShallow(ctx) {
		base.notes = []string{fmt.Sprintf("This clone is shallow and does not show where HEAD left %s, "+
			"so what that has gained since counts as undone. Run `git fetch --unshallow` first.", ref)}
	}
	return base, err
}

// Diff checks the working tree and the base, and marks each result with how it has changed.
func (p *Pipeline) Diff(ctx context.Context, base Base) (manifest.Report, error) {
	inventory, err := p.renderAllowingNone(ctx)
	if err != nil {
		return manifest.Report{}, err
	}
	return (&Head{pipeline: p, workTree: p, inventory: inventory}).Diff(ctx, base)
}

// Diff compares head with a base.
func (h *Head) Diff(ctx context.Context, base Base) (manifest.Report, error) {
	p := h.pipeline
	before, notes, err := h.renderBase(ctx, base)
	if err != nil {
		return manifest.Report{}, fmt.Errorf("the base, %s: %w", base.Name, err)
	}
	now := lint.Version{Inventory: h.inventory, Policy: p.policy(ctx)}
	report, err := lint.Diff(before, now, p.config.Growth(), func(apps []manifest.App) ([]manifest.Rendered, error) {
		return p.repo.RenderApps(ctx, p.renderOptions, apps)
	})
	if err != nil {
		return manifest.Report{}, err
	}
	if len(report.Apps)+len(report.Comparison.RemovedApps) == 0 && !p.isNarrowed() {
		return manifest.Report{}, nothingFoundError(h.inventory.Skipped)
	}
	report.Comparison.Base, report.Comparison.Commit = base.Name, base.Commit
	report.Comparison.Notes = slices.Concat(base.notes, notes, report.Comparison.Notes)
	return h.adviseOnChanges(ctx, report, lint.LiveApps(before.Inventory, h.inventory))
}

// adviseOnChanges adds advice to a comparison. It skips the apps whose findings
// are all inherited from the base, since reports do not show those in full.
func (h *Head) adviseOnChanges(ctx context.Context, report manifest.Report, live []manifest.Rendered) (manifest.Report, error) {
	// Advice treats an inherited finding as no finding, so the mark is taken off for a while.
	unmarked := report
	unmarked.Results = slices.Clone(report.Results)
	needsAdvice := map[string]bool{}
	for i, result := range report.Results {
		if result.Severity != manifest.OK && (h.pipeline.options.AdviseInherited || !result.Inherited) {
			unmarked.Results[i].Inherited = false
			needsAdvice[result.App] = true
		}
	}
	inventory := manifest.Inventory{Neighbours: slices.Clone(h.inventory.Neighbours)}
	for _, rendered := range h.inventory.Apps {
		if needsAdvice[rendered.App.ID] {
			inventory.Apps = append(inventory.Apps, rendered)
		} else {
			inventory.Neighbours = append(inventory.Neighbours, rendered)
		}
	}

	overLive := *h.pipeline
	overLive.live = live
	advised, err := overLive.advise(ctx, inventory, unmarked)
	for i := range advised.Results {
		result := &advised.Results[i]
		result.Inherited = report.Results[i].Inherited
		// Fixes are measured without the growth budgets. One that leaves the figure over such a budget is no cure.
		result.Suggestions = slices.DeleteFunc(result.Suggestions, func(s manifest.Suggestion) bool {
			return result.Budget && s.Limit != result.Limit && s.Used > result.Limit
		})
	}
	return advised, err
}
