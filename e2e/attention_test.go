package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

const reportStall = `mutation($input: ReportStallInput!) { reportStall(input: $input) { execution { id } } }`

func (w *world) attention() []gjson.Result {
	w.t.Helper()
	return w.admin.Do(`{ report { attention { kind message count until task { id } bot { id } execution { result } } } }`).Get("report.attention").Array()
}

func (w *world) botSays(r *run, body string) {
	w.t.Helper()
	r.agent.Do(`mutation($id: ID!, $body: String!) { reportMessages(executionId: $id, messages: [{body: $body}]) { execution { id } } }`,
		vars{"id": r.execution, "body": body})
	w.expect("MessageAdded")
}

// fixedByChangingTests returns the run of a prompt whose fix edited a test.
func (w *world) fixedByChangingTests() *run {
	w.t.Helper()
	r := w.running()
	w.check(r, "FAILED")
	fix := w.claim(w.bot, w.completeInto(r, followedUp...))
	w.check(fix, "PASSED", vars{"changedTests": []string{"a_test.go"}})
	w.complete(fix)
	return r
}

// heldByChecks returns the run of a prompt whose checks failed, with one prompt waiting behind it.
func (w *world) heldByChecks() *run {
	w.t.Helper()
	r := w.running(vars{"fixAttempts": 0})
	w.queue(r, "Next")
	w.check(r, "FAILED")
	return w.completeInto(r, heldByChecks...)
}

func TestEachKindOfAttentionAppearsAndGoes(t *testing.T) {
	t.Parallel()
	skip := func(w *world, r *run) func() {
		return func() { w.admin.Do(skipPrompt, vars{"id": r.session}); w.skipTo("ExecutionDispatched") }
	}
	aDayLater := func(w *world) func() { return func() { w.Clock.Advance(24*time.Hour + time.Second) } }
	for kind, c := range map[string]struct {
		message string
		cause   func(*world) (r *run, end func())
	}{
		"QUESTION": {"Go on?", func(w *world) (*run, func()) {
			r := w.running(vars{"unansweredSeconds": 900})
			w.ask(r)
			return r, func() {
				w.Clock.Advance(15 * time.Minute)
				require.Contains(w.t, w.expect("InterventionExpired", "TaskStatusChanged:IN_PROGRESS")[0].Get("response.message").Str, "Go on without")
			}
		}},
		"CHECKS_FAILED": {`the check "test" failed (1 prompt waiting)`, func(w *world) (*run, func()) {
			r := w.heldByChecks()
			w.admin.Do(sendPrompt, vars{"id": r.session, "content": "Why?"}) // which fixes nothing, and so hides nothing
			w.expect(started...)
			w.end(w.claim(w.bot, w.latest(r)), "COMPLETED", "TaskStatusChanged:FAILED")
			return r, skip(w, r)
		}},
		"QUEUE_HELD": {"the agent failed and gave no reason (1 prompt waiting)", func(w *world) (*run, func()) {
			r := w.withPrompts("A", "B")
			w.failAhead(r)
			return r, skip(w, r)
		}},
		"NOBODY_THERE": {"Check that the bot is running", func(w *world) (*run, func()) {
			r := w.dispatched()
			w.dispatched()
			require.Empty(w.t, w.attention())
			w.Clock.Advance(5 * time.Minute)
			w.expect("ExecutionStalled", "ExecutionStalled")
			require.EqualValues(w.t, 2, w.attention()[0].Get("count").Int())
			return r, func() { w.claim(w.bot, r) }
		}},
		"QUOTA": {"quota has run out", func(w *world) (*run, func()) {
			r := w.spendQuota(w.running(), w.Clock.Now().Add(time.Hour))
			require.Equal(w.t, w.Clock.Now().Add(time.Hour).UTC(), w.attention()[0].Get("until").Time())
			return r, func() { w.admin.Do(releaseHold, vars{"id": w.bot.ID}); w.expect("ExecutionDispatched") }
		}},
		"DAILY_CAP": {"daily cap has been reached", func(w *world) (*run, func()) {
			spender, r := w.running(), w.dispatched()
			w.spend(spender, 10)
			w.setCap(vars{"maxTokens": 10})
			return r, func() { w.setCap(vars{}) }
		}},
		"SILENT": {"said and done nothing", func(w *world) (*run, func()) {
			r := w.running()
			r.agent.Do(reportStall, vars{"input": vars{"executionId": r.execution, "kind": "SILENCE"}})
			w.expect("ExecutionStalled")
			return r, func() { w.botSays(r, "Still here") }
		}},
		"ALREADY_FAILING": {"still is", func(w *world) (*run, func()) {
			r := w.running()
			tryCheck(r, vars{"status": "FAILED", "wasFailing": true}).OK()
			w.expect("CheckUpdated")
			w.complete(r)
			return r, aDayLater(w)
		}},
		"TESTS_CHANGED": {"a_test.go", func(w *world) (*run, func()) { return w.fixedByChangingTests(), aDayLater(w) }},
		"UNDONE":        {"was undone", func(w *world) (*run, func()) { return w.rolledBack(), aDayLater(w) }},
		"RUN_SKIPPED": {"was skipped", func(w *world) (*run, func()) {
			r := w.running(vars{"schedule": vars{"cron": "@hourly"}})
			w.reachSlot(r)
			w.expect("RunSkipped")
			w.complete(r)
			return r, func() { w.reachSlot(r); w.expect(started...) }
		}},
	} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t)
			r, end := c.cause(w)
			items := w.attention()
			require.Len(t, items, 1)
			require.Equal(t, []string{kind, r.task, w.bot.ID}, texts(items[0].Get("[kind,task.id,bot.id]")))
			require.Contains(t, items[0].Get("message").Str, c.message)
			end()
			require.Empty(t, w.attention())
		})
	}
}

func TestTheReportSumsUpItsPeriodAndListsTheMostUrgentFirst(t *testing.T) {
	w := newWorld(t)
	before := w.running()
	w.spend(before, 999)
	w.complete(before)
	w.Clock.Advance(25 * time.Hour)

	w.rolledBack()
	w.fixedByChangingTests()
	w.fail(w.running())
	w.heldByChecks()
	w.stop(w.running())
	w.complete(w.running())
	for _, check := range []vars{{"status": "PASSED"}, {"status": "FAILED", "wasFailing": true}} {
		r := w.running()
		tryCheck(r, check).OK()
		r.agent.Do(reportCost, vars{"id": r.execution, "usd": 0.1})
		w.expect("CheckUpdated", "TokenUsageUpdated")
		w.complete(r)
	}
	looping := w.running()
	looping.agent.Do(reportStall, vars{"input": vars{"executionId": looping.execution, "kind": "LOOP"}})
	w.expect("InterventionRequested", "TaskStatusChanged:PENDING_ACTION")

	report := w.admin.Do(`{ report { attention { kind } prompts { nodes { execution { result } } } totals {
		prompts running passed unchecked alreadyFailing fixed undone failed stopped tokenUsage usage { costUsd } unpricedExecutions } } }`).Get("report")
	require.Equal(t, []string{"QUESTION", "CHECKS_FAILED", "QUEUE_HELD", "ALREADY_FAILING", "TESTS_CHANGED", "UNDONE"}, texts(report.Get("attention.#.kind")))
	require.Equal(t, []string{"UNDONE", "FIXED", "FAILED", "CHECKS_FAILED", "STOPPED", "UNCHECKED", "PASSED", "ALREADY_FAILING", "RUNNING"},
		texts(report.Get("prompts.nodes.#.execution.result")))
	require.JSONEq(t, `{"prompts": 9, "running": 1, "passed": 1, "unchecked": 1, "alreadyFailing": 1, "fixed": 1, "undone": 1, "failed": 2, "stopped": 1,
		"tokenUsage": 20, "usage": {"costUsd": 0.2}, "unpricedExecutions": 9}`, report.Get("totals").Raw)
	require.JSONEq(t, `{"report": {"totals": {"prompts": 10, "tokenUsage": 1019}}}`,
		w.admin.Do(`{ report(since: "2000-01-01T00:00:00Z") { totals { prompts tokenUsage } } }`).Raw)
}

func TestAPromptsReplyIsItsSummaryOrElseTheAgentsLastText(t *testing.T) {
	w := newWorld(t)
	r := w.running(vars{"maxCostUsd": 1})
	w.queue(r, "Say nothing")
	w.botSays(r, "Looking")
	w.botSays(r, "Found it")
	r.agent.Do(acknowledge, vars{"id": w.write(r, "And now?")})
	w.expect("SubtaskStarted")
	w.botSays(r, "Nearly done")
	r.agent.Do(finish, vars{"input": vars{"executionId": r.execution, "outcome": "COMPLETED", "summary": "Done"}})
	w.expect(append([]string{"MessageAdded", "ExecutionFinished:COMPLETED"}, nextPretaskStarted...)...)
	// The server's note that no cost was reported is no reply.
	w.completeInto(w.claim(w.bot, w.latest(r)), append([]string{"MessageAdded", "ExecutionFinished:COMPLETED"}, lastCompleted...)...)
	require.JSONEq(t, `[{"reply": "Found it"}, {"reply": "Done"}, {"reply": null}]`, w.session(r, `subtasks { nodes { reply } }`).Get("subtasks.nodes").Raw)
}
