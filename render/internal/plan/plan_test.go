package plan

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/declarer"
	"github.com/kubeheft/kubeheft/render/internal/files"
	"github.com/kubeheft/kubeheft/render/internal/worker"
)

// In these tests, apps under vendor/ can only be found by a declaration, since discovery guesses none there.

func idsOf(apps []manifest.Rendered) []string {
	var ids []string
	for _, rendered := range apps {
		ids = append(ids, rendered.App.ID)
	}
	return ids
}

func expectIDs(t *testing.T, apps []manifest.Rendered, want ...string) {
	t.Helper()
	if got := idsOf(apps); !slices.Equal(got, want) {
		t.Fatalf("the apps are %q, want %q", got, want)
	}
}

func expectRounds(t *testing.T, f *fixture, want ...[]string) {
	t.Helper()
	if !reflect.DeepEqual(f.rounds, want) {
		t.Errorf("the rounds rendered %q, want %q", f.rounds, want)
	}
}

func TestRoundsGoOnUntilNothingIsNew(t *testing.T) {
	f := newFixture(t, map[string]string{
		"top/a.yaml":      deploy("a", deploySpec{Path: "vendor/a"}),
		"vendor/a/b.yaml": deploy("b", deploySpec{Path: "vendor/b"}) + deploy("c", deploySpec{Path: "vendor/c"}),
		"vendor/b/d.yaml": deploy("d", deploySpec{Path: "vendor/c"}),
		"vendor/c/m.yaml": configMap("m"),
		"plain/m.yaml":    configMap("m"),
	})
	expectIDs(t, f.plan(t).Apps, "a", "b", "c", "d", "plain", "top")
	// Each app is rendered once, and the guessed app that declares nothing comes last.
	expectRounds(t, f, []string{"top"}, []string{"a"}, []string{"b", "c"}, []string{"d"}, []string{"plain"})
}

func TestAnAppIsRenderedAgainWhenItsInputTurnsUp(t *testing.T) {
	f := newFixture(t, map[string]string{
		"top/a.yaml":      deploy("a", deploySpec{Path: "vendor/a", Input: "settings"}),
		"vendor/a/m.yaml": configMap("m"),
		"later/s.yaml":    configMap("settings"),
	})
	apps := f.plan(t).Apps
	expectIDs(t, apps, "a", "later", "top")
	expectRounds(t, f, []string{"top"}, []string{"a"}, []string{"later"}, []string{"a"})
	if inputs := apps[0].App.Inputs; len(inputs) != 1 || inputs[0].Location.File != "later/s.yaml" {
		t.Errorf("the inputs are %v", inputs)
	}
}

func TestAGuessedDeclarationStopsCountingOnceADeclaredAppReadsItsFile(t *testing.T) {
	content := map[string]string{
		"apps/web.yaml":     deploy("web", deploySpec{Path: "vendor/web"}),
		"vendor/web/m.yaml": configMap("m"),
	}
	expectIDs(t, newFixture(t, content).plan(t).Apps, "apps", "web")

	content["top/prod.yaml"] = deploy("prod", deploySpec{Path: "apps", Prefix: true})
	f := newFixture(t, content)
	expectIDs(t, f.plan(t).Apps, "prod", "prod-web", "top")
	// The superseded app is not even rendered.
	expectRounds(t, f, []string{"apps", "top"}, []string{"prod"}, []string{"prod-web"})
}

func TestAppsInACycleAreEachReportedOnceWithANote(t *testing.T) {
	f := newFixture(t, map[string]string{
		"one/b.yaml":  deploy("b", deploySpec{Path: "two"}),
		"two/a.yaml":  deploy("a", deploySpec{Path: "one"}),
		"self/s.yaml": deploy("s", deploySpec{Path: "self"}),
	})
	apps := f.plan(t).Apps
	expectIDs(t, apps, "a", "b", "s")
	for _, rendered := range apps[:2] {
		if len(rendered.Notes) != 1 || !strings.HasSuffix(rendered.Notes[0], ": a → b → a") {
			t.Errorf("the notes of %s are %q", rendered.App.ID, rendered.Notes)
		}
	}
	if notes := apps[2].Notes; len(notes) > 0 {
		t.Errorf("an app that deploys itself has the notes %q", notes)
	}
}

func TestEndlessDeclarationsStopAtTheDepthLimit(t *testing.T) {
	// x declares x-x, which declares x-x-x, and so on.
	apps := newFixture(t, map[string]string{"loop/x.yaml": deploy("x", deploySpec{Path: "loop", Prefix: true})}).plan(t).Apps
	if want := 1 + maxDepth + 1; len(apps) != want {
		t.Fatalf("there are %d apps, want %d", len(apps), want)
	}
	for i, rendered := range apps {
		isAtLimit := rendered.Unchecked != nil && rendered.Unchecked.Cause == manifest.Limit
		if isAtLimit != (i == len(apps)-1) {
			t.Errorf("%s: unchecked is %v", rendered.App.ID, rendered.Unchecked)
		}
	}
}

func TestPartialRunsReportNeighbours(t *testing.T) {
	content := map[string]string{
		"top/web.yaml":    deploy("web", deploySpec{Path: "web", Cluster: "prod"}),
		"top/db.yaml":     deploy("db", deploySpec{Path: "db", Cluster: "prod"}),
		"top/lab.yaml":    deploy("lab", deploySpec{Path: "lab", Cluster: "staging", Input: "settings"}),
		"top/inputs.yaml": configMap("settings"),
		"web/m.yaml":      configMap("web"),
		"db/m.yaml":       configMap("db"),
		"lab/m.yaml":      configMap("lab"),
		"other/m.yaml":    configMap("other"),
		"README.md":       "",
	}
	for name, c := range map[string]struct {
		path                   string
		changed                []string
		apps, neighbours       []string
		mustNotRenderAnyApp    bool
		mayRenderUnrelatedRoot bool
	}{
		"a path":                {path: "web", apps: []string{"web"}, neighbours: []string{"db"}},
		"a path alone":          {path: "lab", apps: []string{"lab"}},
		"a changed source":      {path: ".", changed: []string{"db/m.yaml"}, apps: []string{"db"}, neighbours: []string{"web"}},
		"a changed declaration": {path: ".", changed: []string{"top/web.yaml"}, apps: []string{"top", "web"}, neighbours: []string{"db"}},
		"a changed input":       {path: ".", changed: []string{"top/inputs.yaml"}, apps: []string{"lab", "top"}},
		"a changed guessed app": {path: ".", changed: []string{"other/m.yaml"}, apps: []string{"other"}, mayRenderUnrelatedRoot: true},
		"an unrelated change":   {path: ".", changed: []string{"README.md"}, mustNotRenderAnyApp: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, content)
			f.Query.Paths, f.Changed = []string{c.path}, c.changed
			inventory := f.plan(t)
			expectIDs(t, inventory.Apps, c.apps...)
			expectIDs(t, inventory.Neighbours, c.neighbours...)
			rendered := slices.Concat(f.rounds...)
			if c.mustNotRenderAnyApp && len(rendered) > 0 || !c.mayRenderUnrelatedRoot && slices.Contains(rendered, "other") {
				t.Errorf("it rendered %q", rendered)
			}
		})
	}
}

func TestShardsDivideIndependentAppsAndShareTheRest(t *testing.T) {
	content := map[string]string{
		"top/web.yaml":      deploy("web", deploySpec{Path: "vendor/web"}),
		"vendor/web/m.yaml": configMap("m"),
		"crds/crd.yaml":     "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a.example.com}\n",
	}
	const independentApps, shards = 20, 3
	for i := range independentApps {
		content[fmt.Sprintf("plain%d/m.yaml", i)] = configMap("m")
	}
	f := newFixture(t, content)
	if f.plan(t).HasAppsInOtherShards {
		t.Error("a run without shards has apps in other shards")
	}
	renders := map[string]int{}
	for index := range uint64(shards) {
		f.Shard = execution.Shard{Index: index + 1, Count: shards}
		inventory := f.plan(t)
		rendered := slices.Sorted(slices.Values(slices.Concat(f.rounds...)))
		expectIDs(t, inventory.Apps, rendered...)
		if !inventory.HasAppsInOtherShards {
			t.Errorf("shard %v has no apps in other shards", f.Shard)
		}
		for _, id := range rendered {
			renders[id]++
		}
	}
	// Any app may depend on a declaration or a CRD, so every shard renders those.
	want := map[string]int{"top": shards, "web": shards, "crds": shards}
	for i := range independentApps {
		want[fmt.Sprint("plain", i)] = 1
	}
	if !reflect.DeepEqual(renders, want) {
		t.Errorf("the apps were rendered %v times, want %v", renders, want)
	}
}

// markerDeclarer also deploys each folder that has a marker.yaml, as tools do whose declarations are not Kubernetes objects.
type markerDeclarer struct{ fakeDeclarer }

func (markerDeclarer) FindDeclarations(_ *files.Tree, _, listedFiles []string) []declarer.Implied {
	var implied []declarer.Implied
	for _, file := range listedFiles {
		if dir, isMarker := strings.CutSuffix(file, "/marker.yaml"); isMarker {
			implied = append(implied, declarer.Implied{Folder: dir, Declaration: manifest.Object{
				Ref: manifest.Ref{Kind: "Deploy", Name: "by-" + dir}, Location: manifest.Location{File: file}, JSON: fmt.Appendf(nil, `{"spec": {"path": %q}}`, dir),
			}})
		}
	}
	return implied
}

func TestAFileCanDeclareAnApp(t *testing.T) {
	f := newFixture(t, map[string]string{"web/marker.yaml": "", "web/m.yaml": configMap("m"), "plain/m.yaml": configMap("m")})
	f.Declarers = declarer.List{markerDeclarer{}}
	expectIDs(t, f.plan(t).Apps, "by-web", "plain")
}

func TestADeadlineEndsTheRounds(t *testing.T) {
	f := newFixture(t, map[string]string{
		"top/a.yaml":      deploy("a", deploySpec{Path: "vendor/a"}),
		"vendor/a/m.yaml": configMap("m"),
	})
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	f.Render = func(ctx context.Context, jobs []worker.Job) ([]worker.Outcome, error) {
		cancel(context.DeadlineExceeded)
		outcomes, _ := f.render(ctx, jobs)
		return outcomes, context.Cause(ctx)
	}
	inventory, _, err := Inventory(ctx, f.Request)
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the error is %v", err)
	}
	expectIDs(t, inventory.Apps)
	expectRounds(t, f, []string{"top"})
}

func TestASearchThatTakesTooLongIsAnError(t *testing.T) {
	// Each pattern is tried on each file, which would take minutes.
	content := map[string]string{".gitignore": strings.Repeat("**/a*a*a*a*c/**/b\n", 200_000)}
	for i := range 1000 {
		content[fmt.Sprintf("aaaaaaaaaaaaaaaaaaaaaaaa%d.yaml", i)] = ""
	}
	f := newFixture(t, content)
	f.DiscoveryTimeout = 100 * time.Millisecond
	_, _, err := Inventory(t.Context(), f.Request)
	if err == nil || !strings.Contains(err.Error(), "finding the apps took longer than 100ms") {
		t.Errorf("the error is %v", err)
	}
}

func TestAChartThatAConfiguredAppDeploysIsNotRenderedAsAGuess(t *testing.T) {
	f := newFixture(t, map[string]string{
		"top/a.yaml":             deploy("a", deploySpec{Path: "chart"}),
		"chart/Chart.yaml":       configMap("stands-for-the-chart"),
		"chart/b.yaml":           deploy("b", deploySpec{Path: "vendor/b"}),
		"other/Chart.yaml":       configMap("stands-for-the-chart"),
		"other/templates/c.yaml": deploy("c", deploySpec{Path: "vendor/b"}),
		"vendor/b/m.yaml":        configMap("m"),
	})
	f.Query.Configured = []manifest.App{{ID: "top", Path: "top", Source: manifest.Directory, Files: []string{"top/a.yaml"}}}
	expectIDs(t, f.plan(t).Apps, "a", "b", "other", "top")
	expectRounds(t, f, []string{"top"}, []string{"other"}, []string{"a"}, []string{"b"})

	f.Query.Paths, f.rounds = []string{"chart"}, nil
	f.plan(t)
	if !slices.Contains(slices.Concat(f.rounds...), "chart") {
		t.Errorf("the rounds %q leave out the chart that the user has named", f.rounds)
	}
}

func TestTheLargestAppOfARoundStartsFirst(t *testing.T) {
	f := newFixture(t, map[string]string{"a/m.yaml": configMap("m"), "b/m.yaml": configMap("m") + configMap("more"), "c/m.yaml": configMap("m")})
	expectIDs(t, f.plan(t).Apps, "a", "b", "c")
	expectRounds(t, f, []string{"b", "a", "c"})
}
