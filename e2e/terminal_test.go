package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	startTurn = `mutation($input: StartTerminalTurnInput!) { startTerminalTurn(input: $input) { subtask { session { id } } } }`
	endTurn   = `mutation($id: ID!, $turn: ID!, $next: Boolean, $key: String) {
		endTerminalTurn(sessionId: $id, subtaskId: $turn, takeNext: $next, idempotencyKey: $key) { subtask { prompt } } }`
	leave = `mutation($id: ID!) { leaveTerminal(sessionId: $id) { session { id } } }`
)

var inTerminal = []string{"SessionUpdated", "SubtaskStarted", "SessionUpdated"}

// typeInTerminal records a typed prompt, sending the call twice as if the reply were lost.
func (w *world) typeInTerminal(externalID, prompt string, events ...string) *run {
	w.t.Helper()
	input := vars{"input": vars{"externalId": externalID, "prompt": prompt, "idempotencyKey": prompt}}
	w.admin.Do(startTurn, input)
	r := &run{session: w.admin.Do(startTurn, input).Get("startTerminalTurn.subtask.session.id").String()}
	w.expect(events...)
	return r
}

func (w *world) lastTurn(r *run) string {
	w.t.Helper()
	return w.session(r, `subtasks { nodes { id } }`).Get("subtasks.nodes.@reverse.0.id").String()
}

// endTurn returns the prompt that the terminal is given next, if any.
func (w *world) endTurn(r *run, key string, events ...string) string {
	w.t.Helper()
	ended := vars{"id": r.session, "turn": w.lastTurn(r), "key": key}
	first, again := w.admin.Do(endTurn, ended), w.admin.Do(endTurn, ended)
	require.Equal(w.t, first.Raw, again.Raw)
	w.expect(events...)
	return first.Get("endTerminalTurn.subtask.prompt").String()
}

func TestATerminalTakesAPretaskAtEachTurnsEnd(t *testing.T) {
	w := newWorld(t)
	r := w.typeInTerminal("conversation", "Typed", inTerminal...)
	w.queue(r, "One", "Two")
	typed := w.lastTurn(r)
	require.Nil(t, w.admin.Do(endTurn, vars{"id": r.session, "turn": typed, "next": false}).Get("endTerminalTurn.subtask").Value())

	require.Equal(t, "One", w.endTurn(r, "1", "PretaskStarted", "SubtaskStarted"))
	w.admin.Try(endTurn, vars{"id": r.session, "turn": typed}).Refused("CONFLICT", "subtaskId")
	require.Equal(t, "Two", w.endTurn(r, "2", "PretaskCompleted", "PretaskStarted", "SubtaskStarted"))
	require.Empty(t, w.endTurn(r, "3", "PretaskCompleted", "PretaskQueueEmpty"))
	require.JSONEq(t, `{"source": "CLAUDE_CODE", "title": "Typed", "isInTerminal": true, "task": null,
		"subtasks": {"nodes": [{"prompt": "Typed"}, {"prompt": "One"}, {"prompt": "Two"}]}}`,
		w.session(r, `source title isInTerminal task { id } subtasks { nodes { prompt } }`).Raw)

	w.importPrompt(r, 1, "One", vars{"usage": vars{"inputTokens": 3}}, "SubtaskUpdated")
	w.admin.Try(importSession, vars{"input": vars{"source": "CLAUDE_CODE", "externalId": "conversation"}}).Refused("CONFLICT", "")
}

func TestAPretaskWhoseTurnNeverEndedWaitsForAPerson(t *testing.T) {
	w := newWorld(t)
	r := w.typeInTerminal("conversation", "Typed", inTerminal...)
	one := w.queue(r, "One", "Two")[0]
	w.endTurn(r, "1", "PretaskStarted", "SubtaskStarted")
	w.admin.Try(dropPretask, vars{"id": one}).Refused("CONFLICT", "")

	w.typeInTerminal("conversation", "No, wait", "PretaskFailed:STOPPED", "SubtaskStarted", "SessionUpdated")
	require.Empty(t, w.endTurn(r, "2"))
	require.Equal(t, "INTERRUPTED", w.session(r, `holdReason`).Get("holdReason").String())
	w.admin.Do(runNext, vars{"id": r.session})
	require.Equal(t, "One", w.endTurn(r, "3", "SessionUpdated", "PretaskStarted", "SubtaskStarted"))

	w.admin.Do(skipPretask, vars{"id": one})
	require.Equal(t, "Two", w.endTurn(r, "4", "PretaskCompleted", "PretaskStarted", "SubtaskStarted"))
	w.admin.Do(leave, vars{"id": r.session})
	w.expect("PretaskFailed:STOPPED", "SessionUpdated")
	require.Equal(t, []string{"Two"}, w.waiting(r))
}

func TestATerminalAndARunnerNeverDriveASessionAtOnce(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	r.agent.Do(reportSession, vars{"input": vars{"executionId": r.execution, "externalId": "conversation"}})
	w.expect("SessionUpdated")
	require.Contains(t, w.admin.Try(startTurn, vars{"input": vars{"externalId": "conversation", "prompt": "Me too"}}).Refused("CONFLICT", ""), r.task)
	w.complete(r)

	require.Equal(t, r.session, w.typeInTerminal("conversation", "My turn", "SubtaskStarted", "SessionUpdated").session)
	w.queue(r, "Later")
	require.Contains(t, w.admin.Try(sendPrompt, vars{"id": r.session, "content": "Now"}).Refused("CONFLICT", ""), "terminal")

	w.admin.Do(release, vars{"id": r.session})
	w.expect(pretaskResumed...)
	require.JSONEq(t, `{"isInTerminal": false, "externalId": "conversation"}`, w.session(r, `isInTerminal externalId`).Raw)
	w.admin.Try(endTurn, vars{"id": r.session, "turn": w.lastTurn(r)}).Refused("CONFLICT", "")
}
