package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

func (w *world) limitBot(maxConcurrency int) {
	w.t.Helper()
	w.admin.Do(`mutation($id: ID!, $n: Int) { updateBot(id: $id, input: {maxConcurrency: $n}) { bot { id } } }`, vars{"id": w.bot.ID, "n": maxConcurrency})
}

// claimNext returns the id of the execution that the bot gets, or "". It expects no events.
func (w *world) claimNext(input vars) string {
	w.t.Helper()
	return w.bot.Do(claim, vars{"input": input}).Get("claimExecution.execution.id").String()
}

func (w *world) waitingFor(r *run) string {
	w.t.Helper()
	return w.execution(r, `waitingFor`).Get("waitingFor").String()
}

func TestRacingClaimsTakeEachExecutionOnceOldestFirstWithinTheLimit(t *testing.T) {
	w := newWorld(t)
	w.limitBot(3)
	var want []string
	for range 5 {
		want = append(want, w.dispatched().execution)
	}
	require.Equal(t, want, texts(w.bot.Do(`{ pendingExecutions { id } }`).Get("pendingExecutions.#.id")))

	second := w.Another().As(w.bot.Token)
	_, replies := race(12, func(i int) *apptest.Reply {
		return []*apptest.Client{w.bot, second}[i%2].Try(claim, vars{"input": vars{}})
	})
	var got []string
	for _, reply := range replies {
		if claimed := reply.OK().Get("claimExecution"); claimed.Get("secret").String() != "" {
			got = append(got, claimed.Get("execution.id").String())
		}
	}
	require.ElementsMatch(t, want[:3], got)
	w.expect("ExecutionClaimed", "SubtaskStarted", "ExecutionClaimed", "SubtaskStarted", "ExecutionClaimed", "SubtaskStarted")
	require.Equal(t, want[3:], texts(w.bot.Do(`{ pendingExecutions { id } }`).Get("pendingExecutions.#.id")))
}

func TestANamedClaimIsExclusive(t *testing.T) {
	w := newWorld(t)
	r := w.dispatched()
	codes, _ := race(6, func(int) *apptest.Reply { return w.bot.Try(claim, vars{"input": vars{"executionId": r.execution}}) })
	require.Equal(t, map[string]int{"": 1, "CONFLICT": 5}, codes)
	w.expect("ExecutionClaimed", "SubtaskStarted")
}

func TestARepeatedClaimGivesTheSameAndAnEmptyOneIsForgotten(t *testing.T) {
	w := newWorld(t)
	keyed := vars{"input": vars{"idempotencyKey": "k"}}
	require.JSONEq(t, `{"secret": null, "checkKey": null, "execution": null}`, w.bot.Do(claim, keyed).Get("claimExecution").Raw)

	r, next := w.dispatched(), w.dispatched()
	_, replies := race(5, func(int) *apptest.Reply { return w.bot.Try(claim, keyed) })
	w.expect("ExecutionClaimed", "SubtaskStarted")
	require.Equal(t, r.execution, replies[0].OK().Get("claimExecution.execution.id").String())
	w.stop(r)
	for _, reply := range append(replies, w.bot.Try(claim, keyed)) {
		require.Equal(t, replies[0].Body, reply.Body)
	}

	w.admin.Do(`mutation($id: ID!) { deleteTask(id: $id) { id } }`, vars{"id": r.task})
	require.Equal(t, next.execution, w.claimNext(vars{"idempotencyKey": "k"}), "a key must not be stuck on a deleted execution")
	w.expect("SessionDeleted", "TaskDeleted", "ExecutionClaimed", "SubtaskStarted")
}

func TestAFirstReportClaimsUnderTheSameChecks(t *testing.T) {
	w := newWorld(t)
	w.limitBot(1)
	first, second, paused := w.dispatched(), w.dispatched(), w.dispatched()
	w.pause(paused)
	report := func(r *run) *apptest.Reply {
		return w.bot.Try(steps, vars{"id": r.execution, "steps": []vars{{"orderIndex": 0}}})
	}

	w.unchanged(func() {
		require.Contains(t, report(paused).Refused("CONFLICT", ""), "PAUSED")
		w.bot.Try(steps, vars{"id": first.execution, "steps": []vars{{"orderIndex": -1}}}).Refused("INVALID_INPUT", "steps[0].orderIndex")
	})
	report(first).OK()
	w.expect("ExecutionClaimed", "SubtaskStarted", "StepUpdated")
	require.Contains(t, report(second).Refused("CONFLICT", ""), "maxConcurrency")
}

func TestAClaimThatOvertakesItsDispatchIsDispatchedOnce(t *testing.T) {
	w := newWorld(t, apptest.WithoutWorker)
	r := runOf(w.admin.Do(createTask, vars{"input": vars{"botId": w.bot.ID, "title": "Early", "start": true}}).Get("createTask.task"))
	w.claimNext(vars{"executionId": r.execution})
	w.expect("TaskCreated", "ExecutionCreated", "TaskStatusChanged:IN_PROGRESS", "ExecutionDispatched", "ExecutionClaimed", "SubtaskStarted")

	w.Another() // its worker finds the first job, which has nothing left to do
	w.dispatched()
}

func TestOnlyWorkingExecutionsHoldASlot(t *testing.T) {
	w := newWorld(t)
	w.limitBot(1)
	paused, asking, halted, last := w.running(), w.dispatched(), w.dispatched(), w.dispatched()
	require.Equal(t, "CONCURRENCY", w.waitingFor(asking))
	require.Empty(t, w.claimNext(vars{}))

	w.pause(paused)
	require.Equal(t, "BOT", w.waitingFor(asking))
	w.ask(w.claim(w.bot, asking))
	w.stop(w.claim(w.bot, halted))
	require.Equal(t, last.execution, w.claimNext(vars{}))
	w.expect("ExecutionClaimed", "SubtaskStarted")
	require.Empty(t, w.waitingFor(last))

	w.control("resume", paused).OK() // past the limit
	w.expect("TaskStatusChanged:IN_PROGRESS")
}

func TestARunnerTakesOnlyItsProjectsAndTheRestSayWhyTheyWait(t *testing.T) {
	w := newWorld(t)
	elsewhere, unnamed, named := w.dispatched(vars{"project": "api"}), w.dispatched(), w.dispatched(vars{"project": "site"})
	offer := vars{"key": "k", "projects": []string{"site"}}
	runnerID := w.bot.Do(announce, offer).Get("announceRunner.runner.id").String()
	require.Equal(t, runnerID, w.bot.Do(announce, offer).Get("announceRunner.runner.id").String())
	require.Equal(t, []string{"PROJECT", "BOT", "BOT"}, []string{w.waitingFor(elsewhere), w.waitingFor(unnamed), w.waitingFor(named)})

	asRunner := vars{"runnerId": runnerID, "projects": []string{"site"}}
	w.bot.Try(claim, vars{"input": with(asRunner, vars{"executionId": elsewhere.execution})}).Refused("CONFLICT", "projects")
	require.Equal(t, unnamed.execution, w.claimNext(asRunner))
	require.Equal(t, unnamed.execution, w.claimNext(with(asRunner, vars{"executionId": unnamed.execution})), "the same runner may repeat")
	w.expect("ExecutionClaimed", "SubtaskStarted", "SessionUpdated")
	require.JSONEq(t, `{"project": "site", "runner": {"name": "laptop", "projects": ["site"]}}`,
		w.execution(unnamed, `session { project runner { name projects } }`).Get("session").Raw)
	require.Equal(t, "PROJECT", w.waitingFor(named), "its directory is in use")
	require.Empty(t, w.claimNext(vars{"projects": []string{}}))
	require.Empty(t, w.claimNext(vars{"runnerId": runnerID}), "a runner gets nothing that it does not offer, or is using")
	require.Empty(t, w.claimNext(asRunner))

	w.Clock.Advance(2 * time.Minute)
	require.Equal(t, "RUNNER", w.waitingFor(named))
	require.JSONEq(t, `[{"runners": []}]`, w.admin.Do(`{ bots { runners { id } } }`).Get("bots").Raw)
	w.admin.NewBot("other").Try(claim, vars{"input": asRunner}).Refused("NOT_FOUND", "runnerId")
}

func TestArchivingABotStopsItsWorkAndEndsItsTokens(t *testing.T) {
	w := newWorld(t)
	working, waiting, upcoming := w.running(), w.dispatched(), w.upcoming()
	const archive = `mutation($id: ID!) { archiveBot(id: $id) { bot { archivedAt } } }`
	require.NotEmpty(t, w.admin.Do(archive, vars{"id": w.bot.ID}).Get("archiveBot.bot.archivedAt").String())
	require.Equal(t, w.admin.ID, w.expect(slices.Repeat(stopped, 2)...)[0].Get("actor.id").String())

	w.unchanged(func() {
		w.admin.Do(archive, vars{"id": w.bot.ID})
		w.bot.Try(`{ viewer { role } }`).Refused("UNAUTHENTICATED", "")
		working.agent.Try(steps, vars{"id": working.execution, "steps": []vars{}}).Refused("CONFLICT", "")
		w.control("restart", waiting).Refused("CONFLICT", "")
		w.control("start", upcoming).Refused("CONFLICT", "")
		require.Equal(t, []string{"EDIT", "DELETE"}, texts(w.task(waiting, `allowedActions`).Get("allowedActions")))
		w.admin.Try(createTask, vars{"input": vars{"botId": w.bot.ID, "title": "More"}}).Refused("CONFLICT", "botId")
	})
	w.admin.NewBot("bot") // its name is free again
}

func TestNoStartThatRacesWithArchivingIsLeftRunning(t *testing.T) {
	w := newWorld(t)
	codes, _ := race(13, func(i int) *apptest.Reply {
		if i == 6 {
			return w.admin.Try(`mutation($id: ID!) { archiveBot(id: $id) { bot { id } } }`, vars{"id": w.bot.ID})
		}
		return w.admin.Try(createTask, vars{"input": vars{"botId": w.bot.ID, "title": "Racing", "start": true}})
	})
	require.Equal(t, 13, codes[""]+codes["CONFLICT"])
	counts := w.admin.Do(`{ taskCounts { inProgress finished } }`).Get("taskCounts")
	require.Zero(t, counts.Get("inProgress").Int())
	require.Equal(t, codes[""]-1, int(counts.Get("finished").Int()))
	tally := map[string]int{}
	for _, label := range labels(w.take(0)) {
		tally[label]++
	}
	require.Equal(t, []int{codes[""] - 1, codes[""] - 1}, []int{tally["ExecutionCreated"], tally["ExecutionFinished:STOPPED"]})
}
