package importer_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/importer"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var began = time.Date(2025, 3, 1, 9, 0, 0, 123456789, time.UTC)

// world is a server behind a proxy that notes the mutations.
type world struct {
	*apptest.Server
	t   *testing.T
	api *client.Client

	mu   sync.Mutex // guards sent and refuse
	sent []string
	// refuse is the name of an operation at which the server seems to be gone.
	refuse string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	w := &world{Server: apptest.Start(t, apptest.WithoutWorker), t: t}
	target, err := url.Parse(w.URL)
	require.NoError(t, err)
	forward, mutation := httputil.NewSingleHostReverseProxy(target), regexp.MustCompile(`mutation (\w+)`)
	proxy := httptest.NewServer(http.HandlerFunc(func(res http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		if name := mutation.FindSubmatch(body[:min(len(body), 1000)]); name != nil && !w.note(string(name[1])) {
			res.WriteHeader(http.StatusBadGateway)
			return
		}
		req.Body = io.NopCloser(strings.NewReader(string(body)))
		forward.ServeHTTP(res, req)
	}))
	t.Cleanup(proxy.Close)
	w.api, err = client.New(proxy.URL, w.Admin.Token)
	require.NoError(t, err)
	return w
}

func (w *world) note(name string) (passes bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sent = append(w.sent, name)
	return name != w.refuse
}

// mutations returns those sent since the last call, and sets the one to refuse from now on.
func (w *world) mutations(refuse string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	sent := strings.ReplaceAll(strings.Join(w.sent, " "), "Import", "")
	w.sent, w.refuse = nil, refuse
	return sent
}

func (w *world) bringIn(entries ...history.Entry) []importer.Result {
	w.t.Helper()
	results, err := importer.Import(w.t.Context(), w.api, entries, importer.Options{})
	require.NoError(w.t, err)
	return results
}

// imports requires that a task is imported, and returns its session.
func (w *world) imports(tk *task) gjson.Result {
	w.t.Helper()
	result := w.bringIn(tk.entry())[0]
	require.Equal(w.t, importer.Imported, result.Status, result.Reason)
	return w.session(result.SessionID)
}

func (w *world) session(id string) gjson.Result {
	w.t.Helper()
	return w.Admin.Do(`query($id: ID!) { session(id: $id) {
		id createdAt importWarnings diff { fromRef toRef } usage { inputTokens }
		subtasks { nodes {
			id prompt timestamp noDiffReason diff { files { nodes { path } } }
			checkpoints { nodes { ref diff { toRef } } } messages(first: 200) { totalCount nodes { body } }
		} }
	} }`, apptest.Vars{"id": id}).Get("session")
}

// each returns one field of all the subtasks, as JSON.
func each(session gjson.Result, path string) string {
	return session.Get("subtasks.nodes.#." + path).Raw
}

// task is a history that a test can change. Each prompt adds a file that is named for its snapshot.
type task struct {
	history.Conversation
	id, path string
	replies  []history.Message
	saves    int
	// badRef is a snapshot to which no patch can be made.
	badRef string
}

func newTask(id string, prompts ...string) *task {
	tk := &task{id: id, path: "/store/" + id}
	for _, prompt := range prompts {
		tk.ask(prompt)
	}
	return tk
}

func (tk *task) ask(prompt string) {
	n, step := len(tk.Subtasks), &history.Range{From: "base", To: prompt}
	if n > 0 {
		step.From = tk.Subtasks[n-1].Prompt
	}
	tk.Subtasks = append(tk.Subtasks, history.Subtask{
		Prompt: prompt, Time: began.Add(time.Duration(n) * time.Millisecond), Usage: history.Usage{Input: 10},
		Checkpoints: []history.Checkpoint{{Ref: prompt, Diff: step}}, Diff: step,
	})
	tk.Diff = &history.Range{From: "base", To: prompt}
	tk.reply("did " + prompt)
}

func (tk *task) reply(body string) {
	tk.replies = append(tk.replies, history.Message{Subtask: len(tk.Subtasks) - 1, Kind: "TEXT", Body: body})
}

// entry is the task as if it had just been saved.
func (tk *task) entry() history.Entry {
	tk.saves++
	c := tk.Conversation
	c.Messages, c.Patch = tk.messages, tk.patch
	return history.Entry{
		Source: history.Cline, ID: tk.id, Path: tk.path, Fingerprint: fmt.Sprint(tk.path, tk.saves),
		Modified: began.Add(time.Duration(tk.saves) * time.Hour),
		Read:     func(context.Context) (*history.Conversation, error) { return &c, nil },
	}
}

func (tk *task) messages(context.Context) iter.Seq2[history.Message, error] {
	return func(yield func(history.Message, error) bool) {
		for _, m := range tk.replies {
			if !yield(m, nil) {
				return
			}
		}
	}
}

func (tk *task) patch(_ context.Context, r history.Range, w io.Writer) ([]history.Omission, error) {
	if r.To == tk.badRef {
		return nil, errors.New("an object is missing")
	}
	_, err := fmt.Fprintf(w, "diff --git a/%[1]s b/%[1]s\nnew file mode 100644\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+text\n", r.To)
	return nil, err
}
