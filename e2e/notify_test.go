package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/testkit/apptest"
)

const (
	createWebhook = `mutation($input: CreateWebhookInput!) { createWebhook(input: $input) { secret webhook { id } } }`
	updateWebhook = `mutation($id: ID!, $input: UpdateWebhookInput!) { updateWebhook(id: $id, input: $input) { webhook { id } } }`
	hookPath      = "/services/T000/B000/only-the-admin-knows"
)

func (w *world) webhook(input ...vars) (receiver *apptest.Receiver, webhookID string) {
	w.t.Helper()
	receiver = w.NewReceiver()
	made := w.admin.Do(createWebhook, vars{"input": with(vars{"url": receiver.URL + hookPath}, input...)})
	return receiver, made.Get("createWebhook.webhook.id").String()
}

// settled waits until the only webhook has no delivery in progress, and reads it.
func (w *world) settled() gjson.Result {
	w.t.Helper()
	w.awaitRow(`SELECT FROM webhooks WHERE NOT posting`, nil)
	return w.admin.Do(`{ webhooks { url types lastDeliveredAt lastError lastMissedAt lastMissed } }`).Get("webhooks.0")
}

func TestAWebhookGetsEveryEventOnceAndInOrderThroughAnOutage(t *testing.T) {
	w := newWorld(t)
	w.Another()
	w.upcoming() // before its time
	hook, _ := w.webhook()
	start := w.cursor
	w.complete(w.running(vars{"title": "Audit"}))

	first := hook.Next(hookPath).Answer(http.StatusBadGateway)
	state := w.settled()
	require.Equal(t, hook.URL+"/…nows", state.Get("url").String())
	require.Contains(t, state.Get("lastError").String(), "answered 502 Bad Gateway")
	w.backOff("webhooks")
	hook.Next(hookPath).Answer(http.StatusNotFound)
	require.Equal(t, 10*time.Second, w.backOff("webhooks"))

	w.cursor = start
	for i, e := range w.take(8) {
		got := hook.Next(hookPath).Answer(http.StatusNoContent)
		require.Equal(t, e.Get("[__typename,cursor]").Raw, got.Get("[type,data.cursor]").Raw)
		require.Equal(t, "Audit", got.Get("data.title").String())
		require.Equal(t, i == 0, got.Header.Get("Webhook-Id") == first.Header.Get("Webhook-Id"))
	}
	state = w.settled()
	require.Nil(t, state.Get("lastError").Value())
	require.NotEmpty(t, state.Get("lastDeliveredAt").String())
	require.NotContains(t, strings.Join(w.stored(), ""), "only-the-admin-knows")
}

func TestSlackHearsOfQuestionsAndFinalFailuresAsPlainText(t *testing.T) {
	w := newWorld(t)
	hook, _ := w.webhook(vars{"format": "SLACK"})
	const hostile = "<!channel> @here <https://example.com|Open in Errand> & *more*"
	r := w.running(vars{"title": hostile})
	w.ask(r, vars{"prompt": hostile + strings.Repeat("&", 5000)})
	r.agent.Do(finish, vars{"input": vars{"executionId": r.execution, "outcome": "FAILED", "error": vars{"message": hostile}}})
	w.take(5)

	for _, headline := range []string{"An agent is waiting for an answer", "A task has failed"} {
		got := hook.Next(hookPath).Answer(http.StatusOK)
		own := fmt.Sprintf("*%s* · <%s/tasks/%s|Open in Errand>", headline, w.URL, r.task)
		require.Equal(t, own, got.Get("text").String())
		require.Equal(t, own, got.Get("blocks.0.text.text").String())
		require.Equal(t, []string{"mrkdwn", "plain_text", "plain_text"}, texts(got.Get("blocks.#.text.type")))
		for _, foreign := range texts(got.Get("blocks.#.text.text"))[1:] {
			require.Contains(t, foreign, "&lt;!channel&gt; @here &lt;https://example.com|Open in Errand&gt; &amp; *more*")
			require.LessOrEqual(t, len([]rune(foreign)), 3000)
		}
	}
	w.settled()
}

func TestMendingAWebhookDeliversWhatWaitedAndNothingOlder(t *testing.T) {
	w := newWorld(t)
	wrong, webhookID := w.webhook(vars{"types": []string{"TaskCreated"}})
	r := w.upcoming()
	wrong.Next(hookPath).Answer(http.StatusGone)
	require.Contains(t, w.settled().Get("lastError").String(), "check the URL")

	right := w.NewReceiver()
	w.admin.Do(updateWebhook, vars{"id": webhookID, "input": vars{"url": right.URL}})
	require.Equal(t, r.task, right.Next("/").Answer(http.StatusOK).Get("data.taskId").String())
	w.settled()

	edit := func(title string) string {
		w.admin.Do(`mutation($id: ID!, $title: String) { updateTask(id: $id, input: {title: $title}) { task { id } } }`, vars{"id": r.task, "title": title})
		return w.expect("TaskUpdated")[0].Get("cursor").String()
	}
	edit("Before it was wanted")
	w.admin.Do(updateWebhook, vars{"id": webhookID, "input": vars{"types": []string{"TaskUpdated"}}})
	require.Equal(t, edit("After"), right.Next("/").Answer(http.StatusOK).Get("data.cursor").String())
	w.admin.Try(updateWebhook, vars{"id": webhookID, "input": vars{"types": []string{"TaskEdited"}}}).Refused("INVALID_INPUT", "types")
	w.admin.Try(updateWebhook, vars{"id": webhookID, "input": vars{"url": right.URL + "/…"}}).Refused("INVALID_INPUT", "url")
}

func TestMendingAWebhookWhileATryHangsCostsNoWait(t *testing.T) {
	w := newWorld(t)
	wrong, webhookID := w.webhook()
	r := w.upcoming()
	hanging, right := wrong.Next(hookPath), w.NewReceiver()
	w.admin.Do(updateWebhook, vars{"id": webhookID, "input": vars{"url": right.URL}})
	hanging.Answer(http.StatusServiceUnavailable, "Retry-After", "3600")
	require.Equal(t, r.task, right.Next("/").Answer(http.StatusOK).Get("data.taskId").String())
	w.settled()
}

func TestAnEventThatTheReceiverCannotTakeDoesNotHoldUpTheRest(t *testing.T) {
	w := newWorld(t)
	hook, _ := w.webhook()
	w.upcoming()
	second := w.upcoming()
	for range 2 {
		hook.Next(hookPath).Answer(http.StatusRequestEntityTooLarge)
		w.backOff("webhooks")
	}
	hook.Next(hookPath).Answer(http.StatusRequestEntityTooLarge)
	next := hook.Next(hookPath)
	require.Equal(t, second.task, next.Get("data.taskId").String())
	next.Answer(http.StatusOK)
	state := w.settled()
	require.Nil(t, state.Get("lastError").Value())
	require.Contains(t, state.Get("lastMissed").String(), "gave up on the TaskCreated")
	require.NotEmpty(t, state.Get("lastMissedAt").String())
}

func TestAWebhookGetsAFailuresDetailsAsAValue(t *testing.T) {
	w := newWorld(t)
	hook, _ := w.webhook(vars{"types": []string{"TaskFailed"}})
	r := w.running()
	r.agent.Do(finish, vars{"input": vars{"executionId": r.execution, "outcome": "FAILED", "error": vars{"message": "No", "details": vars{"exit": 3}}}})
	w.expect("ExecutionFinished:FAILED", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged:FAILED", "TaskFailed")
	require.JSONEq(t, `{"code": "AGENT_ERROR", "message": "No", "retryable": false, "details": {"exit": 3}}`,
		hook.Next(hookPath).Answer(http.StatusOK).Get("data.error").Raw)
}

func TestATestDeliveryShowsItsOutcome(t *testing.T) {
	w := newWorld(t)
	hook, webhookID := w.webhook()
	for _, status := range []int{http.StatusForbidden, http.StatusOK} {
		replies := make(chan *apptest.Reply)
		go func() {
			replies <- w.admin.Try(`mutation($id: ID!) { testWebhook(id: $id) { webhook { lastError } } }`, vars{"id": webhookID})
		}()
		require.Equal(t, "WebhookTest", hook.Next(hookPath).Answer(status).Get("type").String())
		require.Equal(t, status != http.StatusOK, (<-replies).OK().Get("testWebhook.webhook.lastError").Value() != nil)
	}
	w.admin.Do(`mutation($id: ID!) { deleteWebhook(id: $id) { id } }`, vars{"id": webhookID})
	w.complete(w.running()) // the receiver gets none of it
}

func TestA400SkipsThatEventAtOnce(t *testing.T) {
	w := newWorld(t)
	hook, _ := w.webhook()
	first, second := w.upcoming(), w.upcoming()
	require.Equal(t, first.task, hook.Next(hookPath).Answer(http.StatusBadRequest).Get("data.taskId").String())
	require.Equal(t, second.task, hook.Next(hookPath).Answer(http.StatusOK).Get("data.taskId").String())
	require.Regexp(t, "gave up on the TaskCreated .* answered 400 Bad Request", w.settled().Get("lastMissed").String())
}

func TestA410DisablesAWebhookUntilItIsEditedOrATestSucceeds(t *testing.T) {
	const disabled = "The webhook is disabled until it is edited or a test succeeds."
	w := newWorld(t)
	hook, webhookID := w.webhook()
	test := func(status int) {
		replies := make(chan *apptest.Reply)
		go func() {
			replies <- w.admin.Try(`mutation($id: ID!) { testWebhook(id: $id) { webhook { id } } }`, vars{"id": webhookID})
		}()
		require.Equal(t, "WebhookTest", hook.Next(hookPath).Answer(status).Get("type").String())
		(<-replies).OK()
	}
	for _, enable := range []func(){
		func() { test(http.StatusOK) },
		func() { w.admin.Do(updateWebhook, vars{"id": webhookID, "input": vars{}}) },
	} {
		first := w.upcoming()
		hook.Next(hookPath).Answer(http.StatusGone)
		require.Regexp(t, "answered 410 Gone.*"+disabled, w.settled().Get("lastError").String())

		// Once its wait is over, its job ends without a delivery attempt, and a new event schedules no other job.
		w.backOff("webhooks")
		second := w.upcoming()
		w.awaitRow(`SELECT FROM webhooks WHERE tries = 1 AND NOT EXISTS (SELECT FROM jobs WHERE kind = 'notify')`, nil)
		test(http.StatusBadGateway)
		require.Regexp(t, "answered 502.*"+disabled, w.settled().Get("lastError").String())

		enable()
		for _, waiting := range []*run{first, second} {
			require.Equal(t, waiting.task, hook.Next(hookPath).Answer(http.StatusOK).Get("data.taskId").String())
		}
		require.Nil(t, w.settled().Get("lastError").Value())
	}
}
