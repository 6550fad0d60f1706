package pipeline

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"helm.sh/helm/v4/pkg/strvals"

	"github.com/kubeheft/kubeheft/internal/output/headroom"
	"github.com/kubeheft/kubeheft/internal/storage/cache"
	"github.com/kubeheft/kubeheft/lint"
	"github.com/kubeheft/kubeheft/manifest"
)

// past measures the commits of a history, one at a time, in a checkout of its own.
//
// The cache has one slot for each app's render, and that belongs to the newest version. So the cache keeps only the figures of an
// earlier commit. That commit's renders go to a temporary store, where other commits find the apps that have not changed.
type past struct {
	workTree *Pipeline
	commits  []headroom.Commit
	checkout checkout
	// newStore returns a temporary store that also loads from those before it, and from the cache. It is safe for concurrent use.
	newStore func() *cache.Store
	// inputs is a digest of what the figures depend on besides the commit.
	inputs cache.Key
	// newest is the check of the newest commit, and apps has its apps by their ids.
	newest manifest.Report
	apps   map[string]*manifest.AppStatus
}

func newPast(ctx context.Context, p *Pipeline, commits []headroom.Commit) (*past, error) {
	options := p.options
	for _, name := range slices.Concat(options.Paths, p.valuesFiles(), []string{options.ConfigFile}) {
		if info, err := os.Stat(name); name == manifest.Stdin || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is standard input or a pipe, and has no history", name)
		}
	}
	// A commit takes these from the working tree: a file outside the repository always, and the configuration if it has none.
	var contents [][]byte
	for _, name := range p.valuesFiles() {
		path, data, err := p.repo.ReadNamed(name)
		if err != nil {
			return nil, err
		}
		if !filepath.IsLocal(path) {
			contents = append(contents, data)
		}
	}
	// An error in the rest would have ended the run by now, or is for a file that is not set.
	configPath, configData, _ := p.readConfigFile()
	for _, cluster := range p.renderOptions.ClusterFiles {
		data, _ := p.repo.ReadFile(cluster.Snapshot)
		contents = append(contents, data)
	}
	workDir, _ := os.Getwd()
	workDir, _ = filepath.Rel(p.Root(), workDir)
	remotes, err := p.Git().Remotes(ctx)

	var mutex sync.Mutex
	lastStore := p.renderOptions.Run.Store
	newStore := func() *cache.Store {
		mutex.Lock()
		defer mutex.Unlock()
		lastStore = lastStore.Overlay(filepath.Join(p.tempDir, "results-"+rand.Text()))
		return lastStore
	}
	return &past{
		workTree: p, commits: commits, checkout: checkout{workTree: p}, newStore: newStore,
		inputs: cache.KeyOf(workDir, options.Paths, options.Overrides, options.Cluster, remotes, configPath, configData, contents),
	}, err
}

// valuesFiles are the files that --values and --set-file name.
func (p *Pipeline) valuesFiles() []string {
	helm := p.options.Overrides.Helm
	files := slices.Clone(helm.ValuesFiles)
	for _, assignments := range helm.SetFile {
		// Rendering reports a flag that does not parse.
		_, _ = strvals.ParseFile(assignments, func(file []rune) (any, error) {
			files = append(files, string(file))
			return "", nil
		})
	}
	return files
}

// open returns a pipeline that reads a commit, with that commit's own configuration if it has a valid one.
func (h *past) open(ctx context.Context, index int) (p *Pipeline, hasOwnConfig bool, err error) {
	if p, err = h.checkout.switchTo(ctx, h.commits[index].Hash); err != nil {
		return nil, false, err
	}
	// A chart without its values would be another app, whose figures do not belong in the series.
	for _, name := range p.valuesFiles() {
		if _, data, err := p.repo.ReadNamed(name); err == nil && data == nil {
			return nil, false, fmt.Errorf("the commit has no file %s", name)
		}
	}
	return p, p.reloadConfig(ctx) == "", nil
}

// rankNewest ranks the amounts of the newest commit. The note is empty unless that commit's configuration could not be used.
func (h *past) rankNewest(ctx context.Context, selection headroom.Selection) (ranking headroom.Ranking, note string, err error) {
	p, hasOwnConfig, err := h.open(ctx, len(h.commits)-1)
	if err != nil {
		return ranking, "", err
	}
	if !hasOwnConfig {
		note = "HEAD has no valid configuration, so it is measured with the working tree's."
	}
	ranking, err = p.Top(ctx, selection)
	h.newest, h.apps = ranking.Report, map[string]*manifest.AppStatus{}
	for i := range h.newest.Apps {
		h.apps[h.newest.Apps[i].App.ID] = &h.newest.Apps[i]
	}
	return ranking, note, err
}

// measure returns the figures of a commit. Unless readersOf is nil, it measures only the apps that read one of those files.
// It does not use cached figures in which a wanted track has a gap, since the cause may be gone, as after a failed download.
func (h *past) measure(ctx context.Context, index int, readersOf []string, wanted []*track) (*figureIndex, error) {
	store := h.workTree.renderOptions.Run.Store
	entry := cache.Entry{Slot: cache.KeyOf("figures", h.commits[index].Hash, readersOf, h.inputs)}
	var found figures
	if store.Load(entry, &found) {
		if indexed := h.index(found); !slices.ContainsFunc(wanted, indexed.hasGap) {
			return indexed, nil
		}
	}

	p, _, err := h.open(ctx, index)
	if err != nil {
		return nil, err
	}
	temporary := h.newStore()
	// A memo for each commit keeps the memory of a run as small as that of one check.
	p.memo, p.options.Progress = lint.NewMemo(temporary), nil
	p.renderOptions.Run.Store, p.renderOptions.Run.Progress, p.renderOptions.Changed = temporary, nil, readersOf
	inventory, err := p.renderAllowingNone(ctx)
	if err != nil {
		return nil, err
	}
	policy := p.policy(ctx)
	policy.Ignores = nil
	found = figuresOf(lint.Check(inventory, policy))
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	store.Save(entry, nil, found)
	return h.index(found), nil
}
