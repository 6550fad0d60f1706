package plan

import (
	"bytes"
	"maps"
	"reflect"
	"slices"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/argocd"
	"github.com/kubeheft/kubeheft/render/internal/flux"
)

// world is every app, as one pass describes them.
type world struct {
	scouts []*node
	// nodes are the declared apps, parents first, and then what is left of the roots.
	nodes  []*node
	claims claims
	// isIncomplete is set when some app names an object that has not turned up.
	isIncomplete bool

	// held has the objects of each cluster by kind, and loose those of apps in no known cluster.
	held  map[site]map[string][]manifest.Object
	loose map[string][]manifest.Object
	// wasSearched is set once a pass has looked among those.
	wasSearched bool
	// secrets are the clusters that the repository registers with Argo CD.
	secrets []manifest.Cluster
	// folders are those that clusters are named after.
	folders []string
	// apart holds the folders and files whose Applications belong to an Argo CD of their own.
	apart map[string]bool
}

// describe makes a new world from the outcomes so far. What apps name is looked up in the earlier one.
func (p *planner) describe(earlier *world) *world {
	w := &world{held: map[site]map[string][]manifest.Object{}, loose: map[string][]manifest.Object{}}
	for _, r := range p.roots {
		w.scouts = append(w.scouts, p.scout(r))
	}
	seeds := p.seeds(w.scouts)
	all := originsOf(seeds)
	for _, s := range seeds {
		p.grow(s, all, earlier)
	}
	seeds = all.live()
	w.apart = separateInstances(seeds)

	type sameApp struct {
		identity
		declaration string
	}
	seen := map[sameApp]*node{}
	declaring := map[*root]bool{}
	for _, s := range seeds {
		home := earlier.homeOf(s)
		if home.folder != "" && !slices.Contains(w.folders, home.folder) {
			w.folders = append(w.folders, home.folder)
		}
		for _, n := range s.nodes {
			key := sameApp{n.identity(), string(n.app().Declaration.JSON)}
			if first := seen[key]; first != nil {
				first.notes = append(first.notes, n.notes...)
				continue
			}
			seen[key], w.nodes, w.isIncomplete = n, append(w.nodes, n), w.isIncomplete || n.isIncomplete
			w.hold(n, n.site)
		}
		// What lies beside a declaration is in its cluster too.
		if s.from != nil && !declaring[s.from.root] {
			declaring[s.from.root] = true
			w.hold(s.from, home)
		}
	}

	w.claims = claimsOf(w.nodes)
	var remainders []*node
	for _, r := range p.roots {
		if n := p.remainder(r, w); n != nil {
			if remainders = append(remainders, n); !declaring[r] {
				w.hold(n, n.site)
			}
		}
	}
	w.nodes = append(w.nodes, remainders...)
	return w
}

// hold notes the objects of an app that others may name.
func (w *world) hold(n *node, at site) {
	if w.held[at] == nil {
		w.held[at] = map[string][]manifest.Object{}
	}
	for _, object := range n.objects() {
		if !flux.CanName(object) {
			continue
		}
		if cluster, registers := argocd.ClusterIn(object); registers {
			w.secrets = append(w.secrets, cluster)
		}
		object = n.placed(object)
		w.held[at][object.Kind] = append(w.held[at][object.Kind], object)
		// A source of one name is much the same in every cluster. Values are not.
		if flux.IsSource(object) && object.Kind != "ArtifactGenerator" || at == (site{}) {
			w.loose[object.Kind] = append(w.loose[object.Kind], object)
		}
	}
}

// mayDescribeOtherwise reports whether a pass over this world could differ from the one over the earlier world that made it.
func (w *world) mayDescribeOtherwise(earlier *world) bool {
	return earlier.wasSearched || !slices.Equal(w.folders, earlier.folders) || !maps.Equal(w.apart, earlier.apart) || !reflect.DeepEqual(w.secrets, earlier.secrets)
}

func (w *world) finder(at site) flux.Find {
	w.wasSearched = true
	return func(kind string) []manifest.Object {
		return slices.Concat(w.held[at][kind], w.loose[kind])
	}
}

// separateInstances finds Applications that differ and have one name, and each go to the cluster
// that their Argo CD runs in. No one Argo CD could hold both, so those are two clusters.
func separateInstances(seeds []*seed) map[string]bool {
	type owner struct {
		seed *seed
		node *node
	}
	apart, first := map[string]bool{}, map[identity]owner{}
	for _, s := range seeds {
		for _, n := range s.nodes {
			if !argocd.Declares(s.declaration) || s.origin == "" || n.site.folder == "" && n.site != localSite {
				continue
			}
			name := n.identity()
			name.site = site{}
			other, taken := first[name]
			switch {
			case !taken:
				first[name] = owner{s, n}
			case other.seed == s || bytes.Equal(other.node.app().Declaration.JSON, n.app().Declaration.JSON):
			case other.seed.folder != s.folder:
				apart[other.seed.folder], apart[s.folder] = true, true
			case other.seed.origin != s.origin:
				apart[other.seed.origin], apart[s.origin] = true, true
			}
		}
	}
	return apart
}
