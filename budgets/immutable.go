package budgets

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubeheft/kubeheft/budgets/internal/apiserver"
	"github.com/kubeheft/kubeheft/budgets/internal/immutable"
	"github.com/kubeheft/kubeheft/internal/content/nested"
	"github.com/kubeheft/kubeheft/internal/content/placeholder"
	"github.com/kubeheft/kubeheft/manifest"
)

// RefusedChange is a field that the API server does not let an update change.
type RefusedChange struct {
	// Field and StableField are as in a Refusal.
	Field       []string
	StableField string
	Kind        ChangeKind
	// Before and After are the field's two values as text. Each is empty unless it is short, and cannot be a secret.
	Before, After string
	// Message is the server's error, without the values.
	Message string
	// Doubt is a sentence that says why the deploy may succeed after all. It is empty if there is no such reason.
	Doubt string
}

// ChangeKind says what an update does to a field.
type ChangeKind int

// The kinds of change.
const (
	Modified ChangeKind = iota
	Added
	Removed
	// LostByReplace is for a field that the cluster has filled in, and that a PUT of the manifest would clear.
	LostByReplace
	// BreaksRule is for a field whose change one of its CRD's transition rules refuses.
	BreaksRule
)

// RefusedChanges lists the changes for which the API server refuses the update. It lists none if the deployer then
// makes the object anew, and none that is due to a value which the repository does not hold.
func RefusedChanges(u *Update) ([]RefusedChange, error) {
	next := u.Next
	// The server stops at a value of the wrong type, and the decoded object lacks that value.
	if u.RecreatesIfInvalid || len(u.Live.received.WrongTypePaths)+len(next.received.WrongTypePaths) > 0 {
		return nil, nil
	}
	isRBAC := next.request.GroupVersionKind().Group == rbacv1.GroupName
	reconciles, isKnown := next.deployer.ReconcilesRBAC(next.Method)
	if isRBAC && reconciles {
		return nil, nil
	}
	live, merged, err := u.Objects()
	if err != nil {
		return nil, err
	}
	var refused []RefusedChange
	isPut := next.Method == manifest.Create && next.deployer.Replaces()
	for _, change := range immutable.Changes(immutable.Update{Live: live, Merged: merged, Replaces: isPut}) {
		if isRBAC && !isKnown {
			change.Doubt = "Before 3.4, Argo CD makes the binding anew under every write method. Set argocd.version in .kubeheft.yaml to settle that."
		}
		refused = u.appendChange(refused, change, kindOf(change))
	}
	for _, broken := range brokenTransitionRules(next.installedCRDs, live, merged) {
		refused = u.appendChange(refused, immutable.Change{Path: broken.Path, Message: broken.Message}, BreaksRule)
	}
	return refused, nil
}

// brokenTransitionRules returns what all the CRDs that may be in the cluster refuse in the update of a custom resource.
func brokenTransitionRules(crds []*apiserver.CRD, live, merged runtime.Object) []apiserver.Refusal {
	before, wasCustom := live.(*unstructured.Unstructured)
	after, isCustom := merged.(*unstructured.Unstructured)
	if !wasCustom || !isCustom || len(crds) == 0 {
		return nil
	}
	verdict := apiserver.CustomVerdict{Refusals: crds[0].ValidateTransition(before, after)}
	for _, other := range crds[1:] {
		verdict = commonVerdict(verdict, apiserver.CustomVerdict{Refusals: other.ValidateTransition(before, after)})
	}
	return verdict.Refusals
}

func kindOf(change immutable.Change) ChangeKind {
	switch {
	case change.IsLostByReplace:
		return LostByReplace
	case change.Before == nil:
		return Added
	case change.After == nil:
		return Removed
	default:
		return Modified
	}
}

func (u *Update) appendChange(refused []RefusedChange, change immutable.Change, kind ChangeKind) []RefusedChange {
	path := u.Next.writtenPath(change.Path)
	// The manifests have a placeholder as it is written, also where the decoded objects have it as bytes.
	before, after := textsOf(u.Live.writtenPath(change.Path).Get(u.Live.request.Object)), textsOf(path.Get(u.Next.request.Object))
	if len(path) > 0 {
		after = append(after, path[len(path)-1])
	}
	if slices.ContainsFunc(slices.Concat(before, after), func(text string) bool { return markersIn(text).hasUnknownValue }) {
		return refused
	}
	found := RefusedChange{Field: path, StableField: stableField(u.Next.request.Object, path), Kind: kind, Message: change.Message, Doubt: change.Doubt}
	if kind != BreaksRule && !u.mayBeSecret(path) {
		found.Before, found.After = shortText(change.Before), shortText(change.After)
	}
	switch {
	case u.Live.Estimate != "":
		found.Doubt = "The live object may differ: " + u.Live.Estimate + "."
	case u.Next.Estimate != "":
		found.Doubt = "The real object may differ: " + u.Next.Estimate + "."
	case !slices.Equal(variablesIn(before), variablesIn(after)):
		found.Doubt = "It looks like a placeholder, which a later step may replace."
	case u.Next.deployer.MayKeepLiveFields(u.Next.Ref.Kind):
		found.Doubt = "The Application respects its ignoreDifferences for this kind, so Argo CD may send the live value."
	}
	return append(refused, found)
}

// writtenPath returns the path at which the request has a field of the decoded object.
func (w *Write) writtenPath(path nested.Path) nested.Path {
	if _, isSecret := w.Outline().(*corev1.Secret); isSecret && len(path) == 2 && path[0] == "data" {
		if inStringData := (nested.Path{"stringData", path[1]}); inStringData.Get(w.request.Object) != nil {
			return inStringData
		}
	}
	return path
}

// freeTextFields are the fields that hold whatever their author likes, which may be a password.
var freeTextFields = []string{"data", "stringData", "binaryData", "env", "args", "command", "httpHeaders", "annotations", "parameters", "volumeAttributes", "options"}

func (u *Update) mayBeSecret(path nested.Path) bool {
	return u.Live.deployer.ReadsSecrets() || u.Next.deployer.ReadsSecrets() || u.Live.isEncrypted || u.Next.isEncrypted ||
		slices.ContainsFunc(path, func(part string) bool { return slices.Contains(freeTextFields, part) })
}

// shortText writes a single value as JSON. It returns "" for a long one, and for a list, a map or a struct.
func shortText(value any) string {
	const maxLength = 100
	if quantity, isQuantity := value.(resource.Quantity); isQuantity {
		return quantity.String()
	}
	switch reflect.ValueOf(value).Kind() {
	case reflect.String, reflect.Bool, reflect.Int32, reflect.Int64:
		// These always encode.
		if encoded, _ := json.Marshal(value); len(encoded) <= maxLength {
			return string(encoded)
		}
	default:
	}
	return ""
}

// textsOf returns the strings in a part of a manifest, in a fixed order.
func textsOf(value any) []string {
	var texts []string
	switch value := value.(type) {
	case string:
		texts = append(texts, value)
	case []any:
		for _, item := range value {
			texts = append(texts, textsOf(item)...)
		}
	case map[string]any:
		for key, item := range value {
			texts = append(append(texts, key), textsOf(item)...)
		}
	}
	slices.Sort(texts)
	return texts
}

// variablesIn returns the words that a later step may replace. Two values with the same such words differ whatever replaces them.
func variablesIn(texts []string) []string {
	var variables []string
	for _, text := range texts {
		if words := strings.Fields(text); placeholder.HasVariable(text) {
			for i, word := range words {
				if placeholder.HasVariable(word) {
					variables = append(variables, word)
				}
				// The name in {{ name }} is a word of its own.
				if strings.HasSuffix(word, "{{") && i+1 < len(words) {
					variables = append(variables, words[i+1])
				}
			}
		}
	}
	return variables
}
