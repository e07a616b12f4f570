package engine_test

import (
	"testing"

	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestAnEditAppliesToTheNextSession(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route", "Test it")
	s.Must(s.ToTask(func(c *engine.Change) error {
		return c.UpdateTask(func(edit *engine.Edit) error {
			edit.InitialPretasks = &[]string{"Lint it"}
			return nil
		})
	}))
	s.SetInstructions(s.TaskID, "Add two routes")
	s.Must(s.ToTask(func(c *engine.Change) error {
		c.RecordDocumentEdit(2)
		return nil
	}))
	s.ExpectEvents("TaskUpdated", "DocumentUpdated")
	s.ExpectQueue("", "Test it")
	s.Stop()
	s.Must(s.ToTask(func(c *engine.Change) error { return enginetest.Error(c.Restart("")) }))
	s.ExpectPrompt("Add two routes")
	s.ExpectQueue("", "Lint it")
}
