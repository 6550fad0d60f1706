// Package render turns a repository into apps with their objects.
//
// It renders in worker processes that run the same program, so a program that
// uses it must call ServeIfWorker before it does anything else.
package render

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/discover"
	"github.com/kubeheft/kubeheft/render/internal/worker"
)

// DefaultTimeout is the time that one app may take to render.
const DefaultTimeout = time.Minute

// Options are what the configuration and the flags say about a run.
type Options struct {
	// Declared are the apps that the configuration names.
	Declared []manifest.App
	// Exclude holds patterns, relative to the root, of paths in which nothing is guessed.
	Exclude []string
	// Deployer is that of the apps that name none. If it is empty too, one is assumed.
	Deployer manifest.Deployer
	// Cluster is the one that guessed apps are held to.
	Cluster manifest.Cluster
	// OnlyCluster leaves out the declared apps of other clusters.
	OnlyCluster bool
	Overrides   Overrides
	// Timeout is per app. It is DefaultTimeout if zero.
	Timeout time.Duration
}

// Render finds the apps under the named paths and renders them. An app that
// does not render is unchecked in the inventory; an error is the user's, or the machine's.
func (r *Repository) Render(ctx context.Context, options Options) (manifest.Inventory, error) {
	// A values file may be named as a path too, and is then no stream.
	tree := r.tree
	tree.Given = maps.Clone(tree.Given)
	overrides, err := r.takeIn(options.Overrides)
	if err != nil {
		return manifest.Inventory{}, err
	}
	found := discover.Apps(&tree, discover.Query{
		Paths:       r.paths,
		Declared:    options.Declared,
		Exclude:     options.Exclude,
		PreferChart: overrides.Helm.HasValues() || overrides.Deployer == manifest.Helm3 || overrides.Deployer == manifest.Helm4,
	})

	var apps []manifest.App
	for _, app := range found.Apps {
		if !options.OnlyCluster || app.Guessed || app.Cluster.Name == options.Cluster.Name {
			apps = append(apps, r.settle(overrides.apply(app), options))
		}
	}
	isChart := func(app manifest.App) bool { return app.Source == manifest.Helm }
	if overrides.Helm.HasValues() && len(apps) > 0 && !slices.ContainsFunc(apps, isChart) {
		return manifest.Inventory{}, errors.New("--values and --set are for charts, and there is no chart among the paths")
	}
	asked := len(apps)
	for _, other := range found.Others {
		if slices.ContainsFunc(apps[:asked], func(app manifest.App) bool { return shareCluster(app, other) }) {
			apps = append(apps, r.settle(other, options))
		}
	}

	outcomes, err := r.renderAll(ctx, apps, cmp.Or(options.Timeout, DefaultTimeout))
	if err != nil {
		return manifest.Inventory{}, err
	}
	return inventoryOf(found, outcomes[:asked], outcomes[asked:]), nil
}

func shareCluster(a, b manifest.App) bool {
	return a.SharesCluster && b.SharesCluster && a.Cluster.Name == b.Cluster.Name
}

// renderAll returns one outcome for each app, in their order.
func (r *Repository) renderAll(ctx context.Context, apps []manifest.App, timeout time.Duration) ([]worker.Outcome, error) {
	// Each worker may take its memory cap, so many cores do not mean as many workers.
	const mostWorkers = 8
	queue := make(chan int, len(apps))
	for i := range apps {
		queue <- i
	}
	close(queue)

	outcomes := make([]worker.Outcome, len(apps))
	group, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), mostWorkers) {
		group.Go(func() (err error) {
			var process worker.Process
			defer process.Stop()
			for i := range queue {
				if outcomes[i], err = process.Render(ctx, worker.Job{Tree: r.tree, App: apps[i]}, timeout); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return outcomes, group.Wait()
}

func inventoryOf(found discover.Found, asked, neighbours []worker.Outcome) manifest.Inventory {
	inventory := manifest.Inventory{Skipped: found.Skipped, UnreadValues: found.UnreadValues}
	for _, outcome := range asked {
		app := outcome.Rendered.App
		inventory.Skipped = append(inventory.Skipped, outcome.Skipped...)
		inventory.UnreadValues = slices.DeleteFunc(inventory.UnreadValues, func(file string) bool {
			return slices.Contains(app.Helm.ValuesFiles, file)
		})
		// A folder was guessed at, and none of its files is a manifest after all.
		if app.Source != manifest.Directory || outcome.Rendered.Unchecked != nil || len(outcome.Skipped) < len(app.Files) {
			inventory.Apps = append(inventory.Apps, outcome.Rendered)
		}
	}
	for _, outcome := range neighbours {
		inventory.Neighbours = append(inventory.Neighbours, outcome.Rendered)
	}
	slices.SortStableFunc(inventory.Skipped, func(a, b manifest.Skipped) int { return cmp.Compare(a.Path, b.Path) })
	inventory.Skipped = slices.Compact(inventory.Skipped)
	return inventory
}
