package execution

import (
	"context"
	"iter"
)

// Await runs work in a goroutine, and waits until it returns or ctx is done. In the second case isDone is false and the
// goroutine runs on until work itself notices, so work must pass on its outcome only through its result. A panic in work is raised again
// in the caller.
func Await[T any](ctx context.Context, work func() T) (result T, isDone bool) {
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

// While yields the items until ctx ends. It is for a loop that may be long, and whose result nobody waits for after that.
func While[T any](ctx context.Context, items []T) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, item := range items {
			if ctx.Err() != nil || !yield(item) {
				return
			}
		}
	}
}
