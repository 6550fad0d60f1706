package budgets

import (
	"cmp"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeheft/kubeheft/manifest"
)

// UpdateSizes are the figures of an update that the size limits apply to.
type UpdateSizes struct {
	// Annotations, Data, APIRequest and EtcdRequest are as the functions of those names give them for an install.
	Annotations, Data, APIRequest Count
	EtcdRequest                   Request
	// LastApplied is the part of Annotations that the last-applied annotation takes.
	LastApplied int64
	// Managers counts the entries of managedFields.
	Managers int
	// MigratableManager is the field manager whose fields a migration to server-side apply would take over. It is empty if there is none.
	MigratableManager string
}

// Sizes measures the update. It returns nil if the update cannot be told from an install: see [Update.Objects].
func (u *Update) Sizes() (*UpdateSizes, error) {
	return u.sizes()
}

func (u *Update) computeSizes() (*UpdateSizes, error) {
	merged, err := u.merged()
	if merged == nil {
		return nil, err
	}
	estimate := cmp.Or(u.Live.Estimate, u.Next.Flaw(), "the live object is taken to be as one install of the base left it")
	count := func(amount int64) Count { return Count{Amount: amount, Estimate: estimate} }
	annotations := maps.Clone(merged.validated.Decoded.(metav1.Object).GetAnnotations())
	if u.Next.Ref.Kind == "DaemonSet" {
		// The API server validates a DaemonSet in its internal form, which has a field in place of this annotation.
		delete(annotations, appsv1.DeprecatedTemplateGeneration)
	}
	data, _ := dataSizes(merged.validated.Decoded)
	sizes := &UpdateSizes{
		Annotations: count(annotationsSize(annotations)), Data: count(data.total), APIRequest: count(int64(merged.bodySize)),
		LastApplied: int64(len(annotations[corev1.LastAppliedConfigAnnotation])), Managers: merged.stored.Managers(), MigratableManager: merged.migratable,
	}

	stored, err := merged.stored.StoredSize()
	if err != nil {
		return nil, err
	}
	limits := u.Next.cluster.Limits
	request := Request{Count: count(updateTransactionSize(stored.Key, stored.Value, limits)), ManagedFields: stored.ManagedFields}
	// The handlers of PUT and PATCH in k8s.io/apiserver retry all but a server-side apply without managedFields.
	if u.Next.Method != manifest.ServerSide {
		request.Bare = updateTransactionSize(stored.Key, stored.WithoutManagedFields, limits)
		if request.Amount > limits.Etcd() {
			request.Amount, request.ManagedFields = request.Bare, 0
		}
	}
	sizes.EtcdRequest = request
	return sizes, nil
}

// updateTransactionSize returns the size of an update's transaction. That is a server-side apply's, but compares
// the key's revision with a real one in place of 0.
func updateTransactionSize(keySize, valueSize int64, limits manifest.Limits) int64 {
	// A revision takes four bytes from 2 million to 268 million, and 0 takes one.
	const longerRevision = 3
	return transactionSize(keySize, valueSize, true, limits) + longerRevision
}
