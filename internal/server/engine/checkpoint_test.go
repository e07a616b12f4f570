package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

// checkpoint has the bot report a snapshot of its prompt's work, and returns the id of the prompt's and the session's new diff.
func checkpoint(s *enginetest.Story) id.ID {
	diffID := s.NewID(id.Diff)
	s.Must(s.AsBot(func(c *engine.Change, e *engine.Execution) error {
		_, _, err := c.ReportCheckpoint(e, engine.NewCheckpoint{SubtaskID: e.SubtaskID, Ref: "ref", Diffs: map[engine.Span]id.ID{engine.OfSubtask: diffID, engine.OfSession: diffID}})
		return err
	}))
	return diffID
}

func TestANewerDiffReplacesTheOlderAndAReasonReplacesBoth(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	s.Claim()
	older, newer := checkpoint(s), checkpoint(s)
	require.Equal(t, newer, s.TheSession().DiffID)
	require.Equal(t, []id.ID{older}, s.RetiredDiffs())
	for range 2 {
		s.Must(s.AsBot(func(c *engine.Change, e *engine.Execution) error {
			return enginetest.Error(c.ReportNoDiff(e, e.SubtaskID, "too large"))
		}))
	}
	require.Equal(t, "too large", *s.Subtasks(s.SessionID)[0].NoDiffReason())
	s.ExpectEvents("CheckpointAdded", "CheckpointAdded", "SubtaskUpdated")
}
