package flux

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"

	"github.com/kubeheft/kubeheft/internal/content/codec"
	"github.com/kubeheft/kubeheft/internal/content/placeholder"
	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/documents"
)

// substitution holds the variables of a Kustomization's postBuild.
type substitution struct {
	variables map[string]string
	// missingObjects names the ConfigMaps and Secrets that are required and not in the repository.
	missingObjects []string
}

var (
	variableName         = regexp.MustCompile(`^[_A-Za-z]\w*$`)
	substitutionDisabled = regexp.MustCompile(`"kustomize\.toolkit\.fluxcd\.io/substitute": ?"disabled"`)
)

// isSubstituted reports whether an object has not opted out of substitution. Only its own metadata counts, and not a template's.
func isSubstituted(object manifest.Object) bool {
	if !substitutionDisabled.Match(object.JSON) {
		return true
	}
	var content struct {
		Metadata json.RawMessage `json:"metadata"`
	}
	// A rendered object is valid JSON.
	_ = documents.Decode(object, &content)
	return !substitutionDisabled.Match(content.Metadata)
}

// substitute applies a Kustomization's postBuild to its objects. An object with a variable of unknown value is marked as an estimate.
func (r *renderer) substitute(k kustomization, objects []manifest.Object) ([]manifest.Object, error) {
	s := substitution{variables: map[string]string{}}
	hasUnreadSource := false
	for _, from := range k.Spec.PostBuild.SubstituteFrom {
		object, isFound := r.findInput(reference{Kind: from.Kind, Name: from.Name}, r.app.Declaration.Namespace)
		if isFound {
			maps.Copy(s.variables, documents.Data(object))
			continue
		}
		hasUnreadSource = true
		if !from.Optional {
			s.missingObjects = append(s.missingObjects, from.Kind+" "+from.Name)
		}
	}
	maps.Copy(s.variables, k.Spec.PostBuild.Substitute)
	if len(s.variables) == 0 && !hasUnreadSource && k.Spec.PostBuild.SubstituteStrategy != "Always" {
		return objects, nil
	}
	for _, name := range slices.Sorted(maps.Keys(s.variables)) {
		if !variableName.MatchString(name) && slices.ContainsFunc(objects, isSubstituted) {
			problem := documents.Invalid(*r.app.Declaration, "postBuild substitution fails: %q is not a valid name for a variable", name)
			problem.Advice = "Rename or remove the key. A name has only letters, digits and _, and does not start with a digit."
			return nil, problem
		}
	}

	s.resolveOwnVariables(*r.app.Declaration, k.Spec.PostBuild.Substitute, objects)

	unknowns := map[string]bool{}
	for i, object := range objects {
		if !bytes.Contains(object.JSON, []byte("$")) || !isSubstituted(object) {
			continue
		}
		substituted, guessed, err := s.apply(object)
		if err != nil {
			return nil, err
		}
		objects[i] = substituted
		if len(guessed) > 0 {
			objects[i].Estimate = s.describeUnknown(guessed)
			maps.Copy(unknowns, guessed)
		}
	}
	if len(unknowns) > 0 {
		r.tree.AddNoteOn("unknown variables", s.describeUnknown(unknowns)+", so the objects with them are estimates")
	}
	return objects, nil
}

// resolveOwnVariables handles a Kustomization that applies itself, as a cluster's root does. Flux substitutes the variables in that object
// too, so after a few reconciliations a variable such as FULL: ${ENV}-00 holds no other variable. declared is its postBuild.substitute.
func (s substitution) resolveOwnVariables(declaration manifest.Object, declared map[string]string, objects []manifest.Object) {
	at := slices.IndexFunc(objects, func(object manifest.Object) bool {
		return object.Kind == declaration.Kind && object.Name == declaration.Name && object.Namespace == declaration.Namespace
	})
	if at < 0 || !isSubstituted(objects[at]) {
		return
	}
	unresolved := slices.DeleteFunc(slices.Collect(maps.Keys(declared)), func(name string) bool { return !strings.Contains(declared[name], "$") })
	// Each round resolves one more link of a chain of variables.
	const maxChain = 8
	for range min(len(unresolved), maxChain) {
		var live kustomization
		// An error is reported when all the objects are substituted.
		if applied, _, err := s.apply(objects[at]); err != nil || documents.Decode(applied, &live) != nil {
			return
		}
		for _, name := range unresolved {
			if value, isSet := live.Spec.PostBuild.Substitute[name]; isSet {
				s.variables[name] = value
			}
		}
	}
}

// describeUnknown tells the user which variables have no known value.
func (s substitution) describeUnknown(names map[string]bool) string {
	text := "the repository holds no readable value for " + humanize.List(slices.Sorted(maps.Keys(names)), "or")
	if len(s.missingObjects) > 0 {
		text += fmt.Sprintf(" (it lacks the %s)", humanize.List(s.missingObjects, "and the"))
	}
	return text
}

// unsetVariable finds the variable's name in envsubst's error, which is only text.
var unsetVariable = regexp.MustCompile(`variable not set.*"([^"]+)"`)

// apply substitutes the variables in an object's YAML, as Flux does. A variable that has no value and no default
// gets the placeholder. It also returns the names of the variables whose real values are not known.
func (s substitution) apply(object manifest.Object) (manifest.Object, map[string]bool, error) {
	text, err := codec.JSONToYAML(object.JSON)
	if err != nil {
		return object, nil, err
	}
	guessed, unset := map[string]bool{}, map[string]bool{}
	lookUp := func(name string) (string, bool) {
		value, isSet := s.variables[name]
		if unset[name] {
			value, isSet = placeholder.Value, true
		}
		// A default is only a guess too, if a missing ConfigMap or Secret may set the variable.
		if placeholder.ContainedIn(value) || !isSet && len(s.missingObjects) > 0 {
			guessed[name] = true
		}
		return strings.ReplaceAll(value, "\n", ""), isSet
	}
	// The library stops at the first variable that is unset and has no default, so evaluate again for each.
	substituted, err := envsubst.Eval(string(text), lookUp)
	for err != nil {
		match := unsetVariable.FindStringSubmatch(err.Error())
		if match == nil || unset[match[1]] {
			return object, nil, failedSubstitution(object, err.Error())
		}
		unset[match[1]] = true
		substituted, err = envsubst.Eval(string(text), lookUp)
	}

	parsed, err := documents.Objects(object.Location.File, []byte(substituted))
	if err != nil || len(parsed) != 1 {
		return object, nil, failedSubstitution(object, "it is no longer a valid object")
	}
	parsed[0].Location = object.Location
	return parsed[0], guessed, nil
}

func failedSubstitution(object manifest.Object, problem string) error {
	failure := documents.Invalid(object, "postBuild substitution fails: %s", problem)
	failure.Advice = "Write $${…} for what is not Flux's, or annotate the object with kustomize.toolkit.fluxcd.io/substitute: disabled."
	return failure
}
