package importer

import (
	"context"
	"io"
	"iter"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history"
)

// Turn is what one subtask of a session should hold.
type Turn struct {
	SessionID string
	// Index is the subtask's, from 0.
	Index int
	// Subtask must have the prompt that the server has, and either the server's time or zero. Anything else is a
	// CONFLICT in a session that a hook records. Zero usage and nil checkpoints leave the stored ones unchanged. So
	// does having neither a diff nor a reason for none.
	Subtask history.Subtask
	// Messages are all the subtask's messages; their Subtask field is ignored. They are read once. If nil, the stored
	// ones are unchanged.
	Messages iter.Seq2[history.Message, error]
	// Masker hides the secrets in them.
	Masker *secret.Masker
	// SessionDiff is the session's full diff. If nil, it stays as it is.
	SessionDiff *history.Range
	// Patch writes what `git diff --binary` prints for a range. It is not called for one that the server has, or that is empty.
	Patch func(ctx context.Context, r history.Range, w io.Writer) ([]history.Omission, error)
}

// ImportTurn updates one subtask of an existing session to match the turn. It is idempotent. A patch that fails is not
// an error: it becomes a warning, and the subtask's reason for having no diff.
func ImportTurn(ctx context.Context, c *client.Client, turn Turn) (warnings []string, err error) {
	api, input := c.Importing(), subtaskInput(turn.SessionID, turn.Index, turn.Subtask)
	if turn.Subtask.Usage == (history.Usage{}) {
		input.Usage = nil
	}
	if turn.Subtask.Checkpoints == nil {
		input.Checkpoints = nil
	}
	stored, err := sendSubtask(ctx, api, input)
	if err != nil {
		return nil, err
	}
	s := &session{
		api: api, masker: turn.Masker.Snapshot(), id: turn.SessionID, stored: []client.ImportedSubtask{stored},
		Conversation: &history.Conversation{Subtasks: []history.Subtask{turn.Subtask}, Diff: turn.SessionDiff, Patch: turn.Patch},
	}
	// Send the diffs first, so that they are saved even if the transcript cannot be read.
	if err = s.sendDiffs(ctx, turn.Index, false); err == nil && turn.Messages != nil {
		err = s.sendSubtaskMessages(ctx, stored, turn.Subtask, comparison{}, turn.Messages)
	}
	return s.warnings, err
}
