// Package discover finds the apps in a repository.
package discover

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/directory"
	"github.com/kubeheft/kubeheft/render/internal/files"
	"github.com/kubeheft/kubeheft/render/internal/helm"
	"github.com/kubeheft/kubeheft/render/internal/kustomize"
)

// Query says where to look.
type Query struct {
	// Paths are the files and folders that the user named.
	Paths []string
	// Declared are the configuration's apps, whose sources are not known yet.
	Declared []manifest.App
	Exclude  []string
	// PreferChart settles what a named folder is that is both a chart and a kustomization.
	PreferChart bool
}

// Found is what a query leads to.
type Found struct {
	// Apps are sorted by their ids, which are unique.
	Apps []manifest.App
	// Others are the declared apps that lie outside the paths.
	Others       []manifest.App
	Skipped      []manifest.Skipped
	UnreadValues []string
}

// Apps finds the declared apps under the paths, and guesses at what those leave.
func Apps(tree *files.Tree, query Query) Found {
	declared := make([]manifest.App, len(query.Declared))
	for i, app := range query.Declared {
		declared[i] = withSource(tree, app, query.Exclude)
	}

	seen := &listing{tree: tree, exclude: query.Exclude}
	var named []manifest.App
	var folders []string
	for _, file := range query.Paths {
		if app, isApp := namedApp(tree, file, query.PreferChart); isApp {
			named = append(named, app)
		} else {
			folders = append(folders, file)
			seen.walk(file)
		}
	}

	var found Found
	for _, app := range declared {
		isNamed := slices.ContainsFunc(named, func(other manifest.App) bool { return covers(app, other.Path) })
		if isNamed || slices.ContainsFunc(folders, func(dir string) bool { return liesIn(app, dir) }) {
			found.Apps = append(found.Apps, app)
		} else {
			found.Others = append(found.Others, app)
		}
	}
	named = slices.DeleteFunc(named, func(app manifest.App) bool {
		return slices.ContainsFunc(declared, func(other manifest.App) bool { return covers(other, app.Path) })
	})

	uses := &reach{tree: tree, direct: map[part][]part{}}
	guess := &guesser{listing: seen.distinct(), reach: uses, claimed: uses.claimedBy(slices.Concat(found.Apps, named, found.Others))}
	guess.guess()
	found.Apps = withUniqueIDs(slices.Concat(found.Apps, named, guess.apps))
	found.Skipped, found.UnreadValues = seen.skipped, guess.unreadValues
	return found
}

// namedApp is the app that a path stands for, unless it is a folder to look for apps in.
func namedApp(tree *files.Tree, file string, preferChart bool) (manifest.App, bool) {
	if _, isGiven := tree.Given[file]; isGiven {
		return guessed(file, manifest.Directory, []string{file}), true
	}
	if tree.IsDir(file) {
		source := sourceOf(tree, file, preferChart)
		// The whole repository may hold more than the app at its root.
		return guessed(file, source, nil), source != manifest.Directory && file != "." || source == manifest.Helm && preferChart
	}
	switch name := path.Base(file); {
	case name == helm.ChartFile:
		return guessed(path.Dir(file), manifest.Helm, nil), true
	case kustomize.IsFileName(name) && sourceOf(tree, path.Dir(file), false) == manifest.Kustomize:
		return guessed(path.Dir(file), manifest.Kustomize, nil), true
	case isArchive(name):
		return guessed(file, manifest.Helm, nil), true
	default:
		return guessed(file, manifest.Directory, []string{file}), true
	}
}

func isArchive(file string) bool {
	return strings.HasSuffix(file, ".tgz") || strings.HasSuffix(file, ".tar.gz")
}

func sourceOf(tree *files.Tree, dir string, preferChart bool) manifest.Source {
	isChart := tree.IsFile(path.Join(dir, helm.ChartFile))
	if file, found := kustomize.FileIn(tree, dir); found && (!isChart || !preferChart) {
		if k, _ := kustomize.Read(tree, file); !k.IsFluxObject() {
			return manifest.Kustomize
		}
	}
	if isChart {
		return manifest.Helm
	}
	return manifest.Directory
}

// withSource works out what a declared app's path is. A plain folder stands for all the manifests in and under it.
func withSource(tree *files.Tree, app manifest.App, exclude []string) manifest.App {
	switch {
	case app.Helm.Remote != nil || isArchive(app.Path):
		app.Source = manifest.Helm
	case !tree.IsDir(app.Path):
		app.Source, app.Files = manifest.Directory, []string{app.Path}
	default:
		app.Source = sourceOf(tree, app.Path, app.Helm.HasValues() || app.Deployer.StoresRelease())
	}
	if app.Source == manifest.Directory && app.Files == nil {
		seen := &listing{tree: tree, exclude: exclude}
		seen.walk(app.Path)
		guess := &guesser{listing: seen, reach: &reach{tree: tree, direct: map[part][]part{}}}
		guess.guess()
		for _, folder := range guess.apps {
			app.Files = append(app.Files, folder.Files...)
		}
		slices.Sort(app.Files)
	}
	return app
}

// covers reports whether naming a path names the declared app.
func covers(app manifest.App, file string) bool {
	return app.Helm.Remote == nil && app.Path == file ||
		directory.HasExtension(file) && (slices.Contains(app.Files, file) || slices.Contains(app.Helm.ValuesFiles, file))
}

// liesIn reports whether any of a declared app's own files is in dir.
func liesIn(app manifest.App, dir string) bool {
	return slices.ContainsFunc(slices.Concat([]string{app.Path}, app.Files, app.Helm.ValuesFiles), func(file string) bool {
		return within(file, dir)
	})
}

// distinct drops what paths that overlap made the listing see twice.
func (l *listing) distinct() *listing {
	l.charts = slices.Compact(slices.Sorted(slices.Values(l.charts)))
	l.files = slices.Compact(slices.Sorted(slices.Values(l.files)))
	return l
}

// withUniqueIDs sorts apps. A declared app keeps its name, and a guessed one whose path is that name gets "./" before it.
func withUniqueIDs(apps []manifest.App) []manifest.App {
	taken := map[string]bool{}
	for _, app := range apps {
		taken[app.ID] = taken[app.ID] || !app.Guessed
	}
	for i, app := range apps {
		if app.Guessed && taken[app.ID] {
			apps[i].ID = "./" + app.ID
		}
	}
	slices.SortStableFunc(apps, func(a, b manifest.App) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(apps, func(a, b manifest.App) bool { return a.ID == b.ID })
}
