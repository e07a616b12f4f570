//go:build linux || darwin

package main_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/testkit/apptest"
)

// newAdmin returns the admin of a server that has no runner.
func newAdmin(t *testing.T) (*user, *apptest.Server) {
	t.Helper()
	u, server := newUser(t), apptest.Start(t)
	return u.with("ERRAND_URL="+server.URL, "ERRAND_TOKEN="+server.Admin.Token), server
}

func (u *user) addedRules() (described []string) {
	for _, r := range decode[[]client.Rule](u, "rule", "list") {
		if !r.IsBuiltIn {
			described = append(described, r.Pattern)
		}
	}
	return described
}

func TestRulesAreAddedListedAndRemoved(t *testing.T) {
	u, server := newAdmin(t)
	server.Admin.Do(`mutation($bot: ID!) { createTask(input: {botId: $bot, title: "T", project: "shop"}) { task { id } } }`, apptest.Vars{"bot": server.NewBot("bot").ID})

	assert.Contains(t, u.ok("rule", "add", "Allow", "HOST", "https://Example.com/"), `Added the rule allow host "example.com"  rule_`)
	assert.Contains(t, u.ok("rule", "add", "allow", "command", "npm", "test", "--project", "shop"), `allow command "npm test" in shop`)
	u.ok("rule", "add", "ask", "command", "--", "git", "commit", "-m", "two words")
	deny := decode[client.Rule](u.with("ERRAND_PROJECT=shop"), "rule", "add", "deny", "command", "git push --force")
	assert.Nil(t, deny.Project)
	all := []string{"example.com", "npm test", "git commit -m 'two words'", "git push --force"}

	for line, fix := range map[string]string{
		"permit host a.com":             "allow, ask or deny",
		"deny git push":                 "tool, command or host",
		"allow host a.com b.com":        "a rule for each",
		"allow host localhost":          "localhost:5432",
		"deny command git push --force": "the whole pattern in quotes",
		"deny command git push:*":       `write "git push"`,
		"deny tool Bash --project shpo": `--project: no runner or task has a project called "shpo"`,
		"deny tool Bash --project=":     "--project: ",
	} {
		assert.Contains(t, u.start(strings.Fields("rule add "+line)...).exits(2).stderr.String(), fix, line)
	}
	builtIn := decode[[]client.Rule](u, "rule", "list")[len(all)]
	assert.Contains(t, u.start("rule", "remove", deny.Id, builtIn.Id).exits(2).stderr.String(), "add an allow rule")
	assert.Contains(t, u.fails("rule", "remove", deny.Id, "git push"), "errand rule list")
	assert.Equal(t, all, u.addedRules())

	assert.Regexp(t, `(?s)allow +command +npm test +shop.*ask +command +git clean -x +\(all\) +built in`, u.ok("rule", "list"))
	assert.NotContains(t, u.ok("rule", "list", "--project", "blog"), "npm test")
	assert.Equal(t, `Removed the rule deny command "git push --force"`, u.ok("rule", "remove", deny.Id, deny.Id))
	assert.Equal(t, all[:3], u.addedRules())
}

func TestAFollowerSeesWhatRulesAndTheSandboxDo(t *testing.T) {
	u, server := newAdmin(t)
	bot := server.NewBot("bot")
	u.ok("rule", "add", "deny", "command", "git push")
	created := server.Admin.Do(`mutation($bot: ID!) { createTask(input: {botId: $bot, title: "T", project: "shop", start: true}) { task { id currentExecution { id } } } }`,
		apptest.Vars{"bot": bot.ID}).Get("createTask.task")
	task, execution := created.Get("id").Str, created.Get("currentExecution.id").Str
	askToRun := func(command string) {
		bot.Do(`mutation($id: ID!, $command: String!) { requestIntervention(input: {executionId: $id, kind: PERMISSION, prompt: $command,
			subject: {command: $command}, actions: [{label: "Allow", value: "allow"}, {label: "Always", value: "always"}, {label: "Deny", value: "deny"}]}) { __typename } }`,
			apptest.Vars{"id": execution, "command": command})
	}
	report := func(mutation string) {
		bot.Do(`mutation($id: ID!) { `+mutation+` { __typename } }`, apptest.Vars{"id": execution})
	}

	askToRun("git push origin")
	follow := u.start("task", "follow", task)
	follow.await("Denied")
	askToRun("npm test -- -t x")
	question := follow.await(howToAnswer)
	assert.Contains(t, u.ok("inbox"), `save allow command "npm test": errand inbox answer `+question+" allow --save-rule")
	assert.Contains(t, u.start("inbox", "answer", question, "deny", "--save-rule").exits(2).stderr.String(), "--save-rule: needs an action that allows")
	assert.Contains(t, u.start("inbox", "answer", question, "always", "--save-rule=all").exits(2).stderr.String(), "project, workspace")
	assert.Equal(t, "Answered: Always\nSaved for the project: allow command \"npm test\"", u.ok("inbox", "answer", question, "always", "--save-rule"))
	askToRun("npm test")
	report(`reportSandbox(input: {executionId: $id, level: FULL, blockedHosts: ["example.com:443"]})`)
	allowIt := follow.await(`To allow it: errand (.*)\n`)
	report(`finishExecution(input: {executionId: $id, outcome: COMPLETED})`)

	const story = `(?s)→ Denied: git push origin  \(by the rule deny command "git push"\).*` +
		`→ Allowed: npm test  \(by the rule allow command "npm test" in shop\).*blocked example.com\n  To allow it: errand rule add allow host example.com`
	for _, out := range []string{follow.exits(0).stdout.String(), u.ok("task", "follow", task), u.ok("task", "log", task)} {
		assert.Regexp(t, story, out)
		assert.Equal(t, 1, strings.Count(out, "blocked example.com"))
	}
	assert.Regexp(t, `(?s)Sandbox +full\n.*To allow it: errand rule add allow host example.com`, u.ok("task", "show", task))
	u.ok(strings.Fields(allowIt)...)
	assert.Equal(t, []string{"git push", "npm test", "example.com"}, u.addedRules())

	execution = decode[client.Task](u, "task", "restart", task).CurrentExecution.Id
	report(`reportSandbox(input: {executionId: $id, level: OFF})`)
	assert.Regexp(t, `Sandbox +unconfined`, u.ok("task", "show", task))
}

func TestTokenCommandsSayWhatEndsWithAToken(t *testing.T) {
	u, _ := newAdmin(t)
	maker := decode[struct {
		Secret string
		Token  client.Token
	}](u, "token", "create", "maker")
	made := u.with("ERRAND_TOKEN="+maker.Secret).start("token", "create", "made").exits(0)
	assert.Contains(t, made.stderr.String(), "ends when "+maker.Token.Id+", which made it, is revoked")

	alone := decode[struct{ Token client.Token }](u, "token", "create", "alone").Token.Id
	assert.Equal(t, "Revoked "+alone+".", u.ok("token", "revoke", alone))
	require.Equal(t, "Revoked "+maker.Token.Id+", and 1 token made with it.", u.ok("token", "revoke", maker.Token.Id))
	assert.Contains(t, u.with("ERRAND_TOKEN="+strings.TrimSpace(made.stdout.String())).fails("rule", "list"), "check --token")
}
