package plan

import (
	"maps"
	"reflect"
	"slices"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/declarer"
)

// graph is every app, as far as the outcomes so far show them.
type graph struct {
	// fullRoots has a node for each configured or guessed app, with all its files. Declarations are looked for in their output.
	fullRoots []*node
	// nodes are the candidates for the inventory: the declared apps, parents first, and then what those leave of the roots.
	nodes []*node
	// trees are the top declarations that no other supersedes, with their apps.
	trees []*appTree
	// claims are the files that the declared apps read.
	claims claims
	// hasMissingInput is set when some declaration refers to an object that no app has rendered.
	hasMissingInput bool

	// inputs has the objects that declarations can refer to, by cluster and kind.
	inputs map[clusterKey]map[string][]manifest.Object
	// sharedInputs has, by kind, the inputs that a declaration in any cluster can refer to.
	sharedInputs map[string][]manifest.Object
	// visibleInputs caches inputsVisibleFrom. It is nil until a declaration of the next graph has looked among the inputs.
	visibleInputs map[inputsKey][]manifest.Object

	// registeredClusters are the clusters that rendered objects register with a declarer.
	registeredClusters []manifest.Cluster
	// clusterFolders are the folders that clusters are named after.
	clusterFolders []string
	// separateInstallations holds the folders and files whose declarations belong to their own installation of the declarer.
	separateInstallations map[string]bool
}

// buildGraph makes a new graph from the outcomes so far. Declarations look up inputs and clusters in the previous graph.
func (p *planner) buildGraph(previous *graph) *graph {
	g := &graph{inputs: map[clusterKey]map[string][]manifest.Object{}, sharedInputs: map[string][]manifest.Object{}}
	for _, r := range p.roots {
		g.fullRoots = append(g.fullRoots, p.fullRootNode(r))
	}
	trees := p.findTrees(g.fullRoots)
	index := newTreeIndex(trees)
	for _, t := range trees {
		p.expandTree(t, index, previous)
	}
	trees = index.withoutSuperseded()
	index.noteUnfollowed(trees)
	skipDeployedCharts(g.fullRoots, trees)
	g.trees, g.separateInstallations = trees, findSeparateInstallations(trees)

	declaringRoots := p.addTrees(g, trees, previous)
	g.claims = claimsOf(g.nodes)
	var unclaimed []*node
	for _, r := range p.roots {
		n := p.unclaimedRootNode(r, g)
		if n == nil {
			continue
		}
		unclaimed = append(unclaimed, n)
		if !declaringRoots[r] {
			p.indexObjects(g, n, n.cluster)
		}
	}
	g.nodes = append(g.nodes, unclaimed...)
	for _, r := range p.eachRoots {
		g.nodes = append(g.nodes, p.rootNode(r, r.app, stageGuessedCharts))
	}
	return g
}

// addTrees adds the trees' apps to the graph, each once. It returns the roots that declare a tree, whose objects it has indexed.
func (p *planner) addTrees(g *graph, trees []*appTree, previous *graph) map[*root]bool {
	type appKey struct {
		identity
		declarationJSON string
	}
	added := map[appKey]*node{}
	declaringRoots := map[*root]bool{}
	for _, t := range trees {
		host := previous.hostCluster(t)
		if host.folder != "" && !slices.Contains(g.clusterFolders, host.folder) {
			g.clusterFolders = append(g.clusterFolders, host.folder)
		}
		for _, n := range t.nodes {
			key := appKey{n.identity(), string(n.app().Declaration.JSON)}
			if first := added[key]; first != nil {
				first.notes = append(first.notes, n.notes...)
				continue
			}
			added[key] = n
			g.nodes = append(g.nodes, n)
			g.hasMissingInput = g.hasMissingInput || n.description.HasMissingInput
			p.indexObjects(g, n, n.cluster)
		}
		// The objects that a root renders beside a declaration are in the declaration's cluster too.
		if t.parent != nil && !declaringRoots[t.parent.root] {
			declaringRoots[t.parent.root] = true
			p.indexObjects(g, t.parent, host)
		}
	}
	return declaringRoots
}

// indexObjects records those of an app's objects that register a cluster, or that declarations can refer to.
func (p *planner) indexObjects(g *graph, n *node, cluster clusterKey) {
	if g.inputs[cluster] == nil {
		g.inputs[cluster] = map[string][]manifest.Object{}
	}
	for _, object := range n.objects() {
		if registered, registers := p.Declarers.RegisteredCluster(object); registers {
			g.registeredClusters = append(g.registeredClusters, registered)
		}
		scope := p.Declarers.InputScope(object.Ref)
		if scope == declarer.NotAnInput {
			continue
		}
		object = n.withNamespace(object)
		g.inputs[cluster][object.Kind] = append(g.inputs[cluster][object.Kind], object)
		// An object whose cluster is unknown may be in any.
		if scope == declarer.AnyCluster || cluster == (clusterKey{}) {
			g.sharedInputs[object.Kind] = append(g.sharedInputs[object.Kind], object)
		}
	}
}

// inputsVisibleFrom lists the objects of a kind that a declaration in the cluster can refer to, the cluster's own first.
// The caller must not change the list.
func (g *graph) inputsVisibleFrom(cluster clusterKey, kind string) []manifest.Object {
	if g.visibleInputs == nil {
		g.visibleInputs = map[inputsKey][]manifest.Object{}
	}
	key := inputsKey{cluster, kind}
	if g.visibleInputs[key] == nil {
		g.visibleInputs[key] = slices.Concat(g.inputs[cluster][kind], g.sharedInputs[kind])
	}
	return g.visibleInputs[key]
}

type inputsKey struct {
	cluster clusterKey
	kind    string
}

// needsRebuild reports whether a graph that is built on g could differ from g, which was built on previous.
func (g *graph) needsRebuild(previous *graph) bool {
	return previous.visibleInputs != nil ||
		!slices.Equal(g.clusterFolders, previous.clusterFolders) ||
		!maps.Equal(g.separateInstallations, previous.separateInstallations) ||
		!reflect.DeepEqual(g.registeredClusters, previous.registeredClusters)
}
