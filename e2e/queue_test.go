package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/testkit/apptest"
)

var (
	pretaskHeld    = []string{"PretaskFailed:FAILED", "SessionUpdated", "TaskStatusChanged:FAILED", "TaskFailed"}
	pretaskResumed = []string{"ExecutionCreated", "PretaskStarted", "SessionUpdated", "TaskStatusChanged:IN_PROGRESS", "ExecutionDispatched"}
	lastCompleted  = []string{"PretaskCompleted", "PretaskQueueEmpty", "TaskStatusChanged:COMPLETED"}
)

// onPretask returns a claimed run of the first of the prompts, with the rest waiting.
func (w *world) onPretask(prompts ...string) *run {
	w.t.Helper()
	r := w.running()
	w.queue(r, prompts...)
	w.end(r, "COMPLETED", nextPretaskStarted...)
	return w.claim(w.bot, w.latest(r))
}

func TestAQueueRunsInOneSessionWithNobodyWatching(t *testing.T) {
	w := newWorld(t)
	w.instruct("Be brief.")
	r := w.upcoming(vars{"instructions": "Zero", "initialPretasks": []string{"One", "Two"}})
	w.control("start", r).OK()
	session := w.expect("ExecutionCreated", "PretaskQueueChanged", "TaskStatusChanged:IN_PROGRESS", "ExecutionDispatched")[1].Get("sessionId")
	r.session = session.String()

	w.end(w.claim(w.bot, w.latest(r)), "COMPLETED", nextPretaskStarted...)
	require.JSONEq(t, `{"pretasks": [{"status": "RUNNING"}, {"status": "PENDING"}], "nextPretask": {"content": "Two"}}`,
		w.session(r, `pretasks { status } nextPretask { content }`).Raw)
	events := w.end(w.claim(w.bot, w.latest(r)), "COMPLETED", append([]string{"PretaskCompleted"}, nextPretaskStarted...)...)
	require.Equal(t, []string{"One", "0", "Two", "1"}, []string{
		events[1].Get("content").String(), events[1].Get("orderIndex").Raw, events[3].Get("content").String(), events[3].Get("orderIndex").Raw,
	})
	w.end(w.claim(w.bot, w.latest(r)), "COMPLETED", lastCompleted...)

	require.JSONEq(t, `{"pretasks": [], "nextPretask": null, "holdReason": null,
		"completedPretasks": {"nodes": [{"content": "One", "isCompleted": true}, {"content": "Two", "isCompleted": true}]},
		"subtasks": {"nodes": [
			{"index": 0, "isInitial": true, "prompt": "Zero", "execution": {"trigger": "MANUAL", "prompt": "Be brief.\n\nZero", "pretask": null}},
			{"index": 1, "isInitial": false, "prompt": "One", "execution": {"trigger": "PRETASK", "prompt": "One", "pretask": {"orderIndex": 0}}},
			{"index": 2, "isInitial": false, "prompt": "Two", "execution": {"trigger": "PRETASK", "prompt": "Two", "pretask": {"orderIndex": 1}}}]}}`,
		w.session(r, `pretasks { id } nextPretask { id } holdReason completedPretasks { nodes { content isCompleted } }
			subtasks { nodes { index isInitial prompt execution { trigger prompt pretask { orderIndex } } } }`).Raw)
}

func TestInitialPretasksApplyToEachNewSession(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	for range 2 {
		w.admin.Do(updateTask, vars{"id": r.task, "input": vars{"initialPretasks": []string{`It's \u0000`}}})
	}
	w.expect("TaskUpdated")
	w.admin.Try(updateTask, vars{"id": r.task, "input": vars{"initialPretasks": []string{"a", " "}}}).Refused("INVALID_INPUT", "initialPretasks[1]")
	w.complete(r)

	again := runOf(w.control("restart", r).OK().Get("done.task"))
	w.expect("ExecutionCreated", "PretaskQueueChanged", "TaskStatusChanged:IN_PROGRESS", "ExecutionDispatched")
	require.Equal(t, []string{`It's \u0000`}, w.waiting(again))
	w.admin.Do(updateTask, vars{"id": r.task, "input": vars{"initialPretasks": nil}})
	w.expect("TaskUpdated")
	require.JSONEq(t, `{"initialPretasks": []}`, w.task(r, `initialPretasks`).Raw)
}

func TestAPromptAddedASecondTooLateIsNotStranded(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	w.complete(r)
	late := vars{"input": vars{"sessionId": r.session, "content": "Late", "idempotencyKey": "k"}}
	added := w.admin.Do(addPretask, late)
	require.Equal(t, "RUNNING", added.Get("addPretask.pretask.status").String())
	w.expect("PretaskQueueChanged", "ExecutionCreated", "PretaskStarted", "TaskStatusChanged:IN_PROGRESS", "ExecutionDispatched")
	w.unchanged(func() { require.Equal(t, added.Raw, w.admin.Do(addPretask, late).Raw) })
}

func TestAnEndOtherThanCompletionPutsThePretaskBackAndHoldsTheQueue(t *testing.T) {
	t.Parallel()
	for hold, end := range map[string]func(*world, *run){
		"FAILED": func(w *world, r *run) { w.end(r, "FAILED", holding(pretaskHeld)...) },
		"STOPPED": func(w *world, r *run) {
			w.control("stop", r).OK()
			w.expect("ExecutionFinished:STOPPED", "PretaskFailed:STOPPED", "SessionUpdated", "TaskStatusChanged:STOPPED")
		},
		"TIMEOUT": func(w *world, _ *run) {
			w.Clock.Advance(24 * time.Hour)
			w.expect("ExecutionFinished:TIMEOUT", "PretaskFailed:TIMEOUT", "QueueHeld", "SessionUpdated", "TaskStatusChanged:TIMEOUT", "TaskFailed")
		},
	} {
		t.Run(hold, func(t *testing.T) {
			w := newWorld(t)
			r := w.onPretask("One", "Two")
			end(w, r)
			w.queue(r, "Three")
			require.Equal(t, hold, w.session(r, `holdReason`).Get("holdReason").String())
			require.Equal(t, []string{"One", "Two", "Three"}, w.waiting(r))

			for range 2 {
				w.admin.Do(runNext, vars{"id": r.session, "key": "k"})
			}
			w.expect(pretaskResumed...)
			require.JSONEq(t, `{"holdReason": null, "currentExecution": {"prompt": "One"}}`, w.session(r, `holdReason currentExecution { prompt }`).Raw)
		})
	}
}

func TestAFinishThatRacesAPauseHoldsTheQueue(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	w.queue(r, "One")
	w.write(r, "Unread")
	w.pause(r)
	w.end(r, "COMPLETED", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged:COMPLETED")
	require.Equal(t, "PAUSED", w.session(r, `holdReason`).Get("holdReason").String())
	require.Equal(t, []string{"Unread", "One"}, w.waiting(r))

	w.admin.Do(autoExecute, vars{"id": r.session, "on": true})
	w.expect(pretaskResumed...)
}

func TestUnreadMessagesRunNextWithTheirFiles(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	w.admin.Do(autoExecute, vars{"id": r.session, "on": false})
	w.expect("SessionUpdated")
	w.queue(r, "Queued")
	r.agent.Do(acknowledge, vars{"id": w.write(r, "Read")})
	w.expect("SubtaskStarted")
	w.admin.Upload(say, vars{"input": vars{"executionId": r.execution, "body": "See this", "attachments": []any{nil}}},
		apptest.File{Variable: "input.attachments.0", Name: "spec.txt", Content: strings.NewReader("the spec")}).OK()
	unread := w.expect("MessageAdded")[0].Get("message.id").String()
	w.write(r, "And this")

	w.end(r, "COMPLETED", append([]string{"PretaskQueueChanged"}, nextPretaskStarted...)...)
	r.agent.Try(acknowledge, vars{"id": unread}).Refused("CONFLICT", "")
	require.Equal(t, []string{"See this", "And this"},
		texts(w.execution(r, `messages(undelivered: true) { nodes { pretask { content } } }`).Get("messages.nodes.#.pretask.content")))
	second := w.claim(w.bot, w.latest(r))
	given := second.agent.Do(`query($id: ID!) { execution(id: $id) { prompt attachments { fileName fileUrl } } }`, vars{"id": second.execution})
	require.Equal(t, "See this", given.Get("execution.prompt").String())
	require.Equal(t, "the spec", w.As("").Send("GET", given.Get("execution.attachments.0.fileUrl").String(), nil, nil).Body)

	w.write(second, "Lastly")
	w.end(second, "COMPLETED", append([]string{"PretaskCompleted", "PretaskQueueChanged"}, nextPretaskStarted...)...)
	require.Equal(t, []string{"And this", "Lastly", "Queued"}, w.waiting(r))
	w.end(w.claim(w.bot, w.latest(r)), "COMPLETED", append([]string{"PretaskCompleted"}, nextPretaskStarted...)...)
	w.end(w.claim(w.bot, w.latest(r)), "COMPLETED", "PretaskCompleted", "TaskStatusChanged:COMPLETED")
	require.Equal(t, []string{"A task", "Read", "See this", "And this", "Lastly"},
		texts(w.session(r, `subtasks { nodes { prompt } }`).Get("subtasks.nodes.#.prompt")))
}

func TestEachSubtaskHasItsOwnMessagesAndUsage(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	report := func(body string, tokens int, cost float64) {
		r.agent.Do(`mutation($id: ID!, $body: String!, $usage: UsageInput!) {
			reportMessages(executionId: $id, messages: [{body: $body}]) { execution { id } }
			reportUsage(executionId: $id, usage: $usage) { execution { id } } }`,
			vars{"id": r.execution, "body": body, "usage": vars{"inputTokens": tokens, "costUsd": cost}})
		w.expect("MessageAdded", "TokenUsageUpdated")
	}
	messageID := w.write(r, "Also")
	report("First", 100, 0.1)
	for range 2 {
		r.agent.Do(acknowledge, vars{"id": messageID})
	}
	w.expect("SubtaskStarted")
	report("Second", 130, 0.3)

	require.JSONEq(t, `[
		{"messages": {"nodes": [{"body": "First"}]}, "usage": {"inputTokens": 100, "costUsd": 0.1}},
		{"messages": {"nodes": [{"body": "Also"}, {"body": "Second"}]}, "usage": {"inputTokens": 30, "costUsd": 0.2}}]`,
		w.execution(r, `subtasks { nodes { messages { nodes { body } } usage { inputTokens costUsd } } }`).Get("subtasks.nodes").Raw)
}

func TestAQueueWaitsWhileAnotherSessionOfItsTaskRuns(t *testing.T) {
	w := newWorld(t)
	first := w.running()
	w.complete(first)
	second := runOf(w.control("restart", first).OK().Get("done.task"))
	w.expect(started...)
	w.claim(w.bot, second)

	w.admin.Do(addPretask, vars{"input": vars{"sessionId": first.session, "content": "Waits"}})
	w.expect("PretaskQueueChanged", "SessionUpdated")
	require.Equal(t, "TASK_BUSY", w.session(first, `holdReason`).Get("holdReason").String())
	w.unchanged(func() {
		require.Contains(t, w.admin.Try(sendPrompt, vars{"id": first.session, "content": "Now"}).Refused("CONFLICT", ""), second.session)
		w.admin.Try(runNext, vars{"id": first.session}).Refused("CONFLICT", "")
	})

	events := w.end(second, "FAILED", "PretaskQueueChanged", "SessionUpdated", "ExecutionCreated", "PretaskStarted", "SessionUpdated", "TaskFailed", "ExecutionDispatched")
	require.Equal(t, second.execution, events[6].Get("executionId").String())
	require.JSONEq(t, `{"holdReason": null, "currentExecution": {"prompt": "Waits"}}`, w.session(first, `holdReason currentExecution { prompt }`).Raw)
}

func TestReorderingMovesTheNamedPretasksFirst(t *testing.T) {
	w := newWorld(t)
	r := w.onPretask("Running")
	ids := w.queue(r, "A", "B", "C", "D")
	running := w.session(r, `pretasks { id }`).Get("pretasks.0.id").String()
	foreign := w.queue(w.open(), "Theirs")[0]

	w.admin.Do(reorder, vars{"id": r.session, "ids": []string{ids[3], running, ids[1]}})
	w.expect("PretaskQueueChanged")
	require.Equal(t, []string{"Running", "D", "B", "A", "C"}, w.waiting(r))
	require.Equal(t, []string{"0", "1", "2", "3", "4"}, texts(w.session(r, `pretasks { orderIndex }`).Get("pretasks.#.orderIndex")))

	w.unchanged(func() {
		w.admin.Do(reorder, vars{"id": r.session, "ids": []string{}})
		w.admin.Try(reorder, vars{"id": r.session, "ids": []string{ids[0], ids[0]}}).Refused("INVALID_INPUT", "pretaskIds")
		w.admin.Try(reorder, vars{"id": r.session, "ids": []string{ids[0], foreign}}).Refused("FORBIDDEN", "pretaskIds")
		w.admin.Try(reorder, vars{"id": r.session, "ids": []string{"nonsense"}}).Refused("NOT_FOUND", "pretaskIds")
		w.admin.Try(editPretask, vars{"id": running, "content": "x"}).Refused("CONFLICT", "")
		w.admin.Try(dropPretask, vars{"id": running}).Refused("CONFLICT", "")
		w.admin.Try(skipPretask, vars{"id": running}).Refused("CONFLICT", "")
	})
}

func TestAQueueRefusesWhatItCannotHold(t *testing.T) {
	w := newWorld(t)
	full := slices.Repeat([]string{"Again"}, 1000)
	w.admin.Try(createTask, vars{"input": vars{"botId": w.bot.ID, "title": "t", "initialPretasks": append(full, "Over")}}).
		Refused("LIMIT_EXCEEDED", "initialPretasks")
	r := runOf(w.admin.Do(createTask, vars{"input": vars{"botId": w.bot.ID, "title": "t", "initialPretasks": full, "start": true}}).Get("createTask.task"))
	w.expect("TaskCreated", "ExecutionCreated", "PretaskQueueChanged", "TaskStatusChanged:IN_PROGRESS", "ExecutionDispatched")

	w.unchanged(func() {
		for content, code := range map[string]string{
			"Over": "LIMIT_EXCEEDED", strings.Repeat("x", 1<<20+1): "LIMIT_EXCEEDED", "": "INVALID_INPUT", "a\x00": "INVALID_INPUT",
		} {
			w.admin.Try(addPretask, vars{"input": vars{"sessionId": r.session, "content": content}}).Refused(code, "content")
		}
	})

	// A message is never dropped, however full the queue is.
	w.write(w.claim(w.bot, r), "Unread")
	w.end(r, "COMPLETED", append([]string{"PretaskQueueChanged"}, nextPretaskStarted...)...)
	require.Equal(t, append([]string{"Unread"}, full...), w.waiting(r))
}

func TestAnArchivedBotsQueueTakesAndRunsNothing(t *testing.T) {
	w := newWorld(t)
	r := w.onPretask("Kept")
	w.end(r, "FAILED", pretaskHeld...)
	w.admin.Do(fmt.Sprintf(`mutation { archiveBot(id: %q) { bot { id } } }`, w.bot.ID))
	require.Contains(t, w.admin.Try(addPretask, vars{"input": vars{"sessionId": r.session, "content": "More"}}).Refused("CONFLICT", ""), "archived")
	require.Contains(t, w.admin.Try(runNext, vars{"id": r.session}).Refused("CONFLICT", ""), "archived")
	w.admin.Do(autoExecute, vars{"id": r.session, "on": true})
	w.expect("SessionUpdated")
	require.Equal(t, "STOPPED", w.session(r, `holdReason`).Get("holdReason").String())
}

func TestStandingInstructionsAreGivenAgainIfTheAgentNeverStarted(t *testing.T) {
	w := newWorld(t)
	w.instruct("Never push.")
	r := w.open()
	w.queue(r, "First")
	w.admin.Do(runNext, vars{"id": r.session})
	w.expect(firstPretaskStarted...)
	w.end(w.claim(w.bot, w.latest(r)), "FAILED", pretaskHeld...)
	w.admin.Do(runNext, vars{"id": r.session})
	w.expect(pretaskResumed...)
	require.Equal(t, "Never push.\n\nFirst", w.execution(w.latest(r), `prompt`).Get("prompt").String())
}

func TestPromptsThatRaceTheAgentsFinishesAllRunOnceAndInOrder(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	servers, bot := []*apptest.Client{s.Admin, s.Another().Admin}, s.NewBot("bot")
	r := runOf(s.Admin.Do(createTask, vars{"input": vars{"botId": bot.ID, "title": "Start", "start": true}}).Get("createTask.task"))

	const each = 12
	want := map[string][]string{"Start": {"Start"}}
	var writers sync.WaitGroup
	defer writers.Wait()
	for i, writer := range []string{"queued", "also-queued", "typed"} {
		prompts := make([]string, each)
		for n := range prompts {
			prompts[n] = fmt.Sprint(writer, " ", n)
		}
		want[writer] = prompts
		writers.Go(func() {
			for _, prompt := range prompts {
				operation, v := addPretask, vars{"input": vars{"sessionId": r.session, "content": prompt}}
				if writer == "typed" {
					operation, v = sendPrompt, vars{"id": r.session, "content": prompt}
				}
				assert.Empty(t, servers[i%2].Try(operation, v).Code())
			}
		})
	}

	heard := map[string][]string{}
	for range 1 + 3*each {
		var work gjson.Result
		require.Eventually(t, func() bool {
			work = bot.Try(`mutation { claimExecution(input: {}) { execution { id prompt } } }`).Get("data.claimExecution.execution")
			return work.IsObject()
		}, apptest.Patience, time.Millisecond, "a prompt is stranded")
		writer, _, _ := strings.Cut(work.Get("prompt").String(), " ")
		heard[writer] = append(heard[writer], work.Get("prompt").String())
		bot.Do(finish, vars{"input": vars{"executionId": work.Get("id").String(), "outcome": "COMPLETED"}})
	}
	require.Equal(t, want, heard)
	require.Equal(t, "COMPLETED", s.Admin.Do(`{ tasks { nodes { status } } }`).Get("tasks.nodes.0.status").String())
}

func TestAPollerNeverTakesAQueueForDoneBetweenTwoPrompts(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	w.queue(r, "Next")
	hook := &interruption{after: `FROM "tasks"`}
	reader := w.Another(apptest.WithoutWorker, func(s *apptest.Server) { s.Config.QueryHook = hook }).Admin
	hook.do.Store(new(func() {
		assert.Empty(t, r.agent.Try(finish, vars{"input": vars{"executionId": r.execution, "outcome": "COMPLETED"}}).Code())
	}))
	require.JSONEq(t, `[{"currentExecution": {"status": "IN_PROGRESS", "prompt": "Next"}}]`,
		reader.Do(`{ tasks { nodes { currentExecution { status prompt } } } }`).Get("tasks.nodes").Raw)
	w.expect(append([]string{"ExecutionFinished:COMPLETED"}, nextPretaskStarted...)...)
}
