package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

const reportChecks = `mutation($input: ReportChecksInput!) { reportChecks(input: $input) { execution { id } } }`

var (
	// followedUp are the events of a finish whose failed checks lead to a fix or an undo.
	followedUp = []string{"ExecutionFinished:FAILED", "ChecksFailed", "ExecutionCreated", "ExecutionDispatched"}
	// heldByChecks are those of a finish after which a first prompt waits, with others behind it.
	heldByChecks = []string{"ExecutionFinished:FAILED", "ChecksFailed", "PretaskQueueChanged", "QueueHeld", "SessionUpdated", "TaskStatusChanged:FAILED", "TaskFailed"}
)

func tryCheck(r *run, check vars, input ...vars) *apptest.Reply {
	checks := []vars{with(vars{"name": "test"}, check)}
	return r.agent.Try(reportChecks, vars{"input": with(vars{"executionId": r.execution, "key": r.checkKey, "checks": checks}, input...)})
}

// check reports a new status of a run's check "test".
func (w *world) check(r *run, status string, input ...vars) {
	w.t.Helper()
	tryCheck(r, vars{"status": status, "output": "tests: " + status}, input...).OK()
	require.Equal(w.t, status, w.expect("CheckUpdated")[0].Get("checkStatus").String())
}

// completeInto finishes a run as COMPLETED, twice as if the reply were lost, expects events, and returns the session's latest run.
func (w *world) completeInto(r *run, events ...string) *run {
	w.t.Helper()
	for range 2 {
		r.agent.Do(finish, vars{"input": vars{"executionId": r.execution, "outcome": "COMPLETED"}})
	}
	w.expect(events...)
	return w.latest(r)
}

func (w *world) result(r *run) string {
	w.t.Helper()
	return w.execution(r, `result`).Get("result").String()
}

func TestABotWithoutARunnerReportsChecksThroughAFix(t *testing.T) {
	w := newWorld(t)
	prompt := w.withPrompts("Add a route", "Document it")
	w.check(prompt, "PENDING")
	w.check(prompt, "RUNNING", vars{"summary": "Added."})
	tryCheck(prompt, vars{"status": "FAILED", "command": "make test", "output": "FAIL\x00 /health", "ref": "abc", "durationMillis": 12}).OK()
	w.expect("CheckUpdated")
	fix := w.claim(w.bot, w.completeInto(prompt, followedUp...))
	require.JSONEq(t, `{"status": "FAILED", "result": "CHECKS_FAILED", "summary": "Added.", "error": {"code": "CHECKS_FAILED", "retryable": false},
		"task": {"status": "IN_PROGRESS"}, "followUps": [{"id": "`+fix.execution+`"}], "checks": [{"name": "test", "command": "make test",
		"status": "FAILED", "output": "FAIL\ufffd /health", "ref": "abc", "wasFailing": false, "isFlaky": false, "durationMillis": 12}]}`,
		w.execution(prompt, `status result summary error { code retryable } task { status } followUps { id }
			checks { name command status output ref wasFailing isFlaky durationMillis }`).Raw)
	require.JSONEq(t, `{"trigger": "FIX", "fixAttempt": 1, "continues": {"id": "`+prompt.execution+`"}, "checks": [{"status": "PENDING"}]}`,
		w.execution(fix, `trigger fixAttempt continues { id } checks { status }`).Raw)
	require.Contains(t, w.currentPrompt(fix), "    $ make test\n    FAIL")

	w.check(fix, "PASSED")
	next := w.completeInto(fix, append([]string{"ExecutionFinished:COMPLETED"}, nextPretaskStarted...)...)
	require.Equal(t, "FIXED", w.result(prompt))
	require.Equal(t, "Document it", w.currentPrompt(next))
}

func TestChecksThatKeepFailingHoldTheQueueForRetryOrSkip(t *testing.T) {
	w := newWorld(t)
	prompt := w.withPrompts("Add a route", "Document it")
	w.check(prompt, "FAILED")
	fix := w.claim(w.bot, w.completeInto(prompt, followedUp...))
	w.check(fix, "FAILED", vars{"changedNothing": true})
	w.completeInto(fix, heldByChecks...)
	require.JSONEq(t, `{"holdReason": "CHECKS", "failedPrompt": {"content": "Add a route"}}`, w.session(fix, `holdReason failedPrompt { content }`).Raw)

	// A bot without a runner gets the prompt again, and cannot say that what it broke was failing before.
	w.admin.Do(retryPrompt, vars{"id": prompt.session})
	w.expect(pretaskResumed...)
	again := w.claim(w.bot, w.latest(prompt))
	tryCheck(again, vars{"status": "ERROR", "wasFailing": true}).OK()
	w.expect("CheckUpdated")
	w.completeInto(again, append([]string{"ExecutionFinished:FAILED", "ChecksFailed"}, holding(pretaskHeld)...)...)
	require.JSONEq(t, `{"prompt": "Add a route", "isChecksOnly": false, "result": "CHECK_ERROR", "checks": [{"wasFailing": false}]}`,
		w.execution(again, `prompt isChecksOnly result checks { wasFailing }`).Raw)

	w.admin.Do(skipPrompt, vars{"id": prompt.session})
	w.expect(append([]string{"PretaskCompleted"}, pretaskResumed...)...)
	require.Equal(t, "Document it", w.currentPrompt(prompt))
	require.Equal(t, "CHECKS_FAILED", w.result(prompt))
}

// rolledBack has a runner break the checks, fail to fix them, and undo both. It returns the prompt's run.
func (w *world) rolledBack() *run {
	w.t.Helper()
	laptop := w.runner("laptop")
	prompt := w.onRunner(laptop, w.dispatched(vars{"onCheckFailure": "UNDO", "fixAttempts": 2}))
	r, toUndo := prompt, []string{}
	for _, patch := range []string{adding("a.txt", "one"), adding("b.txt", "two"), ""} {
		w.checkpoint(r, "b", patch, "SUBTASK")
		w.check(r, "FAILED", vars{"changedTests": []string{"a_test.go"}})
		if patch != "" {
			toUndo = append([]string{w.subtaskOf(r)}, toUndo...)
		}
		r = w.claimAs(laptop, w.completeInto(r, followedUp...))
	}
	reverts := func() string {
		return r.agent.Do(`query($id: ID!) { execution(id: $id) { reverts { id } } }`, vars{"id": r.execution}).Get("execution.reverts.id").String()
	}
	require.Equal(w.t, toUndo[0], reverts())
	r = w.claimAs(laptop, w.completeInto(r, "ExecutionFinished:COMPLETED", "ExecutionCreated", "ExecutionDispatched"))
	require.Equal(w.t, toUndo[1], reverts())
	w.checkpoint(r, "a", "", "SESSION")
	w.completeInto(r, "ExecutionFinished:COMPLETED", "TaskStatusChanged:FAILED", "TaskFailed")
	return prompt
}

func TestARollbackTakesBackEachFixThatChangedFilesAndThenThePrompt(t *testing.T) {
	w := newWorld(t)
	prompt := w.rolledBack()
	require.JSONEq(t, `{"result": "UNDONE", "followUps": [{"trigger": "FIX"}, {"trigger": "FIX"}, {"trigger": "REVERT"}, {"trigger": "REVERT"}],
		"session": {"holdReason": null, "failedPrompt": null}}`, w.execution(prompt, `result followUps { trigger } session { holdReason failedPrompt { id } }`).Raw)
}

func TestAnAgentCanNeitherReportItsRunnersChecksNorFinishAroundThem(t *testing.T) {
	w := newWorld(t)
	laptop := w.runner("laptop")
	earlier := w.onRunner(laptop, w.dispatched())
	w.complete(earlier)
	r := w.onRunner(laptop, w.dispatched())
	w.queue(r, "Next")
	w.check(r, "PENDING")
	w.unchanged(func() {
		for _, key := range []any{nil, r.agent.Token, earlier.checkKey} {
			tryCheck(r, vars{"status": "PASSED"}, vars{"key": key}).Refused("FORBIDDEN", "")
		}
		r.agent.Try(claim, vars{"input": vars{"executionId": r.execution, "runnerId": laptop}}).Refused("FORBIDDEN", "")
	})
	w.completeInto(r, append([]string{"CheckUpdated"}, heldByChecks...)...)
	require.Equal(t, "CHECK_ERROR", w.result(r))

	w.admin.Do(retryPrompt, vars{"id": r.session})
	w.expect(pretaskResumed...)
	recheck := w.claimAs(laptop, w.latest(r))
	require.JSONEq(t, `{"trigger": "CHECK", "isChecksOnly": true}`, w.execution(recheck, `trigger isChecksOnly`).Raw)
	w.check(recheck, "PASSED")
	w.end(recheck, "COMPLETED", append([]string{"PretaskCompleted"}, nextPretaskStarted...)...)
	require.Equal(t, "PASSED", w.result(r))
}

func TestATasksSettingsForChecksAndLimitsAreStoredAndChecked(t *testing.T) {
	w := newWorld(t)
	const fields = `checks fixAttempts onCheckFailure maxCostUsd unansweredSeconds`
	const defaults = `{"checks": null, "fixAttempts": 2, "onCheckFailure": "HOLD", "maxCostUsd": null, "unansweredSeconds": null}`
	require.JSONEq(t, defaults, w.task(w.upcoming(), fields).Raw)
	r := w.upcoming(vars{"checks": []string{}, "fixAttempts": 0, "onCheckFailure": "UNDO", "maxCostUsd": 2.5, "unansweredSeconds": 900})
	require.JSONEq(t, `{"checks": [], "fixAttempts": 0, "onCheckFailure": "UNDO", "maxCostUsd": 2.5, "unansweredSeconds": 900}`, w.task(r, fields).Raw)
	for field, bad := range (vars{"fixAttempts": 11, "onCheckFailure": "FIX", "maxCostUsd": 0, "unansweredSeconds": 0}) {
		w.admin.Try(createTask, vars{"input": vars{"botId": w.bot.ID, "title": "t", field: bad}}).Refused("INVALID_INPUT", field)
		w.admin.Try(updateTask, vars{"id": r.task, "input": vars{field: bad}}).Refused("INVALID_INPUT", field)
	}
	w.admin.Do(updateTask, vars{"id": r.task, "input": vars{"checks": []string{"lint"}}})
	require.JSONEq(t, `{"checks": ["lint"]}`, w.task(r, `checks`).Raw)
	w.admin.Do(updateTask, vars{"id": r.task, "input": vars{"checks": nil, "fixAttempts": 2, "onCheckFailure": "HOLD", "maxCostUsd": nil, "unansweredSeconds": nil}})
	w.expect("TaskUpdated", "TaskUpdated")
	require.JSONEq(t, defaults, w.task(r, fields).Raw)
}
