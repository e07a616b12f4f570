package workdir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/errand/errand/internal/local/shadowgit"
)

// CheckFiles looks after the files around each run of a check. Checks run while no subtask is open, so what they write is in
// no prompt's diff. In the project's own folder it stays, since it cannot be told from a person's edits. In a worktree it is
// taken back, because the next commit would hold it.
type CheckFiles struct {
	*Config
	recorder *Recorder
}

// Files identifies the files at one moment. Both fields are empty if the snapshot failed.
type Files struct{ Ref, Tree string }

// Now takes a snapshot.
func (c *CheckFiles) Now() Files {
	now := c.recorder.snapshot(c.Reporting)
	if now.err != nil {
		return Files{}
	}
	tree, _ := WithRepo(c.Reporting, c.shadow(), func(ctx context.Context, repo *shadowgit.Repo) (string, error) { return repo.Tree(ctx, now.ref) })
	return Files{now.ref, tree}
}

// Around calls run, which runs a check on the given files, and returns the files as they are afterwards.
func (c *CheckFiles) Around(before Files, run func()) (after Files) {
	if !c.InWorktree || before.Ref == "" {
		run()
		return c.Now()
	}
	c.save(func() { c.BeforeCheck = before.Ref })
	defer c.save(func() { c.BeforeCheck = "" })
	run()
	if after = c.Now(); after.Ref == "" || after.Tree == before.Tree {
		return after
	}
	c.takeBack(shadowgit.Span{From: before.Ref, To: after.Ref})
	return c.Now()
}

// EditedBetween returns the files that existed at one moment, and were edited or deleted by another.
func (c *CheckFiles) EditedBetween(before, after Files) []string {
	if before.Tree == after.Tree || before.Ref == "" || after.Ref == "" {
		return nil
	}
	edits, _ := WithRepo(c.Reporting, c.shadow(), func(ctx context.Context, repo *shadowgit.Repo) (shadowgit.Edits, error) {
		return repo.Edits(ctx, []shadowgit.Span{{From: before.Ref, To: after.Ref}})
	})
	return edits.Existing
}

// Recover takes back what a check had written in a worktree when its runner was killed, which was no later than diedBy.
func (c *CheckFiles) Recover(diedBy time.Time) {
	if c.BeforeCheck == "" {
		return
	}
	defer c.save(func() { c.BeforeCheck = "" })
	written := shadowgit.Span{From: c.BeforeCheck, To: c.Now().Ref}
	end, err := WithRepo(c.Reporting, c.shadow(), func(ctx context.Context, repo *shadowgit.Repo) (string, error) {
		return repo.AsOf(ctx, written, diedBy)
	})
	if err != nil {
		c.reportKept(err)
		return
	}
	c.takeBack(shadowgit.Span{From: written.From, To: end})
}

// takeBack first saves the changes as a patch, since a person may have made some of them.
func (c *CheckFiles) takeBack(written shadowgit.Span) {
	path := filepath.Join(string(c.Session), "check-writes", fmt.Sprintf("%.12s-%.12s.patch", written.From, written.To))
	paths, err := WithRepo(c.Reporting, c.shadow(), func(ctx context.Context, repo *shadowgit.Repo) ([]string, error) {
		paths, err := repo.Changed(ctx, []shadowgit.Span{written})
		if err != nil || len(paths) == 0 {
			return nil, err
		}
		if err := savePatch(ctx, repo, written, path); err != nil {
			return nil, err
		}
		return paths, repo.Revert(ctx, written.From, written.To)
	})
	if err != nil {
		c.shadow().reset() // Opening the repository again rolls back whatever is half done.
		c.reportKept(err)
	} else if len(paths) > 0 {
		c.Reports.LogLine(fmt.Sprintf("The changes to %s were made during a check, and are taken out of the worktree. They are kept in %s.", shadowgit.FormatPaths(paths), path))
	}
}

func (c *CheckFiles) reportKept(reason error) {
	c.Reports.Notify("What a check wrote in the worktree could not be taken back, so it will be committed as a change made outside a prompt: " + reason.Error())
}

func savePatch(ctx context.Context, repo *shadowgit.Repo, s shadowgit.Span, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = repo.Patch(ctx, s.From, s.To, f)
	return errors.Join(err, f.Close())
}

// Edits returns what the execution's subtasks did to the files, in all attempts. They must be closed.
// If a snapshot is missing, the files count as changed.
func (c *CheckFiles) Edits() shadowgit.Edits {
	var all []shadowgit.Span
	for _, id := range c.Begun {
		spans, err := c.shadow().spans(c.Reporting, c.marksOf(id))
		if err != nil || !isComplete(spans) {
			return shadowgit.Edits{Any: true}
		}
		all = append(all, spans...)
	}
	edits, err := WithRepo(c.Reporting, c.shadow(), func(ctx context.Context, repo *shadowgit.Repo) (shadowgit.Edits, error) {
		return repo.Edits(ctx, all)
	})
	edits.Any = edits.Any || err != nil || c.LostDiff
	return edits
}
