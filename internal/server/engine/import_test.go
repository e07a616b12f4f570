package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func beginImport(s *enginetest.Story, source engine.Source) error {
	return s.OnConversation("conversation", func(c *engine.Change, session *engine.Session) error {
		return enginetest.Error(c.BeginImport(session, engine.Import{Source: source, ExternalID: "conversation", Project: `C:\code\app\`}))
	})
}

func TestAnImportIsFoundAgainAndCanShortenItsSession(t *testing.T) {
	s := enginetest.NewStory(t)
	s.ExpectRefusal(fault.CodeInvalidInput, "where the conversation began", beginImport(s, engine.SourceErrand))
	s.Must(beginImport(s, engine.SourceClaudeCode))
	importSubtask(s, 0, "First", "a")
	importSubtask(s, 1, "Second", "b")
	s.Must(beginImport(s, engine.SourceClaudeCode))
	s.Must(s.ToSession(func(c *engine.Change, session *engine.Session) error {
		return c.FinishImport(session, engine.ImportEnd{SubtaskCount: 1, Warnings: []string{"line 3"}})
	}))
	require.Len(t, s.Subtasks(s.SessionID), 1)
	require.Equal(t, "app", s.TheSession().Project)
	require.Equal(t, 1, s.TheSession().CheckpointCount)
	warnings, err := s.TheSession().ImportWarnings()
	require.NoError(t, err)
	require.Equal(t, []string{"line 3"}, warnings)

	s.Must(enginetest.Error(s.OpenSession(engine.NewSession{BotID: s.BotID, ExternalID: "conversation"})))
	s.Type("Continue")
	s.ExpectRefusal(fault.CodeConflict, "which Errand runs", beginImport(s, engine.SourceClaudeCode))
}

func TestAnImportedDiffReplacesItsOwnersDiffs(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Must(beginImport(s, engine.SourceClaudeCode))
	subtaskID := importSubtask(s, 0, "First", "a").ID
	owners := []id.ID{s.SessionID, subtaskID, s.Checkpoints(subtaskID)[0].ID}
	older, newer := s.NewID(id.Diff), s.NewID(id.Diff)
	for _, diffID := range []id.ID{older, newer} {
		s.Must(s.ToSession(func(c *engine.Change, session *engine.Session) error { return c.ImportDiff(session, diffID, owners) }))
	}
	require.Equal(t, []id.ID{newer, newer, newer}, []id.ID{s.TheSession().DiffID, s.Subtasks(s.SessionID)[0].DiffID, s.Checkpoints(subtaskID)[0].DiffID})
	require.Equal(t, []id.ID{older}, s.RetiredDiffs())
	s.ExpectRefusal(fault.CodeNotFound, "is not this session", s.ToSession(func(c *engine.Change, session *engine.Session) error {
		return c.ImportDiff(session, newer, []id.ID{s.BotID})
	}))
}
