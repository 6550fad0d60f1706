package plan

import (
	"bytes"
	"maps"
	"path"
	"slices"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/argocd"
	"github.com/kubeheft/kubeheft/render/internal/directory"
	"github.com/kubeheft/kubeheft/render/internal/discover"
	"github.com/kubeheft/kubeheft/render/internal/files"
)

// isPartial reports whether some apps may be left out.
func (p *planner) isPartial() bool {
	return p.Changed != nil || p.OnlyCluster != "" || !slices.Contains(p.found.Folders, ".")
}

// stopSaving marks the charts that were not fetched and turn out to matter, and reports whether there are any.
func (p *planner) stopSaving(w *world) bool {
	chosen := p.selected(w)
	clusters, before := clustersOf(chosen), len(p.needed)
	for _, n := range w.nodes {
		if !n.job.Thrifty || n.outcome == nil || len(n.outcome.Log.Wanted) == 0 {
			continue
		}
		// A remote chart that is given a repository's URL may declare apps in this one.
		mayDeclare := bytes.Count(n.app().Declaration.JSON, []byte("repoURL")) > argocd.CountSources(*n.app().Declaration) ||
			p.glance.Role(manifest.App{Source: manifest.Directory, Files: slices.Collect(maps.Keys(n.outcome.Log.Read))}) == discover.Leading
		if chosen[n] || clusters[n.app().Cluster.Name] || mayDeclare {
			p.needed[n.key] = true
		}
	}
	return len(p.needed) > before
}

// clustersOf names the clusters that chosen apps are known to be in.
func clustersOf(chosen map[*node]bool) map[string]bool {
	clusters := map[string]bool{}
	for n, isChosen := range chosen {
		if isChosen && n.app().SharesCluster && n.isApp() {
			clusters[n.app().Cluster.Name] = true
		}
	}
	return clusters
}

// selected returns the nodes that the user asked for: those that the paths or the changes reach, and what those deploy.
func (p *planner) selected(w *world) map[*node]bool {
	chosen := map[*node]bool{}
	// passesOn holds the apps all of whose children are chosen. A scout stands for its root.
	passesOn := map[string]bool{}
	judge := func(n *node) {
		reached, isWhole := p.reach(n)
		isWhole = isWhole || n.parent != nil && passesOn[n.parent.key]
		// An ApplicationSet that fails may have had apps for any cluster.
		isElsewhere := p.OnlyCluster != "" && n.app().SharesCluster && n.app().Cluster.Name != p.OnlyCluster && !n.isSet()
		chosen[n] = (isWhole || len(reached) > 0) && !isElsewhere
		// If all that was reached is the source of objects, then only the apps that those declare are touched, and each knows its own file.
		passesOn[n.key] = isWhole || slices.ContainsFunc(reached, func(file string) bool {
			return !slices.ContainsFunc(n.objects(), func(object manifest.Object) bool { return object.Location.File == file })
		})
	}
	for _, n := range slices.Concat(w.scouts, w.nodes) {
		judge(n)
	}
	return chosen
}

// reach lists the asked-for files that a node reads. isWhole is set when it is the app itself that is asked for.
func (p *planner) reach(n *node) (reached []string, isWhole bool) {
	if n.outcome == nil || n.root != nil && !n.root.asked {
		return nil, false
	}
	app, log := n.outcome.Rendered.App, n.outcome.Log
	if n.root != nil && p.Changed == nil || log.Lost && p.Changed != nil {
		return nil, true
	}
	if n.root == nil {
		for _, object := range append(slices.Clone(app.Inputs), *app.Declaration) {
			isWhole = isWhole || p.isAskedFor(object.Location.File) || p.Changed == nil && p.liesInNamedSource(object.Location.File)
		}
		isWhole = isWhole || p.Changed == nil && (slices.Contains(p.Query.Paths, app.Path) || p.isAskedFor(app.Path))
	}
	for file := range log.Read {
		if p.isAskedFor(file) {
			reached = append(reached, file)
		}
	}
	for _, file := range p.Changed {
		isOwned := app.Source != manifest.Helm || n.outcome.Rendered.Unchecked != nil
		if isOwned && slices.ContainsFunc(log.Owned, func(dir string) bool { return files.Within(file, dir) }) || !n.isSet() && p.wasListedBy(n, file) {
			reached = append(reached, file)
		}
	}
	return reached, isWhole
}

// isAskedFor reports whether a file has changed or, with no changes given, is named or lies under a named folder.
func (p *planner) isAskedFor(file string) bool {
	if p.Changed != nil {
		_, hasChanged := slices.BinarySearch(p.Changed, file)
		return hasChanged
	}
	return slices.Contains(p.Query.Paths, file) || slices.ContainsFunc(p.found.Folders, func(dir string) bool { return files.Within(file, dir) })
}

func (p *planner) liesInNamedSource(file string) bool {
	return slices.ContainsFunc(p.roots, func(r *root) bool { return r.named && files.Within(file, r.app.Path) })
}

// wasListedBy reports whether a file is gone from a folder whose entries the app takes.
func (p *planner) wasListedBy(n *node, file string) bool {
	if p.Tree.IsFile(file) || p.Tree.IsDir(file) || n.outcome.Rendered.App.Source != manifest.Helm && !directory.HasExtension(file) && path.Ext(file) != ".jsonnet" {
		return false
	}
	dir := path.Dir(file)
	for !p.Tree.IsDir(dir) && dir != path.Dir(dir) {
		dir = path.Dir(dir)
	}
	return n.outcome.Log.Listed[dir] || n.root != nil && n.app().Source == manifest.Directory
}
