package lint

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/manifest"
)

// sharedTimeout limits the total CPU time of several pieces of work. A zero limit means no limit.
type sharedTimeout struct {
	limit time.Duration
	// spent is in nanoseconds.
	spent atomic.Int64
}

// runWithin runs work and charges its time to the timeout. If the time runs out or ctx ends, it reports false at once.
// The work's context has then ended too, and the work should return at its next step, with any result.
func runWithin[T any](ctx context.Context, timeout *sharedTimeout, work func(context.Context) T) (result T, isDone bool) {
	left := timeout.limit - time.Duration(timeout.spent.Load())
	if ctx.Err() != nil || timeout.limit != 0 && left <= 0 {
		return result, false
	}
	if timeout.limit == 0 {
		return work(ctx), ctx.Err() == nil
	}
	ctx, stop := execution.WithWorkTimeout(ctx, left, nil)
	defer func() { timeout.spent.Add(int64(stop())) }()
	result, isDone = execution.Await(ctx, func() T { return work(ctx) })
	return result, isDone && ctx.Err() == nil
}

// timeoutError says that an app is unchecked because measuring took too long. what names the thing that was measured.
func timeoutError(app *manifest.App, what string, limit time.Duration) *manifest.Unchecked {
	return &manifest.Unchecked{
		Cause: manifest.Limit, Location: manifest.Location{File: app.Path},
		Reason: fmt.Sprintf("measuring %s took longer than %s", what, limit),
		Advice: "Look for a list with tens of thousands of entries, or raise --timeout.",
	}
}
