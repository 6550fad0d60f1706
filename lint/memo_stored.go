package lint

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// storedOutput is a taskOutput as a Memo keeps it on the disk.
type storedOutput struct {
	Record taskRecord
	// Protobuf is the decoded object, if the cluster-wide rules read it. It spares a cached run from decoding the request again.
	Protobuf []byte
}

// protobufMessage is what every type in k8s.io/api implements.
type protobufMessage interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

func newStoredOutput(output *taskOutput) storedOutput {
	stored := storedOutput{Record: output.taskRecord}
	if message, isMessage := output.decoded.(protobufMessage); isMessage {
		// Without Protobuf, the task runs again.
		stored.Protobuf, _ = message.Marshal()
	}
	return stored
}

// restore returns nil if the decoded object cannot be read back.
func (s storedOutput) restore() *taskOutput {
	output := &taskOutput{taskRecord: s.Record}
	if !output.IsReadClusterWide {
		return output
	}
	kind := schema.FromAPIVersionAndKind(output.Ref.APIVersion, output.Ref.Kind)
	output.decoded, _ = scheme.Scheme.New(kind)
	if message, isMessage := output.decoded.(protobufMessage); !isMessage || len(s.Protobuf) == 0 || message.Unmarshal(s.Protobuf) != nil {
		return nil
	}
	output.decoded.GetObjectKind().SetGroupVersionKind(kind)
	return output
}
