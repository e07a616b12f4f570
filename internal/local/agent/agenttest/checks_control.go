package agenttest

import (
	"errors"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent"
)

// pause pauses a run and reports whether that worked. A driver that cannot pause must return an error.
func (t trial) pause(run *Run) bool {
	err := run.Pause()
	require.Equal(t, t.agent.CanPause, err == nil, "Pause returned %v", err)
	return err == nil
}

func pauseHaltsAndResumeContinues(t trial) {
	run, script := t.busy(t.runaway())
	paused := t.pause(run)
	if paused && t.agent.Remote {
		resumeContinuesTheConversation(t, run, script)
		return
	}
	if paused {
		// Check the child, not the script: a shell that is stopped while it starts a child shows another process state.
		runaway := PID(t, run.Path("runaway.pid"))
		Eventually(t, "the agent's children to halt", func() bool { return Halted(runaway) })
	}
	run.Touch("go")
	if paused {
		// A second complete run takes long enough for the script to finish, if it was not really paused.
		t.start(t.agent.Say("Hello.")).Completes()
		assert.NoFileExists(t, run.Path("done"))
		assert.True(t, Alive(script) && !run.Over())
		require.NoError(t, run.Resume())
	}
	run.Completes()
	assert.FileExists(t, run.Path("done"))
}

func resumeContinuesTheConversation(t trial, run *Run, script int) {
	assert.False(t, Alive(script))
	assert.False(t, Alive(PID(t, run.Path("runaway.pid"))))
	t.start(t.agent.Say("Hello.")).Completes() // This gives the first run time to continue, if it wrongly would.
	assert.False(t, run.Over())
	assert.NotContains(t, t.agent.Heard(run), agent.CutOff)
	require.NoError(t, run.Resume())
	run.Completes()
	assert.Equal(t, 1, strings.Count(t.agent.Heard(run), run.Job.Prompt.Text))
	assert.Equal(t, 1, strings.Count(t.agent.Heard(run), agent.CutOff))
}

func stopEndsEveryChild(t trial, pause bool) {
	run, script := t.busy(t.runaway())
	if pause {
		t.pause(run)
	}
	run.Stop()
	_ = run.Fails()
	assert.False(t, Alive(script))
	assert.False(t, Alive(PID(t, run.Path("runaway.pid"))))
	assert.ErrorIs(t, run.Send(t.neverTaken), agent.ErrNoMorePrompts)
}

func stopWithdrawsAQuestion(t trial) {
	if t.agent.Ask == nil {
		run := t.script("read answer || echo yes >ended")
		run.Completes()
		assert.FileExists(t, run.Path("ended"))
		assert.Empty(t, run.Record().Questions)
		return
	}
	run := t.start(t.agent.Ask())
	question := run.NextQuestion()
	require.False(t, question.Withdrawn())
	run.Stop()
	_ = run.Fails()
	assert.True(t, question.Withdrawn())
}

func (t trial) neverTaken() (agent.Prompt, error) {
	t.Error("the driver took a prompt that its agent cannot get")
	return agent.Prompt{}, nil
}

// send calls Send, and reports whether the driver supports it. If not, it checks the error and lets the run end.
func (t trial) send(run *Run, want error, take func() (agent.Prompt, error)) bool {
	if !t.agent.CanSend {
		assert.ErrorIs(t, run.Send(t.neverTaken), agent.ErrNoMorePrompts)
		run.Touch("go")
		run.Completes()
		return false
	}
	require.ErrorIs(t, run.Send(take), want)
	return true
}

func (t trial) furtherPrompt() (agent.Prompt, error) {
	return agent.Prompt{ID: "further", Text: t.agent.Run("touch further")}, nil
}

func (t trial) dealtWithFurtherPrompt(run *Run) {
	run.Completes()
	assert.FileExists(t, run.Path("further"))
	assert.Equal(t, []string{"further"}, run.Record().Began)
}

func sentPromptIsDealtWith(t trial) {
	run, _ := t.busy("")
	if t.send(run, nil, t.furtherPrompt) {
		run.Touch("go")
		t.dealtWithFurtherPrompt(run)
	}
}

// finishFirstPrompt lets the agent finish its first prompt while the driver is still waiting for take.
func (t trial) finishFirstPrompt(run *Run) {
	said := func() int { return len(strings.Join(run.Record().Bodies(agent.Text), "")) }
	before := said()
	run.Touch("go")
	Eventually(t, "the agent's last word", func() bool { return said() > before })
	t.start(t.agent.Say("Hello.")).Completes() // This gives the first run time to end, if it wrongly would.
	assert.False(t, run.Over())
}

func promptTakenAsTheRunEndsIsDealtWith(t trial) {
	run, _ := t.busy("")
	if t.send(run, nil, func() (agent.Prompt, error) {
		t.finishFirstPrompt(run)
		return t.furtherPrompt()
	}) {
		t.dealtWithFurtherPrompt(run)
	}
}

func failedTakeLeavesTheRunAsItWas(t trial) {
	run, _ := t.busy("")
	refused := errors.New("the server refused")
	if t.send(run, refused, func() (agent.Prompt, error) {
		t.finishFirstPrompt(run)
		return agent.Prompt{}, refused
	}) {
		run.Completes()
		assert.Empty(t, run.Record().Began)
	}
}
