package workdir

import (
	"context"

	"github.com/errand/errand/internal/local/shadowgit"
)

// RequireCommitted fails unless all the work in the worktree is committed on the session's branch.
func (w *Worktree) RequireCommitted() error {
	record, err := w.Session.Read()
	if err != nil {
		return err
	}
	return shadowgit.RequireCommitted(w.Work, w.Project, w.WorktreeDir, record.Branch)
}

// StartMerge begins to merge a commit into the session's branch. The prompt's commit ends the merge. See [shadowgit.StartMerge].
func (w *Worktree) StartMerge(from, message string, merge func(tip string) (*shadowgit.Merge, error)) (conflicts []string, err error) {
	record, err := w.Session.Read()
	if err != nil {
		return nil, err
	}
	if conflicts, err = shadowgit.StartMerge(w.Work, w.Project, w.WorktreeDir, record.Branch, from, message, merge); err != nil {
		return nil, err
	}
	// The base may have changed what the setup command installs, which cannot run on files that have conflicts.
	record.SetUp = false
	return conflicts, w.Session.Write(record)
}

// SetAsideIgnored comes before a landing's trials. Until EndTrial, it takes ignored files away: see [shadowgit.SetAsideIgnored].
func (w *Worktree) SetAsideIgnored(keepShared bool) (paths []string, err error) {
	if !w.hasTried {
		w.hasTried, w.hasPersonsFiles = true, shadowgit.HasLaterFiles(w.Work, w.Project, w.WorktreeDir)
	}
	w.aside, err = shadowgit.SetAsideIgnored(w.Work, w.Project, w.WorktreeDir, keepShared)
	return w.aside, err
}

// StartTrial checks out a commit for the checks to run on, and reports whether the setup command must run first.
// isDifferent is whether its files differ from the branch's. The next prompt then runs the setup command too.
func (w *Worktree) StartTrial(commit string, isDifferent bool) (needsSetup bool, err error) {
	record, err := w.Session.Read()
	if err != nil {
		return false, err
	}
	record.SetUp = record.SetUp && !isDifferent
	if err := w.Session.Write(record); err != nil {
		return false, err
	}
	return !record.SetUp || len(w.aside) > 0, shadowgit.CheckOutDetached(w.Work, w.Project, w.WorktreeDir, commit)
}

// EndTrial shows the branch's commit again, and leaves the branch free for a person.
func (w *Worktree) EndTrial(tip string) {
	if w.hasTried {
		defer w.EndChecks()
	}
	ctx, cancel := context.WithTimeout(w.Reporting, w.Shadows.Timeout)
	defer cancel()
	if err := shadowgit.CheckOutDetached(ctx, w.Project, w.WorktreeDir, tip); err != nil {
		w.Log.Warn("the worktree shows the combined files until its next prompt", "reason", err)
		return
	}
	if err := shadowgit.PutBack(w.WorktreeDir, w.aside); err != nil {
		w.Log.Warn("some ignored files are out of the worktree until its next prompt", "reason", err)
	}
	w.aside = nil
}
