package testrig

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
)

// CosignKey makes a key pair with the real cosign, and returns its two files. For the rest of
// the test, any request for a host that is not loopback stops at a proxy and fails the test.
func CosignKey(t testing.TB) (private, public string) {
	t.Helper()
	Need(t, "cosign")
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("something tried to reach %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	Setenv(t, []string{
		"HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL, "NO_PROXY=", "no_proxy=",
		"TUF_MIRROR=" + proxy.URL, "TUF_ROOT=" + t.TempDir(), "COSIGN_PASSWORD=for tests",
	})
	prefix := filepath.Join(t.TempDir(), "cosign")
	Run(t, nil, "cosign", "generate-key-pair", "--output-key-prefix", prefix)
	return prefix + ".key", prefix + ".pub"
}
