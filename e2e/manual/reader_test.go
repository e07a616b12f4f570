//go:build interop && linux

package manual_test

import (
	"fmt"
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

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/claude/claudetest"
	"github.com/errand/errand/internal/server/infra/embedded"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// keepsRunning ends a line whose command the reader leaves running in a terminal of its own.
const keepsRunning = "# leave this running"

// reader types a page's commands into a shell, with an empty home folder and the real Claude Code.
type reader struct {
	t     *testing.T
	model *claudetest.Model
	home  string
	env   []string
	// placeholders replaces what a real reader would.
	placeholders *strings.Replacer
	stopServer   func()
}

func newReader(t *testing.T) *reader {
	t.Helper()
	t.Parallel()
	home, err := embedded.ScratchDir()
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	bin := t.TempDir()
	jq, err := exec.LookPath("jq")
	require.NoError(t, err)
	for name, program := range map[string]string{"claude": claudetest.Program(t), "errand": testenv.Binary(t), "jq": jq} {
		require.NoError(t, os.Symlink(program, filepath.Join(bin, name)))
	}
	r := &reader{t: t, model: claudetest.NewModel(t), home: home, placeholders: strings.NewReplacer(), stopServer: func() {}}
	postgres, err := embedded.Inspect(t.Context(), home)
	require.NoError(t, err)
	r.env = slices.Concat(r.model.Env(), []string{
		"PATH=" + bin + ":/usr/bin:/bin", "HOME=" + home, "ERRAND_DATA_DIR=" + filepath.Join(home, "data"), "ERRAND_LISTEN=127.0.0.1:0",
		"ERRAND_POSTGRES_BIN=" + postgres.BinDir, "TZ=UTC",
	})
	require.NoError(t, os.WriteFile(r.statePath(), nil, 0o600))
	r.run("git config --global user.name Admin; git config --global user.email admin@example.com")
	return r
}

func (r *reader) statePath() string { return filepath.Join(r.home, ".shell-state") }

// command returns a shell that has the variables and the folder which the last one ended with.
func (r *reader) command(script string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), "bash", "-e", "-o", "pipefail", "-c", "exec 2>&1; . \"$0\"\n"+script, r.statePath())
	cmd.Dir, cmd.Env = r.home, r.env
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 20*time.Second
	return cmd
}

// run runs commands that must succeed, and returns what they printed.
func (r *reader) run(script string) string {
	r.t.Helper()
	output, err := r.command(script + `
		{ export -p; declare -p $(compgen -v | grep '^[a-z]') PWD; echo 'cd "$PWD"'; } >"$0"`).Output()
	r.t.Logf("$ %s\n%s", script, output)
	require.NoError(r.t, err)
	return string(output)
}

// leaveRunning starts "errand up" or a runner, and returns once it is ready.
func (r *reader) leaveRunning(line string) {
	r.t.Helper()
	isServer := strings.Contains(line, "errand up")
	if isServer {
		r.stopServer()
	}
	log := filepath.Join(r.t.TempDir(), "log")
	cmd := r.command(fmt.Sprintf("exec >%s 2>&1; exec env %s", log, line))
	require.NoError(r.t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait()
	}()
	stop := sync.OnceFunc(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		<-ended
		r.t.Logf("$ %s\n%s", line, read(r.t, log))
	})
	if r.t.Cleanup(stop); isServer {
		r.stopServer = stop
	}
	agenttest.Eventually(r.t, line, func() bool {
		select {
		case <-ended:
			require.Fail(r.t, "it ended by itself", line)
		default:
		}
		printed, _ := os.ReadFile(log)
		return strings.Contains(string(printed), map[bool]string{true: "Ctrl-C", false: "runner online"}[isServer])
	})
}

// follow runs a page's sh blocks in order. A text block has lines that the block before it must print, in that order.
func (r *reader) follow(page string) {
	r.t.Helper()
	var printed string
	for _, block := range codeBlock.FindAllStringSubmatch(r.placeholders.Replace(page), -1) {
		switch language, content := block[1], block[2]; {
		case language == "text":
			require.Regexp(r.t, patternOf(content), printed)
		case strings.HasSuffix(content, keepsRunning):
			last := strings.LastIndex(content, "\n") + 1
			r.run(content[:last])
			r.leaveRunning(content[last:])
		default:
			require.Equal(r.t, "sh", language)
			printed = r.run(content)
		}
	}
}

// varying matches what differs from run to run: an ellipsis, an id, a hash, a number and the spaces that align columns.
var varying = regexp.MustCompile(`…|\b[a-z]+_[0-9a-z]{26}|\b[0-9a-f]{7,}\b|\d+| +`)

func patternOf(output string) string {
	var lines []string
	for line := range strings.Lines(output) {
		var pattern strings.Builder
		line = strings.TrimSpace(line)
		gaps := varying.FindAllString(line, -1)
		for i, fixed := range varying.Split(line, -1) {
			pattern.WriteString(regexp.QuoteMeta(fixed))
			switch {
			case i == len(gaps):
			case gaps[i] == "…":
				pattern.WriteString(`.*`)
			case gaps[i][0] == ' ':
				pattern.WriteString(` +`)
			default:
				pattern.WriteString(`\w+`)
			}
		}
		lines = append(lines, pattern.String())
	}
	return strings.Join(lines, `(?s:.*)`)
}
