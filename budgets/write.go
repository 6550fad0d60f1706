// Package budgets measures objects as the components of a cluster do, with one file for each limit. Its functions read
// no files, and leave it to the caller to decide whether an amount is too large.
package budgets

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeheft/kubeheft/budgets/internal/apiserver"
	"github.com/kubeheft/kubeheft/budgets/internal/deployer"
	"github.com/kubeheft/kubeheft/internal/content/nested"
	"github.com/kubeheft/kubeheft/internal/content/placeholder"
	"github.com/kubeheft/kubeheft/manifest"
)

// Count is a measured amount.
type Count struct {
	Amount int64
	// Estimate says why Amount is not exact. It is empty when Amount is exact.
	Estimate string
}

// Write is the first write of one object: the request that its deployer sends, and the object that the API server
// decodes from that request. It is not safe for concurrent use.
type Write struct {
	// Ref has the namespace that the object ends up in.
	Ref manifest.Ref
	// Method is the way in which the deployer writes this object.
	Method manifest.Method
	// Estimate says which of the object's values are placeholders, if any are. It applies to every Count of the object.
	Estimate string
	// Lasting reports whether the object stays in the cluster. It is false for a hook that exists only during a test, a
	// rollback, a failed sync or a deletion.
	Lasting bool
	// Transient is true for any hook, and for an object with a generated name. A later object of the same name does not
	// overwrite a transient one.
	Transient bool
	// Volatility is that of the rendered object.
	Volatility manifest.Volatility

	hasCRD   bool
	cluster  manifest.Cluster
	deployer deployer.Deployer
	role     manifest.Role
	request  *unstructured.Unstructured
	// requestIsOutline is set if request is a CRD whose schemas have not been parsed yet. body and fields always have them.
	requestIsOutline bool
	// body is the request as JSON, and fields has its parts. lastApplied is the value that kubectl would give the last-applied annotation.
	body        []byte
	fields      encodedFields
	lastApplied string
	// scopeUnknown is true when the object was given a namespace although its kind may be cluster-scoped.
	scopeUnknown bool
	// received is the request as the API server decodes it. receivedWithoutNulls is the same for a client-side apply,
	// which drops null fields. For a CRD, both may be only its outline, without the schemas.
	received, receivedWithoutNulls *apiserver.Object
	// receivedContent is the request, or its outline, from which received was decoded.
	receivedContent map[string]any
	// receiveWhole decodes the request with any schemas. Only the first call does the work.
	receiveWhole func() (*apiserver.Object, error)
	// children caches the work of Children. Its key is the stored last-applied annotation, which is the only difference
	// between the methods that affects the children.
	children map[string][]apiserver.Child

	kind apiserver.Kind
	// isEncrypted is set for a SOPS file, whose request has filler in place of the values.
	isEncrypted bool
	// refusals caches the result of Refusals. It is nil until then.
	refusals []Refusal

	// installedCRDs are those that a custom resource is validated against, and customVerdicts caches what they find.
	installedCRDs  []*apiserver.CRD
	customVerdicts map[manifest.Method]apiserver.CustomVerdict
	// validatedCRD is the verdict on an object that is itself a CRD, once it has been taken from crdCache.
	crdCache     *CRDCache
	validatedCRD *apiserver.CRDVerdict
	// crdShape is nil unless the object is a CRD with a well-formed spec.
	crdShape []byte
}

// Prepare loads the schemas of the built-in kinds, which takes a tenth of a second. Calling it is optional: a caller
// that is waiting for something else can save the first NewWrite that time.
func Prepare() {
	apiserver.LoadSchemas()
}

// NewWrite models how the app's deployer sends the object, and how the API server decodes it. It returns nil for an
// object that the deployer never sends.
func NewWrite(app manifest.App, object manifest.Object, catalog *Catalog) (*Write, error) {
	if catalog == nil {
		catalog = NewCatalog(nil, nil)
	}
	request := &unstructured.Unstructured{}
	var wholeSpec []byte
	// Flux rewrites a spec, and so needs all of it.
	if !app.Deployer.Traits().FluxControllers {
		request.Object, wholeSpec = catalog.cache.parseOutline(object)
	}
	if wholeSpec == nil {
		if err := utiljson.Unmarshal(object.JSON, &request.Object); err != nil {
			return nil, err
		}
	}
	_, hasSOPSMetadata := request.Object["sops"]
	isEncrypted := hasSOPSMetadata && placeholder.IsEncrypted(string(object.JSON))
	if isEncrypted {
		// The deployer sends the decrypted object, whose values have the same lengths as the ciphertexts.
		if err := utiljson.Unmarshal([]byte(placeholder.FillEncrypted(string(object.JSON))), &request.Object); err != nil {
			return nil, err
		}
		delete(request.Object, "sops")
		object.Estimate = "its values are encrypted"
	}
	write := &Write{Ref: object.Ref, Estimate: object.Estimate, cluster: app.Cluster, deployer: deployer.Of(app), role: object.Role, request: request, children: map[string][]apiserver.Child{}}
	if !write.deployer.Sends(request) {
		return nil, nil
	}
	write.Method = write.deployer.Method(request)
	write.Volatility = object.Volatility
	write.Lasting = write.deployer.StaysInCluster(request)
	write.Transient = len(write.deployer.HookEvents(request)) > 0 || request.GetName() == ""

	write.crdCache, write.customVerdicts = catalog.cache, map[manifest.Method]apiserver.CustomVerdict{}
	write.installedCRDs = catalog.installedCRDs(request.GroupVersionKind().GroupKind())
	kind := catalog.kind(request.GroupVersionKind())
	namespaced, scopeKnown := kind.Namespaced()
	write.kind, write.scopeUnknown, write.isEncrypted = kind, !scopeKnown, isEncrypted
	write.hasCRD = catalog.Definition(object.Ref) != nil
	write.deployer.Prepare(request, object.Role, namespaced)
	write.Ref.Namespace = request.GetNamespace()

	var err error
	if write.fields, err = encodeFields(request.Object); err != nil {
		return nil, err
	}
	if wholeSpec != nil {
		write.fields["spec"], write.requestIsOutline = wholeSpec, true
	}
	write.body = write.fields.join()
	// This mirrors GetModifiedConfiguration in kubectl's pkg/util.
	annotations := request.GetAnnotations()
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	lastApplied, err := write.encodeWithAnnotations(annotations)
	if err != nil {
		return nil, err
	}
	write.lastApplied = string(lastApplied)
	if err := write.receive(); err != nil {
		return nil, err
	}
	write.receivedWithoutNulls = write.received
	// In a built-in kind, a null and an absent field decode alike.
	if _, isCustom := write.Outline().(*unstructured.Unstructured); isCustom && mayHaveNulls(write.body) {
		write.receivedWithoutNulls, err = apiserver.Receive(kind, nested.WithoutNulls(request.Object), nil)
	}
	return write, err
}

// HasCRD reports whether the repository holds a CRD for the object's kind.
func (w *Write) HasCRD() bool {
	return w.hasCRD
}

// Decoded returns the object with the API server's defaults. It has its Go type from k8s.io/api for a built-in kind,
// and is unstructured otherwise.
func (w *Write) Decoded() runtime.Object {
	// The schemas are left out of received only if they are known to decode, so this does not fail.
	if whole, err := w.receiveWhole(); err == nil {
		return whole.Decoded
	}
	return w.received.Decoded
}

// Outline is like Decoded, but a CRD may lack the schemas of its versions, which are slow to decode.
func (w *Write) Outline() runtime.Object {
	return w.received.Decoded
}

// Flaw describes the values that the API server could not decode because of their types, or returns "" if there are
// none. The object is still measured, as well as it can be without those values.
func (w *Write) Flaw() string {
	switch paths := w.received.WrongTypePaths; {
	case len(paths) == 0 || w.Estimate != "":
		// A placeholder is a string whatever the type of the real value, so a wrong type is expected there.
		return ""
	case len(paths) == 1:
		return paths[0] + " has a value of the wrong type"
	default:
		return fmt.Sprintf("%s and %d more have values of the wrong type", paths[0], len(paths)-1)
	}
}

// requestEstimate says why the real request may differ from the modelled one, or returns "" if it does not.
func (w *Write) requestEstimate() string {
	if w.scopeUnknown {
		return fmt.Sprintf("the repository holds no CRD for %s, which is taken to be namespaced", w.Ref.Kind)
	}
	return w.Flaw()
}
