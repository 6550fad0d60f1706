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

	"github.com/kubeheft/kubeheft/manifest"
)

// index holds a Helm repository's charts by name.
type index map[string][]indexEntry

type indexEntry struct {
	Version string   `yaml:"version"`
	Digest  string   `yaml:"digest"`
	URLs    []string `yaml:"urls"`
}

func (f *Fetcher) resolveChart(ctx context.Context, remote manifest.Remote) (release, error) {
	repository, err := findRepository(remote.URL)
	if err != nil {
		return release{}, err
	}
	transport, err := repository.transport()
	if err != nil {
		return release{}, err
	}
	charts, err := f.indexes.get(repository.URL, func() (charts index, err error) {
		err = withRetries(ctx, func() (err error) {
			charts, err = readIndex(ctx, transport, repository)
			return err
		})
		return charts, err
	})
	if err != nil {
		return release{}, err
	}

	entries := map[string]indexEntry{}
	var versions []string
	for _, entry := range charts[remote.Chart] {
		if len(entry.URLs) > 0 {
			entries[entry.Version], versions = entry, append(versions, entry.Version)
		}
	}
	if len(versions) == 0 {
		return release{}, errors.New("the repository has no such chart")
	}
	version, err := choose(remote.Version, versions)
	if err != nil {
		return release{}, err
	}
	entry := entries[version]
	return release{version: version, id: version + entry.Digest, pinned: isExact(remote.Version), download: func(ctx context.Context, dir string) (string, error) {
		address, err := repository.locate(entry.URLs[0])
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
		return save(dir, chartName, archive)
	}}, nil
}

const chartName = "chart.tgz"

func (e indexEntry) verify(archive []byte) error {
	if listed := strings.TrimPrefix(e.Digest, "sha256:"); listed != "" && !strings.EqualFold(listed, fmt.Sprintf("%x", sha256.Sum256(archive))) {
		return errors.New("the archive does not have the digest that the index lists")
	}
	// A pinned version is cached for good, so a proxy's login page must not be.
	if !bytes.HasPrefix(archive, []byte("\x1f\x8b")) {
		return errors.New("what the server sent is not a chart's archive")
	}
	return nil
}

func readIndex(ctx context.Context, transport http.RoundTripper, repository helmRepository) (index, error) {
	address, err := repository.locate("index.yaml")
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
	// One malformed entry among thousands does not spoil the others.
	if err := yaml.Unmarshal(body, &parsed); err != nil && len(parsed.Entries) == 0 {
		return nil, errors.New("its index.yaml is not that of a Helm repository")
	}
	return parsed.Entries, nil
}

// locate resolves a URL of the index against the repository's.
func (r helmRepository) locate(reference string) (string, error) {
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
