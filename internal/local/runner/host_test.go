//go:build linux || darwin

package runner_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/testkit/apptest"
)

func TestAllThatAnAgentReportsIsThereWhenItCompletesAndTheNextPromptContinues(t *testing.T) {
	w := newWorld(t)
	agents := w.useFakeAgents()
	w.server.Admin.Do(`mutation($id: ID!) { updateDocument(id: $id, input: {content: "Be brief."}) { document { id } } }`, apptest.Vars{
		"id": w.server.Admin.Do(`query($id: ID!) { bot(id: $id) { document { id } } }`, apptest.Vars{"id": w.botID}).Get("bot.document.id").Str,
	})
	w.startRunner()
	s := w.queue("first")

	p := agents.next()
	assert.Equal(t, "Be brief.\n\nfirst", p.job.Prompt.Text)
	p.Conversation("conversation-1")
	p.Steps([]agent.Step{{Index: 0, Title: "Write", Status: agent.StepCompleted}, {Index: 1000, Title: "One too many"}})
	p.Message(agent.Message{Kind: agent.ToolCall, Body: strings.Repeat("x", text.MaxBody+1), Data: json.RawMessage(`{"tool":"Write"}`)})
	p.Message(agent.Message{Kind: agent.ToolResult, Body: "torn", Data: json.RawMessage(`{"tool`)})
	for _, name := range []string{"a", "b"} {
		p.write(name)
		p.Checkpoint()
		p.Checkpoint()
	}
	for i := range int64(72) {
		p.Usage(agent.Usage{Input: i + 1, CostUSD: new(0.5)})
	}
	p.finish("Done.")

	execution := w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, "Done.", *execution.Summary)
	assert.Len(t, execution.Steps, 1)
	assert.JSONEq(t, `{"usage": {"inputTokens": 72, "costUsd": 0.5}, "currentExecution": {"messages": {"nodes": [{"data": {"tool": "Write"}}, {"data": null}]}}}`,
		s.get(`usage { inputTokens costUsd } currentExecution { messages(kinds: [TOOL_CALL, TOOL_RESULT]) { nodes { data } } }`).Raw)
	var steps []string
	for _, checkpoint := range s.subtasks()[0].Get("checkpoints.nodes").Array() {
		steps = append(steps, paths(checkpoint))
	}
	assert.Equal(t, []string{"no diff", "a", "b", ""}, steps)
	assert.Equal(t, []string{"a b"}, s.changes())

	s.send("second")
	next := agents.next()
	assert.Equal(t, "conversation-1", next.job.Conversation)
	assert.Equal(t, "Be brief.", next.job.Standing)
	assert.Equal(t, p.job.StateDir, next.job.StateDir)
}

func TestOutputAfterAStopArrivesBeforeTheSessionContinues(t *testing.T) {
	w := newWorld(t)
	agents := w.useFakeAgents()
	w.startRunner()
	s := w.queue("first")
	p, claimed := agents.next(), make(chan struct{})
	p.onStop.Store(new(func() {
		<-claimed
		p.Steps([]agent.Step{{Title: "Refused, since it is too late"}})
		p.Usage(agent.Usage{Input: 7})
		p.Conversation("late")
		p.write("late")
	}))

	_, err := client.StopTask(t.Context(), w.admin, s.task)
	require.NoError(t, err)
	s.send("second")
	agenttest.Eventually(t, "the next claim", func() bool { return w.execution(s.task).StartedAt != nil })
	close(claimed)

	assert.Equal(t, "late", agents.next().job.Conversation)
	stopped := s.subtasks()[0]
	assert.Equal(t, "late", paths(stopped))
	assert.EqualValues(t, 7, stopped.Get("usage.inputTokens").Int())
}

type reply struct {
	agent.Answer
	err error
}

func (p *fakeAgent) ask(ctx context.Context) <-chan reply {
	replies := make(chan reply, 1)
	go func() {
		answer, err := p.Ask(ctx, agent.Question{
			Kind: agent.Permission, Prompt: "May I?", Details: json.RawMessage(`{"tool":"Bash"}`), Actions: []agent.Action{{Label: "Allow", Value: "allow"}},
		})
		replies <- reply{answer, err}
	}()
	return replies
}

func TestQuestionOutlastsAnOutageAndLandsUnderItsStep(t *testing.T) {
	w := newWorld(t)
	agents := w.useFakeAgents()
	w.startRunner()
	s := w.queue("first")
	p := agents.next()

	w.server.Stop()
	p.Steps([]agent.Step{{Title: "Deploy", Status: agent.StepInProgress}})
	replies := p.ask(t.Context())
	w.server.Resume()
	w.await(s.task, client.TaskStatusPendingAction)
	question := s.get(`currentExecution { interventions { nodes { id details step { title } } } }`).Get("currentExecution.interventions.nodes.0")
	assert.Equal(t, "Deploy", question.Get("step.title").Str)
	assert.Equal(t, "Bash", question.Get("details.tool").Str)

	_, err := client.AnswerQuestion(t.Context(), w.admin, question.Get("id").Str, client.ResolveInterventionInput{Action: new("allow"), Message: new("once")})
	require.NoError(t, err)
	assert.Equal(t, reply{Answer: agent.Answer{Action: "allow", Message: "once"}}, receive(w, replies))
}

func TestQuestionThatTheAgentGivesUpIsWithdrawnEvenIfItsIDNeverCame(t *testing.T) {
	w := newWorld(t)
	agents := w.useFakeAgents()
	var losing atomic.Bool
	w.loseReplies(func(operation, _ string) bool { return operation == "AskQuestion" && losing.Load() })
	w.startRunner()
	s := w.queue("first")
	p := agents.next()

	for _, lose := range []bool{false, true} {
		losing.Store(lose)
		ctx, giveUp := context.WithCancel(t.Context())
		replies := p.ask(ctx)
		w.await(s.task, client.TaskStatusPendingAction)
		giveUp()
		require.Error(t, receive(w, replies).err)
		losing.Store(false)
		w.await(s.task, client.TaskStatusInProgress)
	}
	assert.Equal(t, `["EXPIRED","EXPIRED"]`, s.get(`currentExecution { interventions { nodes { status } } }`).Get("currentExecution.interventions.nodes.#.status").Raw)
}

func TestQuestionsAskedTogetherWaitInOrderAndAreWithdrawnTogether(t *testing.T) {
	w := newWorld(t)
	agents := w.useFakeAgents()
	w.startRunner()
	s := w.queue("first")
	p := agents.next()
	ask := func(ctx context.Context) (open []client.Question, _ <-chan []agent.Answer) {
		replies := make(chan []agent.Answer, 1)
		go func() {
			answers, _ := p.AskAll(ctx, []agent.Question{{Kind: agent.OpenQuestion, Prompt: "Colour?"}, {Kind: agent.OpenQuestion, Prompt: "Size?"}})
			replies <- answers
		}()
		agenttest.Eventually(t, "both questions", func() bool {
			open, _ = w.admin.Questions(t.Context(), &s.task)
			return len(open) == 2
		})
		return open, replies
	}
	answer := func(q client.Question) {
		_, err := client.AnswerQuestion(t.Context(), w.admin, q.Id, client.ResolveInterventionInput{Message: new("To " + q.Prompt)})
		require.NoError(t, err)
	}

	open, replies := ask(t.Context())
	answer(open[1])
	answer(open[0])
	assert.Equal(t, []agent.Answer{{Message: "To Colour?"}, {Message: "To Size?"}}, receive(w, replies))
	assert.Equal(t, "Colour?", open[0].Prompt)

	ctx, giveUp := context.WithCancel(t.Context())
	_, replies = ask(ctx)
	giveUp()
	assert.Empty(t, receive(w, replies))
	w.await(s.task, client.TaskStatusInProgress)
}

func TestQuestionThatExpiresIsNoApproval(t *testing.T) {
	w := newWorld(t)
	agents := w.useFakeAgents()
	w.startRunner()
	s := w.queue("first")
	replies := agents.next().ask(t.Context())
	w.await(s.task, client.TaskStatusPendingAction)

	questions, err := w.admin.Questions(t.Context(), &s.task)
	require.NoError(t, err)
	var claim struct{ Attempts []client.Attempt }
	record, err := os.ReadFile(w.claimFiles("execution.json")[0])
	require.NoError(t, errors.Join(err, json.Unmarshal(record, &claim)))
	_, err = client.WithdrawQuestion(t.Context(), w.admin.WithToken(claim.Attempts[0].Secret), questions[0].Id)
	require.NoError(t, err)
	assert.ErrorContains(t, receive(w, replies).err, "without an answer")
}

func (s session) message(body string, attachments ...client.Upload) {
	_, err := client.SendMessage(s.t.Context(), s.admin, client.SendMessageInput{
		ExecutionId: s.execution(s.task).Id, Body: body, Attachments: attachments, IdempotencyKey: client.NewKey(),
	})
	require.NoError(s.t, err)
}

func (w *world) attachment(name, content string) client.Upload {
	path := filepath.Join(w.t.TempDir(), "attachment")
	require.NoError(w.t, os.WriteFile(path, []byte(content), 0o600))
	return client.Upload{Name: name, Path: path}
}

func TestMessagesReachTheAgentInOrderOnceAndNotWhileItIsPaused(t *testing.T) {
	w := newWorld(t)
	agents := w.useFakeAgents()
	var acknowledgements atomic.Int64
	w.loseReplies(func(operation, _ string) bool {
		return operation == "AcknowledgeMessage" && acknowledgements.Add(1)%2 == 1
	})
	w.startRunner()
	s := w.queue("first")
	p := agents.next()

	_, err := client.PauseTask(t.Context(), w.admin, s.task)
	require.NoError(t, err)
	s.message("second", w.attachment("$(a b).txt", "one"), w.attachment("$(a b).txt", "two"))
	s.message("third")
	agenttest.Eventually(t, "the pause", p.paused.Load)
	assert.Empty(t, p.prompts)
	_, err = client.ResumeTask(t.Context(), w.admin, s.task)
	require.NoError(t, err)

	second, third := receive(w, p.prompts), receive(w, p.prompts)
	assert.Equal(t, []string{"second", "third"}, []string{second.Text, third.Text})
	require.Len(t, second.Attachments, 2)
	assert.Equal(t, "$(a b).txt", second.Attachments[0].Name)
	assert.Equal(t, "onetwo", w.inProject("cat "+second.Attachments[0].Path+" "+second.Attachments[1].Path))
	p.write("a")
	p.Began(second.ID)
	p.write("b")
	p.Began(third.ID)
	p.finish("")
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, []string{"a", "b", ""}, s.changes())
	assert.Empty(t, p.prompts)
}

func TestMessageThatWasTakenAndNeverReadIsQueued(t *testing.T) {
	for name, replyIsLost := range map[string]bool{"the agent had it": false, "the runner never heard back": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			agents := w.useFakeAgents()
			w.loseReplies(func(operation, _ string) bool { return replyIsLost && operation == "AcknowledgeMessage" })
			w.startRunner()
			s := w.queue("first")
			p := agents.next()

			s.message("Mind the tests")
			agenttest.Eventually(t, "the acknowledgement", func() bool { return len(s.subtasks()) == 2 })
			if !replyIsLost {
				receive(w, p.prompts)
			}
			_, err := client.StopTask(t.Context(), w.admin, s.task)
			require.NoError(t, err)
			w.awaitAllSent()

			assert.Equal(t, "the agent never read this message", s.subtasks()[1].Get("noDiffReason").Str)
			assert.JSONEq(t, `["Mind the tests", "first"]`, s.get(`pretasks { content }`).Get("pretasks.#.content").Raw)
		})
	}
}

func TestMessageThatTheAgentNoLongerTakesRunsNextWithItsAttachment(t *testing.T) {
	w := newWorld(t)
	agents := w.useFakeAgents()
	w.startRunner()
	s := w.queue("first")
	p := agents.next()
	p.rejectsPrompts.Store(true)

	s.message("second", w.attachment("notes.md", "the notes"))
	agenttest.Eventually(t, "the refusal", p.refused.Load)
	p.finish("")
	prompt := agents.next().job.Prompt
	assert.Equal(t, "second", prompt.Text)
	require.Len(t, prompt.Attachments, 1)
	assert.Equal(t, "the notes", w.inProject("cat "+prompt.Attachments[0].Path))
}

func TestAgentThatIsNotReadyIsAWarning(t *testing.T) {
	w := newWorld(t)
	agents := w.useFakeAgents()
	agents.checkError = errors.New("not logged in")
	log, err := os.Create(w.path("log"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = log.Close() })
	w.config.Log = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	w.startRunner()

	agenttest.Eventually(t, "the warning", func() bool { return strings.Contains(w.read("log"), "not logged in") })
	s := w.queue("first")
	agents.next().finish("")
	w.await(s.task, client.TaskStatusCompleted)
}
