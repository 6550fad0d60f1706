package pipeline

import (
	"context"
	"errors"
	"fmt"

	"github.com/kubeheft/kubeheft/internal/advice"
	"github.com/kubeheft/kubeheft/lint"
	"github.com/kubeheft/kubeheft/manifest"
)

// Check renders the apps, judges them, and adds advice to the warnings and errors.
func (p *Pipeline) Check(ctx context.Context) (manifest.Report, error) {
	inventory, err := p.Render(ctx)
	if err != nil {
		return manifest.Report{}, err
	}
	return p.judgeAndAdvise(ctx, inventory)
}

func (p *Pipeline) judgeAndAdvise(ctx context.Context, inventory manifest.Inventory) (manifest.Report, error) {
	endStage := p.options.Progress.Begin("Measuring objects")
	report := lint.Check(inventory, p.policy(ctx))
	endStage()
	return p.advise(ctx, inventory, report)
}

// advise adds contributors, blame and fixes to the findings of the inventory's apps.
func (p *Pipeline) advise(ctx context.Context, inventory manifest.Inventory, report manifest.Report) (manifest.Report, error) {
	if p.options.VerdictsOnly {
		return report, nil
	}
	commit := p.lastCommit(ctx, inventory)
	return advice.Add(ctx, report, advice.Input{
		Inventory: inventory, Policy: p.policy(ctx), Programs: p.config.Programs(),
		Repository: p.repo, RenderOptions: p.renderOptions, Timeout: 3 * p.measureTimeout(),
		RenderReaders: func(files []string) ([]manifest.Rendered, error) { return p.renderRepository(ctx, files) },
		LastCommit:    commit.hash, Committed: commit.apps,
	})
}

// Cluster is the cluster that an app is held to unless it names another.
func (p *Pipeline) Cluster() manifest.Cluster {
	return p.renderOptions.Cluster
}

// CheckApp renders one app as it is described, applies the refactors, and judges it by itself, with no advice.
// It is for manifests that are about to be deployed, so the timeout covers fetching too, and no unchecked app is accepted.
func (p *Pipeline) CheckApp(ctx context.Context, app manifest.App, refactors []manifest.FixID) (manifest.Rendered, manifest.Report, error) {
	renderCtx, cancel := context.WithTimeout(ctx, p.options.Timeout)
	defer cancel()
	app.ArgoCDVersion = p.renderOptions.ArgoCDVersion
	apps, err := p.repo.RenderApps(renderCtx, p.renderOptions, []manifest.App{app})
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%s took more than %v to fetch and render", app.ID, p.options.Timeout)
	}
	if err != nil {
		return manifest.Rendered{}, manifest.Report{}, err
	}
	inventory, err := p.Refactor(manifest.Inventory{Apps: apps}, refactors)
	if err != nil {
		return manifest.Rendered{}, manifest.Report{}, err
	}
	policy := p.policy(ctx)
	policy.Accepted, policy.Complete = nil, false
	return inventory.Apps[0], lint.Check(inventory, policy), nil
}
