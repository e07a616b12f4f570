//go:build interop && (linux || darwin)

package acp_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/acp"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/runner"
	"github.com/errand/errand/internal/local/runner/runnertest"
	"github.com/errand/errand/internal/local/sandbox"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// pinned returns the path of a file in one of the pinned packages.
func pinned(t *testing.T, file string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("node_modules", file))
	require.NoError(t, err)
	require.FileExists(t, path, `the pinned agents are not installed; run "npm ci" in e2e/acp`)
	return path
}

// world is a server, and a runner with an ACP agent that offers one folder. A test has one task in it.
type world struct {
	model                 string
	t                     *testing.T
	admin                 *apptest.Client
	dir, botID, sessionID string
}

// checked saves the CPU time of one start of the agent.
type checked struct{ *acp.Driver }

func (checked) Check(context.Context, agent.Job) error { return nil }

// newWorld starts a runner at the level basic, whose agents get env, and whose own program is errand.
func newWorld(t *testing.T, errand string, env []string, program string, args ...string) *world {
	t.Helper()
	server := apptest.Start(t)
	bot := server.NewBot("acp")
	w := &world{t: t, admin: server.Admin, dir: t.TempDir(), botID: bot.ID}
	driver, err := acp.New(program, args...)
	require.NoError(t, err)
	runnertest.Start(t, server.URL, bot.Token, runner.Config{
		Driver: checked{driver}, Errand: errand, Env: append(env, "GORACE=atexit_sleep_ms=0"),
		Projects: []runner.Project{{Name: "project", Dir: w.dir}}, Sandbox: sandbox.Options{Level: sandbox.Basic},
	})
	return w
}

// start starts the task with a prompt, and queues the others.
func (w *world) start(prompt string, pretasks ...string) {
	w.sessionID = w.admin.Do(`mutation($input: CreateTaskInput!) { createTask(input: $input) { task { currentExecution { session { id } } } } }`,
		apptest.Vars{"input": apptest.Vars{"botId": w.botID, "title": "Work", "instructions": prompt, "initialPretasks": pretasks, "start": true, "model": text.OrNil(w.model)}},
	).Get("createTask.task.currentExecution.session.id").Str
}

func (w *world) session(fields string) gjson.Result {
	return w.admin.Do(`query($id: ID!) { session(id: $id) { `+fields+` } }`, apptest.Vars{"id": w.sessionID}).Get("session")
}

// await waits for the task to have a status, and fails at once if it ends in another.
func (w *world) await(status client.TaskStatus) {
	w.t.Helper()
	var task gjson.Result
	agenttest.Eventually(w.t, string(status), func() bool {
		task = w.session(`task { status currentExecution { error { message } messages { nodes { body } } } }`).Get("task")
		now := client.TaskStatus(task.Get("status").Str)
		return now == status || now.Finished()
	})
	require.EqualValues(w.t, status, task.Get("status").Str, task.Raw)
}

// answer waits for a request for permission, answers it and returns its details.
func (w *world) answer(action, message string) gjson.Result {
	w.t.Helper()
	w.await(client.TaskStatusPendingAction)
	question := w.session(`currentExecution { interventions(status: PENDING) { nodes { id kind details } } }`).
		Get("currentExecution.interventions.nodes.0")
	assert.Equal(w.t, "PERMISSION", question.Get("kind").Str)
	w.admin.Do(`mutation($id: ID!, $input: ResolveInterventionInput!) { resolveIntervention(id: $id, input: $input) { intervention { id } } }`,
		apptest.Vars{"id": question.Get("id").Str, "input": apptest.Vars{"action": action, "message": message}})
	return question.Get("details")
}

// executions waits for the task to complete, and returns its executions, oldest first.
func (w *world) executions() []gjson.Result {
	w.t.Helper()
	w.await(client.TaskStatusCompleted)
	all := w.session(`task { executions { nodes {
		sandbox blockedHosts interventions { nodes { rule { pattern } } }
		summary steps { title status } messages(kinds: [TEXT]) { nodes { body } } deliverables { nodes { fileName fileSize } }
		results: messages(kinds: [TOOL_RESULT]) { nodes { body } }
	} } }`).Get("task.executions.nodes|@reverse")
	return all.Array()
}

// changed returns the paths in each prompt's diff, as JSON.
func (w *world) changed() string {
	return w.session(`subtasks { nodes { diff { files { nodes { path } } } } }`).Get("subtasks.nodes.#.diff.files.nodes.#.path").Raw
}
