package workdir

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/shadowgit"

	"github.com/errand/errand/internal/local/runner/internal/statefile"
)

// unknownAuthor lists the changes in a prompt's diff that may have been made after its runner was killed.
type unknownAuthor struct {
	Paths []string `json:"paths"`
	// AskedBy is the subtask of the first undo that refused to take them back. A later undo confirms.
	AskedBy string `json:"askedBy,omitempty"`
}

func (s SessionDir) unknownAuthorFile(subtaskID string) string {
	return filepath.Join(string(s), "unknown-author-"+statefile.SafeName(subtaskID)+".json")
}

func (s SessionDir) addUnknownAuthor(subtaskID string, paths []string) error {
	var unknown unknownAuthor
	if err := statefile.Read(s.unknownAuthorFile(subtaskID), &unknown); err != nil {
		return err
	}
	paths = slices.Compact(slices.Sorted(slices.Values(slices.Concat(unknown.Paths, paths))))
	return statefile.Write(s.unknownAuthorFile(subtaskID), unknownAuthor{Paths: paths})
}

// requireKnownAuthor fails every rollback of a prompt that has changes of an unknown author. A rollback neither gives a
// confirmation nor uses one up, so a person's own undo still asks.
func (s SessionDir) requireKnownAuthor(targetID string) error {
	var unknown unknownAuthor
	if err := statefile.Read(s.unknownAuthorFile(targetID), &unknown); err != nil || len(unknown.Paths) == 0 {
		return err
	}
	return &agent.Error{
		Code: "REVERT_FAILED",
		Message: "the prompt failed its checks but was not undone, because the changes to " + shadowgit.FormatPaths(unknown.Paths) +
			" may have been made after the runner was killed, and so may be yours; undo the prompt yourself, or skip it to keep its work",
	}
}

// requireConfirmedUndo fails the first undo of a prompt that has changes of an unknown author, and lets any later one pass.
// undoID is the undo's own subtask, which stays the same if the server retries it.
func (s SessionDir) requireConfirmedUndo(targetID, undoID string) error {
	var unknown unknownAuthor
	if err := statefile.Read(s.unknownAuthorFile(targetID), &unknown); err != nil {
		return err
	}
	if unknown.AskedBy = cmp.Or(unknown.AskedBy, undoID); len(unknown.Paths) == 0 || unknown.AskedBy != undoID {
		return nil
	}
	if err := statefile.Write(s.unknownAuthorFile(targetID), unknown); err != nil {
		return err
	}
	return &agent.Error{
		Code: "REVERT_UNCONFIRMED",
		Message: "nothing was undone, because the changes to " + shadowgit.FormatPaths(unknown.Paths) + " may have been made after the runner was killed, " +
			"and so may be yours; copy what you want to keep, then undo again to take them back with the rest",
	}
}
