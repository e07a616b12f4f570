//go:build linux || darwin

package runner_test

import (
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/testkit/apptest"
)

func newWorldWithRetries(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.maxAttempts = 3
	return w
}

// attempts returns a field of each of the session's executions, oldest first.
func (s session) attempts(fields, path string) (values []string) {
	for _, e := range s.get(`task { executions { nodes { ` + fields + ` } } }`).Get("task.executions.nodes.@reverse").Array() {
		values = append(values, e.Get(path).String())
	}
	return values
}

func (s session) current(fields string) gjson.Result {
	return s.get(`currentExecution { ` + fields + ` }`).Get("currentExecution")
}

// awaitWait returns the end of a wait for a retry or a quota, once there is one.
func (s session) awaitWait() (until time.Time) {
	s.t.Helper()
	agenttest.Eventually(s.t, "a retry that waits", func() bool {
		until = s.current("waitingUntil").Get("waitingUntil").Time()
		return !until.IsZero()
	})
	return until
}

func (s session) skipWait() {
	s.t.Helper()
	s.server.Clock.Advance(s.server.Clock.Until(s.awaitWait()))
}

func TestRetryContinuesTheDiffAndCommitsEachAttempt(t *testing.T) {
	w := newWorldWithRetries(t)
	w.inProject(newRepository)
	w.startRunner()
	const prompt = `touch "try$ERRAND_RETRY"; [ "$ERRAND_RETRY" ] || exit 75`
	s := w.queueInWorktree(prompt)

	s.skipWait()
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, []string{"try try1"}, s.changes())
	assert.Equal(t, "* "+prompt+"\ntry\n* "+prompt+"\ntry1", s.commits())

	s.undo(0)
	w.await(s.task, client.TaskStatusCompleted)
	assert.NoFileExists(t, filepath.Join(s.worktree(), "try"))
}

func TestSpentQuotaUsesNoAttemptAndTheQueueContinuesAfterTheReset(t *testing.T) {
	w := newWorld(t)
	w.startRunner()
	reset := w.server.Clock.Now().Add(time.Hour)
	s := w.queue(`[ "$ERRAND_RETRY" ] || { echo `+reset.Format(time.RFC3339)+` >"$ERRAND_QUOTA_FILE"; exit 75; }; touch a`, "touch b")

	assert.WithinDuration(t, reset, s.awaitWait(), 0)
	s.skipWait()
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, []string{"a", "b"}, s.changes())
}

func TestUndoThatAKillCutOffIsRetriedAsAnUndo(t *testing.T) {
	w := newWorldWithRetries(t)
	direct := w.config.Client
	var undoing, held atomic.Bool
	kill := w.startProcess(w.loseReplies(func(operation, _ string) bool {
		held.Store(held.Load() || (undoing.Load() && operation == "GetOrder"))
		return held.Load()
	}))
	s := w.queue("echo ran >>runs")
	w.await(s.task, client.TaskStatusCompleted)
	undoing.Store(true)
	s.undo(0)
	agenttest.Eventually(t, "the undo to be under way", held.Load)
	kill()

	w.config.Client = direct
	w.startRunner()
	s.skipWait()
	assert.Equal(t, "The prompt's changes are undone.", *w.await(s.task, client.TaskStatusCompleted).Summary)
	assert.NoFileExists(t, w.path("runs"))
	assert.Equal(t, []string{"runs", "runs"}, s.changes())
}

func TestRetryIsGivenTheMessagesThatEarlierAttemptsTook(t *testing.T) {
	w := newWorldWithRetries(t)
	agents := w.useFakeAgents()
	stop := w.startRunner()
	s := w.queue("first")
	p := agents.next()
	p.write("a")
	s.message("second")
	s.message("third", w.attachment("notes.md", "the notes"))
	second, third := receive(w, p.prompts), receive(w, p.prompts)
	p.Began(second.ID)
	p.write("b")
	stop()

	w.startRunner()
	s.skipWait()
	retry := agents.next()
	assert.True(t, retry.job.Retry)
	assert.Equal(t, []agent.Prompt{second, third}, retry.job.Further)
	retry.Began(second.ID)
	retry.write("c")
	retry.Began(third.ID)
	retry.write("d")
	retry.finish("")
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, []string{"a", "b c", "d"}, s.changes())
	assert.Empty(t, retry.prompts)
	assert.NotContains(t, s.get(`task { executions { nodes { messages { nodes { body } } } } }`).Raw, "send it again")
}

func TestUsageThatAnExpiredSecretCannotReportGoesToTheRetry(t *testing.T) {
	w := newWorldWithRetries(t)
	agents := w.useFakeAgents()
	var refusing atomic.Bool
	w.refuseCalls(func(operation string, _ int) int {
		if refusing.Load() && operation == "ReportUsage" {
			return http.StatusBadGateway
		}
		return 0
	})
	w.startRunner()
	s := w.queue("first")
	p := agents.next()
	s.spend(p, 100)
	refusing.Store(true)
	p.Usage(agent.Usage{Input: 130})
	p.fail(&agent.Error{Message: "overloaded", Retryable: true})
	w.awaitResultInOutbox()
	s.expireLease()
	w.server.Clock.Advance(time.Hour)
	refusing.Store(false)

	retry := agents.next()
	retry.Usage(agent.Usage{Input: 5})
	retry.finish("")
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, []string{"100", "35"}, s.attempts("tokenUsage", "tokenUsage"))
}

// spend has an agent report its total, and waits until the server has it.
func (s session) spend(p *fakeAgent, total int64) {
	s.t.Helper()
	p.Usage(agent.Usage{Input: total})
	agenttest.Eventually(s.t, "the usage", func() bool { return s.get("usage { inputTokens }").Get("usage.inputTokens").Int() == total })
}

func (w *world) queueWithBudget(tokens int, prompt string) session {
	task := w.server.Admin.Do(`mutation($input: CreateTaskInput!) { createTask(input: $input) { task { id currentExecution { session { id } } } } }`,
		apptest.Vars{"input": apptest.Vars{"botId": w.botID, "title": "test", "instructions": prompt, "tokenBudget": tokens, "start": true}},
	).Get("createTask.task")
	return session{world: w, id: task.Get("currentExecution.session.id").Str, task: task.Get("id").Str}
}

// answer waits for the session's one question, and answers it.
func (s session) answer(action string) {
	s.t.Helper()
	var open []client.Question
	agenttest.Eventually(s.t, "a question", func() bool {
		open, _ = s.admin.Questions(s.t.Context(), &s.task)
		return len(open) > 0
	})
	require.Len(s.t, open, 1)
	_, err := client.AnswerQuestion(s.t.Context(), s.admin, open[0].Id, client.ResolveInterventionInput{Action: &action})
	require.NoError(s.t, err)
}

func TestBudgetHaltsTheAgentAndDoesNotHoldBackItsResult(t *testing.T) {
	w := newWorld(t)
	agents := w.useFakeAgents()
	w.startRunner()
	s := w.queueWithBudget(100, "first")
	p := agents.next()

	s.spend(p, 101)
	agenttest.Eventually(t, "the halt", p.paused.Load)
	s.answer("continue")
	agenttest.Eventually(t, "the agent to go on", func() bool { return !p.paused.Load() })

	s.spend(p, 300)
	p.finish("")
	w.await(s.task, client.TaskStatusCompleted)
}

func TestAgentThatCannotBeHaltedForItsBudgetDeclinesOnce(t *testing.T) {
	w := newWorld(t)
	agents := w.useFakeAgents()
	w.config.Driver = unpausable{agents}
	var renewals, refusals atomic.Int64
	w.refuseCalls(func(operation string, _ int) int {
		if operation == "RenewLease" {
			renewals.Add(1)
		}
		if operation == "DeclinePause" {
			refusals.Add(1)
		}
		return 0
	})
	w.config.Lease = time.Second
	w.startRunner()
	s := w.queueWithBudget(100, "first")
	p := agents.next()

	s.spend(p, 101)
	agenttest.Eventually(t, "the refusal", func() bool { return refusals.Load() > 0 })
	before := renewals.Load()
	agenttest.Eventually(t, "several orders to halt", func() bool { return renewals.Load() > before+3 })
	assert.EqualValues(t, 1, refusals.Load())
	said := s.current("messages { nodes { body } }").Get("messages.nodes.#.body").Array()
	require.Len(t, said, 1)
	assert.Contains(t, said[0].Str, "not on this system")
	p.finish("")
	w.await(s.task, client.TaskStatusCompleted)
}
