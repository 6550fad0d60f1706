package fetch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"helm.sh/helm/v3/pkg/helmpath"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	orasremote "oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/kubeheft/kubeheft/manifest"
)

const chartLayer = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

func resolveArtifact(ctx context.Context, remote manifest.Remote) (release, error) {
	repository, err := openRepository(remote.URL)
	if err != nil {
		return release{}, err
	}
	version, descriptor, err := findManifest(ctx, repository, remote.Version)
	// As for Docker, a registry on this machine may do without TLS.
	if errors.Is(err, http.ErrSchemeMismatch) && isLoopback(repository.Reference.Registry) {
		repository.PlainHTTP = true
		version, descriptor, err = findManifest(ctx, repository, remote.Version)
	}
	if err != nil {
		return release{}, registryError(err)
	}
	if _, isVersion := choose("", []string{version}); isVersion != nil && !isExact(version) {
		// A tag such as "latest" says nothing of what was checked.
		version = descriptor.Digest.String()
	}
	return release{
		version: version, id: descriptor.Digest.String(), pinned: isExact(remote.Version) || strings.HasPrefix(remote.Version, "sha256:"),
		download: func(ctx context.Context, dir string) (string, error) {
			name, err := downloadLayer(ctx, repository, descriptor, dir)
			return name, registryError(err)
		},
	}, nil
}

// downloadListedArtifact fetches a chart that a Helm repository's index lists as oci://NAME:TAG.
func downloadListedArtifact(ctx context.Context, address, dir string) (string, error) {
	at := strings.LastIndex(address, ":")
	listed, err := resolveArtifact(ctx, manifest.Remote{URL: address[:at], Version: address[at+1:]})
	if err != nil {
		return "", err
	}
	return listed.download(ctx, dir)
}

func openRepository(address string) (*orasremote.Repository, error) {
	repository, err := orasremote.NewRepository(strings.TrimPrefix(address, "oci://"))
	if err != nil {
		return nil, err
	}
	helmStore, err := credentials.NewStore(cmp.Or(os.Getenv("HELM_REGISTRY_CONFIG"), helmpath.ConfigPath("registry", "config.json")), credentials.StoreOptions{})
	if err != nil {
		return nil, errors.New("the file of `helm registry login` cannot be read")
	}
	var store credentials.Store = helmStore
	if dockerStore, err := credentials.NewStoreFromDocker(credentials.StoreOptions{}); err == nil {
		store = credentials.NewStoreWithFallbacks(helmStore, dockerStore)
	}
	repository.Client = &auth.Client{
		Client: &http.Client{Transport: newTransport(nil)},
		Header: http.Header{"User-Agent": {"kubeheft"}},
		Cache:  auth.NewCache(),
		Credential: func(ctx context.Context, host string) (auth.Credential, error) {
			// A credential helper that is broken must not stand in the way of a public chart.
			credential, _ := credentials.Credential(store)(ctx, host)
			return credential, nil
		},
	}
	return repository, nil
}

func isLoopback(registry string) bool {
	host, _, err := net.SplitHostPort(registry)
	if err != nil {
		host = registry
	}
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

// findManifest takes wanted for a tag or a digest, and failing that for a range. A tag has "_" for a version's "+".
func findManifest(ctx context.Context, repository *orasremote.Repository, wanted string) (string, ocispec.Descriptor, error) {
	if wanted != "" {
		descriptor, err := repository.Resolve(ctx, strings.ReplaceAll(wanted, "+", "_"))
		if !errors.Is(err, errdef.ErrNotFound) && !errors.Is(err, errdef.ErrInvalidReference) {
			return wanted, descriptor, err
		}
	}
	var versions []string
	err := repository.Tags(ctx, "", func(tags []string) error {
		for _, tag := range tags {
			versions = append(versions, strings.ReplaceAll(tag, "_", "+"))
		}
		return nil
	})
	if err != nil {
		return "", ocispec.Descriptor{}, err
	}
	version, err := choose(wanted, versions)
	if err != nil {
		return "", ocispec.Descriptor{}, err
	}
	descriptor, err := repository.Resolve(ctx, strings.ReplaceAll(version, "+", "_"))
	return version, descriptor, err
}

// downloadLayer saves a chart's archive, or unpacks the first layer of any other artifact.
func downloadLayer(ctx context.Context, repository *orasremote.Repository, descriptor ocispec.Descriptor, dir string) (string, error) {
	read := func(blob ocispec.Descriptor) ([]byte, error) {
		if blob.Size > largestDownload {
			return nil, errTooLarge
		}
		// This checks the size and the digest.
		return content.FetchAll(ctx, repository, blob)
	}
	encoded, err := read(descriptor)
	if err != nil {
		return "", err
	}
	var image ocispec.Manifest
	if err := json.Unmarshal(encoded, &image); err != nil || len(image.Layers) == 0 {
		return "", errors.New("it is neither a chart nor an archive of manifests")
	}
	chart := slices.IndexFunc(image.Layers, func(layer ocispec.Descriptor) bool { return layer.MediaType == chartLayer })
	layer, err := read(image.Layers[max(chart, 0)])
	if err != nil {
		return "", err
	}
	if chart >= 0 {
		return save(dir, chartName, layer)
	}
	return treeName, extract(bytes.NewReader(layer), filepath.Join(dir, treeName))
}

func registryError(err error) error {
	if answer, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return statusError(answer.StatusCode)
	}
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return statusError(http.StatusUnauthorized)
	}
	return err
}
