package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/command"
	"github.com/errand/errand/internal/local/shadowgit"
)

// outsideChanges is the message of the commit that keeps the work of the setup or of a person out of a prompt's.
const outsideChanges = "Keep changes made outside a prompt"

// prepareWorktree makes sure that the session has a worktree which is set up, and has the execution work there.
func (e *execution) prepareWorktree(order *client.Order) error {
	record, err := e.session.read()
	if err != nil {
		return err
	}
	if record.Branch == "" {
		// Written first, so that no crash leaves a worktree that nobody knows of.
		record = sessionRecord{Project: e.Project, Branch: newBranch(text.Of(order.Session.Title))}
		if err := e.session.write(record); err != nil {
			return err
		}
	}
	tree, err := shadowgit.AddWorktree(e.live, e.Project, e.folder.worktreeDir(e.SessionID), record.Branch)
	if err != nil {
		return &agent.Error{Code: "WORKTREE_FAILED", Message: "cannot give the session a worktree: " + err.Error()}
	}
	e.notify(tree.Notices)
	record.Project, record.Dir, record.SetUp = e.Project, tree.Dir, record.SetUp && !tree.Created
	record.Branch, record.Base = tree.Branch, cmp.Or(record.Base, tree.Base)
	if err := errors.Join(e.session.write(record), e.update(func() { e.Dir = tree.Dir })); err != nil {
		return err
	}
	isNewBase := tree.NeedsRestore && record.Base != tree.Base
	if tree.NeedsRestore {
		if err := e.restoreEarlierWork(); err != nil {
			return err
		}
		record.Base = tree.Base
		if err := e.session.write(record); err != nil {
			return err
		}
	}
	if isNewBase || text.Of(order.Session.Branch) != record.Branch {
		e.post(report{Session: &client.ReportSessionInput{Branch: &record.Branch, BaseCommit: &tree.Base}})
	}
	if record.SetUp {
		return nil
	}
	if err := e.setUp(); err != nil {
		return err
	}
	record.SetUp = true
	return e.session.write(record)
}

// newBranch names a branch after a title. Its random end keeps it apart even from the branch that the same session
// has on a runner from which it was released, and which may be checked out in the same repository.
func newBranch(title string) string {
	const maxWords, randomLength = 40, 6
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	name := strings.TrimSuffix(text.Prefix(strings.Join(words, "-"), maxWords), "-")
	return "errand/" + cmp.Or(name, "session") + "-" + strings.ToLower(client.NewKey()[:randomLength])
}

// setUp runs the setup command as a command agent, so that it is logged, paused, stopped and cleaned up as one.
func (e *execution) setUp() error {
	if e.cfg.Setup == "" {
		return nil
	}
	if err := e.awaitLeave(); err != nil {
		return err
	}
	program, flag := "sh", "-c"
	if runtime.GOOS == "windows" {
		program, flag = "cmd", "/C"
	}
	shell, err := command.New(program, flag, e.cfg.Setup)
	if err == nil {
		_, err = e.drive(shell, agent.Job{ExecutionID: e.ExecutionID, Dir: e.Dir, Env: append(e.agentEnv(), "ERRAND_PROJECT_DIR="+e.Project)}, false)
	}
	if err != nil {
		return &agent.Error{
			Code:    "SETUP_FAILED",
			Message: "the worktree's setup failed: " + err.Error() + "; see the log, and check the runner's --setup, which runs again with the next prompt",
		}
	}
	return nil
}

// commit saves what has changed in the session's worktree, if it has one. What it cannot save stays on disk, and after
// a prompt it holds the queue. Before one it does not, since that prompt may be the one that sets things right.
// conflicted has further files to check for conflict markers, by path from the working directory.
func (e *execution) commit(message string, conflicted ...string) {
	if !e.Worktree {
		return
	}
	ctx, cancel := context.WithTimeout(e.life.reporting, e.cfg.GitTimeout)
	defer cancel()
	dir, afterPrompt := e.folder.worktreeDir(e.SessionID), message != outsideChanges
	record, err := e.session.read()
	var c shadowgit.Committed
	if err == nil {
		c, err = shadowgit.Commit(ctx, e.Project, dir, record.Branch, message, pathsIn(e.Dir, conflicted)...)
		e.notify(c.Notices)
		e.followBranch(ctx, record, c)
	}
	if !slices.Equal(c.Secrets, e.uncommitted) && len(c.Secrets) > 0 {
		e.uncommitted = c.Secrets
		e.Message(agent.Message{Kind: agent.Log, Body: fmt.Sprintf("Files of secrets are left out of the commit: %q\n", c.Secrets)})
	}
	if afterPrompt && len(c.Hidden) > 0 {
		e.notify([]string{"Git was told to overlook " + shadowgit.NamePaths(c.Hidden) + ", so the changes there are in no commit."})
	}
	nested := fmt.Sprintf("no commit of the project holds the work in %s, which is in a submodule or a nested repository. It is kept in %s",
		shadowgit.NamePaths(c.Nested), dir)
	switch {
	case err != nil && afterPrompt:
		e.log.Warn("cannot commit in a worktree", "reason", err)
		e.holdQueue(fmt.Sprintf("the prompt's changes are not committed: %v. They are kept in %s; fix this there, or with another prompt", err, dir))
	case err != nil:
		e.Message(agent.Message{Kind: agent.Log, Body: "The earlier changes in the worktree are not committed: " + err.Error() + "\n"})
	case afterPrompt && c.NestedChanged:
		e.holdQueue(nested + "; commit and push it there, or delete the nested .git to make plain files of it")
	case afterPrompt && len(c.Nested) > 0:
		e.notify([]string{"As before this prompt, " + nested + "."})
	}
}

// followBranch records and reports a branch that has a new name, or that has taken in commits of its base.
func (e *execution) followBranch(ctx context.Context, record sessionRecord, c shadowgit.Committed) {
	before := record
	record.Branch = cmp.Or(c.Branch, record.Branch)
	if c.Base != "" && record.Base != "" && c.Base != record.Base {
		if err := e.moveSessionStart(ctx, record.Base, c.Base); err != nil {
			e.log.Warn("the session's diff still starts at its old base", "reason", err)
		} else {
			record.Base = c.Base
		}
	}
	if c.BaseSubmodules != nil && !maps.Equal(c.BaseSubmodules, record.BaseSubmodules) {
		if err := e.excludeBaseSubmodules(ctx, slices.Collect(maps.Keys(c.BaseSubmodules))); err != nil {
			e.log.Warn("the session's diff may show a submodule that a merge moved", "reason", err)
		} else {
			record.BaseSubmodules = c.BaseSubmodules
		}
	}
	if record.Branch != before.Branch || record.Base != before.Base {
		e.post(report{Session: &client.ReportSessionInput{Branch: &record.Branch, BaseCommit: text.OrNil(record.Base)}})
	} else if maps.Equal(record.BaseSubmodules, before.BaseSubmodules) {
		return
	}
	if err := e.session.write(record); err != nil {
		e.log.Error("cannot record the session's branch", "reason", err)
	}
}

// moveSessionStart keeps the commits that the branch took from its base out of the session's diff.
func (e *execution) moveSessionStart(ctx context.Context, oldBase, newBase string) error {
	return e.changeSessionStart(ctx, func(ctx context.Context, repo *shadowgit.Repo, start string) (string, error) {
		return repo.Rebase(ctx, start, e.Project, e.folder.worktreeDir(e.SessionID), oldBase, newBase)
	})
}

// changeSessionStart replaces the snapshot at which the session's diff starts, if there is one yet.
func (e *execution) changeSessionStart(ctx context.Context, change func(context.Context, *shadowgit.Repo, string) (string, error)) error {
	start, err := inShadow(ctx, e.shadows.of(e.Dir), func(ctx context.Context, repo *shadowgit.Repo) (string, error) {
		start, err := repo.Marked(ctx, e.SessionID+firstMark)
		if err != nil || start == "" {
			return "", err
		}
		if start, err = change(ctx, repo, start); err != nil {
			return "", err
		}
		return start, repo.Mark(ctx, e.SessionID+firstMark, start)
	})
	if err != nil || start == "" {
		return err
	}
	return e.update(func() {
		if e.Open != nil {
			e.Open.SessionFirst = start
		}
	})
}

// releaseBranch lets a person have the session's branch until its next prompt.
func (e *execution) releaseBranch() {
	record, err := e.session.read()
	if !e.Worktree || err != nil || record.Dir == "" {
		return
	}
	ctx, cancel := context.WithTimeout(e.life.reporting, e.cfg.GitTimeout)
	defer cancel()
	if err := shadowgit.ReleaseBranch(ctx, e.Project, e.folder.worktreeDir(e.SessionID), record.Branch); err != nil {
		e.log.Warn("the worktree keeps its branch checked out", "reason", err)
	}
}

func pathsIn(dir string, names []string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// restoreEarlierWork applies the session's diff to a new checkout, after the repository has lost the session's commits.
// The checkout may differ from the one that the session began with, so the session's diff gets a new start.
func (e *execution) restoreEarlierWork() error {
	ctx, shadow := e.life.reporting, e.shadows.of(e.Dir)
	shadow.reset() // What it remembers of the repository is from before.
	first, last, err := shadow.span(ctx, e.SessionID)
	if err == nil && last == "" {
		err = errors.New("the runner has no snapshot of it")
	}
	if err == nil {
		_, err = inShadow(ctx, shadow, func(ctx context.Context, repo *shadowgit.Repo) (struct{}, error) {
			return struct{}{}, repo.Reapply(ctx, shadowgit.Span{From: first, To: last})
		})
	}
	if conflict, ok := errors.AsType[*shadowgit.ConflictError](err); ok {
		err = fmt.Errorf("it conflicts with the project's present version of %s. Either give those files the session's version in %s and retry, or start a new task",
			shadowgit.NamePaths(conflict.Paths), e.Dir)
	}
	if err == nil {
		err = shadowgit.FinishRestore(e.folder.worktreeDir(e.SessionID))
	}
	if err == nil {
		err = e.changeSessionStart(ctx, func(ctx context.Context, repo *shadowgit.Repo, start string) (string, error) {
			now, err := repo.Snapshot(ctx)
			if err != nil {
				return "", err
			}
			start, _, err = repo.Carry(ctx, shadowgit.Span{From: start, To: last}, now)
			return start, err
		})
	}
	if err != nil {
		return &agent.Error{
			Code:    "WORKTREE_FAILED",
			Message: fmt.Sprintf(`the repository no longer has this session's commits, and its earlier work, which "errand diff" shows, cannot be restored: %v`, err),
		}
	}
	return nil
}

// excludeBaseSubmodules keeps the files of submodules that only follow the base out of the session's diff.
func (e *execution) excludeBaseSubmodules(ctx context.Context, names []string) error {
	return e.changeSessionStart(ctx, func(ctx context.Context, repo *shadowgit.Repo, start string) (string, error) {
		return repo.WithFolders(ctx, start, pathsIn(e.folder.worktreeDir(e.SessionID), names))
	})
}
