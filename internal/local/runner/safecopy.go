package runner

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/errand/errand/internal/local/safecopy"
	"github.com/errand/errand/internal/local/sandbox"
)

func (r *Runner) safeCopies() *safecopy.Store {
	return safecopy.New(filepath.Join(r.folder.dir, "safecopy"))
}

// copyUnsavedFiles copies the person's files that no snapshot holds, before an agent that runs commands without asking.
// A worktree has only copies of such files.
func (h *host) copyUnsavedFiles() {
	if h.Worktree || h.box.Level() != sandbox.Full {
		return
	}
	ctx, cancel := context.WithTimeout(h.live, h.cfg.GitTimeout)
	defer cancel()
	var dataDirs []string
	for _, dir := range h.shadows.exclude {
		if dir, err := filepath.Abs(dir); err == nil {
			if resolved, err := filepath.EvalSymlinks(dir); err == nil {
				dataDirs = append(dataDirs, resolved)
			}
		}
	}
	notice, err := h.safeCopies().Save(ctx, h.Dir, h.ExecutionID, h.leftOutBeforePrompt(ctx), func(name string) bool {
		return isRebuildable(name) || slices.Contains(dataDirs, filepath.Join(h.Dir, name))
	})
	h.notify(noticesOf(notice))
	if err != nil && h.live.Err() == nil {
		h.log.Error("cannot copy the files that no snapshot holds", "reason", err)
		h.notify([]string{"Errand could not copy all the files that git ignores, so it may be unable to restore those that this prompt changes: " + err.Error()})
	}
}

// compareUnsavedFiles tells which of the copied files were changed or deleted, and how to restore them.
func (e *execution) compareUnsavedFiles(ctx context.Context) ([]string, error) {
	notice, err := e.safeCopies().Compare(ctx, e.Dir, e.ExecutionID)
	return noticesOf(notice), err
}

func noticesOf(notice string) []string {
	if notice == "" {
		return nil
	}
	return []string{notice}
}
