package apiserver

import (
	"encoding/json"

	"google.golang.org/protobuf/encoding/protowire"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// store sizes an object in its storage encoding, with and without managedFields.
func store(kind Kind, object resource, managed []metav1.ManagedFieldsEntry) (Stored, error) {
	stored := Stored{Key: int64(len(kind.etcdKey(object.GetNamespace(), object.GetName())))}

	if message, isProtobuf := object.(interface{ Size() int }); isProtobuf && kind.gvk.Group != apiextensions.GroupName {
		stored.Bare = protobufEnvelope(kind, message.Size())
		object.SetManagedFields(managed)
		stored.Value = protobufEnvelope(kind, message.Size())
		stored.ManagedFields = stored.Value - stored.Bare
		object.SetManagedFields(nil)
		if job, isJob := object.(*batchv1.Job); isJob && !*job.Spec.ManualSelector {
			// The retry gets a new UID, and is refused for the labels that were made from the first.
			stored.Bare = 0
		}
		return stored, nil
	}

	encoded, err := json.Marshal(object)
	if err != nil {
		return Stored{}, err
	}
	stored.Bare = int64(len(encoded) + len("\n"))
	stored.Value = stored.Bare
	if len(managed) > 0 {
		entries, err := json.Marshal(managed)
		if err != nil {
			return Stored{}, err
		}
		stored.ManagedFields = int64(len(`"managedFields":,`) + len(entries))
		stored.Value += stored.ManagedFields
	}
	return stored, nil
}

// protobufEnvelope is the size of a message after the magic number and the
// runtime.Unknown that the protobuf serializer wraps it in.
func protobufEnvelope(kind Kind, message int) int64 {
	wrapper := runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: kind.gvk.GroupVersion().String(), Kind: kind.gvk.Kind}}
	return int64(len("k8s\x00")+wrapper.Size()) + ProtobufField(int64(message))
}

// ProtobufField is the size of a field that holds n bytes: its tag, its length and the bytes.
func ProtobufField(n int64) int64 {
	return 1 + int64(protowire.SizeVarint(uint64(n))) + n
}

// storedDefinition converts a CRD to v1beta1, in which it is stored. There,
// versions with the same schema share one copy of it.
func storedDefinition(crd *apiextensionsv1.CustomResourceDefinition) (resource, error) {
	var internal apiextensions.CustomResourceDefinition
	if err := builtin().Convert(crd, &internal, nil); err != nil {
		return nil, err
	}
	stored := &apiextensionsv1beta1.CustomResourceDefinition{}
	if err := builtin().Convert(&internal, stored, nil); err != nil {
		return nil, err
	}
	stored.SetGroupVersionKind(apiextensionsv1beta1.SchemeGroupVersion.WithKind(crd.Kind))
	return stored, nil
}
