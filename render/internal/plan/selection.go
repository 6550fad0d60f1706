package plan

import (
	"maps"
	"slices"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/declarer"
)

// selection works out which apps to report: those that the user's paths or changed files affect, and the apps that those declare.
type selection struct {
	*planner
	selected map[*node]bool
	// selectsChildren holds the keys of the nodes whose declared apps are all selected.
	selectsChildren map[string]bool

	// The rest is only used with changed files.

	// changedInputs holds, by kind and name, the objects that declarations can refer to and that the change may have altered.
	changedInputs map[manifest.Ref]bool
	// mayHaveRemovedInput is set when the change may have removed or renamed such an object.
	mayHaveRemovedInput bool
	// mayHaveChangedClusters is set when the change may have altered an object that registers a cluster.
	mayHaveChangedClusters bool
}

// selectNodes says for each node whether it is selected.
func (p *planner) selectNodes(g *graph) map[*node]bool {
	s := &selection{planner: p, selected: map[*node]bool{}, selectsChildren: map[string]bool{}, changedInputs: map[manifest.Ref]bool{}}
	// An app may come before the app that renders its inputs, so repeat until nothing is added.
	for {
		before := len(s.selectsChildren) + len(s.changedInputs)
		for _, n := range slices.Concat(g.fullRoots, g.nodes) {
			s.visit(n)
		}
		if len(s.selectsChildren)+len(s.changedInputs) == before {
			break
		}
	}
	s.addUncheckedDeclaringApps(g)
	return s.selected
}

// visit decides whether a node is selected, and records what that means for other nodes.
func (s *selection) visit(n *node) {
	requestedFiles, isAppRequested := s.matchRequest(n)
	isAppRequested = isAppRequested || n.parent != nil && s.selectsChildren[n.parent.key] || s.hasChangedInput(n)
	s.selected[n] = (isAppRequested || len(requestedFiles) > 0) && !s.isInOtherCluster(n)
	// A file that objects come from affects only those objects. Any other file, such as values or a patch, may affect all.
	affectsAllObjects := isAppRequested || slices.ContainsFunc(requestedFiles, func(file string) bool {
		return !slices.ContainsFunc(n.objects(), func(object manifest.Object) bool { return object.Location.File == file })
	})
	if affectsAllObjects && !n.description.ChildrenReadItsFiles {
		s.selectsChildren[n.key] = true
	}
	if s.Changed == nil || !affectsAllObjects && len(requestedFiles) == 0 {
		return
	}
	if affectsAllObjects && n.app().Source != manifest.Helm {
		s.mayHaveRemovedInput = true
	}
	for _, object := range n.objects() {
		if affectsAllObjects || slices.Contains(requestedFiles, object.Location.File) {
			s.recordChangedObject(n, object)
		}
	}
}

// recordChangedObject records that the change may have altered one of an app's objects.
func (s *selection) recordChangedObject(n *node, object manifest.Object) {
	if _, registers := s.Declarers.RegisteredCluster(object); registers {
		s.mayHaveChangedClusters = true
	}
	if s.Declarers.InputScope(object.Ref) != declarer.NotAnInput {
		s.changedInputs[manifest.Ref{Kind: object.Kind, Name: object.Name}] = true
		s.mayHaveRemovedInput = s.mayHaveRemovedInput || n.app().Source != manifest.Helm
	}
}

// hasChangedInput reports whether the change may have altered or removed an object that a declared app depends on.
func (s *selection) hasChangedInput(n *node) bool {
	return n.description.HasMissingInput && s.mayHaveRemovedInput ||
		n.description.UsesClusters && s.mayHaveChangedClusters ||
		slices.ContainsFunc(n.app().Inputs, func(input manifest.Object) bool {
			return s.changedInputs[manifest.Ref{Kind: input.Kind, Name: input.Name}]
		})
}

// isInOtherCluster reports whether OnlyCluster leaves the app out.
// It never leaves out a generator, since a generator that fails might have had apps for any cluster.
func (p *planner) isInOtherCluster(n *node) bool {
	return p.OnlyCluster != "" && n.app().SharesCluster && n.app().Cluster.Name != p.OnlyCluster && !n.isGenerator()
}

// addUncheckedDeclaringApps selects the unchecked apps that may declare others, if nothing else is selected or if a plain
// guessed app is. What the user asked for may really belong to an app that one of the unchecked apps would have declared.
func (s *selection) addUncheckedDeclaringApps(g *graph) {
	isSelected := func(n *node) bool { return s.selected[n] && n.isReported() }
	isSelectedGuess := func(n *node) bool { return isSelected(n) && n.app().Guessed && n.root.role == declarer.RoleNone }
	if s.checksChartsAlone() || slices.ContainsFunc(g.nodes, isSelected) && !slices.ContainsFunc(g.nodes, isSelectedGuess) {
		return
	}
	requested := slices.Clone(s.Changed)
	if s.Changed == nil {
		requested = slices.Clone(s.Query.Paths)
	}
	for _, n := range g.nodes {
		if isSelectedGuess(n) {
			requested = append(requested, n.app().Path)
		}
	}
	for _, n := range g.nodes {
		if !s.selected[n] && n.isReported() && n.outcome.Rendered.Unchecked != nil && !s.isInOtherCluster(n) && s.mayDeclareApps(n) && s.mayBearOn(n, requested) {
			s.selected[n] = true
		}
	}
}

// mayDeclareApps guesses whether an app that did not render would declare others, from its declaration and the text of the files that it read.
func (p *planner) mayDeclareApps(n *node) bool {
	if !n.isDeclared() {
		return n.root.role == declarer.RoleDeclaring
	}
	if n.isGenerator() || declarer.Any(p.Declarers, func(d declarer.AppOfApps) bool { return d.MayBeRenderedBy(*n.app().Declaration) }) {
		return true
	}
	readFiles := manifest.App{Source: manifest.Directory, Files: slices.Collect(maps.Keys(n.outcome.Log.ReadFiles))}
	return p.scanner.Scan(readFiles).Role == declarer.RoleDeclaring
}

// clustersOf returns the names of the clusters that selected apps are known to be in.
func clustersOf(selected map[*node]bool) map[string]bool {
	clusters := map[string]bool{}
	for n, isSelected := range selected {
		if isSelected && n.app().SharesCluster && n.isReported() {
			clusters[n.app().Cluster.Name] = true
		}
	}
	return clusters
}
