package blame

import (
	"context"
	"reflect"
	"slices"

	"github.com/kubeheft/kubeheft/internal/advice/trial"
	"github.com/kubeheft/kubeheft/internal/content/nested"
	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/manifest"
)

// maxRenders bounds the time that blame takes for one app. After that many renders, the best location so far is kept.
const maxRenders = 16

// manyEntries is the number of entries above which a map is taken for one large collection, and not for separate settings.
const manyEntries = 32

// bisection renders one app without some of its values or Kustomize patches, to learn which of them causes a finding.
// The app's findings share its renders.
type bisection struct {
	ctx     context.Context
	subject *trial.Subject
	locator *locator
	renders []measuredVariant
	// err is the first error from rendering. No render is tried after it.
	err error
}

// measuredVariant is one render of the app with some inputs left out.
type measuredVariant struct {
	changes variant.Variant
	outcome trial.Outcome
}

func newBisection(ctx context.Context, subject *trial.Subject, locator *locator) *bisection {
	return &bisection{ctx: ctx, subject: subject, locator: locator}
}

// measure renders and checks a variant of the app, or returns an earlier outcome for it.
// It reports false if the variant does not render, or if no render is left.
func (b *bisection) measure(changes variant.Variant) (outcome trial.Outcome, ok bool) {
	if i := b.indexOfRender(changes); i >= 0 {
		return b.renders[i].outcome, b.renders[i].outcome.Unchecked == nil
	}
	if len(b.renders) >= maxRenders || b.err != nil {
		return trial.Outcome{}, false
	}
	rendered, err := b.subject.RenderVariant(b.ctx, changes)
	if err != nil {
		b.err = err
		return trial.Outcome{}, false
	}
	outcome = b.subject.Measure(rendered)
	b.renders = append(b.renders, measuredVariant{changes, outcome})
	return outcome, outcome.Unchecked == nil
}

// indexOfRender returns the position in b.renders of the render with the given changes, or -1.
func (b *bisection) indexOfRender(changes variant.Variant) int {
	return slices.IndexFunc(b.renders, func(earlier measuredVariant) bool { return reflect.DeepEqual(earlier.changes, changes) })
}

// cause is the input that a finding comes from. The zero value means that none was found.
type cause struct {
	// key is the key in the chart's values. It is nil for a Kustomize patch.
	key nested.Path
	// location is empty for a key that was set by a command-line flag.
	location manifest.Location
	// without is the app as it renders without this input.
	without trial.Outcome
	// isHalfRemoved is set when that render left out only half of the key's entries.
	isHalfRemoved bool
}

// effect is what leaving some inputs out shows about them.
type effect int

const (
	// inconclusive means that the app does not render without the inputs, or lacks the object for a reason that may have nothing to do with the finding.
	inconclusive effect = iota
	// unrelated means that the finding stays about the same.
	unrelated
	// contributes means that the finding is gone, or much smaller.
	contributes
)

// probe is the search for the cause of one finding.
type probe struct {
	*bisection
	finding manifest.Result
	// objectSize is the length of the JSON of the object that has the finding.
	objectSize int
}

// findCause searches the user's values and the patches, and then the chart's default values. It narrows a key down as far as it can.
func (b *bisection) findCause(finding manifest.Result, objectSize int) (cause, error) {
	p := probe{b, finding, objectSize}
	patches := b.locator.inputs.Patches
	candidates := p.childrenOf(nil, b.locator.values)
	for i, patch := range patches {
		candidates = append(candidates, candidate{patchIndex: i, size: len(patch.Text)})
	}
	found, without := p.bisect(likeliestFirst(candidates))
	switch {
	case found == nil:
		inDefaults := p.findInDefaults()
		return inDefaults, b.err
	case found.isPatch():
		return cause{location: patches[found.patchIndex].Location, without: without}, b.err
	}
	for {
		child, withoutChild := p.narrow(*found, without)
		if child == nil {
			return cause{key: found.key, location: b.locator.valuesKey(found.key), without: without}, b.err
		}
		found, without = child, withoutChild
	}
}

// narrow looks for the cause among the entries of a key that contributes. It returns nil if the key as a whole is the better answer.
// It takes the outcome without the key, and returns the outcome without the entry.
func (p probe) narrow(parent candidate, without trial.Outcome) (*candidate, trial.Outcome) {
	children := likeliestFirst(p.childrenOf(parent.key, parent.value))
	if len(children) == 0 {
		return nil, without
	}
	_, isList := parent.value.([]any)
	isOnlyMention := children[0].mentionsFinding && (len(children) == 1 || !children[1].mentionsFinding)
	isEvenlySpread := children[0].size*2 < parent.size
	switch {
	case len(children) == 1 && !isList, isOnlyMention:
		return &children[0], without
	case isList, isEvenlySpread && len(children) > manyEntries:
		// The cost comes from the number of entries, and not from any one of them.
		return nil, without
	case isEvenlySpread && parent.size*4 >= p.objectSize:
		// The cost comes from the size of the whole map. A search would blame an entry such as "enabled", which only hides the rest.
		return nil, without
	}
	return p.bisect(children)
}

// bisect finds one candidate that contributes, by leaving out half of them at a time, and returns it with the outcome without it.
// The candidates come likeliest first. If the first stands out, it is tried alone.
func (p probe) bisect(candidates []candidate) (*candidate, trial.Outcome) {
	if len(candidates) == 0 {
		return nil, trial.Outcome{}
	}
	if len(candidates) == 1 {
		return p.testAlone(candidates[0])
	}
	middle := (len(candidates) + 1) / 2
	if candidates[0].mentionsFinding || candidates[0].size*2 >= totalSize(candidates) {
		middle = 1
	}
	if middle > 1 {
		// One render can rule out all of the candidates.
		if result, without := p.leaveOut(candidates); result == unrelated {
			return nil, without
		}
	}
	if found, without := p.bisect(candidates[:middle]); found != nil {
		return found, without
	}
	return p.bisect(candidates[middle:])
}

// testAlone is bisect for a single candidate.
func (p probe) testAlone(only candidate) (*candidate, trial.Outcome) {
	result, without := p.leaveOut([]candidate{only})
	_, isMap := only.value.(map[string]any)
	switch {
	case result == contributes:
		return &only, without
	case result == inconclusive && isMap:
		// The chart needs the map, but may render without some of its entries.
		return p.bisect(likeliestFirst(p.childrenOf(only.key, only.value)))
	default:
		return nil, without
	}
}

// leaveOut renders the app without the candidates, and says what that does to the finding.
func (p probe) leaveOut(candidates []candidate) (effect, trial.Outcome) {
	var changes variant.Variant
	for _, c := range candidates {
		if c.isPatch() {
			changes.WithoutPatches = append(changes.WithoutPatches, c.patchIndex)
		} else {
			changes.WithoutValues = append(changes.WithoutValues, c.key)
		}
	}
	without, ok := p.measure(changes)
	if !ok {
		return inconclusive, without
	}
	after, exists := without.After(p.finding)
	isMentioned := slices.ContainsFunc(candidates, func(c candidate) bool { return c.mentionsFinding })
	isLargeEnough := p.finding.Unit == manifest.Bytes && totalSize(candidates)*4 >= p.objectSize
	switch {
	case !exists && (isMentioned || isLargeEnough):
		return contributes, without
	case !exists:
		// The candidates may only switch the object on.
		return inconclusive, without
	case p.isAboutPortOrName():
		if after.Severity == manifest.OK {
			return contributes, without
		}
	case p.shareSaved(after) >= 0.5, p.shareSaved(after) >= 0.2 && after.Severity != p.finding.Severity:
		return contributes, without
	}
	return unrelated, without
}

// isAboutPortOrName reports whether the finding is about one port number or one name, which is right or wrong, and not about an amount.
func (p probe) isAboutPortOrName() bool {
	return p.finding.Unit == manifest.Port || p.finding.Unit == manifest.Characters
}

// shareSaved returns the fraction of the finding's figure that is gone in a later result, under the same write method.
func (p probe) shareSaved(after manifest.Result) float64 {
	after.Method, after.Depends = p.finding.DecidingMethod(), nil
	return 1 - float64(after.DecidingFigure())/float64(p.finding.DecidingFigure())
}
