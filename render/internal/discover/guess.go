package discover

import (
	"maps"
	"path"
	"slices"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/declarer"
	"github.com/kubeheft/kubeheft/render/internal/directory"
	"github.com/kubeheft/kubeheft/render/internal/files"
)

// guesser makes apps of the charts, kustomizations and manifests in a listing that nothing else uses.
type guesser struct {
	*listing
	references *referenceGraph
	// claimed holds the paths that are read by configured apps, and by apps that the user named.
	claimed map[string]bool
	// keepsFragments is set for a folder that is known to be deployed, whatever is in it.
	keepsFragments bool
	// used holds the paths that any chart or kustomization refers to.
	used map[string]bool
	// sources maps the folder of each chart and kustomization to which of the two it is.
	sources map[string]manifest.Source

	// notNodeConfig holds the files that were read and found not to configure nodes, so that they are not read again.
	notNodeConfig map[string]bool

	apps []manifest.App
}

func (g *guesser) guess() {
	g.sources = map[string]manifest.Source{}
	g.used, g.notNodeConfig = map[string]bool{}, map[string]bool{}
	for _, dir := range g.charts {
		g.sources[dir] = manifest.Helm
	}
	// The walk passes over folders such as a chart's templates/tests, which the chart renders all the same.
	g.skipped = slices.DeleteFunc(g.skipped, func(s manifest.Skipped) bool { return g.isChartContent(s.Path) })

	var candidates []reference
	for _, k := range g.kustomizations {
		dir := path.Dir(k.Path)
		if g.sources[dir] == manifest.Kustomize || g.isChartContent(dir) {
			continue
		}
		if g.sources[dir] != manifest.Helm {
			g.sources[dir] = manifest.Kustomize
		}
		maps.Copy(g.used, g.references.transitive(reference{path: dir, source: manifest.Kustomize}))
		switch {
		case k.IsComponent():
			g.skip(dir, "it is a Kustomize Component")
		case isTemplateKustomization(g.tree, k.Path):
			g.skip(dir, "it is a template")
		default:
			candidates = append(candidates, reference{path: dir, source: manifest.Kustomize})
		}
	}
	for _, dir := range g.charts {
		if g.references.isLibraryChart(dir) {
			g.skip(dir, "it is a library chart")
		} else {
			candidates = append(candidates, reference{path: dir, source: manifest.Helm})
		}
	}
	g.guessSources(candidates)
	g.guessFolders()
}

// isChartContent reports whether a path is in a chart's templates, crds or charts folder.
func (g *guesser) isChartContent(file string) bool {
	sourceDir, found := g.enclosingSource(path.Dir(file))
	return found && g.sources[sourceDir] == manifest.Helm &&
		slices.ContainsFunc([]string{"templates", "crds", "charts"}, func(folder string) bool { return files.Within(file, path.Join(sourceDir, folder)) })
}

// guessSources makes an app of each chart and kustomization that no other uses. Candidates
// that only use each other all become apps, so that their cycle is reported.
func (g *guesser) guessSources(candidates []reference) {
	// uses[i] holds the paths that candidate i refers to, and users lists the candidates that refer to a path.
	uses, users := make([]map[string]bool, len(candidates)), map[string][]int{}
	for i, candidate := range candidates {
		uses[i] = g.references.transitive(candidate)
		for used := range uses[i] {
			g.used[used] = true
			users[used] = append(users[used], i)
		}
	}
	for i, candidate := range candidates {
		// user is the first candidate that uses this one as a mere part, and is not in a cycle with it.
		user := ""
		for _, j := range users[candidate.path] {
			isEnvironment := candidate.source == manifest.Kustomize && isEnvironmentBeside(candidate.path, candidates[j].path)
			if user == "" && !uses[i][candidates[j].path] && !isEnvironment {
				user = candidates[j].path
			}
		}
		switch {
		case g.claimed[candidate.path]:
			// A configured or named app already covers the candidate.
		case user != "":
			g.skip(candidate.path, "it is a part of "+user)
		default:
			g.apps = append(g.apps, guessedApp(candidate.path, candidate.source, nil))
		}
	}
}

// guessFolders makes one app for each folder, of the manifests in it that belong to no chart or kustomization.
func (g *guesser) guessFolders() {
	manifestsByDir := map[string][]string{}
	for _, file := range g.files {
		if g.claimed[file] || g.used[file] {
			continue
		}
		sourceDir, inSource := g.enclosingSource(path.Dir(file))
		inChart := inSource && g.sources[sourceDir] == manifest.Helm
		// In a chart, only a file beside Chart.yaml or in a values folder can be extra values, or a declaration of the chart.
		mayBeExtra := path.Dir(file) == sourceDir || isValuesFolder(path.Dir(file))
		if inChart && (!mayBeExtra || file == path.Join(sourceDir, "values.yaml")) {
			continue
		}
		data, err := g.tree.ReadFile(file)
		g.notNodeConfig[file] = !isNodeConfig(file, data)
		switch {
		case err == nil && isNamedAsValues(file) && !directory.LooksLikeManifest(data):
			// Values make no app.
		case inSource && declarer.Any(g.declarers, func(d declarer.AppOfApps) bool { return d.DeploysFolder(data, sourceDir) }):
			// A declaration that deploys the folder around it is applied by hand, so it is an app of its own.
			// Any other declaration that the chart or kustomization does not read has been switched off.
			g.apps = append(g.apps, guessedApp(file, manifest.Directory, []string{file}))
		case inChart:
			// Any other file in a chart is the chart's own.
		case err == nil && !directory.MayBeManifest(data):
			g.skip(file, directory.NotAManifest)
		case err == nil && isTemplate(g.tree, file, data):
			g.skip(file, "it is a template")
		case inSource:
			g.skip(file, "it lies under the kustomization in "+sourceDir+", which does not read it")
		case !g.keepsFragments && isFragment(g.declarers, file, data):
			g.skip(file, "it is a patch that nothing uses")
		default:
			manifestsByDir[path.Dir(file)] = append(manifestsByDir[path.Dir(file)], file)
		}
	}
	for dir, manifests := range manifestsByDir {
		g.apps = append(g.apps, guessedApp(dir, manifest.Directory, manifests))
	}
	// Reading a folder as a file fails, so an unreadable folder is reported as an unchecked app.
	for _, dir := range g.unreadable {
		g.apps = append(g.apps, guessedApp(dir, manifest.Directory, []string{dir}))
	}
}

// enclosingSource finds the nearest chart or kustomization at or above dir.
func (g *guesser) enclosingSource(dir string) (string, bool) {
	for ; g.sources[dir] == ""; dir = path.Dir(dir) {
		if dir == path.Dir(dir) || path.Base(dir) == ".." {
			return "", false
		}
	}
	return dir, true
}

func guessedApp(file string, source manifest.Source, manifests []string) manifest.App {
	return manifest.App{ID: file, Path: file, Source: source, Files: manifests, Guessed: true}
}
