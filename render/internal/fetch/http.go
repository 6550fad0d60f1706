package fetch

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"oras.land/oras-go/v2/registry/remote/retry"

	"github.com/kubeheft/kubeheft/manifest"
)

// largestDownload is several times the largest public chart index.
const largestDownload = 256 << 20

var errTooLarge = fmt.Errorf("it is larger than %d MiB", largestDownload>>20)

// newTransport retries a 429, a 5xx and a timeout, with backoff, and heeds Retry-After.
func newTransport(tlsConfig *tls.Config) http.RoundTripper {
	transport := retry.NewTransport(&http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:       tlsConfig,
		TLSHandshakeTimeout:   10 * time.Second,
		ResponseHeaderTimeout: 30 * time.Second,
		IdleConnTimeout:       10 * time.Second,
		ForceAttemptHTTP2:     true,
		// A server that calls a .tgz gzip-encoded would otherwise have it unpacked, and its digest would be wrong.
		DisableCompression: true,
	})
	transport.Policy = func() retry.Policy {
		return &retry.GenericPolicy{
			Retryable: retry.DefaultPredicate, Backoff: retry.DefaultBackoff, MinWait: 200 * time.Millisecond, MaxWait: 20 * time.Second, MaxRetry: 2,
		}
	}
	return transport
}

func get(ctx context.Context, transport http.RoundTripper, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "kubeheft")
	response, err := (&http.Client{Transport: transport}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, statusError(response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, largestDownload+1))
	if len(body) > largestDownload {
		return nil, errTooLarge
	}
	return body, err
}

// versionInPath marks a URL that is taken never to change: a release's asset, or a file at a commit.
var versionInPath = regexp.MustCompile(`/(v?\d+\.\d+\.\d+[^/]*|[0-9a-f]{40})/`)

func resolveFile(ctx context.Context, remote manifest.Remote) (release, error) {
	body, err := get(ctx, newTransport(nil), remote.URL)
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(body))
	return release{
		version: digest, id: digest, pinned: versionInPath.MatchString(remote.URL),
		download: func(_ context.Context, dir string) (string, error) { return save(dir, "file", body) },
	}, err
}

func save(dir, name string, data []byte) (string, error) {
	return name, os.WriteFile(filepath.Join(dir, name), data, 0o600)
}
