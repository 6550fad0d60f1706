package lint

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/manifest"
)

func TestASlowClusterHidesNoErrorOfAnObject(t *testing.T) {
	app := func(id string, fieldsByKind map[string]string) manifest.Rendered {
		rendered := manifest.Rendered{App: manifest.App{ID: id, Path: id, Namespace: "default", Deployer: manifest.Kubectl, Cluster: manifest.DefaultCluster(), SharesCluster: true}}
		for kind, fields := range fieldsByKind {
			rendered.Objects = append(rendered.Objects, manifest.Object{
				Ref:  manifest.Ref{APIVersion: "v1", Kind: kind, Name: id},
				JSON: fmt.Appendf(nil, `{"apiVersion":"v1","kind":%q,"metadata":{"name":%q},%s}`, kind, id, fields),
			})
		}
		return rendered
	}
	var keys strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&keys, `"k%d":"",`, i)
	}
	inventory := manifest.Inventory{Apps: []manifest.Rendered{
		app("large", map[string]string{"ConfigMap": `"data":{"k":"` + strings.Repeat("x", 300_000) + `"}`}),
		app("slow", map[string]string{
			"ConfigMap": `"data":{` + keys.String() + `"k":""}`,
			"Pod":       `"spec":{"containers":[{"name":"c","envFrom":[` + strings.Repeat(`{"configMapRef":{"name":"slow"}},`, 1000) + `{}]}]}`,
		}),
	}}
	// With the objects in the memo, only the cluster-wide rules need any time.
	policy := Policy{Memo: NewMemo(nil)}
	if Check(inventory, policy).HasUnacceptedGaps() {
		t.Fatal("an app is unchecked with no deadline")
	}
	policy.Timeout = time.Nanosecond
	version := Version{Inventory: inventory, Policy: policy}
	report, err := Diff(version, version, nil, func([]manifest.App) ([]manifest.Rendered, error) { return nil, nil })
	if err != nil {
		t.Fatal(err)
	}
	for _, status := range report.Apps {
		if status.Unchecked == nil || !strings.Contains(status.Unchecked.Reason, "its cluster") || status.Inherited {
			t.Errorf("%s is unchecked for %v, and inherits that: %v", status.App.ID, status.Unchecked, status.Inherited)
		}
	}
	if !slices.ContainsFunc(report.Results, func(r manifest.Result) bool {
		return r.App == "large" && r.Rule == "annotation-size" && r.Severity == manifest.Error
	}) {
		t.Error("the large ConfigMap's error is lost")
	}
}

func TestCallsShareOneTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared, start := &sharedTimeout{limit: time.Minute}, time.Now()
		for i, want := range []bool{true, true, false, false} {
			got, isDone := runWithin(t.Context(), shared, func(context.Context) bool {
				// Sleeping uses no CPU, so only a part of it counts.
				time.Sleep(execution.BusyFactor * 25 * time.Second)
				return true
			})
			if got != want || isDone != want {
				t.Errorf("part %d gives %v, and is done: %v", i, got, isDone)
			}
		}
		if waited := time.Since(start); waited.Round(time.Minute) != execution.BusyFactor*time.Minute {
			t.Errorf("it has waited for %s", waited)
		}
		// synctest fails the test if the call that timed out is still running.
		time.Sleep(time.Hour)
	})
}

func TestWorkThatRunsOutOfTimeIsToldToStop(t *testing.T) {
	// synctest fails the test if the work is never told.
	synctest.Test(t, func(t *testing.T) {
		_, isDone := runWithin(t.Context(), &sharedTimeout{limit: time.Minute}, func(ctx context.Context) bool {
			<-ctx.Done()
			return true
		})
		if isDone {
			t.Error("work that was cut short counts as done")
		}
	})
}

func TestACheckThatIsStoppedDoesNotPassOrCacheAnything(t *testing.T) {
	inventory := manifest.Inventory{Apps: []manifest.Rendered{{
		App: manifest.App{ID: "large", Deployer: manifest.Kubectl, Cluster: manifest.DefaultCluster()},
		Objects: []manifest.Object{{
			Ref:  manifest.Ref{APIVersion: "v1", Kind: "ConfigMap", Name: "large"},
			JSON: []byte(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"large"},"data":{"k":"` + strings.Repeat("x", 300_000) + `"}}`),
		}},
	}}}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	memo := NewMemo(nil)
	if report := Check(inventory, Policy{Context: ctx, Memo: memo}); !report.HasUnacceptedGaps() || len(report.Results) > 0 {
		t.Errorf("a check that was stopped gives %v and %v", report.Apps, report.Results)
	}
	if count := Check(inventory, Policy{Memo: memo}).Count(manifest.Error); count != 1 {
		t.Errorf("the next check finds %d errors, want the one of annotation-size", count)
	}
}
