package fix

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/internal/advice/refactor"
	"github.com/kubeheft/kubeheft/internal/advice/trial"
	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/manifest"
)

// declinedError is the reason why a fix is not made. Any other error ends the run.
type declinedError string

func (d declinedError) Error() string {
	return string(d)
}

func declinef(format string, args ...any) error {
	return declinedError(fmt.Sprintf(format, args...))
}

// verifier checks that an edit to files changes nothing but what its fix declares, in any app. A fix declares
// a change only for the apps of the run that have a finding which it may help, and for their objects with such a finding.
type verifier struct {
	ctx context.Context
	fix *fix
	// environment is the repository without the edits.
	environment trial.Environment
	edits       variant.Edits
	// findings returns the findings of an app of the run.
	findings func(appID string) []manifest.Result
	programs []refactor.Program
	// allApps are the apps whose names and readers a fix that moves data must respect.
	allApps   []manifest.Rendered
	filesRead filesReadCache

	// changedIDs collects the apps of the run that the edits change as declared.
	changedIDs []string
}

// verify compares the apps before and after the edits, and returns a declinedError for the first change that is not declared.
// It renders an app that only one of the lists has, so after may be nil for edits that change no Application or Flux object.
func (v *verifier) verify(before, after []manifest.Rendered) error {
	afterByID := map[string]manifest.Rendered{}
	for _, edited := range after {
		afterByID[edited.App.ID] = edited
	}
	for _, unedited := range before {
		edited, isRendered := afterByID[unedited.App.ID]
		delete(afterByID, unedited.App.ID)
		var err error
		if !isRendered {
			edited, _, err = v.environment.Render(v.ctx, unedited.App, variant.Variant{Edits: v.edits})
		}
		if err == nil {
			err = v.verifyApp(unedited, edited)
		}
		if err != nil {
			return err
		}
	}
	for _, edited := range after {
		if _, isUnpaired := afterByID[edited.App.ID]; !isUnpaired {
			continue
		}
		unedited, _, err := v.environment.Render(v.ctx, edited.App, variant.Variant{})
		if err == nil {
			err = v.verifyApp(unedited, edited)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *verifier) verifyApp(before, after manifest.Rendered) error {
	id := before.App.ID
	inRun, findings := v.counterpart(before.App)
	isRedeclared := v.changesDeclaration(before.App, after.App)
	switch {
	case isRedeclared && len(findings) == 0:
		return declinef("the edit would also change how the app %s is deployed", id)
	case before.Unchecked != nil && inRun.Unchecked == nil && inRun.App.ID != "":
		// The app renders only with the values on the command line, and has been verified with those.
		return nil
	case before.Unchecked != nil:
		file, err := v.editedFileReadBy(before.App)
		if file != "" {
			return declinef("the app %s reads %s too, and is unchecked, so nothing shows that it would stay the same", id, file)
		}
		return err
	case after.Unchecked != nil:
		return declinef("the edit would break the app %s: %v", id, after.Unchecked)
	}

	d, err := v.compare(before, after, inRun.App, findings, manifest.Install)
	if err != nil {
		return err
	}
	if d.undeclared != "" {
		return declinef("in the app %s, the edit would %s", id, d.undeclared)
	}
	if before.Upgrade != nil || after.Upgrade != nil {
		onUpgrade, err := v.compare(before.AsUpgrade(), after.AsUpgrade(), inRun.App, findings, manifest.Upgrade)
		if err != nil {
			return err
		}
		if onUpgrade.undeclared != "" {
			return declinef("in an upgrade of the app %s, the edit would %s", id, onUpgrade.undeclared)
		}
	}
	if (isRedeclared || len(d.changed) > 0) && !slices.Contains(v.changedIDs, inRun.App.ID) {
		v.changedIDs = append(v.changedIDs, inRun.App.ID)
	}
	return v.verifyNames(before.App, d)
}

// compare finds how the objects that an app renders in one phase have changed.
// findings are those that the fix may help, of inRun, the app's counterpart in the run.
func (v *verifier) compare(before, after manifest.Rendered, inRun manifest.App, findings []manifest.Result, phase manifest.Phase) (difference, error) {
	if slices.EqualFunc(before.Objects, after.Objects, isIdentical) {
		return difference{}, nil
	}
	request := refactor.Request{Scopes: map[manifest.FixID]refactor.Scope{}, Programs: v.programs, CRDs: v.environment.Policy.Memo.CRDs()}
	if len(findings) > 0 {
		request.Scopes[v.fix.id] = scopeOf(findings)
	}
	declared, err := refactor.Apply(inRun, before.Objects, request)
	if err != nil {
		return difference{}, err
	}
	c := comparison{before: before.Objects, declared: declared.Changes, isExempt: v.declaresFixedApp}
	d := c.with(after.Objects)
	// Only plain files that nothing declares always render the same: Kustomize and Argo CD can render charts too.
	if before.App.Source == manifest.Directory && before.App.Declaration == nil {
		return d, nil
	}
	// These renders come after the edited one, so a clock that had moved on by then differs in them too.
	const maxRenders = 2
	for renders := 0; d.undeclared != "" && renders < maxRenders; renders++ {
		second, _, err := v.environment.Render(v.ctx, before.App, variant.Variant{})
		if err != nil {
			return difference{}, err
		}
		if phase == manifest.Upgrade {
			second = second.AsUpgrade()
		}
		c.secondRender = second.Objects
		d = c.with(after.Objects)
	}
	if d.undeclared == "" || !slices.EqualFunc(before.App.Inputs, after.App.Inputs, isIdentical) || v.changesDeclaration(before.App, after.App) {
		return d, nil
	}
	// A chart that picks one of a few values can repeat itself by chance. If nothing that it reads was edited, that is the cause.
	file, err := v.editedFileReadBy(before.App)
	if file == "" {
		d = difference{}
	}
	return d, err
}

func isIdentical(a, b manifest.Object) bool {
	return a.Role == b.Role && bytes.Equal(a.JSON, b.JSON)
}

// verifyNames checks that the objects which an app gains take no other's name, and that no other app's pods lose keys that they read.
func (v *verifier) verifyNames(app manifest.App, d difference) error {
	if len(d.added) == 0 {
		return nil
	}
	taken := refactor.NamesOf(v.allApps)
	for _, added := range d.added {
		if holder := taken.Holder(app, added.Namespace, added.Name); holder != "" {
			return declinef("the app %s already has %s", holder, added)
		}
	}
	for _, changed := range d.changed {
		if reader := refactor.OutsideReader(app, changed, v.allApps); reader != "" {
			return declinef("the pods of the app %s read %s too, and would see only a part of it", reader, changed)
		}
	}
	return nil
}

// counterpart returns the app of the run that is the given app, perhaps with the user's flags or with only some
// of its files, and those of its findings that the fix may help. Both are empty for an app outside the run.
func (v *verifier) counterpart(app manifest.App) (manifest.Rendered, []manifest.Result) {
	apps := v.environment.Inventory.Apps
	i := slices.IndexFunc(apps, func(r manifest.Rendered) bool { return r.App.ID == app.ID && r.App.Path == app.Path })
	if i < 0 && app.Guessed {
		i = slices.IndexFunc(apps, func(r manifest.Rendered) bool {
			return r.App.Guessed && slices.ContainsFunc(r.App.Files, func(file string) bool { return slices.Contains(app.Files, file) })
		})
	}
	if i < 0 {
		return manifest.Rendered{}, nil
	}
	return apps[i], v.fix.among(v.findings(apps[i].App.ID))
}

// changesDeclaration reports whether the edits change the Application or the Flux object that deploys an app.
func (v *verifier) changesDeclaration(before, after manifest.App) bool {
	return before.Declaration != nil && after.Declaration != nil &&
		v.edits.Written[before.Declaration.Location.File] != nil && !isIdentical(*before.Declaration, *after.Declaration)
}

// declaresFixedApp reports whether an object in an edited file deploys an app that the fix is for, or is the ApplicationSet
// that generates such an object. What its change does shows in the apps that it deploys, which are all compared.
func (v *verifier) declaresFixedApp(object manifest.Object) bool {
	return v.edits.Written[object.Location.File] != nil && slices.ContainsFunc(v.environment.Inventory.Apps, func(r manifest.Rendered) bool {
		declaration := r.App.Declaration
		if declaration == nil || declaration.Location.File != object.Location.File {
			return false
		}
		isDeclaration := object.Kind == declaration.Kind && object.Name == declaration.Name
		isGenerator := object.Kind == declaration.Kind+"Set" && object.Location == declaration.Location
		return (isDeclaration || isGenerator) && len(v.fix.among(v.findings(r.App.ID))) > 0
	})
}

// editedFileReadBy returns an edited file that an app reads or that lies in its folder, or "".
func (v *verifier) editedFileReadBy(app manifest.App) (string, error) {
	read, err := v.filesRead.of(v.ctx, v.environment, app)
	if err != nil {
		return "", err
	}
	for _, file := range v.edits.Files() {
		// A render that fails has not read all of its folder.
		if slices.Contains(read, file) || len(app.Files) == 0 && strings.HasPrefix(file, app.Path+"/") {
			return file, nil
		}
	}
	return "", nil
}

// filesReadCache has the files that each app reads, by the app's id. A nil cache keeps nothing.
type filesReadCache map[string][]string

func (c filesReadCache) of(ctx context.Context, environment trial.Environment, app manifest.App) ([]string, error) {
	if read, isCached := c[app.ID]; isCached {
		return read, nil
	}
	_, inputs, err := environment.Render(ctx, app, variant.Variant{RecordInputs: true})
	if err == nil && c != nil {
		c[app.ID] = inputs.FilesRead
	}
	return inputs.FilesRead, err
}
