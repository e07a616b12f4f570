package engine_test

import (
	"slices"
	"testing"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestOnlyAWaitingPretaskCanBeEditedOrDeleted(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("First")
	p := s.Enqueue("A")
	edit := func(c *engine.Change, session *engine.Session) error {
		return enginetest.Error(c.UpdatePretask(session, p, "B"))
	}
	remove := func(c *engine.Change, session *engine.Session) error { return c.DeletePretask(session, p) }
	s.Must(s.ToSession(edit))
	s.Claim()
	s.Complete()
	s.ExpectPrompt("B")
	s.ExpectRefusal(fault.CodeConflict, "RUNNING; stop its task first", s.ToSession(edit))
	s.ExpectRefusal(fault.CodeConflict, "RUNNING; stop its task first", s.ToSession(remove))
	s.Claim()
	s.Complete()
	s.ExpectRefusal(fault.CodeConflict, "COMPLETED", s.ToSession(edit))
	s.ExpectRefusal(fault.CodeConflict, "already run", s.ToSession(remove))
}

func TestAQueueHoldsAThousandPrompts(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start(slices.Repeat([]string{"A prompt"}, 1001)...)
	s.ExpectRefusal(fault.CodeLimitExceeded, "1000 prompts already", s.ToSession(func(c *engine.Change, session *engine.Session) error {
		return enginetest.Error(c.AddPretask(session, engine.NewPretask{Content: "One more"}))
	}))
}
