package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/testkit/apptest"
)

const (
	addRule    = `mutation($input: AddRuleInput!) { addRule(input: $input) { rule { id pattern project isBuiltIn createdBy { name } } } }`
	removeRule = `mutation($id: ID!) { removeRule(id: $id) { id } }`

	permissionFields = `id status response { action message } resolvedBy { id } rule { id effect kind pattern project } suggestedRules { kind pattern }`
)

var permissionActions = []vars{{"label": "Allow", "value": "allow"}, {"label": "Always", "value": "always"}, {"label": "Deny", "value": "deny"}}

func (w *world) addRule(effect, kind, pattern string, more ...vars) (ruleID string) {
	w.t.Helper()
	return w.admin.Do(addRule, vars{"input": with(vars{"effect": effect, "kind": kind, "pattern": pattern}, more...)}).Get("addRule.rule.id").String()
}

// patterns returns the patterns of the rules that people added.
func (w *world) patterns(project any) []string {
	w.t.Helper()
	listed := w.bot.Do(`query($project: String) { rules(project: $project) { pattern isBuiltIn } }`, vars{"project": project})
	return texts(listed.Get("rules.#(isBuiltIn==false)#.pattern"))
}

// askToRun asks for permission to run a command. It expects no events.
func (w *world) askToRun(r *run, command string, input ...vars) gjson.Result {
	w.t.Helper()
	asked := with(vars{
		"executionId": r.execution, "kind": "PERMISSION", "prompt": "Run " + command + "?", "actions": permissionActions,
		"subject": vars{"tool": "Bash", "command": command},
	}, input...)
	return r.agent.Do(`mutation($input: RequestInterventionInput!) { requestIntervention(input: $input) { intervention {`+permissionFields+`} } }`,
		vars{"input": asked}).Get("requestIntervention.intervention")
}

// waitsToRun is askToRun for a first question that no rule answers.
func (w *world) waitsToRun(r *run, command string, input ...vars) gjson.Result {
	w.t.Helper()
	q := w.askToRun(r, command, input...)
	require.Equal(w.t, "PENDING", q.Get("status").String())
	w.expect("InterventionRequested", "TaskStatusChanged:PENDING_ACTION")
	return q
}

func (w *world) resolve(q gjson.Result, input vars) {
	w.t.Helper()
	w.admin.Do(answer, vars{"id": q.Get("id").String(), "input": input})
	w.expect("InterventionResolved", "TaskStatusChanged:IN_PROGRESS")
}

func TestRulesAreAddedOnceListedAndRemoved(t *testing.T) {
	w := newWorld(t)
	w.upcoming(vars{"project": "shop"})
	w.bot.Do(announce, vars{"key": "k", "projects": []string{"blog"}})

	added := w.admin.Do(addRule, vars{"input": vars{"effect": "ALLOW", "kind": "HOST", "pattern": " https://Example.com/docs "}}).Get("addRule.rule")
	require.Equal(t, `["example.com",null,false,"Admin"]`, added.Get("[pattern,project,isBuiltIn,createdBy.name]").Raw)
	host := added.Get("id").String()
	require.Equal(t, host, w.addRule("ALLOW", "HOST", "example.com."))
	require.Equal(t, w.addRule("DENY", "TOOL", "WebFetch", vars{"project": "shop"}), w.addRule("DENY", "TOOL", "webfetch", vars{"project": "shop"}))
	w.addRule("ASK", "COMMAND", "Bash(git push:*)", vars{"project": "blog"})

	require.Equal(t, []string{"example.com", "WebFetch", "git push"}, w.patterns(nil))
	require.Equal(t, []string{"example.com", "git push"}, w.patterns("blog"))
	require.Equal(t, []string{"example.com"}, w.patterns(""))

	w.admin.Do(removeRule, vars{"id": host})
	w.admin.Try(removeRule, vars{"id": host}).Refused("NOT_FOUND", "id")
	require.Equal(t, []string{"WebFetch"}, w.patterns("shop"))

	builtIn := w.admin.Do(`{ rules { id isBuiltIn createdAt createdBy { id } } }`).Get("rules.#(isBuiltIn==true)")
	require.Equal(t, `[null,null]`, builtIn.Get("[createdAt,createdBy]").Raw)
	byID := vars{"id": builtIn.Get("id").String()}
	require.Equal(t, "git clean -x", w.admin.Do(`query($id: ID!) { node(id: $id) { ... on Rule { pattern } } }`, byID).Get("node.pattern").String())
	require.Contains(t, w.admin.Try(removeRule, byID).Refused("INVALID_INPUT", "id"), "add an allow rule")
}

func TestABadRuleIsRefusedAndChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.upcoming(vars{"project": "shop"})
	try := func(input vars) *apptest.Reply {
		return w.admin.Try(addRule, vars{"input": with(vars{"effect": "DENY", "kind": "COMMAND", "pattern": "git push"}, input)})
	}
	w.unchanged(func() {
		require.Contains(t, try(vars{"pattern": "a; b"}).Refused("INVALID_INPUT", "pattern"), `"a; b" is not one simple command`)
		try(vars{"pattern": "a\x00b"}).Refused("INVALID_INPUT", "pattern")
		try(vars{"kind": "HOST", "pattern": "*"}).Refused("INVALID_INPUT", "pattern")
		require.Contains(t, try(vars{"project": "shpo"}).Refused("INVALID_INPUT", "project"), `"shpo"; the projects are: shop`)
		try(vars{"project": ""}).Refused("INVALID_INPUT", "project")
		try(vars{"project": "./shop"}).Refused("INVALID_INPUT", "project")
	})
}

func TestAWorkspaceHasALimitedNumberOfRules(t *testing.T) {
	w := newWorld(t)
	for i := range 497 {
		w.addRule("ALLOW", "TOOL", fmt.Sprint("tool", i))
	}
	codes, _ := race(6, func(i int) *apptest.Reply {
		return w.admin.Try(addRule, vars{"input": vars{"effect": "ASK", "kind": "TOOL", "pattern": fmt.Sprint("late", i)}})
	})
	require.Equal(t, map[string]int{"": 3, "LIMIT_EXCEEDED": 3}, codes)
	w.addRule("ALLOW", "TOOL", "tool0")
	require.Len(t, w.patterns(nil), 500)
}

func TestARuleAnswersAtOnceAndCallsNobody(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.webhook(vars{"format": "SLACK"})
	w.addRule("ALLOW", "COMMAND", "npm test")
	deny := w.addRule("DENY", "COMMAND", "git push")
	r := w.running()

	allowed := w.askToRun(r, "npm test -- -t x", vars{"idempotencyKey": "k"})
	require.Equal(t, `["RESOLVED",{"action":"allow","message":null},null,"npm test",[]]`, allowed.Get("[status,response,resolvedBy,rule.pattern,suggestedRules]").Raw)
	require.Equal(t, `[null,"allow"]`, w.expect("InterventionResolved")[0].Get("[actor,response.action]").Raw)
	require.Equal(t, allowed.Raw, w.askToRun(r, "npm test -- -t x", vars{"idempotencyKey": "k"}).Raw)

	denied := w.askToRun(r, "npm test && git -C . push")
	w.expect("InterventionResolved")
	require.Equal(t, "deny", denied.Get("response.action").String())
	require.Contains(t, denied.Get("response.message").String(), `deny command "git push"`)
	w.admin.Try(answer, vars{"id": denied.Get("id").String(), "input": vars{"action": "allow"}}).Refused("CONFLICT", "")
	require.Zero(t, w.admin.Do(`{ interventions { totalCount } }`).Get("interventions.totalCount").Int())

	w.admin.Do(removeRule, vars{"id": deny})
	require.JSONEq(t, `{"id": "`+deny+`", "effect": "DENY", "kind": "COMMAND", "pattern": "git push", "project": null}`,
		w.execution(r, `interventions { nodes {`+permissionFields+`} }`).Get("interventions.nodes.1.rule").Raw)

	// Slack gets events in order, so if this is the first that it gets, it got neither of the earlier two.
	w.waitsToRun(r, "npm test; curl example.com")
	require.Contains(t, slack.Next(hookPath).Answer(http.StatusOK).Body, "curl example.com")
}

func TestOnlyAPermissionWithASubjectAndBothActionsIsAnsweredByARule(t *testing.T) {
	w := newWorld(t)
	w.addRule("ALLOW", "TOOL", "*")
	r := w.running()
	for _, input := range []vars{{"subject": nil}, {"subject": vars{}}, {"kind": "QUESTION"}, {"actions": permissionActions[:2]}} {
		q := w.waitsToRun(r, "make", input)
		require.Equal(t, `[null,[]]`, q.Get("[rule,suggestedRules]").Raw)
		w.resolve(q, vars{"action": "allow"})
	}
}

func TestAProjectsRuleAppliesOnlyThere(t *testing.T) {
	w := newWorld(t)
	runnerID := w.bot.Do(announce, vars{"key": "k", "projects": []string{"shop"}}).Get("announceRunner.runner.id").String()
	w.addRule("DENY", "COMMAND", "make", vars{"project": "shop"})

	// The task names no project, and its runner offers only one.
	r := w.dispatched()
	r.agent = w.bot.As(w.bot.Do(claim, vars{"input": vars{"executionId": r.execution, "runnerId": runnerID}}).Get("claimExecution.secret").String())
	w.expect("ExecutionClaimed", "SubtaskStarted", "SessionUpdated")
	require.Equal(t, `["deny","shop"]`, w.askToRun(r, "make").Get("[response.action,rule.project]").Raw)
	w.expect("InterventionResolved")
	w.complete(r)

	w.waitsToRun(w.running(vars{"project": "blog"}), "make")
}

func TestAnAdminSavesAnAnswerAsARule(t *testing.T) {
	w := newWorld(t)
	member := w.admin.NewMember("member@example.com", "MEMBER")
	r := w.running(vars{"project": "shop"})
	q := w.waitsToRun(r, "cd web && npm test -- -t x")
	require.JSONEq(t, `[{"kind": "COMMAND", "pattern": "cd web"}, {"kind": "COMMAND", "pattern": "npm test"}]`, q.Get("suggestedRules").Raw)
	w.unchanged(func() {
		member.Try(answer, vars{"id": q.Get("id").String(), "input": vars{"action": "always", "saveAsRule": "PROJECT"}}).Refused("FORBIDDEN", "")
		w.admin.Try(answer, vars{"id": q.Get("id").String(), "input": vars{"action": "deny", "saveAsRule": "PROJECT"}}).Refused("INVALID_INPUT", "saveAsRule")
	})
	w.resolve(q, vars{"action": "always", "saveAsRule": "PROJECT"})
	require.Equal(t, []string{"cd web", "npm test"}, w.patterns("shop"))
	require.Empty(t, w.patterns("blog"))
	require.Equal(t, "allow", w.askToRun(r, "npm test").Get("response.action").String())
	w.expect("InterventionResolved")
	w.complete(r)

	r = w.running()
	q = w.waitsToRun(r, "git clean -fdx")
	require.Equal(t, `["ASK","git clean -x"]`, q.Get("[rule.effect,rule.pattern]").Raw)
	require.Contains(t, w.admin.Try(answer, vars{"id": q.Get("id").String(), "input": vars{"action": "allow", "saveAsRule": "PROJECT"}}).
		Refused("INVALID_INPUT", "saveAsRule"), "no project")
	w.resolve(q, vars{"action": "allow", "saveAsRule": "WORKSPACE"})
	require.Equal(t, "git clean -fdx", w.askToRun(r, "git clean -fdx").Get("rule.pattern").String())
	w.expect("InterventionResolved")
}

func TestNoRuleIsSuggestedThatWouldHaveNoEffect(t *testing.T) {
	w := newWorld(t)
	w.addRule("ASK", "COMMAND", "git push")
	r := w.running()
	for command, askedBy := range map[string]string{"git push origin": "git push", "KEY=" + secret.Hidden + " make deploy": "", "make > log": ""} {
		q := w.waitsToRun(r, command)
		require.Equal(t, askedBy, q.Get("rule.pattern").String())
		require.Equal(t, "[]", q.Get("suggestedRules").Raw)
		w.admin.Try(answer, vars{"id": q.Get("id").String(), "input": vars{"action": "always", "saveAsRule": "WORKSPACE"}}).Refused("INVALID_INPUT", "saveAsRule")
		w.resolve(q, vars{"action": "allow"})
	}
}
