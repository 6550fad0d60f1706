package fetch

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"helm.sh/helm/v3/pkg/helmpath"
	"sigs.k8s.io/yaml"
)

// helmRepository is an entry that `helm repo add` made.
type helmRepository struct {
	Name     string `json:"name"`
	URL      string `json:"url"`
	Username string `json:"username"`
	Password string `json:"password"`
	CertFile string `json:"certFile"`
	KeyFile  string `json:"keyFile"`
	CAFile   string `json:"caFile"`
	Insecure bool   `json:"insecure_skip_tls_verify"`
	// PassCredentials sends them to whatever host the index names.
	PassCredentials bool `json:"pass_credentials_all"`
}

// findRepository returns the user's settings for a URL, or for a name that is written @NAME or alias:NAME.
func findRepository(address string) (helmRepository, error) {
	file := cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml"))
	var settings struct {
		Repositories []helmRepository `json:"repositories"`
	}
	if data, err := os.ReadFile(file); err == nil && yaml.Unmarshal(data, &settings) != nil {
		// The parser's error could quote a password.
		return helmRepository{}, fmt.Errorf("%s is not valid YAML", file)
	}
	name := strings.TrimPrefix(strings.TrimPrefix(address, "@"), "alias:")
	for _, known := range settings.Repositories {
		if name != address && known.Name == name || strings.TrimSuffix(known.URL, "/") == strings.TrimSuffix(address, "/") {
			return known, nil
		}
	}
	if name != address {
		return helmRepository{}, fmt.Errorf("Helm knows no repository called %s; add it with `helm repo add`", name) //nolint:staticcheck // Helm is a name.
	}
	return helmRepository{URL: address}, nil
}

func (r helmRepository) transport() (http.RoundTripper, error) {
	own, err := url.Parse(r.URL)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{InsecureSkipVerify: r.Insecure}
	if r.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(r.CertFile, r.KeyFile)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	if r.CAFile != "" {
		authorities, err := os.ReadFile(r.CAFile)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(authorities)
	}
	return credentialed{repository: r, own: own, trusted: newTransport(config), others: newTransport(nil)}, nil
}

// credentialed uses a repository's credentials for its own scheme, host and
// port alone. An index or a redirect may lead anywhere.
type credentialed struct {
	repository      helmRepository
	own             *url.URL
	trusted, others http.RoundTripper
}

func (c credentialed) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	isOwn := request.URL.Scheme == c.own.Scheme && request.URL.Host == c.own.Host
	// As in Helm, pass-credentials holds for the URLs in the index, and not for a redirect.
	if !isOwn && (!c.repository.PassCredentials || request.Response != nil) {
		request.Header.Del("Authorization")
		return c.others.RoundTrip(request)
	}
	if c.repository.Username != "" {
		request.SetBasicAuth(c.repository.Username, c.repository.Password)
	}
	return c.trusted.RoundTrip(request)
}
