package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

const (
	reportSession = `mutation($input: ReportSessionInput!) { reportSession(input: $input) { session { id } } }`
	release       = `mutation($id: ID!) { releaseSession(id: $id) { session { id } } }`
	deleteSession = `mutation($id: ID!) { deleteSession(id: $id) { id } }`
)

func TestAnOpenedSessionWaitsForItsFirstTurnAndThenGetsATask(t *testing.T) {
	w := newWorld(t)
	r := w.open(vars{"project": "site", "autoExecute": true})
	w.queue(r, "Fix the header\nIt overlaps.", "Then the footer")
	require.JSONEq(t, `{"task": null, "currentExecution": null, "title": null}`, w.session(r, `task { id } currentExecution { id } title`).Raw)

	for range 2 {
		w.admin.Do(runNext, vars{"id": r.session, "key": "k"})
	}
	w.expect(firstPretaskStarted...)
	require.JSONEq(t, `{"title": "Fix the header", "task": {"title": "Fix the header", "project": "site", "status": "IN_PROGRESS"}}`,
		w.session(r, `title task { title project status }`).Raw)
	require.Equal(t, r.session, w.admin.Do(`{ sessions(filter: {search: "HEADER"}) { nodes { id } } }`).Get("sessions.nodes.0.id").String())
	require.Contains(t, w.admin.Try(deleteSession, vars{"id": r.session}).Refused("CONFLICT", ""), w.latest(r).task)
}

func TestRacingFirstPromptsGiveASessionOneTask(t *testing.T) {
	w := newWorld(t)
	r := w.open()
	codes, _ := race(8, func(i int) *apptest.Reply {
		return w.admin.Try(sendPrompt, vars{"id": r.session, "content": fmt.Sprint("Prompt ", i)})
	})
	require.Equal(t, map[string]int{"": 8}, codes)
	require.Len(t, w.take(12), 12) // the task, its execution and seven messages
	require.JSONEq(t, `{"totalCount": 1, "nodes": [{"executions": {"nodes": [{"trigger": "PROMPT", "messages": {"totalCount": 7}}]}}]}`,
		w.admin.Do(`{ tasks { totalCount nodes { executions { nodes { trigger messages { totalCount } } } } } }`).Get("tasks").Raw)
}

func TestOpeningAConversationGivesOneSession(t *testing.T) {
	w := newWorld(t)
	input := vars{"botId": w.bot.ID, "externalId": "conversation-1", "project": "site"}
	codes, _ := race(6, func(int) *apptest.Reply { return w.admin.Try(openSession, vars{"input": input}) })
	require.Equal(t, map[string]int{"": 6}, codes)
	opened := &run{session: w.expect("SessionUpdated")[0].Get("sessionId").String()}
	require.JSONEq(t, `{"autoExecute": false, "externalId": "conversation-1"}`, w.session(opened, `autoExecute externalId`).Raw)
	w.admin.Try(openSession, vars{"input": with(input, vars{"project": "other"})}).Refused("CONFLICT", "project")
	w.admin.Try(openSession, vars{"input": with(input, vars{"worktree": true})}).Refused("CONFLICT", "worktree")
	w.admin.Try(openSession, vars{"input": with(input, vars{"botId": w.admin.NewBot("other").ID})}).Refused("CONFLICT", "botId")

	r := w.running()
	r.agent.Try(reportSession, vars{"input": vars{"executionId": r.execution, "externalId": "conversation-1"}}).Refused("INVALID_INPUT", "externalId")
	for range 2 {
		r.agent.Do(reportSession, vars{"input": vars{"executionId": r.execution, "externalId": "conversation-2"}})
	}
	w.expect("SessionUpdated")
	require.Equal(t, r.session, w.admin.Do(openSession, vars{"input": vars{"botId": w.bot.ID, "externalId": "conversation-2"}}).Get("openSession.session.id").String())
	require.Equal(t, []string{r.session}, texts(w.admin.Do(`{ sessions(filter: {externalId: "conversation-2"}) { nodes { id } } }`).Get("sessions.nodes.#.id")))

	w.queue(opened, "Goes with it")
	w.admin.Do(deleteSession, vars{"id": opened.session})
	w.expect("SessionDeleted")
}

func TestASessionStaysWithItsRunnerUntilItIsReleased(t *testing.T) {
	w := newWorld(t)
	w.instruct("Be brief.")
	first := w.onRunner(w.runner("laptop", "site"), w.dispatched())
	first.agent.Do(reportSession, vars{"input": vars{"executionId": first.execution, "externalId": "conversation"}})
	w.expect("SessionUpdated")
	w.admin.Try(release, vars{"id": first.session}).Refused("CONFLICT", "")
	w.queue(first, "Next")
	w.end(first, "COMPLETED", nextPretaskStarted...)

	w.Clock.Advance(10 * time.Minute)
	require.Equal(t, "RUNNER", w.expect("ExecutionStalled")[0].Get("reason").String())
	desktop, next := w.runner("desktop", "site"), w.latest(first)
	require.JSONEq(t, `{"waitingFor": "RUNNER", "prompt": "Next"}`, w.execution(next, `waitingFor prompt`).Raw)
	for _, other := range []vars{{}, {"runnerId": desktop}} {
		require.Nil(t, w.bot.Do(claim, vars{"input": other}).Get("claimExecution.execution").Value())
		w.bot.Try(claim, vars{"input": with(other, vars{"executionId": next.execution})}).Refused("CONFLICT", "runnerId")
	}

	w.admin.Do(release, vars{"id": first.session})
	w.expect("SessionUpdated", "ExecutionDispatched")
	w.onRunner(desktop, next)
	first.agent.Do(reportSession, vars{"input": vars{"executionId": first.execution, "externalId": "stale"}})
	require.JSONEq(t, fmt.Sprintf(`{"runner": {"id": %q}, "externalId": null, "currentExecution": {"prompt": "Be brief.\n\nNext"}}`, desktop),
		w.session(next, `runner { id } externalId currentExecution { prompt }`).Raw)
}

func TestWorktreesRunBesideEachOtherAndTheirProject(t *testing.T) {
	w := newWorld(t)
	laptop := w.runner("laptop", "site")
	w.onRunner(laptop, w.dispatched(vars{"project": "site", "worktree": true}))
	w.onRunner(laptop, w.dispatched(vars{"project": "site"}))
	inPlace, inWorktree := w.dispatched(vars{"project": "site"}), w.dispatched(vars{"project": "site", "worktree": true})
	require.Equal(t, "PROJECT", w.execution(inPlace, `waitingFor`).Get("waitingFor").String())

	nothingFree := vars{"runnerId": laptop, "projects": []string{}}
	require.Nil(t, w.bot.Do(claim, vars{"input": nothingFree}).Get("claimExecution.execution").Value())
	claimed := w.bot.Do(claim, vars{"input": with(nothingFree, vars{"worktreeProjects": []string{"site"}})})
	require.Equal(t, inWorktree.execution, claimed.Get("claimExecution.execution.id").String())
	w.expect("ExecutionClaimed", "SubtaskStarted", "SessionUpdated")
}

func TestASecretSeesOnlyItsOwnPromptsOfASession(t *testing.T) {
	w := newWorld(t)
	r := w.onPretask("Mine", "Not yet")
	w.checkpoint(r, "b", adding("a.txt", "one"), "SESSION")
	require.JSONEq(t, `[{"diff": null, "pretasks": [{"content": "Mine"}], "nextPretask": null, "subtasks": {"nodes": [{"prompt": "Mine"}]}}]`,
		r.agent.Do(`{ sessions { nodes { diff { patch } pretasks { content } nextPretask { id } subtasks { nodes { prompt } } } } }`).Get("sessions.nodes").Raw)
}
