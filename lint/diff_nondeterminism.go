package lint

import (
	"bytes"
	"slices"

	"github.com/kubeheft/kubeheft/manifest"
)

// appPart names an object of an app. Without a name it stands for any object of that kind. Without a kind either, it stands for the Helm release.
type appPart struct {
	app, kind, name string
}

// partOf returns the object or the release that a result is about.
func partOf(result manifest.Result) appPart {
	if ref := result.WrittenRef(); ref != nil && !result.IsRelease {
		return appPart{result.App, ref.Kind, ref.Name}
	}
	return appPart{app: result.App}
}

type appPartSet map[appPart]bool

// affects reports whether a result's figure depends on a part that is in the set.
func (s appPartSet) affects(result manifest.Result) bool {
	// A container's environment may come from any of the app's Secrets.
	return s[partOf(result)] || result.Container != "" && s[appPart{app: result.App, kind: "Secret"}]
}

// add puts an object into the set, and its kind too.
func (s appPartSet) add(app string, object manifest.Ref) {
	s[appPart{app, object.Kind, object.Name}] = true
	s[appPart{app: app, kind: object.Kind}] = true
}

// isWithinJitter reports whether two figures are so near that a chart's random output could explain the difference.
func isWithinJitter(now, before manifest.Result) bool {
	return now.Unit == manifest.Bytes && max(now.Used-before.Used, before.Used-now.Used) <= jitter
}

// hasMovedSlightly reports whether a result's figure, or its figure under another write method, has moved by no more than jitter.
func hasMovedSlightly(now, before manifest.Result) bool {
	isSlight := func(change int64) bool { return change != 0 && max(change, -change) <= jitter }
	return isWithinJitter(now, before) && (now.Used != before.Used ||
		slices.ContainsFunc(manifest.Methods(), func(method manifest.Method) bool { return isSlight(now.ByMethod[method] - before.ByMethod[method]) }))
}

// findNondeterminism fills in c.nondeterministic and c.randomNames. It renders an app of head a second time
// if randomness could explain a change in it: a new result, a figure that has moved only slightly, or a triggered warning.
func (c *comparer) findNondeterminism(counterparts []*manifest.Result, renderAgain func([]manifest.App) ([]manifest.Rendered, error)) error {
	mayBeRandom := map[string]bool{}
	for i, before := range counterparts {
		now := c.report.Results[i]
		isNewInOldApp := before == nil && c.baseIDs[now.App] != ""
		if isNewInOldApp || before != nil && hasMovedSlightly(now, *before) || c.isTriggered(now, before) {
			mayBeRandom[now.App] = true
		}
	}
	var firstRenders []manifest.Rendered
	var apps []manifest.App
	for _, rendered := range slices.Concat(c.head.Inventory.Neighbours, c.head.Inventory.Apps) {
		// Only plain files that nothing declares always render the same: Kustomize and Argo CD can render charts too.
		if app := rendered.App; mayBeRandom[app.ID] && (app.Source != manifest.Directory || app.Declaration != nil) {
			firstRenders = append(firstRenders, rendered)
			apps = append(apps, app)
		}
	}
	if len(apps) == 0 {
		return nil
	}
	secondRenders, err := renderAgain(apps)
	c.nondeterministic, c.randomNames, c.differingRenders = appPartSet{}, appPartSet{}, map[appPart][2][]byte{}
	for i := range secondRenders {
		c.recordDifferences(firstRenders[i], secondRenders[i])
		if firstRenders[i].Upgrade != nil {
			c.recordDifferences(firstRenders[i].AsUpgrade(), secondRenders[i].AsUpgrade())
		}
	}
	return err
}

// recordDifferences compares two renders of one app, object by object.
func (c *comparer) recordDifferences(first, second manifest.Rendered) {
	if second.Unchecked != nil || len(first.Objects) != len(second.Objects) {
		return
	}
	id := first.App.ID
	if !bytes.Equal(first.Release, second.Release) {
		c.nondeterministic[appPart{app: id}] = true
	}
	for i, object := range first.Objects {
		if !bytes.Equal(object.JSON, second.Objects[i].JSON) {
			c.nondeterministic.add(id, object.Ref)
			c.differingRenders[appPart{id, object.Kind, object.Name}] = [2][]byte{object.JSON, second.Objects[i].JSON}
		}
		if object.Name != second.Objects[i].Name {
			c.randomNames.add(id, object.Ref)
		}
	}
}
