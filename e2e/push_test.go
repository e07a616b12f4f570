package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/webhook/botcall"
	"github.com/errand/errand/internal/server/webhook/safehttp"
	"github.com/errand/errand/internal/testkit/apptest"
)

const createBot = `mutation($input: CreateBotInput!) { createBot(input: $input) { secret bot { id kind endpoint { url agentId } } } }`

// webhookBot makes the world's bot one that is called at the returned receiver.
func (w *world) webhookBot(input ...vars) *apptest.Receiver {
	w.t.Helper()
	r := w.NewReceiver()
	made := w.admin.Do(createBot, vars{"input": with(vars{
		"name": r.URL, "kind": "WEBHOOK", "endpoint": vars{"url": r.URL, "secret": "open-sesame"},
	}, input...)}).Get("createBot")
	w.bot = w.admin.As(made.Get("secret").String())
	w.bot.ID = made.Get("bot.id").String()
	return r
}

// accept makes the bot accept the next execution that is posted to it.
func (w *world) accept(bot *apptest.Receiver, r *run) *run {
	w.t.Helper()
	call := bot.Next("/execute").Answer(http.StatusAccepted)
	require.Equal(w.t, r.execution, call.Get("executionId").String())
	w.expect("ExecutionClaimed", "SubtaskStarted")
	r.agent = w.bot.As(call.Get("token").String())
	return r
}

// backOff waits until the failure of the one call or delivery has been recorded, and moves the clock to its next try.
func (w *world) backOff(table string) time.Duration {
	w.t.Helper()
	var next time.Time
	w.awaitRow(`SELECT not_before FROM `+table+` WHERE NOT posting AND not_before > $1`, []any{w.Clock.Now()}, &next)
	wait := next.Sub(w.Clock.Now())
	w.Clock.Advance(wait)
	return wait
}

func (w *world) noCallsLeft() {
	w.t.Helper()
	w.awaitRow(`SELECT WHERE NOT EXISTS (SELECT FROM bot_calls)`, nil)
}

func (w *world) channel(r *run) string {
	return strings.Join(texts(w.execution(r, `messages { nodes { body } }`).Get("messages.nodes.#.body")), "\n")
}

var failedForGood = []string{"ExecutionFinished:FAILED", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged:FAILED", "TaskFailed"}

func TestAWebhookBotGetsItsWorkAndEveryControlInOrder(t *testing.T) {
	w := newWorld(t)
	bot := w.webhookBot()
	r := w.dispatched(vars{"instructions": "Count the sheep", "timeoutSeconds": 90})
	start := bot.Next("/execute").Answer(http.StatusOK)
	w.expect("ExecutionClaimed", "SubtaskStarted")
	token := start.Get("token").String()
	require.JSONEq(t, fmt.Sprintf(`{
		"taskId": %[1]q, "executionId": %[2]q, "sessionId": %[3]q, "channelId": %[2]q, "idempotencyKey": %[2]q,
		"task": {"taskId": %[1]q, "executionId": %[2]q}, "sessionKey": "agent:main:errand:%[3]s", "graphqlUrl": "%[4]s/graphql",
		"documentContent": "Count the sheep", "message": "Count the sheep", "timeout": 90, "token": %[5]q}`,
		r.task, r.execution, r.session, w.URL, token), start.Body)
	require.Equal(t, "Bearer open-sesame", start.Header.Get("Authorization"))
	require.Equal(t, r.execution, start.Header.Get("Idempotency-Key"))
	r.agent = w.bot.As(token)

	question := w.ask(r)
	w.admin.Do(answer, vars{"id": question, "input": vars{"action": "yes", "message": "Gently"}})
	w.expect("InterventionResolved", "TaskStatusChanged:IN_PROGRESS")
	answered := bot.Next("/answer") // all that follows waits behind it
	w.pause(r)
	w.control("resume", r).OK()
	w.expect("TaskStatusChanged:IN_PROGRESS")
	message := w.write(r, "And the goats")
	require.JSONEq(t, fmt.Sprintf(`[%q, "RESOLVED", "yes", "Gently"]`, question), answered.Get("[interventionId,status,action,message]").Raw)
	answered.Answer(http.StatusOK)
	paused, resumed := bot.Next("/pause").Answer(http.StatusOK), bot.Next("/resume").Answer(http.StatusOK)
	require.NotEqual(t, paused.Header.Get("Idempotency-Key"), resumed.Header.Get("Idempotency-Key"))
	written := bot.Next("/message").Answer(http.StatusOK)
	require.JSONEq(t, fmt.Sprintf(`[%q, "And the goats"]`, message), written.Get("[messageId,message,token]").Raw)

	// This finish races with the 2xx that acknowledges the message, which must not run a second time.
	r.agent.Do(finish, vars{"input": vars{"executionId": r.execution, "outcome": "COMPLETED"}})
	require.Subset(t, labels(w.take(3)), []string{"SubtaskStarted", "ExecutionFinished:COMPLETED", "TaskStatusChanged:COMPLETED"})
	require.Empty(t, w.waiting(r))
	w.noCallsLeft()
}

func TestAWebhookBotThatIsBusyIsCalledAgainWhenItSays(t *testing.T) {
	w := newWorld(t)
	bot := w.webhookBot()
	r := w.dispatched()
	first := bot.Next("/execute").Answer(http.StatusServiceUnavailable, "Retry-After", "120")
	w.expect("MessageAdded")
	require.Contains(t, w.channel(r), "answered 503 Service Unavailable")
	require.Equal(t, 2*time.Minute, w.backOff("bot_calls"))
	bot.Next("/execute").Drop()
	require.Equal(t, 10*time.Second, w.backOff("bot_calls"))
	require.Equal(t, first.Body, bot.Next("/execute").Answer(http.StatusOK).Body)
	w.expect("ExecutionClaimed", "SubtaskStarted")
}

func TestAWebhookBotThatNeverRecoversFailsItsExecution(t *testing.T) {
	w := newWorld(t)
	bot := w.webhookBot()
	r := w.dispatched()
	for range botcall.MaxTries - 1 {
		bot.Next("/execute").Answer(http.StatusServiceUnavailable)
		w.backOff("bot_calls")
	}
	bot.Next("/execute").Answer(http.StatusServiceUnavailable)
	w.expect(append([]string{"MessageAdded"}, failedForGood...)...)
	failure := w.execution(r, `error { code message }`).Get("error")
	require.Equal(t, "BOT_UNREACHABLE", failure.Get("code").String())
	require.Contains(t, failure.Get("message").String(), "after 10 tries")
	bot.Next("/stop").Answer(http.StatusOK)
}

func TestAWebhookBotsRefusalSaysWhatToChange(t *testing.T) {
	w := newWorld(t)
	bot := w.webhookBot()
	w.admin.Do(`mutation($id: ID!, $url: String!) { updateBot(id: $id, input: {endpoint: {url: $url, secret: "s", agentId: "night shift"}}) { bot { id } } }`,
		vars{"id": w.bot.ID, "url": bot.URL + "/v1/?code=hush"})
	require.Equal(t, bot.URL+"/v1/?…", w.admin.Do(`query($id: ID!) { bot(id: $id) { endpoint { url } } }`, vars{"id": w.bot.ID}).Get("bot.endpoint.url").String())
	for status, mend := range map[int]string{401: "check the secret", 404: "check the URL and the agentId", 307: "redirects are not followed"} {
		r := w.dispatched()
		bot.Next("/v1/api/agents/night%20shift/execute?code=hush").Answer(status, "Location", bot.URL+"/elsewhere")
		failure := w.expect(failedForGood...)[0].Get("error")
		require.Equal(t, "BOT_REFUSED", failure.Get("code").String())
		require.Contains(t, failure.Get("message").String(), mend)
		require.Equal(t, r.execution, bot.Next("/v1/api/agents/night%20shift/stop?code=hush").Answer(status).Get("executionId").String())
	}
	w.noCallsLeft()
}

func TestAWebhookBotThatHangsIsCalledAgainWithTheSameKey(t *testing.T) {
	w := newWorld(t)
	bot := w.webhookBot()
	r := w.dispatched()
	bot.Next("/execute")
	w.Clock.Advance(safehttp.Timeout)
	w.expect("MessageAdded")
	require.Contains(t, w.channel(r), "did not answer within 30 seconds")
	w.backOff("bot_calls")
	w.complete(w.accept(bot, r))
}

func TestAWebhookBotThatReportsBeforeItAnswersIsNotCalledAgain(t *testing.T) {
	w := newWorld(t)
	bot := w.webhookBot()
	r := w.dispatched()
	call := bot.Next("/execute")
	r.agent = w.bot.As(call.Get("token").String())
	r.agent.Do(steps, vars{"id": r.execution, "steps": []vars{{"orderIndex": 0, "status": "COMPLETED"}}})
	w.expect("ExecutionClaimed", "SubtaskStarted", "StepUpdated")
	call.Drop()
	w.noCallsLeft()
	w.complete(r)
}

func TestAWebhookBotThatDiesAfterAcceptingTimesOut(t *testing.T) {
	w := newWorld(t)
	bot := w.webhookBot()
	w.accept(bot, w.dispatched(vars{"timeoutSeconds": 60}))
	w.noCallsLeft()
	w.Clock.Advance(time.Minute)
	w.expect("ExecutionFinished:TIMEOUT", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged:TIMEOUT", "TaskFailed")
	bot.Next("/stop").Drop()
	w.backOff("bot_calls")
	bot.Next("/stop").Answer(http.StatusOK) // once it is back
	w.noCallsLeft()
}

func TestAStopThatRacesWithExecuteReachesTheBotAfterIt(t *testing.T) {
	w := newWorld(t)
	w.Another() // its worker must not overtake the first one's call
	bot := w.webhookBot()
	for _, ends := range []func(*apptest.Request){
		func(call *apptest.Request) { call.Answer(http.StatusOK) },
		func(call *apptest.Request) { call.Answer(http.StatusServiceUnavailable, "Retry-After", "600") },
		(*apptest.Request).Drop,
		func(*apptest.Request) { w.Clock.Advance(safehttp.Timeout) },
	} {
		r := w.dispatched()
		call := bot.Next("/execute")
		w.stop(r)
		w.admin.Do(`mutation($id: ID!) { deleteTask(id: $id) { id } }`, vars{"id": r.task})
		w.take(1)
		// The stop's job has run, and has found that it must wait.
		w.awaitRow(`SELECT FROM jobs WHERE kind = 'call-bot' AND due_at > $1`, []any{w.Clock.Now()})
		ends(call)
		require.Equal(t, r.execution, bot.Next("/stop").Answer(http.StatusOK).Get("executionId").String())
		w.noCallsLeft()
	}
}

func TestAWebhookBotThatLacksACallLosesNothing(t *testing.T) {
	w := newWorld(t)
	bot := w.webhookBot()
	r := w.accept(bot, w.dispatched())
	w.pause(r)
	bot.Next("/pause").Answer(http.StatusNotFound)
	w.expect("MessageAdded", "TaskStatusChanged:IN_PROGRESS")
	require.Equal(t, "Cannot pause: this bot has no /pause", w.channel(r))
	bot.Next("/resume").Answer(http.StatusNotFound)

	w.write(r, "One more thing")
	bot.Next("/message").Answer(http.StatusNotFound)
	r.agent.Do(finish, vars{"input": vars{"executionId": r.execution, "outcome": "COMPLETED"}})
	next := bot.Next("/execute")
	require.JSONEq(t, fmt.Sprintf(`["One more thing", %q]`, r.session), next.Get("[message,sessionId]").Raw)
	w.take(1)
}

func TestAWebhookBotGetsNoMoreThanItsConcurrencyOldestFirst(t *testing.T) {
	w := newWorld(t)
	bot := w.webhookBot(vars{"maxConcurrency": 1})
	first := w.dispatched()
	unanswered := bot.Next("/execute")
	second, third, never := w.dispatched(), w.dispatched(), w.dispatched()
	require.Equal(t, "BOT", w.execution(first, `waitingFor`).Get("waitingFor").String())
	require.Equal(t, "CONCURRENCY", w.execution(second, `waitingFor`).Get("waitingFor").String())
	w.write(second, "Written while it waited")
	w.stop(never)

	unanswered.Answer(http.StatusOK)
	w.expect("ExecutionClaimed", "SubtaskStarted")
	first.agent = w.bot
	w.complete(first)
	w.accept(bot, second)
	bot.Next("/message").Answer(http.StatusNotFound)
	w.admin.Do(`mutation($id: ID!) { updateBot(id: $id, input: {maxConcurrency: 5}) { bot { id } } }`, vars{"id": w.bot.ID})
	w.accept(bot, third)
	w.noCallsLeft()
}

func TestDeadEndpointsDelayNoOtherBot(t *testing.T) {
	w := newWorld(t)
	puller := w.bot
	dead := w.webhookBot(vars{"maxConcurrency": 100})
	var hanging []*apptest.Request
	for range 20 { // more than a worker has concurrency slots
		w.dispatched()
		hanging = append(hanging, dead.Next("/execute"))
	}
	alive := w.webhookBot()
	w.complete(w.accept(alive, w.dispatched()))
	w.bot = puller
	w.complete(w.running())
	for _, call := range hanging {
		call.Answer(http.StatusOK)
		w.expect("ExecutionClaimed", "SubtaskStarted")
	}
}

func TestAWebhookBotCannotAlsoPull(t *testing.T) {
	w := newWorld(t, apptest.WithoutWorker)
	w.webhookBot()
	r := w.upcoming()
	r = runOf(w.control("start", r).OK().Get("done.task"))
	w.expect("ExecutionCreated", "TaskStatusChanged:IN_PROGRESS")
	for _, refused := range []*apptest.Reply{
		w.bot.Try(claim, vars{"input": vars{}}),
		w.bot.Try(announce, vars{"key": "k", "projects": []string{}}),
		w.bot.Try(steps, vars{"id": r.execution, "steps": []vars{{"orderIndex": 0}}}),
	} {
		require.Contains(t, refused.Refused("CONFLICT", ""), "gets its work at its endpoint")
	}
}

func TestAnEndpointIsCheckedAndItsSecretIsStoredSealed(t *testing.T) {
	w := newWorld(t)
	good := vars{"url": "http://127.0.0.1:1", "secret": "open-sesame"}
	for _, bad := range []struct {
		field string
		input vars
	}{
		{"endpoint", vars{"kind": "WEBHOOK"}},
		{"endpoint", vars{"kind": "PULL", "endpoint": good}},
		{"endpoint.url", vars{"endpoint": with(good, vars{"url": "127.0.0.1:1"})}},
		{"endpoint.secret", vars{"endpoint": with(good, vars{"secret": "two\r\nlines"})}},
		{"endpoint.agentId", vars{"endpoint": with(good, vars{"agentId": ".."})}},
	} {
		w.admin.Try(createBot, vars{"input": with(vars{"name": "new", "kind": "WEBHOOK"}, bad.input)}).Refused("INVALID_INPUT", bad.field)
	}
	w.webhookBot()
	stored := strings.Join(w.stored(), "")
	require.NotContains(t, stored, "open-sesame")
	require.NotContains(t, stored, fmt.Sprintf("%x", "open-sesame"))
}
