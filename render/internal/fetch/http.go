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

	"github.com/kubeheft/kubeheft/internal/storage/remotes"
	"github.com/kubeheft/kubeheft/manifest"
)

// maxDownloadBytes limits one download. It is several times the size of the largest public chart index.
const maxDownloadBytes = 256 << 20

var errTooLarge = fmt.Errorf("it is larger than %d MiB", maxDownloadBytes>>20)

// newTransport returns a transport that retries a 429, a 5xx and a timeout, with backoff, and respects Retry-After.
func newTransport(tlsConfig *tls.Config) http.RoundTripper {
	transport := retry.NewTransport(&http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:       tlsConfig,
		TLSHandshakeTimeout:   10 * time.Second,
		ResponseHeaderTimeout: 30 * time.Second,
		IdleConnTimeout:       10 * time.Second,
		ForceAttemptHTTP2:     true,
		// If a server marks a .tgz as gzip-encoded, the client would otherwise decompress it, and its digest would be
		// wrong.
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
	body, err := io.ReadAll(io.LimitReader(response.Body, maxDownloadBytes+1))
	if len(body) > maxDownloadBytes {
		return nil, errTooLarge
	}
	return body, err
}

// versionInPath matches a URL whose content is assumed never to change: an asset of a release, or a file at a commit.
var versionInPath = regexp.MustCompile(`/(v?\d+\.\d+\.\d+[^/]*|[0-9a-f]{40})/`)

// resolveFile downloads a file at once, since only its digest tells which revision it is.
func resolveFile(ctx context.Context, remote manifest.Remote) (revision, error) {
	body, err := get(ctx, newTransport(nil), remote.URL)
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(body))
	return revision{
		version: digest, id: digest, isPinned: versionInPath.MatchString(remote.URL),
		download: func(_ context.Context, dir string) (string, error) { return saveFile(dir, remotes.FileName, body) },
	}, err
}

// saveFile writes a file in dir, and returns its name as a revision's download function must.
func saveFile(dir, name string, data []byte) (string, error) {
	return name, os.WriteFile(filepath.Join(dir, name), data, 0o600)
}
