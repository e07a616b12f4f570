//go:build interop && (linux || darwin)

package cline_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/agent/agenttest"
	"github.com/errand/errand/internal/agent/claude/claudetest"
)

var escapes = regexp.MustCompile(`\x1b\[[0-9;?<>]*[a-zA-Z]`)

// cline is the pinned Cline CLI on a terminal, which is the only way that it both takes checkpoints and accepts a
// second prompt.
type cline struct {
	t        *testing.T
	model    *claudetest.Model
	data     string
	keyboard io.Writer
	quit     func()

	mu     sync.Mutex // guards screen
	screen strings.Builder
}

// program is the whole CLI. The package named cline only starts it, and brings hundreds of megabytes of libraries.
func program(t *testing.T) string {
	t.Helper()
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	path, err := filepath.Abs("../agents/node_modules/@cline/cli-" + platform + "/bin/cline")
	require.NoError(t, err)
	require.FileExists(t, path, `the pinned Cline is not installed; run "npm ci" in e2e/agents`)
	return path
}

// startCline starts a session in a project, with its first prompt.
func startCline(t *testing.T, model *claudetest.Model, project, prompt string) *cline {
	t.Helper()
	home := t.TempDir()
	c := &cline{t: t, model: model, data: filepath.Join(home, ".cline", "data")}
	require.NoError(t, os.MkdirAll(filepath.Join(c.data, "settings"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(c.data, "settings", "providers.json"), fmt.Appendf(nil, `{
		"version": 1, "lastUsedProvider": "anthropic",
		"providers": {"anthropic": {"updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual",
			"settings": {"provider": "anthropic", "model": "claude-sonnet-4-6", "apiKey": "scripted", "baseUrl": %q}}}
	}`, urlOf(model)+"/v1"), 0o600))
	// Even without telemetry, Cline calls its makers and a catalogue of models. Those calls end at this proxy.
	wall := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(wall.Close)

	// With --data-dir, it starts no daemon.
	cmd := exec.CommandContext(t.Context(), program(t), "--data-dir", c.data, "--provider", "anthropic", "--tui", prompt)
	cmd.Dir = project
	cmd.Env = []string{
		"PATH=/usr/bin:/bin", "TERM=xterm", "HOME=" + home, "TMPDIR=" + t.TempDir(),
		"CLINE_NO_AUTO_UPDATE=1", "CLINE_TELEMETRY_DISABLED=1", "CLINE_DISABLE_CLINE_PASS_NOTICE=1",
		"CLINE_SESSION_BACKEND_MODE=local", "CLINE_API_BASE_URL=" + wall.URL,
		"HTTP_PROXY=" + wall.URL, "HTTPS_PROXY=" + wall.URL, "NO_PROXY=127.0.0.1",
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	require.NoError(t, err)
	go func() { _, _ = io.Copy(c, terminal) }()
	c.keyboard = terminal
	c.quit = sync.OnceFunc(func() {
		_ = cmd.Cancel()
		_ = cmd.Wait()
		_ = terminal.Close()
	})
	t.Cleanup(func() {
		c.quit()
		if t.Failed() {
			t.Logf("Cline's screen: %q", strings.Fields(escapes.ReplaceAllString(c.shown(), "")))
		}
	})
	return c
}

func urlOf(model *claudetest.Model) string {
	const name = "ANTHROPIC_BASE_URL="
	env := model.Env()
	return env[slices.IndexFunc(env, func(v string) bool { return strings.HasPrefix(v, name) })][len(name):]
}

// Write takes what Cline draws.
func (c *cline) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.screen.Write(p)
}

func (c *cline) shown() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.screen.String()
}

func (c *cline) awaitShown(words string) {
	agenttest.Eventually(c.t, "Cline to show "+words, func() bool { return strings.Contains(c.shown(), words) })
}

// send types a prompt and presses Enter. Cline may drop an Enter that comes as a turn ends, so it is pressed again,
// but seldom: two that are read together send the prompt twice.
func (c *cline) send(prompt string) {
	press := func(keys string) {
		_, err := io.WriteString(c.keyboard, keys)
		require.NoError(c.t, err)
	}
	press(prompt)
	c.awaitShown(prompt[strings.LastIndex(prompt, " ")+1:])
	again := time.NewTicker(500 * time.Millisecond)
	defer again.Stop()
	agenttest.Eventually(c.t, "Cline to send the prompt", func() bool {
		select {
		case <-again.C:
			press("\r")
			again.Reset(10 * time.Second)
		default:
		}
		return strings.Contains(c.model.Last().Prompts, prompt)
	})
}

// awaitSaved waits for a reply to reach the disk.
func (c *cline) awaitSaved(reply string) {
	agenttest.Eventually(c.t, "Cline to save "+reply, func() bool {
		files, _ := filepath.Glob(filepath.Join(c.data, "sessions", "*", "*.messages.json"))
		return slices.ContainsFunc(files, func(file string) bool {
			saved, _ := os.ReadFile(file)
			return strings.Contains(string(saved), reply)
		})
	})
}
