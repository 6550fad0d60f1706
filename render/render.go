// Package render turns a repository into apps with their objects.
//
// It renders in worker processes that run the same program, so a program that
// uses it must call [ServeIfWorker] before it does anything else.
//
// This package reads no .kubeheft.yaml: it knows only what [Options] says, and the zero Options mean the defaults.
// To check a repository with its configuration, as the command does, call kubeheft.Check in the module's root package.
package render

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/internal/storage/cache"
	"github.com/kubeheft/kubeheft/internal/storage/disk"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/discover"
	"github.com/kubeheft/kubeheft/render/internal/plan"
	"github.com/kubeheft/kubeheft/render/internal/worker"
)

// DefaultTimeout is the time that one app may take to render.
const DefaultTimeout = time.Minute

// Options are what the configuration and the flags say about a run. The zero value gives the defaults:
// whatever a cluster leaves unset is taken from manifest.DefaultCluster.
type Options struct {
	// Declared are the apps that the configuration names.
	Declared []manifest.App
	// Exclude holds patterns, relative to the root, of paths in which nothing is guessed.
	Exclude []string
	// Deployer is the deployer of the apps that name none. If it is empty too, Helm 4 is assumed for a chart, and kubectl otherwise.
	Deployer manifest.Deployer
	// ArgoCDVersion is given to every app.
	ArgoCDVersion manifest.ArgoCDVersion
	// Clusters are those that the configuration names.
	Clusters []manifest.Cluster
	// Cluster is the one that guessed apps are checked against. A cluster that is not among Clusters takes its settings too.
	Cluster manifest.Cluster
	// ClusterFiles describe the clusters' nodes.
	ClusterFiles []ClusterFiles
	// OnlyCluster leaves out the apps that are known to be in a cluster other than Cluster.
	OnlyCluster bool
	// ThisRepository lists git URLs that stand for the working tree, and OtherRepositories those that do not.
	ThisRepository, OtherRepositories []string
	// Replacements name the remote sources that are read from the working tree.
	Replacements []manifest.Replacement
	// Changed, unless it is nil, keeps only the apps that read one of these files, which are relative to the root.
	Changed   []string
	Overrides Overrides

	// Timeout is the time that one app may take to render. It is DefaultTimeout if zero.
	Timeout time.Duration
	// CacheDir is the folder that keeps fetched charts and repositories. If it is empty, nothing is kept beyond the run.
	CacheDir string
	// Offline opens no connection. What is not in the cache is then unchecked.
	Offline bool
	Run     Run
}

// Run has the options that only kubeheft's own commands set. Each may be left empty.
type Run struct {
	// Store caches renders.
	Store *cache.Store
	// Progress counts the renders.
	Progress *execution.Progress
	// OnRender is called whenever an app is rendered, and not taken from the store.
	OnRender func()
	// Shard skips the apps of other shards, unless this shard's apps may depend on them.
	Shard execution.Shard
	// AsPluginOutput applies App.Plugin to an app that has rendered. That takes measuring, which this package does not do.
	AsPluginOutput func(manifest.Rendered) manifest.Rendered
}

// applyPlugins finishes each app that names kubeheft's plugin for Argo CD.
func (run Run) applyPlugins(apps []manifest.Rendered) {
	for i := range apps {
		if run.AsPluginOutput != nil && apps[i].App.Plugin != nil && apps[i].Unchecked == nil {
			apps[i] = run.AsPluginOutput(apps[i])
		}
	}
}

// Render finds the apps under the named paths and renders them. An app that fails to render is
// unchecked in the inventory. An error means that the options are wrong, or that the run could not be made.
func (r *Repository) Render(ctx context.Context, options Options) (manifest.Inventory, error) {
	if err := checkServesWorkers(); err != nil {
		return manifest.Inventory{}, err
	}
	options = options.withDefaults()
	// This copy is made before the values files are preloaded. To discovery, a preloaded path
	// is a stream, and a values file may be one of the user's paths too.
	discoveryTree := r.tree.ForDiscovery()
	discoveryTree.Replacements = options.Replacements
	options.Declared = discover.ExpandPatterns(discoveryTree, options.Declared, options.Exclude)
	overrides, err := r.preloadOverrides(options.Overrides)
	if err != nil {
		return manifest.Inventory{}, err
	}
	options.Overrides = overrides
	workers, stop := r.startPool(options)
	defer stop()

	if workers.store != nil {
		discoveryTree.Recorder = disk.Recorder{}
	}

	options = options.withClusterFiles()
	hasValues := options.Overrides.Helm.HasValues()
	request := plan.Request{
		Tree:      discoveryTree,
		Declarers: newDeclarers(),
		Query: discover.Query{
			Paths: r.paths, Configured: options.Declared, Exclude: options.Exclude,
			PreferChart: hasValues || options.Overrides.Deployer.Traits().OnlyCharts,
		},
		// Values on the command line ask for the chart by itself, and nothing in the repository can deploy a stream.
		SearchOutsidePaths: r.tree.IsGitRepo && !hasValues && len(discoveryTree.Preloaded) < len(r.paths),
		HasValues:          hasValues,
		DiscoveryTimeout:   execution.SetupTimeout(options.Timeout),
		Changed:            slices.Clone(options.Changed),
		Shard:              options.Run.Shard,
		Clusters:           options.Clusters,
		FallbackCluster:    options.Cluster,
		ApplyOptions:       options.applyTo,
		Render: func(ctx context.Context, jobs []worker.Job) ([]worker.Outcome, error) {
			// Before the first render, tell the cache the digests of the files that discovery has read, to spare reading them again.
			workers.store.AddKnownDigests(discoveryTree.Recorder)
			discoveryTree.Recorder = nil
			return workers.runAll(ctx, jobs)
		},
	}
	slices.Sort(request.Changed)
	// A changed file, or a run with no cache, nearly always leads to a render. So a worker starts during the search for apps.
	if len(request.Changed) > 0 || workers.store == nil && request.Changed == nil {
		workers.warmUp()
	}
	if options.OnlyCluster {
		request.OnlyCluster = options.Cluster.Name
	}
	inventory, nodeFiles, err := plan.Inventory(ctx, request)
	if err != nil {
		return manifest.Inventory{}, err
	}
	options.Run.applyPlugins(inventory.Apps)
	options.Run.applyPlugins(inventory.Neighbours)
	r.addNodeSetups(&inventory, nodeFiles, options)
	takesValues := func(r manifest.Rendered) bool { return r.App.Source == manifest.Helm && r.App.Declaration == nil }
	if hasValues && len(inventory.Apps) > 0 && !slices.ContainsFunc(inventory.Apps, takesValues) {
		return manifest.Inventory{}, errors.New("--values and --set are for charts, and there is no chart among the paths that Argo CD or Flux does not give its values")
	}
	return inventory, checkEachValues(inventory, options)
}

// checkEachValues refuses a pattern on the command line that matches no file of any chart, since a typo would otherwise pass.
func checkEachValues(inventory manifest.Inventory, options Options) error {
	patterns := options.Overrides.Helm.EachValues
	if len(patterns) == 0 || options.Changed != nil || options.Run.Shard.IsPartial() {
		return nil
	}
	if !slices.ContainsFunc(inventory.Apps, func(r manifest.Rendered) bool { return r.App.ExtraValues != "" }) {
		return fmt.Errorf("--each-values: no chart's folder has a file that matches %s", strings.Join(patterns, " or "))
	}
	return nil
}
