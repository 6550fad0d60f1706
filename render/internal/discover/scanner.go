package discover

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/internal/content/codec"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/declarer"
	"github.com/kubeheft/kubeheft/render/internal/directory"
	"github.com/kubeheft/kubeheft/render/internal/files"
	"github.com/kubeheft/kubeheft/render/internal/helm"
	"github.com/kubeheft/kubeheft/render/internal/kustomize"
)

// Scanner answers questions about apps from the text of their files, without rendering them.
type Scanner struct {
	tree       *files.Tree
	declarers  declarer.List
	references *referenceGraph
	// summaries has an entry for each file that has been scanned.
	summaries map[string]Summary
	// declarerTexts holds the text of each scanned file whose role is not RoleNone.
	declarerTexts [][]byte
	// mayYieldCRD holds the scanned files that mention a CRD, or bring in a chart that may have one.
	mayYieldCRD map[string]bool
	// sourceFiles caches filesOfSource.
	sourceFiles map[string][]string
}

// NewScanner returns a scanner of a tree.
func NewScanner(tree *files.Tree, declarers declarer.List) *Scanner {
	return &Scanner{
		tree: tree, declarers: declarers, references: newReferenceGraph(tree),
		summaries: map[string]Summary{}, mayYieldCRD: map[string]bool{}, sourceFiles: map[string][]string{},
	}
}

// Summary is what the text of some files suggests.
type Summary struct {
	// Role is the highest role among the files.
	Role declarer.Role
	// Bytes is the length of the text, from which the time to render it can be guessed.
	Bytes int
}

// Scan reads the app's manifests and templates.
func (s *Scanner) Scan(app manifest.App) (all Summary) {
	for file := range s.PathsOf(app) {
		if directory.HasExtension(file) || path.Ext(file) == ".tpl" {
			summary := s.scanFile(file)
			all = Summary{Role: max(all.Role, summary.Role), Bytes: all.Bytes + summary.Bytes}
		}
	}
	return all
}

// scanFile reads a file once, and records what its text suggests.
func (s *Scanner) scanFile(file string) Summary {
	if summary, isScanned := s.summaries[file]; isScanned {
		return summary
	}
	data, _ := s.tree.ReadFile(file)
	text := codec.UTF8(data)
	has := func(words string) bool { return bytes.Contains(text, []byte(words)) }
	s.mayYieldCRD[file] = has("CustomResourceDefinition") || has("helmCharts:") || path.Base(file) == helm.ChartFile && has("repository:")
	role := s.declarers.FileRole(file, text)
	s.summaries[file] = Summary{Role: role, Bytes: len(text)}
	if role != declarer.RoleNone {
		s.declarerTexts = append(s.declarerTexts, text)
	}
	return s.summaries[file]
}

// PathsOf returns the files that an app refers to, and the folders and files of its charts and kustomizations.
func (s *Scanner) PathsOf(app manifest.App) map[string]bool {
	paths := s.references.pathsReadBy([]manifest.App{app})
	if app.Source == manifest.Directory {
		return paths
	}
	for _, dir := range slices.Collect(maps.Keys(paths)) {
		if !slices.Contains(app.Helm.ValuesFiles, dir) {
			for _, file := range s.filesOfSource(dir) {
				paths[file] = true
			}
		}
	}
	return paths
}

// filesOfSource lists a folder's kustomization file, if it has one, and all its files if it is a chart.
func (s *Scanner) filesOfSource(dir string) []string {
	found, isCached := s.sourceFiles[dir]
	if !isCached && s.tree.IsDir(dir) {
		if file, isKustomization := kustomize.FileIn(s.tree, dir); isKustomization {
			found = append(found, file)
		}
		if isChart(s.tree, dir) {
			_ = s.tree.Walk(dir, func(file string, isDir bool) bool {
				// A template may be a symbolic link into another chart.
				if target, err := s.tree.Resolve(file); err == nil && !isDir {
					found = append(found, target)
				}
				return true
			})
		}
	}
	s.sourceFiles[dir] = found
	return found
}

// MayRenderCRD reports whether the app may render a CRD, which affects how other apps' objects are measured.
// Scan must have been called for the app.
func (s *Scanner) MayRenderCRD(app manifest.App) bool {
	for file := range s.PathsOf(app) {
		if s.mayYieldCRD[file] || isArchive(file) {
			return true
		}
	}
	return app.Helm.Remote != nil || app.Source == manifest.Kustomize && s.references.refersToRemote(app.Path)
}

// MayRead reports whether rendering the app could read one of the changed files, which may have been deleted.
func (s *Scanner) MayRead(app manifest.App, changed []string) bool {
	paths := s.PathsOf(app)
	return slices.ContainsFunc(changed, func(file string) bool {
		if app.Source == manifest.Directory {
			isDeletedManifest := directory.HasExtension(file) && !s.tree.IsFile(file)
			return paths[file] || isDeletedManifest && files.Within(file, app.Path)
		}
		// The file counts if it, or any folder above it, is among the app's paths.
		for ; !paths[file]; file = path.Dir(file) {
			if file == path.Dir(file) {
				return false
			}
		}
		return true
	})
}

// DeclaredAppMayRead reports whether a declared app could read a file that no configured or guessed app reads.
// It knows only of the declarations in the files that Scan has read.
func (s *Scanner) DeclaredAppMayRead(file string) bool {
	name := path.Base(file)
	if len(s.declarerTexts) == 0 {
		return false
	}
	if slices.ContainsFunc(s.declarerTexts, func(text []byte) bool { return bytes.Contains(text, []byte(name)) }) {
		return true
	}
	if strings.HasPrefix(file, ".git") || strings.HasPrefix(file, ".pre-commit") {
		return false
	}
	if directory.HasExtension(file) || isArchive(file) || kustomize.IsFileName(name) {
		return true
	}
	// A declared chart or kustomization may lie in a folder where no app is guessed.
	for dir := path.Dir(file); dir != path.Dir(dir); dir = path.Dir(dir) {
		entries, _ := s.tree.ReadDir(dir)
		if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
			return entry.Name() == helm.ChartFile || kustomize.IsFileName(entry.Name())
		}) {
			return true
		}
	}
	return slices.ContainsFunc(s.declarers, func(d declarer.Declarer) bool { return d.MayRead(s.tree, file) })
}

// MainFile is the file that any render of a chart or kustomization reads: its Chart.yaml, its archive, or its kustomization file.
func (s *Scanner) MainFile(app manifest.App) string {
	if app.Source == manifest.Kustomize {
		if file, found := kustomize.FileIn(s.tree, app.Path); found {
			return file
		}
	}
	if isArchive(app.Path) {
		return app.Path
	}
	return path.Join(app.Path, helm.ChartFile)
}

// IsKustomizeChart reports whether a chart lies where a kustomization keeps those that it gives values: in its folder, or one level down.
func (s *Scanner) IsKustomizeChart(chart string) bool {
	return chart != "." && (isKustomization(s.tree, path.Dir(chart)) || isKustomization(s.tree, path.Dir(path.Dir(chart))))
}
