package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestReorderPutsTheNamedPretasksFirst(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Other", "Another")
	foreign := s.Queue(s.SessionID)[0].ID
	s.Start("First", "A")
	b, last := s.Enqueue("B"), s.Enqueue("C")
	reorder := func(pretaskIDs ...id.ID) error {
		return s.ToSession(func(c *engine.Change, session *engine.Session) error { return c.ReorderPretasks(session, pretaskIDs) })
	}
	s.Must(reorder(last, b))
	s.ExpectQueue("", "C", "B", "A")
	s.ExpectRefusal(fault.CodeInvalidInput, "twice", reorder(b, b))
	s.ExpectRefusal(fault.CodeForbidden, "another session's queue", reorder(foreign))
	s.ExpectRefusal(fault.CodeNotFound, "pretask", reorder(s.NewID(id.Pretask)))
	s.ExpectRefusal(fault.CodeLimitExceeded, "at most 1000", reorder(make([]id.ID, 1001)...))
}

func TestWithoutAutoExecuteEachPretaskWaitsForAPerson(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Must(enginetest.Error(s.OpenSession(engine.NewSession{BotID: s.BotID})))
	runNext := func(c *engine.Change, session *engine.Session) error { return c.RunNextPretask(session, "") }
	s.ExpectRefusal(fault.CodeConflict, "queue is empty", s.ToSession(runNext))
	s.Enqueue("Add a route")
	s.Enqueue("Test it")
	s.Must(s.ToSession(runNext))
	require.Equal(t, "Add a route", s.TheTask().Title)
	s.Claim()
	s.Complete()
	s.ExpectQueue("", "Test it")
}
