package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

const releaseHold = `mutation($id: ID!) { releaseBotHold(id: $id) { bot { heldUntil } } }`

// failing returns the variables for a finishExecution that fails with an error that has these fields.
func failing(executionID string, failure vars) vars {
	return vars{"input": vars{"executionId": executionID, "outcome": "FAILED", "error": with(vars{"message": "It broke"}, failure)}}
}

// failAndRetry fails a claimed execution, sending the call twice as if the reply were lost, and returns the run of
// its retry.
func (w *world) failAndRetry(r *run, failure vars, then ...string) *run {
	w.t.Helper()
	for range 2 {
		r.agent.Do(finish, failing(r.execution, failure))
	}
	require.True(w.t, w.expect(append([]string{"ExecutionFinished:FAILED", "ExecutionCreated"}, then...)...)[0].Get("willRetry").Bool())
	return w.latest(r)
}

func (w *world) spendQuota(r *run, until time.Time) *run {
	w.t.Helper()
	events := []string{"ExecutionFinished:FAILED", "ExecutionCreated"}
	if w.execution(r, `bot { heldUntil }`).Get("bot.heldUntil").Value() == nil {
		events = append([]string{"BotHeld"}, events...)
	}
	for range 2 {
		r.agent.Do(finish, failing(r.execution, vars{"code": "RATE_LIMITED", "retryAt": until}))
	}
	w.expect(events...)
	return w.latest(r)
}

// claimRetry moves the clock to the end of a retry's wait, and claims it.
func (w *world) claimRetry(r *run) *run {
	w.t.Helper()
	w.settle()
	w.Clock.Advance(w.execution(r, `waitingUntil`).Get("waitingUntil").Time().Sub(w.Clock.Now()))
	w.expect("ExecutionDispatched")
	claimed := w.bot.Do(claim, vars{"input": vars{}}).Get("claimExecution")
	require.Equal(w.t, r.execution, claimed.Get("execution.id").String())
	r.agent = w.bot.As(claimed.Get("secret").String())
	w.expect("ExecutionClaimed")
	return r
}

// requireNoWork checks that the bot cannot get an execution in any of the three ways to get one.
func (w *world) requireNoWork(r *run) {
	w.t.Helper()
	require.Empty(w.t, w.bot.Do(`{ pendingExecutions { id } }`).Get("pendingExecutions").Array())
	require.Nil(w.t, w.bot.Do(claim, vars{"input": vars{}}).Get("claimExecution.execution").Value())
	w.bot.Try(claim, vars{"input": vars{"executionId": r.execution}}).Refused("CONFLICT", "")
	w.bot.Try(steps, vars{"id": r.execution, "steps": []vars{{"orderIndex": 0}}}).Refused("CONFLICT", "")
}

func TestARetryableFailureIsTriedAgainAfterAGrowingWait(t *testing.T) {
	w := newWorld(t)
	r := w.running(vars{"maxAttempts": 10})
	for attempt, seconds := range []float64{5, 10, 20, 40, 80, 160, 320, 600, 600} {
		before := r.execution
		r = w.failAndRetry(r, vars{"retryable": true})
		state := w.execution(r, `trigger attempt retryOf { id retry { id } } waitingFor`)
		require.JSONEq(t, fmt.Sprintf(`{"trigger": "RETRY", "attempt": %d, "retryOf": {"id": %q, "retry": {"id": %q}}, "waitingFor": "RETRY_DELAY"}`,
			attempt+2, before, r.execution), state.Raw)
		wait := w.execution(r, `waitingUntil`).Get("waitingUntil").Time().Sub(w.Clock.Now())
		require.GreaterOrEqual(t, wait.Seconds(), seconds)
		require.LessOrEqual(t, wait.Seconds(), min(1.2*seconds, 600))

		w.Clock.Advance(wait - time.Millisecond)
		w.requireNoWork(r)
		w.claimRetry(r)
	}
	r.agent.Do(finish, failing(r.execution, vars{"retryable": true}))
	require.False(t, w.expect("ExecutionFinished:FAILED", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged:FAILED", "TaskFailed")[0].Get("willRetry").Bool())
	require.EqualValues(t, 1, w.session(r, `subtasks { totalCount }`).Get("subtasks.totalCount").Int())
}

func TestARetryTakesOverThePretaskTheSubtaskAndTheUnreadMessages(t *testing.T) {
	w := newWorld(t)
	first := w.onPretask("One", "Two")
	first.agent.Do(`mutation($id: ID!) { reportUsage(executionId: $id, usage: {inputTokens: 7}) { execution { id } } }`, vars{"id": first.execution})
	w.admin.Upload(say, vars{"input": vars{"executionId": first.execution, "body": "Unread", "attachments": []any{nil}}},
		apptest.File{Variable: "input.attachments.0", Name: "spec.txt", Content: strings.NewReader("spec")}).OK()
	w.expect("TokenUsageUpdated", "MessageAdded")

	second := w.claimRetry(w.failAndRetry(first, vars{"retryable": true}))
	require.JSONEq(t, `{"prompt": "One", "pretask": {"status": "RUNNING"}, "subtasks": {"nodes": [{"index": 1}]},
		"messages": {"nodes": [{"body": "Unread", "attachments": [{"fileName": "spec.txt"}]}]}}`,
		second.agent.Do(`query($id: ID!) { execution(id: $id) { prompt pretask { status } subtasks { nodes { index } }
			messages(undelivered: true) { nodes { body attachments { fileName } } } } }`, vars{"id": second.execution}).Get("execution").Raw)

	second.agent.Do(`mutation($id: ID!) { reportUsage(executionId: $id, usage: {inputTokens: 5}) { execution { id } } }`, vars{"id": second.execution})
	w.expect("TokenUsageUpdated")
	w.checkpoint(second, "later", adding("a.txt", "two"), "SUBTASK", "SESSION")
	w.checkpoint(first, "earlier", adding("a.txt", "one"), "SUBTASK", "SESSION")
	require.JSONEq(t, `{"diff": {"toRef": "later"}, "subtask": {"execution": {"attempt": 2}, "usage": {"inputTokens": 12}, "diff": {"toRef": "later"}}}`,
		w.session(first, `diff { toRef } subtask(index: 1) { execution { attempt } usage { inputTokens } diff { toRef } }`).Raw)

	w.end(second, "COMPLETED", append([]string{"PretaskCompleted", "PretaskQueueChanged"}, nextPretaskStarted...)...)
	require.Equal(t, []string{"Unread", "Two"}, w.waiting(first))
}

func TestALostRunnerIsNoticedWithinItsLeaseAndItsWorkIsRetried(t *testing.T) {
	w := newWorld(t)
	lost := w.claim(w.bot, w.dispatched(), vars{"leaseSeconds": 30})
	w.Clock.Advance(30 * time.Second)
	ended := w.expect("ExecutionFinished:FAILED", "ExecutionCreated")[0]
	require.Equal(t, "RUNNER_LOST", ended.Get("error.code").String())
	lost.agent.Try(finish, vars{"input": vars{"executionId": lost.execution, "outcome": "COMPLETED"}}).Refused("CONFLICT", "")
	w.complete(w.claimRetry(w.latest(lost)))
}

func TestARetryOfPausedWorkBeginsPaused(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	w.pause(r)
	retry := w.failAndRetry(r, vars{"retryable": true})
	w.Clock.Advance(time.Minute)
	w.expect("ExecutionDispatched")
	require.JSONEq(t, `{"status": "PAUSED", "isHalted": true}`, w.execution(retry, `status isHalted`).Raw)
	w.requireNoWork(retry)
}

func TestARetryWaitsForTheTimeThatItsBotNamed(t *testing.T) {
	w := newWorld(t)
	later := w.Clock.Now().Add(time.Hour)
	retry := w.failAndRetry(w.running(), vars{"retryable": true, "retryAt": later.In(time.FixedZone("", 3600))})
	require.Equal(t, later.UTC(), w.execution(retry, `waitingUntil`).Get("waitingUntil").Time())
	w.complete(w.running()) // it holds nothing else
}

func TestASpentQuotaHoldsAllOfABotsWorkAndThenTheQueueGoesOn(t *testing.T) {
	w := newWorld(t)
	r := w.running(vars{"maxAttempts": 1})
	w.queue(r, "One", "Two", "Three")
	earlier, reset := w.dispatched(), w.Clock.Now().Add(5*time.Hour).UTC()
	r = w.spendQuota(r, reset)
	for range 100 {
		w.admin.Do(createTask, vars{"input": vars{"botId": w.bot.ID, "title": "Due", "start": true}})
	}
	w.Clock.Advance(5*time.Hour - time.Second)
	w.settle()
	require.NotContains(t, labels(w.take(300)), "ExecutionDispatched")
	for _, held := range []*run{r, earlier} {
		w.requireNoWork(held)
		require.JSONEq(t, fmt.Sprintf(`{"attempt": 1, "waitingFor": "QUOTA", "waitingUntil": %[1]q, "bot": {"heldUntil": %[1]q}}`, reset.Format(time.RFC3339)),
			w.execution(held, `attempt waitingFor waitingUntil bot { heldUntil }`).Raw)
	}

	w.Clock.Advance(time.Second)
	require.Len(t, w.take(101), 101)
	require.Nil(t, w.execution(r, `bot { heldUntil }`).Get("bot.heldUntil").Value())
	for _, prompt := range []string{"A task", "One", "Two", "Three"} {
		r = w.latest(r)
		require.Equal(t, prompt, w.execution(r, `prompt`).Get("prompt").String())
		w.bot.Do(finish, vars{"input": vars{"executionId": r.execution, "outcome": "COMPLETED"}})
	}
	require.Contains(t, labels(w.take(0)), "PretaskQueueEmpty")
}

func TestAWrongResetCostsNeitherABusyLoopNorForever(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	for _, wait := range []time.Duration{5 * time.Second, 10 * time.Second, 20 * time.Second} {
		r = w.spendQuota(r, time.Time{})
		require.Equal(t, w.Clock.Now().Add(wait).UTC(), w.execution(r, `waitingUntil`).Get("waitingUntil").Time())
		w.claimRetry(r)
	}
	r = w.spendQuota(r, time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC))
	require.Equal(t, w.Clock.Now().Add(8*24*time.Hour).UTC(), w.execution(r, `waitingUntil`).Get("waitingUntil").Time())
}

func TestARetryKeepsItsDirectoryWhileItWaits(t *testing.T) {
	w := newWorld(t)
	laptop := w.runner("laptop", "site")
	failed, other := w.onRunner(laptop, w.dispatched()), w.dispatched()
	retry := w.failAndRetry(failed, vars{"retryable": true})
	require.Equal(t, "PROJECT", w.execution(other, `waitingFor`).Get("waitingFor").String())
	require.Nil(t, w.bot.Do(claim, vars{"input": vars{"runnerId": laptop}}).Get("claimExecution.execution").Value())

	w.Clock.Advance(6 * time.Second)
	w.expect("ExecutionDispatched")
	require.Equal(t, retry.execution, w.bot.Do(claim, vars{"input": vars{"runnerId": laptop}}).Get("claimExecution.execution.id").String())
	w.expect("ExecutionClaimed")
}

func TestAMessageThatIsCarriedOverToARetryIsStoredOnce(t *testing.T) {
	w := newWorld(t)
	const report = `mutation($id: ID!) { reportMessages(executionId: $id, messages: [{body: "Once", idempotencyKey: "k"}]) { execution { id } } }`
	first := w.running()
	first.agent.Do(report, vars{"id": first.execution})
	w.expect("MessageAdded")
	second := w.claimRetry(w.failAndRetry(first, vars{"retryable": true}))
	w.unchanged(func() { second.agent.Do(report, vars{"id": second.execution}) })
}

func TestReleasingAHoldStartsItsWorkAtOnce(t *testing.T) {
	w := newWorld(t)
	first, second := w.running(), w.running()
	first = w.spendQuota(first, w.Clock.Now().Add(48*time.Hour))
	second = w.spendQuota(second, w.Clock.Now().Add(time.Hour))
	require.Equal(t, w.Clock.Now().Add(48*time.Hour).UTC(), w.execution(second, `waitingUntil`).Get("waitingUntil").Time())

	require.Nil(t, w.admin.Do(releaseHold, vars{"id": w.bot.ID}).Get("releaseBotHold.bot.heldUntil").Value())
	w.expect("ExecutionDispatched", "ExecutionDispatched")
	require.Equal(t, first.execution, w.bot.Do(claim, vars{"input": vars{}}).Get("claimExecution.execution.id").String())
	w.expect("ExecutionClaimed")
}
