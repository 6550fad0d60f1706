package render

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/files"
	"github.com/kubeheft/kubeheft/render/internal/helm"
	"github.com/kubeheft/kubeheft/render/internal/worker"
)

// variantHooks change a render's values and patches as the job's Variant and Resize ask, and record the originals.
type variantHooks struct {
	job    *worker.Job
	inputs variant.Inputs
	// entryCounts has, for each chart that was resized, the number of entries that it had.
	entryCounts []int
}

// installVariantHooks sets the hooks in the job's tree.
func installVariantHooks(job *worker.Job) *variantHooks {
	v := &variantHooks{job: job}
	job.Tree.EditValues = v.editValues
	if job.Variant.RecordInputs || len(job.Variant.WithoutPatches) > 0 {
		job.Tree.KeepPatch = v.keepPatch
	}
	job.Tree.InputsOnly = job.Variant.InputsOnly
	if job.Variant.RecordInputs {
		job.Tree.TraceValues = func(layer variant.ValuesLayer) { v.inputs.ValuesLayers = append(v.inputs.ValuesLayers, layer) }
	}
	return v
}

// editValues is called for each chart, with the user's values and the chart's defaults, which it changes in place.
func (v *variantHooks) editValues(given, defaults map[string]any) error {
	changes := &v.job.Variant
	if changes.RecordInputs {
		givenJSON, givenErr := json.Marshal(given)
		defaultsJSON, defaultsErr := json.Marshal(defaults)
		if err := errors.Join(givenErr, defaultsErr); err != nil {
			return err
		}
		v.inputs.Values, v.inputs.Defaults = append(v.inputs.Values, givenJSON), append(v.inputs.Defaults, defaultsJSON)
	}
	for _, key := range changes.WithoutValues {
		key.RemoveFrom(given)
	}
	for _, key := range changes.WithoutDefaults {
		key.RemoveFrom(defaults)
	}
	if len(changes.SetValues) > 0 {
		var layer map[string]any
		if err := json.Unmarshal(changes.SetValues, &layer); err != nil {
			return err
		}
		helm.MergeValues(given, layer)
	}
	if v.job.Resize.Key == "" {
		return nil
	}
	count, found, err := v.job.Resize.Apply(given, defaults)
	if found {
		v.entryCounts = append(v.entryCounts, count)
	}
	return err
}

// keepPatch is called for each Kustomize patch, and reports whether to apply it.
func (v *variantHooks) keepPatch(patch variant.Patch) bool {
	v.inputs.Patches = append(v.inputs.Patches, patch)
	return !slices.Contains(v.job.Variant.WithoutPatches, len(v.inputs.Patches)-1)
}

// recordedInputs returns the render's inputs, with locations in the repository. It is empty unless the job asks for them.
func (v *variantHooks) recordedInputs(log *files.Log, appLocation manifest.Location) variant.Inputs {
	if !v.job.Variant.RecordInputs {
		return variant.Inputs{}
	}
	for i, patch := range v.inputs.Patches {
		v.inputs.Patches[i].Location = v.job.Tree.RepoLocation(patch.Location, appLocation)
	}
	v.inputs.FilesRead = slices.Sorted(maps.Keys(log.ReadFiles))
	v.inputs.ValuesFiles = log.ValuesInOrder
	return v.inputs
}
