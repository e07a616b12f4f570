//go:build linux || darwin

package runner_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
)

// line is the network between a runner and its server, which a test can cut.
type line struct {
	url string
	// While losingClaims is set, a retry's claim reaches the server and its reply is lost.
	losingClaims atomic.Bool

	mu   sync.RWMutex // guards down, and is held for reading by each call that is on its way
	down bool
}

func (w *world) newLine() *line {
	l := &line{}
	l.url = w.proxy(func(operation string, _ int, forward func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
		l.mu.RLock()
		defer l.mu.RUnlock()
		if !l.down {
			if reply := forward(); operation != "ClaimRetry" || !l.losingClaims.Load() {
				return reply
			}
		}
		panic(http.ErrAbortHandler)
	})
	return l
}

func (l *line) cut()  { l.set(true) }
func (l *line) mend() { l.set(false) }

func (l *line) set(down bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = down
}

// expireLease moves the server's clock until the current attempt's lease has expired.
func (s session) expireLease() {
	s.t.Helper()
	lost := s.current("id").Get("id").Str
	agenttest.Eventually(s.t, "the lease to expire", func() bool {
		now := s.current("id leaseExpiresAt")
		end := now.Get("leaseExpiresAt").Time()
		if now.Get("id").Str != lost || end.IsZero() {
			return true
		}
		s.server.Clock.Advance(max(0, s.server.Clock.Until(end)))
		return false
	})
}

func (s session) awaitClaim() {
	s.t.Helper()
	agenttest.Eventually(s.t, "the claim", func() bool { return s.current("startedAt").Get("startedAt").Str != "" })
}

func TestAgentThatWasOnlyCutOffContinuesUnderTheRetry(t *testing.T) {
	for name, outage := range map[string]time.Duration{"soon": 10 * time.Second, "after its secret has expired": time.Hour} {
		t.Run(name, func(t *testing.T) {
			w := newWorldWithRetries(t)
			agents, network := w.useFakeAgents(), w.newLine()
			w.startRunner()
			s := w.queue("first")
			p := agents.next()
			p.write("a")
			p.Steps([]agent.Step{{Title: "Build", Status: agent.StepInProgress, Tokens: 100}})
			s.spend(p, 100)
			replies := p.ask(t.Context())
			w.await(s.task, client.TaskStatusPendingAction)

			network.cut()
			p.Message(agent.Message{Kind: agent.Text, Body: "meanwhile"})
			s.message("second")
			s.expireLease()
			w.server.Clock.Advance(outage)
			network.mend()

			s.answer("allow")
			assert.Equal(t, reply{Answer: agent.Answer{Action: "allow"}}, receive(w, replies))
			assert.Equal(t, "Build", s.current("currentStep { title }").Get("currentStep.title").Str)
			p.write("b")
			p.Began(receive(w, p.prompts).ID)
			p.write("c")
			p.Steps([]agent.Step{{Title: "Build", Status: agent.StepCompleted, Tokens: 130}})
			p.Usage(agent.Usage{Input: 130})
			p.finish("done")

			assert.Equal(t, "done", *w.await(s.task, client.TaskStatusCompleted).Summary)
			assert.Equal(t, []string{"a b", "c"}, s.changes())
			assert.Equal(t, []string{"100", "30"}, s.attempts("tokenUsage", "tokenUsage"))
			assert.Equal(t, []string{"100", "30"}, s.attempts("steps { tokenUsage }", "steps.0.tokenUsage"))
			said := s.get(`subtasks { nodes { messages { nodes { body } } } }`).Get("subtasks.nodes.#.messages.nodes.#.body|@flatten")
			assert.JSONEq(t, `["meanwhile", "second"]`, said.Raw)
			assert.Empty(t, agents.started)
		})
	}
}

func TestScriptsCommandsFollowItsWorkToTheRetry(t *testing.T) {
	w := newWorldWithRetries(t)
	network := w.newLine()
	w.startRunner()
	s := w.queue(`set -e; echo ran >>runs; errand step Ask; errand ask Ship --action yes >answer; errand step Ship; errand deliver answer`)
	w.await(s.task, client.TaskStatusPendingAction)

	network.cut()
	s.expireLease()
	network.mend()
	s.skipWait()
	s.answer("yes")

	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, "ran\nyes\n", w.read("runs")+w.read("answer"))
	assert.JSONEq(t, `{
		"steps": [{"title": "Ask", "status": "COMPLETED"}, {"title": "Ship", "status": "COMPLETED"}], "deliverables": {"totalCount": 1}
	}`, s.current("steps { title status } deliverables { totalCount }").Raw)
}

func TestResultIsTransferredAcrossARestartAndAChainOfAttempts(t *testing.T) {
	w := newWorldWithRetries(t)
	network := w.newLine()
	kill := w.startProcess(network.url)
	s := w.queue("echo ran >>runs; echo $$ >pid\n" + gate)
	w.pid("pid")
	network.cut()
	w.open()
	w.awaitResultInOutbox()
	kill()
	s.expireLease()

	network.losingClaims.Store(true)
	network.mend()
	w.startRunner()
	agenttest.Eventually(t, "the diff, under the lapsed attempt", func() bool { return s.subtasks()[0].Get("isDiffFinal").Bool() })
	s.skipWait()
	s.awaitClaim()
	network.cut()
	s.expireLease()
	s.skipWait()
	network.losingClaims.Store(false)
	network.mend()

	w.await(s.task, client.TaskStatusCompleted)
	w.awaitAllSent()
	assert.Equal(t, "ran\n", w.read("runs"))
	assert.Equal(t, []string{"open pid runs"}, s.changes())
	assert.Equal(t, []string{"FAILED", "FAILED", "COMPLETED"}, s.attempts("status", "status"))
}

func TestResultThatWaitedForAnAnswerStillWaitsUnderTheRetry(t *testing.T) {
	w := newWorldWithRetries(t)
	stop := w.startRunner()
	s := w.queue(`echo ran >>runs; errand ask Ship --action yes & asker=$!` + "\n" + gate + "kill -KILL $asker")
	w.await(s.task, client.TaskStatusPendingAction)
	w.open()
	w.awaitResultInOutbox()
	stop()
	s.expireLease()
	s.skipWait()

	w.startRunner()
	s.answer("yes")
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, "ran\n", w.read("runs"))
	assert.Equal(t, []string{"EXPIRED", "RESOLVED"}, s.attempts("interventions { nodes { status } }", "interventions.nodes.0.status"))
}

func TestQuestionThatAScriptLeftWhileItsRunnerWasCutOffIsAskedAgain(t *testing.T) {
	w := newWorldWithRetries(t)
	network := w.newLine()
	w.startRunner()
	s := w.queue(`errand ask Ship --action yes & asker=$!` + "\n" + gate + "kill -KILL $asker")
	w.await(s.task, client.TaskStatusPendingAction)
	network.cut()
	w.open()
	w.awaitResultInOutbox()
	s.expireLease()
	s.skipWait()
	network.mend()

	s.answer("yes")
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, []string{"EXPIRED", "RESOLVED"}, s.attempts("interventions { nodes { status } }", "interventions.nodes.0.status"))
}

func TestQuestionThatTheDriverGaveUpWhileCutOffIsNotAskedAgain(t *testing.T) {
	w := newWorldWithRetries(t)
	agents, network := w.useFakeAgents(), w.newLine()
	w.startRunner()
	s := w.queue("first")
	p := agents.next()
	asking, giveUp := context.WithCancel(t.Context())
	replies := p.ask(asking)
	w.await(s.task, client.TaskStatusPendingAction)
	network.cut()
	giveUp()
	receive(w, replies)
	p.finish("done")
	s.expireLease()
	s.skipWait()
	network.mend()

	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, []string{"1", "0"}, s.attempts("interventions { totalCount }", "interventions.totalCount"))
}

func TestTokensCountOnceIfTheLeaseExpiresBetweenUsageAndStep(t *testing.T) {
	for name, usageFirst := range map[string]bool{"the usage": true, "the step": false} {
		t.Run(name, func(t *testing.T) {
			w := newWorldWithRetries(t)
			agents, network := w.useFakeAgents(), w.newLine()
			w.startRunner()
			s := w.queue("first")
			p := agents.next()
			step := []agent.Step{{Title: "Build", Status: agent.StepInProgress, Tokens: 100}}
			if usageFirst {
				s.spend(p, 100)
			} else {
				p.Steps(step)
				agenttest.Eventually(t, "the step", func() bool { return s.current("steps { title }").Get("steps.0").Exists() })
			}
			network.cut()
			s.expireLease()
			s.skipWait()
			network.mend()
			agenttest.Eventually(t, "the carry-over", func() bool { return p.Attempt() != p.job.ExecutionID })

			p.Usage(agent.Usage{Input: 100})
			p.Steps(step)
			p.finish("")
			w.await(s.task, client.TaskStatusCompleted)
			assert.ElementsMatch(t, []string{"100", "0"}, s.attempts("tokenUsage", "tokenUsage"))
		})
	}
}

func TestRetryThatTheOrdinaryClaimGetsFirstIsNotStartedAfresh(t *testing.T) {
	w := newWorldWithRetries(t)
	w.inProject(newRepository)
	agents := w.useFakeAgents()
	var down atomic.Bool
	w.refuseCalls(func(operation string, _ int) int {
		if down.Load() && (operation == "RenewLease" || operation == "ClaimRetry") {
			return http.StatusBadGateway
		}
		return 0
	})
	w.startRunner()
	s := w.queueInWorktree("first")
	p := agents.next()

	down.Store(true)
	s.expireLease()
	s.skipWait()
	s.awaitClaim()
	down.Store(false)
	p.finish("done")
	assert.Equal(t, "done", *w.await(s.task, client.TaskStatusCompleted).Summary)
	w.awaitAllSent()
	assert.Empty(t, agents.started)
}

func TestPauseAndStopOfTheWaitingRetryReachTheAgent(t *testing.T) {
	w := newWorldWithRetries(t)
	network := w.newLine()
	w.startRunner()
	s := w.queue("echo $$ >pid; exec sleep 600")
	script := w.pid("pid")
	network.cut()
	s.expireLease()
	network.mend()

	_, err := client.PauseTask(t.Context(), w.admin, s.task)
	require.NoError(t, err)
	agenttest.Eventually(t, "the halt", func() bool { return agenttest.Halted(script) })
	_, err = client.ResumeTask(t.Context(), w.admin, s.task)
	require.NoError(t, err)
	agenttest.Eventually(t, "the agent to go on", func() bool { return !agenttest.Halted(script) })
	require.True(t, agenttest.Alive(script))

	_, err = client.StopTask(t.Context(), w.admin, s.task)
	require.NoError(t, err)
	w.awaitAllSent()
	assert.False(t, agenttest.Alive(script))
}

func TestAgentWhoseExpiredAttemptHasNoRetryIsStopped(t *testing.T) {
	w := newWorld(t)
	network := w.newLine()
	w.startRunner()
	s := w.queue("echo $$ >pid; sleep 600")
	script := w.pid("pid")
	network.cut()
	s.expireLease()
	network.mend()

	w.awaitAllSent()
	assert.False(t, agenttest.Alive(script))
	assert.Equal(t, "RUNNER_LOST", w.await(s.task, client.TaskStatusFailed).Error.Code)
}
