package apiserver

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
)

// receiveBuiltin decodes and defaults a request for a built-in kind. content and body are the same request, as a map
// and as JSON.
func receiveBuiltin(kind Kind, content map[string]any, body []byte) (*Object, error) {
	request, err := decode(kind.gvk, content, body)
	if err != nil {
		return nil, err
	}
	decoded, storable := request.object.(apiObject)
	if !storable {
		return nil, fmt.Errorf("a %s is not an object that the API server stores", kind.gvk.Kind)
	}
	decoded.SetManagedFields(nil)
	if status := reflect.ValueOf(decoded).Elem().FieldByName("Status"); status.IsValid() {
		status.SetZero()
	}
	stored, err := asStored(decoded)
	if err != nil {
		return nil, err
	}
	setDefaults(decoded)

	object := &Object{kind: kind, Decoded: decoded, WrongTypePaths: request.wrongTypePaths(), stored: stored, content: content, misfits: request.misfits}
	object.computeFields = sync.OnceValue(func() error {
		if object.computeOwnedFields(typeConverterOf(kind.gvk), request) == nil {
			return nil
		}
		// The object does not fit the schema, as when a list entry lacks its merge key.
		// The API server refuses such an object, but not for its size.
		object.Estimate = "the object does not fit its kind's schema, so its managedFields are approximate"
		return object.computeOwnedFields(managedfields.NewDeducedTypeConverter(), request)
	})
	return object, nil
}

// computeOwnedFields sets the fields that the field manager owns after a create, and after a server-side apply.
func (o *Object) computeOwnedFields(types managedfields.TypeConverter, request decodedRequest) error {
	empty, err := builtinScheme().New(o.kind.gvk)
	if err != nil {
		return err
	}
	empty.GetObjectKind().SetGroupVersionKind(o.kind.gvk)
	if o.createdFields, err = createdFields(types, empty, withoutVersions(request.object)); err != nil {
		return err
	}
	if o.appliedFields, err = appliedFields(types, request.content); err != nil {
		return err
	}
	o.createdFields, o.appliedFields = withoutStatus(o.createdFields), withoutStatus(o.appliedFields)
	return nil
}

// withoutVersions returns a CRD without the content of spec.versions, and any other object as it is. That list is nearly
// all of a CRD's size, and managedFields records it as one field, so walking through it would only cost time.
func withoutVersions(object runtime.Object) runtime.Object {
	crd, isCRD := object.(*apiextensionsv1.CustomResourceDefinition)
	if !isCRD {
		return object
	}
	trimmed := *crd
	trimmed.Spec.Versions = make([]apiextensionsv1.CustomResourceDefinitionVersion, 1)
	return &trimmed
}

// asStored returns a copy of a decoded object in the form that is written to etcd.
func asStored(decoded apiObject) (apiObject, error) {
	stored, _ := copyForStorage(decoded).(apiObject)
	// Defaults are set after the copy. They make a Job share a map with its template, which a deep copy would undo.
	setDefaults(stored)
	prepareForCreate(stored)
	if crd, isCRD := stored.(*apiextensionsv1.CustomResourceDefinition); isCRD {
		return storedCRD(crd)
	}
	return stored, nil
}

// copyForStorage is a deep copy, except that a CRD shares its schemas with the original. Nothing changes those.
func copyForStorage(object runtime.Object) runtime.Object {
	crd, isCRD := object.(*apiextensionsv1.CustomResourceDefinition)
	if !isCRD {
		return object.DeepCopyObject()
	}
	trimmed := *crd
	trimmed.Spec.Versions = slices.Clone(crd.Spec.Versions)
	for i := range trimmed.Spec.Versions {
		trimmed.Spec.Versions[i].Schema = nil
	}
	copied := trimmed.DeepCopy()
	for i, version := range crd.Spec.Versions {
		copied.Spec.Versions[i].Schema = version.Schema
	}
	return copied
}
