// Package kustomize builds kustomizations with Kustomize's own library.
package kustomize

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/documents"
	"github.com/kubeheft/kubeheft/render/internal/files"
)

// Render builds the kustomization in dir. Kustomize has global state, so it is not safe for concurrent use.
func Render(tree *files.Tree, dir string) ([]manifest.Object, error) {
	dir, err := tree.Resolve(dir)
	if err != nil {
		return nil, err
	}
	seen := &survey{tree: tree, done: map[string]*File{}}
	if err := seen.visit(dir, nil, manifest.Location{File: dir}); err != nil {
		return nil, err
	}
	if seen.hasCustomSchema() {
		// Kustomize keeps the first schema that it loads for every later build.
		openapi.ResetOpenAPI()
		defer openapi.ResetOpenAPI()
	}

	top := seen.done[dir]
	tracked, err := top.withOrigins()
	if err != nil {
		return nil, err
	}
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	// Flux builds without the restriction, and Argo CD often does. The tree still confines reads.
	options.LoadRestrictions = types.LoadRestrictionsNone
	built, err := krusty.MakeKustomizer(options).Run(fileSystem{tree: tree, replaced: map[string][]byte{top.Path: tracked}}, tree.Abs(dir))
	if err != nil {
		if broken := seen.brokenFile(); broken != nil {
			return nil, broken
		}
		return nil, explain(tree, top, err)
	}
	return objectsOf(built, top, newPlaces(tree, dir))
}

func (k *File) asksForOrigins() bool {
	return slices.Contains(k.spec.BuildMetadata, types.OriginAnnotations)
}

// withOrigins is the file with the option that makes each object name the file that it came from.
func (k *File) withOrigins() ([]byte, error) {
	// The option would hide from Kustomize that a file is empty, which it refuses.
	if isEmpty := k.spec.CheckEmpty() != nil; isEmpty || k.asksForOrigins() {
		return k.text, nil
	}
	spec := k.spec
	spec.BuildMetadata = append(slices.Clone(spec.BuildMetadata), types.OriginAnnotations)
	return json.Marshal(spec)
}

func objectsOf(built resmap.ResMap, top *File, places *places) ([]manifest.Object, error) {
	var objects []manifest.Object
	for _, resource := range built.Resources() {
		location := manifest.Location{File: top.Path}
		if origin, err := resource.GetOrigin(); err == nil && origin != nil {
			location = places.find(origin, resource.GetKind(), resource.GetName())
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
		document := documents.Document{Location: location, JSON: encoded}
		found, err := document.Objects(document.Head())
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

var (
	// inBase is how an error names each kustomization that it passes through on its way out.
	inBase      = regexp.MustCompile(`recursed (?:accumulation|merging) (?:of|from) path '([^']*)': `)
	needsPlugin = regexp.MustCompile(`external plugins disabled|must specify --enable-helm`)
	remoteURL   = regexp.MustCompile(`Get "([^"]+)": `)
)

// explain keeps the innermost part of an error, and places it at the kustomization where it arose.
func explain(tree *files.Tree, top *File, err error) error {
	if unreadable, ok := errors.AsType[*files.Error](err); ok {
		return unreadable
	}
	text := err.Error()
	location := manifest.Location{File: top.Path}
	if frames := inBase.FindAllStringSubmatchIndex(text, -1); frames != nil {
		last := frames[len(frames)-1]
		if file, found := FileIn(tree, tree.Rel(text[last[2]:last[3]])); found {
			location.File = file
		}
		text = text[last[1]:]
	}
	if match := remoteURL.FindStringSubmatch(text); match != nil {
		return remoteError(location, match[1])
	}
	if needsPlugin.MatchString(text) {
		return pluginError(location, "a generator or transformer needs a Kustomize plugin")
	}
	// A resource that fails as a file is tried as a folder too, which adds nothing.
	if _, after, found := strings.Cut(text, "accumulation err='"); found {
		text = after[:max(strings.LastIndex(after, "': must build at directory"), 0)]
		if text == "" {
			text = after
		}
	}
	text = strings.ReplaceAll(text, tree.Root+string(filepath.Separator), "")
	return buildError(location, "Kustomize cannot build it: "+text, "Correct the kustomization, or the file that the error names.")
}
