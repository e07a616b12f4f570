//go:build interop && (linux || darwin)

package openclaw_test

import (
	"maps"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/openclaw"
	"github.com/errand/errand/internal/local/runner"
	"github.com/errand/errand/internal/local/runner/runnertest"
	"github.com/errand/errand/internal/testkit/apptest"
)

// world is a runner that offers the agent's workspace as its project. A test has one task in it.
type world struct {
	*testing.T
	*gateway
	server *apptest.Server
	admin  *apptest.Client

	botID, sessionID string
}

func newWorld(t *testing.T, g *gateway, server *apptest.Server, bot *apptest.Client) *world {
	t.Helper()
	runnertest.StartOnline(t, server.URL, bot.Token, runner.Config{
		Driver: g.driver(t, openclaw.Config{}), Errand: filepath.Join(t.TempDir(), "errand"),
		Projects: []runner.Project{{Name: "project", Dir: g.workspace}},
	})
	return &world{T: t, gateway: g, server: server, admin: server.Admin.In(t), botID: bot.ID}
}

// start starts the task, and returns the id of its execution.
func (w *world) start(prompt string, settings apptest.Vars) string {
	input := apptest.Vars{"botId": w.botID, "title": "Work", "instructions": prompt, "start": true}
	maps.Copy(input, settings)
	execution := w.admin.Do(`mutation($input: CreateTaskInput!) { createTask(input: $input) { task { currentExecution { id session { id } } } } }`,
		apptest.Vars{"input": input},
	).Get("createTask.task.currentExecution")
	w.sessionID = execution.Get("session.id").Str
	return execution.Get("id").Str
}

func (w *world) session(fields string) gjson.Result {
	return w.admin.Do(`query($id: ID!) { session(id: $id) { `+fields+` } }`, apptest.Vars{"id": w.sessionID}).Get("session")
}

func (w *world) execution(id, fields string) gjson.Result {
	return w.admin.Do(`query($id: ID!) { execution(id: $id) { `+fields+` } }`, apptest.Vars{"id": id}).Get("execution")
}

// await waits for an execution to have a status, and fails at once if it ends in another.
func (w *world) await(id string, status client.TaskStatus) {
	w.Helper()
	var execution gjson.Result
	agenttest.Eventually(w, string(status), func() bool {
		execution = w.execution(id, "status summary error { message }")
		now := client.TaskStatus(execution.Get("status").Str)
		return now == status || now.Finished()
	})
	require.EqualValues(w, status, execution.Get("status").Str, execution.Raw)
}

// answer answers an execution's open question, and returns the question's text.
func (w *world) answer(id, action, message string) string {
	w.Helper()
	w.await(id, client.TaskStatusPendingAction)
	question := w.execution(id, `interventions(status: PENDING) { nodes { id prompt } }`).Get("interventions.nodes.0")
	w.admin.Do(`mutation($id: ID!, $input: ResolveInterventionInput!) { resolveIntervention(id: $id, input: $input) { intervention { id } } }`,
		apptest.Vars{"id": question.Get("id").Str, "input": apptest.Vars{"action": action, "message": message}})
	return question.Get("prompt").Str
}
