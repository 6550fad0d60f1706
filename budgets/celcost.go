package budgets

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubeheft/kubeheft/budgets/internal/apiserver"
	"github.com/kubeheft/kubeheft/internal/content/nested"
	"github.com/kubeheft/kubeheft/manifest"
)

// The API server's budgets for the estimated cost of one CEL expression of a CRD, and of all in one version's schema.
const (
	RuleCostLimit   = apiserver.RuleCostLimit
	SchemaCostLimit = apiserver.SchemaCostLimit
)

// MaxCost is the highest cost that is counted. A higher one is given as MaxCost.
const MaxCost = apiserver.MaxCost

// SchemaCost is the estimated cost of the CEL expressions in the schema of one version of a CRD.
type SchemaCost = apiserver.SchemaCost

// RuleCost is the estimated cost of one rule or messageExpression.
type RuleCost = apiserver.RuleCost

// CELCosts returns the cost of each of a CRD's schemas that has CEL rules, and none for any other object. Other writes
// may share the result, so it must not be changed.
func CELCosts(w *Write) []SchemaCost {
	return w.crdVerdict().Costs
}

// crdVerdict validates a CRD. The verdict is empty for any other object.
func (w *Write) crdVerdict() apiserver.CRDVerdict {
	if _, isCRD := w.Outline().(*apiextensionsv1.CustomResourceDefinition); isCRD && w.validatedCRD == nil {
		w.validatedCRD = new(w.validateCRD())
	}
	return *cmp.Or(w.validatedCRD, &apiserver.CRDVerdict{})
}

func (w *Write) validateCRD() apiserver.CRDVerdict {
	validate := func() apiserver.CRDVerdict {
		crd, _ := w.Decoded().(*apiextensionsv1.CustomResourceDefinition)
		return apiserver.ValidateCRD(crd, w.request.Object)
	}
	// A CRD whose descriptions a fix has removed shares the original's verdict. A refusal is not shared, since it may quote a description.
	if w.crdShape != nil {
		if verdict := cached(w.crdCache, &w.crdCache.verdicts, w.verdictKey("shape", w.crdShape), validate); len(verdict.Refusals) == 0 {
			return verdict
		}
	}
	return cached(w.crdCache, &w.crdCache.verdicts, w.verdictKey("spec", w.fields["spec"]), validate)
}

// verdictKey covers all that apiserver.ValidateCRD reads of a CRD, given its spec in the named form.
func (w *Write) verdictKey(form string, spec []byte) [sha256.Size]byte {
	crd, _ := w.Outline().(*apiextensionsv1.CustomResourceDefinition)
	approval, hasApproval := crd.Annotations[apiextensionsv1.KubeAPIApprovedAnnotation]
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q %t %x", form, crd.Name, approval, hasApproval, sha256.Sum256(spec)))
}

// crdRefusals returns what the validation of a CRD refuses, apart from the cost of its rules.
func (w *Write) crdRefusals(method manifest.Method) []apiserver.Refusal {
	refusals := w.crdVerdict().Refusals
	// A value of the wrong type was left out in decoding, so the validation saw another CRD.
	if len(refusals) == 0 || len(w.received.WrongTypePaths) > 0 {
		return nil
	}
	if method == manifest.ClientSide && mayHaveNulls(w.fields["spec"]) {
		// A property that is null decodes as a schema without a type, unless the client drops it.
		content, crd := nested.WithoutNulls(w.request.Object), &apiextensionsv1.CustomResourceDefinition{}
		if runtime.DefaultUnstructuredConverter.FromUnstructured(content, crd) != nil {
			return nil
		}
		apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
		key := w.verdictKey("spec before nulls are dropped", w.fields["spec"])
		refusals = cached(w.crdCache, &w.crdCache.verdicts, key, func() apiserver.CRDVerdict { return apiserver.ValidateCRD(crd, content) }).Refusals
	}
	// The name is made of the plural and the group. Any other placeholder is in the field that is refused.
	refusals = slices.Clone(refusals)
	for i, refusal := range refusals {
		if slices.Equal(refusal.Path, nested.Path{"metadata", "name"}) {
			spec := nested.Map(w.request.Object, "spec")
			refusals[i].ReadsStandIn = markersIn(nested.String(spec, "group")+nested.String(spec, "names", "plural")) != markers{}
		}
	}
	return refusals
}
