package e2e

import (
	"bufio"
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

const connectPhone = `mutation($server: String) { connectPhone(server: $server) { url qrCode webhook { id } } }`

// phone plays the ntfy app, on a real ntfy server.
type phone struct {
	t        *testing.T
	url      string
	messages *bufio.Scanner
}

func (w *world) connectPhone(person *apptest.Client, server any) *phone {
	w.t.Helper()
	url := person.Do(connectPhone, vars{"server": server}).Get("connectPhone.url").String()
	ctx, cancel := context.WithTimeout(w.t.Context(), time.Minute)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/json?since=all", nil)
	require.NoError(w.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(w.t, err)
	w.t.Cleanup(func() {
		cancel()
		_ = response.Body.Close()
	})
	p := &phone{t: w.t, url: url, messages: bufio.NewScanner(response.Body)}
	require.Equal(w.t, "Connected to Errand", p.next().Get("title").Str)
	return p
}

// next waits for the next notification.
func (p *phone) next() gjson.Result {
	p.t.Helper()
	for p.messages.Scan() {
		if m := gjson.Parse(p.messages.Text()); m.Get("event").Str == "message" {
			return m
		}
	}
	require.Fail(p.t, "no notification came")
	return gjson.Result{}
}

// post does what the app does for a button.
func (p *phone) post(url, body string) {
	p.t.Helper()
	require.Equal(p.t, http.StatusOK, apptest.At(p.t, url, "").Send(http.MethodPost, url, nil, strings.NewReader(body)).Status)
}

func (p *phone) press(m gjson.Result, label string) {
	p.t.Helper()
	button := m.Get(`actions.#(label=="` + label + `")`)
	require.Equal(p.t, "http", button.Get("action").Str, m.Raw)
	p.post(button.Get("url").Str, button.Get("body").Str)
}

func permissionToRun(command string) vars {
	return vars{
		"kind": "PERMISSION", "prompt": "Run a command?", "details": vars{"tool": "Bash", "input": vars{"command": command}},
		"actions": []vars{{"label": "Allow", "value": "allow"}, {"label": "Always allow", "value": "always"}, {"label": "Deny", "value": "deny"}},
	}
}

func (w *world) answerTo(questionID string) string {
	w.t.Helper()
	q := w.admin.Do(`query($id: ID!) { node(id: $id) { ... on Intervention { status response { action } resolvedBy { id } } } }`, vars{"id": questionID})
	return strings.TrimSpace(q.Get("node.status").Str + " " + q.Get("node.response.action").Str + " " + q.Get("node.resolvedBy.id").Str)
}

func TestAButtonAnswersItsQuestionOnceAndAnAlteredOrLateOneChangesNothing(t *testing.T) {
	w := newWorld(t)
	admins := w.connectPhone(w.admin, testenv.Ntfy(t))
	member := w.admin.NewMember("member@example.com", "MEMBER")
	p, r := w.connectPhone(member, nil), w.running()
	first := w.ask(r, permissionToRun("npm test"))
	asked, askedAdmin := p.next(), admins.next()
	require.Equal(t, "Run a command?\ncommand: npm test\ntool: Bash", asked.Get("message").Str)
	require.Equal(t, []string{"Allow", "Deny", "Open in Errand"}, texts(asked.Get("actions.#.label")))

	// A topic's messages are dealt with in order, so the genuine press comes after the altered ones have been.
	answers, allow := asked.Get("actions.0.url").Str, strings.Fields(asked.Get("actions.0.body").Str)
	deny := strings.Fields(asked.Get("actions.1.body").Str)
	for _, altered := range []string{
		"allow", first + " 0", first + " 0 " + deny[2], first + " 1 " + allow[2], first + " 99 " + allow[2], askedAdmin.Get("actions.0.body").Str,
	} {
		p.post(answers, altered)
	}
	p.press(asked, "Deny")
	w.expect("InterventionResolved", "TaskStatusChanged:IN_PROGRESS")
	require.Equal(t, "RESOLVED deny "+member.ID, w.answerTo(first))
	require.Equal(t, "Answered: Deny", p.next().Get("title").Str)

	second := w.ask(r, with(permissionToRun("npm test"), vars{"expiresAt": w.Clock.Now().Add(time.Minute)}))
	askedAgain := p.next()
	w.unchanged(func() {
		p.press(asked, "Deny")
		p.post(answers, second+" 0 "+allow[2])
		p.press(asked, "Allow")
		require.Contains(t, p.next().Get("message").Str, "answered already: Deny")
	})

	w.Clock.Advance(time.Minute)
	w.expect("InterventionExpired", "TaskStatusChanged:IN_PROGRESS")
	p.press(askedAgain, "Allow")
	require.Equal(t, "Your answer was not used", p.next().Get("title").Str)
	require.Equal(t, "EXPIRED", w.answerTo(second))
}

func TestAButtonPressedWhileTheServerIsDownCountsOnceItIsBack(t *testing.T) {
	w := newWorld(t)
	p := w.connectPhone(w.admin, testenv.Ntfy(t))
	question := w.ask(w.running())
	asked := p.next()
	w.Stop()
	p.press(asked, "Yes")
	w.Resume()
	w.expect("InterventionResolved", "TaskStatusChanged:IN_PROGRESS")
	require.Equal(t, "RESOLVED yes "+w.admin.ID, w.answerTo(question))
}

func TestWhatANotificationCannotShowWholeGetsALinkInsteadOfAllow(t *testing.T) {
	w := newWorld(t)
	p := w.connectPhone(w.admin, testenv.Ntfy(t))
	onlyDeny, onlyLink := []string{"Deny", "Open in Errand"}, []string{"Open in Errand"}
	for _, c := range []struct {
		question vars
		buttons  []string
	}{
		{permissionToRun("echo " + strings.Repeat("é", 400) + "; rm -rf ~"), onlyDeny},
		{permissionToRun("echo hi" + strings.Repeat("\n", 20) + "rm -rf ~"), onlyDeny},
		{permissionToRun("echo \u202ehi"), onlyDeny},
		{vars{"prompt": "⚠\ufe0f Go on?"}, []string{"Yes", "No"}},
		{vars{"actions": []vars{{"label": "Drop it", "value": "drop"}, {"label": "Keep it and move all the rows first", "value": "keep"}}}, []string{"1. Drop it", text.Headline("2. Keep it and move all the rows first", 30)}},
		{vars{"actions": nil}, onlyLink},
		{vars{"actions": append([]vars{{"label": "A", "value": "a"}, {"label": "B", "value": "b"}}, yesOrNo...)}, onlyLink},
		{vars{"actions": append([]vars{{"label": "Other", "value": "other", "needsMessage": true}}, yesOrNo...)}, []string{"Yes", "No", "Open in Errand"}},
	} {
		r := w.running()
		w.ask(r, c.question)
		asked := p.next()
		require.Equal(t, c.buttons, texts(asked.Get("actions.#.label")), asked.Raw)
		require.Equal(t, w.URL+"/tasks/"+r.task, asked.Get("click").Str)
	}
}

func TestAPhoneHasOnlyItsPersonsPresentRights(t *testing.T) {
	w := newWorld(t)
	admins := w.connectPhone(w.admin, testenv.Ntfy(t))
	require.Equal(t, admins.url, w.connectPhone(w.admin, nil).url, "connecting again shows the same topic")
	member := w.admin.NewMember("member@example.com", "MEMBER")
	member.Try(connectPhone, vars{"server": testenv.Ntfy(t)}).Refused("FORBIDDEN", "")
	p, r := w.connectPhone(member, nil), w.running()
	question := w.ask(r)
	asked := p.next()

	w.admin.Do(`mutation($id: ID!) { updateMember(id: $id, role: VIEWER) { member { role } } }`, vars{"id": member.ID})
	p.press(asked, "Yes")
	require.Contains(t, p.next().Get("message").Str, "needs the role MEMBER")
	require.Equal(t, "PENDING", w.answerTo(question))

	w.admin.Do(`mutation($id: ID!) { removeMember(id: $id) { id } }`, vars{"id": member.ID})
	w.ask(w.running())
	var reason string
	w.awaitRow("SELECT last_error FROM webhooks WHERE disabled", nil, &reason)
	require.Contains(t, reason, "has been removed")
}

func TestAPrivateNtfyServerOutlivesItsTopicsAndAWrongOneReplacesNothing(t *testing.T) {
	w, server := newWorld(t), testenv.Ntfy(t)
	first := w.connectPhone(w.admin, server)
	w.admin.Try(connectPhone, vars{"server": first.url}).Refused("INVALID_INPUT", "server")
	require.Equal(t, first.url, w.connectPhone(w.admin, nil).url)

	w.admin.Do(`mutation { disconnectPhone { id } }`)
	var kept string
	w.awaitRow("SELECT ntfy_server FROM workspaces", nil, &kept)
	require.Equal(t, server+"/", kept) // Were it lost, the next line would post to the public server.
	second := w.connectPhone(w.admin, nil)
	require.NotEqual(t, first.url, second.url)
	require.True(t, strings.HasPrefix(second.url, server), second.url)
}
