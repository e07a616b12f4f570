package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/server/infra/request"
	"github.com/errand/errand/internal/testkit/apptest"
)

// statements counts the SQL that each request makes.
type statements struct {
	mu        sync.Mutex
	byRequest map[string]int
}

func (s *statements) BeforeQuery(ctx context.Context, _ *bun.QueryEvent) context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byRequest[string(request.ID(ctx))]++
	return ctx
}

func (*statements) AfterQuery(context.Context, *bun.QueryEvent) {}

func (s *statements) of(reply *apptest.Reply) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byRequest[reply.Header.Get("X-Request-Id")]
}

// ofRequests leaves out the statements of the server's own loops.
func (s *statements) ofRequests() (total int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, n := range s.byRequest {
		total += n
	}
	return total - s.byRequest[""]
}

func TestNoListMakesAQueryPerRow(t *testing.T) {
	counted := &statements{byRequest: map[string]int{}}
	w := newWorld(t, func(s *apptest.Server) { s.Config.QueryHook = counted })
	for i := range 50 {
		bot := w.admin.NewBot(fmt.Sprint("bot ", i))
		r := w.claim(bot, w.dispatched(vars{"botId": bot.ID, "title": fmt.Sprint("task ", i)}))
		r.agent.Do(`mutation($id: ID!, $title: String!) {
			reportSteps(executionId: $id, steps: [{orderIndex: 0, title: $title, status: IN_PROGRESS}, {orderIndex: 1}]) { execution { id } }
			reportMessages(executionId: $id, messages: [{body: $title}]) { execution { id } }
			requestIntervention(input: {executionId: $id, prompt: $title}) { intervention { id } }
		}`, vars{"id": r.execution, "title": fmt.Sprint("step ", i)})
		w.deliver(r, "file.txt", "text").OK()
		w.expect("StepUpdated", "MessageAdded", "InterventionRequested", "TaskStatusChanged:PENDING_ACTION", "DeliverableAdded")
		w.queue(r, "Later")
		w.checkpoint(r, "b", adding("file.txt", "text"), "CHECKPOINT", "SUBTASK", "SESSION")
	}

	const basic = `tasks(first: $n) { nodes { title bot { name } currentExecution { status steps { title } } } }`
	list := w.admin.Try(`query($n: Int!) {`+basic+`}`, vars{"n": 50})
	for i, task := range list.OK().Get("tasks.nodes").Array() {
		require.JSONEq(t, fmt.Sprintf(`{"title": "task %[1]d", "bot": {"name": "bot %[1]d"},
			"currentExecution": {"status": "PENDING_ACTION", "steps": [{"title": "step %[1]d"}, {"title": "Step 1"}]}}`, 49-i), task.Raw)
	}
	require.Equal(t, 5, counted.of(list), "the token, the tasks, their bots, their executions and their steps")

	for _, query := range []string{
		basic,
		`tasks(first: $n) { totalCount edges { node {
			allowedActions creator { name } deliverables { totalCount nodes { fileUrl execution { id } } }
			bot { runners { id } tokens { createdBy { name } } document { owner { __typename } currentVersion { updatedBy { name } } } }
			document { createdBy { name } version(number: 1) { id } patch(from: 1, to: 1) versions { totalCount nodes { updatedBy { id } } } }
			executions(first: 5) { totalCount nodes {
				prompt waitingFor waitingUntil retry { id } retryOf { id } currentStep { id } task { id } bot { id } documentVersion { id } deliverables { nodes { id } }
				session { usage { inputTokens } task { id } bot { id } runner { id } currentExecution { id } }
				interventions { totalCount nodes { step { id } resolvedBy { id } } }
				messages { totalCount nodes { author { name } attachments { fileName } execution { id } } }
			} }
		} } }`,
		`interventions(first: $n) { nodes { step { title } execution { task { bot { name } } } } }`,
		`sessions(first: $n) { nodes { task { title initialPretasks } currentExecution { steps { id } attachments { fileName } }
			pretasks { session { id } } nextPretask { id } completedPretasks { totalCount } subtask(index: 0) { id } subtasks { totalCount }
			checkpoints(first: 5) { nodes { diff { additions } } } diff(excludes: "*.lock") { patch omitted { path } } } }`,
		`subtasks(first: $n) { nodes { session { id } execution { subtasks { nodes { id } } } messages { nodes { subtask { id } } }
			checkpoints { totalCount } diff { patch patchUrl files { totalCount nodes { patch } } } } }`,
		`events(first: $n) { nodes { actor { name } ... on TaskEvent { task { bot { name } } }
			... on MessageAdded { message { author { name } } } ... on DeliverableAdded { deliverable { execution { id } } }
			... on InterventionRequested { intervention { step { id } } } ... on ExecutionClaimed { execution { steps { id } } } } }`,
	} {
		few, many := 5, 50
		if strings.HasPrefix(query, "events") {
			few, many = 13, 200 // it takes one task's events to have every kind of link
		}
		query = `query($n: Int!) {` + query + `}`
		short, long := w.admin.Try(query, vars{"n": few}), w.admin.Try(query, vars{"n": many})
		require.Greater(t, len(long.OK().Raw), 5*len(short.OK().Raw))
		require.Equal(t, counted.of(short), counted.of(long), query)
		t.Logf("%d statements for %.50s…", counted.of(long), query)
	}
}
