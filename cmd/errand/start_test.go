//go:build linux || darwin

package main_test

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/server/infra/embedded"
	"github.com/errand/errand/internal/testkit/testenv"
)

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// freeAddress returns a loopback address that nothing listens on.
func freeAddress(t *testing.T) string {
	t.Helper()
	listener := listen(t)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}

func entries(t *testing.T, dir string) (names []string) {
	t.Helper()
	found, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range found {
		names = append(names, entry.Name())
	}
	return names
}

func TestDemoReportsOnItsFolderRunsAQueueAndLeavesNothingBehind(t *testing.T) {
	const note = "// TODO" + ": mend" // in two parts, or the demo finds it in this repository
	u := newUser(t)
	for name, content := range map[string]string{
		"big one.bin": strings.Repeat("\x00", 2500), "-n": note + " \x1b]0;this\a\n",
		"$(touch hit) 'q\".txt": "x", "two\nlines": "x", "\x1b[2Jclear": "x",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(u.dir, name), []byte(content), 0o600))
	}
	require.NoError(t, syscall.Mkfifo(filepath.Join(u.dir, "pipe"), 0o600))
	before, tmp := entries(t, u.dir), scratchDir(t)

	out := u.with("TMPDIR="+tmp, "ERRAND_JSON=true", "DATABASE_URL=postgres://"+freeAddress(t)).ok("demo", "--yes", "--exit")
	assert.Regexp(t, `(?s)● List the files.*\? What should the report cover.*→ The largest files and the TODOs.*↓ report.md.*✓ Completed`, out)
	for _, line := range []string{"2.5 kB  big one.bin", "-n:1:" + note, `$(touch hit) 'q".txt`} {
		assert.Contains(t, out, line)
	}
	assert.Regexp(t, `(?s)errand diff --each.*Prompt 1.*\n\+port = 9090\n.*Prompt 2: Fix.*\n\+Start.*:9090.*Prompt 3.*\n\+compression = on\n.*Prompt 4.*rename to README.md`, out)
	assert.Regexp(t, `(?s)The check port failed.*│ notes.txt names port 8080.*✗ Checks failed.*Wrote notes.txt.*✓ Fixed.*errand diff --each`, out)
	assert.Regexp(t, `(?s)errand report\n\nReady for review \(1\).*4 prompts: 2 passed, 1 fixed, 1 unchecked.*✓ 1  Replace 8080.*fixed.*↳ 2  Fix`, out)
	assert.NotContains(t, out, "\x1b")
	assert.Equal(t, before, entries(t, u.dir))
	assert.Empty(t, entries(t, tmp))
	assert.Empty(t, entries(t, u.dataDir))
}

func TestUpKeepsItsDataAndExitsIfPostgreSQLDies(t *testing.T) {
	u := newUser(t)
	up := u.start(append([]string{"up"}, obeyingAgent...)...)
	up.await(`http://127.0.0.1:\d+/sign-in\S+`)
	token := filepath.Join(u.dataDir, "token")
	info, err := os.Stat(token)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	u.ok("admin", "create-workspace", "second", "admin@example.com")
	running := u.ok("run", "--detach", "--max-attempts", "1", "echo $$ >pid; sleep 600")
	agent := agenttest.PID(t, filepath.Join(u.dir, "pid"))

	up.interrupt().exits(0)
	assert.False(t, agenttest.Alive(agent))
	assert.Contains(t, u.fails("task", "list"), `start it with "errand up"`)

	require.NoError(t, os.WriteFile(token, []byte("stale"), 0o600))
	up = u.start(append([]string{"up"}, obeyingAgent...)...)
	up.await("Ctrl-C")
	assert.Contains(t, u.ok("task", "show", running), "the runner was stopped")
	assert.Len(t, decode[[]client.Token](u, "token", "list", "--bot", "local"), 1)

	pidFile, err := os.ReadFile(filepath.Join(u.dataDir, "postgres", "data", "postmaster.pid"))
	require.NoError(t, err)
	postgres, err := strconv.Atoi(strings.Fields(string(pidFile))[0])
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(postgres, syscall.SIGQUIT))
	assert.Regexp(t, `errand: [^\n]*PostgreSQL[^\n]*\n$`, up.exits(1).stderr.String())
}

func TestServeWorkerAndRunnerMakeADeployment(t *testing.T) {
	operator := newUser(t).with("DATABASE_URL="+testenv.Database(t), "REDIS_URL="+testenv.Redis(t))
	assert.NotEmpty(t, decode[map[string][]string](operator, "migrate")["applied"])
	assert.Equal(t, "The database is up to date.", operator.ok("migrate"))
	token := decode[map[string]string](operator, "admin", "create-workspace", "acme", "admin@example.com")["token"]
	operator.typing("a long password\n").ok("admin", "reset-password", "admin@example.com")
	assert.Regexp(t, `^https://errand.example.com/sign-in\S+$`,
		operator.ok("admin", "sign-in-link", "admin@example.com", "--public-url", "https://errand.example.com"))
	serve, worker := operator.start("serve"), operator.start("worker")

	u := operator.with("ERRAND_URL="+serve.await(`url=(\S+)`), "ERRAND_TOKEN="+token)
	runner := u.with("ERRAND_TOKEN=" + u.ok("bot", "create", "builder")).start(append([]string{"runner"}, obeyingAgent...)...)
	assert.Contains(t, u.ok("run", "echo built"), "│ built")
	for _, p := range []*process{runner, serve, worker} {
		p.interrupt().exits(0)
	}
}

func TestStartUpErrorsAreOneLineWithTheMend(t *testing.T) {
	u := newUser(t)
	assert.Regexp(t, `is taken.*--listen`, u.fails("up", "--listen", listen(t).Addr().String()))
	assert.Empty(t, entries(t, u.dataDir), "the port comes before anything else")
	assert.Regexp(t, `not on the PATH; install it`, u.fails("up", "--agent", "command", "--project", ".", "--", "no-such-agent"))
	assert.Regexp(t, `"claude" is not on the PATH`, u.with("PATH="+t.TempDir()).fails("up", "--agent", "claude", "--project", ".", "--", "--model", "opus"))
	assert.Regexp(t, `"missing".*directory`, u.fails("up", "--agent", "command", "--project", "missing", "--", "sh"))
	assert.Empty(t, entries(t, u.dataDir), "the agent and its projects come before the database")

	unreachable := u.with("DATABASE_URL=postgres://errand:hush@" + freeAddress(t) + "/errand").fails("up")
	assert.Contains(t, unreachable, "DATABASE_URL")
	assert.NotContains(t, unreachable, "hush")
	assert.Contains(t, u.with("ERRAND_POSTGRES_BIN="+t.TempDir()).fails("up"), "ERRAND_POSTGRES_BIN")

	unlock, err := embedded.Lock(u.dataDir)
	require.NoError(t, err)
	defer unlock()
	assert.Regexp(t, `in use by another Errand.*--data-dir`, u.fails("up"))
}

func TestMisuseExitsWithTwo(t *testing.T) {
	u := newUser(t)
	for _, args := range [][]string{
		{"frobnicate"}, {"task", "frobnicate"}, {"inbox", "frobnicate"}, {"queue", "frobnicate"}, {"undo", "1", "2"},
		{"run"}, {"run", "two", "words"}, {"run", "x", "--nope"},
		{"run", "x", "--timeout", "soon"}, {"serve"}, {"migrate"}, {"step", "outside an execution"},
		{"up", "agent.sh"}, {"up", "--agent", "other", "--project", "."}, {"runner", "--agent", "command"},
		{"task", "list", "--url", "localhost"}, {"help", "frobnicate"}, {"help", "task", "frobnicate"},
	} {
		p := u.start(args...).exits(2)
		assert.Empty(t, p.stdout.String())
		assert.Contains(t, p.stderr.String(), "--help")
	}
	assert.Contains(t, u.with("ERRAND_JSON=perhaps").start("version").exits(2).stderr.String(), "ERRAND_JSON")
	for _, list := range []string{"- mend this", "--- and this", "--this too"} {
		assert.Contains(t, u.start("run", list).exits(2).stderr.String(), "put -- before text")
	}
	for _, args := range [][]string{{"task", "create", "caf\xe9"}, {"task", "create", "x", "--description", "caf\xe9"}} {
		assert.Contains(t, u.start(args...).exits(2).stderr.String(), `"caf\xe9" is not UTF-8`)
	}
	assert.Contains(t, u.fails("inbox"), `start one with "errand up"`)
	assert.Contains(t, decode[map[string]string](u, "version"), "version")
	assert.Contains(t, u.ok("help", "task", "list"), "--search")
	assert.Contains(t, u.ok("completion", "bash"), "errand")
}
