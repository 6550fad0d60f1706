package render

import (
	"context"
	"fmt"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/series"
	"github.com/kubeheft/kubeheft/render/internal/worker"
)

// Resize renders again an app that Render gave for these options, with so many entries in the map or list
// under a key of its chart's values, or as it is if entries is negative. It also returns how many there were.
func (r *Repository) Resize(ctx context.Context, options Options, app manifest.App, key string, entries int) (manifest.Rendered, int, error) {
	workers, stop := r.startPool(options)
	defer stop()
	outcomes, err := workers.runAll(ctx, []worker.Job{{App: app, Resize: series.Resize{Key: key, Entries: entries}}})
	if err != nil {
		return manifest.Rendered{}, 0, err
	}
	switch outcome := outcomes[0]; {
	case outcome.Rendered.Unchecked != nil:
		return outcome.Rendered, 0, nil
	case len(outcome.Entries) == 0:
		return manifest.Rendered{}, 0, fmt.Errorf("%s: neither the values given nor the chart's own have the key %s", app.ID, key)
	case len(outcome.Entries) > 1:
		return manifest.Rendered{}, 0, fmt.Errorf("%s: %d of its charts have the key %s", app.ID, len(outcome.Entries), key)
	default:
		return outcome.Rendered, outcome.Entries[0], nil
	}
}
