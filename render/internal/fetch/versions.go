package fetch

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

var errNoSuchVersion = errors.New("there is no such version")

// isExact reports whether a version names one release, and is no range.
func isExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil
}

// choose picks as Helm does: the version that is spelt as wanted, or else the highest in that range.
func choose(wanted string, versions []string) (string, error) {
	if slices.Contains(versions, wanted) {
		return wanted, nil
	}
	constraint, err := semver.NewConstraint(cmp.Or(wanted, "*"))
	if err != nil {
		return "", errNoSuchVersion
	}
	var highest *semver.Version
	for _, text := range versions {
		if version, err := semver.NewVersion(text); err == nil && constraint.Check(version) && (highest == nil || version.GreaterThan(highest)) {
			highest = version
		}
	}
	if highest == nil {
		return "", errNoSuchVersion
	}
	return highest.Original(), nil
}
