package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestAKeyMakesOneTaskEvenAfterItsDeletion(t *testing.T) {
	s := enginetest.NewStory(t)
	in := s.NewTask("Add a route")
	in.Start, in.IdempotencyKey = false, "key"
	s.Create(in)
	again, err := s.CreateTask(in)
	require.NoError(t, err)
	require.Equal(t, s.TaskID, again.ID)
	s.Must(s.ToTask(func(c *engine.Change) error { return enginetest.Error(c.DeleteTask()) }))
	s.ExpectEvents("TaskDeleted")
	s.ExpectRefusal(fault.CodeConflict, "has since been deleted", enginetest.Error(s.CreateTask(in)))
}
