//go:build interop

package interop

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/testkit/apptest"
)

func TestTheOfficialMCPClientDrivesATaskToItsEnd(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	bot := s.NewBot("bot")
	task := apptest.Vars{"id": newTask(s, bot)}
	dispatches := s.Admin.Subscribe(`subscription($id: ID, $after: Cursor) { taskEvents(taskId: $id, after: $after) { __typename } }`,
		apptest.Vars{"id": task["id"], "after": head(s)})
	s.Admin.Do(`mutation($id: ID!) { startTask(id: $id) { __typename } }`, task)
	for last := ""; last != "ExecutionDispatched"; {
		last = dispatches.Next().OK().Get("taskEvents.__typename").Str
	}
	dispatches.Close()

	client := node(t, s, bot.Token, "mcp.mjs")
	client.prints("401 true", "ask_human create_child_task deliver_file finish_task get_diff get_task list_child_tasks report_checks report_steps submit_review", "Audit", "PENDING")
	question := s.Admin.Do(`query($id: ID!) { task(id: $id) { currentExecution { interventions { nodes { id } } } } }`, task)
	s.Admin.Do(`mutation($id: ID!) { resolveIntervention(id: $id, input: {action: "2026"}) { __typename } }`,
		apptest.Vars{"id": question.Get("task.currentExecution.interventions.nodes.0.id").Str})
	assert.Equal(t, []string{"200", "COMPLETED", "this execution is COMPLETED already; stop working on it"}, client.rest())

	assert.JSONEq(t, `{"status": "COMPLETED", "summary": "Counted 2026.", "steps": [{"title": "Count"}],
		"deliverables": {"nodes": [{"fileName": "year.txt", "fileSize": 4}, {"fileName": "data.bin", "fileSize": 100000}]}}`,
		s.Admin.Do(`query($id: ID!) { task(id: $id) { currentExecution {
			status summary steps { title } deliverables { nodes { fileName fileSize } }
		} } }`, task).Get("task.currentExecution").Raw)
}
