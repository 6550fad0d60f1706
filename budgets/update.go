package budgets

import (
	"bytes"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubeheft/kubeheft/budgets/internal/deployer"
)

// Update is a write over an object that the cluster has already. It is not safe for concurrent use.
type Update struct {
	// Live is the write that made the object, and Next is the write that is sent now. Each has its own deployer and method.
	Live, Next *Write
	// RecreatesIfInvalid is set when the deployer deletes the object and creates it again if the API server finds the update invalid.
	RecreatesIfInvalid bool

	// merged and sizes each do their work once, and only if a rule asks.
	merged func() (*merge, error)
	sizes  func() (*UpdateSizes, error)
	// patchFailed is set by merged if the deployer's patch cannot be made or applied.
	patchFailed bool
}

// NewUpdate returns the write of next over the object that live made. It returns nil if there is no such write: the request,
// its method and its field manager are unchanged, or the deployer leaves a live object alone, or always makes the object anew.
func NewUpdate(live, next *Write) *Update {
	isUnchanged := bytes.Equal(live.body, next.body) && live.Method == next.Method && live.fieldManager() == next.fieldManager()
	if isUnchanged || next.Transient || live.Transient && !live.deployer.LeavesHook(live.request) {
		return nil
	}
	policy := next.deployer.UpdatePolicy(live.request, next.request, next.role)
	if policy == deployer.LeaveAlone || policy == deployer.Recreate {
		return nil
	}
	live.parseSchemas()
	next.parseSchemas()
	update := &Update{Live: live, Next: next, RecreatesIfInvalid: policy == deployer.RecreateIfInvalid}
	update.merged, update.sizes = sync.OnceValues(update.computeMerge), sync.OnceValues(update.computeSizes)
	return update
}

// Objects returns the two objects that the API server compares to validate the update: the live one, and the one that the
// request makes of it. Both have their defaults, and the types that [Write.Decoded] gives. They must not be changed.
//
// Neither has what the cluster chooses, such as a UID, a Job's selector, a cluster IP or a NodePort. merged is the new object
// by itself if the two are of different API versions, or if the new one does not fit its schema.
func (u *Update) Objects() (live, merged runtime.Object, err error) {
	result, err := u.merged()
	if result == nil {
		return u.Live.Decoded(), u.Next.Decoded(), err
	}
	return u.Live.Decoded(), result.validated.Decoded, nil
}

func (w *Write) fieldManager() string {
	return w.deployer.FieldManager(w.Method)
}
