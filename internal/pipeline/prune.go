package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/kubeheft/kubeheft/internal/config"
	"github.com/kubeheft/kubeheft/internal/storage/remotes"
)

// FindCache returns the cache's folder, as a run with this value of Options.CacheDir would choose it.
func FindCache(cacheDir string) (string, error) {
	if dir := (Options{CacheDir: cacheDir}).cacheDir(); dir != "" {
		return dir, nil
	}
	return "", errors.New("there is no cache: give --cache-dir")
}

// cacheBound keeps the fetched sources within KUBEHEFT_CACHE_MAX_SIZE, for hosts where nobody runs `cache prune`.
// A nil *cacheBound does nothing.
type cacheBound struct {
	cache    *remotes.Cache
	maxBytes int64
	// start is when the run began, and lastChange is what the cache's LastChange gave then.
	start, lastChange time.Time
	notify            func(string)
}

// newCacheBound must be called before the run fetches anything. It returns nil if there is no bound or no cache.
func newCacheBound(options Options) (*cacheBound, error) {
	text := os.Getenv("KUBEHEFT_CACHE_MAX_SIZE")
	if text == "" {
		return nil, nil
	}
	var size config.CacheSize
	if err := size.UnmarshalText([]byte(text)); err != nil {
		return nil, fmt.Errorf("KUBEHEFT_CACHE_MAX_SIZE: %w", err)
	}
	options, err := options.withDefaults()
	// An offline run adds nothing, and could not fetch again what it removed.
	if err != nil || options.CacheDir == "" || *options.Offline {
		return nil, err
	}
	cache := remotes.Open(options.CacheDir)
	return &cacheBound{cache: cache, maxBytes: int64(size), start: time.Now(), lastChange: cache.LastChange(), notify: options.Notify}, nil
}

// enforce prunes the cache if it has changed during the run, since measuring it takes longer than a small run does.
// It keeps what the run has used, so that an offline run can follow. A failure does not change the run's outcome.
func (b *cacheBound) enforce(ctx context.Context) {
	if b == nil || b.cache.LastChange().Equal(b.lastChange) {
		return
	}
	if _, err := b.cache.Prune(ctx, remotes.PruneOptions{MaxBytes: b.maxBytes, KeepUsedSince: b.start}); err != nil {
		b.notify(fmt.Sprintf("the cache may exceed KUBEHEFT_CACHE_MAX_SIZE: %v", err))
	}
}
