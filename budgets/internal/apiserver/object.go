package apiserver

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// apiObject is a Kubernetes object of any kind.
type apiObject interface {
	runtime.Object
	metav1.Object
}

// Object is an object as the API server decodes it from a request.
type Object struct {
	kind Kind
	// Decoded has the API server's defaults, but nothing that is allocated later, such as a UID or a cluster IP. It has
	// the kind's Go type, or is unstructured for a custom resource.
	Decoded runtime.Object
	// WrongTypePaths are the paths of the values that the API server would refuse for their types.
	WrongTypePaths []string
	// Estimate says why the stored size is not exact, and is empty if the size is exact. StoredSize may still set it.
	Estimate string

	// content is the request. misfits are the parts of it that do not fit a built-in kind's Go type.
	content map[string]any
	misfits []misfit
	// stored is the object as it is written to etcd, without managedFields.
	stored apiObject
	// appliedFields and createdFields are the fields that the manager owns after a server-side apply and after a
	// create.
	appliedFields, createdFields *fieldpath.Set
	// computeFields sets appliedFields and createdFields, and is nil if they are already set. It is deferred because it
	// is most of the work, and only StoredSize needs it.
	computeFields func() error
	// crdSpecSize is how many bytes a stored CRD has more than one with an empty spec, or 0 until that is known.
	crdSpecSize int64
}

// Receive decodes a request for an object of the given kind. content and body are the same request, as a map and as
// JSON. Only a built-in kind needs body.
func Receive(kind Kind, content map[string]any, body []byte) (*Object, error) {
	if kind.isBuiltin() {
		return receiveBuiltin(kind, content, body)
	}
	object, err := receiveCustom(kind, content)
	if err == nil {
		object.content = content
	}
	return object, err
}

// WriteOptions says how an object is written.
type WriteOptions struct {
	// ServerSideApply is true for a server-side apply, and false for a create.
	ServerSideApply bool
	FieldManager    string
	// LastApplied, unless it is empty, is stored as the last-applied annotation.
	LastApplied string
}

// StoredSize is the size in bytes of an object's key and value in etcd.
type StoredSize struct {
	Key   int64
	Value int64
	// WithoutManagedFields is Value without managedFields, which is how the API server retries a create that is too
	// large. It is 0 if that retry cannot succeed.
	WithoutManagedFields int64
	// ManagedFields is the part of Value that managedFields takes.
	ManagedFields int64
}

// StoredSize returns the size of the object in etcd after the write. It is not safe for concurrent use.
func (o *Object) StoredSize(options WriteOptions) (StoredSize, error) {
	managed, err := o.managedFields(options)
	if err != nil {
		return StoredSize{}, err
	}
	if options.LastApplied != "" {
		annotations := o.stored.GetAnnotations()
		defer o.stored.SetAnnotations(maps.Clone(annotations))
		setEntry(&annotations, corev1.LastAppliedConfigAnnotation, options.LastApplied)
		o.stored.SetAnnotations(annotations)
	}
	if crd, isCRD := o.stored.(*apiextensionsv1beta1.CustomResourceDefinition); isCRD {
		return o.storedCRDSize(*crd, managed)
	}
	return storedSize(o.kind, o.stored, managed)
}

// managedFields returns metadata.managedFields as the write leaves it in a new object.
func (o *Object) managedFields(options WriteOptions) ([]metav1.ManagedFieldsEntry, error) {
	if o.computeFields != nil {
		if err := o.computeFields(); err != nil {
			return nil, err
		}
	}
	fields := o.createdFields
	if options.ServerSideApply {
		fields = o.appliedFields
	} else if options.LastApplied != "" {
		fields = withAnnotation(fields, corev1.LastAppliedConfigAnnotation)
	}
	return managedFieldsOf(fields, o.kind.gvk.GroupVersion().String(), options)
}
