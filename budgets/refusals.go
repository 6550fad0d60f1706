package budgets

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeheft/kubeheft/budgets/internal/apiserver"
	"github.com/kubeheft/kubeheft/internal/content/nested"
	"github.com/kubeheft/kubeheft/manifest"
)

// Refusal is a field for which the API server refuses an object.
type Refusal struct {
	// Field has the map keys and list indexes that lead to the field, or to where a missing field belongs.
	Field []string
	// StableField is Field as text, with names in place of indexes where list entries have names. It stays the same when
	// another entry is inserted.
	StableField string
	Problem     Problem
	// Methods are the write methods under which the app's deployer gets the refusal.
	Methods []manifest.Method
	// Message is the server's error, under the object's own method if that is one of Methods. It has no Secret's value
	// in it, and is empty if the error cannot be quoted without one.
	Message string
	// NearestField is the known field that an unknown one is probably a misspelling of, if there is one.
	NearestField string
	// HasPlaceholder is set when the field has text such as ${NAME}, which a later step may replace.
	HasPlaceholder bool
	// Doubt is a sentence that says why else the deploy may succeed after all. It is empty if there is no such reason.
	Doubt string
}

// Problem says what is wrong with a field.
type Problem int

// The problems.
const (
	InvalidValue = Problem(apiserver.InvalidValue)
	WrongType    = Problem(apiserver.WrongType)
	UnknownField = Problem(apiserver.UnknownField)
	MissingField = Problem(apiserver.MissingField)
	// UnsupportedValue is for a value that is not in its enum.
	UnsupportedValue = Problem(apiserver.UnsupportedValue)
	// DuplicateEntry is for a list entry with the key or the name of an earlier one.
	DuplicateEntry = Problem(apiserver.DuplicateEntry)
	// ForbiddenField is for a field that another field, or the write method, rules out.
	ForbiddenField = Problem(apiserver.ForbiddenField)
	// UnmatchedReference is for a field that must agree with another, as a volume mount must with the volumes.
	UnmatchedReference = Problem(apiserver.UnmatchedReference)
)

// Refusals lists the fields for which the API server refuses the object under some write method, each field once. It
// leaves out what LongNames, OwnName and the size limits cover, and values that the repository does not hold.
func Refusals(w *Write) ([]Refusal, error) {
	if w.refusals != nil || w.isEncrypted {
		return w.refusals, nil
	}
	asSent, err := w.received.Refusals()
	if err != nil {
		return nil, err
	}
	w.refusals = w.argoCDRefusals()
	bySchema, all := map[manifest.Method][]apiserver.Refusal{}, asSent
	for _, method := range manifest.Methods() {
		bySchema[method] = w.schemaRefusals(method)
		all = slices.Concat(all, bySchema[method])
	}
	if len(all) == 0 {
		return w.refusals, nil
	}
	w.parseSchemas()
	clientSide, err := w.clientSideRefusals(asSent)
	if err != nil {
		return nil, err
	}

	assessor := newRefusalAssessor(w, all)
	indexByField := map[string]int{}
	// The object's own method comes first, so that its error is the one that is quoted.
	methods := slices.Concat([]manifest.Method{w.Method}, manifest.Methods())
	for _, method := range methods {
		candidates := asSent
		if method == manifest.ClientSide {
			candidates = clientSide
		}
		for _, found := range w.refusedUnder(method, slices.Concat(candidates, bySchema[method])) {
			key := strings.Join(found.Path, "\x00")
			if _, isListed := indexByField[key]; !isListed {
				if assessor.isLeftOut(found) {
					continue
				}
				indexByField[key] = len(w.refusals)
				w.refusals = append(w.refusals, w.describe(found, assessor))
			}
			if refusal := &w.refusals[indexByField[key]]; !slices.Contains(refusal.Methods, method) {
				refusal.Methods = append(refusal.Methods, method)
			}
		}
	}
	for i := range w.refusals {
		refusal := &w.refusals[i]
		refusal.Methods = slices.DeleteFunc(manifest.Methods(), func(method manifest.Method) bool { return !slices.Contains(refusal.Methods, method) })
	}
	return w.refusals, nil
}

// IsRefusedOnlyUnder reports whether a switch to the given method would bring a refusal that the object does not get now.
func IsRefusedOnlyUnder(method manifest.Method, w *Write) bool {
	// An object whose refusals cannot be worked out has none that are known.
	refusals, _ := Refusals(w)
	return slices.ContainsFunc(refusals, func(refusal Refusal) bool {
		return slices.Contains(refusal.Methods, method) && !slices.Contains(refusal.Methods, w.Method)
	})
}

// clientSideRefusals returns the refusals of the request without its null fields, which a client-side apply drops. A null
// can be the whole cause: in a container's limits it is a limit of zero.
func (w *Write) clientSideRefusals(asSent []apiserver.Refusal) ([]apiserver.Refusal, error) {
	if !mayHaveNulls(w.body) {
		return asSent, nil
	}
	if w.receivedWithoutNulls != w.received {
		return w.receivedWithoutNulls.Refusals()
	}
	content := nested.WithoutNulls(w.receivedContent)
	body, err := encode(content)
	if err != nil {
		return nil, err
	}
	received, err := apiserver.Receive(w.kind, content, body)
	if err != nil {
		return nil, err
	}
	return received.Refusals()
}

// refusedUnder selects the refusals that a write by the given method gets, in the order in which the server finds them.
func (w *Write) refusedUnder(method manifest.Method, all []apiserver.Refusal) []apiserver.Refusal {
	isApply := method == manifest.ServerSide
	refused := slices.DeleteFunc(slices.Clone(all), func(refusal apiserver.Refusal) bool {
		switch refusal.Stage {
		case apiserver.Decoding:
			return isApply && refusal.SparesServerSideApply
		case apiserver.StrictDecoding:
			return isApply || !w.deployer.AsksForStrictValidation()
		case apiserver.TypeConversion:
			return !isApply
		default:
			return false
		}
	})
	// Server-side apply runs the type converter before it decodes the merged object.
	rank := func(refusal apiserver.Refusal) int {
		if refusal.Stage == apiserver.TypeConversion {
			return -1
		}
		return int(refusal.Stage)
	}
	slices.SortStableFunc(refused, func(a, b apiserver.Refusal) int { return cmp.Compare(rank(a), rank(b)) })
	return refused
}

func (w *Write) describe(found apiserver.Refusal, assessor *refusalAssessor) Refusal {
	refusal := Refusal{
		Field: found.Path, StableField: stableField(w.request.Object, found.Path), Problem: Problem(found.Problem), Message: found.Message,
		NearestField: assessor.nearestFields[found.Path.String()], HasPlaceholder: assessor.hasPlaceholder(found), Doubt: assessor.doubt(found),
	}
	_, isSecret := w.Outline().(*corev1.Secret)
	if isSecret && !slices.Equal(found.Path[:min(1, len(found.Path))], []string{"metadata"}) || w.deployer.ReadsSecrets() {
		refusal.Message = found.Redacted
	}
	return refusal
}

func stableField(content any, path nested.Path) string {
	var text strings.Builder
	for i, part := range path {
		if _, isList := content.([]any); isList {
			name, _ := nested.Path{part, "name"}.Get(content).(string)
			text.WriteString("[" + cmp.Or(name, part) + "]")
		} else {
			text.WriteString("." + strconv.Quote(part))
		}
		content = path[i : i+1].Get(content)
	}
	return text.String()
}
