package workdir

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/shadowgit"
)

// Committer checks the state in which a prompt left the repository, and commits the prompt's work if the session has a
// worktree. If the next prompt must not build on that state, it sets [State.Hold]. The work always stays on disk.
type Committer struct {
	*Config
	worktree *Worktree
	// loggedSecrets has the files of secrets that the log last named as left out of a commit.
	loggedSecrets []string
}

// Commit checks and commits the execution's last subtask, if it opened any.
func (c *Committer) Commit(final Snapshot) {
	if c.Open != nil {
		c.holdIfUnmerged(final)
		c.commitSubtask(final)
	}
}

// commitSubtask checks and commits the open subtask, which ends at a snapshot.
func (c *Committer) commitSubtask(end Snapshot) {
	markers := c.addedConflictMarkers(end)
	if c.InWorktree {
		c.commitPrompt(markers)
	}
	if len(markers) > 0 {
		c.holdQueue("the prompt left conflict markers in " + shadowgit.FormatPaths(markers) + "; resolve them, then resume the queue")
	}
	c.reportNewStashes()
	c.keepAbandonedCommits()
}

// commitOutsideChanges keeps the work of the setup command or of a person out of the next prompt's commit.
// A failure holds nothing, because that prompt may be the one that fixes the cause.
func (c *Committer) commitOutsideChanges() {
	if !c.InWorktree || shadowgit.HasPendingMerge(c.WorktreeDir) { // The prompt's own commit ends that merge.
		return
	}
	if _, err := c.commit("Keep changes made outside a prompt", nil); err != nil {
		c.Reports.LogLine("The earlier changes in the worktree are not committed: " + err.Error())
	}
}

func (c *Committer) commitPrompt(conflicted []string) {
	message := c.Reports.Masker.Mask(c.Open.Prompt)
	if c.QuotesOutput && c.Open.MessageID == "" {
		message = text.Headline(message, shadowgit.SubjectLength)
	}
	result, err := c.commit(shadowgit.CommitMessage(message), conflicted)
	if len(result.Hidden) > 0 {
		c.Reports.Notify("Git was told to overlook " + shadowgit.FormatPaths(result.Hidden) + ", so the changes there are in no commit.")
	}
	nested := fmt.Sprintf("no commit of the project holds the work in %s, which is in a submodule or a nested repository. It is kept in %s",
		shadowgit.FormatPaths(result.Nested), c.WorktreeDir)
	switch {
	case err != nil:
		c.Log.Warn("cannot commit in a worktree", "reason", err)
		c.holdQueue(fmt.Sprintf("the prompt's changes are not committed: %v. They are kept in %s; fix this there, or with another prompt", err, c.WorktreeDir))
	case result.NestedChanged:
		c.holdQueue(nested + "; commit and push it there, or delete the nested .git to make plain files of it")
	case len(result.Nested) > 0:
		c.Reports.Notify("As before this prompt, " + nested + ".")
	}
}

// commit commits all changes in the worktree. conflicted has further files to check for conflict markers, by path from Dir.
func (c *Committer) commit(message string, conflicted []string) (shadowgit.CommitResult, error) {
	ctx, cancel := context.WithTimeout(c.Reporting, c.Shadows.Timeout)
	defer cancel()
	record, err := c.Session.Read()
	if err != nil {
		return shadowgit.CommitResult{}, err
	}
	result, err := shadowgit.Commit(ctx, c.Project, c.WorktreeDir, record.Branch, message, pathsIn(c.Dir, conflicted)...)
	c.Reports.Notify(result.Notices...)
	c.worktree.recordBranch(ctx, record, result)
	if !slices.Equal(result.Secrets, c.loggedSecrets) && len(result.Secrets) > 0 {
		c.loggedSecrets = result.Secrets
		c.Reports.LogLine(fmt.Sprintf("Files of secrets are left out of the commit: %q", result.Secrets))
	}
	return result, err
}

func pathsIn(dir string, names []string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// holdIfUnmerged holds the queue if the execution left unmerged paths in the project's folder, which had none before.
// In a worktree, the commit checks for them.
func (c *Committer) holdIfUnmerged(final Snapshot) {
	if c.InWorktree || c.IsUndo || c.Open.HadConflicts {
		return
	}
	paths, err := WithRepo(c.Reporting, c.shadow(), func(_ context.Context, repo *shadowgit.Repo) ([]string, error) {
		return repo.Unmerged(), nil
	})
	if final.err != nil || err != nil {
		paths = shadowgit.Unmerged(c.Reporting, c.Dir)
	}
	if len(paths) > 0 {
		c.holdQueue("the prompt left unresolved conflicts in " + shadowgit.FormatPaths(paths) + "; resolve them or abort the operation, then resume the queue")
	}
}

// addedConflictMarkers returns the files in which the open subtask left conflict markers, even if the agent committed them.
func (c *Committer) addedConflictMarkers(end Snapshot) []string {
	s := *c.Open
	if c.IsUndo || s.First == "" || s.Position.Commit == "" || end.err != nil {
		return nil
	}
	if s.Continued {
		s.ReflogStart = 0 // An earlier attempt may have run the merge.
	}
	paths, err := WithRepo(c.Reporting, c.shadow(), func(ctx context.Context, repo *shadowgit.Repo) ([]string, error) {
		return repo.AddedConflictMarkers(ctx, s.spansTo(end.ref), s.ReflogStart)
	})
	if err != nil {
		c.Log.Warn("cannot look for conflict markers", "reason", err)
	}
	return paths
}

// reportNewStashes names the stash entries that the open subtask left, since their work is in no diff and no commit.
func (c *Committer) reportNewStashes() {
	s := c.Open
	if s.First == "" || s.Position.Commit == "" {
		return
	}
	stashes, _ := WithRepo(c.Reporting, c.shadow(), func(ctx context.Context, repo *shadowgit.Repo) ([]shadowgit.Stash, error) {
		return repo.Stashes(ctx), nil
	})
	for _, stash := range stashes {
		if !slices.Contains(s.Stashes, stash.Commit) && (!c.InWorktree || stash.IsFrom(s.Position.Branch)) {
			c.Reports.Notify(fmt.Sprintf("Work was put in git's stash during this prompt, and is still there as %s (%s). "+
				"It is not in the files, so later prompts do not see it. To bring it back, run git stash apply %.12s in %s.", stash.Name, stash.Subject, stash.Commit, c.Dir))
		}
	}
}

// keepAbandonedCommits keeps and names the commits that the open subtask left on no branch, which git would delete in time.
func (c *Committer) keepAbandonedCommits() {
	s := c.Open
	if s.StartCommit == "" {
		return
	}
	commits, _ := WithRepo(c.Reporting, c.shadow(), func(ctx context.Context, repo *shadowgit.Repo) ([]shadowgit.AbandonedCommit, error) {
		return repo.AbandonedCommits(ctx, s.StartCommit, s.ReflogStart), nil
	})
	for _, commit := range commits {
		fate := "Git will delete it in time."
		if ref, err := commit.Keep(c.Reporting, c.Project); err == nil {
			fate = "It is kept as " + ref + "."
		}
		c.Reports.Notify(fmt.Sprintf("A reset or a checkout during this prompt left the commit %[1]s (%[2]q) on no branch. %[4]s "+
			"To put it and those before it on a branch, run git branch kept-%[1]s %[1]s in %[3]s.", commit.ID[:12], commit.Subject, c.Project, fate))
	}
}
