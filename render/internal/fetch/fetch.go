// Package fetch downloads remote charts, git trees and files into a cache. It runs only in the parent process, never in
// a render's worker, and is the only part of rendering that opens network connections.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/kubeheft/kubeheft/internal/output/sanitize"
	"github.com/kubeheft/kubeheft/internal/storage/remotes"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/files"
)

const (
	// timeout limits all the work for one remote.
	timeout = 5 * time.Minute
	// maxConcurrent is how many remotes are fetched in parallel.
	maxConcurrent = 8
)

// Fetcher fetches each remote once, however many apps need it. It is safe for concurrent use.
type Fetcher struct {
	cache     *remotes.Cache
	offline   bool
	semaphore chan struct{}

	fetched memo[manifest.Remote, files.Fetched]
	// indexes holds each Helm repository's index.yaml, by the repository's URL.
	indexes memo[string, index]
}

// New returns a fetcher whose cache is in dir. An offline fetcher only reads the cache.
func New(dir string, offline bool) *Fetcher {
	return &Fetcher{cache: remotes.Open(dir), offline: offline, semaphore: make(chan struct{}, maxConcurrent)}
}

// Close lets the remotes that were fetched be pruned. Nothing may read their files after that.
func (f *Fetcher) Close() {
	f.cache.Close()
}

// revision is the content that a remote currently resolves to.
type revision struct {
	// version is the version, commit or digest that reports show.
	version string
	// id distinguishes this content from any other of the same remote.
	id string
	// isPinned is set when the remote will always resolve to this revision, so the server need not be asked again.
	isPinned bool
	// download writes one file or folder into dir, and returns its name.
	download func(ctx context.Context, dir string) (string, error)
}

// Fetch returns a remote's path in the cache, after downloading it if need be, or the reason why that failed.
func (f *Fetcher) Fetch(ctx context.Context, remote manifest.Remote) files.Fetched {
	fetched, _ := f.fetched.get(remote, func() (files.Fetched, error) { return f.fetch(ctx, remote), nil })
	return fetched
}

func (f *Fetcher) fetch(ctx context.Context, remote manifest.Remote) files.Fetched {
	entry, isCached := f.cache.Lookup(remote)
	switch {
	case isCached && (entry.Pinned || f.offline):
		return asFetched(entry)
	case f.offline:
		return files.Fetched{Problem: &manifest.Unchecked{
			Cause: manifest.NotCached, Reason: files.DescribeRemote(remote) + " is not in the cache (offline)", Advice: "Run `kubeheft fetch` while online.",
		}}
	}

	f.semaphore <- struct{}{}
	defer func() { <-f.semaphore }()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var fetched files.Fetched
	err := withRetries(ctx, func() error {
		current, err := f.resolve(ctx, remote)
		if err == nil {
			fetched, err = f.store(ctx, remote, current)
		}
		return err
	})
	switch {
	case err == nil:
		return fetched
	case isCached && isUnreachable(err):
		cached := asFetched(entry)
		cached.Note = fmt.Sprintf("%s cannot be reached, so the cached %s was used", files.DescribeRemote(remote), cached.Revision)
		return cached
	default:
		return files.Fetched{Problem: fetchProblem(remote, err)}
	}
}

// store puts a revision in the cache.
func (f *Fetcher) store(ctx context.Context, remote manifest.Remote, current revision) (files.Fetched, error) {
	entry, err := f.cache.Store(remote, remotes.Revision{
		ID: current.id, Version: current.version, Pinned: current.isPinned, Description: files.DescribeRemote(remote),
		Download: func(dir string) (string, error) { return current.download(ctx, dir) },
	})
	return asFetched(entry), err
}

func asFetched(entry remotes.Entry) files.Fetched {
	return files.Fetched{CacheDir: filepath.Dir(entry.Path), Path: entry.Path, Revision: entry.Version}
}

// resolve finds the revision that a remote currently refers to.
func (f *Fetcher) resolve(ctx context.Context, remote manifest.Remote) (revision, error) {
	switch remote.Kind {
	case manifest.HelmChart:
		return f.resolveChart(ctx, remote)
	case manifest.OCIArtifact:
		return resolveArtifact(ctx, remote)
	case manifest.GitTree:
		return resolveCommit(ctx, remote)
	default:
		return resolveFile(ctx, remote)
	}
}

func fetchProblem(remote manifest.Remote, err error) *manifest.Unchecked {
	problem := &manifest.Unchecked{
		Cause:  manifest.FetchFailed,
		Reason: sanitize.URL(fmt.Sprintf("%s cannot be fetched: %s", files.DescribeRemote(remote), errorText(err))),
		Advice: "Check the address, the version and the network.",
	}
	if errors.Is(err, errDenied) {
		problem.Cause = manifest.Auth
		problem.Advice = map[manifest.RemoteKind]string{
			manifest.HelmChart:   "Give Helm the credentials, with `helm repo add --username`.",
			manifest.OCIArtifact: "Log in with `helm registry login` or `docker login`.",
			manifest.GitTree:     "Set git up so that `git ls-remote` works there without a prompt.",
			manifest.HTTPFile:    "Put the file in the repository.",
		}[remote.Kind]
	}
	return problem
}

// memo computes a value once for each key, even when several goroutines ask at the same time.
type memo[K comparable, V any] struct {
	values sync.Map
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	stored, _ := m.values.LoadOrStore(key, sync.OnceValues(compute))
	once, _ := stored.(func() (V, error))
	return once()
}
