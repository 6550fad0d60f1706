package budgets

import (
	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/kubeheft/kubeheft/budgets/internal/apiserver"
	"github.com/kubeheft/kubeheft/budgets/internal/deployer"
	"github.com/kubeheft/kubeheft/manifest"
)

// merge is what the API server makes of an update.
type merge struct {
	// validated is the object that must be valid, and stored is the one that must fit in etcd. They differ only if
	// the deployer changes the live object between a dry run and the real write.
	validated, stored *apiserver.Updated
	// bodySize is the length of the request's body.
	bodySize int
	// migratable is the manager whose entry in managedFields a migration to server-side apply would take over. It is empty if there is none.
	migratable string
}

// computeMerge returns nil if the two writes cannot be merged here: they are of different API versions, which only the server
// can convert, or the new one does not fit its schema, for which an install is refused too, or the patch fails.
func (u *Update) computeMerge() (*merge, error) {
	if u.Live.Ref.APIVersion != u.Next.Ref.APIVersion {
		return nil, nil
	}
	live, err := u.Live.stored()
	if err != nil {
		return nil, err
	}
	var merged *merge
	switch next := u.Next; {
	case next.Method == manifest.ServerSide:
		merged, err = u.applyServerSide(live)
	case next.Method == manifest.Create && next.deployer.Replaces():
		merged, err = u.replace(live)
	default:
		merged, err = u.patch(live)
		u.patchFailed = err != nil
	}
	if err != nil {
		return nil, nil //nolint:nilerr // See above. The error is of no use to a report either, since it may quote a Secret.
	}
	if merged.stored == nil {
		merged.stored = merged.validated
	}
	return merged, nil
}

// stored returns the object as the write leaves it in the cluster.
func (w *Write) stored() (*apiserver.Live, error) {
	request, err := EtcdRequest(w, w.Method, w.cluster.Limits)
	if err != nil {
		return nil, err
	}
	received := w.receivedBy(w.Method)
	if received == w.received {
		if received, err = w.receiveWhole(); err != nil {
			return nil, err
		}
	}
	return received.Live(w.writeOptions(w.Method), request.ManagedFields > 0)
}

func (u *Update) applyServerSide(live *apiserver.Live) (*merge, error) {
	next, manager := u.Next, u.Next.fieldManager()
	merged := &merge{bodySize: len(next.body)}
	entry, hasManager := live.Manager()
	if hasManager && next.deployer.Migrates(entry) {
		live.TransferTo(manager)
	} else if hasManager && u.Live.Method != manifest.ServerSide {
		merged.migratable = entry.Manager
	}
	var err error
	merged.validated, err = live.Apply(next.kind, next.request.Object, manager)
	if err != nil || !next.deployer.CleansUp(next.request) || live.LastApplied() == "" && !deployer.IsKubectl(entry) {
		return merged, err
	}
	live.RemoveLastApplied()
	if deployer.IsKubectl(entry) {
		live.TransferTo(manager)
	}
	merged.stored, err = live.Apply(next.kind, next.request.Object, manager)
	return merged, err
}

// replace mirrors kubectl's pkg/cmd/replace, which refreshes the last-applied annotation if the manifest has one.
func (u *Update) replace(live *apiserver.Live) (*merge, error) {
	next := u.Next
	body := next.body
	if next.request.GetAnnotations()[corev1.LastAppliedConfigAnnotation] != "" {
		var err error
		if body, err = next.encodeWithAnnotations(next.annotations(manifest.ClientSide)); err != nil {
			return nil, err
		}
	}
	replaced, err := live.Replace(next.kind, body, next.fieldManager())
	return &merge{validated: replaced, bodySize: len(body)}, err
}

// patch mirrors Patcher.patchSimple in kubectl's pkg/cmd/apply for a client-side apply, and otherwise createPatch in Helm's pkg/kube.
func (u *Update) patch(live *apiserver.Live) (*merge, error) {
	next := u.Next
	current, err := live.JSON()
	if err != nil {
		return nil, err
	}
	// Helm compares an object that it adopts with itself, and so removes nothing from it.
	original, modified := next.body, next.body
	if next.Method == manifest.ClientSide {
		original = []byte(live.LastApplied())
		modified, err = next.encodeWithAnnotations(next.annotations(manifest.ClientSide))
	} else if next.deployer.IsSameRelease(u.Live.deployer) {
		original = u.Live.body
	}
	if err != nil {
		return nil, err
	}
	schema, err := next.kind.PatchSchema(u.Live.request.Object, next.request.Object)
	if err != nil {
		return nil, err
	}
	var patch []byte
	switch {
	case schema != nil:
		patch, err = strategicpatch.CreateThreeWayMergePatch(original, modified, current, schema, true)
	case next.Method == manifest.ClientSide:
		patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current)
	default:
		patch, err = jsonpatch.CreateMergePatch(original, modified)
	}
	if err != nil {
		return nil, err
	}
	patched, err := live.Patch(next.kind, patch, schema, next.fieldManager())
	return &merge{validated: patched, bodySize: len(patch)}, err
}
