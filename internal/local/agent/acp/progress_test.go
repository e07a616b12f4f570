//go:build linux || darwin

package acp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
)

func call(id, kind, title string) act {
	return update(fmt.Sprintf(`{"sessionUpdate":"tool_call","toolCallId":%q,"kind":%q,"title":%q,"status":"in_progress"}`, id, kind, title))
}

func endCall(id, status string) act {
	return update(fmt.Sprintf(`{"sessionUpdate":"tool_call_update","toolCallId":%q,"status":%q,"rawOutput":"Output of %[1]s"}`, id, status))
}

// plan takes entries such as "completed Read".
func plan(entries ...string) act {
	var all []sdk.PlanEntry
	for _, entry := range entries {
		status, content, _ := strings.Cut(entry, " ")
		all = append(all, sdk.PlanEntry{Content: content, Status: sdk.PlanEntryStatus(status), Priority: "low"})
	}
	return act{Update: agent.Encode(sdk.UpdatePlan(all...))}
}

func stepsOf(run *agenttest.Run) (steps []string) {
	for _, step := range run.Record().Steps {
		steps = append(steps, string(step.Status)+" "+step.Title)
	}
	return steps
}

func TestChunksBecomeMessagesInOrderAndTheLastIsTheSummary(t *testing.T) {
	t.Parallel()
	run := start(t,
		update(`{"sessionUpdate":"agent_thought_chunk","content":{"type":"text","text":"Hm."}}`), say("I will "), say("look."),
		act{Line: "Loaded cached credentials."}, update(`{"sessionUpdate":"of_a_later_version"}`),
		act{Line: `{"jsonrpc":"2.0","id":"x","method":"terminal/create","params":{}}`},
		call("a", "read", "Read it"), endCall("a", "completed"), endCall("a", "completed"), say("All "), say("is well."))
	assert.Equal(t, "All is well.", run.Completes())
	var messages []string
	for _, m := range run.Record().Messages {
		messages = append(messages, string(m.Kind)+" "+m.Body)
	}
	assert.Equal(t, []string{"THOUGHT Hm.", "TEXT I will look.", "TOOL_CALL Read it", "TOOL_RESULT Output of a", "TEXT All is well."}, messages)
}

func TestToolCallsAreStepsUntilThereIsAPlanAndThoseThatMayWriteAreCheckpoints(t *testing.T) {
	t.Parallel()
	run := start(t,
		call("a", "read", "Read it"), endCall("a", "completed"), call("a", "execute", "make\n all"), endCall("a", "failed"),
		plan("in_progress Sanitize", "pending Test", "pending Test", "pending Boast"),
		call("b", "edit", "Edit it"), endCall("b", "completed"),
		plan("completed Sanitize", "completed Test", "in_progress Test"))
	run.Completes()
	assert.Equal(t, []string{
		"COMPLETED Read it", "FAILED make all", "COMPLETED Sanitize", "COMPLETED Test", "IN_PROGRESS Test", "FAILED Boast",
	}, stepsOf(run))
	assert.Equal(t, 2, run.Record().Checkpoints)

	later := startJob(t, next(run, script(t, plan("completed Sanitize", "in_progress Ship"), plan("completed Sanitize", "completed Ship"))))
	later.Completes()
	assert.Equal(t, []string{"COMPLETED Ship"}, stepsOf(later))
}

func TestToDoListIsAPlanAndABareTitleGainsItsCommand(t *testing.T) {
	t.Parallel()
	run := start(t,
		update(`{"sessionUpdate":"tool_call","toolCallId":"a","kind":"execute","title":"bash","status":"pending","rawInput":{"cwd":"/"}}`),
		update(`{"sessionUpdate":"tool_call_update","toolCallId":"a","status":"in_progress","rawInput":{"command":"make"}}`),
		endCall("a", "completed"),
		update(`{"sessionUpdate":"tool_call","toolCallId":"b","title":"todowrite","status":"completed",`+
			`"rawInput":{"todos":[{"content":"Ship","status":"pending"}]}}`))
	run.Completes()
	assert.Equal(t, []string{"COMPLETED bash: make", "PENDING Ship"}, stepsOf(run))
}

func TestFloodOfUpdatesWaitsForASlowHost(t *testing.T) {
	t.Parallel()
	const chunks = 3000
	job := newJob(t, slices.Concat(
		[]act{call("a", "edit", "Edit it"), endCall("a", "completed")}, slices.Repeat([]act{say("x")}, chunks))...)
	host := agenttest.NewHost(t)
	held, release := make(chan struct{}), make(chan struct{})
	host.OnCheckpoint = func() {
		close(held)
		<-release
	}
	run := agenttest.Start(t, newDriver(t), job, host)
	<-held
	start(t, say("Time enough for the flood to build up.")).Completes()
	close(release)
	assert.Len(t, run.Completes(), chunks)
}

func TestUsageIsThisRunsAlone(t *testing.T) {
	t.Parallel()
	turn := func(costSoFar float64) string {
		return script(t,
			update(fmt.Sprintf(`{"sessionUpdate":"usage_update","used":1,"size":2,"cost":{"amount":%v,"currency":"USD"}}`, costSoFar)),
			act{Run: await("go")},
			act{End: &sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn, Usage: &sdk.Usage{
				InputTokens: 100, OutputTokens: 20, ThoughtTokens: new(int64(5)), CachedReadTokens: new(int64(1000)), TotalTokens: 1125,
			}}})
	}
	total := func(run *agenttest.Run) agent.Usage {
		run.Completes()
		usage := run.Record().Usage
		require.NotEmpty(t, usage)
		return usage[len(usage)-1]
	}
	job := newJob(t)
	job.Prompt.Text = turn(0.25)
	first := startJob(t, job)
	first.MustSend(agent.Prompt{ID: "further", Text: turn(0.75)})
	first.Touch("go")
	assert.Equal(t, agent.Usage{Input: 200, Output: 50, CacheRead: 2000, CostUSD: new(0.75)}, total(first))
	assert.Equal(t, agent.Usage{Input: 100, Output: 25, CacheRead: 1000, CostUSD: new(1.25)}, total(startJob(t, next(first, turn(2)))))
}
