package e2e

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	// Command-line flags can still select other cases, or more of them.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "15")
	testenv.Main(m)
}

type vars = apptest.Vars

// world is one workspace with a bot. It follows the workspace's log, and fails the test if the log has an event that
// the test did not expect.
type world struct {
	*apptest.Server
	t      *testing.T
	admin  *apptest.Client
	bot    *apptest.Client
	cursor string
	// projects are offered by all its runners. If there is one, all its work is in that.
	projects []string
	// ignoresStalls is for a test in which it is chance whether work waits long enough for an ExecutionStalled.
	ignoresStalls bool
}

// newWorld starts a server of the test's own, and lets the test run beside others.
func newWorld(t *testing.T, options ...apptest.Option) *world {
	t.Helper()
	t.Parallel()
	s := apptest.Start(t, options...)
	return worldOf(t, s, s.Admin)
}

func worldOf(t *testing.T, s *apptest.Server, admin *apptest.Client) *world {
	t.Helper()
	w := &world{Server: s, t: t, admin: admin.In(t), projects: []string{}}
	w.bot = w.admin.NewBot("bot")
	w.cursor = w.admin.Do(`{ eventCursor }`).Get("eventCursor").String()
	t.Cleanup(func() {
		if !t.Failed() {
			w.expect()
		}
	})
	return w
}

const eventFields = `__typename cursor at actor { id }
	... on TaskEvent { taskId executionId }
	... on SessionEvent { sessionId }
	... on TaskStatusChanged { status previousStatus }
	... on TaskFailed { error { code message retryable details } }
	... on RunSkipped { scheduledFor reason }
	... on ExecutionFinished { status willRetry error { code message retryable details } }
	... on StepUpdated { steps { id orderIndex title status tokenUsage duration } }
	... on TokenUsageUpdated { tokenUsage stepTokenUsage }
	... on InterventionRequested { interventionId }
	... on InterventionResolved { interventionId response { action message } }
	... on InterventionExpired { interventionId response { action message } }
	... on CheckUpdated { checkName checkStatus }
	... on ChecksFailed { next error { code message retryable details } }
	... on ExecutionStalled { reason description }
	... on BotHeld { until }
	... on QueueHeld { holdReason }
	... on ReviewClosed { review }
	... on PullRequestUpdated { description }
	... on HostBlocked { host }
	... on DeliverableAdded { deliverable { id } }
	... on MessageAdded { message { id } }
	... on PretaskStarted { pretaskId content orderIndex }
	... on PretaskCompleted { pretaskId content orderIndex }
	... on PretaskFailed { pretaskId content orderIndex status error { code message retryable details } }
	... on SubtaskStarted { subtask { id } }
	... on CheckpointAdded { checkpoint { id } subtask { id } }
	... on DocumentUpdated { documentId version }`

// expect waits for exactly these events since the last call, and returns them. An event with a status is written as
// "TaskStatusChanged:PAUSED".
func (w *world) expect(want ...string) []gjson.Result {
	w.t.Helper()
	events := w.take(len(want))
	require.Equal(w.t, append([]string{}, want...), labels(events))
	return events
}

// take waits for at least n new events, and returns all that there are.
func (w *world) take(n int) (events []gjson.Result) {
	w.t.Helper()
	for {
		page := w.admin.Do(`query($after: Cursor) { events(after: $after, first: 200) {
			nodes {`+eventFields+`} pageInfo { endCursor hasNextPage } } }`, vars{"after": w.cursor}).Get("events")
		events, w.cursor = append(events, page.Get("nodes").Array()...), page.Get("pageInfo.endCursor").String()
		events = slices.DeleteFunc(events, func(e gjson.Result) bool { return w.ignoresStalls && e.Get("__typename").Str == "ExecutionStalled" })
		switch {
		case page.Get("pageInfo.hasNextPage").Bool():
		case len(events) >= n:
			return events
		default:
			w.t.Logf("waiting for %d events, with %v so far", n, labels(events))
			more := w.admin.Subscribe(`subscription($after: Cursor) { events(after: $after) { cursor } }`, vars{"after": w.cursor})
			more.Next()
			more.Close()
		}
	}
}

func labels(events []gjson.Result) []string {
	names := []string{}
	for _, e := range events {
		names = append(names, strings.TrimSuffix(e.Get("__typename").String()+":"+e.Get("status").String(), ":"))
	}
	return names
}

// run is a task, and its latest execution if it has one.
type run struct {
	task, document     string
	execution, session string
	// agent has the execution's secret, once it is claimed.
	agent *apptest.Client
	// checkKey is what the claim gave, if a runner claimed it.
	checkKey string
}

const (
	taskFields = `id document { id } currentExecution { id session { id } }`

	createTask = `mutation($input: CreateTaskInput!) { createTask(input: $input) { task {` + taskFields + `} } }`
	claim      = `mutation($input: ClaimExecutionInput!) { claimExecution(input: $input) { secret checkKey execution { id } } }`
	ask        = `mutation($input: RequestInterventionInput!) { requestIntervention(input: $input) { intervention { id } } }`
	answer     = `mutation($id: ID!, $input: ResolveInterventionInput!) { resolveIntervention(id: $id, input: $input) { intervention { id } } }`
	finish     = `mutation($input: FinishExecutionInput!) { finishExecution(input: $input) { execution { status } } }`
	steps      = `mutation($id: ID!, $steps: [StepInput!]!) { reportSteps(executionId: $id, steps: $steps) { execution { id } } }`
	deliver    = `mutation($input: AddDeliverableInput!) { addDeliverable(input: $input) { deliverable { id fileName fileSize mimeType sha256 fileUrl } } }`
)

var yesOrNo = []vars{{"label": "Yes", "value": "yes"}, {"label": "No", "value": "no"}}

// with returns base merged with each of more.
func with(base vars, more ...vars) vars {
	merged := maps.Clone(base)
	for _, m := range more {
		maps.Copy(merged, m)
	}
	return merged
}

func runOf(task gjson.Result) *run {
	return &run{
		task: task.Get("id").String(), document: task.Get("document.id").String(),
		execution: task.Get("currentExecution.id").String(), session: task.Get("currentExecution.session.id").String(),
	}
}

// place returns the bot and the project of new work.
func (w *world) place() vars {
	if len(w.projects) == 0 {
		return vars{"botId": w.bot.ID}
	}
	return vars{"botId": w.bot.ID, "project": w.projects[0]}
}

// upcoming creates a task. The input's botId and title are optional.
func (w *world) upcoming(input ...vars) *run {
	w.t.Helper()
	r := runOf(w.admin.Do(createTask, vars{"input": with(with(w.place(), vars{"title": "A task"}), input...)}).Get("createTask.task"))
	w.expect("TaskCreated")
	return r
}

// dispatched starts a task, and waits until its bot can claim it.
func (w *world) dispatched(input ...vars) *run {
	w.t.Helper()
	started := with(with(w.place(), vars{"title": "A task", "start": true}), input...)
	r := runOf(w.admin.Do(createTask, vars{"input": started}).Get("createTask.task"))
	w.expect("TaskCreated", "ExecutionCreated", "TaskStatusChanged:IN_PROGRESS", "ExecutionDispatched")
	return r
}

// running starts a task, which the world's bot claims.
func (w *world) running(input ...vars) *run {
	w.t.Helper()
	return w.claim(w.bot, w.dispatched(input...))
}

func (w *world) claim(bot *apptest.Client, r *run, input ...vars) *run {
	w.t.Helper()
	claimed := bot.Do(claim, vars{"input": with(vars{"executionId": r.execution}, input...)})
	r.agent = bot.As(claimed.Get("claimExecution.secret").String())
	w.expect("ExecutionClaimed", "SubtaskStarted")
	return r
}

// ask has a running task's agent ask its first question, yes or no unless the input says otherwise.
func (w *world) ask(r *run, input ...vars) (questionID string) {
	w.t.Helper()
	asked := r.agent.Do(ask, vars{"input": with(vars{"executionId": r.execution, "prompt": "Go on?", "actions": yesOrNo}, input...)})
	w.expect("InterventionRequested", "TaskStatusChanged:PENDING_ACTION")
	return asked.Get("requestIntervention.intervention.id").String()
}

// complete finishes a running task that has no open step or question.
func (w *world) complete(r *run) {
	w.t.Helper()
	r.agent.Do(finish, vars{"input": vars{"executionId": r.execution, "outcome": "COMPLETED"}})
	w.expect("ExecutionFinished:COMPLETED", "TaskStatusChanged:COMPLETED")
}

// control sends startTask, pauseTask or one of their kind, named by its verb. It expects no events.
func (w *world) control(verb string, r *run) *apptest.Reply {
	return w.admin.Try(`mutation($id: ID!) { done: `+verb+`Task(id: $id) { task {`+taskFields+`} } }`, vars{"id": r.task})
}

// task reads fields of a run's task.
func (w *world) task(r *run, fields string) gjson.Result {
	w.t.Helper()
	return w.admin.Do(`query($id: ID!) { task(id: $id) {`+fields+`} }`, vars{"id": r.task}).Get("task")
}

// execution reads fields of a run's execution.
func (w *world) execution(r *run, fields string) gjson.Result {
	w.t.Helper()
	return w.admin.Do(`query($id: ID!) { execution(id: $id) {`+fields+`} }`, vars{"id": r.execution}).Get("execution")
}

// texts returns a JSON array's values.
func texts(list gjson.Result) []string {
	values := []string{}
	for _, value := range list.Array() {
		values = append(values, value.String())
	}
	return values
}
