package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/branches"
	"github.com/errand/errand/internal/local/runner/landing"
	"github.com/errand/errand/internal/local/shadowgit"
)

const (
	codeLandingFailed       = "LANDING_FAILED"
	codeLandingConflict     = "LANDING_CONFLICT"
	codeLandingChecksFailed = "LANDING_CHECKS_FAILED"
	// maxCombinations bounds how often one landing starts over because somebody moved the base while its checks ran.
	maxCombinations = 5
)

// landingJob is an execution that lands a session's work. It starts no agent, and has no subtask.
type landingJob struct {
	*execution
	wanted client.LandingOrder

	// prepare sets these.
	order  *client.Order
	branch *landing.Session
}

func (j *landingJob) prepare() (err error) {
	if j.order, err = j.takeOrder(); err != nil {
		return err
	}
	j.agents.maskSecretsOf(agent.Job{Env: j.runner.confiner.env(), Dir: j.claim.Project})
	if j.branch, err = j.openBranch(); err != nil {
		return err
	}
	return j.lease.waitUntilNotHalted()
}

func (j *landingJob) drive() (summary string, err error) {
	land, code := j.publish, landing.CodePushFailed
	if j.wanted.Mode == client.LandModeMerge {
		land, code = j.merge, codeLandingFailed
	}
	if summary, err = land(); err != nil && !errors.Is(err, errEnded) {
		return "", landing.Failure(err, code)
	}
	return summary, err
}

func (j *landingJob) publish() (string, error) {
	if j.workdir.Worktree.ReleaseBranch(); j.claim.InWorktree && shadowgit.HoldsBranch(j.runner.folder.worktreeDir(j.claim.SessionID)) {
		if err := j.workdir.Worktree.RequireCommitted(); err != nil {
			return "", err
		}
	}
	ctx, cancel := context.WithTimeout(j.work, 3*j.runner.cfg.GitTimeout)
	defer cancel()
	return j.branch.Publish(ctx, landing.Push{LandingOrder: j.wanted, Confirm: j.lease.waitUntilNotHalted, Mask: j.masker.Mask, Notify: j.reports.Notify})
}

// merge takes its turn on the base, and moves that to the combined work if the checks pass there.
func (j *landingJob) merge() (summary string, err error) {
	base, release, err := j.takeTurn()
	defer release()
	if err != nil {
		return "", err
	}
	if err := j.workdir.Worktree.Prepare(text.Of(j.order.Session.Title), text.Of(j.order.Session.Branch), nil, nil); err != nil {
		return "", err
	}
	if err := j.workdir.Worktree.RequireCommitted(); errors.Is(err, shadowgit.ErrStillMerging) {
		return "", &agent.Error{Code: codeLandingConflict, Message: err.Error()}
	} else if err != nil {
		return "", err
	}
	own, err := j.branch.Branch(j.work)
	if err != nil {
		return "", err
	}
	defer func() {
		j.workdir.Worktree.EndTrial(own.Tip)
		_ = j.branch.ReportBranch(j.work, base) // The watcher tries again.
	}()
	for range maxCombinations {
		if summary, err = j.mergeOnce(own, base); !errors.Is(err, branches.ErrMoved) {
			return summary, err
		}
		j.reports.LogLine(fmt.Sprintf("%s has moved meanwhile, so the work is combined with it again.", base))
	}
	return "", &agent.Error{Code: codeLandingFailed, Retryable: true, Message: fmt.Sprintf("%s kept moving while the checks ran; land again", base)}
}

// takeTurn waits until no other landing has the base. If the base is another session's branch, it first waits for that session,
// which may land meanwhile and so change the base. The caller must call release.
func (j *landingJob) takeTurn() (base branches.Branch, release func(), err error) {
	var owner *ticket
	release = func() {}
	for {
		if base, err = j.branch.FindBase(j.work); err != nil {
			return base, release, err
		}
		if j.branch.BaseOwner != nil && owner != nil && owner.key == j.branch.BaseOwner.Id {
			break
		}
		if release(); j.branch.BaseOwner == nil {
			release = func() {}
			break
		}
		owner = j.runner.sessionLocks.enqueue(j.branch.BaseOwner.Id)
		release = owner.release
		if err := j.await(owner, "the session that "+base.String()+" belongs to"); err != nil {
			return base, release, err
		}
	}
	identity, err := j.branch.Repo.Identity(j.work, base)
	if err != nil {
		return base, release, err
	}
	turn, releaseOwner := j.runner.baseLocks.enqueue(identity), release
	return base, func() { turn.release(); releaseOwner() }, j.await(turn, "an earlier landing on "+base.String())
}

// await waits for a lock, and tells people what for if that takes a while.
func (j *landingJob) await(lock *ticket, holder string) error {
	notice := time.AfterFunc(time.Second, func() { j.reports.LogLine("Waiting for " + holder + ".") })
	defer notice.Stop()
	return lock.wait(j.work)
}

func (j *landingJob) mergeOnce(own shadowgit.SessionBranch, base branches.Branch) (summary string, err error) {
	baseTip, err := j.fetchBase(j.branch, base)
	if err != nil {
		return "", err
	}
	if base == (branches.Branch{Name: own.Name}) {
		return "", fmt.Errorf("%s is this session's own branch; name another base with --base", base)
	}
	c, err := j.branch.Compare(j.work, own.Tip, baseTip)
	switch {
	case err != nil:
		return "", err
	case len(c.Conflicts) > 0:
		return "", &agent.Error{
			Code: codeLandingConflict, Message: fmt.Sprintf("the work conflicts with %s in %s", base, shadowgit.FormatPaths(c.Conflicts)),
		}
	case c.AddsNothing:
		return fmt.Sprintf("%s has had all of this session's work, so nothing was merged. Anything that was reverted there stays reverted.", base), nil
	}
	message, err := j.branch.CommitMessage(j.work, base, j.wanted.Squash, j.masker.Mask)
	if err != nil {
		return "", err
	}
	combined, err := j.branch.Repo.Combine(j.work, c, message, j.wanted.Squash)
	if err != nil {
		return "", err
	}
	checked, err := j.checkCombined(base, c, combined)
	if err != nil {
		return "", err
	}
	if err := j.moveBase(base, c, combined); err != nil {
		return "", err
	}
	if err := j.branch.RecordMergedPrompts(); err != nil {
		j.log.Warn("the next squash's message will repeat this one's prompts", "reason", err)
	}
	return fmt.Sprintf("Merged into %s as %s. %s", base, landing.Short(combined), checked), nil
}

// moveBase waits for any prompt that works on the files which it would change. It then makes sure that nobody has stopped the landing.
func (j *landingJob) moveBase(base branches.Branch, c branches.Comparison, combined string) error {
	checkout, err := j.branch.Repo.CheckoutOf(j.work, base)
	if err = cmp.Or(err, j.lease.waitUntilNotHalted()); err != nil {
		return err
	}
	if checkout != "" {
		folder := j.runner.dirLocks.enqueue(j.runner.projects.outermost(j.claim.Project))
		defer folder.release()
		if err := j.await(folder, "the prompt that is running in the project's folder"); err != nil {
			return err
		}
	}
	if owner := j.branch.BaseOwner; owner != nil {
		if err := owner.ReportNewWork(j.work); err != nil {
			return err
		}
	}
	if err := cmp.Or(j.branch.RecordLanding(c.Tip, combined), j.lease.waitUntilNotHalted()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(j.life.reporting, j.runner.cfg.GitTimeout)
	defer cancel()
	return j.branch.Repo.FastForward(ctx, base, c.BaseTip, combined)
}

func (e *execution) openBranch() (branch *landing.Session, err error) {
	err = retryServerErrors(e.work, e.log, func() (err error) {
		branch, err = e.runner.landings.Load(e.work, e.claim.RunnerID, e.claim.SessionID, e.claim.Project)
		return err
	})
	return branch, err
}

func (e *execution) fetchBase(branch *landing.Session, base branches.Branch) (string, error) {
	ctx, cancel := context.WithTimeout(e.work, e.runner.cfg.GitTimeout)
	defer cancel()
	return branch.FetchBase(ctx, base)
}
