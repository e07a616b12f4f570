package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/testkit/apptest"
)

func TestEveryCreateIsIdempotent(t *testing.T) {
	w := newWorld(t)
	for _, operation := range []string{
		`addMember(input: {email: "new@example.com", name: "New", idempotencyKey: "k"}) { member { user { id } } }`,
		`createBot(input: {name: "new", idempotencyKey: "k"}) { secret bot { id } }`,
		`createToken(input: {name: "new", idempotencyKey: "k"}) { secret token { id } }`,
		`createWebhook(input: {url: "` + w.URL + `/healthz", types: ["RunSkipped"], idempotencyKey: "k"}) { secret webhook { id } }`,
	} {
		replies := make([]string, 4)
		var racing sync.WaitGroup
		for i := range replies {
			racing.Go(func() { replies[i] = w.admin.Try("mutation { made: " + operation + " }").Body })
		}
		racing.Wait()
		require.Len(t, slices.Compact(replies), 1)
		require.NotContains(t, replies[0], "errors")
		if secret := gjson.Get(replies[0], "data.made.secret").Str; strings.HasPrefix(secret, "errand_") {
			w.As(secret).Do(`{ viewer { role } }`)
		}
	}
}

func TestAnEditAgainstAnOldRevisionIsRefused(t *testing.T) {
	w := newWorld(t)
	p := w.props(w.admin)
	for _, c := range []struct{ thing, kind, edit string }{
		{p.get("upcoming"), "Task", `updateTask(id: "%s", input: {title: "%s", ifRevision: "%s"})`},
		{p.get("upcoming"), "Task", `setTrigger(input: {taskId: "%s", events: ["%s"], ifRevision: "%s"})`},
		{p.get("pretask"), "Pretask", `updatePretask(id: "%s", content: "%s", ifRevision: "%s")`},
		{w.bot.ID, "Bot", `updateBot(id: "%s", input: {name: "%s", ifRevision: "%s"})`},
		{p.get("webhook"), "Webhook", `updateWebhook(id: "%s", input: {url: "` + w.URL + `/%s", ifRevision: "%s"})`},
		{p.get("user"), "User", `updateProfile(userId: "%s", input: {name: "%s", ifRevision: "%s"})`},
	} {
		read := func() string {
			return w.admin.Do(`query($id: ID!) { node(id: $id) { ... on `+c.kind+` { revision } } }`, vars{"id": c.thing}).Get("node.revision").Str
		}
		edit := func(value, revision string) *apptest.Reply {
			return w.admin.Try("mutation { " + fmt.Sprintf(c.edit, c.thing, value, revision) + " { __typename } }")
		}
		old := read()
		edit("first", old).OK()
		edit("second", old).Refused("CONFLICT", "ifRevision")
		edit("second", read()).OK()
	}
	const setCap = `mutation($read: String) { setDailyCap(input: {maxTokens: 5000, ifRevision: $read}) { dailyCap { revision } } }`
	revision := w.admin.Do(setCap, vars{"read": ""}).Get("setDailyCap.dailyCap.revision").Str
	w.admin.Try(setCap, vars{"read": ""}).Refused("CONFLICT", "ifRevision")
	w.admin.Do(setCap, vars{"read": revision})
	w.take(0)
}

func TestTheAuditLogHasEachChangeAndNoSecretAndIsOnlyForAdmins(t *testing.T) {
	w := newWorld(t)
	member := w.admin.NewMember("member@example.com", "MEMBER")
	const follow = `subscription($after: Cursor) { events(after: $after, filter: {types: ["AuditEntryAdded", "TaskCreated"]}) { __typename } }`
	asAdmin, asMember := w.admin.Subscribe(follow, vars{"after": w.cursor}), member.Subscribe(follow, vars{"after": w.cursor})
	p := w.props(w.admin)
	for name, action := range map[string]string{
		"addMember": "MEMBER_ADDED", "updateMember": "MEMBER_CHANGED", "createSignInLink": "INVITATION_CREATED", "updateProfile": "MEMBER_CHANGED",
		"createToken": "TOKEN_CREATED", "revokeToken": "TOKEN_REVOKED", "createBot": "BOT_CREATED", "updateBot": "BOT_CHANGED",
		"archiveBot": "BOT_ARCHIVED", "setDailyCap": "DAILY_CAP_CHANGED", "addRule": "RULE_ADDED", "removeRule": "RULE_REMOVED",
		"createWebhook": "WEBHOOK_CREATED", "updateWebhook": "WEBHOOK_CHANGED", "deleteWebhook": "WEBHOOK_DELETED", "removeMember": "MEMBER_REMOVED",
	} {
		w.admin.Do(fill("Mutation."+name, w.props(w.admin).get))
		latest := w.admin.Do(`{ auditLog(first: 1) { nodes { action actor { id } } } }`).Get("auditLog.nodes.0")
		require.Equal(t, []string{action, w.admin.ID}, []string{latest.Get("action").Str, latest.Get("actor.id").Str}, name)
	}
	require.NotRegexp(t, `errand_|whsec_|healthz`, w.admin.Do(`{ auditLog(first: 200) { nodes { description } } }`).Raw)

	p.get("upcoming")
	require.Equal(t, "AuditEntryAdded", asAdmin.Next().OK().Get("events.__typename").Str)
	require.Equal(t, "TaskCreated", asMember.Next().OK().Get("events.__typename").Str)
	require.Empty(t, member.Do(`{ events(filter: {types: ["AuditEntryAdded"]}) { nodes { cursor } } }`).Get("events.nodes").Array())
}

func TestAnInvitationIsListedUntilItIsUsedReplacedOrRevoked(t *testing.T) {
	w := newWorld(t)
	member := w.admin.NewMember("member@example.com", "MEMBER")
	member = w.As(member.Do(`mutation { changePassword(new: "correct horse") { token viewer { actor { id } } } }`).Get("changePassword.token").Str)
	userID := member.Do(`{ viewer { actor { id } } }`).Get("viewer.actor.id").Str
	invite := func(resets bool) vars {
		const create = `mutation($id: ID, $resets: Boolean!) { createSignInLink(userId: $id, resetsPassword: $resets) { code } }`
		return vars{"code": w.admin.Do(create, vars{"id": userID, "resets": resets}).Get("createSignInLink.code").Str}
	}
	const (
		redeem = `mutation($code: String!) { redeemSignInLink(code: $code) { token } }`
		listed = `{ viewer { workspace { members { invitation { resetsPassword } } } } }`
	)
	replaced, revoked := invite(false), invite(false)
	require.JSONEq(t, `[null, {"resetsPassword": false}]`, w.admin.Do(listed).Get("viewer.workspace.members.#.invitation").Raw)
	require.JSONEq(t, `[null, null]`, member.Do(listed).Get("viewer.workspace.members.#.invitation").Raw)
	w.As("").Try(redeem, replaced).Refused("UNAUTHENTICATED", "")
	w.admin.Do(`mutation($id: ID!) { revokeInvitation(userId: $id) { __typename } }`, vars{"id": userID})
	w.As("").Try(redeem, revoked).Refused("UNAUTHENTICATED", "")

	member.Try(`mutation { createSignInLink(resetsPassword: true) { code } }`).Refused("INVALID_INPUT", "resetsPassword")
	w.As(w.As("").Do(redeem, invite(true)).Get("redeemSignInLink.token").Str).Do(`mutation { changePassword(new: "battery staple") { token } }`)
	member.Try(`{ viewer { role } }`).Refused("UNAUTHENTICATED", "")
	require.JSONEq(t, `[null, null]`, w.admin.Do(listed).Get("viewer.workspace.members.#.invitation").Raw)
}

func TestASearchLooksInInstructionsRepliesAndErrors(t *testing.T) {
	w := newWorld(t)
	found := func(caller *apptest.Client, filter vars) []string {
		reply := caller.Do(`query($filter: TaskFilter) { tasks(filter: $filter, direction: ASC) { totalCount nodes { title } } }`, vars{"filter": filter})
		require.Len(t, reply.Get("tasks.nodes").Array(), int(reply.Get("tasks.totalCount").Int()))
		return texts(reply.Get("tasks.nodes.#.title"))
	}
	told := w.upcoming(vars{"title": "Told", "instructions": "Rename the ÜBER module", "project": "app"})
	replied, failed := w.running(vars{"title": "Replied"}), w.running(vars{"title": "Failed"})
	w.Clock.Advance(time.Second)
	replied.agent.Do(finish, vars{"input": vars{"executionId": replied.execution, "outcome": "COMPLETED", "summary": "The cache module is gone"}})
	failed.agent.Do(finish, vars{"input": vars{"executionId": failed.execution, "outcome": "FAILED", "error": vars{"code": "X", "message": "ENOSPC in cache"}}})

	require.Equal(t, []string{"Told"}, found(w.admin, vars{"search": "über"}))
	require.Equal(t, []string{"Told", "Replied"}, found(w.admin, vars{"search": "module"}))
	require.Equal(t, []string{"Failed"}, found(w.admin, vars{"search": "failed enospc"}))
	require.Equal(t, []string{"Told"}, found(w.admin, vars{"project": "app"}))
	require.Equal(t, []string{"Replied", "Failed"}, found(w.admin, vars{"updatedSince": w.Clock.Now()}))
	require.Equal(t, []string{"Told"}, found(w.admin, vars{"updatedUntil": w.Clock.Now()}))
	require.Empty(t, found(w.bot, vars{"search": "cache"}))
	w.admin.Do(editDocument, vars{"id": told.document, "input": vars{"content": "Another plan"}})
	require.Equal(t, []string{"Replied"}, found(w.admin, vars{"search": "module"}))
	w.take(0)
}

func TestADashboardReadsUsageExecutionsAndSeveralNodes(t *testing.T) {
	w := newWorld(t)
	first, second := w.running(vars{"project": "app"}), w.running()
	for i, r := range []*run{first, second} {
		r.agent.Do(`mutation($id: ID!, $n: Long!) { reportUsage(executionId: $id, usage: {inputTokens: $n}) { __typename } }`, vars{"id": r.execution, "n": 10 + i})
		w.expect("TokenUsageUpdated")
	}
	w.complete(first)
	require.JSONEq(t, fmt.Sprintf(`{
		"nodes": [{"url": %q, "usage": {"inputTokens": 10}, "sessions": {"nodes": [{"id": %q}]}}, null, {"name": "bot"}],
		"all": {"nodes": [{"id": %q}, {"id": %[4]q}]}, "running": {"nodes": [{"id": %[4]q}]}}`,
		w.URL+"/tasks/"+first.task, first.session, first.execution, second.execution),
		w.admin.Do(`query($ids: [ID!]!) {
			nodes(ids: $ids) { ... on Task { url usage { inputTokens } sessions { nodes { id } } } ... on Bot { name } }
			all: executions(direction: ASC) { nodes { id } } running: executions(filter: {status: [IN_PROGRESS]}) { nodes { id } } }`,
			vars{"ids": []string{first.task, "nothing", w.bot.ID}}).Raw)

	w.admin.Do(`mutation($id: ID!) { deleteTask(id: $id) { id } }`, vars{"id": first.task})
	const period = `from: "2000-01-01T00:00:00Z", to: "2200-01-01T00:00:00Z"`
	require.JSONEq(t, `{"people": [{"label": "Admin", "tokenUsage": 21}], "projects": [{"key": "", "tokenUsage": 11}, {"key": "app", "tokenUsage": 10}]}`,
		w.admin.Do(`{ people: usage(`+period+`, groupBy: PERSON) { label tokenUsage } projects: usage(`+period+`, groupBy: PROJECT) { key tokenUsage } }`).Raw)
	w.take(0)
}
