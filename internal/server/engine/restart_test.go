package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestRestartDropsTheTasksOwnPromptsAndMovesTheRest(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route", "Test it")
	s.Enqueue("Document it")
	s.Stop()
	earlier := s.SessionID
	var notices []string
	s.Must(s.ToTask(func(c *engine.Change) (err error) {
		notices, err = c.Restart("")
		return err
	}))
	s.ExpectPrompt("Add a route")
	s.ExpectQueue("", "Test it", "Document it")
	require.Empty(t, s.Queue(earlier))
	require.Equal(t, []string{
		"The task's own prompts start over in a new session, so 2 prompts left the old queue.",
		"1 prompt that you added or edited in the old queue moved to the end of the new one.",
	}, notices)
}

func TestRestartRunsAnEditedPromptInPlaceOfItsOriginal(t *testing.T) {
	s := enginetest.NewStory(t)
	edit := func(place int, content string) {
		p := s.Queue(s.SessionID)[place]
		s.Must(s.ToSession(func(c *engine.Change, session *engine.Session) error {
			return enginetest.Error(c.UpdatePretask(session, p.ID, content))
		}))
	}
	restart := func() { s.Must(s.ToTask(func(c *engine.Change) error { return enginetest.Error(c.Restart("")) })) }
	s.Start("Drop the table", "Test it", "Test it", "Ship it")
	s.Claim()
	s.Fail()
	edit(0, "Empty the table")
	edit(2, "Test it twice")
	s.Enqueue("Document it")

	for range 2 {
		restart()
		s.ExpectPrompt("Empty the table")
		s.Claim()
		s.Fail()
		s.ExpectQueue(engine.HeldByFailure, "Empty the table (failed)", "Test it", "Test it twice", "Ship it", "Document it")
	}
}
