package agenttest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/errand/errand/internal/local/agent"
)

// Subject is a driver with its real agent, set up for one test. Each function arranges for the agent to do a thing,
// and returns the prompt that makes it do so. The suite may add lines to the end of a prompt.
type Subject struct {
	Driver agent.Driver
	Env    []string

	// Run has the agent run a line of shell, with no question asked, and then complete.
	Run func(command string) (prompt string)
	// Say has the agent put text in its output, and then complete.
	Say func(text string) (prompt string)
	// Fail has the agent fail. The error must contain reason.
	Fail func() (prompt, reason string)
	// Ask has the agent ask a person something, and then complete. It is nil for an agent that cannot, whose run must
	// then never wait for input.
	Ask func() (prompt string)
	// Background has a remote agent start a line of shell in the background, and complete once the file exists.
	Background func(command, file string) (prompt string)
	// Heard returns text that contains the prompts that the agent received in a finished run.
	Heard func(*Run) string

	// CanSend is whether the agent takes prompts as it works. If not, Send must return [agent.ErrNoMorePrompts].
	CanSend bool
	// Remembers is whether it keeps a conversation from one job to the next. If not, a retry must get its prompt again.
	Remembers bool
	// CanPause is whether the agent can be paused. If not, Pause must fail and the agent must keep running.
	CanPause bool
	// Remote is whether the agent works in a server that the driver did not start. It then has that server's
	// environment, a child that detaches from its command cannot be ended, and a pause ends the running command.
	Remote bool
}

// foreignVariable is in the environment of the test, and of no job.
const foreignVariable = "ERRAND_CONFORMANCE_FOREIGN"

// Conform checks that a driver keeps the contract of package agent. The calling test must not be parallel.
func Conform(t *testing.T, newSubject func(*testing.T) Subject) {
	t.Helper()
	t.Setenv(foreignVariable, "1")
	before := goleak.IgnoreCurrent()
	t.Cleanup(func() { goleak.VerifyNone(t, before) })

	for name, check := range map[string]func(trial){
		"PromptArrivesIntact":                promptArrivesIntact,
		"WorksInDirWithTheJobsEnvironment":   worksInDirWithTheJobsEnvironment,
		"FailsWithAReason":                   failsWithAReason,
		"SurvivesAHugeLineAndNUL":            survivesAHugeLineAndNUL,
		"TwoRunsAreApart":                    twoRunsAreApart,
		"NoChildOutlivesCompletion":          noChildOutlivesCompletion,
		"PauseHaltsAndResumeContinues":       pauseHaltsAndResumeContinues,
		"StopEndsEveryChild":                 func(t trial) { stopEndsEveryChild(t, false) },
		"StopEndsEveryChildWhilePaused":      func(t trial) { stopEndsEveryChild(t, true) },
		"StopWithdrawsAQuestion":             stopWithdrawsAQuestion,
		"SentPromptIsDealtWith":              sentPromptIsDealtWith,
		"PromptTakenAsTheRunEndsIsDealtWith": promptTakenAsTheRunEndsIsDealtWith,
		"FailedTakeLeavesTheRunAsItWas":      failedTakeLeavesTheRunAsItWas,
		"RetryGivesPromptsThatNeverArrived":  retryGivesPromptsThatNeverArrived,
		"RetryNamesOnlyUnansweredQuestions":  retryNamesOnlyUnansweredQuestions,
		"RetryRepeatsNoPromptThatArrived":    retryRepeatsNoPromptThatArrived,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(trial{t, newSubject(t)})
		})
	}
}

// trial is one check of one subject. Each run's [Host] also fails the check if anything is reported after Wait.
type trial struct {
	*testing.T
	agent Subject
}

func (t trial) start(prompt string) *Run {
	job := NewJob(t, t.agent.Env)
	job.Prompt.Text = prompt
	return Start(t, t.agent.Driver, job, NewHost(t))
}

// script has the agent run a shell script.
func (t trial) script(script string) *Run {
	job := NewJob(t, t.agent.Env)
	require.NoError(t, os.WriteFile(filepath.Join(job.Dir, "script.sh"), []byte(script), 0o600))
	job.Prompt.Text = t.agent.Run("sh script.sh")
	return Start(t, t.agent.Driver, job, NewHost(t))
}

// runaway is [Runaway], or for a remote agent a child that stays in its group.
func (t trial) runaway() string {
	if t.agent.Remote {
		return "sleep 600 >/dev/null 2>&1 & echo $! >runaway.pid\n"
	}
	return Runaway
}

// busy returns a run whose agent is in the middle of a script, and the script's process id. Once the file "go"
// exists, the script creates "done" and ends.
func (t trial) busy(first string) (*Run, int) {
	run := t.script(first + "echo $$ >script.pid; until [ -e go ]; do sleep 0.05; done; echo yes >done")
	return run, PID(t, run.Path("script.pid"))
}
