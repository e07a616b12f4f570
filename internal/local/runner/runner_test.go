//go:build linux || darwin

package runner_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/runner"
)

func TestAgentsOutputBecomesTheLogAndItsExitTheResult(t *testing.T) {
	w := newWorld(t)
	w.startRunner()

	good := w.run(`echo out; echo err >&2; echo; printf last; echo here >mark`)
	w.await(good, client.TaskStatusCompleted)
	assert.Equal(t, "out\nerr\n\nlast", w.log(good))
	assert.Equal(t, "here\n", w.read("mark"))

	failure := w.await(w.run("exit 3"), client.TaskStatusFailed).Error
	assert.Equal(t, "sh exited with status 3", failure.Message)
	assert.JSONEq(t, `{"exitStatus": 3}`, string(*failure.Details))
	w.awaitAllSent()
}

func TestAgentGetsItsOwnSecretAndNoneOfErrandsSettings(t *testing.T) {
	w := newWorld(t)
	w.config.Env = append(w.config.Env, "ERRAND_TOKEN="+w.token, "ERRAND_JSON=true", "DATABASE_URL=hidden", "PGPASSWORD=hidden", "KEPT=yes")
	w.startRunner()

	task := w.run(`errand step "Look around"; env`)
	execution := w.await(task, client.TaskStatusCompleted)
	env := w.log(task)
	assert.Contains(t, env, "KEPT=yes\n")
	assert.Contains(t, env, "ERRAND_TOKEN=errand_exec_[hidden]\n", "viewers read the log")
	assert.Contains(t, env, "ERRAND_EXECUTION_ID="+execution.Id+"\n")
	for _, leak := range []string{w.token, "ERRAND_JSON", "=hidden"} {
		assert.NotContains(t, env, leak)
	}
	require.Len(t, execution.Steps, 1)
	assert.Equal(t, "Look around", execution.Steps[0].Title)
}

// The line is longer than a message or a batch may be. The conformance suite has each driver survive one of 15 MB.
func TestOddOutputIsStored(t *testing.T) {
	w := newWorld(t)
	w.startRunner()

	task := w.run(`printf 'nul\000 bad\377 \n'; perl -e 'print "\xe8\xaa\x9e" x 400_000'; echo; echo end`)
	w.await(task, client.TaskStatusCompleted)
	want := "nul\uFFFD bad\uFFFD \n" + strings.Repeat("語", 400_000) + "\nend\n"
	assert.True(t, want == w.log(task), "the log differs from the output") //nolint:testifylint // A diff would be huge.
}

func TestPauseHaltsTheWholeTreeAndResumeContinuesIt(t *testing.T) {
	w := newWorld(t)
	w.startRunner()
	task := w.run(agenttest.Runaway + "echo $$ >pid; perl -e 'select undef, undef, undef, 0.02 until -e q(open)'; echo done")
	script, runaway := w.pid("pid"), w.pid("runaway.pid")

	_, err := client.PauseTask(t.Context(), w.admin, task)
	require.NoError(t, err)
	agenttest.Eventually(t, "the tree to halt", func() bool { return agenttest.Halted(script) && agenttest.Halted(runaway) })
	w.open()

	_, err = client.ResumeTask(t.Context(), w.admin, task)
	require.NoError(t, err)
	w.await(task, client.TaskStatusCompleted)
	assert.Equal(t, "done\n", w.log(task))
}

// unpausable is a driver on a system that cannot pause.
type unpausable struct{ agent.Driver }

func (d unpausable) Start(ctx context.Context, job agent.Job, report agent.Host) (agent.Run, error) {
	run, err := d.Driver.Start(ctx, job, report)
	return unpausableRun{run}, err
}

type unpausableRun struct{ agent.Run }

func (unpausableRun) Pause() error { return errors.New("not on this system") }

func TestPauseThatCannotBeDoneIsDeclined(t *testing.T) {
	w := newWorld(t)
	w.config.Driver = unpausable{w.config.Driver}
	w.startRunner()
	task := w.run("echo $$ >pid\n" + gate)
	w.pid("pid")

	_, err := client.PauseTask(t.Context(), w.admin, task)
	require.NoError(t, err)
	w.await(task, client.TaskStatusInProgress)
	w.open()
	w.await(task, client.TaskStatusCompleted)
}

func TestStopEndsTheWholeTreeKeepsItsFinalOutputAndFreesTheDirectory(t *testing.T) {
	w := newWorld(t)
	w.startRunner()
	task := w.run(agenttest.Runaway + `trap "echo farewell; exit 0" TERM; sleep 600 & echo $$ >pid; wait`)
	script, runaway := w.pid("pid"), w.pid("runaway.pid")
	next := w.run("true")

	_, err := client.StopTask(t.Context(), w.admin, task)
	require.NoError(t, err)
	w.await(next, client.TaskStatusCompleted)
	assert.False(t, agenttest.Alive(script) || agenttest.Alive(runaway))
	w.awaitAllSent()
	assert.Contains(t, w.log(task), "farewell\n")
	assert.Equal(t, client.TaskStatusStopped, w.execution(task).Status)
}

func TestTimeoutEndsTheWholeTreeKeepsItsFinalOutputAndFreesTheDirectory(t *testing.T) {
	w := newWorld(t)
	w.config.Lease = time.Hour // so that moving the clock cannot end the lease first
	w.startRunner()
	created, err := client.CreateTask(t.Context(), w.admin, client.CreateTaskInput{
		BotId: w.botID, Title: "test", TimeoutSeconds: new(60), Start: true, IdempotencyKey: client.NewKey(),
		Instructions: new(agenttest.Runaway + `trap "echo farewell; exit 0" TERM; sleep 600 & echo $$ >pid; wait`),
	})
	require.NoError(t, err)
	task := created.Result.Task.Id
	script, runaway := w.pid("pid"), w.pid("runaway.pid")
	next := w.run("true")

	w.server.Clock.Advance(time.Minute)
	w.await(next, client.TaskStatusCompleted)
	assert.False(t, agenttest.Alive(script) || agenttest.Alive(runaway))
	w.awaitAllSent()
	assert.Contains(t, w.log(task), "farewell\n")
	assert.Equal(t, "TIMEOUT", w.await(task, client.TaskStatusTimeout).Error.Code, "the agent's exit status 0 does not count")
}

func TestChildThatHoldsTheOutputNeitherDelaysNorOutlivesTheExecution(t *testing.T) {
	w := newWorld(t)
	w.startRunner()
	w.await(w.run(agenttest.Runaway), client.TaskStatusCompleted)
	assert.False(t, agenttest.Alive(w.pid("runaway.pid")))
}

func TestProjectsRunSideBySideAndADirectoryOneAtATime(t *testing.T) {
	w := newWorld(t)
	w.config.Projects = append(w.config.Projects, runner.Project{Name: "alias", Dir: w.path(".")}, runner.Project{Name: "b", Dir: t.TempDir()})
	w.startRunner()
	first := w.runIn("a", "echo $$ >pid\n"+gate+"echo first >>order")
	w.pid("pid")
	second := w.runIn("alias", "echo second >>order")

	w.await(w.runIn("b", "true"), client.TaskStatusCompleted)
	assert.Nil(t, w.execution(second).StartedAt)
	assert.Contains(t, w.await(w.run("true"), client.TaskStatusFailed).Error.Message, "name one of: a, alias, b")

	w.open()
	w.await(first, client.TaskStatusCompleted)
	w.await(second, client.TaskStatusCompleted)
	assert.Equal(t, "first\nsecond\n", w.read("order"))
}

func TestExecutionIsNotCompletedWhileItsQuestionIsOpen(t *testing.T) {
	w := newWorld(t)
	w.config.Projects = append(w.config.Projects, runner.Project{Name: "b", Dir: t.TempDir()})
	w.startRunner()
	task := w.runIn("a", `errand ask "May I?" & asker=$!`+"\n"+gate+"kill -KILL $asker")
	w.await(task, client.TaskStatusPendingAction)
	w.open()
	w.awaitResultInOutbox()
	w.await(w.runIn("b", "true"), client.TaskStatusCompleted)

	questions, err := w.admin.Questions(t.Context(), &task)
	require.NoError(t, err)
	require.Len(t, questions, 1)
	_, err = client.AnswerQuestion(t.Context(), w.admin, questions[0].Id, client.ResolveInterventionInput{Message: new("yes")})
	require.NoError(t, err)
	w.await(task, client.TaskStatusCompleted)
}

func TestRunnerThatTheServerRefusesSaysWhatItNeeds(t *testing.T) {
	w := newWorld(t)
	w.config.Client = w.admin
	r, err := runner.Open(w.config)
	require.NoError(t, err)
	defer r.Close()

	_, err = runner.Open(w.config)
	assert.ErrorContains(t, err, "in use by another runner")
	assert.ErrorContains(t, r.Run(t.Context()), "it needs a bot's token")
}
