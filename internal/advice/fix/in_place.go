package fix

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeheft/kubeheft/internal/advice/refactor"
	"github.com/kubeheft/kubeheft/internal/advice/yamledit"
	"github.com/kubeheft/kubeheft/internal/content/nested"
	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/manifest"
)

// refactorInPlace writes a fix's refactor into the files of the objects that it changes. It runs the refactor twice: on the
// rendered objects to learn which ones change, and then on those objects as their files have them, before an overlay or a deployer adds to them.
func (e *evaluator) refactorInPlace(f *fix, rendered []manifest.Object, scope refactor.Scope) (variant.Edits, error) {
	changesTo := func(objects []manifest.Object, scope refactor.Scope) ([]refactor.Change, error) {
		outcome, err := refactor.Apply(e.App, objects, refactor.Request{
			Scopes: map[manifest.FixID]refactor.Scope{f.id: scope}, Programs: e.programs, Taken: e.taken, CRDs: e.Policy.Memo.CRDs(),
		})
		return outcome.Changes, err
	}
	renderedChanges, err := changesTo(rendered, scope)
	if err != nil {
		return variant.Edits{}, err
	}
	var sources []manifest.Object
	for _, change := range renderedChanges {
		if change.IsNew() {
			continue
		}
		source, err := e.sourceOf(change.Before, f)
		if err != nil {
			return variant.Edits{}, err
		}
		sources = append(sources, source)
	}
	sourceChanges, err := changesTo(sources, allObjects)
	if err != nil {
		return variant.Edits{}, err
	}

	changesByFile := map[string][]refactor.Change{}
	for _, change := range sourceChanges {
		file := change.After.Location.File
		changesByFile[file] = append(changesByFile[file], change)
	}
	edits := variant.Edits{Written: map[string][]byte{}}
	for _, file := range slices.Sorted(maps.Keys(changesByFile)) {
		if edits.Written[file], err = e.fileWithChanges(file, changesByFile[file]); err != nil {
			return variant.Edits{}, err
		}
	}
	return edits, nil
}

// sourceOf returns a rendered object as its file has it. It fails if rendering changes the data that the fix would move to a ConfigMap.
func (e *evaluator) sourceOf(object manifest.Object, f *fix) (manifest.Object, error) {
	source := object
	_, err := e.editFile(object.Location.File, func(inFile []yamledit.Object) error {
		content, err := findInFile(object, inFile)
		if err != nil {
			return err
		}
		var rendered any
		if err := utiljson.Unmarshal(object.JSON, &rendered); err != nil {
			return err
		}
		if f.movesData && !reflect.DeepEqual(movableData(content), movableData(rendered)) {
			return fmt.Errorf("a patch or a variable changes what would move out of %s", object.Ref)
		}
		source.Name, source.Namespace = nested.String(content, "metadata", "name"), nested.String(content, "metadata", "namespace")
		source.JSON, err = json.Marshal(content)
		return err
	})
	return source, err
}

// movableFields are the fields whose values a refactor may move to a ConfigMap.
var movableFields = []string{"command", "args", "data", "binaryData", "value"}

// movableData collects the values of the movableFields at any depth of an object, in a fixed order.
func movableData(value any) []any {
	var data []any
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if slices.Contains(movableFields, key) {
				data = append(data, value[key])
			} else {
				data = append(data, movableData(value[key])...)
			}
		}
	case []any:
		for _, item := range value {
			data = append(data, movableData(item)...)
		}
	}
	return data
}

// fileWithChanges returns a file's text with the changed objects edited in place, and the new objects added.
func (e *evaluator) fileWithChanges(file string, changes []refactor.Change) ([]byte, error) {
	var newDocuments []byte
	edits, err := e.editFile(file, func(inFile []yamledit.Object) error {
		for _, change := range changes {
			var after map[string]any
			if err := utiljson.Unmarshal(change.After.JSON, &after); err != nil {
				return err
			}
			if change.IsNew() {
				newDocuments = append(newDocuments, "---\n"+yamledit.Block(after)...)
				continue
			}
			content, err := findInFile(change.Before, inFile)
			if err != nil {
				return err
			}
			clear(content)
			maps.Copy(content, after)
		}
		if newDocuments != nil && path.Ext(file) == ".json" {
			return errors.New("a JSON file takes no second object")
		}
		return nil
	})
	if err != nil || newDocuments == nil {
		return edits.Written[file], err
	}
	text, err := yamledit.AddDocuments(edits.Written[file], string(newDocuments))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return text, nil
}
