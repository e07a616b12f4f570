//go:build linux || darwin

package main_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/Khan/genqlient/graphql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/testkit/apptest"
)

type object = map[string]any

// mutate calls a mutation whose only argument is an input.
func (b handBot) mutate(name string, input object) {
	b.t.Helper()
	query := fmt.Sprintf("mutation($input: %s%sInput!) { %s(input: $input) { __typename } }", strings.ToUpper(name[:1]), name[1:], name)
	require.NoError(b.t, b.api.MakeRequest(b.t.Context(), &graphql.Request{Query: query, Variables: object{"input": input}}, &graphql.Response{Data: &object{}}))
}

// check reports the check "test" for the task's execution. fields adds to it.
func (b handBot) check(task, status string, fields object, changedTests ...string) {
	b.t.Helper()
	check := object{"name": "test", "status": status, "command": "go test ./..."}
	maps.Copy(check, fields)
	b.mutate("reportChecks", object{"executionId": b.execution(task), "checks": []object{check}, "changedTests": changedTests})
}

// reply finishes the task's execution with a reply.
func (b handBot) reply(task, reply string) {
	b.t.Helper()
	b.mutate("finishExecution", object{"executionId": b.execution(task), "outcome": "COMPLETED", "summary": reply})
}

// changeFile reports that the task's prompt has added a file.
func (b handBot) changeFile(task string) {
	b.t.Helper()
	const patch = "diff --git a/cart.go b/cart.go\nnew file mode 100644\n--- /dev/null\n+++ b/cart.go\n@@ -0,0 +1 @@\n+package cart\n"
	server := b.user.api()
	subtask := server.Do(`query($id: ID!) { execution(id: $id) { subtasks { nodes { id } } } }`, object{"id": b.execution(task)}).Get("execution.subtasks.nodes.0.id").Str
	server.As(b.token).Upload(`mutation($input: ReportCheckpointInput!) { reportCheckpoint(input: $input) { __typename } }`, object{"input": object{
		"subtaskId": subtask, "ref": "after", "last": true, "diffs": []object{{"of": []string{"SUBTASK", "SESSION"}, "fromRef": "before", "patch": nil}},
	}}, apptest.File{Variable: "input.diffs.0.patch", Name: "patch", Content: strings.NewReader(patch)}).OK()
}

func (b handBot) spend(task string, tokens int64, dollars *float64) {
	b.t.Helper()
	_, err := client.ReportUsage(b.t.Context(), b.api, b.execution(task), client.UsageInput{OutputTokens: &tokens, CostUsd: dollars})
	require.NoError(b.t, err)
}

func failedTests() object {
	return object{"output": strings.Repeat("ok  \tshop/other\n", 30) + "--- FAIL: TestTotal\n    cart_test.go:12: got 3, want 4\nFAIL\tshop/cart\n"}
}

func TestCheckAndCostFlagsAreSetShownClearedAndRefusedByName(t *testing.T) {
	u := newUser(t)
	u.up()
	u.ok("bot", "create", "builder")
	task := u.ok("task", "create", "Nightly", "--daily", "2:00", "--checks", "test, lint", "--fix-attempts", "0", "--on-fail", "undo", "--max-cost", "$2,50", "--unanswered", "15m")
	assert.Regexp(t, `Max cost +\$2.50 for.*\nChecks +test, lint\nFix attempts +at most 0 .*\nOn fail +undo.*\nUnanswered .* 15m\n`, u.ok("task", "show", task))
	edited := decode[client.Task](u, "task", "edit", task, "--checks", "none")
	assert.Equal(t, []any{[]string{}, 2.5, 0}, []any{edited.Checks, *edited.MaxCostUsd, edited.FixAttempts})
	u.ok("task", "edit", task, "--checks", "all", "--fix-attempts", "2", "--on-fail", "hold", "--max-cost", "none", "--unanswered", "none")
	assert.Regexp(t, `prompt\nChecks +all of.*\nFix attempts +at most 2 .*\nOn fail +hold.*\nCreated`, u.ok("task", "show", task))
	for _, bad := range []string{
		"--max-cost=2,500", "--max-cost=", "--max-cost=99999999999", "--checks=none,test", "--checks=", "--checks=" + strings.Repeat("x", 501),
		"--fix-attempts=11", "--on-fail=fix", "--unanswered=15", "--unanswered=0", "--unanswered=9000d",
	} {
		flag, _, _ := strings.Cut(bad, "=")
		assert.Contains(t, u.start("task", "edit", task, bad).exits(2).stderr.String(), "errand: "+flag)
	}
}

func TestRunFollowsAPromptThroughItsChecksAndItsFix(t *testing.T) {
	u := newUser(t)
	u.up()
	bot := u.handBot(u.ok("bot", "create", "builder"))
	run := u.start("run", "Add totals", "--then", "Document it")
	task := run.await(taskID)
	bot.check(task, "RUNNING", nil)
	run.await(`The check test is running  go test`)
	bot.check(task, "FAILED", failedTests())
	bot.reply(task, "I added the totals.")
	assert.Regexp(t, `● 1  Add totals +being fixed.*✗ test\n  ↳ 2  Fix \(attempt 1 of 2\).*\n○ 3  Document it`, u.ok("queue"))
	bot.check(task, "PASSED", object{"isFlaky": true}, "cart_test.go")
	bot.reply(task, "I corrected the sum.")
	bot.spend(task, 500, nil)
	bot.reply(task, "It is documented.")
	assert.Regexp(t, `(?s)The check test failed\n  │ … 23 earlier lines\n.*got 3, want 4.*✗ Checks failed.*Prompt 2: Fix.*so it is flaky.*cart_test.go\n✓ Fixed.*✓ Completed, unchecked.*no cost reported`,
		run.exits(0).stdout.String())
	assert.Regexp(t, `(?s)✓ 1  Add totals +fixed .*✓ test \(flaky\)\n  ↳ 2  Fix.*edited 1 test file\n✓ 3  Document it +unchecked`, u.ok("queue"))
	for _, args := range [][]string{{"queue", "show", "1"}, {"task", "log", task, "1"}} {
		out := u.ok(args...)
		assert.Regexp(t, `(?s)I added the totals.*The check test failed.*want 4`, out)
		assert.Equal(t, 30, strings.Count(out, "shop/other"))
	}
	assert.Equal(t, "I corrected the sum.", decode[struct{ Reply string }](u, "queue", "show", "2").Reply)
}

func TestWorkThatDoesNotPassExitsWithOneAndSaysWhatToDo(t *testing.T) {
	u := newUser(t)
	u.up()
	bot := u.handBot(u.ok("bot", "create", "builder"))
	task := u.ok("run", "Add totals", "--then", "Document it", "--fix-attempts", "1", "--detach")
	for range 2 {
		bot.check(task, "FAILED", failedTests())
		bot.reply(task, "Done.")
	}
	assert.Regexp(t, `(?s)want 4.*held: a prompt's checks do not pass.*queue show task_\w+ 2.*Retry gives the bot the prompt again.*Skip keeps the work`, u.start("task", "follow", task).exits(1).stdout.String())
	assert.Regexp(t, `(?s)✗ 1  Add totals +checks failed.*waits for Retry \(as 3\) or Skip\n  ↳ 2  Fix.*\n○ 4  Document it`, u.ok("queue"))
	assert.Regexp(t, `(?s)No question is waiting.*Checks failed: Add totals.*errand queue retry session_`, u.ok("inbox"))
	assert.Equal(t, "[]", u.ok("inbox", "--json"))

	u.ok("queue", "skip")
	bot.check(task, "FAILED", object{"wasFailing": true})
	bot.reply(task, "Documented.")
	assert.Regexp(t, `(?s)! Completed, but a check was already failing.*failing before prompt 3 still fails`, u.start("task", "follow", task).exits(1).stdout.String())
	u.ok("queue", "add", "Make the tests pass")
	bot.check(task, "PASSED", object{"wasFailing": true})
	bot.reply(task, "They pass.")
	u.ok("task", "follow", task)
	assert.Regexp(t, `(?s)✗ 1 .*\n! 3  Document it +already failing.*\n✓ 4  Make the tests pass +passed`, u.ok("queue"))
}

func TestTheFirstScreenOfANightsReportHasAllThatNeedsAPerson(t *testing.T) {
	u := newUser(t)
	u.up()
	assert.Regexp(t, `^Nothing needs you.\n\nSince .*\nNo prompt began`, u.ok("report"))
	bot := u.handBot(u.ok("bot", "create", "builder", "--max-concurrency", "100"))
	admin := u.handBot(strings.TrimSpace(readFile(t, u.dataDir, "token")))
	botID := decode[[]client.Bot](u, "bot", "list")[0].Id
	for i := range 60 {
		title := fmt.Sprintf("Job %d: move the checkout and its helpers to the new payment service", i)
		created, err := client.CreateTask(t.Context(), admin.api, client.CreateTaskInput{
			Title: title, BotId: botID, Start: true, FixAttempts: new(1), InitialPretasks: []string{"Test it", "Document it", "Tidy up", "Update the changelog"}, IdempotencyKey: client.NewKey(),
		})
		require.NoError(t, err)
		switch task := created.Result.Task.Id; i % 20 {
		case 0, 1, 2:
			for range 2 {
				bot.check(task, "FAILED", failedTests())
				bot.reply(task, strings.Repeat("I moved the checkout, and everything should work now. ", 10))
			}
		case 3:
			bot.mutate("reportStall", object{"executionId": bot.execution(task), "kind": "LOOP", "description": "The agent ran git status ten times."})
		case 4:
			bot.finish(task, &client.ExecutionErrorInput{Message: "the agent crashed"})
		case 5:
			bot.mutate("reportStall", object{"executionId": bot.execution(task), "kind": "SILENCE"})
		case 6:
			bot.check(task, "FAILED", failedTests())
			bot.reply(task, "Moved.")
			bot.check(task, "PASSED", nil, "cart_test.go")
			fallthrough
		default:
			bot.spend(task, 12000, new(0.25))
			bot.changeFile(task)
			for range 5 {
				bot.check(task, "PASSED", nil)
				bot.reply(task, "That is done.")
			}
		}
	}
	report := u.plain(u.ok("report", "--since", "12h"))
	lines := strings.Split(report, "\n")
	for _, line := range lines {
		require.LessOrEqual(t, utf8.RuneCountInString(line), 80, line)
	}
	assert.Regexp(t, `(?s)^Needs you \(21\)\n\? 3 questions.*errand inbox --task ID\n  task_\w+  Job 3.*✗ 9 prompts fail their checks: errand queue retry ID.*`+
		`✗ 3 queues are held.*! 3 agents.*! 3 fixes edited or deleted tests: errand diff ID\n  session_\w+ 2 .*cart_test.go.*`+
		`\n✓ 42 are ready for review: errand inbox$`, strings.Join(lines[:23], "\n"))
	assert.Contains(t, report, "228 prompts: 207 passed, 3 fixed, 12 failed, 6 running")
	assert.Regexp(t, `(?s)Job 0.*✗ 1  Job 0.*│ I moved the checkout.*The rest: errand queue show.*↳ 2  Fix.*✗ test, which printed:.*want 4.*Job 1`, report)

	var prompts int
	for _, session := range decode[struct{ Sessions []struct{ Prompts []object } }](u, "report").Sessions {
		prompts += len(session.Prompts)
	}
	assert.Equal(t, 228, prompts, "more than one page")
	inbox := u.plain(u.ok("inbox"))
	assert.Equal(t, 12, strings.Count(inbox, "errand queue retry"))
	assert.Regexp(t, `\n✓ 42 are ready for review: errand diff ID \(then land, accept or discard\)(\n  session_\w+  Job .*){42}$`, inbox)
	assert.Len(t, decode[[]client.Question](u, "inbox"), 3)
}

// plain removes the test's data folder from suggested commands, which a user of the default folder does not see.
func (u *user) plain(out string) string { return strings.ReplaceAll(out, " --data-dir "+u.dataDir, "") }

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(content)
}

func TestADailyCapStopsWorkUntilItIsRaised(t *testing.T) {
	u := newUser(t).with("TZ=Asia/Tokyo")
	u.up()
	bot := u.handBot(u.ok("bot", "create", "builder"))
	assert.Contains(t, u.ok("cap"), "There is no daily cap")
	u.start("cap", "set").exits(2)
	u.ok("cap", "set", "--tokens", "5M")
	u.ok("cap", "set", "--bot", "builder", "--tokens", "1m")
	caps := decode[[]client.DailyCap](u, "cap", "set", "--bot", "builder", "--max-cost", "2")
	require.Len(t, caps, 2)
	assert.Equal(t, []any{"Asia/Tokyo", int64(1e6), 2.0}, []any{caps[1].Timezone, *caps[1].MaxTokens, *caps[1].MaxCostUsd})

	first := u.ok("run", "First", "--detach")
	bot.spend(first, 1000, nil)
	assert.Regexp(t, `bot builder +not reported of \$2.00 +1,000 of 1,000,000`, u.ok("cap"))
	bot.spend(first, 1000, new(2.5))
	second := u.start("run", "Second")
	second.await(`waiting for a daily cap to be reset, until .*: errand cap`)
	for _, args := range [][]string{{"usage"}, {"bot", "list"}} {
		assert.Regexp(t, `(?s)The bot builder has reached its daily cap.*errand cap set --bot builder --max-cost DOLLARS`, u.start(args...).exits(0).stderr.String())
	}
	assert.Regexp(t, `(?s)has spent \$2.50 today.*Daily cap: bot builder.*errand cap`, u.ok("inbox"))

	assert.NotContains(t, u.ok("cap", "set", "--bot", "builder", "--max-cost", "20"), "has reached")
	assert.NotContains(t, u.ok("cap", "remove", "--bot", "builder"), "bot builder  ")
	assert.Contains(t, u.fails("cap", "remove", "--bot", "builder"), "has no daily cap")
	bot.reply(second.await(taskID), "Done.")
	second.exits(0)
	assert.Equal(t, "[]", u.ok("cap", "remove", "--json"))
}
