package workdir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/runner/outbox"
	"github.com/errand/errand/internal/local/shadowgit"
)

// Worktree manages the git worktree of a session that has one, and keeps the server informed of its branch and base.
type Worktree struct {
	*Config
	// A landing's first trial sets these. hasPersonsFiles is whether a person had left files there that no commit holds.
	hasTried, hasPersonsFiles bool
	// aside has the ignored paths that are out of the worktree during a trial.
	aside []string
}

// Prepare makes sure that the session has a worktree, and sets [State.Dir] to the project's folder in it.
// title names a new branch, and reportedBranch is the branch that the server has on record.
// It calls setUp for each new checkout, and again before each prompt until that has succeeded. It calls findStart for the
// base of a new branch, which otherwise begins at the project's HEAD. Either may be nil.
func (w *Worktree) Prepare(title, reportedBranch string, findStart func() (ref, commit string, err error), setUp func() error) error {
	record, err := w.Session.Read()
	if err != nil {
		return err
	}
	if record.Branch == "" {
		// The record is written first, so that a crash cannot leave a worktree that the runner does not know of.
		record = SessionRecord{Project: w.Project, Branch: NewBranchName(title)}
		if err := w.Session.Write(record); err != nil {
			return err
		}
	}
	if record.Base == "" && findStart != nil {
		ref, commit, err := findStart()
		if err == nil && commit != "" {
			err = shadowgit.SetWorktreeStart(w.WorktreeDir, ref, commit)
		}
		if err != nil {
			return err
		}
	}
	tree, err := shadowgit.AddWorktree(w.Work, w.Project, w.WorktreeDir, record.Branch)
	if err != nil {
		return &agent.Error{Code: "WORKTREE_FAILED", Message: "cannot give the session a worktree: " + err.Error()}
	}
	w.Reports.Notify(tree.Notices...)
	record.Project, record.Dir, record.SetUp = w.Project, tree.Dir, record.SetUp && !tree.Created
	record.Branch, record.Base = tree.Branch, cmp.Or(record.Base, tree.Base)
	record.Start = cmp.Or(record.Start, record.Base)
	if err := errors.Join(w.Session.Write(record), w.Store.Update(func() { w.Dir = tree.Dir })); err != nil {
		return err
	}
	isNewBase := tree.NeedsRestore && record.Base != tree.Base
	if tree.NeedsRestore {
		if err := w.restoreEarlierWork(); err != nil {
			return &agent.Error{
				Code:    "WORKTREE_FAILED",
				Message: fmt.Sprintf(`the repository no longer has this session's commits, and its earlier work, which "errand diff" shows, cannot be restored: %v`, err),
			}
		}
		record.Base = tree.Base
		if err := w.Session.Write(record); err != nil {
			return err
		}
	}
	if isNewBase || reportedBranch != record.Branch {
		w.Reports.Post(outbox.Report{Session: &client.ReportSessionInput{Branch: &record.Branch, BaseCommit: &tree.Base}})
	}
	if record.SetUp || setUp == nil {
		return nil
	}
	if err := setUp(); err != nil {
		return err
	}
	record.SetUp = true
	return w.Session.Write(record)
}

// NewBranchName names a branch after a title. The random suffix keeps it apart even from the branch that the same session
// has on a runner from which it was released, and which may be checked out in the same repository.
func NewBranchName(title string) string {
	const maxTitleLength, randomLength = 40, 6
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	name := strings.TrimSuffix(text.Prefix(strings.Join(words, "-"), maxTitleLength), "-")
	return "errand/" + cmp.Or(name, "session") + "-" + strings.ToLower(client.NewKey()[:randomLength])
}

// restoreEarlierWork applies the session's diff to a new checkout, after the repository has lost the session's commits.
// The checkout may differ from the one that the session began with, so the session's diff gets a new start.
func (w *Worktree) restoreEarlierWork() error {
	ctx := w.Reporting
	w.shadow().reset() // It has cached facts about the repository that was replaced.
	work, err := w.shadow().sessionSpan(ctx, w.SessionID)
	if err != nil {
		return err
	}
	if work.To == "" {
		return errors.New("the runner has no snapshot of it")
	}
	err = w.shadow().run(ctx, func(ctx context.Context, repo *shadowgit.Repo) error { return repo.Reapply(ctx, work) })
	if conflict, ok := errors.AsType[*shadowgit.ConflictError](err); ok {
		return fmt.Errorf("it conflicts with the project's present version of %s. Either give those files the session's version in %s and retry, or start a new task",
			shadowgit.FormatPaths(conflict.Paths), w.Dir)
	}
	if err == nil {
		err = shadowgit.FinishRestore(w.WorktreeDir)
	}
	if err != nil {
		return err
	}
	return w.changeSessionStart(ctx, func(ctx context.Context, repo *shadowgit.Repo, _ string) (string, error) {
		now, err := repo.Snapshot(ctx)
		if err != nil {
			return "", err
		}
		start, _, err := repo.RebaseSpan(ctx, work, now)
		return start, err
	})
}

// recordBranch saves and reports what a commit found out: that the branch has a new name, or has merged commits of its
// base. Those commits' changes, and the submodules that they move, are then kept out of the session's diff.
func (w *Worktree) recordBranch(ctx context.Context, record SessionRecord, c shadowgit.CommitResult) {
	before := record
	record.Branch = cmp.Or(c.Branch, record.Branch)
	if c.Base != "" && record.Base != "" && c.Base != record.Base {
		err := w.changeSessionStart(ctx, func(ctx context.Context, repo *shadowgit.Repo, start string) (string, error) {
			return repo.WithCommits(ctx, start, w.Project, w.WorktreeDir, before.Base, c.Base)
		})
		if err != nil {
			w.Log.Warn("the session's diff still starts at its old base", "reason", err)
		} else {
			record.Base = c.Base
		}
	}
	if c.BaseSubmodules != nil && !maps.Equal(c.BaseSubmodules, record.BaseSubmodules) {
		err := w.changeSessionStart(ctx, func(ctx context.Context, repo *shadowgit.Repo, start string) (string, error) {
			return repo.WithFolders(ctx, start, pathsIn(w.WorktreeDir, slices.Collect(maps.Keys(c.BaseSubmodules))))
		})
		if err != nil {
			w.Log.Warn("the session's diff may show a submodule that a merge moved", "reason", err)
		} else {
			record.BaseSubmodules = c.BaseSubmodules
		}
	}
	if record.Branch != before.Branch || record.Base != before.Base {
		w.Reports.Post(outbox.Report{Session: &client.ReportSessionInput{Branch: &record.Branch, BaseCommit: text.OrNil(record.Base)}})
	} else if maps.Equal(record.BaseSubmodules, before.BaseSubmodules) {
		return
	}
	if err := w.Session.Write(record); err != nil {
		w.Log.Error("cannot record the session's branch", "reason", err)
	}
}

// changeSessionStart replaces the snapshot at which the session's diff starts, if there is one yet.
func (w *Worktree) changeSessionStart(ctx context.Context, change func(ctx context.Context, repo *shadowgit.Repo, start string) (string, error)) error {
	start, err := WithRepo(ctx, w.shadow(), func(ctx context.Context, repo *shadowgit.Repo) (string, error) {
		start, err := repo.Marked(ctx, w.SessionID+firstMark)
		if err != nil || start == "" {
			return "", err
		}
		if start, err = change(ctx, repo, start); err != nil {
			return "", err
		}
		return start, repo.Mark(ctx, w.SessionID+firstMark, start)
	})
	if err != nil || start == "" {
		return err
	}
	return w.Store.Update(func() {
		if w.Open != nil {
			w.Open.SessionFirst = start
		}
	})
}

// RecordChecked notes that the checks have run on the branch's present commit.
func (w *Worktree) RecordChecked() {
	record, err := w.Session.Read()
	if !w.InWorktree || err != nil {
		return
	}
	branch, err := shadowgit.FindSessionBranch(w.Reporting, w.Project, w.WorktreeDir, record.Branch)
	if record.Checked = branch.Tip; cmp.Or(err, w.Session.Write(record)) != nil {
		w.Log.Warn("cannot record which commit was checked, so a pull request will say that none was")
	}
}

// EndChecks keeps the caches that checks have written from passing for a person's files, for which the worktree would be kept.
func (w *Worktree) EndChecks() {
	if !w.InWorktree || w.hasPersonsFiles {
		return
	}
	if err := shadowgit.ExtendPrompt(w.WorktreeDir); err != nil {
		w.Log.Warn("what the checks wrote may keep the worktree from being freed", "reason", err)
	}
}

// ReleaseBranch detaches a clean worktree from its branch, so that a person can use the branch until the next prompt.
// It does nothing for a session without a worktree.
func (w *Worktree) ReleaseBranch() {
	record, err := w.Session.Read()
	if !w.InWorktree || err != nil || record.Dir == "" {
		return
	}
	ctx, cancel := context.WithTimeout(w.Reporting, w.Shadows.Timeout)
	defer cancel()
	if err := shadowgit.ReleaseBranch(ctx, w.Project, w.WorktreeDir, record.Branch); err != nil {
		w.Log.Warn("the worktree keeps its branch checked out", "reason", err)
	}
}
