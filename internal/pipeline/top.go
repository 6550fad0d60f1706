package pipeline

import (
	"context"

	"github.com/kubeheft/kubeheft/internal/output/headroom"
	"github.com/kubeheft/kubeheft/lint"
)

// Top renders and measures the apps, and ranks their amounts.
func (p *Pipeline) Top(ctx context.Context, selection headroom.Selection) (headroom.Ranking, error) {
	inventory, err := p.Render(ctx)
	if err != nil {
		return headroom.Ranking{}, err
	}
	defer p.options.Progress.Begin("Measuring objects")()
	return lint.Rank(inventory, p.policy(ctx), selection), nil
}
