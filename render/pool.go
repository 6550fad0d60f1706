package render

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/internal/storage/cache"
	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/fetch"
	"github.com/kubeheft/kubeheft/render/internal/files"
	"github.com/kubeheft/kubeheft/render/internal/repourl"
	"github.com/kubeheft/kubeheft/render/internal/worker"
)

// pool runs jobs in worker processes, and fetches the remotes that they turn out to need.
type pool struct {
	tree         files.Tree
	repositories repourl.Known
	timeout      time.Duration
	fetcher      *fetch.Fetcher
	// store is nil if renders are not cached.
	store *cache.Store
	// preloadedDigest is a digest of the files that the tree holds in memory, and of its replacements.
	preloadedDigest cache.Key
	progress        *execution.Progress
	onRender        func()
	// idle is a stack of workers, so that a small run starts no more processes than it keeps busy. mutex guards it.
	idle  []*worker.Process
	mutex sync.Mutex
	// slots limits how many jobs render at once: a job sends to it to take a slot, and receives to give it back.
	slots chan struct{}
}

// startPool returns a pool, and a function that ends its workers. The context of any job that still runs must have ended before that is called.
func (r *Repository) startPool(options Options) (*pool, func()) {
	// Each worker may use up to its memory limit, so a machine with many cores does not get as many workers.
	const maxWorkers = 8
	// The fetcher creates the folder only if it has something to put there.
	fetchDir := cmp.Or(options.CacheDir, filepath.Join(os.TempDir(), "kubeheft-"+rand.Text()))
	p := &pool{
		tree:         r.tree,
		repositories: repourl.Known{This: slices.Concat(options.ThisRepository, repourl.RemoteURLs(&r.tree)), Others: options.OtherRepositories},
		fetcher:      fetch.New(fetchDir, options.Offline),
		store:        options.Run.Store,
		progress:     options.Run.Progress,
		onRender:     options.Run.OnRender,
		timeout:      options.Timeout,
		slots:        make(chan struct{}, min(runtime.GOMAXPROCS(0), maxWorkers)),
	}
	p.tree.Replacements = options.Replacements
	if p.store != nil {
		p.preloadedDigest = cache.KeyOf(r.tree.Preloaded, options.Replacements)
	}
	return p, func() {
		p.store.Trim()
		p.mutex.Lock()
		defer p.mutex.Unlock()
		for _, process := range p.idle {
			process.Stop()
		}
		p.fetcher.Close()
		if options.CacheDir == "" {
			_ = os.RemoveAll(fetchDir)
		}
	}
}

// runAll returns one outcome for each job, in their order.
func (p *pool) runAll(ctx context.Context, jobs []worker.Job) ([]worker.Outcome, error) {
	outcomes := make([]worker.Outcome, len(jobs))
	group, ctx := errgroup.WithContext(ctx)
	p.progress.AddTotal(len(jobs))
	for i, job := range jobs {
		// The slot is taken here, and not in the goroutine, so that jobs start in order.
		p.slots <- struct{}{}
		group.Go(func() (err error) {
			outcomes[i], err = p.run(ctx, job)
			p.progress.Advance()
			return err
		})
	}
	return outcomes, group.Wait()
}

// run renders a job, fetches the remotes that it lacked, and repeats until it lacks none.
// The caller has taken a slot for it. It holds no slot while it fetches, or when it returns.
func (p *pool) run(ctx context.Context, job worker.Job) (worker.Outcome, error) {
	// A remote base may refer to another, and a server could keep that up without end.
	const maxRounds = 32
	job.Tree, job.Repositories = p.tree, p.repositories
	if edits := job.Variant.Edits; len(edits.Written)+len(edits.Removed) > 0 {
		job.Tree.Overlay = files.Overlay(variant.Edits(job.Tree.Overlay).Then(edits))
		job.Variant.Edits = variant.Edits{}
	}
	job.Tree.Fetched = map[manifest.Remote]files.Fetched{}
	for round := 1; ; round++ {
		outcome, err := p.loadOrRender(ctx, job)
		if err != nil || len(outcome.Log.MissingRemotes) == 0 || job.SkipFetch && outcome.Rendered.App.Source == manifest.Helm {
			return outcome, err
		}
		if round == maxRounds {
			outcome.Rendered = manifest.Rendered{App: outcome.Rendered.App, Unchecked: &manifest.Unchecked{
				Cause: manifest.Limit, Location: manifest.Location{File: job.App.Path},
				Reason: fmt.Sprintf("its remote sources name others more than %d deep", maxRounds), Advice: "Look for a cycle among them.",
			}}
			return outcome, nil
		}
		maps.Copy(job.Tree.Fetched, p.fetchAll(ctx, outcome.Log.MissingRemotes))
		p.slots <- struct{}{}
	}
}

// renderOnce runs a job in an idle worker, or in a new one.
func (p *pool) renderOnce(ctx context.Context, job worker.Job) (worker.Outcome, error) {
	if p.onRender != nil {
		p.onRender()
	}
	process := new(worker.Process)
	p.mutex.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		process, p.idle = p.idle[last], p.idle[:last]
	}
	p.mutex.Unlock()
	defer func() {
		p.mutex.Lock()
		p.idle = append(p.idle, process)
		p.mutex.Unlock()
	}()
	if err := ctx.Err(); err != nil {
		return worker.Outcome{}, err
	}
	return process.Render(ctx, job, p.timeout)
}

// warmUp starts a worker for a render that is likely to come. No job may be running.
func (p *pool) warmUp() {
	if p.onRender != nil {
		p.onRender()
	}
	// If the start fails, the render tries again and reports the error.
	if process := new(worker.Process); process.Start() == nil {
		p.idle = append(p.idle, process)
	}
}

// fetchAll fetches the remotes concurrently. The fetcher remembers each result, so asking again costs nothing.
func (p *pool) fetchAll(ctx context.Context, remotes []manifest.Remote) map[manifest.Remote]files.Fetched {
	var fetches sync.WaitGroup
	for _, remote := range remotes {
		fetches.Go(func() { p.fetcher.Fetch(ctx, remote) })
	}
	fetches.Wait()
	fetched := map[manifest.Remote]files.Fetched{}
	for _, remote := range remotes {
		fetched[remote] = p.fetcher.Fetch(ctx, remote)
	}
	return fetched
}
