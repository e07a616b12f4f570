//go:build interop && linux

package sandbox

import (
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/Khan/genqlient/graphql"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/claude/claudetest"
	"github.com/errand/errand/internal/local/sandbox/sandboxtest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// shellAgent are the arguments for an agent that runs its prompt as a script.
var shellAgent = []string{"--agent", "command", "--project", ".", "--", "sh", "-c", `eval "$(cat)"`}

// world is an ordinary user with a git repository in ~/shop, where they run errand with its default data folder.
type world struct {
	*sandboxtest.User
	t       testing.TB
	program string
	// dir is where commands run, from the home folder.
	dir string
	env []string
	// server is the running "errand up", and welcome what it printed at its start.
	server  *exec.Cmd
	welcome string
	stop    func()
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	return newSerialWorld(t)
}

func newSerialWorld(t testing.TB) *world {
	t.Helper()
	u := sandboxtest.NewUser(t)
	w := &world{User: u, t: t, program: u.Reach(testenv.Binary(t)), dir: "shop"}
	w.env = []string{
		"HOME=" + u.Home, "PATH=" + u.Home + "/.local/bin:" + u.Path("node", "git", "bwrap"),
		"ERRAND_LISTEN=127.0.0.1:0", "DATABASE_URL=" + testenv.Database(t),
	}
	w.shell(`git config --global user.name Admin; git config --global user.email admin@example.com
		git init -q -b main; echo '# Shop' >README.md; git add .; git commit -qm Begin`)
	return w
}

func (w *world) shell(script string) string {
	w.t.Helper()
	return w.Shell(w.dir, script)
}

func (w *world) path(name string) string { return filepath.Join(w.Home, w.dir, name) }

func (w *world) dataDir() string { return filepath.Join(w.Home, ".local/share/errand") }

func (w *world) read(name string) string {
	content, _ := os.ReadFile(w.path(name))
	return string(content)
}

// installClaude puts the pinned Claude Code where its installer would, and points it at a scripted model.
func (w *world) installClaude() *claudetest.Model {
	w.Shell(".local/bin", "ln -s '"+w.Reach(claudetest.Program(w.t))+"' claude")
	model := claudetest.NewModel(w.t)
	w.env = append(w.env, slices.DeleteFunc(model.Env(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"PATH", "HOME", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_TMPDIR"}, name)
	})...)
	return model
}

func (w *world) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), w.program, args...)
	cmd.Dir, cmd.Env = w.path("."), w.env
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 20*time.Second
	w.Run(cmd)
	return cmd
}

// up starts "errand up", and waits until it is ready.
func (w *world) up(args ...string) {
	w.t.Helper()
	log, err := os.Create(filepath.Join(w.t.TempDir(), "log"))
	require.NoError(w.t, err)
	defer log.Close()
	server := w.command(append([]string{"up"}, args...)...)
	server.Stdout, server.Stderr = log, log
	require.NoError(w.t, server.Start())
	exited := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(exited)
	}()
	printed := func() string {
		content, _ := os.ReadFile(log.Name())
		return string(content)
	}
	w.server, w.stop = server, sync.OnceFunc(func() {
		_ = server.Process.Signal(syscall.SIGTERM)
		<-exited
	})
	stop := w.stop
	w.t.Cleanup(func() {
		if stop(); w.t.Failed() {
			w.t.Log(printed())
		}
	})
	agenttest.Eventually(w.t, "errand up", func() bool {
		w.welcome = printed()
		require.NotContains(w.t, "\n"+w.welcome, "\nerrand: ")
		return strings.Contains(w.welcome, "Ctrl-C")
	})
}

// try runs a command to its end, and returns all its output and whether it succeeded.
func (w *world) try(args ...string) (output string, ok bool) {
	out, err := w.command(args...).CombinedOutput()
	return string(out), err == nil
}

// errand runs a command that must succeed, and returns its standard output.
func (w *world) errand(args ...string) string {
	w.t.Helper()
	var stderr strings.Builder
	cmd := w.command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(w.t, err, "errand %q\n%s%s", args, out, &stderr)
	return strings.TrimSpace(string(out))
}

// start queues work, and returns its task's id.
func (w *world) start(args ...string) string {
	w.t.Helper()
	return w.errand(append([]string{"run", "--detach"}, args...)...)
}

// query reads fields of a task through the API.
func (w *world) query(task, fields string) gjson.Result {
	w.t.Helper()
	return w.api(`{ task(id: "` + task + `") { ` + fields + ` } }`).Get("task")
}

// await waits until a task has a status, and fails at once if it ends or waits for a person instead.
func (w *world) await(task, status string) {
	w.t.Helper()
	var now string
	for range 8 { // A build can take longer than one wait.
		deadline := time.Now().Add(30 * time.Second)
		agenttest.Eventually(w.t, status, func() bool {
			now = w.query(task, "status").Get("status").Str
			return now != "IN_PROGRESS" || time.Now().After(deadline)
		})
		if now != "IN_PROGRESS" {
			break
		}
	}
	if now != status {
		require.FailNow(w.t, "the task is "+now+", not "+status, "%s\n%s", w.errand("task", "show", task), w.errand("task", "log", task))
	}
}

// complete runs work that must complete with no question, and returns its task's id.
func (w *world) complete(args ...string) string {
	w.t.Helper()
	task := w.start(args...)
	w.await(task, "COMPLETED")
	return task
}

// output returns the bodies of all of a task's messages, oldest first.
func (w *world) output(task string) string {
	w.t.Helper()
	var all strings.Builder
	for _, body := range w.query(task, "executions { nodes { messages(first: 200) { nodes { body } } } }").
		Get("executions.nodes|@reverse|#.messages.nodes.#.body|@flatten").Array() {
		all.WriteString(body.Str)
	}
	return all.String()
}

// levels returns the sandbox level of each of a task's executions.
func (w *world) levels(task string) string {
	return w.query(task, "executions { nodes { sandbox } }").Get("executions.nodes.#.sandbox").Raw
}

// question waits for a task's one open question.
func (w *world) question(task string) gjson.Result {
	w.t.Helper()
	w.await(task, "PENDING_ACTION")
	return w.query(task, "currentExecution { interventions(status: PENDING) { nodes { id prompt } } }").Get("currentExecution.interventions.nodes.0")
}

func (w *world) answer(task, action string, flags ...string) (prompt string) {
	w.t.Helper()
	q := w.question(task)
	w.errand(append([]string{"inbox", "answer", q.Get("id").Str, action}, flags...)...)
	return q.Get("prompt").Str
}

func (w *world) api(query string) gjson.Result {
	w.t.Helper()
	stored := func(name string) string {
		content, err := os.ReadFile(filepath.Join(w.dataDir(), name))
		require.NoError(w.t, err)
		return strings.TrimSpace(string(content))
	}
	api, err := client.New(stored("url"), stored("token"))
	require.NoError(w.t, err)
	var data json.RawMessage
	require.NoError(w.t, api.MakeRequest(w.t.Context(), &graphql.Request{Query: query}, &graphql.Response{Data: &data}))
	return gjson.ParseBytes(data)
}

// canaryServer is an HTTP server on loopback that counts its requests.
type canaryServer struct {
	*httptest.Server
	requests atomic.Int64
}

func newCanaryServer(t testing.TB) *canaryServer {
	t.Helper()
	s := &canaryServer{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		_, _ = io.WriteString(w, "CANARY at "+html.EscapeString(r.Host))
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *canaryServer) host() string {
	return strings.Replace(s.Listener.Addr().String(), "127.0.0.1", "localhost", 1)
}
