//go:build linux || darwin

package runner_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/command"
	"github.com/errand/errand/internal/local/runner"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	// runPromptAsScript makes a shell an agent that runs its prompt as a script.
	runPromptAsScript = `eval "$(cat)"`
	// gate is a line for such a script. It waits until the test calls world.open.
	gate = "until [ -e open ]; do sleep 0.02; done\n"
	// exitAtOnce keeps the race detector from holding each keeper and each errand command for a second at its exit.
	exitAtOnce = "GORACE=atexit_sleep_ms=0"
	// upload is the name that the test proxies give to any operation that carries files.
	upload = "upload"
)

// world is a real server with one bot, and the configuration of a runner for it that offers the project "a".
type world struct {
	t      *testing.T
	server *apptest.Server
	admin  *client.Client
	botID  string
	token  string
	config runner.Config
	// maxAttempts is the setting for the tasks that the test starts from now on.
	maxAttempts int
	// settings are further fields for the tasks that the test queues.
	settings apptest.Vars
	// script is the agent of a runner in its own process, and notes a folder in which it and the checks record what they did.
	script, notes string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	s := apptest.Start(t)
	bot := s.NewBot("worker")
	admin, err := client.New(s.URL, s.Admin.Token)
	require.NoError(t, err)
	driver, err := command.New("sh", "-c", runPromptAsScript)
	require.NoError(t, err)
	return &world{t: t, server: s, admin: admin.WithRetry(client.Forever, nil), botID: bot.ID, token: bot.Token, maxAttempts: 1, script: runPromptAsScript, config: runner.Config{
		Client: admin.WithToken(bot.Token), Name: "test", Driver: driver,
		Projects: []runner.Project{{Name: "a", Dir: t.TempDir()}},
		Dir:      filepath.Join(t.TempDir(), "runner"), Errand: testenv.Binary(t), Env: append(os.Environ(), exitAtOnce),
		Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}}
}

// startRunner returns a function that stops the runner and waits for it.
func (w *world) startRunner() (stop func()) {
	r, err := runner.Open(w.config)
	require.NoError(w.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- r.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(w.t, <-done)
		r.Close()
	})
	w.t.Cleanup(stop)
	return stop
}

// loseReplies puts a proxy before the runner. The server gets every call, but the reply is lost if lose says so.
func (w *world) loseReplies(lose func(operation, reply string) bool) (proxyURL string) {
	return w.proxy(func(operation string, _ int, forward func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
		reply := forward()
		if lose(operation, reply.Body.String()) {
			panic(http.ErrAbortHandler)
		}
		return reply
	})
}

// refuseCalls puts a proxy before the runner. It answers a call itself if refuse gives an HTTP status other than 0.
func (w *world) refuseCalls(refuse func(operation string, size int) (status int)) {
	w.proxy(func(operation string, size int, forward func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
		if status := refuse(operation, size); status != 0 {
			return &httptest.ResponseRecorder{Code: status, Body: bytes.NewBufferString("<html>")}
		}
		return forward()
	})
}

func (w *world) proxy(answer func(operation string, size int, forward func() *httptest.ResponseRecorder) *httptest.ResponseRecorder) string {
	target, err := url.Parse(w.server.URL)
	require.NoError(w.t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	proxy := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if r.Header.Get("Accept") == "text/event-stream" {
			forward.ServeHTTP(rw, r)
			return
		}
		request := struct{ OperationName string }{upload}
		_ = json.Unmarshal(body, &request)
		reply := answer(request.OperationName, len(body), func() *httptest.ResponseRecorder {
			reply := httptest.NewRecorder()
			forward.ServeHTTP(reply, r)
			return reply
		})
		rw.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(rw)
	}))
	w.t.Cleanup(proxy.Close)
	w.config.Client, err = client.New(proxy.URL, w.token)
	require.NoError(w.t, err)
	return proxy.URL
}

// run starts a task whose prompt is script, and returns its id.
func (w *world) run(script string) string { return w.runIn("", script) }

func (w *world) runIn(project, script string) string {
	reply, err := client.CreateTask(w.t.Context(), w.admin, client.CreateTaskInput{
		BotId: w.botID, Title: "test", Instructions: &script, Project: text.OrNil(project), Start: true,
		MaxAttempts: &w.maxAttempts, IdempotencyKey: client.NewKey(),
	})
	require.NoError(w.t, err)
	return reply.Result.Task.Id
}

func (w *world) execution(taskID string) *client.Execution {
	reply, err := client.GetTask(w.t.Context(), w.admin, taskID)
	require.NoError(w.t, err)
	return reply.Task.CurrentExecution
}

// await waits for a task to have a status, and fails at once if it ends in another.
func (w *world) await(taskID string, status client.TaskStatus) (e *client.Execution) {
	w.t.Helper()
	agenttest.Eventually(w.t, string(status), func() bool {
		reply, err := client.GetTask(w.t.Context(), w.admin, taskID)
		require.NoError(w.t, err)
		// The execution is read a moment after its task, and may have given way to the next meanwhile.
		e = reply.Task.CurrentExecution
		return e.Status == reply.Task.Status && (e.Status == status || e.Status.Finished())
	})
	require.Equal(w.t, status, e.Status, "error: %+v", e.Error)
	return e
}

func (w *world) log(taskID string) string {
	var log strings.Builder
	for message, err := range w.admin.Messages(w.t.Context(), w.execution(taskID).Id) {
		require.NoError(w.t, err)
		if message.Kind == client.MessageKindLog {
			log.WriteString(message.Body)
		}
	}
	return log.String()
}

// path returns the path of a file in the project "a".
func (w *world) path(name string) string { return filepath.Join(w.config.Projects[0].Dir, name) }

func (w *world) pid(name string) int { return agenttest.PID(w.t, w.path(name)) }

func (w *world) open() { require.NoError(w.t, os.WriteFile(w.path("open"), nil, 0o600)) }

func (w *world) read(name string) string {
	data, _ := os.ReadFile(w.path(name))
	return string(data)
}

// claimFiles returns the files in the runner's claims that match a pattern.
func (w *world) claimFiles(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(w.config.Dir, "claims", "*", pattern))
	require.NoError(w.t, err)
	return paths
}

func (w *world) awaitResultInOutbox() {
	agenttest.Eventually(w.t, "the result in the outbox", func() bool {
		for _, path := range w.claimFiles("outbox/*[0-9]") {
			if data, _ := os.ReadFile(path); bytes.HasPrefix(data, []byte(`{"finish"`)) {
				return true
			}
		}
		return false
	})
}

func (w *world) awaitAllSent() {
	agenttest.Eventually(w.t, "the runner to forget its executions", func() bool { return len(w.claimFiles("execution.json")) == 0 })
}
