//go:build conformance && linux

package conformance

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"path/filepath"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// startQuotaProxy starts a proxy for the API server, and returns the flags that send kube-controller-manager through it.
//
// A controller whose cache is behind creates a pod or a claim a second time. The API server charges the quota before it finds that the name
// is taken, and the quota's status stays too high until the next recount, five minutes later. The proxy gives such a request its
// AlreadyExists error without passing it on, so a quota's status is always the settled one.
func (p *controlPlane) startQuotaProxy(t *testing.T) []string {
	t.Helper()
	config := must(clientcmd.BuildConfigFromFlags("", p.kubeconfig))(t)
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(config.Host))(t))
	proxy.Transport = must(rest.TransportFor(rest.AnonymousClientConfig(config)))(t)
	// Every watch ends in an error when the test stops the servers.
	proxy.ErrorLog = log.New(io.Discard, "", 0)

	server := httptest.NewUnstartedServer(p.refuseTakenNames(proxy))
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)

	kubeconfig, file := must(clientcmd.LoadFromFile(p.kubeconfig))(t), filepath.Join(p.dir, "kubeconfig-of-proxy")
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	kubeconfig.Clusters["local"] = &clientcmdapi.Cluster{Server: server.URL, CertificateAuthorityData: authority}
	must(0, clientcmd.WriteToFile(*kubeconfig, file))(t)
	return []string{"--kubeconfig", file, "--kube-api-content-type", "application/json"}
}

// refuseTakenNames answers a request to create an object that exists, and passes all others on.
func (p *controlPlane) refuseTakenNames(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		var object metav1.PartialObjectMetadata
		createsByName := r.Method == http.MethodPost && json.Unmarshal(body, &object) == nil && object.Name != ""
		if !createsByName || p.client.RESTClient().Get().AbsPath(r.URL.Path, object.Name).Do(r.Context()).Error() != nil {
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, r)
			return
		}
		status := apierrors.NewAlreadyExists(schema.GroupResource{Resource: path.Base(r.URL.Path)}, object.Name).Status()
		status.APIVersion, status.Kind = "v1", "Status"
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(int(status.Code))
		_ = json.NewEncoder(w).Encode(status)
	})
}
