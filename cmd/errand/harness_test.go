//go:build linux || darwin

package main_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/server/infra/embedded"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// obeyingAgent are the arguments for an agent that runs its prompt as a shell script.
var obeyingAgent = []string{"--agent", "command", "--project", "here=.", "--", "sh", "-c", `eval "$(cat)"`}

// user runs the built program from a folder of their own, with a data folder of their own.
type user struct {
	t            *testing.T
	dir, dataDir string
	env          []string
	stdin        string
}

func newUser(t *testing.T) *user {
	t.Helper()
	t.Parallel()
	u := &user{t: t, dir: t.TempDir(), dataDir: scratchDir(t)}
	u.env = slices.DeleteFunc(os.Environ(), regexp.MustCompile(`^(ERRAND_[^P]|ERRAND_P[^O]|DATABASE_URL|REDIS_URL)`).MatchString)
	// Otherwise the race detector delays every exit by a second.
	return u.with("ERRAND_DATA_DIR="+u.dataDir, "ERRAND_LISTEN=127.0.0.1:0", "GORACE=atexit_sleep_ms=0")
}

// scratchDir is a temporary folder that PostgreSQL's user can enter.
func scratchDir(t *testing.T) string {
	t.Helper()
	dir, err := embedded.ScratchDir()
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (u *user) with(env ...string) *user {
	other := *u
	other.env = slices.Concat(u.env, env)
	return &other
}

func (u *user) typing(stdin string) *user {
	other := *u
	other.stdin = stdin
	return &other
}

// process is a running errand command.
type process struct {
	// isCopying is whether a terminal may still hold output.
	isCopying      atomic.Bool
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
}

type output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

func (u *user) start(args ...string) *process {
	return u.startWith(func(*exec.Cmd) {}, args...)
}

func (u *user) startWith(adjust func(*exec.Cmd), args ...string) *process {
	p := &process{t: u.t, cmd: exec.CommandContext(u.t.Context(), testenv.Binary(u.t), args...), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = u.dir, u.env, strings.NewReader(u.stdin), &p.stdout, &p.stderr
	p.cmd.Cancel, p.cmd.WaitDelay = func() error { return p.cmd.Process.Signal(syscall.SIGTERM) }, 20*time.Second
	adjust(p.cmd)
	require.NoError(u.t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	u.t.Cleanup(func() {
		if <-p.exited; u.t.Failed() {
			u.t.Logf("errand %q\n%s%s", args, &p.stdout, &p.stderr)
		}
	})
	return p
}

func (p *process) ended() bool {
	select {
	case <-p.exited:
		return !p.isCopying.Load()
	default:
		return false
	}
}

// await waits for output that matches a pattern, and returns the match's last group.
func (p *process) await(pattern string) string {
	p.t.Helper()
	var match []string
	agenttest.Eventually(p.t, pattern, func() bool {
		ended := p.ended()
		match = regexp.MustCompile(pattern).FindStringSubmatch(p.stdout.String() + p.stderr.String())
		return match != nil || ended
	})
	require.NotNil(p.t, match, "the command ended without printing %s", pattern)
	return match[len(match)-1]
}

// exits waits for the process to exit, and requires an exit code.
func (p *process) exits(code int) *process {
	p.t.Helper()
	agenttest.Eventually(p.t, "the command to end", p.ended)
	require.Equal(p.t, code, p.cmd.ProcessState.ExitCode(), "errand %q", p.cmd.Args[1:])
	return p
}

func (p *process) interrupt() *process {
	require.NoError(p.t, p.cmd.Process.Signal(os.Interrupt))
	return p
}

// ok runs a command that must succeed, and returns its trimmed output.
func (u *user) ok(args ...string) string {
	u.t.Helper()
	return strings.TrimSpace(u.start(args...).exits(0).stdout.String())
}

// fails runs a command that must fail with exactly one line, and returns that.
func (u *user) fails(args ...string) string {
	u.t.Helper()
	line := u.start(args...).exits(1).stderr.String()
	require.Regexp(u.t, `^errand: [^\n]+\n$`, line)
	return line
}

// decode runs a command with --json.
func decode[T any](u *user, args ...string) (value T) {
	u.t.Helper()
	require.NoError(u.t, json.Unmarshal([]byte(u.ok(append(args, "--json")...)), &value))
	return value
}

// up starts "errand up" on a test database, which is quicker than a cluster of its own.
func (u *user) up(args ...string) *process {
	p := u.with("DATABASE_URL=" + testenv.Database(u.t)).start(append([]string{"up"}, args...)...)
	p.await("Ctrl-C")
	return p
}
