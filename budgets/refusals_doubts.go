package budgets

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubeheft/kubeheft/budgets/internal/apiserver"
	"github.com/kubeheft/kubeheft/internal/content/nested"
	"github.com/kubeheft/kubeheft/internal/content/placeholder"
	"github.com/kubeheft/kubeheft/manifest"
)

// refusalAssessor decides which of an object's refusals the real deploy is sure to get.
type refusalAssessor struct {
	write *Write
	// longNames are the strings that are reported for their length.
	longNames []Name
	// nearestFields has the suggestion for each unknown field, by its path.
	nearestFields map[string]string
	// hasUnknownField is set when the server may know a field that validation has not seen here.
	hasUnknownField bool
	// looksLikePatch is set when the object lacks so much that it can only be meant to change one that exists.
	looksLikePatch bool
	// markersByPath caches markersAt, since thousands of refusals can have the same related field.
	markersByPath map[string]markers
}

func newRefusalAssessor(w *Write, all []apiserver.Refusal) *refusalAssessor {
	a := &refusalAssessor{write: w, longNames: LongNames(w), nearestFields: map[string]string{}, markersByPath: map[string]markers{}}
	if own, isLimited := OwnName(w); isLimited && len(own.Value) > own.ServerLimit() {
		a.longNames = append(a.longNames, own)
	}
	var missing []string
	for _, refusal := range all {
		switch {
		case refusal.Problem == apiserver.UnknownField:
			a.hasUnknownField = true
			if refusal.NearestField != "" {
				a.nearestFields[refusal.Path.String()] = refusal.NearestField
			}
		case refusal.Problem == apiserver.MissingField && len(refusal.Path) > 0:
			missing = append(missing, refusal.Path[len(refusal.Path)-1])
		}
	}
	lacksSpec := w.request.Object["spec"] == nil && slices.ContainsFunc(all, func(refusal apiserver.Refusal) bool {
		return refusal.Stage == apiserver.Validation && len(refusal.Path) > 0 && refusal.Path[0] == "spec"
	})
	a.looksLikePatch = lacksSpec || slices.Contains(missing, "selector") && (slices.Contains(missing, "containers") || slices.Contains(missing, "image"))
	return a
}

// isLeftOut reports whether a refusal is another limit's, is about a value that is not the real one, or is about a field
// that the cluster is old enough to know.
func (a *refusalAssessor) isLeftOut(refusal apiserver.Refusal) bool {
	isTooLong := refusal.Problem == apiserver.InvalidValue && slices.ContainsFunc(a.longNames, func(name Name) bool { return strings.Contains(refusal.Value, name.Value) })
	lastMinor, isDropped := a.lastMinorWith(refusal)
	return isTooLong || a.markersOf(refusal).hasUnknownValue || isDropped && minorOf(a.write.cluster.KubeVersion) <= lastMinor
}

func (a *refusalAssessor) hasPlaceholder(refusal apiserver.Refusal) bool {
	return a.markersOf(refusal).hasVariable
}

// doubt says why the deploy may succeed in spite of a refusal, or returns "".
func (a *refusalAssessor) doubt(refusal apiserver.Refusal) string {
	w := a.write
	_, isCustom := w.Outline().(*unstructured.Unstructured)
	clusterMinor, libraryMinor := minorOf(w.cluster.KubeVersion), minorOf(manifest.DefaultCluster().KubeVersion)
	isValidation := refusal.Stage == apiserver.Validation && len(refusal.Path) > 0 && refusal.Path[0] != "metadata"
	mayBeNewer := refusal.Problem == apiserver.UnknownField || refusal.Problem == apiserver.UnsupportedValue || isValidation && a.hasUnknownField
	isIncomplete := isValidation && (refusal.Problem == apiserver.MissingField || refusal.Problem == apiserver.UnmatchedReference || refusal.Path.Get(w.request.Object) == nil)
	lastMinor, isDropped := a.lastMinorWith(refusal)
	const statefulSetPodsSince = 34

	switch {
	case !w.Lasting:
		return "It is a hook that no install or upgrade runs."
	case w.Estimate != "":
		return "The real object may differ: " + w.Estimate + "."
	case refusal.Doubt != "":
		return refusal.Doubt
	case isDropped:
		return fmt.Sprintf("Kubernetes had this field up to 1.%d.", lastMinor)
	case mayBeNewer && !isCustom && clusterMinor > libraryMinor:
		return fmt.Sprintf("The cluster is newer than Kubernetes 1.%d, the last that this kubeheft knows, and may take it.", libraryMinor)
	case mayBeNewer && !isCustom && strings.Contains(w.request.GroupVersionKind().Version, "alpha"):
		return "The fields of an alpha API change from one release of Kubernetes to the next."
	case isIncomplete && w.Method != manifest.Create && (a.looksLikePatch || w.deployer.MayApplyPartially(w.request)):
		return "It may be meant to change only a part of an object that the cluster has already."
	case refusal.InStatefulSetPod && clusterMinor < statefulSetPodsSince:
		return fmt.Sprintf("Before Kubernetes 1.%d the API server takes the StatefulSet, and refuses each of its pods.", statefulSetPodsSince)
	case refusal.Problem == apiserver.WrongType && w.deployer.RewritesMetadata() && isLabelOrAnnotation(refusal.Path):
		return "Flux rewrites labels and annotations, and may drop or convert this one instead."
	default:
		return ""
	}
}

func isLabelOrAnnotation(path nested.Path) bool {
	return len(path) > 1 && path[0] == "metadata" && (path[1] == "labels" || path[1] == "annotations")
}

// minorOf returns the 34 of 1.34.3. A version that does not parse counts as that of the libraries.
func minorOf(kubeVersion string) uint {
	parsed, err := version.ParseGeneric(kubeVersion)
	if err != nil {
		parsed = version.MustParseGeneric(manifest.DefaultCluster().KubeVersion)
	}
	return parsed.Minor()
}

// droppedFields are the fields of stable kinds that older servers know, and that k8s.io/api no longer has.
var droppedFields = []struct {
	// path matches the kind, a space, and the field's path.
	path *regexp.Regexp
	// lastMinor is the last release of Kubernetes with the field.
	lastMinor uint
}{
	{regexp.MustCompile(`[ .]metadata\.clusterName$`), 24},
	{regexp.MustCompile(`^Service spec\.topologyKeys$`), 21},
	{regexp.MustCompile(`^Service spec\.ipFamily$`), 19},
	{regexp.MustCompile(`^NetworkPolicy status$`), 27},
	{regexp.MustCompile(`[ .]status\.resizeStatus$`), 27},
	{regexp.MustCompile(`[ .]spec\.resources\.claims$`), 28},
	{regexp.MustCompile(`[ .]spec\.resourceClaims\[\d+\]\.source$`), 30},
	{regexp.MustCompile(`[ .]spec\.workloadRef$`), 35},
}

// lastMinorWith reports whether a refusal is of a dropped field, and returns the last release with that field.
func (a *refusalAssessor) lastMinorWith(refusal apiserver.Refusal) (minor uint, isDropped bool) {
	_, isCustom := a.write.Outline().(*unstructured.Unstructured)
	if refusal.Problem != apiserver.UnknownField || isCustom && refusal.Path[0] != "metadata" {
		return 0, false
	}
	for _, field := range droppedFields {
		if field.path.MatchString(a.write.Ref.Kind + " " + refusal.Path.String()) {
			return field.lastMinor, true
		}
	}
	return 0, false
}

// markers say what a part of an object has in place of real values.
type markers struct {
	// hasUnknownValue is for a value that the repository lacks or holds encrypted, and hasVariable for text such as ${NAME}.
	hasUnknownValue, hasVariable bool
}

func markersIn(text string) markers {
	return markers{hasUnknownValue: placeholder.ContainedIn(text) || placeholder.IsEncrypted(text), hasVariable: placeholder.HasVariable(text)}
}

func (m markers) or(other markers) markers {
	return markers{m.hasUnknownValue || other.hasUnknownValue, m.hasVariable || other.hasVariable}
}

// markersOf looks at everything that a refusal is based on: the field's name, its value, and the related field.
func (a *refusalAssessor) markersOf(refusal apiserver.Refusal) markers {
	if refusal.ReadsStandIn {
		found := a.markersAt(nil)
		// With no marker at all, the stand-in is the name that the server generates.
		found.hasUnknownValue = found.hasUnknownValue || !found.hasVariable
		return found
	}
	found := markersIn(refusal.Value)
	if len(refusal.Path) > 0 {
		found = found.or(markersIn(refusal.Path[len(refusal.Path)-1]))
	}
	if _, isCRD := a.write.Outline().(*apiextensionsv1.CustomResourceDefinition); isCRD && slices.Equal(refusal.Path[:min(2, len(refusal.Path))], []string{"spec", "versions"}) {
		// Descriptions and CEL rules are full of text that looks like a variable, such as a < b && c > d.
		text, _ := refusal.Path.Get(a.write.request.Object).(string)
		return found.or(markersIn(strings.ReplaceAll(text, "<", "")))
	}
	switch refusal.Problem {
	case apiserver.UnknownField, apiserver.DuplicateEntry, apiserver.ForbiddenField:
		// The field is refused whatever its value.
		return found
	case apiserver.UnmatchedReference:
		found = found.or(a.markersAt(refusal.Related))
	default:
	}
	return found.or(a.markersAt(refusal.Path))
}

func (a *refusalAssessor) markersAt(path nested.Path) markers {
	found, isCached := a.markersByPath[path.String()]
	if !isCached {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		// What was decoded always encodes.
		_ = encoder.Encode(path.Get(a.write.request.Object))
		found = markersIn(text.String())
		a.markersByPath[path.String()] = found
	}
	return found
}
