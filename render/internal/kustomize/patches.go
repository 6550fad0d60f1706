package kustomize

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/manifest"
)

// filterPatches removes the patches for which the tree's KeepPatch returns false.
func (p *preprocessor) filterPatches(k *File) {
	if p.tree.KeepPatch == nil {
		return
	}
	var fields map[string]yaml.Node
	// A generated kustomization has no text, so its patches have no location.
	_ = yaml.Unmarshal(k.text, &fields)
	// newDropFunc returns a function that reports whether to drop a patch. It must be called once for each entry of the
	// field, in order, since it counts the calls to find each entry's line.
	newDropFunc := func(field string) func(file, inline string) bool {
		index := -1
		return func(file, inline string) bool {
			var at manifest.Location
			text := inline
			index++
			// The patches that a deployer adds come after the file's own, and have no line.
			if index < len(fields[field].Content) {
				at = manifest.Location{File: k.Path, Line: fields[field].Content[index].Line}
			}
			if file != "" {
				if data, err := p.tree.ReadFile(k.pathOf(file)); err == nil {
					at, text = manifest.Location{File: p.treePath(k, file), Line: 1}, string(data)
				}
			}
			isDropped := !p.tree.KeepPatch(variant.Patch{Location: at, Text: text})
			k.isEdited = k.isEdited || isDropped
			return isDropped
		}
	}
	spec := &k.spec
	//nolint:staticcheck // Deprecated fields still work, and are still common.
	strategicMerge, json6902 := &spec.PatchesStrategicMerge, &spec.PatchesJson6902

	drop := newDropFunc("patches")
	spec.Patches = slices.DeleteFunc(spec.Patches, func(patch types.Patch) bool { return drop(patch.Path, patch.Patch) })
	drop = newDropFunc("patchesJson6902")
	*json6902 = slices.DeleteFunc(*json6902, func(patch types.Patch) bool { return drop(patch.Path, patch.Patch) })
	drop = newDropFunc("patchesStrategicMerge")
	*strategicMerge = slices.DeleteFunc(*strategicMerge, func(patch types.PatchStrategicMerge) bool {
		if strings.Contains(string(patch), "\n") {
			return drop("", string(patch))
		}
		return drop(string(patch), "")
	})
	if k.isEdited && spec.CheckEmpty() != nil {
		// With no field left, Kustomize would refuse the file as empty.
		spec.HelmGlobals = &types.HelmGlobals{}
	}
}
