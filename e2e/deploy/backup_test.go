//go:build interop && (linux || darwin)

package deploy_test

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/Khan/genqlient/graphql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/server/infra/embedded"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestRestoredBackupReadsWholeAndGoesOn(t *testing.T) {
	t.Parallel()
	var (
		base    = newSite(t).with("ERRAND_SECRET_KEY="+rand.Text()+rand.Text(), "ERRAND_ALLOW_PRIVATE_URLS=true")
		old, _  = base.withServices()
		project = t.TempDir()
		admin   struct{ Token string }
		inbox   []client.Question
	)
	require.NoError(t, json.Unmarshal([]byte(old.errand("admin", "create-workspace", "acme", "admin@example.com", "--json")), &admin))
	serve, worker := old.start("serve", "--listen", "127.0.0.1:0"), old.start("worker")
	address := serve.await(`127\.0\.0\.1:\d+`)
	user := base.with("ERRAND_URL=http://"+address, "ERRAND_TOKEN="+admin.Token)
	api, err := client.New("http://"+address, admin.Token)
	require.NoError(t, err)
	hook := newReceiver(t)
	user.errand("webhook", "create", hook.URL, "--types", "TaskCreated")
	user.with("ERRAND_TOKEN="+user.errand("bot", "create", "builder")).
		start("runner", "--agent", "command", "--project", project, "--", "sh", "-c", `eval "$(cat)"`)

	queued := user.errand("run", "--detach", "--title", "Queued", "echo first >>log; errand deliver log",
		"--then", "errand ask Which? >>log", "--then", "echo third >>log")
	agenttest.Eventually(t, "the question", func() bool {
		inbox, err = api.Questions(t.Context(), nil)
		return err == nil && len(inbox) == 1 && hook.count(queued) == 1
	})
	// With no worker, the schedule's occurrence and the webhook's next event are still pending at the time of the
	// backup.
	worker.stop()
	scheduled := user.errand("task", "create", "Scheduled", "--instructions", "echo slot >>slots", "--at", "in 3s")
	read := func() []string {
		return []string{
			user.errand("diff", "1", "--session", queued), user.errand("queue", "show", "3", "--session", queued, "--json"),
			user.errand("inbox", "--json"),
		}
	}
	before := read()
	require.Contains(t, before[0], "+first")

	old.follow("Backup")
	lost := user.errand("task", "create", "Lost")
	var state struct{ EventCursor string }
	require.NoError(t, query(t, api, "{ eventCursor }", &state))
	serve.stop()
	restored, _ := base.withServices()
	restored.follow("Restore")
	restored.start("serve", "--listen", address).await("serving")

	assert.Equal(t, before, read())
	assert.Equal(t, "first", firstDeliverable(t, api, queued))
	user.exits(1, testenv.Binary(t), "task", "show", lost)

	restored.start("worker")
	user.errand("inbox", "answer", inbox[0].Id, "second")
	for _, taskID := range []string{queued, scheduled} {
		agenttest.Eventually(t, "the task to complete", func() bool {
			reply, err := client.GetTask(t.Context(), api, taskID)
			return err == nil && reply.Task.Status == client.TaskStatusCompleted && hook.count(taskID) > 0
		})
		assert.Equal(t, 1, hook.count(taskID))
	}
	for name, want := range map[string]string{"log": "first\nsecond\nthird\n", "slots": "slot\n"} {
		content, err := os.ReadFile(filepath.Join(project, name))
		require.NoError(t, err)
		assert.Equal(t, want, string(content))
	}
	// The log has by now grown by more events than were lost, so only its renumbering can expire the cursor.
	err = query(t, api, `{ events(after: "`+state.EventCursor+`") { nodes { cursor } } }`, new(any))
	assert.True(t, client.Is(err, client.CursorExpired), "%v", err)
	assert.Regexp(t, `(?s)opens 1 stored secret.*has the newest 1`, restored.errand("doctor"))

	// Run it again while the servers are running: cursors expire again, and the webhook neither repeats nor misses an
	// event.
	require.NoError(t, query(t, api, "{ eventCursor }", &state))
	assert.JSONEq(t, `{"workspaces": 1}`, restored.errand("admin", "restored", "--json"))
	err = query(t, api, `{ events(after: "`+state.EventCursor+`") { nodes { cursor } } }`, new(any))
	assert.True(t, client.Is(err, client.CursorExpired), "%v", err)
	last := user.errand("task", "create", "Last")
	agenttest.Eventually(t, "the webhook's next event", func() bool { return hook.count(last) == 1 })
	assert.Equal(t, []int{1, 1}, []int{hook.count(queued), hook.count(scheduled)})
}

func TestRestoredRefusesADatabaseWithNothingInIt(t *testing.T) {
	t.Parallel()
	empty, _ := newSite(t).withServices()
	_, stderr := empty.exits(1, testenv.Binary(t), "admin", "restored")
	assert.Contains(t, stderr, "has no workspace")
}

// follow runs the first block of commands under a heading of the page, with errand and the tools of the tests'
// PostgreSQL.
func (s site) follow(heading string) {
	s.t.Helper()
	script := regexp.MustCompile("(?s)\n## " + heading + "\n.*?```sh\n(.*?)```").FindStringSubmatch(readRepo(s.t, "docs/reference/deployment.md"))
	require.NotNil(s.t, script)
	dir, err := embedded.ScratchDir()
	require.NoError(s.t, err)
	defer os.RemoveAll(dir)
	postgres, err := embedded.Inspect(s.t.Context(), dir)
	require.NoError(s.t, err)
	s.with("PATH="+filepath.Dir(testenv.Binary(s.t))+":"+postgres.BinDir+":"+os.Getenv("PATH")).exits(0, "sh", "-euc", script[1])
}

func query(t *testing.T, api *client.Client, text string, data any) error {
	t.Helper()
	return api.MakeRequest(t.Context(), &graphql.Request{Query: "query Q " + text, OpName: "Q"}, &graphql.Response{Data: data})
}

// firstDeliverable downloads the one file that any of a task's executions handed in.
func firstDeliverable(t *testing.T, api *client.Client, taskID string) string {
	t.Helper()
	var data struct {
		Task struct {
			Deliverables struct{ Nodes []struct{ FileURL string } }
		}
	}
	require.NoError(t, query(t, api, `{ task(id: "`+taskID+`") { deliverables { nodes { fileUrl } } } }`, &data))
	require.Len(t, data.Task.Deliverables.Nodes, 1)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, data.Task.Deliverables.Nodes[0].FileURL, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return strings.TrimSpace(string(content))
}

// transcript collects text from several goroutines.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder // guarded by mu
}

func (r *transcript) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.Write(p)
}

func (r *transcript) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String()
}

// receiver takes a webhook's deliveries.
type receiver struct {
	*httptest.Server
	bodies transcript
}

func newReceiver(t *testing.T) *receiver {
	t.Helper()
	r := &receiver{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) { _, _ = io.Copy(&r.bodies, request.Body) }))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) count(taskID string) int {
	return strings.Count(r.bodies.String(), `"taskId":"`+taskID)
}

// process is an errand command that runs until it is stopped, or the test ends.
type process struct {
	t      *testing.T
	output transcript
	stop   func()
}

func (s site) start(args ...string) *process {
	s.t.Helper()
	p, cmd := &process{t: s.t}, s.command(testenv.Binary(s.t), args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &p.output, &p.output, 20*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	require.NoError(s.t, cmd.Start())
	p.stop = sync.OnceFunc(func() {
		_ = cmd.Cancel()
		_ = cmd.Wait()
	})
	s.t.Cleanup(func() {
		if p.stop(); s.t.Failed() {
			s.t.Logf("errand %q\n%s", args, &p.output)
		}
	})
	return p
}

// await returns the first output that matches a pattern.
func (p *process) await(pattern string) (match string) {
	p.t.Helper()
	agenttest.Eventually(p.t, pattern, func() bool {
		match = regexp.MustCompile(pattern).FindString(p.output.String())
		return match != ""
	})
	return match
}
