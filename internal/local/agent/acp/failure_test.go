//go:build linux || darwin

package acp_test

import (
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/acp"
	"github.com/errand/errand/internal/local/agent/agenttest"
)

func TestFailureSaysWhatToChange(t *testing.T) {
	t.Parallel()
	end := func(reason sdk.StopReason) act { return act{End: &sdk.PromptResponse{StopReason: reason}} }
	fail := func(code int, message string) act { return act{Fail: sdk.NewRequestError(code, message, nil)} }
	for name, c := range map[string]struct {
		act         act
		code, words string
		retryable   bool
	}{
		"Refusal":          {end(sdk.StopReasonRefusal), "AGENT_REFUSED", "reword the prompt", false},
		"Tokens":           {end(sdk.StopReasonMaxTokens), "AGENT_LIMIT_REACHED", "ask for less", false},
		"Requests":         {end(sdk.StopReasonMaxTurnRequests), "AGENT_LIMIT_REACHED", "tell it to continue", false},
		"Cancelled":        {end(sdk.StopReasonCancelled), "", "cancelled its work", false},
		"Status429":        {fail(429, "Later"), agent.CodeRateLimited, "raise the account's limit", true},
		"RateLimitInData":  {act{Fail: sdk.NewInternalError("rate_limit_error")}, agent.CodeRateLimited, "rate_limit_error", true},
		"RevokedKey":       {fail(400, "API key not valid."), "AGENT_NOT_LOGGED_IN", "log in to it", false},
		"Status503":        {fail(503, "Down"), "", "Scripted failed: Down", true},
		"ErrorWithNoID":    {act{Line: `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"Parse error"}}`}, "", "failed: Parse error", false},
		"ErrorOfOtherForm": {act{Line: `{"jsonrpc":"2.0","id":3,"error":"Out of memory"}`}, "", "Out of memory", false},
		"KilledMidwayWork": {act{Run: "kill -9 $PPID"}, "", "was ended by SIGKILL before it had finished", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := start(t, say("So far."), c.act)
			failure := run.Fails()
			assert.ErrorContains(t, failure, c.words)
			assert.Equal(t, c.code, failure.Code)
			assert.Equal(t, c.retryable, failure.Retryable)
			assert.Equal(t, c.code == agent.CodeRateLimited, !failure.RetryAt.IsZero())
			assert.Equal(t, []string{"So far."}, run.Record().Bodies(agent.Text))
		})
	}
}

func TestGeminisTurnWithNoReplyIsNoSuccess(t *testing.T) {
	t.Parallel()
	end := act{End: &sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}}
	thought := update(`{"sessionUpdate":"agent_thought_chunk","content":{"type":"text","text":"Hm."}}`)
	failure := startJob(t, newJob(t, thought, end), isGemini).Fails()
	assert.ErrorContains(t, failure, "ended its turn with no reply")
	assert.True(t, failure.Retryable)

	call := update(`{"sessionUpdate":"tool_call","toolCallId":"a","title":"Look","kind":"read","status":"completed"}`)
	startJob(t, newJob(t, call, end), isGemini).Completes()
	start(t, end).Completes()
}

func TestPromptThatOpenCodeTakesForAnUnknownCommandIsNoSuccess(t *testing.T) {
	t.Parallel()
	job := newJob(t, act{End: &sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}})
	job.Prompt.Text = " /etc/hosts is wrong " + job.Prompt.Text
	failure := startJob(t, job, isOpenCode).Fails()
	assert.ErrorContains(t, failure, `took "/etc/hosts" for a command`)
	assert.False(t, failure.Retryable)

	for words, usage := range map[string]*sdk.Usage{"/compact": nil, "/review": {InputTokens: 1}, "Look": nil} {
		job := newJob(t, act{End: &sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn, Usage: usage}})
		job.Prompt.Text = words + " " + job.Prompt.Text
		startJob(t, job, isOpenCode).Completes()
	}
}

func shell(t *testing.T, line string) *acp.Driver {
	t.Helper()
	driver, err := acp.New("sh", "-c", line)
	require.NoError(t, err)
	return driver
}

func TestAgentThatCanDoNoJobFailsTheCheckAndTheJob(t *testing.T) {
	t.Parallel()
	for words, driver := range map[string]*acp.Driver{
		"Scripted is not logged in.*API key":                       newDriver(t, loggedOut),
		"speaks version 99 of ACP":                                 newDriver(t, fromFuture),
		"status 2.*Unknown flag.*does not speak ACP.*gemini --acp": shell(t, "echo Unknown flag >&2; exit 2"),
		"exited.*Usage: agent.*does not speak ACP":                 shell(t, "echo Usage: agent"),
		"Method not found.*does not speak ACP":                     shell(t, "cat"),
	} {
		err := driver.Check(t.Context(), agenttest.NewJob(t, env))
		require.Error(t, err)
		assert.Regexp(t, words, err.Error())
		failure := agenttest.Start(t, driver, newJob(t), agenttest.NewHost(t)).Fails()
		assert.Regexp(t, words, failure.Message)
		assert.False(t, failure.Retryable)
	}
}

func TestSilentProgramFailsAfterAMinuteThatAPauseDoesNotUseUp(t *testing.T) {
	t.Parallel()
	clock := clockwork.NewFakeClock()
	driver := shell(t, "exec cat >/dev/null")
	driver.Clock = clock
	run := agenttest.Start(t, driver, newJob(t), agenttest.NewHost(t))
	passAMinute := func() {
		require.NoError(t, clock.BlockUntilContext(t.Context(), 1))
		clock.Advance(time.Minute)
	}
	require.NoError(t, run.Pause())
	passAMinute()
	require.NoError(t, clock.BlockUntilContext(t.Context(), 1))
	require.NoError(t, run.Resume())
	passAMinute()
	passAMinute()
	failure := run.Fails()
	assert.Equal(t, "AGENT_NOT_ACP", failure.Code)
	assert.ErrorContains(t, failure, "gave no answer in 60 seconds")
}

func TestGeminisTurnThatEndsOnAnUnfinishedReplyIsNoSuccess(t *testing.T) {
	t.Parallel()
	end := act{End: &sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn, Usage: &sdk.Usage{}}}
	finished := update(`{"sessionUpdate":"usage_update","used":1,"size":2}`)
	call := update(`{"sessionUpdate":"tool_call","toolCallId":"a","title":"Look","kind":"read","status":"completed"}`)
	retry := update(`{"sessionUpdate":"agent_thought_chunk","content":{"type":"text","text":"Again."},"_meta":{"retry":true}}`)
	assert.True(t, startJob(t, newJob(t, finished, call, say("I will"), end), isGemini).Fails().Retryable)
	assert.True(t, startJob(t, newJob(t, finished, call, finished, retry, finished, end), isGemini).Fails().Retryable)
	startJob(t, newJob(t, say("I will"), retry, say("Done."), finished, end), isGemini).Completes()

	command := newJob(t, say("Your memory is empty."), end)
	command.Prompt.Text = "/memory " + command.Prompt.Text
	startJob(t, command, isGemini).Completes()
}

func TestRetryNamesAQuestionOfAskHumanThatWasOpen(t *testing.T) {
	t.Parallel()
	call := func(id, fields string) act {
		return update(`{"sessionUpdate":"tool_call_update","toolCallId":"` + id + `",` + fields + `}`)
	}
	asks := func(words string) string {
		return `"status":"in_progress","rawInput":{"server":"errand","tool":"ask_human","arguments":{"question":"` + words + `"}}`
	}
	first := startJob(t, newJob(t,
		call("a", asks("Tea?")), call("a", `"status":"completed"`), call("b", asks("Milk?")), act{Run: "kill -9 $PPID"},
	), isCodex)
	job := first.Job
	job.Retry = first.Fails().Retryable
	startJob(t, job, isCodex).Completes()
	assert.Regexp(t, `(?s)`+agent.NeverAnswered+`.*Milk\?`, first.File("heard"))
	assert.NotContains(t, first.File("heard"), "Tea?")
}

func TestCodexsQuotaHoldsOnlyIfItIsReset(t *testing.T) {
	t.Parallel()
	spent := act{Fail: sdk.NewRequestError(-32003, "Quota exceeded. Check your plan.", nil)}
	status := act{Line: `{"jsonrpc":"2.0","method":"quota/status_update","params":{"pools":[{"meters":[` +
		`{"status":"exceeded","resetsAt":"2100-01-01T00:00:00Z"},{"status":"ok","resetsAt":"2100-01-07T00:00:00Z"}]}]}}`}
	assert.Equal(t, "2100-01-01", startJob(t, newJob(t, status, spent), isCodex).Fails().RetryAt.Format(time.DateOnly))
	assert.False(t, startJob(t, newJob(t, spent), isCodex).Fails().Retryable)
}
