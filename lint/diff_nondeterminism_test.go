package lint

import (
	"strings"
	"testing"

	"github.com/kubeheft/kubeheft/manifest"
)

func TestOnlyASlightChangeIsRenderedAgain(t *testing.T) {
	version := func(size int) Version {
		return Version{Inventory: manifest.Inventory{Apps: []manifest.Rendered{{
			App: manifest.App{ID: "chart", Source: manifest.Helm, Deployer: manifest.ArgoCDSSA, Cluster: manifest.DefaultCluster()},
			Objects: []manifest.Object{{
				Ref:  manifest.Ref{APIVersion: "v1", Kind: "ConfigMap", Name: "c"},
				JSON: []byte(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"c"},"data":{"k":"` + strings.Repeat("x", size) + `"}}`),
			}},
		}}}}
	}
	for growth, want := range map[int]bool{0: false, 3: true, 100 * jitter: false} {
		isRenderedAgain := false
		_, err := Diff(version(10), version(10+growth), nil, func([]manifest.App) ([]manifest.Rendered, error) {
			isRenderedAgain = true
			return nil, nil
		})
		if err != nil || isRenderedAgain != want {
			t.Errorf("an app that has grown by %d bytes is rendered again: %v, with the error %v", growth, isRenderedAgain, err)
		}
	}
}
