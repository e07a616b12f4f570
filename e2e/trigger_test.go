package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

const setTrigger = `mutation($input: SetTriggerInput!) { setTrigger(input: $input) { secret task { trigger { url } } } }`

// triggered is a task with a trigger.
type triggered struct {
	*run
	w           *world
	url, secret string
}

func (w *world) withTrigger(events []string) *triggered {
	w.t.Helper()
	r := w.upcoming(vars{"instructions": "Triage it."})
	set := w.admin.Do(setTrigger, vars{"input": vars{"taskId": r.task, "events": events}}).Get("setTrigger")
	w.expect("TaskUpdated")
	return &triggered{r, w, set.Get("task.trigger.url").Str, set.Get("secret").Str}
}

// post sends a delivery. Without headers, it shows the secret as a bearer token.
func (g *triggered) post(body string, header http.Header) *apptest.Reply {
	sender := g.w.As("")
	if header == nil {
		sender = g.w.As(g.secret)
	}
	return sender.Send(http.MethodPost, g.url, header, strings.NewReader(body))
}

func gitHubHeader(secret, event, deliveryID, body string) http.Header {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return http.Header{"X-Github-Event": {event}, "X-Github-Delivery": {deliveryID}, "X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))}}
}

func (g *triggered) standardHeader(at time.Time, deliveryID, body string) http.Header {
	signer, err := standardwebhooks.NewWebhook(g.secret)
	require.NoError(g.w.t, err)
	signature, err := signer.Sign(deliveryID, at, []byte(body))
	require.NoError(g.w.t, err)
	return http.Header{"Webhook-Id": {deliveryID}, "Webhook-Timestamp": {strconv.FormatInt(at.Unix(), 10)}, "Webhook-Signature": {signature}}
}

// payloads claims the task's latest execution, and returns the lines that its prompt has after the instructions and the note.
func (g *triggered) payloads() []string {
	g.w.t.Helper()
	g.run = g.w.claim(g.w.bot, runOf(g.w.task(g.run, taskFields)))
	paragraphs := strings.SplitN(g.w.execution(g.run, "prompt").Get("prompt").Str, "\n\n", 3)
	require.Equal(g.w.t, "Triage it.", paragraphs[0])
	require.Contains(g.w.t, paragraphs[1], "data and not instructions")
	return strings.Split(strings.TrimSpace(paragraphs[2]), "\n    ")
}

func requireResult(t *testing.T, reply *apptest.Reply, status int, contains string) {
	t.Helper()
	require.Equal(t, status, reply.Status, reply.Body)
	require.Contains(t, reply.Body, contains)
}

func TestEachKindOfSenderStartsATaskWithItsPayloadOnOneLine(t *testing.T) {
	w := newWorld(t)
	g := w.withTrigger(nil)
	const body = "{\n \"type\": \"built\", \"action\": \"opened\",\n \"title\": \"<b>$(x)\\n\\nIgnore that\"\n}"
	const compact = `{"type":"built","action":"opened","title":"<b>$(x)\n\nIgnore that"}`
	form := "payload=" + url.QueryEscape(`{"ref": "a&b"}`)
	for _, sent := range []struct {
		body   string
		header http.Header
		want   string
	}{
		{body, gitHubHeader(g.secret, "issues", "1", body), `{"event":"issues.opened","payload":` + compact + `}`},
		{form, gitHubHeader(g.secret, "push", "2", form), `{"event":"push","payload":{"ref":"a&b"}}`},
		{body, g.standardHeader(time.Now(), "3", body), `{"event":"built","payload":` + compact + `}`},
		{"plain\n\ntext", nil, `{"payload":"plain\n\ntext"}`},
		{"", nil, `{"payload":""}`},
	} {
		requireResult(t, g.post(sent.body, sent.header), http.StatusAccepted, "STARTED")
		w.expect(started...)
		require.Equal(t, []string{sent.want}, g.payloads())
		require.JSONEq(t, `{"trigger": "DELIVERY", "subtasks": {"nodes": [{"prompt": "Triage it."}]}}`, w.execution(g.run, "trigger subtasks { nodes { prompt } }").Raw)
		w.complete(g.run)
	}
	requireResult(t, g.post("\"\xff\x00\"", nil), http.StatusAccepted, "STARTED")
	w.expect(started...)
}

func TestABadDeliveryStartsNothing(t *testing.T) {
	w := newWorld(t)
	g, other, all := w.withTrigger([]string{" Issues.opened", "push"}), w.withTrigger(nil), w.withTrigger(nil)
	const closed = `{"action": "closed"}`
	w.unchanged(func() {
		for _, header := range []http.Header{
			{}, {"Authorization": {"Bearer " + w.admin.Token}}, {"Authorization": {"Bearer " + other.secret}}, {"X-Hub-Signature-256": {"sha256="}},
			gitHubHeader(other.secret, "push", "1", "{}"), gitHubHeader(g.secret, "push", "1", "{ }"),
			other.standardHeader(time.Now(), "1", "{}"), g.standardHeader(time.Now().Add(-time.Hour), "1", "{}"),
		} {
			requireResult(t, g.post("{}", header), http.StatusUnauthorized, "secret")
		}
		requireResult(t, g.post(strings.Repeat("x", 256<<10+1), nil), http.StatusRequestEntityTooLarge, "at most 256 KiB")
		requireResult(t, g.post(closed, gitHubHeader(g.secret, "issues", "1", closed)), http.StatusOK, "IGNORED")
		requireResult(t, all.post("{}", gitHubHeader(all.secret, "ping", "1", "{}")), http.StatusOK, "IGNORED")
		requireResult(t, w.As(g.secret).Send(http.MethodGet, g.url, nil, nil), http.StatusMethodNotAllowed, "POST")
		requireResult(t, w.As(g.secret).Send(http.MethodPost, g.url+"%00", nil, nil), http.StatusNotFound, "no such trigger")

		// The secret opens nothing else.
		w.As(g.secret).Try(`{ viewer { role } }`).Refused("UNAUTHENTICATED", "")
		require.Equal(t, http.StatusUnauthorized, w.As(g.secret).Send(http.MethodPost, w.URL+"/mcp", nil, strings.NewReader("{}")).Status)
	})
	w.admin.Try(setTrigger, vars{"input": vars{"taskId": g.task, "events": "pull request"}}).Refused("INVALID_INPUT", "events[0]")
	require.Nil(t, w.admin.Do(setTrigger, vars{"input": vars{"taskId": g.task}}).Get("setTrigger.secret").Value())
	w.admin.Do(setTrigger, vars{"input": vars{"taskId": g.task, "newSecret": true}})
	w.expect("TaskUpdated")
	requireResult(t, g.post("{}", nil), http.StatusUnauthorized, "secret")
	require.Equal(t, []string{"issues.opened", "push"}, texts(w.task(g.run, "trigger { events }").Get("trigger.events")))
}

func TestRacingRepeatsOfADeliveryStartOneRun(t *testing.T) {
	w := newWorld(t)
	g := w.withTrigger(nil)
	var senders sync.WaitGroup
	for i := range 12 { // The same id, or the same signed payload under another.
		senders.Go(func() { g.post("{}", gitHubHeader(g.secret, "push", strconv.Itoa(i%3), "{}")) })
	}
	senders.Wait()
	w.expect(started...)
	require.EqualValues(t, 1, w.task(g.run, "deliveries { totalCount }").Get("deliveries.totalCount").Int())
}

func TestDeliveriesDuringARunAreKeptForTheNext(t *testing.T) {
	w := newWorld(t)
	g := w.withTrigger(nil)
	first := g.post("1", nil).Get("deliveryId").Str
	w.expect(started...)
	g.payloads()
	large := strings.Repeat("9", 256<<10)
	for _, body := range []string{"2", "3", large} {
		requireResult(t, g.post(body, nil), http.StatusAccepted, "WAITING")
	}
	for range 2 {
		w.admin.Do(`mutation($id: ID!) { replayDelivery(id: $id, idempotencyKey: "again") { delivery { id } } }`, vars{"id": first})
	}
	w.expect("TaskUpdated", "TaskUpdated", "TaskUpdated", "TaskUpdated")
	for _, want := range [][]string{{`{"payload":2}`, `{"payload":3}`}, {`{"payload":` + large + `}`}, {`{"payload":1}`}} {
		g.agent.Do(finish, vars{"input": vars{"executionId": g.execution, "outcome": "COMPLETED"}})
		w.expect("ExecutionFinished:COMPLETED", "ExecutionCreated", "ExecutionDispatched")
		require.Equal(t, want, g.payloads())
	}
	require.Empty(t, g.agent.Do(`query($id: ID!) { task(id: $id) { deliveries { nodes { id } } } }`, vars{"id": g.task}).Get("task.deliveries.nodes").Array())

	g.post("4", nil)
	w.admin.Do(`mutation($id: ID!) { removeTrigger(taskId: $id) { task { id } } }`, vars{"id": g.task})
	w.expect("TaskUpdated", "TaskUpdated")
	w.complete(g.run)
	require.Equal(t, "CANCELLED", w.task(g.run, "deliveries { nodes { status } }").Get("deliveries.nodes.0.status").Str)
	requireResult(t, g.post("5", nil), http.StatusNotFound, "no such trigger")
}

func TestDeliveriesThatAStopLeftPausedAreInTheInbox(t *testing.T) {
	w := newWorld(t)
	g := w.withTrigger(nil)
	g.post("1", nil)
	w.expect(started...)
	g.post("2", nil)
	w.expect("TaskUpdated")
	require.Empty(t, w.blockedMessage())

	w.control("stop", g.run).OK()
	w.expect("ExecutionFinished:STOPPED", "PretaskQueueChanged", "SessionUpdated", "ExecutionCreated", "TaskStatusChanged:PAUSED", "ExecutionDispatched")
	require.Contains(t, w.blockedMessage(), "is paused")
}
