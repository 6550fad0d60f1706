package blame

import (
	"context"

	"github.com/kubeheft/kubeheft/internal/advice/trial"
	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/manifest"
)

// assignInUpgrade blames those of the findings that are about what the chart renders on an upgrade, and changes them in place.
// It does so as for an app whose every render is the upgrade.
func assignInUpgrade(ctx context.Context, subject *trial.Subject, documents *Documents, findings []manifest.Result) error {
	var indexes []int
	var asInstall []manifest.Result
	for i, finding := range findings {
		if finding.IsOfChartUpgrade {
			finding.Phase, finding.IsOfChartUpgrade = manifest.Install, false
			indexes, asInstall = append(indexes, i), append(asInstall, finding)
		}
	}
	if len(indexes) == 0 {
		return nil
	}
	environment := subject.Environment
	environment.Policy.Live = nil
	environment.Render = func(ctx context.Context, app manifest.App, changes variant.Variant) (manifest.Rendered, variant.Inputs, error) {
		rendered, inputs, err := subject.Render(ctx, app, changes)
		return rendered.AsUpgrade(), inputs, err
	}
	upgrade := environment.NewSubject(ctx, subject.AsUpgrade(), asInstall)
	blamed, err := Assign(ctx, upgrade, documents)
	if upgrade.RanOutOfTime.Load() {
		subject.RanOutOfTime.Store(true)
	}
	for i, finding := range blamed {
		finding.Phase, finding.IsOfChartUpgrade = manifest.Upgrade, true
		findings[indexes[i]] = finding
	}
	return err
}
