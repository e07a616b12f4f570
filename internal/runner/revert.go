package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/shadowgit"
	"github.com/errand/errand/internal/text"
)

// maxNamedConflicts is how many files a failure's message names. Its details have them all.
const maxNamedConflicts = 20

var errNoSnapshots = errors.New("this runner does not have its snapshots; undo it by hand, with its patch and git apply --reverse")

// revert takes one prompt's changes out of the files, or changes nothing. A stop does not interrupt it.
func (e *execution) revert(target *client.OrderRevertsSubtask) (summary string, err error) {
	if target == nil {
		return "", errEnded // It went with its session.
	}
	shadow := e.shadows.of(e.Dir)
	first, last, err := shadow.span(e.live, e.marksOf(target.Id))
	if err == nil && (first == "" || last == "") {
		err = errNoSnapshots
	}
	if err == nil {
		_, err = inShadow(e.life.reporting, shadow, func(ctx context.Context, repo *shadowgit.Repo) (struct{}, error) {
			err := repo.Revert(ctx, first, last)
			if err != nil {
				shadow.reset() // Opening it again takes back whatever is half done.
			}
			return struct{}{}, err
		})
	}
	if conflict, ok := errors.AsType[*shadowgit.ConflictError](err); ok {
		return "", conflictFailure(conflict.Paths)
	}
	if err != nil {
		return "", &agent.Error{Code: "REVERT_FAILED", Message: "cannot undo the prompt: " + err.Error()}
	}
	if first == last {
		return "That prompt changed nothing, so there was nothing to undo.", nil
	}
	return "The prompt's changes are undone.", nil
}

func conflictFailure(paths []string) error {
	files, named := make([]string, len(paths)), []string{}
	for i, path := range paths {
		if files[i] = text.Mend(path); i < maxNamedConflicts {
			named = append(named, fmt.Sprintf("%q", path))
		}
	}
	if more := len(paths) - len(named); more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	return &agent.Error{
		Code:    "REVERT_CONFLICT",
		Message: "nothing was undone, because later changes are in the way in " + strings.Join(named, ", ") + "; undo those first",
		Details: map[string]any{"files": files},
	}
}
