// Package plan works out which apps a repository deploys.
//
// A root is an app that the configuration names, or that discovery guessed from its files. What a root renders may
// include declarations: objects that tell a declarer (see package declarer) to deploy another app. Such a declared app
// may render further declarations, and may turn out to be the real user of a guessed root's files.
//
// So the planner works in rounds. Each round builds the graph of apps afresh from the outcomes so far, and renders
// the apps of the earliest stage that are new or have changed. It ends when no such app is left.
package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/declarer"
	"github.com/kubeheft/kubeheft/render/internal/discover"
	"github.com/kubeheft/kubeheft/render/internal/files"
	"github.com/kubeheft/kubeheft/render/internal/worker"
)

// These limits stop a repository whose apps declare ever more apps, or keep changing each other's inputs.
const (
	maxDepth         = 32
	maxApps          = 20_000
	maxRendersPerApp = 10
)

// Request is what to plan.
type Request struct {
	Tree      *files.Tree
	Declarers declarer.List
	Query     discover.Query
	// SearchOutsidePaths is set when apps outside the query's paths may deploy the apps inside them.
	SearchOutsidePaths bool
	// HasValues is set when the user gives values to the charts among the paths.
	HasValues bool
	// DiscoveryTimeout is how long the search for roots may take.
	DiscoveryTimeout time.Duration
	// Changed, unless it is nil, keeps only the apps that read one of these files. It is sorted.
	Changed []string
	// Clusters are those of the configuration.
	Clusters []manifest.Cluster
	// FallbackCluster has the settings for any cluster that is not among Clusters.
	FallbackCluster manifest.Cluster
	// OnlyCluster, unless it is empty, leaves out the apps that are known to be in another cluster.
	OnlyCluster string
	Shard       execution.Shard
	// ApplyOptions applies the user's flags and the defaults to an app.
	// isRequested is false for an app that is rendered only because requested apps may depend on it.
	ApplyOptions func(app manifest.App, isRequested bool) manifest.App
	// Render returns an outcome for each job, in the order of the jobs.
	Render func(context.Context, []worker.Job) ([]worker.Outcome, error)
}

// planner holds what lasts from round to round.
type planner struct {
	Request
	found   discover.Found
	scanner *discover.Scanner
	census  *discover.Census
	roots   []*root
	// eachRoots are the charts among the roots again, with the further values files and deployers that they are checked with.
	eachRoots []*root
	// otherShards lists the roots that are left to another shard.
	otherShards []manifest.Skipped
	// implied are the declarations that the repository's layout implies.
	implied []declarer.Implied

	// outcomes are keyed by what was rendered, so that an app that is reached twice is rendered once.
	outcomes map[fingerprint]*worker.Outcome
	// lastOutcomes are keyed by node. A node keeps its last outcome while its changed job waits to be rendered.
	lastOutcomes map[string]*worker.Outcome
	// lastJobs are keyed by node, and spare fingerprintOf its work in later rounds.
	lastJobs map[string]*fingerprintedJob
	// renderCounts says how often each node has been rendered, by its key.
	renderCounts map[string]int
	// mustFetch holds the keys of the nodes whose remote charts a partial run needs after all.
	mustFetch map[string]bool
	// remainingDirs caches remainingDirOf.
	remainingDirs map[string]string
}

// Inventory finds and renders the apps. It also lists the files under the paths that may configure a cluster's nodes.
func Inventory(ctx context.Context, request Request) (inventory manifest.Inventory, nodeFiles []string, err error) {
	p := &planner{
		Request: request, scanner: discover.NewScanner(request.Tree, request.Declarers),
		outcomes: map[fingerprint]*worker.Outcome{}, lastOutcomes: map[string]*worker.Outcome{}, lastJobs: map[string]*fingerprintedJob{},
		renderCounts: map[string]int{}, mustFetch: map[string]bool{}, remainingDirs: map[string]string{},
	}
	if err := p.findRootsWithTimeout(ctx); err != nil {
		return manifest.Inventory{}, nil, err
	}
	inventory, err = p.runRounds(ctx)
	return inventory, p.found.NodeFiles, err
}

func (p *planner) runRounds(ctx context.Context) (manifest.Inventory, error) {
	g := &graph{}
	for {
		// A graph takes in the new outcomes, but its declarations look up inputs and clusters in the
		// previous graph. Building it a second time lets them see what the new outcomes hold.
		previous := g
		g = p.buildGraph(previous)
		if g.needsRebuild(previous) {
			g = p.buildGraph(g)
		}
		if len(g.nodes) > maxApps {
			return manifest.Inventory{}, fmt.Errorf("the repository declares more than %d apps", maxApps)
		}
		next := g.nextToRender()
		if len(next) == 0 && !p.markChartsToFetch(g) {
			return p.inventory(g)
		}
		if err := p.render(ctx, next); err != nil {
			return manifest.Inventory{}, err
		}
	}
}

// stage orders the rendering. Apps that may declare others go first,
// so that few guessed apps are rendered whose files turn out to belong to a declared app.
type stage int

const (
	// stageNever is for apps that need not be rendered.
	stageNever stage = iota
	// stageDeclaringRoots is for configured apps, and for guessed apps whose text suggests that they declare others.
	stageDeclaringRoots
	// stageDeclaringCharts is for the charts among those guessed apps, if there are configured apps, which may turn out to deploy them.
	stageDeclaringCharts
	// stageDeclared is for declared apps, from the top down.
	stageDeclared
	// stageMissingInput is for declared apps that refer to an object which no app has rendered yet.
	stageMissingInput
	// stageMaybeSuperseded is for apps that a guessed root declares, since an earlier stage may take over the root's files.
	stageMaybeSuperseded
	// stageGuessed is for the other guessed apps, except charts.
	stageGuessed
	// Charts come last, since they may need fetching, and may take values from any of the above.
	stageDeclaredCharts
	stageGuessedCharts
)

// nextToRender returns the nodes that wait to be rendered and are in the earliest stage that has any.
func (g *graph) nextToRender() []*node {
	waiting := slices.DeleteFunc(slices.Concat(g.fullRoots, g.nodes), func(n *node) bool { return n.isUpToDate || n.stage == stageNever })
	if len(waiting) == 0 {
		return nil
	}
	earliest := slices.MinFunc(waiting, func(a, b *node) int { return cmp.Compare(a.stage, b.stage) }).stage
	return slices.DeleteFunc(waiting, func(n *node) bool { return n.stage != earliest })
}

// render renders each distinct job of the nodes once, and stores the outcomes for the next graph.
func (p *planner) render(ctx context.Context, nodes []*node) error {
	var jobs []worker.Job
	var fingerprints []fingerprint
	queued := map[fingerprint]bool{}
	// The largest go first, so that a round does not end with one worker still on a large app.
	for _, n := range slices.SortedStableFunc(slices.Values(nodes), func(a, b *node) int { return cmp.Compare(b.textBytes(), a.textBytes()) }) {
		p.renderCounts[n.key]++
		if !queued[n.fingerprint] {
			queued[n.fingerprint] = true
			jobs, fingerprints = append(jobs, n.job), append(fingerprints, n.fingerprint)
		}
	}
	outcomes, err := p.Render(ctx, jobs)
	for i := range outcomes {
		p.outcomes[fingerprints[i]] = &outcomes[i]
	}
	return err
}
