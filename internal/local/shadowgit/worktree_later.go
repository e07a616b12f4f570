package shadowgit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"
)

// requireNoLaterFiles fails if removing the worktree would delete an ignored file or a file of secrets that was written
// after the last prompt, and so by a person. With keepFiles, only ignored folders would be deleted. If the time of the last
// prompt is unknown, ignored folders are kept until the task is deleted.
func (w *managedWorktree) requireNoLaterFiles(ctx context.Context, keepFiles bool) error {
	if w.PromptEnd.IsZero() && !keepFiles {
		return nil
	}
	files, folders, err := w.leftOut(ctx)
	if err != nil {
		return err
	}
	deleted := folders
	if !keepFiles {
		deleted = append(deleted, files...)
	}
	for _, path := range deleted {
		if err := requireNoneModifiedAfter(w.PromptEnd, filepath.Join(w.dir, path)); err != nil {
			return err
		}
	}
	return nil
}

func requireNoneModifiedAfter(promptEnd time.Time, root string) error {
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil && info.ModTime().After(promptEnd) {
			return fmt.Errorf("%w: %s may be yours, and is in no commit; move it elsewhere, or delete it", ErrUnsavedWork, path)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// HasLaterFiles reports whether a worktree has files that no commit holds and that were written after its last prompt.
// It also reports true if that is unknown.
func HasLaterFiles(ctx context.Context, projectDir, path string) bool {
	w, err := openWorktree(ctx, userGit(projectDir), resolve(path), "")
	return err != nil || w.requireNoLaterFiles(ctx, false) != nil
}

// ExtendPrompt records that the files which have been written in a worktree up to now, as by checks, are not a person's.
func ExtendPrompt(path string) error {
	path = resolve(path)
	state, err := loadWorktreeState(path, "")
	if err != nil || state.PromptEnd.IsZero() {
		return err
	}
	state.PromptEnd = time.Now()
	return save(path+stateSuffix, state)
}
