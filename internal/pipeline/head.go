package pipeline

import (
	"context"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/internal/storage/git"
	"github.com/kubeheft/kubeheft/lint"
	"github.com/kubeheft/kubeheft/manifest"
)

// Head is the version of the repository that is being judged, rendered: the working tree, or what is staged.
type Head struct {
	// pipeline rendered the inventory. workTree is the same pipeline, unless that one reads a copy of the staged files.
	pipeline, workTree *Pipeline
	inventory          manifest.Inventory
}

// HeadOptions say which version of the repository RenderHead renders, and what for.
type HeadOptions struct {
	// Staged leaves out the files that git does not track. Unstaged changes to tracked files are for the caller to hide.
	Staged bool
	// ForDiff allows a version with no app at all, since its base may have some.
	ForDiff bool
}

// RenderHead renders what a commit hook is to judge. It returns nil if the changes reach no app, and hold nothing that could be deployed.
func (p *Pipeline) RenderHead(ctx context.Context, options HeadOptions) (*Head, error) {
	renderWith := (*Pipeline).Render
	if options.ForDiff {
		renderWith = (*Pipeline).renderAllowingNone
	}
	inventory, err := renderWith(p, ctx)
	if err != nil {
		return nil, err
	}
	// Most commits end here, so this must be quick. With no apps, lint.Check judges only the files that set nodes up.
	hasFilesToName := len(inventory.Coverage.LeftOut)+len(inventory.Coverage.Excluded) > 0
	if len(inventory.Apps) == 0 && !hasFilesToName && p.isNarrowed() && len(lint.Check(inventory, p.policy(ctx)).Apps) == 0 {
		return nil, nil
	}
	head := &Head{pipeline: p, workTree: p, inventory: inventory}
	if !options.Staged || !p.mayReadUntrackedFile(ctx, inventory) {
		return head, nil
	}
	// Advice reads the copy later, so it stays until the run's temporary folder is removed.
	if head.pipeline, _, err = p.atCommit(ctx, git.Index); err != nil {
		return nil, err
	}
	head.inventory, err = renderWith(head.pipeline, ctx)
	return head, err
}

// Check judges head by itself, and adds advice.
func (h *Head) Check(ctx context.Context) (manifest.Report, error) {
	return h.pipeline.judgeAndAdvise(ctx, h.inventory)
}

// mayReadUntrackedFile reports whether a file that git does not track may have gone into one of the apps.
func (p *Pipeline) mayReadUntrackedFile(ctx context.Context, inventory manifest.Inventory) bool {
	untracked, _ := p.Git().UntrackedFiles(ctx)
	for _, rendered := range slices.Concat(inventory.Apps, inventory.Neighbours) {
		app := rendered.App
		knownInputs := slices.Concat(app.Files, app.Helm.ValuesFiles)
		for _, object := range rendered.Objects {
			knownInputs = append(knownInputs, object.Location.File)
		}
		if app.Declaration != nil {
			knownInputs = append(knownInputs, app.Declaration.Location.File)
		}
		if slices.ContainsFunc(untracked, func(file string) bool {
			isInAppFolder := len(app.Files) == 0 && (app.Path == "." || strings.HasPrefix(file, app.Path+"/"))
			return isInAppFolder || slices.Contains(knownInputs, file)
		}) {
			return true
		}
	}
	return false
}
