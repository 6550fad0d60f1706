// Package kustomize builds kustomizations with Kustomize's own library.
package kustomize

import (
	"cmp"
	"encoding/json"
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/kubeheft/kubeheft/internal/content/placeholder"
	"github.com/kubeheft/kubeheft/internal/output/sanitize"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/documents"
	"github.com/kubeheft/kubeheft/render/internal/files"
)

// Options are the changes that a deployer makes to a kustomization before it builds it.
type Options struct {
	// Generate lists the resources of a folder that has no kustomization file. If Generate is nil, such a folder is an
	// error.
	Generate func() ([]string, error)
	// OnRead, if set, is called with each of the tree's files that Kustomize reads, by the path that names it.
	OnRead func(file string)
	// Edit changes the top kustomization.
	Edit func(*types.Kustomization) error
	// Resources are rendered objects to add to those of the top kustomization.
	Resources []manifest.Object
}

// Render builds the kustomization in dir for an app. It is not safe for concurrent use, because Kustomize has global
// state.
func Render(tree *files.Tree, dir string, app manifest.App, edits Options) ([]manifest.Object, error) {
	return render(tree, dir, app, edits, tree.InputsOnly && len(edits.Resources) == 0)
}

func render(tree *files.Tree, dir string, app manifest.App, edits Options, skipsBuild bool) ([]manifest.Object, error) {
	top, err := openTop(tree, dir, edits)
	if err != nil {
		return nil, err
	}
	p := &preprocessor{tree: tree, app: app, visited: map[string]*File{}}
	if err := cmp.Or(p.visitKustomization(top, includeChain{}), p.firstUnavailable); err != nil {
		return nil, err
	}
	if skipsBuild {
		p.readDataFiles()
		return nil, nil
	}
	if p.hasCustomSchema() {
		// Kustomize keeps the first schema that it loads for every later build.
		openapi.ResetOpenAPI()
		defer openapi.ResetOpenAPI()
	}

	replaced, err := p.editedFiles(top)
	if err != nil {
		return nil, err
	}
	view := fileSystem{tree: tree, replaced: replaced, onRead: edits.OnRead, standIns: &schemaStandIns{}}
	objects, err := p.build(view, top)
	if view.standIns.hidesAny() && (err != nil || !view.standIns.wereLeftAlone()) {
		view.standIns = nil
		objects, err = p.build(view, top)
	}
	for i, object := range objects {
		if p.hasCiphertext && placeholder.IsEncrypted(string(object.JSON)) {
			objects[i].Estimate = "its values are encrypted"
		}
	}
	return objects, err
}

// build runs Kustomize on the top kustomization.
func (p *preprocessor) build(view fileSystem, top *File) ([]manifest.Object, error) {
	dir := path.Dir(top.Path)
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	// Flux lets a kustomization read files outside its folder, and Argo CD often does. The tree still confines reads to
	// the repository.
	options.LoadRestrictions = types.LoadRestrictionsNone
	built, err := krusty.MakeKustomizer(options).Run(view, p.tree.Abs(dir))
	if err != nil {
		if syntaxErr := p.firstSyntaxError(); syntaxErr != nil {
			return nil, syntaxErr
		}
		return nil, convertBuildError(p.tree, top, err)
	}
	return objectsOf(built, top, newOriginLocator(p.tree, dir), view.standIns)
}

// readDataFiles puts the files that ConfigMaps and Secrets are generated from into the tree's log, as a build would.
func (p *preprocessor) readDataFiles() {
	for _, k := range p.visited {
		for _, reference := range k.References() {
			if reference.IsData && reference.Path != "" {
				_, _ = p.tree.ReadFile(reference.Path)
			}
		}
	}
}

// asksForOrigins reports whether the kustomization itself asks for origin annotations, which then stay on the objects.
func (k *File) asksForOrigins() bool {
	return slices.Contains(k.spec.BuildMetadata, types.OriginAnnotations)
}

// openTop reads or generates the top kustomization, and applies the deployer's edits to it.
func openTop(tree *files.Tree, dir string, edits Options) (*File, error) {
	dir, err := tree.Resolve(dir)
	if err != nil {
		return nil, err
	}
	var top *File
	if _, exists := FileIn(tree, dir); exists || edits.Generate == nil {
		top, err = readFromDir(tree, dir, manifest.Location{File: dir})
	} else {
		top = &File{Path: path.Join(dir, konfig.DefaultKustomizationFileName()), isEdited: true}
		top.spec.Resources, err = edits.Generate()
	}
	if err == nil && edits.Edit != nil {
		top.isEdited = true
		err = edits.Edit(&top.spec)
	}
	if err != nil {
		return nil, err
	}
	for _, object := range edits.Resources {
		top.addResource(tree, object)
	}
	return top, nil
}

// editedFiles returns the kustomization files that Kustomize must see in another form than on disk, by path. The top
// one gets the originAnnotations option, which makes each object name the file that it came from.
func (p *preprocessor) editedFiles(top *File) (map[string][]byte, error) {
	replaced := map[string][]byte{}
	for _, k := range p.visited {
		spec := k.spec
		// Kustomize refuses an empty file, and adding the option would hide that error.
		isEmpty := spec.CheckEmpty() != nil
		if k == top && !k.asksForOrigins() && (!isEmpty || k.isEdited) {
			spec.BuildMetadata = append(slices.Clone(spec.BuildMetadata), types.OriginAnnotations)
		} else if !k.isEdited {
			continue
		}
		var err error
		if replaced[k.Path], err = json.Marshal(spec); err != nil {
			return nil, err
		}
	}
	return replaced, nil
}

// objectsOf converts Kustomize's result to objects, each located at the document that it came from.
func objectsOf(built resmap.ResMap, top *File, locator *originLocator, standIns *schemaStandIns) ([]manifest.Object, error) {
	var objects []manifest.Object
	for _, resource := range built.Resources() {
		location := manifest.Location{File: top.Path}
		if origin := locator.originOf(resource); origin != nil {
			location = locator.find(origin, resource.GetKind(), resource.GetName())
		}
		if !top.asksForOrigins() {
			if err := resource.SetOrigin(nil); err != nil {
				return nil, err
			}
		}
		encoded, err := resource.MarshalJSON()
		if err != nil {
			return nil, documents.YAMLError(location.File, 1, err)
		}
		document := documents.Document{Location: location, JSON: standIns.restore(resource.GetKind(), encoded)}
		found, err := document.Objects(document.Header())
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

// Kustomize's errors have no types, so these patterns take their text apart.
var (
	// baseFrame matches the prefix that Kustomize adds to an error for each base or component that it passes through.
	baseFrame   = regexp.MustCompile(`recursed (?:accumulation|merging) (?:of|from) path '([^']*)': `)
	needsPlugin = regexp.MustCompile(`external plugins disabled|must specify --enable-helm`)
	remoteURL   = regexp.MustCompile(`Get "([^"]+)": `)
)

// convertBuildError keeps the innermost part of Kustomize's error, and locates it at the kustomization where it arose.
func convertBuildError(tree *files.Tree, top *File, err error) error {
	if unreadable, ok := errors.AsType[*files.Error](err); ok {
		return unreadable
	}
	text := err.Error()
	location := manifest.Location{File: top.Path}
	if frames := baseFrame.FindAllStringSubmatchIndex(text, -1); frames != nil {
		last := frames[len(frames)-1]
		if file, found := FileIn(tree, tree.Rel(text[last[2]:last[3]])); found {
			location.File = file
		}
		text = text[last[1]:]
	}
	if match := remoteURL.FindStringSubmatch(text); match != nil {
		return buildError(location, "a transformer's or generator's own file names "+sanitize.URL(match[1])+", which only Kustomize itself would fetch",
			"Put that file in the repository.")
	}
	if needsPlugin.MatchString(text) {
		return pluginError(location, "a generator or transformer needs a Kustomize plugin")
	}
	// Kustomize also tries a resource that fails as a file as a folder. The second error adds nothing, so it is cut
	// off.
	if _, after, found := strings.Cut(text, "accumulation err='"); found {
		text = after[:max(strings.LastIndex(after, "': must build at directory"), 0)]
		if text == "" {
			text = after
		}
	}
	text = strings.ReplaceAll(text, tree.Root+string(filepath.Separator), "")
	return buildError(location, "Kustomize cannot build it: "+text, "Correct the kustomization, or the file that the error names.")
}
