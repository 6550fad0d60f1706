package helm

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/kubeheft/kubeheft/internal/redact"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/files"
)

// addDependencies stands for `helm dependency build`, in memory. What is not
// at hand gets a stand-in, since it is not needed if the values switch it off.
func (l *library) addDependencies(parent *chart.Chart, dependents []string) error {
	from := l.originOf(parent)
	for _, dependency := range parent.Metadata.Dependencies {
		if isVendored(parent, dependency) {
			continue
		}
		subchart, err := l.loadDependency(parent, dependency, append(dependents, from.path))
		if unchecked, ok := errors.AsType[*manifest.Unchecked](err); ok {
			subchart = l.standIn(dependency, unchecked)
		} else if err != nil {
			return err
		}
		parent.AddDependency(subchart)
		if parent.Lock == nil {
			parent.Lock = lockFor(parent.Metadata.Dependencies)
		}
	}
	return nil
}

// isVendored goes by name alone, as action.CheckDependencies does, unless the
// subchart of that name is one that an earlier entry asked for in another version.
func isVendored(parent *chart.Chart, dependency *chart.Dependency) bool {
	return slices.ContainsFunc(parent.Dependencies(), func(subchart *chart.Chart) bool {
		if subchart.Name() != dependency.Name {
			return false
		}
		return chartutil.IsCompatibleRange(dependency.Version, subchart.Metadata.Version) ||
			!slices.ContainsFunc(parent.Metadata.Dependencies, func(other *chart.Dependency) bool {
				return other.Name == subchart.Name() && chartutil.IsCompatibleRange(other.Version, subchart.Metadata.Version)
			})
	})
}

func (l *library) loadDependency(parent *chart.Chart, dependency *chart.Dependency, dependents []string) (*chart.Chart, error) {
	from := l.originOf(parent)
	missing := &manifest.Unchecked{Cause: manifest.RenderError, Location: l.declaration(parent, dependency)}
	source, isLocal := LocalDependency(from.path, dependency)
	switch {
	case dependency.Repository == "" || from.packed && isLocal:
		missing.Reason = fmt.Sprintf("the dependency %s is missing from charts/", dependency.Name)
		missing.Advice = "Put it there, or name its repository."
		return nil, missing
	case !isLocal:
		missing.Cause = manifest.NotCached
		missing.Reason = fmt.Sprintf("the dependency %s %s is not in charts/, and kubeheft does not fetch it from %s",
			dependency.Name, dependency.Version, redact.URL(dependency.Repository))
		missing.Advice = fmt.Sprintf("Run `helm dependency build %s` first.", from.path)
		return nil, missing
	case slices.Contains(dependents, source):
		missing.Reason = "the charts depend on each other: " + strings.Join(append(dependents, source), " → ")
		missing.Advice = "Remove one of the dependencies."
		return nil, missing
	}

	subchart, err := l.load(source, dependents)
	if unreadable, ok := errors.AsType[*files.Error](err); ok {
		missing.Reason = fmt.Sprintf("the dependency %s is missing: %v", dependency.Name, unreadable)
		missing.Advice = "Correct its file:// path."
		return nil, missing
	}
	if err == nil && (subchart.Name() != dependency.Name || !chartutil.IsCompatibleRange(versionOf(dependency), subchart.Metadata.Version)) {
		missing.Reason = fmt.Sprintf("the dependency is %s %s, and %s holds %s %s",
			dependency.Name, dependency.Version, source, subchart.Name(), subchart.Metadata.Version)
		missing.Advice = "Make the two agree."
		return nil, missing
	}
	return subchart, err
}

func versionOf(dependency *chart.Dependency) string {
	if dependency.Version == "" {
		return ">=0.0.0-0"
	}
	return dependency.Version
}

// LocalDependency returns the path of a file:// dependency of the chart in dir.
func LocalDependency(dir string, dependency *chart.Dependency) (string, bool) {
	target, isLocal := strings.CutPrefix(dependency.Repository, "file://")
	if path.IsAbs(target) {
		return path.Clean(target), isLocal
	}
	return path.Join(dir, target), isLocal
}

func (l *library) standIn(dependency *chart.Dependency, reason *manifest.Unchecked) *chart.Chart {
	const version = "0.0.0"
	marker := &chart.File{}
	l.absent[marker] = reason
	// Helm applies a condition only to a subchart whose version is the one asked for.
	dependency.Version = version
	return &chart.Chart{Raw: []*chart.File{marker}, Metadata: &chart.Metadata{Name: dependency.Name, Version: version}}
}

// firstAbsent finds a stand-in that is left once the values have switched subcharts off.
func (l *library) firstAbsent(c *chart.Chart) error {
	if reason, isAbsent := l.absent[c.Raw[0]]; isAbsent {
		return reason
	}
	for _, subchart := range c.Dependencies() {
		if err := l.firstAbsent(subchart); err != nil {
			return err
		}
	}
	return nil
}

// declaration finds the line that lists a dependency.
func (l *library) declaration(parent *chart.Chart, dependency *chart.Dependency) manifest.Location {
	entry := regexp.MustCompile(`(?m)^[ \t-]+name:\s*["']?` + regexp.QuoteMeta(dependency.Name) + `["']?\s*(#.*)?$`)
	for _, file := range parent.Raw {
		if file.Name != ChartFile && file.Name != "requirements.yaml" {
			continue
		}
		if at := entry.FindIndex(file.Data); at != nil {
			return l.originOf(parent).locate(file.Name, 1+bytes.Count(file.Data[:at[0]], []byte("\n")))
		}
	}
	return l.originOf(parent).locate(ChartFile, 0)
}

// lockFor stands for the Chart.lock that building dependencies leaves behind, which the release holds.
func lockFor(dependencies []*chart.Dependency) *chart.Lock {
	lock := &chart.Lock{Generated: installTime, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(nil))}
	for _, dependency := range dependencies {
		lock.Dependencies = append(lock.Dependencies,
			&chart.Dependency{Name: dependency.Name, Version: dependency.Version, Repository: dependency.Repository})
	}
	return lock
}
