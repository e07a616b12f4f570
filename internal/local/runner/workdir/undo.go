package workdir

import (
	"context"
	"errors"
	"fmt"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/shadowgit"
)

// maxNamedConflicts is how many files a failure's message names. Its details have them all.
const maxNamedConflicts = 20

var (
	errNoSnapshots = fmt.Errorf("%w; undo it by hand, with its patch and git apply --reverse", ErrNoSnapshots)
	errNoBackup    = errors.New("the snapshot of the current files failed, so the undo could not be taken back; nothing was changed")
)

// Undoer does the work of an execution that undoes a prompt. The undo is a subtask with its own diff, like any prompt.
type Undoer struct {
	*Config
	recorder *Recorder
}

// Undo takes a subtask's changes out of the files, or changes nothing. A stop does not interrupt it.
// isRollback is whether the server started the undo because checks failed, so that no person asked for it.
func (u *Undoer) Undo(targetID string, isRollback bool) (summary string, err error) {
	if isRollback {
		err = u.Session.requireKnownAuthor(targetID)
	} else {
		err = u.Session.requireConfirmedUndo(targetID, u.PromptID)
	}
	if err != nil {
		return "", err
	}
	u.recorder.ClearIdle(IdleBeforeRetry)
	shadow := u.shadow()
	spans, err := shadow.spans(u.Work, u.marksOf(targetID))
	before := u.recorder.firstSnapshot()
	switch {
	case err != nil:
	case !isComplete(spans):
		err = errNoSnapshots
	case before == "":
		err = errNoBackup
	default:
		err = shadow.run(u.Reporting, func(ctx context.Context, repo *shadowgit.Repo) error {
			last := len(spans) - 1
			err := repo.Revert(ctx, spans[last].From, spans[last].To, spans[:last]...)
			if err != nil {
				shadow.reset() // Opening the repository again rolls back whatever is half done.
			}
			return err
		})
	}
	if conflict, ok := errors.AsType[*shadowgit.ConflictError](err); ok {
		causes, err := u.findCauses(targetID, spans, before, conflict.Paths)
		if err != nil {
			u.Log.Warn("cannot tell what is in the way of an undo", "reason", err)
			causes = conflictCauses{}
		}
		return "", conflictFailure(conflict.Paths, causes)
	}
	if err != nil {
		return "", &agent.Error{Code: "REVERT_FAILED", Message: "cannot undo the prompt: " + err.Error()}
	}
	if len(spans) == 1 && spans[0].From == spans[0].To {
		return "That prompt changed nothing, so there was nothing to undo.", nil
	}
	return "The prompt's changes are undone.", nil
}

// isComplete reports whether both the start and the end of a subtask's work are marked.
func isComplete(spans []shadowgit.Span) bool { return len(spans) > 0 && spans[len(spans)-1].To != "" }

func conflictFailure(paths []string, causes conflictCauses) error {
	files := make([]string, len(paths))
	for i, path := range paths {
		files[i] = text.Sanitize(path)
	}
	return &agent.Error{
		Code:    "REVERT_CONFLICT",
		Message: "nothing was undone, because " + causes.explain(shadowgit.FormatFirstPaths(paths, maxNamedConflicts)),
		Details: map[string]any{"files": files, "prompts": append([]int{}, causes.prompts...), "outsideEdit": causes.outside},
	}
}
