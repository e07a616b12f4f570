package sandboxtest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Registry is an npm registry on loopback. Its one package, greet, exports a function: greet("Ada") is "Hello, Ada".
type Registry struct {
	// URL is what .npmrc takes as its registry.
	URL string
	// Downloads counts how often the package itself was fetched.
	Downloads atomic.Int64
}

// NewRegistry starts a registry that lasts as long as the test.
func NewRegistry(t testing.TB) *Registry {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for name, content := range map[string]string{
		"package/package.json": `{"name":"greet","version":"1.0.0"}`,
		"package/index.js":     `module.exports = (name) => "Hello, " + name`,
	} {
		require.NoError(t, files.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
		_, err := files.Write([]byte(content))
		require.NoError(t, err)
	}
	require.NoError(t, files.Close())
	require.NoError(t, zipped.Close())
	sum := sha512.Sum512(archive.Bytes())

	r, routes := &Registry{}, http.NewServeMux()
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	r.URL = server.URL + "/"
	routes.HandleFunc("GET /greet", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"name":"greet","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"greet","version":"1.0.0",
			"dist":{"tarball":"%sgreet/-/greet-1.0.0.tgz","integrity":"sha512-%s"}}}}`, r.URL, base64.StdEncoding.EncodeToString(sum[:]))
	})
	routes.HandleFunc("GET /greet/-/greet-1.0.0.tgz", func(w http.ResponseWriter, _ *http.Request) {
		r.Downloads.Add(1)
		_, _ = w.Write(archive.Bytes())
	})
	return r
}
