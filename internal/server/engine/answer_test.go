package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func choose(s *enginetest.Story, questionID id.ID, action string) error {
	return answer(s, questionID, engine.Answer{Response: engine.Response{Action: &action}})
}

func answer(s *enginetest.Story, questionID id.ID, in engine.Answer) error {
	return s.OnExecution(s.Latest().ID, func(c *engine.Change, e *engine.Execution) error {
		return enginetest.Error(c.Resolve(e, questionID, in))
	})
}

func TestTheFirstAnswerWins(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	s.Claim()
	q := ask(s, yesOrNo)
	s.ExpectRefusal(fault.CodeInvalidInput, `must be one of "yes", "no"`, choose(s, q.ID, "maybe"))
	s.Must(choose(s, q.ID, "yes"))
	s.ExpectRefusal(fault.CodeConflict, "RESOLVED already", choose(s, q.ID, "no"))
	s.ExpectEvents("InterventionRequested", "TaskStatusChanged PENDING_ACTION", "InterventionResolved", "TaskStatusChanged IN_PROGRESS")
}

func TestAQuestionWithoutActionsTakesText(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	q := ask(s, engine.Question{Prompt: "Which path?"})
	s.ExpectRefusal(fault.CodeInvalidInput, "offers no actions", choose(s, q.ID, "yes"))
	s.ExpectRefusal(fault.CodeInvalidInput, "must hold your answer", answer(s, q.ID, engine.Answer{}))
	s.Must(answer(s, q.ID, engine.Answer{Response: engine.Response{Message: new("/health")}}))
	s.ExpectStatus(engine.InProgress)
}

func TestOnlyAQuestionsOwnDeadlineTakesItsDefault(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	in := yesOrNo
	in.ExpiresAt, in.DefaultAction = new(s.Now.Add(time.Minute)), new("no")
	expired := ask(s, in)
	in.Prompt, in.ExpiresAt = "And later?", new(s.Now.Add(time.Hour))
	stopped := ask(s, in)
	s.Pass(time.Minute)
	s.Stop()
	require.Equal(t, &engine.Response{Action: new("no")}, enginetest.Get[engine.Intervention](s.World, expired.ID).Response)
	require.Nil(t, enginetest.Get[engine.Intervention](s.World, stopped.ID).Response)
	require.Empty(t, s.Jobs())
}
