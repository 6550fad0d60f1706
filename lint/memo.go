package lint

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/internal/content/schemas"
	"github.com/kubeheft/kubeheft/internal/storage/cache"
	"github.com/kubeheft/kubeheft/manifest"
)

// Memo caches the measurements of objects and releases, so that a later check does not repeat them. It is safe for concurrent use.
// A nil Memo caches nothing.
type Memo struct {
	// store keeps each app's measurements on the disk between runs. It may be nil.
	store *cache.Store
	// outputs maps the cache.Key of a task's inputs to its *taskOutput.
	outputs *sync.Map
	// seenEntries holds the entries that have been looked for in the store.
	seenEntries *sync.Map
	crds        *budgets.CRDCache
}

// NewMemo returns an empty memo. With a nil store, it keeps nothing between runs.
func NewMemo(store *cache.Store) *Memo {
	return &Memo{store: store, outputs: new(sync.Map), seenEntries: new(sync.Map), crds: newCRDCache(store)}
}

// WithoutStore returns a memo that shares what m has in memory, and neither reads nor writes the disk.
// It is for checking a changed copy of an app, since the copy would push the real app's measurements out of the store.
func (m *Memo) WithoutStore() *Memo {
	if m == nil {
		return nil
	}
	return &Memo{outputs: m.outputs, crds: m.crds}
}

// OnlyCRDs returns a memo that shares m's compiled CRDs, and keeps no measurements. It is for checks in which few objects recur.
func (m *Memo) OnlyCRDs() *Memo {
	return &Memo{crds: m.CRDs()}
}

// CRDs returns what the memo knows of CRDs, for a caller that decodes objects itself.
func (m *Memo) CRDs() *budgets.CRDCache {
	if m == nil {
		return new(budgets.CRDCache)
	}
	return m.crds
}

// Prepare loads the schemas of the built-in kinds, as budgets.Prepare does. It is much quicker if an earlier run has left them in the store.
func (m *Memo) Prepare() {
	if m != nil {
		schemas.Builtin.Load(func() (encoded []byte) {
			m.store.Load(schemasEntry(), &encoded)
			return encoded
		})
	}
	budgets.Prepare()
}

func (m *Memo) saveSchemas() {
	if m == nil || m.store == nil {
		return
	}
	if encoded := schemas.Builtin.EncodeIfParsed(); encoded != nil {
		m.store.Save(schemasEntry(), nil, encoded)
	}
}

func schemasEntry() cache.Entry {
	return cache.Entry{Slot: cache.KeyOf("schemas")}
}

// load sets the output of each of an app's tasks that the memo has seen. It returns the function to call once all the tasks have run.
// An app that is only decoded, such as a neighbour, is cached in memory and not on the disk.
func (m *Memo) load(tasks []*task) (save func()) {
	if m == nil || m.outputs == nil || len(tasks) == 0 {
		return func() {}
	}
	app, usesStore := &tasks[0].rendered.App, m.store != nil && tasks[0].isMeasured
	keys := inputKeys(tasks)
	entry := cache.Entry{Slot: cache.KeyOf("measurements", app.ID, app.Path, app.Deployer, tasks[0].rendered.Phase), Inputs: cache.KeyOf(keys)}
	var stored []storedOutput
	if usesStore {
		// The two sides of a comparison share most apps, whose outputs the first side has brought into memory.
		if _, isRepeated := m.seenEntries.LoadOrStore(entry, true); isRepeated {
			usesStore = false
		} else {
			m.store.Load(entry, &stored)
		}
	}
	isStored := len(stored) == len(tasks)
	for i, t := range tasks {
		if output, isInMemory := m.outputs.Load(keys[i]); isInMemory {
			t.output, _ = output.(*taskOutput)
		} else if isStored {
			t.output = stored[i].restore()
		}
		if t.output == nil {
			m.Prepare()
		}
	}
	return func() {
		for i, t := range tasks {
			if t.err == nil {
				m.outputs.Store(keys[i], t.output)
			}
		}
		if !usesStore || isStored || slices.ContainsFunc(tasks, func(t *task) bool { return t.err != nil }) {
			return
		}
		outputs := make([]storedOutput, len(tasks))
		for i, t := range tasks {
			outputs[i] = newStoredOutput(t.output)
		}
		m.store.Save(entry, nil, outputs)
	}
}

// inputKeys returns, for each of one app's tasks, a digest of everything that its output depends on.
func inputKeys(tasks []*task) []cache.Key {
	rendered := tasks[0].rendered
	app := rendered.App
	// No task reads these fields, so a change to one of them should not empty the cache.
	app.Inputs, app.Cluster.Limits.Exec, app.Cluster.Limits.NodePortRange = nil, 0, manifest.PortRange{}
	app.DeclaredBy, app.Generators = manifest.Writer{}, nil
	appKey := cache.KeyOf(app, rendered.Estimate, rendered.OnDefaults, tasks[0].isMeasured)

	// A CRD is large, so it is digested once for all objects of its kind. A kind without a CRD has the zero key.
	crdKeys := map[schema.GroupKind]cache.Key{}
	keys := make([]cache.Key, len(tasks))
	for i, t := range tasks {
		if t.object == nil {
			keys[i] = cache.KeyOf(appKey, rendered.Phase, rendered.Release, rendered.ReleaseEstimate, rendered.ReleaseAdvice, rendered.Bundle, rendered.RepeatedKeys)
			continue
		}
		kind := schema.GroupKind{Group: t.object.Group(), Kind: t.object.Kind}
		crdKey, isKnown := crdKeys[kind]
		if !isKnown {
			if crd := t.crds.Definition(t.object.Ref); crd != nil {
				// One CRD decides the object's size. Those of its cluster decide whether it is refused.
				parts := []any{crd}
				for _, installed := range t.crds.InstalledDefinitions(t.object.Ref) {
					parts = append(parts, installed)
				}
				crdKey = cache.KeyOf(parts...)
			}
			crdKeys[kind] = crdKey
		}
		keys[i] = cache.KeyOf(appKey, crdKey, t.object.JSON, t.object.Location, t.object.Role, t.object.Estimate)
	}
	return keys
}
