package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

// askAgain asks while the execution already waits, and expects no events.
func (w *world) askAgain(r *run, input vars) *apptest.Reply {
	return r.agent.Try(ask, vars{"input": with(vars{"executionId": r.execution, "prompt": "Go on?", "actions": yesOrNo}, input)})
}

func questionID(reply *apptest.Reply) string {
	return reply.OK().Get("requestIntervention.intervention.id").String()
}

func TestAnExecutionWaitsUntilNoQuestionIsPending(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	first, second := w.ask(r), questionID(w.askAgain(r, vars{"prompt": "Which name?", "actions": nil}))
	w.expect("InterventionRequested")

	w.admin.Do(answer, vars{"id": second, "input": vars{"message": "Errand"}})
	require.JSONEq(t, `{"action": null, "message": "Errand"}`, w.expect("InterventionResolved")[0].Get("response").Raw)
	require.Equal(t, []string{first}, texts(w.admin.Do(`{ interventions { nodes { id } } }`).Get("interventions.nodes.#.id")))
	require.Contains(t, w.admin.Try(answer, vars{"id": second, "input": vars{"message": "Again"}}).Refused("CONFLICT", ""), "RESOLVED")

	w.admin.Do(answer, vars{"id": first, "input": vars{"action": "no", "message": "Not yet"}})
	w.expect("InterventionResolved", "TaskStatusChanged:IN_PROGRESS")
	require.Equal(t, []string{first, second}, texts(w.admin.Do(`query($id: ID) {
		interventions(status: RESOLVED, taskId: $id) { nodes { id } } }`, vars{"id": r.task}).Get("interventions.nodes.#.id")))
}

func TestAnAnswerMustFitItsQuestion(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	choice, open := w.ask(r), questionID(w.askAgain(r, vars{"actions": nil}))
	w.expect("InterventionRequested")
	w.unchanged(func() {
		require.Contains(t, w.admin.Try(answer, vars{"id": choice, "input": vars{"action": "Yes"}}).Refused("INVALID_INPUT", "action"), `"yes", "no"`)
		w.admin.Try(answer, vars{"id": choice, "input": vars{"message": "Sure"}}).Refused("INVALID_INPUT", "action")
		w.admin.Try(answer, vars{"id": choice, "input": vars{"action": "yes", "message": "\x00"}}).Refused("INVALID_INPUT", "message")
		w.admin.Try(answer, vars{"id": open, "input": vars{"message": " "}}).Refused("INVALID_INPUT", "message")
		w.admin.Try(answer, vars{"id": open, "input": vars{"action": "yes", "message": "Sure"}}).Refused("INVALID_INPUT", "action")

		w.askAgain(r, vars{"prompt": ""}).Refused("INVALID_INPUT", "prompt")
		w.askAgain(r, vars{"defaultAction": "maybe"}).Refused("INVALID_INPUT", "defaultAction")
		w.askAgain(r, vars{"actions": []vars{yesOrNo[0], yesOrNo[0]}}).Refused("INVALID_INPUT", "actions[1].value")
	})
}

func TestOfRacingAnswersOneWins(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	question := w.ask(r)
	codes, replies := race(6, func(i int) *apptest.Reply {
		return w.admin.Try(answer, vars{"id": question, "input": vars{"action": yesOrNo[i%2]["value"]}})
	})
	require.Equal(t, map[string]int{"": 1, "CONFLICT": 5}, codes)
	told := w.expect("InterventionResolved", "TaskStatusChanged:IN_PROGRESS")[0].Get("response.action").String()
	for i, reply := range replies {
		if reply.Code() == "" {
			require.Equal(t, yesOrNo[i%2]["value"], told)
		}
	}
}

func TestARepeatedQuestionIsAskedOnce(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	plain := w.ask(r)
	require.Equal(t, plain, questionID(w.askAgain(r, nil)))
	keyed := questionID(w.askAgain(r, vars{"idempotencyKey": "k"}))
	require.NotEqual(t, plain, keyed, "a key of its own makes it a question of its own")
	w.expect("InterventionRequested")

	w.admin.Do(answer, vars{"id": keyed, "input": vars{"action": "yes"}})
	w.expect("InterventionResolved")
	require.Equal(t, keyed, questionID(w.askAgain(r, vars{"idempotencyKey": "k"})))
}

func TestOnlyRunningOutOfTimeTakesTheDefault(t *testing.T) {
	w := newWorld(t)
	soon := vars{"defaultAction": "yes", "expiresAt": w.Clock.Now().Add(time.Hour).Format(time.RFC3339)}
	withdrawn, halted, expiring := w.running(), w.running(), w.running()
	question := w.ask(withdrawn, soon)
	w.ask(halted, soon)
	w.ask(expiring, soon)

	for range 2 {
		withdrawn.agent.Do(`mutation($id: ID!) { withdrawIntervention(id: $id) { intervention { id } } }`, vars{"id": question})
	}
	require.Nil(t, w.expect("InterventionExpired", "TaskStatusChanged:IN_PROGRESS")[0].Get("response").Value())
	w.control("stop", halted).OK()
	require.Nil(t, w.expect(append([]string{"InterventionExpired"}, stopped...)...)[0].Get("response").Value())

	w.Clock.Advance(time.Hour)
	require.Equal(t, "yes", w.expect("InterventionExpired", "TaskStatusChanged:IN_PROGRESS")[0].Get("response.action").String())
	require.JSONEq(t, `[{"status": "EXPIRED", "resolvedBy": null, "response": {"action": "yes"}}]`,
		w.execution(expiring, `interventions { nodes { status resolvedBy { id } response { action } } }`).Get("interventions.nodes").Raw)
}

func TestAnAnswerAfterTheDeadlineLosesEvenIfNoWorkerHasNoticed(t *testing.T) {
	w := newWorld(t, apptest.WithoutWorker)
	r := runOf(w.admin.Do(createTask, vars{"input": vars{"botId": w.bot.ID, "title": "A task", "start": true}}).Get("createTask.task"))
	r.agent = w.bot
	question := questionID(w.askAgain(r, vars{"defaultAction": "no", "expiresAt": w.Clock.Now().Add(time.Minute).Format(time.RFC3339)}))
	w.expect("TaskCreated", "ExecutionCreated", "TaskStatusChanged:IN_PROGRESS",
		"ExecutionDispatched", "ExecutionClaimed", "SubtaskStarted", "InterventionRequested", "TaskStatusChanged:PENDING_ACTION")
	w.Clock.Advance(time.Minute)
	require.Contains(t, w.admin.Try(answer, vars{"id": question, "input": vars{"action": "yes"}}).Refused("CONFLICT", ""), "EXPIRED")
}

func TestAQuestionThatIsLongOverdueExpiresAndHoldsUpNoOtherJob(t *testing.T) {
	w := newWorld(t)
	w.askAgain(w.running(), vars{"expiresAt": time.Time{}}).OK()
	w.expect("InterventionRequested", "TaskStatusChanged:PENDING_ACTION", "InterventionExpired", "TaskStatusChanged:IN_PROGRESS")
	w.dispatched()
}

func TestDetailsWrittenInTheQueryAreKeptExactly(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	asked := r.agent.Do(`mutation($id: ID!) { requestIntervention(input: {executionId: $id, kind: PERMISSION, prompt: "Run it?",
		details: {tool: "rm", input: {only: [], nested: [[], {}], none: null}}}) { intervention { details } } }`, vars{"id": r.execution})
	w.expect("InterventionRequested", "TaskStatusChanged:PENDING_ACTION")
	require.JSONEq(t, `{"tool": "rm", "input": {"only": [], "nested": [[], {}], "none": null}}`, asked.Get("requestIntervention.intervention.details").Raw)
}
