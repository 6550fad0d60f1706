// Package discover finds a repository's root apps without rendering anything. It resolves the sources of the configured
// apps, and guesses an app for each chart, kustomization and folder of manifests that those leave over.
package discover

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/declarer"
	"github.com/kubeheft/kubeheft/render/internal/directory"
	"github.com/kubeheft/kubeheft/render/internal/files"
	"github.com/kubeheft/kubeheft/render/internal/helm"
	"github.com/kubeheft/kubeheft/render/internal/kustomize"
)

// Query says where to look.
type Query struct {
	// Paths are the files and folders that the user named.
	Paths []string
	// Configured are the configuration's apps. Their Source is not set yet.
	Configured []manifest.App
	// Exclude holds the patterns of paths in which no app is guessed.
	Exclude []string
	// PreferChart takes a named folder that is both a chart and a kustomization for the chart alone.
	PreferChart bool
}

// Found is the result of a search.
type Found struct {
	// Apps are sorted by their ids, which are unique.
	Apps []manifest.App
	// Named holds the ids of the guessed apps that are themselves one of the paths.
	Named map[string]bool
	// Folders are the other paths, which were searched for apps.
	Folders []string
	// Implied are the declarations that the layout of the searched folders implies.
	Implied []declarer.Implied
	// OutsidePaths are the configured apps that lie outside the paths.
	OutsidePaths []manifest.App
	// NodeFiles are the configuration files of kind, kubeadm and the kubelet, going by their text.
	NodeFiles []string
	Skipped   []manifest.Skipped

	seen *listing
}

// Apps finds the configured apps under the paths, and guesses apps from the files that those do not read.
func (s *Scanner) Apps(query Query) Found {
	tree, declarers := s.tree, s.declarers
	configured := make([]manifest.App, len(query.Configured))
	// Many apps may be one chart with different values, and its folder need only be looked at once.
	isLocalChart := map[string]bool{}
	for i, app := range query.Configured {
		if app.Helm.HasValues() && isLocalChart[app.Path] {
			app.Source = manifest.Helm
		} else {
			app = s.withSource(app, query.Exclude)
		}
		configured[i] = app
		isLocalChart[app.Path] = app.Source == manifest.Helm && app.Helm.Remote == nil
	}

	seen := &listing{tree: tree, declarers: declarers, exclude: query.Exclude}
	var named []manifest.App
	var folders []string
	for _, file := range query.Paths {
		if apps := namedApps(tree, file, query.PreferChart); len(apps) > 0 {
			named = append(named, apps...)
		} else {
			folders = append(folders, file)
			seen.walk(file)
		}
	}

	var found Found
	for _, app := range configured {
		isNamed := slices.ContainsFunc(named, func(other manifest.App) bool { return isNamedBy(app, other.Path) })
		if isNamed || slices.ContainsFunc(folders, func(dir string) bool { return hasFileIn(app, dir) }) {
			found.Apps = append(found.Apps, app)
		} else {
			found.OutsidePaths = append(found.OutsidePaths, app)
		}
	}
	named = slices.DeleteFunc(named, func(app manifest.App) bool {
		return slices.ContainsFunc(configured, func(other manifest.App) bool { return isNamedBy(other, app.Path) })
	})

	guess := &guesser{listing: seen.deduplicated(), references: s.references, claimed: s.references.pathsReadBy(slices.Concat(found.Apps, named, found.OutsidePaths))}
	guess.guess()
	found.Apps = withUniqueIDs(slices.Concat(found.Apps, named, guess.apps))
	found.Skipped, found.Folders, found.seen = seen.skipped, folders, seen
	found.Implied = seen.impliedDeclarations(named)
	found.NodeFiles = guess.nodeFiles(query.Paths)
	found.Named = map[string]bool{}
	for _, app := range found.Apps {
		found.Named[app.ID] = slices.ContainsFunc(named, func(other manifest.App) bool { return app.Guessed && other.Path == app.Path })
	}
	return found
}

// impliedDeclarations asks the declarers about what the walk saw, and about the files that the user named.
func (l *listing) impliedDeclarations(named []manifest.App) []declarer.Implied {
	candidates := slices.Concat(l.files, l.programs)
	for _, app := range named {
		if _, isStream := l.tree.Preloaded[app.Path]; !isStream {
			candidates = append(candidates, app.Files...)
		}
	}
	slices.Sort(candidates)
	candidates = slices.Compact(candidates)
	var implied []declarer.Implied
	for d := range declarer.Implementing[declarer.FileDeclarer](l.declarers) {
		implied = append(implied, d.FindDeclarations(l.tree, l.folders, candidates)...)
	}
	return implied
}

// namedApps returns the apps that one of the user's paths stands for. There is none if the path
// is a folder to search for apps, and there are two if it is both a chart and a kustomization.
func namedApps(tree *files.Tree, file string, preferChart bool) []manifest.App {
	_, isPreloaded := tree.Preloaded[file]
	switch name := path.Base(file); {
	case isPreloaded:
		// Standard input and pipes hold plain manifests.
	case tree.IsDir(file):
		return appsOfFolder(tree, file, preferChart)
	case name == helm.ChartFile:
		return []manifest.App{guessedApp(path.Dir(file), manifest.Helm, nil)}
	case kustomize.IsFileName(name) && isKustomization(tree, path.Dir(file)):
		return []manifest.App{guessedApp(path.Dir(file), manifest.Kustomize, nil)}
	case isArchive(name):
		return []manifest.App{guessedApp(file, manifest.Helm, nil)}
	}
	return []manifest.App{guessedApp(file, manifest.Directory, []string{file})}
}

// appsOfFolder returns the chart and the kustomization that a folder itself is, if any.
func appsOfFolder(tree *files.Tree, dir string, preferChart bool) []manifest.App {
	var apps []manifest.App
	if isChart(tree, dir) {
		apps = append(apps, guessedApp(dir, manifest.Helm, nil))
		if preferChart {
			return apps
		}
	}
	if dir == "." {
		// The whole repository may hold more than what is at its root.
		return nil
	}
	if isKustomization(tree, dir) {
		apps = append(apps, guessedApp(dir, manifest.Kustomize, nil))
	}
	return apps
}

func isArchive(file string) bool {
	return strings.HasSuffix(file, ".tgz") || strings.HasSuffix(file, ".tar.gz")
}

func isChart(tree *files.Tree, dir string) bool {
	return tree.IsFile(path.Join(dir, helm.ChartFile))
}

// isKustomization reports whether a folder has a kustomization file, and not just a manifest with the same file name.
func isKustomization(tree *files.Tree, dir string) bool {
	file, found := kustomize.FileIn(tree, dir)
	if !found {
		return false
	}
	k, _ := kustomize.Read(tree, file)
	return !k.IsFluxObject()
}

// withSource sets a configured app's Source from what is at its path. A plain folder stands for all the manifests in and under it.
func (s *Scanner) withSource(app manifest.App, exclude []string) manifest.App {
	tree := s.tree
	switch {
	case app.Helm.Remote != nil || isArchive(app.Path):
		app.Source = manifest.Helm
	case !tree.IsDir(app.Path):
		app.Source, app.Files = manifest.Directory, []string{app.Path}
	case isChart(tree, app.Path) && (!isKustomization(tree, app.Path) || app.Helm.HasValues() || app.Deployer.StoresRelease()):
		app.Source = manifest.Helm
	case isKustomization(tree, app.Path):
		app.Source = manifest.Kustomize
	default:
		app.Source = manifest.Directory
		seen := &listing{tree: tree, declarers: s.declarers, exclude: exclude}
		seen.walk(app.Path)
		guess := &guesser{listing: seen, references: s.references, keepsFragments: true}
		guess.guess()
		for _, folder := range guess.apps {
			app.Files = append(app.Files, folder.Files...)
		}
		slices.Sort(app.Files)
	}
	return app
}

// isNamedBy reports whether one of the user's paths stands for a configured app: it is the app's path, or one of its manifests or values files.
func isNamedBy(app manifest.App, file string) bool {
	return app.Helm.Remote == nil && app.Path == file ||
		directory.HasExtension(file) && (slices.Contains(app.Files, file) || slices.Contains(app.Helm.ValuesFiles, file))
}

// hasFileIn reports whether a configured app's path, or any of its manifests or values files, is in dir.
func hasFileIn(app manifest.App, dir string) bool {
	return slices.ContainsFunc(slices.Concat([]string{app.Path}, app.Files, app.Helm.ValuesFiles), func(file string) bool {
		// The root also takes a path that leads out of the repository, so that its error is reported.
		return dir == "." || files.Within(file, dir)
	})
}

// deduplicated sorts the charts and files, and drops those that were seen twice because the user's paths overlap.
func (l *listing) deduplicated() *listing {
	l.charts = slices.Compact(slices.Sorted(slices.Values(l.charts)))
	l.files = slices.Compact(slices.Sorted(slices.Values(l.files)))
	return l
}

// withUniqueIDs sorts apps by id and drops repeats. A guessed app's id is its path, unless
// a configured app has that id, or the app is a kustomization in a chart's folder.
func withUniqueIDs(apps []manifest.App) []manifest.App {
	configured, charts := map[string]bool{}, map[string]bool{}
	for _, app := range apps {
		configured[app.ID] = configured[app.ID] || !app.Guessed
		charts[app.Path] = charts[app.Path] || app.Source == manifest.Helm
	}
	for i, app := range apps {
		if app.Guessed && app.Source == manifest.Kustomize && charts[app.Path] {
			apps[i].ID = path.Join(app.Path, "kustomization")
		}
		if app.Guessed && configured[apps[i].ID] {
			apps[i].ID = "./" + apps[i].ID
		}
	}
	slices.SortStableFunc(apps, func(a, b manifest.App) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(apps, func(a, b manifest.App) bool { return a.ID == b.ID })
}
