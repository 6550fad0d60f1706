// Package advice adds to each warning and error what makes it large, the line to blame, and the fixes that help.
// Its subpackages do the work, by rendering and measuring variants of the app.
package advice

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kubeheft/kubeheft/internal/advice/blame"
	"github.com/kubeheft/kubeheft/internal/advice/fix"
	"github.com/kubeheft/kubeheft/internal/advice/refactor"
	"github.com/kubeheft/kubeheft/internal/advice/trial"
	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/internal/storage/cache"
	"github.com/kubeheft/kubeheft/lint"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render"
)

// Input is the run that a report came from.
type Input struct {
	// Inventory has the apps to advise on. Its neighbours get no advice.
	Inventory manifest.Inventory
	Policy    lint.Policy
	// Programs are those whose arguments a fix can move to a file.
	Programs []refactor.Program

	// Repository and RenderOptions rendered the inventory, and now render the variants.
	Repository    *render.Repository
	RenderOptions render.Options
	// RenderReaders renders the apps of the whole repository that read one of the files.
	RenderReaders func(files []string) ([]manifest.Rendered, error)
	// LastCommit returns the hash of git's HEAD, or "" if the working tree does not differ from it. Committed returns that commit's apps.
	LastCommit func() string
	Committed  func() []manifest.Rendered
	// Timeout is the time that the advice on one app may take.
	Timeout time.Duration
}

// appAdvice is the advice on one app. The cache keeps its exported fields.
type appAdvice struct {
	// Findings are the app's warnings and errors, with the advice filled in.
	Findings []manifest.Result
	Cure     *manifest.FixSet
	notes    []string
}

type advisor struct {
	Input
	session   *render.Session
	documents *blame.Documents
	// sharedCharts has, by the path of a chart whose Helm release has a finding, a function that finds the chart's apps once.
	sharedCharts map[string]func() *fix.SharedChart
}

// Add returns a copy of the report with advice. It renders again only the apps that have a warning or an error.
func Add(ctx context.Context, report manifest.Report, input Input) (manifest.Report, error) {
	if report.Count(manifest.Error)+report.Count(manifest.Warning) == 0 {
		return report, nil
	}
	a := advisor{Input: input, session: input.Repository.NewSession(input.RenderOptions), documents: new(blame.Documents)}
	defer a.session.Close()
	ctx, stopWatching := execution.WhileMemoryLasts(ctx)
	defer stopWatching()
	a.sharedCharts = input.sharedCharts(report)
	progress := input.RenderOptions.Run.Progress
	defer progress.Begin("Trying fixes on apps")()

	advised := report
	advised.Apps, advised.Results = slices.Clone(report.Apps), slices.Clone(report.Results)
	statusByApp := map[string]*manifest.AppStatus{}
	for i := range advised.Apps {
		statusByApp[advised.Apps[i].App.ID] = &advised.Apps[i]
	}
	findingIndexesByApp := map[string][]int{}
	for i := range report.Results {
		if result := &report.Results[i]; result.Severity != manifest.OK {
			findingIndexesByApp[result.App] = append(findingIndexesByApp[result.App], i)
		}
	}

	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, rendered := range input.Inventory.Apps {
		status, indexes := statusByApp[rendered.App.ID], findingIndexesByApp[rendered.App.ID]
		if status == nil || status.Unchecked != nil || len(indexes) == 0 {
			continue
		}
		progress.AddTotal(1)
		group.Go(func() error {
			defer progress.Advance()
			findings := make([]manifest.Result, len(indexes))
			for i, index := range indexes {
				findings[i] = report.Results[index]
			}
			advice, err := a.adviceWithinLimits(ctx, rendered, findings)
			for i, finding := range advice.Findings {
				advised.Results[indexes[i]] = finding
			}
			status.Cure, status.Notes = advice.Cure, slices.Concat(status.Notes, advice.notes)
			return err
		})
	}
	return advised, group.Wait()
}

// sharedCharts prepares to find the apps that share each local chart which a fix may edit.
func (input Input) sharedCharts(report manifest.Report) map[string]func() *fix.SharedChart {
	hasReleaseFinding := map[string]bool{}
	for i := range report.Results {
		if result := &report.Results[i]; result.IsRelease && result.Severity != manifest.OK {
			hasReleaseFinding[result.App] = true
		}
	}
	filesByChart := map[string][]string{}
	for _, rendered := range input.Inventory.Apps {
		if app := rendered.App; hasReleaseFinding[app.ID] && app.Helm.Remote == nil && filepath.IsLocal(app.Path) {
			filesByChart[app.Path] = append(filesByChart[app.Path], fix.ChartFiles(rendered)...)
		}
	}
	charts := map[string]func() *fix.SharedChart{}
	for chartDir, files := range filesByChart {
		charts[chartDir] = sync.OnceValue(func() *fix.SharedChart {
			readers, err := input.RenderReaders(files)
			if err != nil {
				// The verdicts stand, so a fault elsewhere in the repository must not end the run.
				return &fix.SharedChart{Problem: err.Error()}
			}
			return fix.NewSharedChart(readers, report)
		})
	}
	return charts
}

// adviceWithinLimits gives a note in place of advice that takes too much time or memory, since the verdicts stand without it.
func (a advisor) adviceWithinLimits(ctx context.Context, rendered manifest.Rendered, findings []manifest.Result) (appAdvice, error) {
	appCtx, cancel := context.WithTimeout(ctx, a.Timeout)
	defer cancel()
	var advice appAdvice
	err, finished := execution.Await(appCtx, func() (err error) {
		if appCtx.Err() != nil {
			return appCtx.Err()
		}
		advice, err = a.cachedAdvice(appCtx, rendered, findings)
		return err
	})
	timedOut := !finished || err != nil && (appCtx.Err() != nil || errors.Is(err, context.DeadlineExceeded))
	switch {
	case !timedOut:
		return advice, err
	case errors.Is(context.Cause(ctx), execution.ErrOverMemoryCap):
		return appAdvice{notes: []string{"blame and fixes ran out of memory, and are left out; check this app by itself, or with more memory, to see them"}}, nil
	case ctx.Err() != nil:
		return appAdvice{}, ctx.Err()
	default:
		return appAdvice{notes: []string{"blame and fixes ran out of time, and are left out; raise --timeout to see them"}}, nil
	}
}

// cachedAdvice takes an app's advice from the cache, or computes and stores it.
func (a advisor) cachedAdvice(ctx context.Context, rendered manifest.Rendered, findings []manifest.Result) (appAdvice, error) {
	environment := trial.Environment{Inventory: a.Inventory, Policy: a.Policy, Render: a.session.Render, ReadFile: a.Repository.ReadFile, Committed: a.Committed}
	subject := environment.NewSubject(ctx, rendered, findings)
	policy, app := subject.Policy, rendered.App
	var chart *fix.SharedChart
	if find := a.sharedCharts[app.Path]; find != nil {
		chart = find()
	}
	// A cluster's nodes and the live apps are not part of the cache's key, so advice that may depend on them is not cached.
	if a.RenderOptions.Run.Store == nil || policy.Clusters[app.Cluster.Name] != nil || policy.Live != nil {
		return a.computeAdvice(ctx, subject, chart)
	}
	var liveCommit string
	if !trial.CanBeStored(findings) {
		liveCommit = a.LastCommit()
	}
	entry := cache.Entry{
		Slot:   cache.KeyOf("advice", app.ID, app.Path, app.Deployer),
		Inputs: cache.KeyOf(rendered, findings, subject.Neighbours, policy.WarnAt, policy.Budgets, policy.Ignores, a.Programs, chart, liveCommit),
	}
	var advice appAdvice
	err := a.session.Remember(entry, &advice, func(recording *render.RecordingSession) (err error) {
		subject.Render, subject.ReadFile = recording.Render, recording.ReadFile
		advice, err = a.computeAdvice(ctx, subject, chart)
		return err
	})
	return advice, err
}

// computeAdvice finds the lines to blame and tries the fixes, side by side.
func (a advisor) computeAdvice(ctx context.Context, subject *trial.Subject, chart *fix.SharedChart) (appAdvice, error) {
	var advice appAdvice
	var fixes []fix.Advice
	var group errgroup.Group
	group.Go(func() (err error) {
		advice.Findings, err = blame.Assign(ctx, subject, a.documents)
		return err
	})
	group.Go(func() (err error) {
		fixes, advice.Cure, err = fix.Suggest(ctx, subject, a.Programs, chart)
		return err
	})
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return appAdvice{}, err
	}
	if subject.RanOutOfTime.Load() {
		return appAdvice{}, context.DeadlineExceeded
	}
	for i := range advice.Findings {
		finding := &advice.Findings[i]
		finding.Suggestions = fixes[i].Suggestions
		finding.Detail = strings.TrimSpace(finding.Detail + " " + fixes[i].Ceiling)
		finding.Detail = strings.TrimSpace(finding.Detail + " " + strings.Join(fixes[i].Notes, " "))
	}
	return advice, nil
}
