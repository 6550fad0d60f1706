package budgets

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeheft/kubeheft/budgets/internal/apiserver"
	"github.com/kubeheft/kubeheft/manifest"
)

// Request is the size of a write to etcd.
type Request struct {
	Count
	// Bare is the size of the retry without managedFields that follows when a
	// create is too large. It is 0 for a server-side apply, which has no retry.
	Bare int64
}

// EtcdRequest sizes the transaction that stores the object, as etcd does before
// it compares that with --max-request-bytes. For a create, Amount is the first
// attempt if that fits the limit, and otherwise the retry.
func EtcdRequest(w *Write, method manifest.Method, limit int64) (Request, error) {
	apply := method == manifest.ServerSide
	stored, err := w.received.Store(apiserver.Write{
		Apply:       apply,
		Manager:     w.deployer.Manager(method),
		LastApplied: w.annotations(method)[corev1.LastAppliedConfigAnnotation],
	})
	if err != nil {
		return Request{}, err
	}
	request := Request{Count: Count{
		Amount:   transaction(stored.Key, stored.Value, apply),
		Estimate: cmp.Or(w.Flaw(), w.received.Unknown),
	}}
	if !apply {
		request.Bare = transaction(stored.Key, stored.Bare, false)
		if request.Amount > limit {
			request.Amount = request.Bare
		}
	}
	return request, nil
}

// transaction is the size of etcd's InternalRaftRequest for "if the key is
// unchanged, put the value". An apply adds "or else get the key".
func transaction(key, value int64, apply bool) int64 {
	const (
		header       = 14 // a field with a two-byte tag, which holds the request's 64-bit id
		modRevision0 = 4  // what the key is compared by, and with
	)
	field := apiserver.ProtobufField
	txn := field(field(key)+modRevision0) + field(field(field(key)+field(value)))
	if apply {
		txn += field(field(field(key)))
	}
	return header + field(txn)
}
