package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeheft/kubeheft/manifest"
)

// groupBy gathers the items that have the same key. Groups, and the items in each, keep their order.
func groupBy[T any, K comparable](items []T, keyOf func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		at, exists := index[key]
		if !exists {
			at, index[key] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// mergeBy joins the groups that have the same key.
func mergeBy[T any, K comparable](groups [][]T, keyOf func([]T) K) [][]T {
	var merged [][]T
	for _, alike := range groupBy(groups, keyOf) {
		merged = append(merged, slices.Concat(alike...))
	}
	return merged
}

func largestFirst[T any](groups [][]T) [][]T {
	slices.SortStableFunc(groups, func(a, b []T) int { return len(b) - len(a) })
	return groups
}

// place is a key that groups one rule's results from the same file and line. It ignores the app, and the object's name and namespace.
type place struct {
	identity            manifest.Identity
	location            manifest.Location
	severity            manifest.Severity
	isInherited, budget bool
	limit               int64
	methods, template   string
}

func placeOf(r manifest.Result) place {
	key := place{
		identity: r.Identity(), location: r.Location, severity: r.Severity, isInherited: r.Inherited, budget: r.Budget, limit: r.Limit,
		methods: fmt.Sprint(r.Method, r.Depends, r.RefusedBy), template: r.RenderedFrom.File,
	}
	if r.Location.File != "" && !r.IsClusterTotal() {
		key.identity.App, key.identity.Namespace, key.identity.Name = "", "", ""
	}
	return key
}

// sameObjectOf is placeOf with the object's name, so it groups the results about one object that several apps deploy.
func sameObjectOf(r manifest.Result) place {
	key := placeOf(r)
	key.identity.Name, key.template = r.Identity().Name, ""
	return key
}

// sameCause is equal for the results that one edit would mend, though a name prefix or a loop in a template has given their objects different names.
// The place is not enough, since a result from a template has no line number and one template may hold unrelated objects.
type sameCause struct {
	place
	// evidence is what else two results must share, such as the message or the largest part.
	evidence string
}

func sameCauseOf(r manifest.Result) sameCause {
	key := sameCause{place: placeOf(r)}
	switch {
	case r.Violation && r.Field != nil && r.Location.Line > 0:
		// The line is that of the wrong field.
	case r.Violation:
		// The server quotes a name that it refuses.
		key.evidence = fmt.Sprintln(r.Summary, r.Detail, strings.ReplaceAll(r.Refusal, strconv.Quote(r.Identity().Name), ""))
	case r.Unit == manifest.Characters:
		// The identity's aspect already says which name or string is too long.
	case len(r.Contributors) > 0:
		// An overlay may add to an object, and its largest part is still the base's.
		part := r.Contributors[0]
		if entries := largestEntries(part, totalOf(r.Contributors)); len(entries) > 0 {
			part = entries[0]
		}
		key.evidence = fmt.Sprintln(part.Path, part.Location, amount(part.Amount, r.Unit))
	default:
		// Sizes are rounded, since a longer name adds a few bytes.
		key.evidence = amount(r.DecidingFigure(), r.Unit)
	}
	return key
}

// finding is what a report tells as one problem.
type finding struct {
	// results mostly has one entry. The exceptions are the results of the same apps that depend on which deployer is used,
	// and one rule's results for the ports of one Service.
	results []manifest.Result
	// repeats has, for each of the results, the others that have the same cause.
	repeats [][]manifest.Result
	// worst is the worst of results and repeats. Findings are sorted by it.
	worst manifest.Result
}

// findingsOf lists the findings of one severity. Unless all is set, the results that have the same cause are folded into one.
func findingsOf(results []manifest.Result, severity manifest.Severity, all bool) []finding {
	type key struct {
		apps, service string
		alone         *manifest.Result
	}
	results = slices.DeleteFunc(slices.Clone(results), func(r manifest.Result) bool { return r.Severity != severity })
	var findings []finding
	for _, causes := range groupBy(foldByResult(results, all, itself), func(alike []manifest.Result) key {
		r := &alike[0]
		apps := fmt.Sprintf("%q", slices.Sorted(slices.Values(append(otherApps(*r, alike[1:]), r.App))))
		switch {
		case len(r.Depends) > 0:
			return key{apps: apps}
		case r.Unit == manifest.Port:
			return key{apps: apps, service: fmt.Sprintln(r.Rule, r.Object, r.Phase, otherObjects(*r, alike[1:]))}
		default:
			return key{alone: r}
		}
	}) {
		f := finding{worst: slices.MinFunc(slices.Concat(causes...), worseFirst)}
		for _, alike := range causes {
			f.results, f.repeats = append(f.results, alike[0]), append(f.repeats, alike[1:])
		}
		findings = append(findings, f)
	}
	return findings
}

// foldResults gathers the results that have the same cause, with the worst group first, and the largest figure first in each.
func foldResults(results []manifest.Result, all bool) [][]manifest.Result {
	groups := foldByResult(results, all, itself)
	slices.SortStableFunc(groups, worseGroupFirst)
	return groups
}

func itself(r manifest.Result) manifest.Result { return r }

// foldByResult gathers the items whose results have the same cause. The groups keep their order.
func foldByResult[T any](items []T, all bool, resultOf func(T) manifest.Result) [][]T {
	sorted := func(groups [][]T) [][]T {
		for _, alike := range groups {
			slices.SortStableFunc(alike, func(a, b T) int { return largerFigureFirst(resultOf(a), resultOf(b)) })
		}
		return groups
	}
	copies := sorted(foldUnless(all, items, func(item T) place { return sameObjectOf(resultOf(item)) }))
	if all {
		return copies
	}
	return sorted(mergeBy(copies, func(alike []T) sameCause { return sameCauseOf(resultOf(alike[0])) }))
}

// foldUnless is groupBy or, if all is set, gives each item a group of its own.
func foldUnless[T any, K comparable](all bool, items []T, keyOf func(T) K) [][]T {
	if all {
		return slices.Collect(slices.Chunk(items, 1))
	}
	return groupBy(items, keyOf)
}

func largerFigureFirst(a, b manifest.Result) int {
	return cmp.Compare(b.DecidingFigure(), a.DecidingFigure())
}

// otherApps lists the apps of the repeats of a result, without the result's own.
func otherApps(r manifest.Result, repeats []manifest.Result) []string {
	var apps []string
	for _, repeat := range repeats {
		if repeat.App != r.App {
			apps = append(apps, repeat.App)
		}
	}
	slices.Sort(apps)
	return slices.Compact(apps)
}

// otherObjects lists the objects of the repeats of a result that are not the result's own object, or its copy in another app.
func otherObjects(r manifest.Result, repeats []manifest.Result) []string {
	var objects []string
	for _, repeat := range repeats {
		if repeat.Identity().Name != r.Identity().Name || repeat.App == r.App && objectOf(repeat) != objectOf(r) {
			objects = append(objects, objectOf(repeat))
		}
	}
	slices.Sort(objects)
	return slices.Compact(objects)
}
