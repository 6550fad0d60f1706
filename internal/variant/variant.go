// Package variant describes how to render an app with changed inputs: edited files, or fewer values or patches.
// Its types are plain data, because they are sent to the worker process that renders.
package variant

import (
	"encoding/json"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/kubeheft/kubeheft/internal/content/nested"
	"github.com/kubeheft/kubeheft/manifest"
)

// Variant lists the changes to an app's inputs for one render. The zero value changes nothing.
type Variant struct {
	// Edits are laid over the repository's files. Nothing is written to disk.
	Edits Edits
	// WithoutValues are keys to remove from the values that the user gives to a chart.
	WithoutValues []nested.Path
	// WithoutDefaults are keys to remove from the chart's own values.yaml.
	WithoutDefaults []nested.Path
	// WithoutPatches are the Kustomize patches to skip, as indexes into Inputs.Patches.
	WithoutPatches []int
	// SetValues is a JSON object that is merged over the user's values, like Helm's --set.
	SetValues json.RawMessage
	// RecordInputs makes the render return the app's Inputs.
	RecordInputs bool
	// InputsOnly is set with RecordInputs when the objects are not needed. A chart's templates and
	// a kustomization's build are then skipped, so FilesRead may lack the kustomization's resources.
	InputsOnly bool
}

// Edits are changes to a repository's files. Paths are relative to the repository's root.
type Edits struct {
	// Written has the full new content of each file that is created or changed.
	Written map[string][]byte
	Removed map[string]bool
}

// Then combines the edits with later ones. Where both name a file, the later edit wins.
func (e Edits) Then(later Edits) Edits {
	combined := Edits{Written: map[string][]byte{}, Removed: map[string]bool{}}
	for _, edits := range []Edits{e, later} {
		for file := range edits.Removed {
			combined.Removed[file] = true
			delete(combined.Written, file)
		}
		for file, data := range edits.Written {
			combined.Written[file] = data
			delete(combined.Removed, file)
		}
	}
	return combined
}

// Files lists the paths of the written and the removed files, sorted.
func (e Edits) Files() []string {
	files := slices.AppendSeq(slices.Collect(maps.Keys(e.Written)), maps.Keys(e.Removed))
	slices.Sort(files)
	return files
}

// Inputs are the files, values and patches that one render of an app used.
type Inputs struct {
	// FilesRead lists the repository's files that were read or looked for.
	FilesRead []string
	// ValuesFiles lists the values files that were given to a chart, lowest precedence first.
	ValuesFiles []string
	// ValuesLayers are values that a declarer has traced to their lines itself, lowest precedence first.
	ValuesLayers []ValuesLayer
	// Values has one JSON object for each chart: the values that the user gave it, merged.
	Values []json.RawMessage
	// Defaults has one JSON object for each chart: its own values.yaml.
	Defaults []json.RawMessage
	Patches  []Patch
}

// ValuesLayer is one set of values, which may be what a template renders to. Its nodes have the lines of the file.
type ValuesLayer struct {
	File string
	Root *yaml.Node
}

// Patch is a Kustomize patch that a render applied.
type Patch struct {
	Location manifest.Location
	Text     string
}
