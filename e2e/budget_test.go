package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var budgetAsked = []string{"TokenUsageUpdated", "InterventionRequested", "TaskStatusChanged:PENDING_ACTION"}

// spend reports an execution's total, and returns the id of the question that it raised, if any.
func (w *world) spend(r *run, tokens int, events ...string) (questionID string) {
	w.t.Helper()
	r.agent.Do(`mutation($id: ID!, $n: Long!) { reportUsage(executionId: $id, usage: {outputTokens: $n, cacheReadTokens: 9999}) { execution { id } } }`,
		vars{"id": r.execution, "n": tokens})
	if len(events) == 0 {
		w.expect("TokenUsageUpdated")
		return ""
	}
	return w.expect(events...)[1].Get("interventionId").String()
}

func TestPassingABudgetHaltsTheAgentUntilAPersonDecides(t *testing.T) {
	w := newWorld(t)
	r := w.running(vars{"tokenBudget": 1000})
	w.queue(r, "Next")
	w.spend(r, 600)
	w.end(r, "COMPLETED", nextPretaskStarted...)
	r = w.claim(w.bot, w.latest(r))
	w.spend(r, 400)

	question := w.spend(r, 401, budgetAsked...)
	w.spend(r, 500)
	require.JSONEq(t, `{"isHalted": true, "interventions": {"nodes": [{"kind": "BUDGET", "details": {"tokenUsage": 1001, "tokenBudget": 1000},
		"actions": [{"value": "continue"}, {"value": "stop"}]}]}}`,
		w.execution(r, `isHalted interventions { nodes { kind details actions { value } } }`).Raw)
	r.agent.Try(`mutation($id: ID!) { withdrawIntervention(id: $id) { intervention { id } } }`, vars{"id": question}).Refused("FORBIDDEN", "")
	r.agent.Try(ask, vars{"input": vars{"executionId": r.execution, "kind": "BUDGET", "prompt": "More?"}}).Refused("INVALID_INPUT", "kind")

	w.admin.Do(answer, vars{"id": question, "input": vars{"action": "continue"}})
	w.expect("InterventionResolved", "TaskStatusChanged:IN_PROGRESS")
	require.False(t, w.execution(r, `isHalted`).Get("isHalted").Bool())
	w.spend(r, 1500)

	w.admin.Do(answer, vars{"id": w.spend(r, 1501, budgetAsked...), "input": vars{"action": "stop"}})
	w.expect("InterventionResolved", "ExecutionFinished:STOPPED", "PretaskFailed:STOPPED", "SessionUpdated", "TaskStatusChanged:STOPPED")
	w.spend(r, 5000) // a report after the end raises no question
}

func TestPassingABudgetAtTheFinishHoldsTheQueueUntilAPersonGoesOn(t *testing.T) {
	t.Parallel()
	for name, goOn := range map[string]func(*world, *run){
		"runNextPretask": func(w *world, r *run) { w.admin.Do(runNext, vars{"id": r.session}); w.expect(pretaskResumed...) },
		"autoExecute": func(w *world, r *run) {
			w.admin.Do(autoExecute, vars{"id": r.session, "on": true})
			w.expect(pretaskResumed...)
		},
		"sendPrompt": func(w *world, r *run) {
			w.admin.Do(sendPrompt, vars{"id": r.session, "content": "Typed"})
			w.expect(started...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			r := w.running(vars{"tokenBudget": 100})
			w.queue(r, "Next")
			w.spend(r, 250, budgetAsked...)
			r.agent.Do(finish, vars{"input": vars{"executionId": r.execution, "outcome": "COMPLETED"}})
			w.expect("InterventionExpired", "ExecutionFinished:COMPLETED", "QueueHeld", "SessionUpdated", "TaskStatusChanged:COMPLETED")
			require.Equal(t, "BUDGET", w.session(r, `holdReason`).Get("holdReason").String())

			goOn(w, r)
			r = w.claim(w.bot, w.latest(r))
			w.spend(r, 100)
			w.spend(r, 101, budgetAsked...)
		})
	}
}

func TestAnAgentThatCannotHaltForItsBudgetStillTimesOut(t *testing.T) {
	w := newWorld(t)
	r := w.running(vars{"tokenBudget": 100, "timeoutSeconds": 60})
	w.spend(r, 101, budgetAsked...)
	for range 2 {
		r.agent.Do(`mutation($id: ID!) { declinePause(executionId: $id, reason: "No way") { execution { id } } }`, vars{"id": r.execution})
	}
	w.expect("MessageAdded")
	w.Clock.Advance(time.Minute)
	w.expect("InterventionExpired", "ExecutionFinished:TIMEOUT", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged:TIMEOUT", "TaskFailed")
}

func TestAFailureIsNoWayPastABudget(t *testing.T) {
	w := newWorld(t)
	r := w.running(vars{"tokenBudget": 100})
	r.agent.Do(steps, vars{"id": r.execution, "steps": []vars{{"orderIndex": 0, "tokenUsage": 101}}})
	w.expect(append([]string{"StepUpdated"}, budgetAsked...)...)
	r.agent.Do(finish, failing(r.execution, vars{"retryable": true}))
	w.expect("InterventionExpired", "ExecutionFinished:FAILED", "ExecutionCreated", "InterventionRequested")
	require.JSONEq(t, `{"status": "PENDING_ACTION", "isHalted": true}`, w.execution(w.latest(r), `status isHalted`).Raw)
}

func TestABudgetAndItsAttemptsAreChecked(t *testing.T) {
	w := newWorld(t)
	r := w.upcoming(vars{"tokenBudget": 5})
	for _, field := range []string{"tokenBudget", "maxAttempts"} {
		w.admin.Try(createTask, vars{"input": vars{"botId": w.bot.ID, "title": "t", field: 0}}).Refused("INVALID_INPUT", field)
		w.admin.Try(updateTask, vars{"id": r.task, "input": vars{field: -1}}).Refused("INVALID_INPUT", field)
	}
	require.JSONEq(t, `{"tokenBudget": 5, "maxAttempts": 3}`, w.task(r, `tokenBudget maxAttempts`).Raw)
	w.admin.Do(updateTask, vars{"id": r.task, "input": vars{"tokenBudget": nil, "maxAttempts": 1}})
	w.expect("TaskUpdated")
	require.JSONEq(t, `{"tokenBudget": null, "maxAttempts": 1}`, w.task(r, `tokenBudget maxAttempts`).Raw)
}
