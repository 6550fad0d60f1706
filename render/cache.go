package render

import (
	"context"

	"github.com/kubeheft/kubeheft/internal/storage/cache"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/files"
	"github.com/kubeheft/kubeheft/render/internal/worker"
)

// loadOrRender takes a job's outcome from the cache, or else renders and caches it. It gives back the slot that the caller took.
func (p *pool) loadOrRender(ctx context.Context, job worker.Job) (worker.Outcome, error) {
	defer func() { <-p.slots }()
	if p.store == nil || job.IsVariant {
		return p.renderOnce(ctx, job)
	}
	entry := p.cacheEntry(job)
	var outcome worker.Outcome
	if p.store.Load(entry, &outcome) {
		return outcome, nil
	}
	job.RecordDependencies = true
	outcome, err := p.renderOnce(ctx, job)
	// A crash is not cached, since the worker may have been short of time or memory only this once.
	if err == nil && !outcome.Log.Incomplete {
		p.store.Save(entry, outcome.Dependencies, outcome)
	}
	outcome.Dependencies = nil
	return outcome, err
}

// cacheEntry is the cache's key for a job. It covers every input except the files that the render reads, which the cache checks itself.
func (p *pool) cacheEntry(job worker.Job) cache.Entry {
	tree, app := &job.Tree, job.App
	// A cluster's limits make no difference to a render, and the caller keeps its own copy of them.
	app.Cluster = manifest.Cluster{
		Name: app.Cluster.Name, KubeVersion: app.Cluster.KubeVersion, APIVersions: app.Cluster.APIVersions,
		ServerVersion: app.Cluster.ServerVersion, ServedAPIs: app.Cluster.ServedAPIs,
	}
	// The planner may render one app in several forms in a run, so each form has a slot of its own.
	slot := cache.KeyOf("render", rootCacheKey(tree), job.Repositories, app, job.Clusters, tree.Fetched, tree.Overlay, p.preloadedDigest)
	return cache.Entry{Slot: slot, Root: tree.Root}
}

// rootCacheKey is the part of a cache key that depends on where the tree is. It is empty for a git repository, so that
// clones share entries. Outside a repository a path may lead above the root, so entries are tied to the root.
func rootCacheKey(tree *files.Tree) string {
	if tree.IsGitRepo {
		return ""
	}
	return tree.Root + "\x00" + tree.StartDir
}
