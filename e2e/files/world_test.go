package files

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type vars = apptest.Vars

// world is a server with one running task.
type world struct {
	*apptest.Server
	t                        *testing.T
	agent                    *apptest.Client
	task, execution, subtask string
}

func newWorld(t *testing.T, options ...apptest.Option) *world {
	t.Helper()
	w := &world{Server: apptest.Start(t, options...), t: t}
	bot := w.NewBot("bot")
	task := w.Admin.Do(`mutation($bot: ID!) { createTask(input: {botId: $bot, title: "A task", start: true}) {
		task { id currentExecution { id } } } }`, vars{"bot": bot.ID}).Get("createTask.task")
	w.task, w.execution = task.Get("id").Str, task.Get("currentExecution.id").Str
	w.await(func() bool {
		w.agent = bot.As(bot.Try(`mutation($id: ID!) { claimExecution(input: {executionId: $id}) { secret } }`,
			vars{"id": w.execution}).Get("data.claimExecution.secret").Str)
		return w.agent.Token != ""
	})
	w.subtask = w.Admin.Do(`query($id: ID!) { execution(id: $id) { session { subtask(index: 0) { id } } } }`,
		vars{"id": w.execution}).Get("execution.session.subtask.id").Str
	return w
}

func (w *world) await(holds func() bool) {
	w.t.Helper()
	require.Eventually(w.t, holds, apptest.Patience, 20*time.Millisecond)
}

func (w *world) deliver(name string, content io.Reader) *apptest.Reply {
	return w.agent.Upload(`mutation($input: AddDeliverableInput!) { addDeliverable(input: $input) { deliverable { fileUrl } } }`,
		vars{"input": vars{"executionId": w.execution, "file": nil}}, apptest.File{Variable: "input.file", Name: name, Content: content})
}

// delivered returns the path of a new deliverable.
func (w *world) delivered(name, content string) string {
	w.t.Helper()
	return w.pathOf(w.deliver(name, strings.NewReader(content)).OK().Get("addDeliverable.deliverable.fileUrl").Str)
}

// attach sends a message with files.
func (w *world) attach(contents ...io.Reader) *apptest.Reply {
	files := make([]apptest.File, len(contents))
	for i, content := range contents {
		files[i] = apptest.File{Variable: fmt.Sprint("input.attachments.", i), Name: "a.txt", Content: content}
	}
	return w.Admin.Upload(`mutation($input: SendMessageInput!) { sendMessage(input: $input) { message { attachments { fileUrl } } } }`,
		vars{"input": vars{"executionId": w.execution, "body": "See these", "attachments": make([]any, len(files))}}, files...)
}

// patched reports a checkpoint, and returns the path of its patch.
func (w *world) patched(patch string) string {
	w.t.Helper()
	return w.pathOf(w.agent.Upload(`mutation($input: ReportCheckpointInput!) { reportCheckpoint(input: $input) { checkpoint { diff { patchUrl } } } }`,
		vars{"input": vars{"subtaskId": w.subtask, "ref": "b", "diffs": []vars{{"of": "CHECKPOINT", "fromRef": "a", "patch": nil}}}},
		apptest.File{Variable: "input.diffs.0.patch", Name: "p", Content: strings.NewReader(patch)},
	).OK().Get("reportCheckpoint.checkpoint.diff.patchUrl").Str)
}

// adding is the patch that adds a file of one line.
func adding(path string, size int) string {
	return fmt.Sprintf("diff --git a/%[1]s b/%[1]s\nnew file mode 100644\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+%[2]s\n", path, strings.Repeat("x", size))
}

func (w *world) pathOf(url string) string { return strings.TrimPrefix(url, w.URL) }

func get(s *apptest.Server, path string, header http.Header) *apptest.Reply {
	return s.As("").Send(http.MethodGet, s.URL+path, header, nil)
}

func (w *world) deleteTask() {
	w.t.Helper()
	w.Admin.Do(`mutation($id: ID!) { stopTask(id: $id) { task { id } } deleteTask(id: $id) { id } }`, vars{"id": w.task})
}

func (w *world) count(rows string) (n int) {
	w.t.Helper()
	conn, err := pgx.Connect(w.t.Context(), w.Config.DatabaseURL)
	require.NoError(w.t, err)
	defer conn.Close(w.t.Context())
	require.NoError(w.t, conn.QueryRow(w.t.Context(), "SELECT count(*) FROM "+rows).Scan(&n))
	return n
}

func (w *world) inFolder() []string { return testenv.FilesIn(w.Config.FilesDir) }
