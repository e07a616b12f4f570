package e2e

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

const (
	retryPrompt   = `mutation($id: ID!, $key: String) { retryPrompt(sessionId: $id, idempotencyKey: $key) { session { id } } }`
	skipPrompt    = `mutation($id: ID!, $key: String) { skipPrompt(sessionId: $id, idempotencyKey: $key) { session { id } } }`
	returnMessage = `mutation($id: ID!) { returnMessage(id: $id) { message { id } } }`
	restartTask   = `mutation($id: ID!) { restartTask(id: $id) { notices task {` + taskFields + `} } }`
)

// withPrompts returns a claimed run of a task's own prompt, with its initial pretasks waiting.
func (w *world) withPrompts(instructions string, then ...string) *run {
	w.t.Helper()
	input := vars{"botId": w.bot.ID, "title": "A task", "instructions": instructions, "initialPretasks": then, "start": true}
	r := runOf(w.admin.Do(createTask, vars{"input": input}).Get("createTask.task"))
	w.expect("TaskCreated", "ExecutionCreated", "PretaskQueueChanged", "TaskStatusChanged:IN_PROGRESS", "ExecutionDispatched")
	return w.claim(w.bot, r)
}

// typed starts a typed prompt in an idle session, and returns its claimed run.
func (w *world) typed(r *run, prompt string) *run {
	w.t.Helper()
	w.admin.Do(sendPrompt, vars{"id": r.session, "content": prompt})
	w.expect(started...)
	return w.claim(w.bot, w.latest(r))
}

func (w *world) fail(r *run) {
	w.t.Helper()
	w.end(r, "FAILED", failedForGood[1:]...)
}

// holding returns the events of a failure for a queue in which other prompts wait.
func holding(events []string) []string {
	return slices.Insert(slices.Clone(events), slices.Index(events, "SessionUpdated"), "QueueHeld")
}

// failAhead is fail for a run that has prompts waiting behind it.
func (w *world) failAhead(r *run) {
	w.t.Helper()
	w.end(r, "FAILED", holding(failedForGood[1:])...)
}

func (w *world) currentPrompt(r *run) string {
	w.t.Helper()
	return w.execution(w.latest(r), `prompt`).Get("prompt").String()
}

func TestAFirstPromptThatDoesNotCompleteRunsAgain(t *testing.T) {
	t.Parallel()
	ends := map[string]func(*world, *run){
		"FAILED": (*world).failAhead, "STOPPED": (*world).stop,
		"TIMEOUT": func(w *world, _ *run) { w.Clock.Advance(24 * time.Hour); w.expect(holding(timedOut)...) },
	}
	for hold, end := range ends {
		for name, goOn := range map[string]string{"retry": retryPrompt, "next": runNext} {
			t.Run(hold+" "+name, func(t *testing.T) {
				w := newWorld(t)
				w.instruct("Never push.")
				r := w.withPrompts("A", "B")
				end(w, r)
				require.JSONEq(t, `{"holdReason": "`+hold+`", "failedPrompt": {"content": "A", "execution": {"status": "`+hold+`"}}}`,
					w.session(r, `holdReason failedPrompt { content execution { status } }`).Raw)
				require.Equal(t, []string{"A", "B"}, w.waiting(r))

				for range 2 {
					w.admin.Do(goOn, vars{"id": r.session, "key": "k"})
				}
				w.expect(pretaskResumed...)
				require.Equal(t, "Never push.\n\nA", w.currentPrompt(r))
				require.JSONEq(t, `{"holdReason": null, "failedPrompt": null}`, w.session(r, `holdReason failedPrompt { id }`).Raw)
				w.end(w.claim(w.bot, w.latest(r)), "COMPLETED", append([]string{"PretaskCompleted"}, nextPretaskStarted...)...)
				require.Equal(t, "B", w.currentPrompt(r))
			})
		}
	}
}

func TestSkippingAFailedPromptGoesOnWithoutIt(t *testing.T) {
	w := newWorld(t)
	r := w.withPrompts("A", "B")
	w.failAhead(r)
	for range 2 {
		w.admin.Do(skipPrompt, vars{"id": r.session, "key": "k"})
	}
	w.expect(append([]string{"PretaskCompleted"}, pretaskResumed...)...)
	require.Equal(t, "B", w.currentPrompt(r))
	w.unchanged(func() {
		require.Contains(t, w.admin.Try(skipPrompt, vars{"id": r.session}).Refused("CONFLICT", ""), "nothing to skip")
		require.Contains(t, w.admin.Try(retryPrompt, vars{"id": r.session}).Refused("CONFLICT", ""), "nothing to retry")
	})
}

func TestAFailedTypedPromptWaitsForRetryOrSkip(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	w.complete(r)
	w.fail(w.typed(r, "Deploy"))
	w.complete(w.typed(r, "Why did that fail?"))
	require.JSONEq(t, `{"holdReason": "FAILED", "failedPrompt": {"content": "Deploy"}}`, w.session(r, `holdReason failedPrompt { content }`).Raw)

	w.admin.Do(sendPrompt, vars{"id": r.session, "content": "Deploy"}) // typing it again is its retry
	w.expect(pretaskResumed...)
	w.end(w.claim(w.bot, w.latest(r)), "COMPLETED", lastCompleted...)
	require.Empty(t, w.waiting(r))
}

func TestARepositoryStateHoldsTheQueueAndItsPromptCountsAsRun(t *testing.T) {
	w := newWorld(t)
	r := w.withPrompts("A", "B", "C")
	for _, settled := range [][]string{nil, {"PretaskCompleted"}} {
		r.agent.Do(finish, failing(r.execution, vars{"code": "REPOSITORY_STATE", "retryable": true}))
		w.expect(slices.Concat([]string{"ExecutionFinished:FAILED"}, settled, []string{"QueueHeld", "SessionUpdated", "TaskStatusChanged:FAILED", "TaskFailed"})...)
		require.JSONEq(t, `{"holdReason": "REPOSITORY", "failedPrompt": null}`, w.session(r, `holdReason failedPrompt { id }`).Raw)
		w.admin.Do(runNext, vars{"id": r.session})
		w.expect(pretaskResumed...)
		r = w.claim(w.bot, w.latest(r))
	}
	require.Equal(t, []string{"A", "B", "C"}, texts(w.session(r, `subtasks { nodes { prompt } }`).Get("subtasks.nodes.#.prompt")))
}

func TestARestartLeavesNoPromptWaitingInTwoPlaces(t *testing.T) {
	w := newWorld(t)
	old := w.withPrompts("A", "B")
	w.failAhead(old)
	w.queue(old, "C", "D")
	w.admin.Do(editDocument, vars{"id": old.document, "input": vars{"content": "A, corrected"}})
	w.expect("DocumentUpdated")

	restarted := w.admin.Do(restartTask, vars{"id": old.task}).Get("restartTask")
	w.skipTo("ExecutionDispatched")
	require.Regexp(t, `2 prompts left the old queue.*2 prompts that you added .* moved`, restarted.Get("notices").Raw)
	r := runOf(restarted.Get("task"))
	require.Empty(t, w.waiting(old))
	require.Equal(t, "A, corrected", w.currentPrompt(r))
	require.JSONEq(t, `[{"content": "B", "orderIndex": 0}, {"content": "C", "orderIndex": 1}, {"content": "D", "orderIndex": 2}]`,
		w.session(r, `pretasks { content orderIndex }`).Get("pretasks").Raw)
}

func TestARestartTurnsOnOnlyAScheduleThatAStopTurnedOff(t *testing.T) {
	t.Parallel()
	const switchOff = `mutation($id: ID!) { setScheduleEnabled(taskId: $id, enabled: false) { task { id } } }`
	const stop = `mutation($id: ID!) { stopTask(id: $id) { task { id } } }`
	for name, c := range map[string]struct {
		actions []string
		enabled bool
		notice  string
	}{
		"stopped":                    {[]string{stop}, true, "on again"},
		"switched off, then stopped": {[]string{switchOff, stop}, false, "stays off"},
		"stopped, then switched off": {[]string{stop, switchOff}, false, "stays off"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			r := w.running(vars{"schedule": vars{"cron": "@yearly"}})
			for _, action := range c.actions {
				w.admin.Do(action, vars{"id": r.task})
			}
			require.Contains(t, w.admin.Do(restartTask, vars{"id": r.task}).Get("restartTask.notices").Raw, c.notice)
			w.skipTo("ExecutionDispatched")
			require.Equal(t, c.enabled, w.task(r, `schedule { enabled }`).Get("schedule.enabled").Bool())
		})
	}
}

func TestAMessageThatWasAcknowledgedAndNeverReadIsAtTheHeadOfTheQueue(t *testing.T) {
	w := newWorld(t)
	r := w.withPrompts("A", "B")
	w.admin.Upload(say, vars{"input": vars{"executionId": r.execution, "body": "See this", "attachments": []any{nil}}},
		apptest.File{Variable: "input.attachments.0", Name: "spec.txt", Content: strings.NewReader("the spec")}).OK()
	message := vars{"id": w.expect("MessageAdded")[0].Get("message.id").String()}
	r.agent.Do(acknowledge, message)
	w.expect("SubtaskStarted")
	r.agent.Try(returnMessage, message).Refused("CONFLICT", "")
	w.stop(r)
	for range 2 {
		r.agent.Do(returnMessage, message)
	}
	w.expect("PretaskQueueChanged")
	require.Equal(t, []string{"See this", "A", "B"}, w.waiting(r))

	w.admin.Do(retryPrompt, vars{"id": r.session})
	w.expect(append([]string{"PretaskQueueChanged"}, pretaskResumed...)...)
	w.end(w.claim(w.bot, w.latest(r)), "COMPLETED", append([]string{"PretaskCompleted"}, nextPretaskStarted...)...)
	require.JSONEq(t, `{"prompt": "See this", "attachments": [{"fileName": "spec.txt"}]}`, w.execution(w.latest(r), `prompt attachments { fileName }`).Raw)
}

func TestAMessageThatIsReturnedLateWaitsBehindThePromptThatRuns(t *testing.T) {
	w := newWorld(t)
	r := w.withPrompts("A", "B", "C")
	message := vars{"id": w.write(r, "Late")}
	r.agent.Do(acknowledge, message)
	w.expect("SubtaskStarted")
	w.end(r, "COMPLETED", nextPretaskStarted...)
	r.agent.Do(returnMessage, message)
	w.expect("PretaskQueueChanged")
	require.Equal(t, []string{"B", "Late", "C"}, w.waiting(r))
}

func TestAWebhookBotWhoseAnswerToAMessageWasLostIsAskedAgain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		status         int
		afterTheFinish bool
	}{
		"taken":                 {http.StatusOK, false},
		"taken, and said late":  {http.StatusOK, true},
		"refused":               {http.StatusConflict, false},
		"refused and said late": {http.StatusConflict, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			bot := w.webhookBot()
			r := w.accept(bot, w.dispatched())
			w.write(r, "One more thing")
			lost := bot.Next("/message")
			lost.Drop()
			w.expect("MessageAdded")
			w.awaitRow(`SELECT FROM bot_calls WHERE NOT posting`, nil)

			finished := make(chan *apptest.Reply, 1)
			go func() {
				finished <- r.agent.Try(finish, vars{"input": vars{"executionId": r.execution, "outcome": "COMPLETED"}})
			}()
			again := bot.Next("/message")
			require.Equal(t, lost.Get("idempotencyKey").Str, again.Get("idempotencyKey").Str)
			if c.afterTheFinish {
				(<-finished).OK()
				again.Answer(c.status)
			} else {
				again.Answer(c.status)
				(<-finished).OK()
			}

			if c.status == http.StatusConflict {
				require.Equal(t, "One more thing", bot.Next("/execute").Get("message").String())
				w.skipTo("ExecutionDispatched")
				return
			}
			w.noCallsLeft()
			require.ElementsMatch(t, []string{"SubtaskStarted", "ExecutionFinished:COMPLETED", "TaskStatusChanged:COMPLETED"}, labels(w.take(3)))
			require.JSONEq(t, `{"pretasks": [], "subtasks": {"nodes": [{"prompt": "A task"}, {"prompt": "One more thing"}]}}`,
				w.session(r, `pretasks { id } subtasks { nodes { prompt } }`).Raw)
		})
	}
}

func TestNothingOvertakesAMessageThatHadNoAnswerAtTheFinish(t *testing.T) {
	for status, prompts := range map[int][]string{http.StatusOK: {"Second"}, http.StatusConflict: {"First", "Second"}} {
		for sent, isBeforeFinish := range map[string]bool{"a message before the finish": true, "a prompt after it": false} {
			t.Run(http.StatusText(status)+", "+sent, func(t *testing.T) {
				w := newWorld(t)
				bot := w.webhookBot()
				r := w.accept(bot, w.dispatched())
				w.write(r, "First")
				unanswered := bot.Next("/message")
				if isBeforeFinish {
					w.write(r, "Second")
				}
				r.agent.Do(finish, vars{"input": vars{"executionId": r.execution, "outcome": "COMPLETED"}})
				if !isBeforeFinish {
					w.admin.Do(`mutation($id: ID!) { sendPrompt(sessionId: $id, content: "Second") { session { id } } }`, vars{"id": r.session})
				}
				unanswered.Answer(status)

				require.Equal(t, prompts[0], bot.Next("/execute").Get("message").String())
				w.awaitRow(`SELECT FROM pretasks WHERE content = 'Second'`, nil)
				require.Equal(t, prompts, texts(w.session(r, `pretasks { content }`).Get("pretasks.#.content")))
				w.skipTo("ExecutionDispatched")
			})
		}
	}
}

func TestAStoppedWebhookBotIsNotSentAMessageThatAPersonDeleted(t *testing.T) {
	w := newWorld(t)
	bot := w.webhookBot()
	r := w.accept(bot, w.dispatched())
	w.write(r, "One more thing")
	unanswered := bot.Next("/message")
	w.control("stop", r).OK()
	w.expect("ExecutionFinished:STOPPED", "PretaskQueueChanged", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged:STOPPED")
	queued := w.session(r, `pretasks { id content }`).Get(`pretasks.#(content=="One more thing").id`).String()
	w.admin.Do(dropPretask, vars{"id": queued})
	w.expect("PretaskQueueChanged")

	unanswered.Drop()
	bot.Next("/stop").Answer(http.StatusOK)
	w.noCallsLeft()
	require.Equal(t, []string{"A task"}, w.waiting(r))
}

func TestDeletingAPromptThatHasRunIsAConflict(t *testing.T) {
	w := newWorld(t)
	r := w.onPretask("One")
	seenWaiting := w.session(r, `pretasks { id }`).Get("pretasks.0.id").String()
	w.end(r, "COMPLETED", lastCompleted...)
	w.unchanged(func() {
		require.Contains(t, w.admin.Try(dropPretask, vars{"id": seenWaiting}).Refused("CONFLICT", ""), "already run")
	})
}

func TestTimeAsleepDoesNotCountTowardsATimeout(t *testing.T) {
	w := newWorld(t)
	done, stuck := w.running(vars{"timeoutSeconds": 60}), w.running(vars{"timeoutSeconds": 60})
	w.pass(8 * time.Second)
	w.sleep(2 * time.Minute)
	w.pass(20 * time.Second)
	w.complete(done)
	require.LessOrEqual(t, w.execution(done, `duration`).Get("duration").Int(), int64(28))

	w.Clock.Advance(40 * time.Second)
	require.Equal(t, stuck.execution, w.expect(timedOut...)[0].Get("executionId").String())
}

// sleep lets time pass in which no server runs, and waits until the server has noticed.
func (w *world) sleep(d time.Duration) {
	w.t.Helper()
	w.awaitRow(`SELECT FROM attendance`, nil)
	w.Stop()
	w.Clock.Advance(d)
	w.sql(func(ctx context.Context, conn *pgx.Conn) {
		_, err := conn.Exec(ctx, `UPDATE attendance SET seen_at = seen_at - $1::interval`, d)
		require.NoError(w.t, err)
	})
	w.Resume()
	w.awaitRow(`SELECT FROM attendance WHERE since >= $1`, []any{w.Clock.Now()})
}

func TestAFailedUndoLeavesTheTasksStatusAndIsNoTaskFailure(t *testing.T) {
	w := newWorld(t)
	r := w.withDiff()
	for range 2 {
		w.admin.Do(revert, vars{"id": w.subtaskOf(r)})
		w.expect(started...)
		undo := w.claim(w.bot, w.latest(r), vars{"runnerId": w.runner("props")})
		undo.agent.Do(finish, failing(undo.execution, vars{"code": "REVERT_CONFLICT"}))
		w.expect("ExecutionFinished:FAILED", "TaskStatusChanged:COMPLETED")
		undo.agent.Do(noDiff, vars{"id": w.subtaskOf(undo)})
		w.expect("SubtaskUpdated")
		require.JSONEq(t, `{"status": "COMPLETED", "currentExecution": {"status": "FAILED", "session": {"holdReason": null, "pretasks": []}}}`,
			w.task(r, `status currentExecution { status session { holdReason pretasks { id } } }`).Raw)
	}
}

func TestAnAgentWithNoConversationGetsNoNoteAboutAnUndo(t *testing.T) {
	w := newWorld(t)
	r := w.withDiff()
	w.admin.Do(revert, vars{"id": w.subtaskOf(r)})
	w.expect(started...)
	undo := w.claim(w.bot, w.latest(r), vars{"runnerId": w.runner("props")})
	w.queue(r, "echo hi")
	w.end(undo, "COMPLETED", nextPretaskStarted...)
	require.Equal(t, "echo hi", w.currentPrompt(r))
}
