package discover

import (
	"path"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/files"
	"github.com/kubeheft/kubeheft/render/internal/helm"
	"github.com/kubeheft/kubeheft/render/internal/kustomize"
)

// referenceGraph finds the files and folders that a chart or kustomization refers to, directly or indirectly.
type referenceGraph struct {
	tree *files.Tree
	// directCache caches direct.
	directCache map[reference][]reference
	// hasRemote holds the folders of the kustomizations that directly refer to something outside the repository.
	hasRemote map[string]bool
	// charts caches chartIn.
	charts map[string]*chart.Metadata
}

// reference is a file or a folder that is referred to. source says whether it is used as a chart or a kustomization, and is empty for a file.
type reference struct {
	path   string
	source manifest.Source
}

func newReferenceGraph(tree *files.Tree) *referenceGraph {
	return &referenceGraph{tree: tree, directCache: map[reference][]reference{}, hasRemote: map[string]bool{}, charts: map[string]*chart.Metadata{}}
}

// chartIn returns the metadata of the chart in a folder.
func (r *referenceGraph) chartIn(dir string) *chart.Metadata {
	if r.charts[dir] == nil {
		r.charts[dir] = new(helm.Metadata(r.tree, dir))
	}
	return r.charts[dir]
}

func (r *referenceGraph) isLibraryChart(dir string) bool {
	return r.chartIn(dir).Type == "library"
}

// transitive returns all the paths that start refers to, directly or indirectly. They include start's own only if there is a cycle.
func (r *referenceGraph) transitive(start reference) map[string]bool {
	paths := map[string]bool{}
	for queue := []reference{start}; len(queue) > 0; queue = queue[1:] {
		for _, used := range r.direct(queue[0]) {
			if !paths[used.path] {
				paths[used.path] = true
				queue = append(queue, used)
			}
		}
	}
	return paths
}

// refersToRemote reports whether a kustomization, or any that it includes, refers to something outside the repository.
func (r *referenceGraph) refersToRemote(kustomization string) bool {
	for used := range r.transitive(reference{path: kustomization, source: manifest.Kustomize}) {
		if r.hasRemote[used] {
			return true
		}
	}
	return r.hasRemote[kustomization]
}

// direct lists what a chart or kustomization itself refers to.
func (r *referenceGraph) direct(from reference) []reference {
	references, isCached := r.directCache[from]
	if isCached {
		return references
	}
	add := func(file string, source manifest.Source) {
		// A missing path is kept as it is written, since its deletion is a change to whatever refers to it.
		if resolved, err := r.tree.Resolve(file); err == nil {
			file = resolved
		}
		references = append(references, reference{path: file, source: source})
	}
	switch from.source {
	case manifest.Helm:
		r.addChartReferences(from.path, add)
	case manifest.Kustomize:
		r.addKustomizationReferences(from.path, add)
	case manifest.Directory:
	}
	r.directCache[from] = references
	return references
}

func (r *referenceGraph) addChartReferences(dir string, add func(string, manifest.Source)) {
	for _, dependency := range r.chartIn(dir).Dependencies {
		if dependency == nil {
			continue
		}
		if source, isLocal := helm.LocalDependency(dir, dependency); isLocal {
			add(source, manifest.Helm)
		}
	}
	entries, _ := r.tree.ReadDir(path.Join(dir, "charts"))
	for _, entry := range entries {
		add(path.Join(dir, "charts", entry.Name()), manifest.Helm)
	}
}

func (r *referenceGraph) addKustomizationReferences(dir string, add func(string, manifest.Source)) {
	file, found := kustomize.FileIn(r.tree, dir)
	if !found {
		return
	}
	k, _ := kustomize.Read(r.tree, file)
	for _, entry := range k.References() {
		switch {
		case entry.Path == "":
			r.hasRemote[dir] = true
		case entry.MayBeKustomization && r.tree.IsDir(entry.Path):
			add(entry.Path, manifest.Kustomize)
		default:
			add(entry.Path, "")
		}
	}
	inputs, charts := k.GeneratorInputs(r.tree)
	for _, input := range inputs {
		add(input, "")
	}
	for _, chartDir := range append(charts, k.LocalCharts()...) {
		add(chartDir, manifest.Helm)
	}
}

// pathsReadBy returns the paths that the apps read, going by their references.
func (r *referenceGraph) pathsReadBy(apps []manifest.App) map[string]bool {
	paths := map[string]bool{}
	for _, app := range apps {
		if app.Source != manifest.Directory && app.Helm.Remote == nil {
			paths[app.Path] = true
		}
		for used := range r.transitive(reference{path: app.Path, source: app.Source}) {
			paths[used] = true
		}
		for _, file := range app.Files {
			paths[file] = true
		}
		for _, file := range app.Helm.ValuesFiles {
			paths[file] = true
		}
	}
	return paths
}
