//go:build interop

package claude_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/local/agent"
	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
)

func TestAPIErrorsFailTheRunAndSayWhetherToRetry(t *testing.T) {
	for name, c := range map[string]struct {
		reply     script.Reply
		retries   string
		code      string
		retryable bool
		wait      time.Duration
	}{
		"bad request":          {reply: script.Fail(400), retries: "0"},
		"overloaded":           {reply: script.Fail(529), retries: "0", retryable: true},
		"broken connection":    {reply: script.BreakOff(), retries: "0", retryable: true},
		"rate limit":           {script.Fail(429), "0", "RATE_LIMITED", true, time.Minute},
		"rate limit, at once":  {script.Fail(429, "Retry-After", "40"), "10", "RATE_LIMITED", true, 40 * time.Second},
		"refused key, at once": {reply: script.Fail(401), retries: "10", code: "AGENT_NOT_LOGGED_IN"},
	} {
		t.Run(name, func(t *testing.T) {
			s, began := newSession(t), time.Now()
			s.job.Env = append(s.job.Env, "CLAUDE_CODE_MAX_RETRIES="+c.retries)
			run := s.start("[go]", slices.Repeat([]script.Reply{c.reply}, 5)...)
			failure := run.Fails()
			assert.Equal(t, c.code, failure.Code, failure.Message)
			assert.Equal(t, c.retryable, failure.Retryable, failure.Message)
			assert.Equal(t, c.wait > 0, failure.RetryAt.After(began.Add(c.wait)))
			assert.Empty(t, run.Record().Bodies(agent.Text))
		})
	}
}

func TestMessageSentToATurnThatFailsIsInTheConversation(t *testing.T) {
	s, hold := newSession(t), script.NewHold()
	s.On("[also]", script.Fail(500))
	run := s.start("[first]", script.Fail(500).After(hold))
	hold.Await(t)
	run.MustSend(agent.Prompt{ID: "also", Text: "[also]"})
	hold.Release()
	assert.True(t, run.Fails().Retryable)

	s.complete("[retry]")
	assert.Contains(t, s.Last().Prompts, "[first]")
	assert.Contains(t, s.Last().Prompts, "[also]")
}

func TestConversationContinuesAfterARefusedRequest(t *testing.T) {
	s := newSession(t)
	assert.ErrorContains(t, s.start("[first]", script.Fail(400)).Fails(), "400 the script says no")
	assert.Equal(t, "Done.", s.start("[first]").Completes())
}

func TestMissingLoginIsFoundWithoutCallingTheModel(t *testing.T) {
	s := newSession(t)
	s.job.Env = append(s.job.Env, "ANTHROPIC_API_KEY=")
	assert.ErrorContains(t, s.driver.Check(t.Context(), s.job), `run "claude auth login"`)
	assert.Equal(t, "AGENT_NOT_LOGGED_IN", s.start("[go]").Fails().Code)
	assert.Empty(t, s.Requests())
}

func TestWrongFlagIsNamed(t *testing.T) {
	failure := newSession(t, "--no-such-flag").start("[go]").Fails()
	assert.ErrorContains(t, failure, "--no-such-flag")
	assert.False(t, failure.Retryable)
}

func TestPromptThatAHookStopsIsNoSuccess(t *testing.T) {
	for event, c := range map[string]struct{ command, words string }{
		"UserPromptSubmit": {"echo not today >&2; exit 2", "not today"},
		"PostToolUse":      {`echo '{"continue":false}'`, "change the prompt or the hook"},
	} {
		t.Run(event, func(t *testing.T) {
			s := newSession(t, fmt.Sprintf(`--settings={"hooks":{%q:[{"hooks":[{"type":"command","command":%q}]}]}}`, event, c.command))
			failure := s.start("[go]", script.Bash("echo hello")).Fails()
			assert.Equal(t, "AGENT_STOPPED_BY_HOOK", failure.Code)
			assert.ErrorContains(t, failure, c.words)
			assert.False(t, failure.Retryable)
		})
	}
}

func TestModelIsOfferedNoToolWhoseWorkWouldBeLost(t *testing.T) {
	s := newSession(t, "--disallowedTools=WebSearch")
	s.job.Env = append(s.job.Env, "ENABLE_TOOL_SEARCH=false")
	s.complete("[go]")
	assert.Contains(t, s.Last().Tools, "WebFetch")
	for _, tool := range []string{"CronCreate", "ScheduleWakeup", "EnterWorktree", "WebSearch"} {
		assert.NotContains(t, s.Last().Tools, tool)
	}
}
