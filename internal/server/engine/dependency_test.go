package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
	"github.com/errand/errand/internal/server/schedule"
)

// chain is a story about several tasks.
type chain struct {
	*enginetest.Story
	t *testing.T
}

func newChain(t *testing.T) chain {
	t.Helper()
	return chain{enginetest.NewStory(t), t}
}

// start starts a task that waits for others, and follows it.
func (s chain) start(after ...id.ID) id.ID {
	in := s.NewTask("Work")
	in.After = after
	s.Create(in)
	return s.TaskID
}

func (s chain) of(taskID id.ID) chain {
	if s.TaskID = taskID; s.Latest() != nil {
		s.SessionID = s.Latest().SessionID
	}
	return s
}

func (s chain) run(taskID id.ID, end func()) {
	s.t.Helper()
	s.of(taskID).Claim()
	end()
}

func (s chain) setAfter(after ...id.ID) error {
	return s.ToTask(func(c *engine.Change) error {
		return c.UpdateTask(func(edit *engine.Edit) error {
			edit.After = after
			return nil
		})
	})
}

func (s chain) restart() {
	s.Must(s.ToTask(func(c *engine.Change) error { return enginetest.Error(c.Restart("")) }))
}

func (s chain) expectWaiting() {
	s.t.Helper()
	s.ExpectStatus(engine.InProgress)
	require.Equal(s.t, engine.WaitDependency, s.Wait(s.Latest().ID).Reason)
	require.Nil(s.t, s.Latest().DispatchedAt)
}

func (s chain) question(contains string) *engine.Intervention {
	s.t.Helper()
	pending := s.PendingQuestions(s.Latest().ID)
	require.Len(s.t, pending, 1)
	require.Contains(s.t, pending[0].Prompt, contains)
	return pending[0]
}

func (s chain) answer(contains, action string) {
	s.t.Helper()
	q := s.question(contains)
	s.Must(s.OnExecution(q.ExecutionID, func(c *engine.Change, e *engine.Execution) error {
		return enginetest.Error(c.Resolve(e, q.ID, engine.Answer{Response: engine.Response{Action: &action}}))
	}))
}

func TestATaskStartsOnceAllThatItWaitsForAreDone(t *testing.T) {
	s := newChain(t)
	first, second := s.start(), s.start()
	s.Enqueue("More")
	last := s.start(second, first, first)
	s.ExpectRefusal(fault.CodeConflict, "waits for other tasks", enginetest.Error(s.World.Claim(s.BotID, engine.ClaimRequest{ExecutionID: s.Latest().ID})))

	s.run(first, s.Complete)
	s.run(second, s.Complete)
	s.of(last).expectWaiting()
	s.run(second, s.Complete)
	s.run(last, s.Complete)
	s.run(s.start(last), s.Complete)
}

func TestAWaitForAnotherTaskDoesNotTimeOut(t *testing.T) {
	s := newChain(t)
	first := s.start()
	s.Pause()
	s.start(first)
	s.Pass(72 * time.Hour)
	s.expectWaiting()
}

func TestAPersonDecidesWhatFollowsAFailedDependency(t *testing.T) {
	s := newChain(t)
	first, second := s.start(), s.start()
	waits, goesOn, stops := s.start(first), s.start(first, second), s.start(first)
	s.run(first, s.Fail)

	s.of(stops).answer("has failed", "stop")
	s.ExpectStatus(engine.Stopped)
	s.of(goesOn).answer("has failed", "continue")
	s.expectWaiting()
	s.run(second, s.Complete)
	s.run(goesOn, s.Complete)

	s.of(waits).answer("has failed", "wait")
	s.expectWaiting()
	s.of(first).restart()
	s.run(first, s.Fail)
	s.of(waits).question("has failed")
	s.of(first).restart()
	s.of(waits).expectWaiting() // The question was taken back.
	s.run(first, s.Complete)
	s.run(waits, s.Complete)
}

func TestAPersonIsAskedAboutEachTaskThatWillNotBeDone(t *testing.T) {
	for obstacle, cause := range map[string]func(chain){
		"was stopped":   func(s chain) { s.Stop() },
		"has timed out": func(s chain) { s.Claim(); s.Pass(2 * time.Hour) },
		"has prompts left": func(s chain) {
			s.Enqueue("More")
			s.Claim()
			s.Pause()
			s.Complete()
		},
		"was deleted": func(s chain) {
			s.Stop()
			s.Must(s.ToTask(func(c *engine.Change) error { return enginetest.Error(c.DeleteTask()) }))
		},
	} {
		t.Run(obstacle, func(t *testing.T) {
			s := newChain(t)
			first := s.start()
			second := s.start(first)
			cause(s.of(first))
			require.Equal(t, obstacle != "was deleted", s.of(second).question(obstacle).Actions[0].Value == "wait")
			s.answer(obstacle, "continue")
			s.run(second, s.Complete)
		})
	}
}

func TestRetryingAPromptThatWasStoppedWhileItWaitedWaitsAgain(t *testing.T) {
	s := newChain(t)
	s.start(s.start())
	s.Stop()
	s.Must(s.ToSession(func(c *engine.Change, session *engine.Session) error { return c.RetryPrompt(session, "") }))
	s.expectWaiting()
}

func TestAnEditOfTheDependenciesAppliesToAWaitingSession(t *testing.T) {
	s := newChain(t)
	first, second := s.start(), s.start()
	last := s.start(first)
	s.Must(s.setAfter(second))
	s.run(first, s.Complete)
	s.of(last).expectWaiting()
	s.Must(s.setAfter())
	require.NotNil(t, s.Latest().DispatchedAt)
}

func TestACycleIsRefusedWithItsPath(t *testing.T) {
	s := newChain(t)
	first := s.start()
	second := s.start(first)
	third := s.start(second)
	s.ExpectRefusal(fault.CodeInvalidInput, fmt.Sprintf("%s waits for %s waits for %s waits for %[1]s", first, third, second), s.of(first).setAfter(third))
	s.ExpectRefusal(fault.CodeInvalidInput, fmt.Sprintf("%s waits for %[1]s", first), s.setAfter(first))
	s.ExpectRefusal(fault.CodeNotFound, "after", s.setAfter(s.NewID(id.Task)))
}

func TestOfTwoTasksScheduledForOneTimeTheSecondWaitsForThatRun(t *testing.T) {
	s := newChain(t)
	hourly := func(after ...id.ID) id.ID {
		in := s.NewTask("Work")
		in.After, in.Schedule = after, &schedule.Input{Cron: new("0 * * * *")}
		s.Create(in)
		s.run(s.TaskID, s.Complete)
		return s.TaskID
	}
	first := hourly()
	second := hourly(first)

	s.Now = *s.TheTask().NextRunAt
	require.NoError(t, s.RunJob(engine.Job{Kind: engine.OccurrenceJob, Subject: second, DueAt: s.Now}))
	require.NoError(t, s.RunJob(engine.Job{Kind: engine.DispatchJob, Subject: s.of(second).Latest().ID, DueAt: s.Now}))
	s.expectWaiting()
	s.Pass(0)
	s.run(first, s.Complete)
	s.run(second, s.Complete)
}

func TestCreatingAnAwaitedTaskAgainChangesNothing(t *testing.T) {
	s := newChain(t)
	in := s.NewTask("Work")
	in.IdempotencyKey = "once"
	s.Create(in)
	first := s.TaskID
	s.run(first, s.Complete)
	s.start(first)

	again, err := s.CreateTask(in)
	require.NoError(t, err)
	require.Equal(t, first, again.ID)
	s.ExpectEvents()
}

func TestATaskThatIsAskingCanBeGivenAnotherToWaitFor(t *testing.T) {
	s := newChain(t)
	first, replacement := s.start(), s.start()
	second := s.start(first)
	s.run(first, s.Fail)
	s.of(second).question("has failed")
	s.Must(s.setAfter(replacement))
	s.expectWaiting()
}

func TestATaskThatNoAgentHasYetCanBeMadeToWait(t *testing.T) {
	s := newChain(t)
	older, newer := s.start(), s.start()
	s.Must(s.of(older).setAfter(newer))
	s.expectWaiting()
	s.run(newer, s.Complete)
	s.run(older, s.Complete)
}

func TestATaskBuildsOnTheSessionThatItWaitedFor(t *testing.T) {
	s := newChain(t)
	in := s.NewTask("Work")
	in.Worktree = true
	s.Create(in)
	first, done := s.TaskID, s.SessionID
	in.Base = string(first)
	s.Create(in)
	second := s.TaskID
	s.run(first, s.Complete)
	s.restart()
	s.of(second).Claim()
	require.Equal(t, done, s.TheSession().BaseSessionID)
}
