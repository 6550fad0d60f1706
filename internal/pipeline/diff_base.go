package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubeheft/kubeheft/lint"
	"github.com/kubeheft/kubeheft/manifest"
)

// renderBase renders the base with head's options and the base's own configuration.
// The notes tell the user where that was not possible.
func (h *Head) renderBase(ctx context.Context, base Base) (version lint.Version, notes []string, err error) {
	if base.Commit == "" {
		return lint.Version{}, nil, nil
	}
	p, remove, err := h.workTree.atCommit(ctx, base.Commit)
	if err != nil {
		return lint.Version{}, nil, err
	}
	defer remove()
	if note := p.reloadConfig(ctx); note != "" {
		notes = append(notes, note)
	}

	inventory, err := p.renderAllowingNone(ctx)
	if err == nil && p.isNarrowed() && !containsAll(inventory, h.inventory.Apps) {
		// An app may read a changed file in head and not at the base. It would then seem to be new, so the rest is rendered too.
		unnarrowed := *p
		unnarrowed.renderOptions.Changed = nil
		var everything manifest.Inventory
		everything, err = unnarrowed.renderAllowingNone(ctx)
		inventory.Neighbours = slices.DeleteFunc(everything.Apps, func(r manifest.Rendered) bool { return containsApp(inventory.Apps, r.App.ID) })
	}
	if err != nil && ctx.Err() == nil {
		return lint.Version{}, append(notes, fmt.Sprintf("The base does not render, so everything counts as new: %v.", err)), nil
	}
	return lint.Version{Inventory: inventory, Policy: p.policy(ctx)}, notes, err
}

// containsAll reports whether the inventory has each of the apps, among its apps or its neighbours.
func containsAll(inventory manifest.Inventory, apps []manifest.Rendered) bool {
	return !slices.ContainsFunc(apps, func(r manifest.Rendered) bool {
		return !containsApp(inventory.Apps, r.App.ID) && !containsApp(inventory.Neighbours, r.App.ID)
	})
}

func containsApp(apps []manifest.Rendered, id string) bool {
	return slices.ContainsFunc(apps, func(r manifest.Rendered) bool { return r.App.ID == id })
}

// reloadConfig gives the base's pipeline the base's own configuration. If the base has no valid one, it keeps the working
// tree's and returns a note. A first configuration only states what was already true, and must not make old problems look new.
func (p *Pipeline) reloadConfig(ctx context.Context) (note string) {
	loaded, err := p.loadConfig(ctx)
	if err != nil {
		return fmt.Sprintf("The base is measured with the working tree's configuration, since its own is not valid: %v", err)
	}
	// A file that --config names, and that the base lacks, has been read as empty.
	if _, err := p.repo.ReadFile(loaded.Path()); loaded.Path() == "" || err != nil {
		if loaded.Path() != p.config.Path() {
			note = fmt.Sprintf("The base has no configuration, so it is measured with the working tree's %s.", p.config.Path())
		}
		return note
	}
	changed := p.renderOptions.Changed
	p.config = loaded
	p.renderOptions = p.newRenderOptions(p.renderOptions.Run)
	p.renderOptions.Changed = changed
	return ""
}
