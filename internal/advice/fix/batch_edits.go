package fix

import (
	"cmp"
	"slices"

	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/manifest"
)

// combinedEdits are the edits for several apps.
type combinedEdits struct {
	variant.Edits
	// filesByApp has the files that are edited for each app. It has no entry for an app that was left out.
	filesByApp map[string][]string
}

// combineEdits calls write for each app. It leaves out an app whose edits cannot be made, or would touch a
// file that is edited for another app, unless that file just holds the declarations of both.
func (r *planning) combineEdits(state State, f *fix, appIDs []string, write func(*evaluator) variant.Edits) (combinedEdits, error) {
	declaredAt := map[string]manifest.Location{}
	for _, id := range appIDs {
		if rendered, _ := findApp(state.Environment.Inventory, id); rendered.App.Declaration != nil {
			declaredAt[id] = rendered.App.Declaration.Location
		}
	}
	// An edit moves only the lines below it, so the declarations in one file are edited from the last to the first.
	lastFirst := slices.SortedStableFunc(slices.Values(appIDs), func(a, b string) int { return cmp.Compare(declaredAt[b].Line, declaredAt[a].Line) })

	combined := combinedEdits{filesByApp: map[string][]string{}}
	// lastEditor has the app for which each file was last edited.
	lastEditor := map[string]string{}
	for _, id := range lastFirst {
		e, err := r.preparedEvaluator(state, id, f)
		if err != nil {
			return combinedEdits{}, err
		}
		e.ReadFile = func(file string) ([]byte, error) {
			if data, isWritten := combined.Written[file]; isWritten {
				return data, nil
			}
			return state.Environment.ReadFile(file)
		}
		edits, err := r.resolve(e, write(e))
		collides := slices.ContainsFunc(edits.Files(), func(file string) bool {
			other, isEdited := lastEditor[file]
			own, others := declaredAt[id], declaredAt[other]
			isDeclaredAbove := own.File == file && others.File == file && 0 < own.Line && own.Line < others.Line
			return isEdited && !isDeclaredAbove
		})
		if err != nil || len(edits.Written) == 0 || collides {
			continue
		}
		for _, file := range edits.Files() {
			lastEditor[file] = id
		}
		combined.Edits, combined.filesByApp[id] = combined.Then(edits), edits.Files()
	}
	return combined, r.ctx.Err()
}

// independentApps returns the apps that have edits, less any two of which one reads a file that is edited for the other.
// The edit to a shared base or chart may fix both, and the other's own edit would then be a needless one.
func (r *planning) independentApps(appIDs []string, combined combinedEdits) ([]string, error) {
	editorsByFile := map[string][]string{}
	for id, files := range combined.filesByApp {
		for _, file := range files {
			editorsByFile[file] = append(editorsByFile[file], id)
		}
	}
	isEntangled := map[string]bool{}
	for id := range combined.filesByApp {
		rendered, _ := findApp(r.plan.Environment.Inventory, id)
		read, err := r.filesRead.of(r.ctx, r.plan.Environment, rendered.App)
		if err != nil {
			return nil, err
		}
		for _, file := range read {
			for _, editor := range editorsByFile[file] {
				if editor != id {
					isEntangled[id], isEntangled[editor] = true, true
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(appIDs), func(id string) bool { return combined.filesByApp[id] == nil || isEntangled[id] }), nil
}
