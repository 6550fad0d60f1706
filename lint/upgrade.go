package lint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/manifest"
)

// updateOutput is what a task has found out about its object as a write over the live apps.
type updateOutput struct {
	// differsFromLive is set for an object that is new or changed.
	differsFromLive bool
	measurements    []measurement
	// nodePorts are those that a Service holds once it is written over a live one.
	nodePorts []budgets.NodePortClaim
}

// measureUpdates gives each finished task whose object changes a live object the measurements of that write.
func measureUpdates(tasks []*task, policy Policy) {
	if len(policy.Live) == 0 {
		return
	}
	index := newLiveIndex(policy.Live, policy.Memo.CRDs())
	inParallel(len(tasks), func(i int) {
		t := tasks[i]
		if t.err != nil || t.isNeighbour || !t.output.IsSent || t.output.IsTransient {
			return
		}
		live, isUnchanged := index.find(t)
		t.update.differsFromLive = !isUnchanged
		// Another shard's Service is not measured, but the ports that it keeps count towards its cluster's total.
		if isUnchanged || live.object == nil || !t.isMeasured && t.object.Kind != "Service" {
			return
		}
		// Work that times out still finishes its current step, so it must write to a copy.
		clone := *t
		err, isDone := runWithin(policy.context(), t.timeout, func(ctx context.Context) error { return clone.measureUpdate(ctx, live, policy.Memo) })
		if isDone {
			t.update, t.err = clone.update, err
		} else {
			t.err = timeoutError(&t.rendered.App, "its objects", t.timeout.limit)
		}
	})
}

// measureUpdate runs the rules on the write of the task's object over a live one, and fills in t.update.
func (t *task) measureUpdate(ctx context.Context, live liveObject, memo *Memo) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a library failed: %v", cause)
		}
	}()
	if _, wasStored := live.stored(ctx, memo); !wasStored {
		return nil
	}
	update, err := t.updateOf(live)
	if err != nil || update == nil {
		return err
	}
	if t.object.Kind == "Service" {
		t.update.nodePorts, err = update.NodePorts()
		if err != nil {
			return err
		}
	}
	for rule := range execution.While(ctx, allRules) {
		if rule.ofUpdate == nil || !t.isMeasured {
			continue
		}
		measurements, err := rule.ofUpdate(t.appObject(), update)
		if err != nil {
			return err
		}
		t.update.measurements = append(t.update.measurements, asUpgrade(withRuleID(rule, measurements), upgradeUncertainty(live.rendered, t.rendered))...)
	}
	return nil
}

// updateOf returns nil if the deployer does not write the task's object over the live one.
func (t *task) updateOf(live liveObject) (*budgets.Update, error) {
	if isReinstall(live.rendered, t.rendered) && !survivesUninstall(live.object) || isOnlyInInstall(t.object, live.rendered, t.rendered) {
		return nil, nil
	}
	liveWrite, err := budgets.NewWrite(live.appBefore(&t.rendered.App), *live.object, live.crds)
	if err != nil || liveWrite == nil {
		return nil, err
	}
	next, err := budgets.NewWrite(t.rendered.App, *t.object, t.crds)
	if err != nil || next == nil {
		return nil, err
	}
	liveWrite.Estimate, next.Estimate = cmp.Or(liveWrite.Estimate, live.rendered.Estimate), cmp.Or(next.Estimate, t.rendered.Estimate)
	return budgets.NewUpdate(liveWrite, next), nil
}

// appBefore returns the live object's app. If either side only assumes its deployer, nothing shows that the deployer has changed.
func (l liveObject) appBefore(next *manifest.App) manifest.App {
	app := l.rendered.App
	if app.Assumed || next.Assumed {
		app.Deployer, app.Method = next.Deployer, next.Method
	}
	return app
}

// stored returns the live object as it was installed. It reports false if the API server refused it, so that the next write is an install too.
func (l liveObject) stored(ctx context.Context, memo *Memo) (appObject, bool) {
	install := &task{rendered: l.rendered, object: l.object, crds: l.crds, isMeasured: true, timeout: &sharedTimeout{}}
	save := memo.WithoutStore().load([]*task{install})
	install.runWithTimeout(ctx)
	save()
	if install.err != nil || !install.output.IsSent {
		return appObject{}, false
	}
	o := install.appObject()
	measurements := slices.Concat(install.output.Measurements, measureNodePortCapacity([]appObject{o}), findNodePortsOutOfRange([]appObject{o}))
	return o, !slices.ContainsFunc(measurements, func(m measurement) bool {
		isRefused := m.Used > m.Limit
		if m.Violation {
			isRefused = m.Refusal != ""
		}
		// What a workload's controller cannot create does not keep the workload itself from being stored.
		return isRefused && m.Owner == nil
	})
}

// upgradeUncertainty says why the write of one version of an app over another is only a guess. It returns "" if it is not.
func upgradeUncertainty(live, next *manifest.Rendered) string {
	switch {
	case next.App.Assumed:
		return "No deployer is stated, so this is only a warning."
	case live.App.Assumed:
		return "No deployer was stated before this change, so this is only a warning."
	case live.OnDefaults || next.OnDefaults:
		return missingValuesCaveat
	default:
		return ""
	}
}

// asUpgrade marks measurements as those of a write over a live object. uncertainty may be empty.
func asUpgrade(measurements []measurement, uncertainty string) []measurement {
	for i := range measurements {
		m := &measurements[i]
		m.Phase, m.Uncertainty = manifest.Upgrade, cmp.Or(m.Uncertainty, uncertainty)
	}
	return measurements
}

// evaluateUpdates adds the results of an app's writes over live objects.
func (e *evaluator) evaluateUpdates(tasks []*task) {
	for _, t := range tasks {
		if len(t.update.measurements) > 0 {
			e.addIfWorse(t.update.measurements, t.measurements())
		}
	}
}

// addIfWorse adds each result of an upgrade whose verdict is worse than that of the same measurement of an install.
func (e *evaluator) addIfWorse(ofUpgrade, ofInstall []measurement) {
	for i := range ofUpgrade {
		m := &ofUpgrade[i]
		result := e.resultOf(m, nil)
		if !m.Violation && m.Uncertainty != "" && result.Severity == manifest.Error {
			result.Severity, result.Detail = manifest.Warning, strings.TrimSpace(result.Detail+"\n"+m.Uncertainty)
		}
		isNoWorse := slices.ContainsFunc(ofInstall, func(install measurement) bool {
			isSame := install.Rule == m.Rule && install.Aspect == m.Aspect && clusterOf(install.app) == clusterOf(m.app)
			return isSame && e.resultOf(&install, nil).Severity.Compare(result.Severity) >= 0
		})
		if result.Severity != manifest.OK && !isNoWorse {
			e.add(m, result)
		}
	}
}
