package documents

import (
	"fmt"
	"strings"

	kjson "sigs.k8s.io/json"

	"github.com/kubeheft/kubeheft/manifest"
)

// Decode reads an object into a type of its kind. Fields that the type lacks are passed over.
func Decode(object manifest.Object, into any) error {
	if err := kjson.UnmarshalCaseSensitivePreserveInts(object.JSON, into); err != nil {
		return Invalid(object, "%s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// Invalid is an error in an object that declares an app.
func Invalid(object manifest.Object, format string, args ...any) *manifest.Unchecked {
	return &manifest.Unchecked{
		Cause:    manifest.RenderError,
		Location: object.Location,
		Reason:   fmt.Sprintf("%s %s: ", object.Kind, object.Name) + fmt.Sprintf(format, args...),
		Advice:   "Correct the " + object.Kind + ".",
	}
}

// NeedsService is the error for a declaration that only a running service or a plugin can follow.
func NeedsService(object manifest.Object, format string, args ...any) *manifest.Unchecked {
	problem := Invalid(object, format, args...)
	problem.Cause = manifest.Plugin
	problem.Advice = "Accept that under unchecked in .kubeheft.yaml, and pipe its output to `kubeheft check -` if you can."
	return problem
}
