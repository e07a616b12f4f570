//go:build linux || darwin

package claude_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/claude"
)

const success = `echo '{"type":"result","subtype":"success","result":"Done."}'` + "\n"

// imitate runs a script in Claude Code's place, for what the real program cannot be made to do.
func imitate(t *testing.T, script string) (*claude.Driver, *agenttest.Run) {
	t.Helper()
	program := filepath.Join(t.TempDir(), "claude")
	require.NoError(t, os.WriteFile(program, []byte("#!/bin/sh\n"+script), 0o700))
	driver, err := claude.New(program)
	require.NoError(t, err)
	return driver, agenttest.Start(t, driver, agenttest.NewJob(t, []string{"PATH=" + os.Getenv("PATH")}), agenttest.NewHost(t))
}

func TestMissingProgramSaysHowToInstallIt(t *testing.T) {
	_, err := claude.New("no-such-claude")
	assert.ErrorContains(t, err, "npm install -g @anthropic-ai/claude-code")
}

func TestProgramThatIsNotClaudeCodeFailsTheCheck(t *testing.T) {
	driver, run := imitate(t, "echo hello")
	assert.ErrorContains(t, driver.Check(t.Context(), agenttest.NewJob(t, nil)), `did not answer as Claude Code does, but with "hello"`)
	assert.ErrorContains(t, run.Fails(), "exited before it had finished")
}

func TestRunCompletesOnItsResultThoughTheProcessNeverExits(t *testing.T) {
	_, run := imitate(t, "echo $$ >pid\n"+success+"sleep 600")
	assert.Equal(t, "Done.", run.Completes())
	assert.False(t, agenttest.Alive(agenttest.PID(t, run.Path("pid"))))
}

func TestKilledProcessIsARetryableFailure(t *testing.T) {
	_, run := imitate(t, "kill -KILL $$")
	failure := run.Fails()
	assert.ErrorContains(t, failure, "SIGKILL")
	assert.True(t, failure.Retryable)
}

func TestFailureNamesItsErrorAndNotTheModelsFinalMessage(t *testing.T) {
	_, run := imitate(t, `echo '{"type":"result","subtype":"success","is_error":true,"result":"Done.","errors":["Bash did not run."]}'`)
	assert.EqualError(t, run.Fails(), "Claude Code failed: Bash did not run.")
}

func TestStrangeLinesAreSurvived(t *testing.T) {
	_, run := imitate(t, `echo 'not JSON'; echo; echo '[1]'; echo '{"type":"new","message":7}'
printf '{"type":"assistant","error":{},"message":{"content":[{"type":"new"},{"type":"text","text":"a\000b\377c"}]}}\n'
`+success)
	run.Completes()
	assert.Equal(t, []agent.Message{
		{Kind: agent.Log, Body: "not JSON"}, {Kind: agent.Text, Body: "a\uFFFDb\uFFFDc"},
	}, run.Record().Messages)
}

func TestCancelledRequestIsWithdrawnAlone(t *testing.T) {
	_, run := imitate(t, `ask() {
  echo '{"type":"control_request","request_id":"'$1'","request":{"subtype":"can_use_tool","tool_name":"Bash","input":{}}}'
  until [ -e $1 ]; do sleep 0.02; done
}
ask first; ask second
echo '{"type":"control_cancel_request","request_id":"first"}'; cat >/dev/null`)
	first := run.NextQuestion()
	run.Touch("first")
	second := run.NextQuestion()
	run.Touch("second")
	agenttest.Eventually(t, "the request to be withdrawn", first.Withdrawn)
	assert.False(t, second.Withdrawn())
}

func TestSpentSubscriptionFailsUntilItsResetUnlessTheTurnContinues(t *testing.T) {
	const rejected = `echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":4102444800}}'` + "\n"
	_, run := imitate(t, rejected+`echo '{"type":"result","subtype":"success","is_error":true,"result":"Limit reached"}'`)
	failure := run.Fails()
	assert.Equal(t, "RATE_LIMITED", failure.Code)
	assert.Equal(t, time.Unix(4102444800, 0), failure.RetryAt)

	_, run = imitate(t, rejected+success)
	run.Completes()
}

func TestLongWaitForAUsageLimitFailsUntilItsReset(t *testing.T) {
	_, run := imitate(t, `echo '{"type":"system","subtype":"api_retry","retry_delay_ms":21600000,"error_status":429,"usage_limit":{"resets_at":4102444800}}'
echo '{"type":"result","subtype":"error_during_execution","is_error":true}'`)
	assert.Equal(t, time.Unix(4102444800, 0), run.Fails().RetryAt)
}

func TestTurnThatEndsEarlyIsNoSuccess(t *testing.T) {
	_, run := imitate(t, `echo '{"type":"result","subtype":"success","terminal_reason":"tool_deferred"}'`)
	assert.ErrorContains(t, run.Fails(), "before it had finished (tool_deferred)")

	_, run = imitate(t, `echo '{"type":"system","subtype":"informational","content":"Enough","prevent_continuation":true}'
echo '{"type":"result","subtype":"success","result":"Done.","num_turns":1,"terminal_reason":"stop_hook_prevented"}'`)
	assert.Equal(t, "Done.", run.Completes())
	assert.Equal(t, []string{"Enough"}, run.Record().Bodies(agent.Log))
}

func TestFailedTurnThatNeverClosesItsPromptStillEndsTheRun(t *testing.T) {
	_, run := imitate(t, `until case $line in *Also*) true;; *) false;; esac; do read -r line; done
name=${line##*'"uuid":"'}
echo '{"type":"command_lifecycle","state":"started","command_uuid":"'${name%%'"'*}'"}'
echo '{"type":"result","subtype":"error_during_execution","is_error":true,"errors":["It threw."]}'
cat >/dev/null`)
	run.MustSend(agent.Prompt{ID: "also", Text: "Also"})
	assert.ErrorContains(t, run.Fails(), "It threw.")
}

func TestOnlyAQuotaThatIsReallySpentHoldsTheBot(t *testing.T) {
	const (
		event    = `echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":4102444800,"overageStatus":"%s"}}'` + "\n"
		maxTurns = `echo '{"type":"result","subtype":"error_max_turns","is_error":true,"errors":["Reached maximum number of turns (1)"]}'`
		retry    = `echo '{"type":"system","subtype":"api_retry","attempt":1,"retry_delay_ms":2000,"error_status":429}'` + "\n"
		refused  = `echo '{"type":"result","subtype":"success","is_error":true,"api_error_status":429}'`
	)
	for overage, spent := range map[string]bool{"allowed": false, "allowed_warning": false, "rejected": true} {
		rejected := fmt.Sprintf(event, overage)
		_, run := imitate(t, rejected+maxTurns)
		assert.Equal(t, agent.CodeLimitReached, run.Fails().Code, overage)
		assert.Zero(t, run.Fails().RetryAt, overage)

		_, run = imitate(t, rejected+refused)
		assert.Equal(t, spent, run.Fails().RetryAt.Unix() == 4102444800, overage)

		_, run = imitate(t, rejected+retry+success)
		_, err := run.Wait()
		assert.Equal(t, spent, err != nil, overage)
	}
}
