package discover

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/declarer"
	"github.com/kubeheft/kubeheft/render/internal/directory"
	"github.com/kubeheft/kubeheft/render/internal/files"
	"github.com/kubeheft/kubeheft/render/internal/helm"
	"github.com/kubeheft/kubeheft/render/internal/kustomize"
)

// Census lists every file in the searched folders that may hold a manifest, values or a declaration, also where no app
// is guessed. It knows nothing of what the apps read. It reads a file only when it is asked why that file is left out.
type Census struct {
	// Files are sorted.
	Files []string
	// Excluded are the files and folders that the query's patterns match. They are not among Files.
	Excluded []string

	scanner *Scanner
	// charts and components hold the folders of the charts and of the Kustomize Components.
	charts, components map[string]bool
	// unsearched holds the files that lie in a folder where no app is guessed.
	unsearched map[string]bool
	// fileReaders caches templatesUsingFiles.
	fileReaders map[string][][]byte
}

// Census lists the files of the searched folders or, unless changed is nil, those of them that are in that sorted list.
func (f Found) Census(scanner *Scanner, changed []string) *Census {
	c := &Census{scanner: scanner, charts: map[string]bool{}, components: map[string]bool{}, unsearched: map[string]bool{}, fileReaders: map[string][][]byte{}}
	rest := &listing{tree: f.seen.tree, entersEveryFolder: true}
	for _, folder := range f.seen.unsearched {
		if changed == nil || slices.ContainsFunc(changed, func(file string) bool { return files.Within(file, folder.dir) }) {
			rest.walkFolder(folder.dir, folder.rules, folder.exclude)
		}
	}
	for _, file := range c.add(rest) {
		c.unsearched[file] = true
	}
	// The user may have named such a folder as well as the one above it.
	for _, file := range c.add(f.seen) {
		delete(c.unsearched, file)
	}
	c.Files, c.Excluded = slices.Compact(slices.Sorted(slices.Values(c.Files))), slices.Compact(slices.Sorted(slices.Values(c.Excluded)))
	if changed != nil {
		c.narrowTo(changed)
	}
	return c
}

// add takes in what a walk saw, and returns its files.
func (c *Census) add(seen *listing) []string {
	found := slices.Concat(seen.files, seen.programs, seen.archives)
	for _, dir := range seen.charts {
		c.charts[dir] = true
		found = append(found, path.Join(dir, helm.ChartFile))
	}
	for _, k := range seen.kustomizations {
		c.components[path.Dir(k.Path)] = k.IsComponent()
		found = append(found, k.Path)
	}
	c.Files, c.Excluded = append(c.Files, found...), append(c.Excluded, seen.excluded...)
	return found
}

func (c *Census) narrowTo(changed []string) {
	c.Files = slices.DeleteFunc(c.Files, func(file string) bool {
		_, hasChanged := slices.BinarySearch(changed, file)
		return !hasChanged
	})
	excluded := c.Excluded
	c.Excluded = slices.DeleteFunc(slices.Compact(slices.Clone(changed)), func(file string) bool {
		isListed := (directory.HasExtension(file) || isProgram(file)) && slices.ContainsFunc(excluded, func(dir string) bool { return files.Within(file, dir) })
		return !isListed || !c.scanner.tree.IsFile(file) || c.Omission(file) == ""
	})
}

// ChartAround returns the folder of the nearest chart that a file lies in.
func (c *Census) ChartAround(file string) (string, bool) {
	return nearest(c.charts, file)
}

// nearest finds the closest folder above a file that is in the set.
func nearest(folders map[string]bool, file string) (string, bool) {
	dir := path.Dir(file)
	for ; !folders[dir]; dir = path.Dir(dir) {
		if dir == path.Dir(dir) || path.Base(dir) == ".." {
			return "", false
		}
	}
	return dir, true
}

// IsValues reports whether a file is named as values for a chart, other than the chart's own defaults.
func (c *Census) IsValues(file string) bool {
	_, inChart := c.ChartAround(file)
	untemplated := strings.TrimSuffix(file, ".gotmpl")
	name := path.Base(untemplated)
	isNamedAsEnvironment := path.Ext(name) != ".json" && environmentName.MatchString(strings.TrimSuffix(name, path.Ext(name)))
	return !c.isChartContent(file) && (isNamedAsValues(untemplated) || isNamedAsEnvironment && (inChart || holdsEnvironments(path.Dir(file))))
}

// IsBesideChart reports whether a file lies in a chart's folder without going into its objects. Helm loads such a file all the same.
func (c *Census) IsBesideChart(file string) bool {
	chart, inChart := c.ChartAround(file)
	return inChart && !c.isChartContent(file) && !c.mayBeReadByTemplate(chart, file)
}

// isChartContent reports whether Helm itself gives the file a meaning, in the nearest chart or in one that holds it as a subchart.
func (c *Census) isChartContent(file string) bool {
	for from := file; from != "."; {
		chart, inChart := c.ChartAround(from)
		if !inChart {
			break
		}
		first, _, _ := strings.Cut(files.TrimDir(chart, file), "/")
		if slices.Contains([]string{helm.ChartFile, "values.yaml", "values.schema.json", "requirements.yaml", "templates", "crds", "charts"}, first) {
			return true
		}
		from = chart
	}
	return false
}

// mayBeReadByTemplate reports whether a chart may take a file in through .Files. For a file that is named as values, a template
// has to name it too: in full, or up to the word "values", as in `printf "exporter-values-%s.yaml"`.
func (c *Census) mayBeReadByTemplate(chart, file string) bool {
	name := files.TrimDir(chart, file)
	if at := strings.LastIndex(name, "values"); at > 0 {
		name = name[:at+len("values")]
	}
	return slices.ContainsFunc(c.templatesUsingFiles(chart), func(text []byte) bool { return !c.IsValues(file) || bytes.Contains(text, []byte(name)) })
}

// templatesUsingFiles returns the text of each of a chart's files that mentions .Files.
func (c *Census) templatesUsingFiles(chart string) [][]byte {
	texts, isCached := c.fileReaders[chart]
	if isCached {
		return texts
	}
	for _, file := range c.scanner.filesOfSource(chart) {
		if !directory.HasExtension(file) && path.Ext(file) != ".tpl" {
			continue
		}
		if text, _ := c.scanner.tree.ReadFile(file); bytes.Contains(text, []byte(".Files")) {
			texts = append(texts, text)
		}
	}
	c.fileReaders[chart] = texts
	return texts
}

// Omission says why a file is left out, given that no app uses it. It is empty if the file holds nothing that could be deployed.
func (c *Census) Omission(file string) manifest.Omission {
	reason := c.omissionByContent(file)
	if reason != "" && c.unsearched[file] {
		return manifest.NotSearched
	}
	return reason
}

// IsMalformed reports whether a file is meant as a manifest, and lacks what would make it one.
func (c *Census) IsMalformed(file string) bool {
	if _, isListed := slices.BinarySearch(c.Files, file); !isListed {
		return false
	}
	data, err := c.scanner.tree.ReadFile(file)
	return err == nil && isMalformed(file, data)
}

// packagedChartName matches the names that `helm package` gives.
var packagedChartName = regexp.MustCompile(`-v?\d+\.\d+\.\d+.*\.tgz$`)

func (c *Census) omissionByContent(file string) manifest.Omission {
	tree, declarers := c.scanner.tree, c.scanner.declarers
	chart, inChart := c.ChartAround(file)
	_, inComponent := nearest(c.components, file)
	unused := manifest.Unreferenced
	if inComponent || inChart && c.scanner.references.isLibraryChart(chart) {
		unused = manifest.Fragment
	} else if isInAnsibleTemplates(tree, file) {
		unused = manifest.Template
	}
	switch {
	case packagedChartName.MatchString(file):
		return manifest.PackagedChart
	case isArchive(file):
		return ""
	case c.isChartContent(file) || kustomize.IsFileName(path.Base(file)):
		return unused
	}

	data, err := tree.ReadFile(file)
	switch {
	case err == nil && c.IsValues(file) && !directory.LooksLikeManifest(data):
		return c.omissionOfValues(file)
	case declarers.FileRole(file, nil) != declarer.RoleNone:
		// Its name alone makes it a tool's declaration.
		return unused
	case err == nil && isMalformed(file, data):
		if unused == manifest.Unreferenced {
			return manifest.Malformed
		}
		return unused
	case err != nil || isProgram(file) && path.Ext(file) != ".gotmpl" || !holdsManifest(file, data):
		return ""
	case path.Ext(file) == ".gotmpl" || isTemplate(tree, file, data):
		return manifest.Template
	case isFragment(declarers, file, data):
		return manifest.Fragment
	default:
		return unused
	}
}

func (c *Census) omissionOfValues(file string) manifest.Omission {
	dir := path.Dir(file)
	if isInAnsibleTemplates(c.scanner.tree, file) {
		return manifest.Template
	}
	if _, isCI := c.ChartTestedWith(file); isCI {
		return manifest.CIValues
	}
	if c.charts[dir] && isEnvironmentValuesName(path.Base(file)) && c.scanner.Scan(guessedApp(dir, manifest.Helm, nil)).Role == declarer.RoleDeclaring {
		return manifest.EnvironmentValues
	}
	return manifest.UnreadValues
}

// ChartTestedWith returns the chart, as a guessed app, that Helm's chart-testing tool would install with a values file.
func (c *Census) ChartTestedWith(file string) (manifest.App, bool) {
	chart := path.Dir(path.Dir(file))
	isCI := path.Base(path.Dir(file)) == "ci" && strings.HasSuffix(file, "-values.yaml") && c.charts[chart] && !c.unsearched[file] && !c.isChartContent(file)
	return guessedApp(chart, manifest.Helm, nil), isCI && !c.scanner.references.isLibraryChart(chart)
}
