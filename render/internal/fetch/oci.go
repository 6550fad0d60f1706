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
	"helm.sh/helm/v4/pkg/helmpath"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	orasremote "oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/kubeheft/kubeheft/internal/storage/remotes"
	"github.com/kubeheft/kubeheft/manifest"
)

const chartLayerMediaType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

// resolveArtifact resolves a tag, digest or semver range in an OCI registry.
func resolveArtifact(ctx context.Context, remote manifest.Remote) (revision, error) {
	repository, err := openRepository(remote.URL)
	if err != nil {
		return revision{}, err
	}
	version, descriptor, err := findManifest(ctx, repository, remote.Version)
	// As in Docker, a registry on localhost may use plain HTTP.
	if errors.Is(err, http.ErrSchemeMismatch) && isLoopback(repository.Reference.Registry) {
		repository.PlainHTTP = true
		version, descriptor, err = findManifest(ctx, repository, remote.Version)
	}
	if err != nil {
		return revision{}, registryError(err)
	}
	if _, err := selectVersion("", []string{version}); err != nil && !isExactVersion(version) {
		// A tag that is not a version, such as "latest", does not identify what was checked, so reports show the digest.
		version = descriptor.Digest.String()
	}
	return revision{
		version: version, id: descriptor.Digest.String(), isPinned: isExactVersion(remote.Version) || strings.HasPrefix(remote.Version, "sha256:"),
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

// openRepository returns a registry client that uses the logins of Helm, and then those of Docker.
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
			// The error is ignored, so that a broken credential helper does not block a public chart.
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

// findManifest resolves wanted as a tag or a digest, and failing that as a semver range. It returns the version that it
// chose and its OCI manifest. A tag cannot contain "+", so Helm writes a version's "+" as "_".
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
	version, err := selectVersion(wanted, versions)
	if err != nil {
		return "", ocispec.Descriptor{}, err
	}
	descriptor, err := repository.Resolve(ctx, strings.ReplaceAll(version, "+", "_"))
	return version, descriptor, err
}

// downloadLayer saves a chart's archive, or unpacks the first layer of any other artifact.
func downloadLayer(ctx context.Context, repository *orasremote.Repository, descriptor ocispec.Descriptor, dir string) (string, error) {
	read := func(blob ocispec.Descriptor) ([]byte, error) {
		if blob.Size > maxDownloadBytes {
			return nil, errTooLarge
		}
		// FetchAll verifies the size and the digest.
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
	chartIndex := slices.IndexFunc(image.Layers, func(layer ocispec.Descriptor) bool { return layer.MediaType == chartLayerMediaType })
	layer, err := read(image.Layers[max(chartIndex, 0)])
	if err != nil {
		return "", err
	}
	if chartIndex >= 0 {
		return saveFile(dir, remotes.ChartName, layer)
	}
	return remotes.TreeName, extract(bytes.NewReader(layer), filepath.Join(dir, remotes.TreeName))
}

// registryError converts an error of the ORAS library to a statusError, where it stands for an HTTP status.
func registryError(err error) error {
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return statusError(response.StatusCode)
	}
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return statusError(http.StatusUnauthorized)
	}
	return err
}
