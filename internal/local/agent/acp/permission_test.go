//go:build linux || darwin

package acp_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
)

func TestPermissionShowsAllThatIsKnownOfTheCall(t *testing.T) {
	t.Parallel()
	run := start(t,
		update(`{"sessionUpdate":"tool_call","toolCallId":"call","title":"?","kind":"execute","rawInput":{"command":"make >log && ls"}}`),
		ask("Build", append(options[:3:3], options[0])...))
	question := run.NextQuestion()
	assert.Equal(t, agent.Permission, question.Kind)
	assert.Equal(t, "Scripted asks for permission: Build: make >log && ls", question.Prompt)
	assert.JSONEq(t, `{"tool":"execute","input":{"command":"make >log && ls"}}`, string(question.Details))
	assert.Equal(t, []agent.Action{
		{Label: "Go ahead", Value: "allow"}, {Label: "Reject", Value: "deny"}, {Label: "Always allow this command", Value: "always"},
	}, question.Actions)
	question.Answer("allow", "")
	run.Completes()
	assert.Equal(t, "yes\n", run.File("outcomes"))
	assert.Equal(t, []string{"COMPLETED Build: make >log && ls"}, stepsOf(run))
}

func TestAlwaysIsTheAgentsOwnChoiceExceptForACommand(t *testing.T) {
	t.Parallel()
	command := func(line string) act {
		return askAbout(t, `{"kind":"execute","rawInput":{"command":"`+line+`"}}`)
	}
	host := agenttest.NewHost(t)
	host.Restricts = func(use agent.ToolUse) bool { return use.Command == "git push" }
	run := agenttest.Start(t, newDriver(t), newJob(t,
		ask("Edit", append(options[:3:3], options[0])...),
		command("git status"), command("git status"), command("git log"), command("git push"), command("git push"),
	), host)
	for _, answer := range [][2]string{{"", "always-2"}, {"git status", "always"}, {"git log", "deny"}, {"git push", "always"}, {"git push", "deny"}} {
		question := run.NextQuestion()
		assert.Equal(t, answer[0], question.Use.Command)
		question.Answer(answer[1], "")
	}
	run.Completes()
	assert.Equal(t, []string{"for-good", "yes", "yes", "no", "yes", "no"}, strings.Fields(run.File("outcomes")))
}

func TestOnlyAnOfferedActionAllows(t *testing.T) {
	t.Parallel()
	run := start(t, ask("1", options...), ask("2", options...), ask("3", options...), ask("4", options[:2]...), ask("5", options[:2]...))
	run.NextQuestion().Fail(errors.New("it expired"))
	run.NextQuestion().Answer("", "")
	run.NextQuestion().Answer("yes", "")
	run.NextQuestion().Fail(errors.New("it expired"))
	run.NextQuestion().Answer("deny", "")
	run.Completes()
	assert.Equal(t, []string{"no", "no", "no", "cancelled", "cancelled"}, strings.Fields(run.File("outcomes")))
	assert.Contains(t, run.Record().Bodies(agent.Log)[0], "it expired")
	assert.Equal(t, []string{"FAILED 1"}, stepsOf(run))
}

func TestMessageWithAnAnswerIsTheNextTurn(t *testing.T) {
	t.Parallel()
	run := start(t, ask("Deploy", options...))
	run.MustSend(agent.Prompt{ID: "further", Text: "Then tidy up."})
	run.NextQuestion().Answer("deny", "Not on a Friday.")
	run.Completes()
	assert.Regexp(t, `"Deploy".*"deny".*Not on a Friday.\nThen tidy up.\n$`, run.File("heard"))
	assert.Equal(t, []string{"further"}, run.Record().Began)
}

func TestRequestThatTheAgentGivesUpIsWithdrawn(t *testing.T) {
	t.Parallel()
	request := ask("Deploy", options...)
	request.Impatient = true
	run := start(t, request, act{Run: await("go")})
	question := run.NextQuestion()
	run.Touch("give-up")
	agenttest.Eventually(t, "the question to be withdrawn", question.Withdrawn)
	run.Touch("go")
	run.Completes()
}

func TestStopCancelsTheTurnAndItsRequest(t *testing.T) {
	t.Parallel()
	run := start(t, ask("Deploy", options...))
	run.NextQuestion()
	run.Stop()
	assert.EqualError(t, run.Fails(), "Scripted was stopped")
	assert.Contains(t, run.File("requests"), "cancel\n")
	assert.Equal(t, "cancelled\n", run.File("outcomes"))
}

func TestMessageWithAnAnswerReachesARetryOnce(t *testing.T) {
	t.Parallel()
	job := newJob(t, ask("Deploy", options...), act{Run: "kill -9 $PPID"})
	first := startJob(t, job)
	first.NextQuestion().Answer("deny", "Not on a Friday.")
	assert.True(t, first.Fails().Retryable)

	job.Retry = true
	for range 2 {
		startJob(t, job).Completes()
		assert.Equal(t, 1, strings.Count(first.File("heard"), "Not on a Friday."))
	}
}
