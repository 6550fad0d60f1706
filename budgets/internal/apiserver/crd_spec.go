package apiserver

import (
	"crypto/sha256"
	"encoding/json"
	"slices"

	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeheft/kubeheft/internal/content/nested"
)

// CRDSpec is all that an Object's sizes and refusals take from the schemas in a CRD's spec. It is plain data, so that a cache can hold it.
type CRDSpec struct {
	// IsWellFormed is set if neither the decoder nor server-side apply's type converter refuses anything in the spec.
	IsWellFormed bool
	// StoredSize is the number of bytes that the spec adds to the stored CRD, compared with an empty spec.
	StoredSize int64
	// Shape is equal for specs that differ only in descriptions which are no concern of validation.
	Shape [sha256.Size]byte
}

// CRDSpec sums up the spec of a CRD that was received whole.
func (o *Object) CRDSpec() CRDSpec {
	crd, isCRD := o.stored.(*apiextensionsv1beta1.CustomResourceDefinition)
	if !isCRD || o.measureCRDSpec(crd) != nil {
		return CRDSpec{}
	}
	isMalformed := slices.ContainsFunc(o.misfits, func(m misfit) bool { return m.at.path()[0] == "spec" }) ||
		slices.ContainsFunc(o.conversionRefusals(), func(refusal Refusal) bool { return len(refusal.Path) == 0 || refusal.Path[0] == "spec" })
	return CRDSpec{IsWellFormed: !isMalformed, StoredSize: o.crdSpecSize, Shape: shapeOf(nested.Map(o.content, "spec"), crd.Spec.Validation != nil)}
}

// ReceiveCRDOutline is Receive for a CRD with a well-formed spec, from whose request the schemas have been removed.
// The object has the sizes and the refusals of the whole CRD. It cannot be the live object of an update.
func ReceiveCRDOutline(kind Kind, content map[string]any, body []byte, spec CRDSpec) (*Object, error) {
	object, err := receiveBuiltin(kind, content, body)
	if err == nil {
		object.crdSpecSize = spec.StoredSize
	}
	return object, err
}

// measureCRDSpec sets crdSpecSize, unless it is known.
func (o *Object) measureCRDSpec(crd *apiextensionsv1beta1.CustomResourceDefinition) error {
	if o.crdSpecSize != 0 {
		return nil
	}
	full, err := json.Marshal(&crd.Spec)
	// An empty spec always encodes.
	empty, _ := json.Marshal(&apiextensionsv1beta1.CustomResourceDefinitionSpec{})
	if err == nil {
		o.crdSpecSize = int64(len(full) - len(empty))
	}
	return err
}

// storedCRDSize encodes a CRD's spec only once. It is the same under every write method, and is nearly all of the work.
func (o *Object) storedCRDSize(crd apiextensionsv1beta1.CustomResourceDefinition, managed []metav1.ManagedFieldsEntry) (StoredSize, error) {
	if err := o.measureCRDSpec(&crd); err != nil {
		return StoredSize{}, err
	}
	crd.Spec = apiextensionsv1beta1.CustomResourceDefinitionSpec{}
	size, err := storedSize(o.kind, &crd, managed)
	size.Value += o.crdSpecSize
	size.WithoutManagedFields += o.crdSpecSize
	return size, err
}
