package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/shadowgit"
)

// maxNamedConflicts is how many files a failure's message names. Its details have them all.
const maxNamedConflicts = 20

var (
	errNoSnapshots = errors.New("its snapshots were pruned for their age, or another runner took them; undo it by hand, with its patch and git apply --reverse")
	errNoWayBack   = errors.New("the snapshot of the current files failed, so the undo could not be taken back; nothing was changed")
)

// revert takes one prompt's changes out of the files, or changes nothing. A stop does not interrupt it.
func (e *execution) revert(target *client.OrderRevertsSubtask) (summary string, err error) {
	if target == nil {
		return "", errEnded // It went with its session.
	}
	if err := e.session.requireConfirmedUndo(target.Id, e.PromptID); err != nil {
		return "", err
	}
	e.recorder.resume(idleBeforeRetry)
	shadow := e.shadows.of(e.Dir)
	spans, err := shadow.spans(e.live, e.marksOf(target.Id))
	before := e.recorder.firstSnapshot()
	switch {
	case err != nil:
	case !isWhole(spans):
		err = errNoSnapshots
	case before == "":
		err = errNoWayBack
	default:
		_, err = inShadow(e.life.reporting, shadow, func(ctx context.Context, repo *shadowgit.Repo) (struct{}, error) {
			last := len(spans) - 1
			err := repo.Revert(ctx, spans[last].From, spans[last].To, spans[:last]...)
			if err != nil {
				shadow.reset() // Opening it again takes back whatever is half done.
			}
			return struct{}{}, err
		})
	}
	if conflict, ok := errors.AsType[*shadowgit.ConflictError](err); ok {
		found, err := e.findObstacles(target.Id, spans, before, conflict.Paths)
		if err != nil {
			e.log.Warn("cannot tell what is in the way of an undo", "reason", err)
			found = obstacles{}
		}
		return "", conflictFailure(conflict.Paths, found)
	}
	if err != nil {
		return "", &agent.Error{Code: "REVERT_FAILED", Message: "cannot undo the prompt: " + err.Error()}
	}
	if len(spans) == 1 && spans[0].From == spans[0].To {
		return "That prompt changed nothing, so there was nothing to undo.", nil
	}
	return "The prompt's changes are undone.", nil
}

// isWhole reports whether a subtask's marks have both its start and its end.
func isWhole(spans []shadowgit.Span) bool { return len(spans) > 0 && spans[len(spans)-1].To != "" }

// firstSnapshot is that of the open subtask, or "".
func (r *recorder) firstSnapshot() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Open == nil {
		return ""
	}
	return r.Open.First
}

func conflictFailure(paths []string, found obstacles) error {
	files, named := make([]string, len(paths)), []string{}
	for i, path := range paths {
		if files[i] = text.Sanitize(path); i < maxNamedConflicts {
			named = append(named, fmt.Sprintf("%q", path))
		}
	}
	if more := len(paths) - len(named); more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	return &agent.Error{
		Code:    "REVERT_CONFLICT",
		Message: "nothing was undone, because " + found.explain(strings.Join(named, ", ")),
		Details: map[string]any{"files": files, "prompts": append([]int{}, found.prompts...), "outsideEdit": found.outside},
	}
}
