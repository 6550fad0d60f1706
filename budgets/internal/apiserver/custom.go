package apiserver

import (
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
)

func receiveCustom(kind Kind, content map[string]any) (*Object, error) {
	unknown := fmt.Sprintf("the repository holds no CRD for %s, so its defaults and managedFields are unknown", kind.gvk.Kind)
	if kind.definition != nil {
		object, err := receiveDefined(kind, content)
		if err == nil {
			return object, nil
		}
		// The cause is left out, since a schema error can quote a secret value.
		unknown = fmt.Sprintf("the object does not fit the repository's CRD for %s, so its defaults and managedFields are unknown", kind.gvk.Kind)
	}
	object, err := receiveShaped(kind, content, &shape{types: managedfields.NewDeducedTypeConverter()})
	if err != nil {
		return nil, err
	}
	object.Unknown = unknown
	return object, nil
}

func receiveDefined(kind Kind, content map[string]any) (*Object, error) {
	served, err := kind.definition.shape(kind.gvk.Version)
	if err != nil {
		return nil, err
	}
	object, err := receiveShaped(kind, content, served)
	if err != nil {
		return nil, err
	}
	storageVersion := kind.definition.storageVersion()
	if storageVersion == kind.gvk.Version {
		return object, nil
	}
	if kind.definition.convertsByWebhook() {
		object.Unknown = fmt.Sprintf("a webhook converts it to %s before it is stored", storageVersion)
		return object, nil
	}
	storage, err := kind.definition.shape(storageVersion)
	if err != nil {
		return nil, err
	}
	stored, _ := object.stored.(*unstructured.Unstructured)
	stored.SetAPIVersion(schema.GroupVersion{Group: kind.gvk.Group, Version: storageVersion}.String())
	pruning.Prune(stored.Object, storage.schema, true)
	return object, nil
}

// receiveShaped follows the decoder in apiextensions-apiserver's customresource_handler.go.
func receiveShaped(kind Kind, content map[string]any, shape *shape) (*Object, error) {
	decoded := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(content)}
	decoded.SetManagedFields(nil)
	if shape.ownsStatus {
		delete(decoded.Object, "status")
	}
	if shape.schema != nil {
		pruning.Prune(decoded.Object, shape.schema, true)
	}
	applied, err := appliedFields(shape.types, decoded.Object)
	if err != nil {
		return nil, err
	}

	if err := objectmeta.Coerce(nil, decoded.Object, shape.schema, true, true); err != nil {
		return nil, err
	}
	if shape.schema != nil {
		defaulting.PruneNonNullableNullsWithoutDefaults(decoded.Object, shape.schema)
		defaulting.Default(decoded.Object, shape.schema)
	}
	if shape.ownsStatus {
		delete(decoded.Object, "status")
	}
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(kind.gvk)
	created, err := createdFields(shape.types, empty, decoded)
	if err != nil {
		return nil, err
	}

	stored := decoded.DeepCopy()
	prepareForCreate(stored)
	return &Object{kind: kind, Decoded: decoded, stored: stored, applied: applied, created: created}, nil
}
