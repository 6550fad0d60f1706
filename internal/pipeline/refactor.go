package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/internal/advice/fix"
	"github.com/kubeheft/kubeheft/internal/advice/refactor"
	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/manifest"
)

// ParseRefactors reads the ids of refactors, with commas or spaces between them.
func ParseRefactors(text string) ([]manifest.FixID, error) {
	var ids []manifest.FixID
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ' ' }) {
		id, err := humanize.Choose("refactor", word, refactor.IDs())
		if err != nil && slices.Contains(fix.IDs(), manifest.FixID(word)) {
			return nil, fmt.Errorf("%s changes no object, so it is no refactor", word)
		}
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// Refactor applies the refactors to every object of each app. An app's notes say which objects a refactor had to leave alone.
func (p *Pipeline) Refactor(inventory manifest.Inventory, ids []manifest.FixID) (manifest.Inventory, error) {
	request := refactor.Request{Scopes: map[manifest.FixID]refactor.Scope{}, Programs: p.config.Programs(), CRDs: p.memo.CRDs()}
	for _, id := range ids {
		// A nil scope takes in every object.
		request.Scopes[id] = nil
	}
	request.Taken = refactor.NamesOf(slices.Concat(inventory.Apps, inventory.Neighbours))
	inventory.Apps = slices.Clone(inventory.Apps)
	for i, rendered := range inventory.Apps {
		outcome, err := refactor.Apply(rendered.App, rendered.Objects, request)
		if err == nil {
			inventory.Apps[i], err = outcome.ApplyTo(rendered)
		}
		if err != nil {
			return manifest.Inventory{}, fmt.Errorf("%s: %w", rendered.App.ID, err)
		}
	}
	return inventory, nil
}
