//go:build linux || darwin

package main_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
)

// handBot is a bot with no runner. The test sends its reports.
type handBot struct {
	*user
	api   *client.Client
	token string
}

func (u *user) handBot(token string) handBot {
	url, err := os.ReadFile(filepath.Join(u.dataDir, "url"))
	require.NoError(u.t, err)
	api, err := client.New(strings.TrimSpace(string(url)), token)
	require.NoError(u.t, err)
	return handBot{u, api, token}
}

func (b handBot) execution(task string) string {
	reply, err := client.GetTask(b.t.Context(), b.api, task)
	require.NoError(b.t, err)
	return reply.Task.CurrentExecution.Id
}

// finish completes the task's execution, or fails it if a failure is given.
func (b handBot) finish(task string, failure *client.ExecutionErrorInput) {
	input := client.FinishExecutionInput{ExecutionId: b.execution(task), Outcome: client.OutcomeCompleted, Error: failure}
	if failure != nil {
		input.Outcome = client.OutcomeFailed
	}
	_, err := client.FinishExecution(b.t.Context(), b.api, input)
	require.NoError(b.t, err)
}

func spentQuota() *client.ExecutionErrorInput {
	return &client.ExecutionErrorInput{Code: "RATE_LIMITED", Message: "no more today", Retryable: true, RetryAt: new(time.Now().Add(5 * time.Hour))}
}

func TestRunFollowsThroughAQuotaHoldABudgetAndARetry(t *testing.T) {
	u := newUser(t)
	u.up()
	bot := u.handBot(u.ok("bot", "create", "night shift"))
	run := u.start("run", "First", "--then", "Second", "--token-budget", "1k", "--max-attempts", "2")
	task := run.await(taskID)

	bot.finish(task, spentQuota())
	const held = `waiting for the quota of night shift to be reset, until .* \(in [45] h.*errand bot release 'night shift'`
	run.await(held)
	assert.Regexp(t, `1  First +waits.*\n.* 2  Second +waits\n\nIt is `+held, u.ok("queue"))
	assert.Regexp(t, `night shift +4 .*\(in [45] h`, u.ok("bot", "list"))
	u.ok("bot", "release", "night shift")

	_, err := client.ReportUsage(t.Context(), bot.api, bot.execution(task), client.UsageInput{OutputTokens: new(int64(1200)), CostUsd: new(0.25)})
	require.NoError(t, err)
	u.ok("inbox", "answer", run.await(howToAnswer), "continue")
	bot.finish(task, nil)

	bot.finish(task, &client.ExecutionErrorInput{Message: "the network fell", Retryable: true, RetryAt: new(time.Now().Add(time.Hour))})
	run.await(`Attempt 1 of 2 failed\n  the network fell\n· waiting for attempt 2, until .* \(in `)
	assert.Equal(t, []string{"1 COMPLETED First", "2 IN_PROGRESS Second"}, u.prompts())
	assert.Regexp(t, `(?s)Waiting for +attempt 2, until.*attempt 2 of 2, after: the network fell`, u.ok("task", "show", task))
	u.ok("task", "stop", task)
	out := run.exits(1).stdout.String()
	for _, once := range []string{"Prompt 1: First", "uses no attempt", "past its budget", "✓ Completed", "Prompt 2: Second", "■ Stopped"} {
		assert.Equal(t, 1, strings.Count(out, once), once)
	}

	assert.Regexp(t, `night shift +3 +1,200 +0 +\$0.25\nTotal +3 +1,200 +0 +\$0.25\n\nThe cost leaves out 2 of 3 executions`, u.ok("usage", "--by", "bot"))
	assert.EqualValues(t, 1200, decode[struct{ Total client.Spend }](u, "usage", "--days", "2").Total.TokenUsage)
	assert.Equal(t, 2, decode[client.Bot](u, "bot", "edit", "night shift", "--max-concurrency", "2").MaxConcurrency)
}

func TestUndoWaitsThroughARetry(t *testing.T) {
	u := newUser(t)
	u.up()
	token := u.ok("bot", "create", "builder")
	startRunner := func() *process {
		return u.with("ERRAND_TOKEN=" + token).start(append([]string{"runner"}, obeyingAgent...)...)
	}
	runner := startRunner()
	task := decode[client.Task](u, "run", "echo a >a.txt")
	runner.interrupt().exits(0)

	undo := u.start("undo")
	undo.await("waiting for")
	bot := u.handBot(token)
	claim, err := client.ClaimExecution(t.Context(), bot.api, task.CurrentExecution.Session.Runner.Id, []string{"here"}, []string{}, 60, client.NewKey())
	require.NoError(t, err)
	bot.api = bot.api.WithToken(*claim.ClaimExecution.Secret)
	bot.finish(task.Id, spentQuota())
	undo.await("errand bot release builder")
	u.ok("bot", "release", "builder")
	startRunner()
	assert.Regexp(t, `(?s)Undid prompt 1.*errand undo 2`, undo.exits(0).stdout.String())
	assert.NoFileExists(t, filepath.Join(u.dir, "a.txt"))
}
