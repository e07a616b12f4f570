//go:build interop && (linux || darwin)

package cline_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/e2e/cline/clinetest"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/claude/claudetest"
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

// startCline starts a session in a project, with its first prompt.
func startCline(t *testing.T, model *claudetest.Model, project, prompt string) *cline {
	t.Helper()
	setup := clinetest.New(t, model)
	c := &cline{t: t, model: model, data: setup.Data}
	cmd := exec.CommandContext(t.Context(), setup.Program, "--data-dir", c.data, "--provider", "anthropic", "--tui", prompt)
	cmd.Dir, cmd.Env = project, setup.Env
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

// Write receives Cline's terminal output.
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

// send types a prompt and presses Enter. Cline may drop an Enter that arrives as a turn ends, so Enter is pressed
// again, but at long intervals: two that are read together send the prompt twice.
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
