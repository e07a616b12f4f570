package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

// post posts the next call about an execution, and checks its verb.
func post(t *testing.T, s *enginetest.Story, executionID id.ID, want engine.Verb) *enginetest.Call {
	t.Helper()
	call := s.Post(executionID)
	require.NotNil(t, call)
	require.Equal(t, want, call.Verb)
	return call
}

func TestAWebhookBotIsToldOfEachChangeInOrder(t *testing.T) {
	s := enginetest.NewStory(t)
	s.BotID = s.AddBot(engine.WebhookBot, 1)
	s.Start("Add a route")
	executionID := s.Latest().ID
	s.Must(s.Answer(post(t, s, executionID, engine.CallExecute), nil))
	s.Pause()
	s.Resume()
	s.Type("Call it /health")
	for _, verb := range []engine.Verb{engine.CallPause, engine.CallResume, engine.CallMessage} {
		s.Must(s.Answer(post(t, s, executionID, verb), nil))
	}
	s.Stop()
	post(t, s, executionID, engine.CallStop)
	s.ExpectQueue(engine.HeldByStop, "Add a route (failed)")
	s.ExpectRefusal(fault.CodeConflict, "use a PULL bot", enginetest.Error(s.World.Claim(s.BotID, engine.ClaimRequest{})))
}

func TestAnUnreachableWebhookBotFailsTheExecutionWithNoRetry(t *testing.T) {
	s := enginetest.NewStory(t)
	s.BotID = s.AddBot(engine.WebhookBot, 1)
	s.Start("Add a route")
	s.Must(s.Answer(post(t, s, s.Latest().ID, engine.CallExecute), &engine.CallFailure{Unreachable: true}))
	require.Equal(t, "BOT_UNREACHABLE", s.Latest().Error.Code)
	s.ExpectQueue(engine.HeldByFailure, "Add a route (failed)")
}

func TestAMessageWithNoAnswerAtTheEndRunsNextOnlyIfItIsRefused(t *testing.T) {
	s := enginetest.NewStory(t)
	s.BotID = s.AddBot(engine.WebhookBot, 1)
	s.Start("Add a route")
	s.Must(s.Answer(post(t, s, s.Latest().ID, engine.CallExecute), nil))
	s.Type("Call it /health")
	call := post(t, s, s.Latest().ID, engine.CallMessage)
	require.ErrorIs(t, s.AsBot(func(c *engine.Change, e *engine.Execution) error {
		return c.Finish(e, engine.Result{Outcome: engine.Outcome(engine.Completed)}, true)
	}), engine.ErrMessageUnanswered)
	s.Complete()
	s.ExpectQueue("")
	s.Must(s.Answer(call, &engine.CallFailure{Conflict: true}))
	s.ExpectPrompt("Call it /health")
}

func TestAMessageThatAPersonDeletedFromTheQueueDoesNotComeBack(t *testing.T) {
	s := enginetest.NewStory(t)
	s.BotID = s.AddBot(engine.WebhookBot, 1)
	s.Start("Add a route")
	s.Must(s.Answer(post(t, s, s.Latest().ID, engine.CallExecute), nil))
	s.Type("Call it /health")
	call := post(t, s, s.Latest().ID, engine.CallMessage)
	s.Stop()
	s.ExpectQueue(engine.HeldByStop, "Call it /health", "Add a route (failed)")
	queued := s.Queue(s.SessionID)[0].ID
	s.Must(s.ToSession(func(c *engine.Change, session *engine.Session) error { return c.DeletePretask(session, queued) }))
	s.Must(s.Answer(call, &engine.CallFailure{Unreachable: true}))
	s.ExpectQueue(engine.HeldByStop, "Add a route (failed)")
}
