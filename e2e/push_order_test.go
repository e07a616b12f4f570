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

// unanswered returns a run whose first /execute got no answer, and whose second waits.
func (w *world) unanswered(bot *apptest.Receiver) *run {
	w.t.Helper()
	r := w.dispatched()
	call := bot.Next("/execute")
	r.agent = w.bot.As(call.Get("token").String())
	call.Drop()
	w.expect("MessageAdded")
	w.awaitRow(`SELECT FROM bot_calls WHERE NOT posting`, nil)
	return r
}

func TestAPausedTaskIsNotStartedOnAWebhookBot(t *testing.T) {
	w := newWorld(t)
	bot := w.webhookBot()
	r := w.unanswered(bot)
	w.pause(r)
	w.Clock.Advance(time.Minute)
	w.settle()
	w.awaitRow(`SELECT FROM bot_calls WHERE verb = 'execute' AND tries = 1`, nil)

	w.control("resume", r).OK()
	w.expect("TaskStatusChanged:IN_PROGRESS")
	w.accept(bot, r)
	bot.Next("/pause").Answer(http.StatusOK)
	bot.Next("/resume").Answer(http.StatusOK)
	w.noCallsLeft()
}

func TestAFirstReportFreesTheCallsBehindAnUnansweredExecute(t *testing.T) {
	w := newWorld(t)
	bot := w.webhookBot()
	r := w.unanswered(bot)
	w.pause(r)
	w.settle()
	r.agent.Do(steps, vars{"id": r.execution, "steps": []vars{{"orderIndex": 0, "status": "COMPLETED"}}})
	w.expect("ExecutionClaimed", "SubtaskStarted", "StepUpdated")
	bot.Next("/pause").Answer(http.StatusOK)
	w.noCallsLeft()
}

func TestMendingAnEndpointEndsTheWaitOfItsCalls(t *testing.T) {
	w := newWorld(t)
	r := w.unanswered(w.webhookBot())
	right := w.NewReceiver()
	w.admin.Do(`mutation($id: ID!, $url: String!) { updateBot(id: $id, input: {endpoint: {url: $url, secret: "s"}}) { bot { id } } }`,
		vars{"id": w.bot.ID, "url": right.URL})
	w.complete(w.accept(right, r))
}

func TestASessionsNextPromptDoesNotOvertakeTheStopBeforeIt(t *testing.T) {
	w := newWorld(t)
	bot := w.webhookBot()
	r := w.accept(bot, w.dispatched())
	w.stop(r)
	bot.Next("/stop").Drop()
	w.admin.Do(sendPrompt, vars{"id": r.session, "content": "Another way"})
	w.awaitRow(`SELECT FROM bot_calls WHERE verb = 'execute'`, nil)
	w.skipTo("ExecutionDispatched")
	w.settle()
	w.backOff("bot_calls")
	bot.Next("/stop").Answer(http.StatusOK)
	w.accept(bot, w.latest(r))
}

// skipTo reads events until it has read one with this label.
func (w *world) skipTo(label string) {
	w.t.Helper()
	for found := false; !found; {
		found = slices.Contains(labels(w.take(1)), label)
	}
}

func TestAMessageThatAFinishingBotDeclinesRunsNextWithItsFiles(t *testing.T) {
	w := newWorld(t)
	bot := w.webhookBot()
	r := w.accept(bot, w.dispatched())
	w.admin.Upload(say, vars{"input": vars{"executionId": r.execution, "body": "", "attachments": []any{nil}}},
		apptest.File{Variable: "input.attachments.0", Name: "a.txt", Content: strings.NewReader("first")}).OK()
	w.expect("MessageAdded")
	written := bot.Next("/message").Answer(http.StatusConflict)
	require.JSONEq(t, `["a.txt"]`, written.Get("fileNames").Raw)
	file := r.agent.Do(`query($id: ID!) { node(id: $id) { ... on Message { attachments { fileUrl } } } }`, vars{"id": written.Get("messageId").String()})
	require.Equal(t, "first", w.fetch(file.Get("node.attachments.0.fileUrl").String(), nil).Body)
	w.noCallsLeft()
	require.Empty(t, w.channel(r))

	r.agent.Do(finish, vars{"input": vars{"executionId": r.execution, "outcome": "COMPLETED"}})
	require.JSONEq(t, `["a.txt"]`, bot.Next("/execute").Get("fileNames").Raw)
	w.skipTo("ExecutionDispatched")
}

func TestAFinishTakesTurnsWithAWorkerThatIsAboutToPostAMessage(t *testing.T) {
	w := newWorld(t)
	bot := w.webhookBot()
	r := w.accept(bot, w.dispatched())
	w.write(r, "One more thing")
	bot.Next("/message").Drop()
	w.expect("MessageAdded")
	w.awaitRow(`SELECT FROM bot_calls WHERE NOT posting`, nil)
	w.settle()

	finished := make(chan *apptest.Reply, 1)
	w.sql(func(ctx context.Context, worker *pgx.Conn) {
		_, err := worker.Exec(ctx, `BEGIN; SELECT FROM bot_calls FOR UPDATE`)
		require.NoError(t, err)
		go func() {
			finished <- r.agent.Try(finish, vars{"input": vars{"executionId": r.execution, "outcome": "COMPLETED"}})
		}()
		w.awaitRow(`SELECT FROM pg_stat_activity WHERE $1 = ANY (pg_blocking_pids(pid))`, []any{worker.PgConn().PID()})
	})
	bot.Next("/message").Answer(http.StatusConflict)
	(<-finished).OK()
	require.Equal(t, "One more thing", bot.Next("/execute").Get("message").String())
	w.skipTo("ExecutionDispatched")
}

func TestAWebhookBotIsToldOfARetryOnceItsQuotaIsBack(t *testing.T) {
	w := newWorld(t)
	bot := w.webhookBot()
	r := w.accept(bot, w.dispatched())
	w.spendQuota(r, w.Clock.Now().Add(time.Hour))
	w.settle()
	w.Clock.Advance(time.Hour)
	w.expect("ExecutionDispatched")
	require.Equal(t, r.execution, bot.Next("/execute").Get("retryOf").String())
}

func TestAWebhookBotsRefusalShowsNeitherOfItsSecrets(t *testing.T) {
	w := newWorld(t)
	bot := w.webhookBot()
	w.dispatched()
	call := bot.Next("/execute")
	call.Say(http.StatusUnprocessableEntity, "got open-sesame and "+call.Get("token").String())
	require.Contains(t, w.expect(failedForGood...)[0].Get("error.message").String(), `"got … and …"`)
	bot.Next("/stop").Answer(http.StatusOK)
}
