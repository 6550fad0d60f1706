// Package abandon stops waiting for work that cannot be stopped.
package abandon

import (
	"context"
	"time"
)

// When runs work, and waits for it until ctx ends. Work that is abandoned runs on until
// the process exits, so it must give its outcome only as its result. Its panic is the caller's.
func When[T any](ctx context.Context, work func() T) (result T, isDone bool) {
	done, panicked := make(chan T, 1), make(chan any, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				panicked <- cause
			}
		}()
		done <- work()
	}()
	select {
	case result = <-done:
		return result, true
	case cause := <-panicked:
		panic(cause)
	case <-ctx.Done():
		return result, false
	}
}

// After is When for a length of time.
func After[T any](limit time.Duration, work func() T) (result T, isDone bool) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return When(ctx, work)
}
