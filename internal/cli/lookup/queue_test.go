package lookup

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/client"
)

func TestUndoingAnUndoMakesThePromptTheDefaultAgain(t *testing.T) {
	q := &Queue{}
	add := func(status client.TaskStatus, undoes *int) {
		q.Prompts = append(q.Prompts, Prompt{Number: len(q.Prompts) + 1, Status: status, Undoes: undoes, Stat: &DiffStat{Files: 1}})
	}
	add(client.TaskStatusCompleted, nil)
	add(client.TaskStatusStopped, nil)
	add(client.TaskStatusFailed, new(2))
	assert.Equal(t, 2, q.LastToUndo().Number)
	add(client.TaskStatusCompleted, new(2))
	assert.Equal(t, 1, q.LastToUndo().Number)
	add(client.TaskStatusCompleted, new(4))
	assert.Equal(t, 2, q.LastToUndo().Number)
}
