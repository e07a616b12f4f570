package e2e

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

// scoped returns the admin as they act through a new token with a scope.
func (w *world) scoped(scope vars) *apptest.Client {
	w.t.Helper()
	return w.admin.As(w.admin.Do(createToken, vars{"input": with(vars{"name": "scoped"}, scope)}).Get("createToken.secret").String())
}

var (
	// ownAccount are the fields that any person may use, but not through a token with a scope.
	ownAccount = []string{"Mutation.changePassword", "Mutation.revokeToken", "Mutation.updateProfile", "Mutation.disconnectPhone"}
	// outsideWork are the fields that begin work which has no bot.
	outsideWork = []string{"Mutation.importSession", "Mutation.startTerminalTurn"}
	// aboutOutsideWork are the fields whose operations in rootFields name such work.
	aboutOutsideWork = regexp.MustCompile(`<(imported|importedPrompt|terminal)>`)
)

// TestAccessTableForScopes tries every root field through an admin's token with each scope, on work that the scope covers.
func TestAccessTableForScopes(t *testing.T) {
	t.Parallel()
	for _, name := range slices.Sorted(maps.Keys(rootFields)) {
		for _, kind := range []string{"readOnly", "botIds", "projects"} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				w, row := newWorld(t, withSingleSignOn), rootFields[name]
				w.projects = []string{"app"}
				w.runner("props")
				role, refusal := "member", "FORBIDDEN"
				if kind == "readOnly" {
					role = "viewer"
				} else if aboutOutsideWork.MatchString(row.operation) {
					refusal = "NOT_FOUND"
				}
				scopes := vars{"readOnly": true, "botIds": []string{w.bot.ID}, "projects": w.projects}
				caller, operation := w.scoped(vars{kind: scopes[kind]}), fill(name, w.props(w.admin).get)
				root, field, _ := strings.Cut(name, ".")
				switch {
				case root == "Subscription":
					w.open() // It makes an event that the scope covers.
				case field == "createTask" || field == "openSession":
					operation = strings.Replace(operation, "botId:", `project: "app", botId:`, 1)
				}
				if !slices.Contains(row.callers, role) || slices.Contains(slices.Concat(ownAccount, outsideWork), name) || refusal == "NOT_FOUND" {
					w.unchanged(func() { require.Equal(t, refusal, send(caller, operation).Code()) })
				} else {
					require.NotNil(t, send(caller, operation).OK().Get(field).Value())
					w.expect(row.events...)
				}
			})
		}
	}
}

func TestALimitedTokenFindsNothingOutsideItsScope(t *testing.T) {
	w := newWorld(t)
	start := w.cursor
	p, ids := w.furnish()
	// People, their own tokens and the workspace's rules are nobody's work.
	hidden := slices.DeleteFunc(ids, regexp.MustCompile(`^(workspace|user|token|rule)_`).MatchString)
	ofBots := anyID.FindAllString(w.admin.Do(`{ bots { id runners { id } document { id currentVersion { id } } } }`).Raw, -1)
	w.bot = w.admin.NewBot("other")
	byBot, byProject := w.scoped(vars{"botIds": []string{w.bot.ID}}), w.scoped(vars{"projects": []string{"app"}})
	w.projects = []string{"app"}
	w.runner("props")
	w.props(w.admin).running()
	before := w.admin.Do(`{ tasks(first: 200) { nodes { id updatedAt } } }`).Raw

	probe(t, p, hidden, byBot, start)
	probe(t, p, slices.DeleteFunc(hidden, func(i string) bool { return slices.Contains(ofBots, i) }), byProject, start)
	require.Equal(t, before, w.admin.Do(`{ tasks(first: 200) { nodes { id updatedAt } } }`).Raw)
	w.take(0)
}

func TestALimitedTokenSeesOnlyItsOwnProjectsOnARunner(t *testing.T) {
	w := newWorld(t)
	runnerID := w.runner("laptop", "app", "secret")
	const query = `query($bot: ID!, $runner: ID!) { bot(id: $bot) { runners { projects } } node(id: $runner) { ... on Runner { projects } } }`
	for caller, want := range map[*apptest.Client][]string{w.admin: {"app", "secret"}, w.scoped(vars{"projects": []string{"app"}}): {"app"}} {
		got := caller.Do(query, vars{"bot": w.bot.ID, "runner": runnerID})
		require.Equal(t, want, texts(got.Get("bot.runners.0.projects")))
		require.Equal(t, want, texts(got.Get("node.projects")))
	}
}

func TestALimitedTokenCannotMoveWorkOrRightsOutOfItsScope(t *testing.T) {
	w := newWorld(t)
	other, outside := w.admin.NewBot("other"), w.upcoming(vars{"project": "secret", "worktree": true})
	inside := w.upcoming(vars{"project": "app"})
	limited := w.scoped(vars{"botIds": []string{w.bot.ID}, "projects": []string{"app"}})
	readOnly := w.scoped(vars{"readOnly": true})
	w.unchanged(func() {
		for _, c := range []struct {
			input       vars
			code, field string
		}{
			{vars{"project": "secret"}, "FORBIDDEN", ""},
			{vars{"project": nil}, "FORBIDDEN", ""},
			{vars{"botId": other.ID}, "NOT_FOUND", "botId"},
			{vars{"reviewerId": other.ID}, "NOT_FOUND", "reviewerId"},
			{vars{"after": []string{outside.task}}, "NOT_FOUND", "after"},
			{vars{"base": outside.task}, "NOT_FOUND", "base"},
		} {
			limited.Try(updateTask, vars{"id": inside.task, "input": c.input}).Refused(c.code, c.field)
			limited.Try(createTask, vars{"input": with(vars{"botId": w.bot.ID, "title": "New", "project": "app"}, c.input)}).Refused(c.code, c.field)
		}
		for _, caller := range []*apptest.Client{limited, readOnly} {
			caller.Try(createToken, vars{"input": vars{"name": "wider"}}).Refused("FORBIDDEN", "")
			caller.Try(`mutation { createSignInLink { code } }`).Refused("FORBIDDEN", "")
			caller.Try(`mutation { connectPhone { url } }`).Refused("FORBIDDEN", "")
		}
	})
	require.JSONEq(t, `{"taskCounts": {"upcoming": 1}, "bots": [{"name": "bot"}]}`, limited.Do(`{ taskCounts { upcoming } bots { name } }`).Raw)

	live := limited.Subscribe(`subscription($after: Cursor) { taskEvents(after: $after) { taskId } }`, vars{"after": w.cursor})
	for _, r := range []*run{outside, inside} {
		w.admin.Do(updateTask, vars{"id": r.task, "input": vars{"title": "Edited"}})
		w.expect("TaskUpdated")
	}
	require.Equal(t, inside.task, live.Next().OK().Get("taskEvents.taskId").String())
}

func TestALimitedTokenCannotReadOrRemoveAHiddenTaskOrReviewerThroughAVisibleTask(t *testing.T) {
	w := newWorld(t)
	w.ignoresStalls = true
	limited := w.scoped(vars{"botIds": []string{w.bot.ID}, "projects": []string{"app"}})
	hidden := w.dispatched(vars{"project": "secret", "title": "Hidden title"})
	w.stop(hidden)
	waiting := w.upcoming(vars{"project": "app", "worktree": true, "after": []string{hidden.task}, "reviewerId": w.admin.NewBot("other").ID})
	for _, input := range []vars{{"after": []string{}}, {"reviewerId": nil}} {
		limited.Try(updateTask, vars{"id": waiting.task, "input": input}).Refused("FORBIDDEN", "")
	}
	w.admin.Do(`mutation($id: ID!) { startTask(id: $id) { __typename } }`, vars{"id": waiting.task})
	w.awaitRow("SELECT FROM interventions", nil)
	question := limited.Do(`{ interventions { nodes { prompt } } }`).Get("interventions.nodes.0.prompt").Str
	require.Contains(t, question, hidden.task)
	require.NotContains(t, question, "Hidden title")

	w.admin.Do(`mutation($id: ID!) { stopTask(id: $id) { __typename } }`, vars{"id": waiting.task})
	w.admin.Do(updateTask, vars{"id": waiting.task, "input": vars{"project": "secret", "title": "Hidden title"}})
	after := limited.Do(`query($id: ID!) { task(id: $id) { title } executions { nodes { id } } sessions { nodes { id } } }`, vars{"id": waiting.task})
	require.JSONEq(t, `{"task": null, "executions": {"nodes": []}, "sessions": {"nodes": []}}`, after.Raw)
	w.take(0)
}
