package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/kubeheft/kubeheft/internal/advice/fit"
	"github.com/kubeheft/kubeheft/internal/advice/trial"
	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/lint"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render"
)

// FitQuery says which collection Fit resizes.
type FitQuery struct {
	// AppID chooses among several charts. It may be empty if there is only one.
	AppID string
	// Key names a map or a list in the chart's values, with dots between its parts.
	Key string
	// Files is a pattern for files of the chart, in place of Key.
	Files string
	// Refactors are applied to each render before it is measured.
	Refactors []manifest.FixID
}

// Fit finds, for each rule, how many entries of a collection in a chart's values, or how many of its files, stay within the limit.
func (p *Pipeline) Fit(ctx context.Context, query FitQuery) (fit.Answer, error) {
	inventory, err := p.Render(ctx)
	if err != nil {
		return fit.Answer{}, err
	}
	chart, err := chooseChart(inventory.Apps, query.AppID)
	if err != nil {
		return fit.Answer{}, err
	}
	session := p.repo.NewSession(p.renderOptions)
	defer session.Close()
	subject := trial.Environment{Inventory: inventory, Policy: p.policy(ctx)}.NewSubject(ctx, chart, nil)
	// No two renders are alike, so a memo would only use up memory.
	subject.Policy.Memo = subject.Policy.Memo.OnlyCRDs()
	defer p.options.Progress.Begin("Trying sizes")()

	app := chart.App
	// Under an assumed deployer, a limit that only some write methods pass would be a warning, and so would not be found.
	app.Assumed = false
	var collection resizable
	if query.Files != "" {
		collection, err = p.resizableFiles(ctx, session, app, query.Files)
	} else {
		collection, err = resizableValues(ctx, session, app, query.Key)
	}
	if err != nil {
		return fit.Answer{}, err
	}
	judge := func(rendered manifest.Rendered) ([]manifest.Result, error) {
		// The neighbours are measured too, since this app's Services add to their containers' environments.
		resized, err := p.Refactor(subject.InventoryWith(rendered), query.Refactors)
		if err != nil {
			return nil, err
		}
		report := lint.Check(resized, subject.Policy)
		if unchecked := report.Apps[0].Unchecked; unchecked != nil {
			return nil, unchecked
		}
		return report.Results, nil
	}
	measure := func(entries int) ([]manifest.Result, error) {
		p.options.Progress.AddTotal(1)
		defer p.options.Progress.Advance()
		rendered, err := collection.render(entries)
		if err != nil {
			return nil, err
		}
		return judge(rendered)
	}

	original, err := judge(collection.original)
	if err != nil {
		return fit.Answer{}, err
	}
	var ruleIDs []string
	for _, rule := range lint.Rules() {
		ruleIDs = append(ruleIDs, rule.ID)
	}
	answer := fit.Answer{App: chart.App, Key: query.Key, Files: query.Files, Collection: collection.Collection}
	answer.Walls, answer.Unchecked, err = fit.Search(ruleIDs, collection.Collection, original, measure)
	return answer, err
}

// resizable is a collection of a chart, with the app as it is and a way to render it with another number of entries.
type resizable struct {
	fit.Collection
	original manifest.Rendered
	render   func(entries int) (manifest.Rendered, error)
}

func resizableValues(ctx context.Context, session *render.Session, app manifest.App, key string) (resizable, error) {
	const notResized = -1
	original, count, err := session.Resize(ctx, app, key, notResized)
	return resizable{fit.Values(count), original, func(entries int) (manifest.Rendered, error) {
		rendered, _, err := session.Resize(ctx, app, key, entries)
		return rendered, err
	}}, err
}

func (p *Pipeline) resizableFiles(ctx context.Context, session *render.Session, app manifest.App, pattern string) (resizable, error) {
	original, inputs, err := session.Render(ctx, app, variant.Variant{RecordInputs: true})
	if err != nil {
		return resizable{}, err
	}
	if original.Unchecked != nil {
		return resizable{}, original.Unchecked
	}
	if app.Helm.Remote != nil || !slices.Contains(inputs.FilesRead, path.Join(app.Path, "Chart.yaml")) {
		return resizable{}, fmt.Errorf("%s: --files is for a chart that is a folder of this repository", app.ID)
	}
	files, err := fit.NewFiles(app.Path, pattern, inputs.FilesRead, p.repo.ReadFile)
	if err != nil {
		return resizable{}, fmt.Errorf("%s: %w", app.ID, err)
	}
	return resizable{files.Collection(), original, func(entries int) (manifest.Rendered, error) {
		edits, err := files.Resize(entries)
		if err != nil {
			return manifest.Rendered{}, fmt.Errorf("%s: %w", app.ID, err)
		}
		rendered, inputs, err := session.Render(ctx, app, variant.Variant{Edits: edits, RecordInputs: true})
		if err != nil || rendered.Unchecked != nil {
			return rendered, err
		}
		// A copy that the chart does not read would look like room without end.
		for _, name := range slices.Sorted(maps.Keys(edits.Written)) {
			if _, isRead := slices.BinarySearch(inputs.FilesRead, name); !isRead {
				return manifest.Rendered{}, fmt.Errorf("%s: the chart would not take in a new file %s, because of its .helmignore or a linked folder", app.ID, name)
			}
		}
		return rendered, nil
	}}, nil
}

// chooseChart picks the chart with the given id or, if id is empty, the only chart among the apps.
func chooseChart(apps []manifest.Rendered, id string) (manifest.Rendered, error) {
	var chartIDs []string
	var matches []manifest.Rendered
	for _, rendered := range apps {
		if rendered.App.Source != manifest.Helm {
			continue
		}
		chartIDs = append(chartIDs, rendered.App.ID)
		if id == "" || id == rendered.App.ID {
			matches = append(matches, rendered)
		}
	}
	switch {
	case len(chartIDs) == 0:
		return manifest.Rendered{}, errors.New("fit is for a chart's values, and no app under that path is a chart")
	case len(matches) != 1:
		return manifest.Rendered{}, fmt.Errorf("--app must name one of the charts: %s", humanize.List(chartIDs, "or"))
	default:
		return matches[0], nil
	}
}
