package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func importSubtask(s *enginetest.Story, index int, prompt string, refs ...string) *engine.Subtask {
	in := engine.ImportedSubtask{Index: index, Prompt: prompt, Usage: &engine.Usage{InputTokens: 1}}
	for _, ref := range refs {
		in.Checkpoints = append(in.Checkpoints, &engine.ImportedCheckpoint{Ref: ref})
	}
	return enginetest.Result(s, s.ToSession, func(c *engine.Change, session *engine.Session) (*engine.Subtask, error) {
		return c.ImportSubtask(session, in)
	})
}

func TestARepeatedSubtaskAddsNothingAndABranchReplacesWhatFollows(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Must(beginImport(s, engine.SourceClaudeCode))
	first := importSubtask(s, 0, "First", "a", "b")
	importSubtask(s, 1, "Second")
	s.ForgetEvents()
	importSubtask(s, 0, "First", "a", "b")
	s.ExpectEvents()
	importSubtask(s, 0, "First", "a", "c")
	s.ExpectEvents("CheckpointAdded")
	require.Equal(t, "c", s.Checkpoints(first.ID)[1].Ref)
	importSubtask(s, 0, "Another")
	require.Len(t, s.Subtasks(s.SessionID), 1)
	require.Empty(t, s.Checkpoints(first.ID))
}
