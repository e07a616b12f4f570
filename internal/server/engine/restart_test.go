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
