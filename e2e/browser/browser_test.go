//go:build interop

// Package browser_test drives the playground in Chromium, against the real server.
// The steps are Playwright scripts in web/playground/browser.
package browser_test

import (
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/apptest"
	"github.com/errand/errand/internal/testenv"
)

const playground = "../../web/playground"

func TestMain(m *testing.M) {
	testenv.Main(m)
}

func TestSigningInAndOut(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)

	runScript(t, "sign-in.test.js", s, s.URL)
}

func TestEditorHeadersAndTabs(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)

	runScript(t, "editor.test.js", s, s.URL)
}

func TestExamplesRunTheWholeLoopBehindHTTPS(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	target, err := url.Parse(s.URL)
	require.NoError(t, err)
	proxy := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(target))
	// Chromium breaks off a handshake before it accepts the test certificate.
	proxy.Config.ErrorLog = log.New(t.Output(), "", 0)
	proxy.StartTLS()
	t.Cleanup(proxy.Close)

	runScript(t, "examples.test.js", s, proxy.URL)
}

// runScript runs one file of browser tests. The browser reaches s at origin.
func runScript(t *testing.T, name string, s *apptest.Server, origin string) {
	t.Helper()
	require.DirExists(t, filepath.Join(playground, "node_modules", "playwright-core"), "run `npm ci` in web/playground")
	// Reading the folder tells go test that a cached result depends on the scripts.
	_, err := os.ReadDir(filepath.Join(playground, "browser"))
	require.NoError(t, err)

	cmd := exec.CommandContext(t.Context(), "node", "--test", "--test-timeout=180000", "--test-reporter=spec", "browser/"+name)
	cmd.Dir = playground
	cmd.Env = append(os.Environ(),
		"ERRAND_URL="+origin,
		"ERRAND_TOKEN="+s.Admin.Token,
		"ERRAND_TEST_API_URL="+s.URL,
		"ERRAND_TEST_CHROMIUM="+chromium(t),
	)
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	require.NoError(t, cmd.Run())
}

// chromium returns the browser's path.
func chromium(t *testing.T) string {
	t.Helper()
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	if name := os.Getenv("ERRAND_TEST_CHROMIUM"); name != "" {
		names = []string{name}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatalf("found none of %q: install Chromium, or set ERRAND_TEST_CHROMIUM to its path", names)
	return ""
}
