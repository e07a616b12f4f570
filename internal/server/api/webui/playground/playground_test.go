package playground_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/api/webui/playground"
)

// send makes a request with the given header names and values.
func send(t *testing.T, method, target string, header ...string) *httptest.ResponseRecorder {
	t.Helper()
	r := httptest.NewRequestWithContext(t.Context(), method, target, nil)
	for i := 0; i < len(header); i += 2 {
		r.Header.Add(header[i], header[i+1])
	}
	w := httptest.NewRecorder()
	playground.Handler().ServeHTTP(w, r)
	return w
}

// assets returns the URLs that the page loads, by their extension.
func assets(t *testing.T) map[string]string {
	t.Helper()
	page := send(t, http.MethodGet, "/playground").Body.String()
	urls := map[string]string{}
	for _, match := range regexp.MustCompile(`(?:src|href)="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		require.Regexp(t, `^/playground/assets/\w+-\w{8}\.\w+$`, match[1], "an asset is local, and named by its hash")
		urls[path.Ext(match[1])] = match[1]
	}
	return urls
}

func TestPageIsServedAtEachOfItsPaths(t *testing.T) {
	for _, target := range []string{"/playground", "/playground/"} {
		w := send(t, http.MethodGet, target)

		require.Equal(t, http.StatusOK, w.Code, target)
		assert.Contains(t, w.Body.String(), "<title>Errand playground</title>")
		assert.Equal(t, "text/html; charset=utf-8", w.Header().Get("Content-Type"))
		assert.Equal(t, "no-cache", w.Header().Get("Cache-Control"))
		assert.Empty(t, w.Header().Values("Set-Cookie"))
	}
}

func TestPolicyAllowsOnlyThePagesOwnOrigin(t *testing.T) {
	header := send(t, http.MethodGet, "/playground").Header()

	policy := header.Get("Content-Security-Policy")
	assert.Regexp(t, `^default-src 'none'(; [a-z-]+ '(self|none)')+$`, strings.Replace(policy, "img-src 'self' data:", "img-src 'self'", 1))
	assert.Contains(t, policy, "frame-ancestors 'none'")
	assert.Equal(t, "no-referrer", header.Get("Referrer-Policy"))
	assert.Equal(t, "nosniff", header.Get("X-Content-Type-Options"))
}

func TestAssetsAreTypedAndCachedForGood(t *testing.T) {
	types := map[string]string{}
	for ext, url := range assets(t) {
		w := send(t, http.MethodGet, url)

		require.Equal(t, http.StatusOK, w.Code, url)
		assert.Equal(t, "public, max-age=31536000, immutable", w.Header().Get("Cache-Control"))
		types[ext] = w.Header().Get("Content-Type")
	}
	assert.Equal(t, map[string]string{
		".css": "text/css; charset=utf-8",
		".js":  "text/javascript; charset=utf-8",
		".svg": "image/svg+xml",
	}, types)
}

func TestScriptIsSmallOnceCompressed(t *testing.T) {
	script := assets(t)[".js"]
	w := send(t, http.MethodGet, script, "Accept-Encoding", "gzip")

	assert.Less(t, w.Body.Len(), 500_000)
	zr, err := gzip.NewReader(w.Body)
	require.NoError(t, err)
	content, err := io.ReadAll(zr)
	require.NoError(t, err)
	assert.Equal(t, send(t, http.MethodGet, script).Body.Bytes(), content)
}

func TestOnlyAClientThatAcceptsGzipGetsIt(t *testing.T) {
	for accepted, want := range map[string]string{
		"gzip, deflate, br": "gzip",
		"br, GZIP ; q=0.5":  "gzip",
		"gzip;q=0":          "",
		"gzip; q=0.000, br": "",
		"identity":          "",
		"":                  "",
	} {
		header := send(t, http.MethodGet, "/playground", "Accept-Encoding", accepted).Header()

		assert.Equal(t, want, header.Get("Content-Encoding"), accepted)
		assert.Equal(t, "Accept-Encoding", header.Get("Vary"))
	}
}

func TestUnchangedPageIsNotSentAgain(t *testing.T) {
	etag := send(t, http.MethodGet, "/playground").Header().Get("ETag")

	w := send(t, http.MethodGet, "/playground", "If-None-Match", etag)
	assert.Equal(t, http.StatusNotModified, w.Code)
	assert.Empty(t, w.Body.String())
	assert.Equal(t, http.StatusOK, send(t, http.MethodGet, "/playground/licenses.txt", "If-None-Match", etag).Code)
}

func TestUnknownPathIsNotFoundAndNotCached(t *testing.T) {
	for _, target := range []string{
		"/playground/assets",
		"/playground/assets/",
		"/playground/assets/playground-00000000.js",
		"/playground/../playground.go",
	} {
		w := send(t, http.MethodGet, target)

		assert.Equal(t, http.StatusNotFound, w.Code, target)
		assert.Empty(t, w.Header().Get("Cache-Control"))
	}
}

func TestHeadHasNoBody(t *testing.T) {
	w := send(t, http.MethodHead, "/playground")

	assert.Equal(t, http.StatusOK, w.Code)
	assert.Empty(t, w.Body.String())
}

func TestPostIsPointedToTheAPI(t *testing.T) {
	w := send(t, http.MethodPost, "/playground")

	assert.Equal(t, http.StatusMethodNotAllowed, w.Code)
	assert.Equal(t, "GET, HEAD", w.Header().Get("Allow"))
	assert.Contains(t, w.Body.String(), "/graphql")
}

func TestLicencesComeWithTheBuild(t *testing.T) {
	notices := send(t, http.MethodGet, "/playground/licenses.txt").Body.String()

	for _, name := range []string{"graphiql", "codemirror", "graphql-ws", "react"} {
		assert.Regexp(t, `\n`+name+` [\d.]+\n\n(The )?MIT License`, notices)
	}
}
