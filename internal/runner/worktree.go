package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/agent/command"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/shadowgit"
	"github.com/errand/errand/internal/text"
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
	record.Project, record.Dir, record.SetUp = e.Project, tree.Dir, record.SetUp && !tree.Created
	if err := errors.Join(e.session.write(record), e.update(func() { e.Dir = tree.Dir })); err != nil {
		return err
	}
	if text.Of(order.Session.Branch) != record.Branch {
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

// commit saves what has changed in the session's worktree, if it has one. If that fails, the changes stay as they are.
func (e *execution) commit(message string) {
	if !e.Worktree {
		return
	}
	ctx, cancel := context.WithTimeout(e.life.reporting, e.cfg.GitTimeout)
	defer cancel()
	_, leftOut, err := shadowgit.Commit(ctx, e.Project, e.folder.worktreeDir(e.SessionID), message)
	if !slices.Equal(leftOut, e.uncommitted) && len(leftOut) > 0 {
		e.uncommitted = leftOut
		e.Message(agent.Message{Kind: agent.Log, Body: fmt.Sprintf("Files of secrets are left out of the commit: %q\n", leftOut)})
	}
	if err != nil {
		e.log.Warn("cannot commit in a worktree", "reason", err)
		e.Message(agent.Message{Kind: agent.Log, Body: "The changes in the worktree could not be committed: " + err.Error() + "\n"})
	}
}
