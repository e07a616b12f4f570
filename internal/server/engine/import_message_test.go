package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestImportedMessagesAreKeptForAsFarAsTheyMatch(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Must(beginImport(s, engine.SourceClaudeCode))
	subtaskID := importSubtask(s, 0, "First").ID
	send := func(offset int, bodies ...string) error {
		in := engine.ImportedMessages{SubtaskID: subtaskID, Offset: offset, Last: true}
		for _, body := range bodies {
			in.Messages = append(in.Messages, &engine.ImportedMessage{Body: body})
		}
		return s.ToSession(func(c *engine.Change, session *engine.Session) error {
			return enginetest.Error(c.ImportMessages(session, in))
		})
	}
	s.Must(send(0, "a", "b", "c"))
	kept := s.Messages(s.SessionID)[0]
	s.ForgetEvents()
	s.Must(send(1, "b", "c"))
	s.ExpectEvents()
	s.Must(send(0, "a", "x"))
	messages := s.Messages(s.SessionID)
	require.Len(t, messages, 2)
	require.Equal(t, kept.ID, messages[0].ID)
	require.Equal(t, "x", messages[1].Body)
	s.ExpectRefusal(fault.CodeInvalidInput, "past the subtask's last message", send(3, "y"))
}
