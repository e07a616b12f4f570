// Package clinetest runs the pinned Cline CLI with no network and no account, against a scripted model on loopback.
// Tests that use it need "npm ci" in e2e/agents, so they carry the build tag interop.
package clinetest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/claude/claudetest"
)

// Cline has the settings for starting the CLI.
type Cline struct {
	// Program is the whole CLI. The package named cline only starts it, and brings hundreds of megabytes of libraries.
	Program string
	// Data is the folder of its settings and sessions. Given as --data-dir, it keeps Cline from starting a daemon.
	Data string
	// Env is its whole environment.
	Env []string
}

// New sets Cline up in a scratch home, to talk to this model alone.
func New(t testing.TB, model *claudetest.Model) Cline {
	t.Helper()
	program := claudetest.Pinned(t, "@cline/cli-PLATFORM/bin/cline")

	home := t.TempDir()
	data := filepath.Join(home, ".cline", "data")
	require.NoError(t, os.MkdirAll(filepath.Join(data, "settings"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(data, "settings", "providers.json"), fmt.Appendf(nil, `{
		"version": 1, "lastUsedProvider": "anthropic",
		"providers": {"anthropic": {"updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual",
			"settings": {"provider": "anthropic", "model": "claude-sonnet-4-6", "apiKey": "scripted", "baseUrl": %q}}}
	}`, model.URL()+"/v1"), 0o600))
	// Even without telemetry, Cline calls its vendor and a catalogue of models. This proxy stops those calls.
	wall := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(wall.Close)

	return Cline{Program: program, Data: data, Env: []string{
		"PATH=/usr/bin:/bin", "TERM=xterm", "HOME=" + home, "TMPDIR=" + t.TempDir(),
		"CLINE_NO_AUTO_UPDATE=1", "CLINE_TELEMETRY_DISABLED=1", "CLINE_DISABLE_CLINE_PASS_NOTICE=1",
		"CLINE_SESSION_BACKEND_MODE=local", "CLINE_API_BASE_URL=" + wall.URL,
		"HTTP_PROXY=" + wall.URL, "HTTPS_PROXY=" + wall.URL, "NO_PROXY=127.0.0.1",
	}}
}
