package pipeline

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kubeheft/kubeheft/internal/advice/fix"
	"github.com/kubeheft/kubeheft/internal/advice/patch"
	"github.com/kubeheft/kubeheft/internal/advice/trial"
	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/lint"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render"
)

// Fixes are the edits that Fix has planned. Nothing is written until the caller asks Patch to.
type Fixes struct {
	fix.Plan
	// Planner tells which fixes were asked for.
	Planner fix.Planner
	// Patch prints or writes the plan's edits.
	Patch *patch.Patch
}

// Fix plans the edits that make the given fixes, or the harmless ones if only is nil.
// The plan's report is of the edited repository, with advice on the findings that are left.
func (p *Pipeline) Fix(ctx context.Context, only []manifest.FixID) (Fixes, error) {
	session := p.repo.NewSession(p.renderOptions)
	defer session.Close()
	fixes := Fixes{Patch: patch.New(p.Root())}
	unedited, err := p.fixState(ctx, variant.Edits{}, session)
	if err != nil {
		return Fixes{}, err
	}
	unedited.Environment.Committed = p.lastCommit(ctx, unedited.Environment.Inventory).apps
	fixes.Planner = fix.Planner{
		Only: only, Programs: p.config.Programs(),
		Resolve: func(edits variant.Edits) (variant.Edits, error) { return p.resolveEdits(ctx, fixes.Patch, edits) },
		Check: func(edits variant.Edits) (fix.State, error) {
			state, err := p.withEdits(edits).fixState(ctx, edits, session)
			state.Environment.Committed = unedited.Environment.Committed
			return state, err
		},
	}
	if !p.coversRepository() {
		fixes.Planner.RenderRepository = func(edits variant.Edits, files []string) ([]manifest.Rendered, error) {
			if len(edits.Written) == 0 {
				return p.renderRepository(ctx, files)
			}
			return p.withEdits(edits).renderRepository(ctx, files)
		}
	}
	if fixes.Plan, err = fixes.Planner.Plan(ctx, unedited); err != nil {
		return Fixes{}, err
	}
	edited := p
	if len(fixes.Written) > 0 {
		edited = p.withEdits(fixes.Edits)
	}
	fixes.Report, err = edited.advise(ctx, fixes.Environment.Inventory, fixes.Report)
	return fixes, err
}

// resolveEdits is Patch.Resolve, and also refuses a new file that git ignores. The planner reads
// the repository's own ignore files, but only git knows those of the user and of a linked working tree.
func (p *Pipeline) resolveEdits(ctx context.Context, filePatch *patch.Patch, edits variant.Edits) (variant.Edits, error) {
	resolved, err := filePatch.Resolve(edits)
	if err != nil {
		return variant.Edits{}, err
	}
	newFiles := slices.DeleteFunc(resolved.Files(), func(file string) bool {
		_, err := os.Lstat(filepath.Join(p.Root(), file))
		return err == nil
	})
	if ignored := p.Git().FirstIgnored(ctx, newFiles); ignored != "" {
		return variant.Edits{}, fmt.Errorf("git ignores %s, so it would never be committed", ignored)
	}
	return resolved, nil
}

// withEdits returns a pipeline that reads the repository as it would be after the edits, and keeps no result in the cache.
func (p *Pipeline) withEdits(edits variant.Edits) *Pipeline {
	edited := *p
	edited.repo, edited.memo, edited.renderOptions.Run.Store = p.repo.With(edits), p.memo.WithoutStore(), nil
	return &edited
}

// fixState renders and judges a pipeline that already has the edits. The session's workers read the unedited
// repository, so trials of further fixes are given the edits again.
func (p *Pipeline) fixState(ctx context.Context, edits variant.Edits, session *render.Session) (fix.State, error) {
	inventory, err := p.Render(ctx)
	if err != nil {
		return fix.State{}, err
	}
	environment := trial.Environment{Inventory: inventory, Policy: p.policy(ctx), Render: session.Render, ReadFile: p.repo.ReadFile}.WithEdits(edits)
	return fix.State{Edits: edits, Environment: environment, Report: lint.Check(inventory, environment.Policy)}, nil
}
