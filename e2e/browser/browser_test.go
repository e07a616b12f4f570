//go:build interop

// Package browser_test drives the console and the playground in Chromium, against the real server.
// The steps are Playwright scripts in web/*/browser.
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

	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

const console, playground = "../../web/console", "../../web/playground"

func TestMain(m *testing.M) {
	testenv.Main(m)
}

// The console's tests run "errand up" and real runners themselves, so that they can kill and restart them.
func TestConsole(t *testing.T) {
	t.Parallel()
	runNode(t, console, "main.js", "ERRAND_TEST_BINARY="+testenv.Binary(t), "ERRAND_TEST_DATABASE_URL="+testenv.Database(t))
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

// runScript runs one file of the playground's tests. The browser reaches s at origin.
func runScript(t *testing.T, name string, s *apptest.Server, origin string) {
	t.Helper()
	runNode(t, playground, name, "ERRAND_URL="+origin, "ERRAND_TOKEN="+s.Admin.Token, "ERRAND_TEST_API_URL="+s.URL)
}

func runNode(t *testing.T, folder, name string, env ...string) {
	t.Helper()
	require.DirExists(t, filepath.Join(folder, "node_modules", "playwright-core"), "run `npm ci` there")
	// Reading the folder tells go test that a cached result depends on the scripts.
	_, err := os.ReadDir(filepath.Join(folder, "browser"))
	require.NoError(t, err)

	cmd := exec.CommandContext(t.Context(), "node", "--test-reporter=spec", "browser/"+name)
	cmd.Dir = folder
	cmd.Env = append(append(os.Environ(), env...), "ERRAND_TEST_CHROMIUM="+chromium(t))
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
