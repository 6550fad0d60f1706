// Package interrupt knows the signals that ask a run to end.
package interrupt

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// Until ends the context on Ctrl-C or its like. Until stop is called, those do not end the process, which can then tidy up.
func Until(ctx context.Context) (_ context.Context, stop context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}
