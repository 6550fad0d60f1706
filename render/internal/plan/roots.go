package plan

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/declarer"
	"github.com/kubeheft/kubeheft/render/internal/files"
	"github.com/kubeheft/kubeheft/render/internal/worker"
)

// root is an app that the configuration names, or that discovery guessed from its files.
// Declared apps are found in what the roots render.
type root struct {
	app  manifest.App
	role declarer.Role
	// textBytes is the size of the manifests and templates that the app refers to.
	textBytes int
	// isRequested is set when the app lies under the user's paths, or may read a changed file.
	isRequested bool
	// isNamed is set when the app is requested, and is itself one of the user's paths.
	isNamed bool
	// isInOtherShard is set when the app would be requested, but for the shard.
	isInOtherShard bool
	// mainFile is the Chart.yaml or kustomization file of a guessed app. A declared app that reads it replaces the guessed one.
	mainFile string
}

// findRootsWithTimeout runs findRoots. After an error the search may still be running, so the planner must not be used.
func (p *planner) findRootsWithTimeout(ctx context.Context) error {
	tooSlow := fmt.Errorf("finding the apps took longer than %s: look for a huge .gitignore or kustomization, name fewer PATHs, or raise --timeout", p.DiscoveryTimeout)
	searchCtx, stop := execution.WithWorkTimeout(ctx, p.DiscoveryTimeout, tooSlow)
	defer stop()
	p.Tree.SetContext(searchCtx)
	_, _ = execution.Await(searchCtx, func() error {
		p.findRoots()
		return nil
	})
	if searchCtx.Err() != nil {
		return context.Cause(searchCtx)
	}
	p.Tree.SetContext(context.WithoutCancel(ctx))
	return nil
}

func (p *planner) findRoots() {
	p.found = p.scanner.Apps(p.Query)
	p.implied, p.census = p.found.Implied, p.found.Census(p.scanner, p.Changed)
	mayAffectAnyApp := slices.ContainsFunc(p.Changed, p.isReadUnseen)
	for _, app := range p.found.Apps {
		p.addRoot(app, p.Changed == nil || mayAffectAnyApp || p.scanner.MayRead(app, p.Changed))
	}
	if p.Changed != nil {
		p.addChartTests()
	}
	for _, app := range p.found.OutsidePaths {
		p.addRoot(app, false)
	}
	if p.SearchOutsidePaths && !slices.Contains(p.found.Folders, ".") {
		query := p.Query
		query.Paths, query.PreferChart = []string{"."}, false
		everywhere := p.scanner.Apps(query)
		// The wider search does not enter every folder that the user may name.
		onlyUnderPaths := slices.DeleteFunc(slices.Clone(p.implied), func(implied declarer.Implied) bool {
			return implied.File == "" || slices.ContainsFunc(everywhere.Implied, func(other declarer.Implied) bool { return other.File == implied.File })
		})
		p.implied = slices.Concat(everywhere.Implied, onlyUnderPaths)
		for _, app := range everywhere.Apps {
			isSame := func(other manifest.App) bool { return other.Path == app.Path && other.Source == app.Source }
			if app.Guessed && !slices.ContainsFunc(p.found.Apps, isSame) {
				p.addRoot(app, false)
			}
		}
	}
	for _, implied := range p.implied {
		// This shows the scanner that there are declarations, though no root has them.
		p.scanner.Scan(manifest.App{Source: manifest.Directory, Files: []string{implied.Declaration.Location.File}})
	}
	// If no app can read a changed file, nothing needs to be rendered. A file in a tool's own format may read any other.
	mayBeRead := mayAffectAnyApp || slices.ContainsFunc(p.implied, func(implied declarer.Implied) bool { return implied.File != "" })
	if p.Changed != nil && !mayBeRead && !slices.ContainsFunc(p.roots, func(r *root) bool { return r.isRequested }) && !slices.ContainsFunc(p.Changed, p.scanner.DeclaredAppMayRead) {
		p.roots, p.implied = nil, nil
	}
}

// isReadUnseen reports whether only rendering shows which apps read a changed path. That is so for a file that replaces
// a remote source, and for a folder, which is how git lists a submodule that has moved.
func (p *planner) isReadUnseen(changed string) bool {
	return p.Tree.IsDir(changed) || slices.ContainsFunc(p.Tree.Replacements, func(r manifest.Replacement) bool { return files.Within(changed, r.Path) })
}

// checksChartsAlone reports whether the user has named charts and given them values, and so does not mean the apps that deploy them.
func (p *planner) checksChartsAlone() bool {
	return p.HasValues && len(p.found.Folders) == 0
}

func (p *planner) addRoot(app manifest.App, isRequested bool) {
	text := p.scanner.Scan(app)
	r := &root{app: p.ApplyOptions(app, isRequested || p.Changed != nil), role: text.Role, textBytes: text.Bytes, mainFile: p.scanner.MainFile(app), isRequested: isRequested}
	// Only an app that no other app can depend on is left to its own shard. The others are rendered in every shard.
	if isRequested && !p.Shard.Contains(r.app) && !app.SharesCluster && r.role == declarer.RoleNone && !p.scanner.MayRenderCRD(app) {
		r.isRequested, r.isInOtherShard = false, true
		p.otherShards = append(p.otherShards, manifest.Skipped{Path: app.ID, Reason: "it is in another shard"})
	}
	r.isNamed = r.isRequested && p.found.Named[app.ID]
	p.roots = append(p.roots, r)
	p.addEachRoots(r)
}

// fullRootNode is the node of a root with all its files, in whose output declarations are looked for.
// If it is not worth rendering early, it gets its outcome when the root's unclaimed node, which has the same job, is rendered.
func (p *planner) fullRootNode(r *root) *node {
	stage := stageNever
	if r.role == declarer.RoleDeclaring || !r.app.Guessed && (r.isRequested || r.role != declarer.RoleNone) {
		stage = stageDeclaringRoots
	}
	if stage != stageNever && r.app.Guessed && r.app.Source == manifest.Helm && len(p.Query.Configured) > 0 {
		stage = stageDeclaringCharts
	}
	return p.rootNode(r, r.app, stage)
}

// skipDeployedCharts spares the early render of each guessed chart that a configured app seems to deploy, since the declared app
// would supersede all that the guessed chart declares. If the declared app does not read the chart after all, the root's unclaimed node renders it.
// A chart that the user has named may have no such node, and so is not spared.
func skipDeployedCharts(fullRoots []*node, trees []*appTree) {
	isDeployed := map[string]bool{}
	for _, t := range trees {
		if t.parent == nil || t.parent.app().Guessed {
			continue
		}
		for _, n := range t.nodes {
			for _, dir := range n.description.SourcePaths {
				isDeployed[dir] = true
			}
		}
	}
	for _, n := range fullRoots {
		if n.stage == stageDeclaringCharts && !n.root.isNamed && isDeployed[n.app().Path] {
			n.stage = stageNever
		}
	}
}

// unclaimedRootNode is the node of a root without the files that declared apps read. It is nil if nothing is left.
// A configured app is always left as it is.
func (p *planner) unclaimedRootNode(r *root, g *graph) *node {
	app := r.app
	switch {
	case !app.Guessed, r.isNamed && app.Source == manifest.Helm && p.checksChartsAlone():
	case app.Source == manifest.Directory:
		app.Files = slices.DeleteFunc(slices.Clone(app.Files), g.claims.has)
		if len(app.Files) == 0 {
			return nil
		}
	case r.isNamed && g.claims.appPaths[app.Path], !r.isNamed && g.claims.has(r.mainFile):
		// A chart or kustomization that the user names is checked by itself, unless it is the very source of a declared app.
		return nil
	}

	stage := stageGuessed
	if app.Source == manifest.Helm {
		stage = stageGuessedCharts
	}
	// An app that is not requested is rendered only if it may declare apps, hold a missing input, or add to a requested cluster's totals.
	mayHoldInput := g.hasMissingInput && app.Source != manifest.Helm
	isNeighbour := app.SharesCluster && p.mayHaveRequestedApp(app.Cluster.Name, g)
	if !r.isRequested && r.role == declarer.RoleNone && !mayHoldInput && !isNeighbour {
		stage = stageNever
	}
	return p.rootNode(r, app, stage)
}

func (p *planner) rootNode(r *root, app manifest.App, stage stage) *node {
	n := p.newNode(fmt.Sprint(app.ID, app.Source, len(app.Files)), worker.Job{App: app}, stage)
	n.root = r
	if app.SharesCluster {
		n.cluster = clusterKey{name: app.Cluster.Name}
	}
	return n
}

// mayHaveRequestedApp reports whether a cluster has a requested root, or any declared app.
func (p *planner) mayHaveRequestedApp(cluster string, g *graph) bool {
	return slices.ContainsFunc(p.roots, func(r *root) bool { return r.isRequested && r.app.SharesCluster && r.app.Cluster.Name == cluster }) ||
		slices.ContainsFunc(g.nodes, func(n *node) bool { return n.isDeclared() && n.app().Cluster.Name == cluster })
}

// clusterFolderOf is the folder to name a cluster after, if the root's declarations turn out to make one up.
func (p *planner) clusterFolderOf(r *root) string {
	dir := r.app.Path
	if slices.Contains(r.app.Files, dir) {
		// The app is a single file.
		dir = path.Dir(dir)
	}
	for d := range declarer.Implementing[declarer.PerCluster](p.Declarers) {
		dir = d.ClusterFolder(dir)
	}
	return dir
}
