// Package pipeline is one run of kubeheft. It opens the repository, reads its configuration, renders the apps,
// judges them and adds advice. Every command, the Action, the hooks, the plugin and the library go through Run.
package pipeline

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/kubeheft/kubeheft/internal/config"
	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/internal/storage/cache"
	"github.com/kubeheft/kubeheft/internal/storage/git"
	"github.com/kubeheft/kubeheft/lint"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render"
)

// Pipeline is a repository with its configuration, ready to render.
type Pipeline struct {
	options       Options
	repo          *render.Repository
	config        config.Config
	renderOptions render.Options
	memo          *lint.Memo
	// live are the apps that the clusters have. They are nil except in the advice on a comparison.
	live []manifest.Rendered
	// tempDir is removed when the run ends. It is not created until something is put in it.
	tempDir string
}

// Run builds a pipeline, and calls step with it. It leaves no temporary files, however the step ends.
//
// Once ctx ends, Run returns context.Cause(ctx) within about a second. A call into a library cannot be stopped, so the step
// may then still be running: it must return its outcome, and not write it anywhere.
func Run[T any](ctx context.Context, options Options, step func(context.Context, *Pipeline) (T, error)) (T, error) {
	tempDir := filepath.Join(os.TempDir(), "kubeheft-"+rand.Text())
	defer os.RemoveAll(tempDir)
	return runUntilDone(ctx, func() (result T, err error) {
		bound, err := newCacheBound(options)
		if err != nil {
			return result, err
		}
		defer bound.enforce(ctx)
		p, err := newPipeline(ctx, options, tempDir)
		if err != nil {
			return result, err
		}
		return step(ctx, p)
	})
}

func newPipeline(ctx context.Context, options Options, tempDir string) (*Pipeline, error) {
	options, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	p := &Pipeline{options: options, repo: options.Repository, tempDir: tempDir}
	if p.repo == nil {
		if p.repo, err = render.Open(options.Paths, options.Stdin); err != nil {
			return nil, err
		}
	}
	if p.config, err = p.loadConfig(ctx); err != nil {
		return nil, err
	}
	for _, notice := range p.config.Notices() {
		options.Notify(notice)
	}

	run := render.Run{Shard: options.Shard, Progress: options.Progress}
	if options.CacheDir != "" && !options.NoResultCache {
		run.Store = cache.Open(filepath.Join(options.CacheDir, "results"))
	}
	p.memo = lint.NewMemo(run.Store)
	if !options.RenderOnly {
		// The schemas load while the first app renders. A run that finds everything in the cache does not need them.
		run.OnRender = sync.OnceFunc(func() { go p.memo.Prepare() })
	}
	p.renderOptions = p.newRenderOptions(run)
	return p, nil
}

// newRenderOptions combines the pipeline's configuration with its options.
func (p *Pipeline) newRenderOptions(run render.Run) render.Options {
	options := p.config.RenderOptions(p.options.Cluster)
	run.AsPluginOutput = p.asPluginOutput
	options.Overrides, options.Timeout, options.Offline, options.Run = p.options.Overrides, p.options.Timeout, *p.options.Offline, run
	// With no cache, the temporary folder keeps what is fetched, so that a second render does not fetch it again.
	options.CacheDir = cmp.Or(p.options.CacheDir, p.tempDir)
	if url := p.options.RepositoryURL; url != "" {
		options.ThisRepository, options.OtherRepositories, options.Replacements = []string{url}, nil, nil
	}
	return options
}

// Root is the absolute path of the repository's top folder.
func (p *Pipeline) Root() string {
	return p.repo.Root()
}

// Config is the repository's configuration.
func (p *Pipeline) Config() *config.Config {
	return &p.config
}

// Git is the repository as git sees it.
func (p *Pipeline) Git() git.Repository {
	repo := git.Repository{Root: p.repo.Root()}
	if p.renderOptions.Offline {
		// A partial clone would otherwise fetch another commit's files on demand.
		repo.Env = []string{"GIT_NO_LAZY_FETCH=1"}
	}
	return repo
}

// runUntilDone calls work, and stops waiting for it shortly after ctx ends.
func runUntilDone[T any](ctx context.Context, work func() (T, error)) (T, error) {
	// Renders and git commands stop within this time, and clean up after themselves.
	const gracePeriod = time.Second
	waiting, stopWaiting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWaiting()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(gracePeriod, stopWaiting) })()

	var result, zero T
	err, _ := execution.Await(waiting, func() (err error) {
		result, err = work()
		return err
	})
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return zero, err
	}
	return result, nil
}
