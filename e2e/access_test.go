package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/sso"
	"github.com/errand/errand/internal/testkit/apptest"
)

// withSingleSignOn names a provider that no test calls.
func withSingleSignOn(s *apptest.Server) {
	s.Config.SSO = sso.Config{Issuer: "http://127.0.0.1:1", ClientID: "errand"}
}

// TestAccessTable tries every root field as every kind of caller.
func TestAccessTable(t *testing.T) {
	t.Parallel()
	for _, name := range slices.Sorted(maps.Keys(rootFields)) {
		t.Run(name, func(t *testing.T) {
			w, row := newWorld(t, withSingleSignOn), rootFields[name]
			clients := map[string]*apptest.Client{
				"nobody": w.As(""), "bot": w.bot,
				"viewer": w.admin.NewMember("viewer@example.com", "VIEWER"),
				"member": w.admin.NewMember("member@example.com", "MEMBER"),
				"admin":  w.admin.NewMember("admin@example.com", "ADMIN"),
			}

			p := w.props(w.admin)
			operation := fill(name, p.get)
			clients["secret"] = p.running().agent
			trigger := w.withTrigger(nil)
			w.unchanged(func() {
				for _, caller := range everyone {
					switch {
					case slices.Contains(row.callers, caller):
					case caller == "nobody":
						send(clients[caller], operation).Refused("UNAUTHENTICATED", "")
						send(w.As("errand_user_wrong"), operation).Refused("UNAUTHENTICATED", "")
						send(w.As(trigger.secret), operation).Refused("UNAUTHENTICATED", "")
					default:
						require.Equal(t, "FORBIDDEN", send(clients[caller], operation).Code(), caller)
					}
				}
			})
			require.Empty(t, w.blobs())

			for _, caller := range row.callers {
				if strings.HasPrefix(name, "Mutation.") {
					p = w.props(clients[caller])
					if operation = fill(name, p.get); caller == "secret" {
						clients[caller] = p.running().agent
					}
				}
				_, field, _ := strings.Cut(name, ".")
				require.NotNil(t, send(clients[caller], operation).OK().Get(field).Value(), caller)
				w.expect(row.events...)
			}
		})
	}
}

func TestAnyPersonMakesTheirOwnTokensAndLinks(t *testing.T) {
	w := newWorld(t)
	viewer := w.admin.NewMember("viewer@example.com", "VIEWER")
	viewer.Do(`mutation { createSignInLink { code } }`)
	own := viewer.Do(`mutation { createToken(input: {name: "own"}) { secret } }`).Get("createToken.secret").String()
	require.Equal(t, "VIEWER", w.As(own).Do(`{ viewer { role } }`).Get("viewer.role").String())

	w.bot.Try(`mutation { createSignInLink { code } }`).Refused("FORBIDDEN", "")
	w.bot.Try(`mutation { createToken(input: {name: "own"}) { secret } }`).Refused("FORBIDDEN", "")
}

func TestOnlyAnAdminSeesAndRevokesOthersTokens(t *testing.T) {
	w := newWorld(t)
	member := w.admin.NewMember("member@example.com", "MEMBER")
	const botTokens = `{ bots { tokens { id } } }`
	tokenID := w.admin.Do(botTokens).Get("bots.0.tokens.0.id").String()
	for _, c := range []*apptest.Client{member, w.bot} {
		require.JSONEq(t, `[{"tokens": null}]`, c.Do(botTokens).Get("bots").Raw)
		require.JSONEq(t, `{"node": null}`, c.Do(`query($id: ID!) { node(id: $id) { id } }`, vars{"id": tokenID}).Raw)
	}
	require.JSONEq(t, `{"role": null, "tokens": [], "workspace": {"members": null}}`,
		w.bot.Do(`{ viewer { role tokens { id } workspace { members { role } } } }`).Get("viewer").Raw)

	const membersTokens = `{ viewer { workspace { members { tokens { name } } } } }`
	require.JSONEq(t, `[{"tokens": [{"name": "test"}]}, {"tokens": []}]`, w.admin.Do(membersTokens).Get("viewer.workspace.members").Raw)
	require.JSONEq(t, `[{"tokens": null}, {"tokens": []}]`, member.Do(membersTokens).Get("viewer.workspace.members").Raw)

	const revoke = `mutation($id: ID!) { revokeToken(id: $id) { id } }`
	member.Try(revoke, vars{"id": tokenID}).Refused("NOT_FOUND", "id")
	w.admin.Do(revoke, vars{"id": tokenID})
	w.bot.Try(`{ viewer { role } }`).Refused("UNAUTHENTICATED", "")
	require.JSONEq(t, `[{"tokens": []}]`, w.admin.Do(botTokens).Get("bots").Raw)
}

func TestOnlyAnAdminEditsABotsInstructions(t *testing.T) {
	w := newWorld(t)
	edit := `mutation { updateDocument(id: "` + w.admin.Do(`{ bots { document { id } } }`).Get("bots.0.document.id").String() +
		`", input: {content: "Be brief."}) { document { owner { ... on Bot { name } } } } }`
	w.admin.NewMember("member@example.com", "MEMBER").Try(edit).Refused("FORBIDDEN", "")
	require.Equal(t, "bot", w.admin.Do(edit).Get("updateDocument.document.owner.name").String())
	w.expect("DocumentUpdated")
}

func TestASecretSeesNoOtherExecutionOfItsTask(t *testing.T) {
	w := newWorld(t)
	first := w.running()
	w.complete(first)
	w.control("restart", first).OK()
	w.expect(started...)
	require.JSONEq(t, `{"currentExecution": null, "executions": {"totalCount": 1, "nodes": [{"version": 1}]}}`,
		first.agent.Do(`{ tasks { nodes { currentExecution { id } executions { totalCount nodes { version } } } } }`).Get("tasks.nodes.0").Raw)
}

func TestATaskThatChangesHandsShowsNeitherBotTheOthersWork(t *testing.T) {
	w := newWorld(t)
	next, r := w.admin.NewBot("next"), w.running()
	w.admin.Do(updateTask, vars{"id": r.task, "input": vars{"botId": next.ID, "description": "Private"}})
	w.admin.Do(editDocument, vars{"id": r.document, "input": vars{"content": "For the next bot"}})
	w.expect(edited...)

	require.JSONEq(t, `[{"description": "Private", "executions": {"totalCount": 0}}]`,
		next.Do(`{ tasks { nodes { description executions { totalCount } } } }`).Get("tasks.nodes").Raw)
	v := vars{"id": r.execution, "document": r.document, "version": w.task(r, `document { currentVersion { id } }`).Get("document.currentVersion.id").String()}
	for _, former := range []*apptest.Client{w.bot, r.agent} {
		require.JSONEq(t, `{"tasks": {"totalCount": 0}, "document": null, "node": null, "execution": {
			"documentVersion": {"version": 1}, "task": {"description": null, "bot": {"name": "next"}, "creator": {"name": "Admin", "email": ""}}}}`,
			former.Do(`query($id: ID!, $document: ID!, $version: ID!) { tasks { totalCount } document(id: $document) { id } node(id: $version) { id }
				execution(id: $id) { documentVersion { version } task { description bot { name } creator { name ... on User { email } } } } }`, v).Raw)
		for _, hidden := range []string{`document { id }`, `bot { document { id } }`} {
			former.Try(`query($id: ID!) { execution(id: $id) { task {`+hidden+`} } }`, v).Refused("FORBIDDEN", "")
		}
	}
	w.complete(r)
}
