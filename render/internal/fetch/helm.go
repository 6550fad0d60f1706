package fetch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubeheft/kubeheft/internal/storage/remotes"
	"github.com/kubeheft/kubeheft/manifest"
)

// index is the content of a Helm repository's index.yaml: the versions of each chart, by the chart's name.
type index map[string][]indexEntry

type indexEntry struct {
	Version string   `yaml:"version"`
	Digest  string   `yaml:"digest"`
	URLs    []string `yaml:"urls"`
}

// resolveChart finds a chart's version in the index of its Helm repository.
func (f *Fetcher) resolveChart(ctx context.Context, remote manifest.Remote) (revision, error) {
	repository, err := findRepository(remote.URL)
	if err != nil {
		return revision{}, err
	}
	transport, err := repository.transport()
	if err != nil {
		return revision{}, err
	}
	charts, err := f.indexes.get(repository.URL, func() (charts index, err error) {
		err = withRetries(ctx, func() (err error) {
			charts, err = readIndex(ctx, transport, repository)
			return err
		})
		return charts, err
	})
	if err != nil {
		return revision{}, err
	}

	entries := map[string]indexEntry{}
	var versions []string
	for _, entry := range charts[remote.Chart] {
		if len(entry.URLs) > 0 {
			entries[entry.Version] = entry
			versions = append(versions, entry.Version)
		}
	}
	if len(versions) == 0 {
		return revision{}, errors.New("the repository has no such chart")
	}
	version, err := selectVersion(remote.Version, versions)
	if err != nil {
		return revision{}, err
	}
	entry := entries[version]
	return revision{version: version, id: version + entry.Digest, isPinned: isExactVersion(remote.Version), download: func(ctx context.Context, dir string) (string, error) {
		address, err := repository.resolveURL(entry.URLs[0])
		if err != nil {
			return "", err
		}
		if strings.HasPrefix(address, "oci://") {
			return downloadListedArtifact(ctx, address, dir)
		}
		archive, err := get(ctx, transport, address)
		if err != nil {
			return "", err
		}
		if err := entry.verify(archive); err != nil {
			return "", err
		}
		return saveFile(dir, remotes.ChartName, archive)
	}}, nil
}

// verify checks that a download has the digest that the index lists, and is gzip data.
func (e indexEntry) verify(archive []byte) error {
	if listed := strings.TrimPrefix(e.Digest, "sha256:"); listed != "" && !strings.EqualFold(listed, fmt.Sprintf("%x", sha256.Sum256(archive))) {
		return errors.New("the archive does not have the digest that the index lists")
	}
	// A pinned version is cached forever, so a proxy's login page must not be taken for the chart.
	if !bytes.HasPrefix(archive, []byte("\x1f\x8b")) {
		return errors.New("what the server sent is not a chart's archive")
	}
	return nil
}

func readIndex(ctx context.Context, transport http.RoundTripper, repository helmRepository) (index, error) {
	address, err := repository.resolveURL("index.yaml")
	if err != nil {
		return nil, err
	}
	body, err := get(ctx, transport, address)
	if err != nil {
		return nil, err
	}
	var parsed struct {
		Entries index `yaml:"entries"`
	}
	// One malformed entry among thousands must not make the others unusable.
	if err := yaml.Unmarshal(body, &parsed); err != nil && len(parsed.Entries) == 0 {
		return nil, errors.New("its index.yaml is not that of a Helm repository")
	}
	return parsed.Entries, nil
}

// resolveURL resolves a URL from the index against the repository's URL. On the same host, it keeps the repository's
// query.
func (r helmRepository) resolveURL(reference string) (string, error) {
	base, err := url.Parse(r.URL)
	if err != nil {
		return "", err
	}
	base.Path = strings.TrimSuffix(base.Path, "/") + "/"
	resolved, err := base.Parse(reference)
	if err != nil {
		return "", err
	}
	if resolved.Host == base.Host && resolved.RawQuery == "" {
		resolved.RawQuery = base.RawQuery
	}
	return resolved.String(), nil
}
