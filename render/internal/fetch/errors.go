package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"
)

var (
	errDenied = errors.New("access is denied")
	// errUnreachable and errBroken are for failures that git reports, which have no type of their own.
	errUnreachable = errors.New("the server cannot be reached")
	errBroken      = errors.New("the transfer broke off")
)

// statusError is an HTTP answer that is not a success. It has none of the answer's body, which may echo a credential.
type statusError int

func (s statusError) Error() string {
	return fmt.Sprintf("the server answers %d %s", int(s), http.StatusText(int(s)))
}

func (s statusError) Is(target error) bool {
	return target == errDenied && (s == http.StatusUnauthorized || s == http.StatusForbidden)
}

// withRetries tries again when a transfer breaks off. The HTTP transport itself retries a 429, a 5xx and a timeout.
func withRetries(ctx context.Context, attempt func() error) error {
	const attempts = 3
	for tried := 1; ; tried++ {
		err := attempt()
		if tried == attempts || !isBroken(err) {
			return err
		}
		select {
		case <-time.After(time.Duration(tried) * 200 * time.Millisecond):
		case <-ctx.Done():
			return err
		}
	}
}

func isBroken(err error) bool {
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, errBroken)
}

// isUnreachable reports whether the failure says nothing about the remote itself.
func isUnreachable(err error) bool {
	status, _ := errors.AsType[statusError](err)
	_, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork || isBroken(err) || errors.Is(err, errUnreachable) || errors.Is(err, context.DeadlineExceeded) ||
		status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

// plainly drops the request from an error, since the URL of a redirect may be signed.
func plainly(err error) string {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = errBroken
	}
	return err.Error()
}
