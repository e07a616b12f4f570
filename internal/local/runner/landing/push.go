package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/branches"
	"github.com/errand/errand/internal/local/forge"
	"github.com/errand/errand/internal/local/shadowgit"
)

// pushedPrefix begins the name of every branch that is pushed, whatever an agent has renamed it to.
const pushedPrefix = "errand/"

// Push is one request to push a session's branch.
type Push struct {
	client.LandingOrder
	// Confirm is called just before anything leaves this machine. An error ends the landing.
	Confirm func() error
	// Mask hides secrets in text for the forge, and Notify tells people something.
	Mask   func(string) string
	Notify func(...string)
}

// Publish pushes the session's branch and, if asked to, opens or updates its pull request. It returns what it did, for people.
func (s *Session) Publish(ctx context.Context, p Push) (summary string, err error) {
	base, err := s.FindBase(ctx)
	if err != nil {
		return "", err
	}
	target, err := s.Repo.Upstream(ctx, base)
	if err != nil {
		return "", pushFailed("%v", err)
	}
	var host forge.Forge
	if p.Mode == client.LandModePr {
		// The forge is asked first, so that a wrong token pushes nothing.
		if host, err = s.forge(ctx, target.Remote); err != nil {
			return "", err
		}
		if ended, err := s.refreshPullRequest(ctx, host); err != nil || ended != "" && p.Cause == client.LandingCauseFeedback {
			return ended + ", so nothing was pushed.", err
		}
	}
	own, isEmpty, err := s.branchToPush(ctx, p, base, target)
	if err != nil {
		return "", err
	}
	if isEmpty {
		return fmt.Sprintf("%s has all of this session's work already, so nothing was pushed.", target), s.ReportBranch(ctx, target)
	}
	remote := branches.Branch{Remote: target.Remote, Name: cmp.Or(s.record.RemoteBranch, pushedPrefix+strings.TrimPrefix(own.Name, pushedPrefix))}
	if err := s.push(ctx, p, own, remote); err != nil {
		return "", err
	}
	summary = fmt.Sprintf("Pushed %s to %s.", Short(s.record.Pushed), remote)
	if host != nil {
		opened, err := s.openPullRequest(ctx, host, p, remote, target)
		if err != nil {
			return "", err
		}
		summary += " " + opened
	}
	if base, err = s.CurrentBase(ctx); err == nil {
		_ = s.ReportBranch(ctx, base) // The watcher tries again.
	}
	return summary, nil
}

// branchToPush returns the branch with all the session's work, and whether a new pull request from it would be empty.
func (s *Session) branchToPush(ctx context.Context, p Push, base, target branches.Branch) (own shadowgit.SessionBranch, isEmpty bool, err error) {
	fetch := s.FetchBase
	if p.Mode == client.LandModePush && s.Worktree { // The remote need not have the base.
		fetch = s.Repo.Fetch
	}
	targetTip, err := fetch(ctx, target)
	if err == nil && !s.Worktree {
		err = s.build(ctx, base, targetTip, p)
	}
	if err != nil {
		return own, false, err
	}
	if own, err = s.Branch(ctx); err != nil || own.Tip == "" {
		return own, false, cmp.Or(err, pushFailed("the repository no longer has this session's commits; send it another prompt, which restores them"))
	}
	if err := s.requireNoUnpushedBase(ctx, own, base, target); err != nil || targetTip == "" {
		return own, false, err
	}
	c, err := s.Compare(ctx, own.Tip, targetTip)
	if err != nil || c.AddsNothing && !s.hasOpenPullRequest() {
		return own, true, err
	}
	// The forge does not know which of the branch's commits were squashed into the base, and would show them again, or conflicts with them.
	if seenByForge, err := s.Repo.Count(ctx, targetTip, own.Tip); err != nil || seenByForge == c.Ahead || len(c.Conflicts) > 0 {
		return own, false, err
	}
	if own.Tip, err = s.Repo.Commit(ctx, c.Tree, "Merge "+target.String(), own.Tip, targetTip); err != nil {
		return own, false, err
	}
	return own, false, s.moveOwnBranch(ctx, own.Name, own.Tip)
}

// requireNoUnpushedBase keeps a person's unpushed commits from being published with the work that builds on them.
func (s *Session) requireNoUnpushedBase(ctx context.Context, own shadowgit.SessionBranch, base, target branches.Branch) error {
	record, err := s.all.SessionDir(s.Id).Read()
	if err != nil || !s.Worktree { // A branch without a worktree is built on the remote's.
		return err
	}
	// Their commits are those that the session began with, whatever its base is now, and those that it has merged from a local base.
	var theirs []string
	if !strings.HasPrefix(own.StartedFrom, pushedPrefix) && s.Repo.Contains(ctx, own.Tip, record.Start) {
		theirs = append(theirs, record.Start)
	}
	if base != target {
		shared, err := s.Repo.MergeBase(ctx, own.Tip, base.Ref())
		if err != nil {
			return err
		}
		if shared == own.Tip { // The work has been merged into the base.
			shared = record.Base
		}
		theirs = append(theirs, shared)
	}
	for _, commit := range theirs {
		if isPushed, err := s.Repo.IsOnRemote(ctx, target.Remote, commit); err != nil {
			return err
		} else if !isPushed {
			return pushFailed("the work builds on the commit %s, which %s lacks and which would be published too; push %s first, and land again",
				Short(commit), target.Remote, cmp.Or(own.StartedFrom, base.Name))
		}
	}
	return nil
}

// push brings the remote's branch up to the session's. Commits that somebody else has pushed there are never overwritten. They
// are merged into the session's branch if a person asked for this push, and stop it otherwise.
func (s *Session) push(ctx context.Context, p Push, own shadowgit.SessionBranch, remote branches.Branch) error {
	theirs, err := s.Repo.Fetch(ctx, remote)
	if err != nil {
		return err
	}
	tip := own.Tip
	if theirs != "" && !s.Repo.Contains(ctx, tip, theirs) {
		if !slices.Contains(s.record.Pushes, theirs) && p.Cause != client.LandingCausePerson {
			return errors.Join(pushFailed(`somebody else has pushed to %s; land it yourself, which merges their commits first`, remote), s.stopFollowing(ctx, pushedByOthers))
		}
		if tip, err = s.takeIn(ctx, own, remote, theirs); err != nil {
			return err
		}
	}
	s.record.Remote, s.record.RemoteBranch, s.record.Pushes = remote.Remote, remote.Name, remember(s.record.Pushes, tip)
	if err := cmp.Or(s.save(), p.Confirm()); err != nil {
		return err
	}
	if tip != theirs {
		if err := s.Repo.FastForward(ctx, remote, theirs, tip); errors.Is(err, branches.ErrMoved) {
			return &branches.RemoteError{Message: fmt.Sprintf("%s changed during the push; land again", remote), IsTemporary: true}
		} else if err != nil {
			return err
		}
	}
	s.record.Pushed = tip
	return s.save()
}

// takeIn merges the remote's branch into the session's, and returns the result.
func (s *Session) takeIn(ctx context.Context, own shadowgit.SessionBranch, remote branches.Branch, theirs string) (string, error) {
	c, err := s.Repo.Compare(ctx, theirs, own.Tip, nil)
	if err != nil {
		return "", err
	}
	if len(c.Conflicts) > 0 {
		return "", pushFailed("%s has commits that conflict with this session's in %s; merge it into %s yourself, and land again",
			remote, shadowgit.FormatPaths(c.Conflicts), own.Name)
	}
	merged, err := s.Repo.Combine(ctx, c, "Merge "+remote.String(), false)
	if err != nil {
		return "", err
	}
	return merged, s.moveOwnBranch(ctx, own.Name, merged)
}

// moveOwnBranch fast-forwards the session's branch.
func (s *Session) moveOwnBranch(ctx context.Context, name, to string) error {
	if !s.Worktree {
		s.record.Built.Commit = to
		return cmp.Or(s.save(), s.moveBuiltBranch(ctx))
	}
	local := branches.Branch{Name: name}
	from, err := s.Repo.Tip(ctx, local)
	if err != nil {
		return err
	}
	return s.Repo.FastForward(ctx, local, from, to)
}

// CodePushFailed is the failure of a push or a pull request that has no code of its own.
const CodePushFailed = "PUSH_FAILED"

func pushFailed(format string, args ...any) error {
	return &agent.Error{Code: CodePushFailed, Message: fmt.Sprintf(format, args...)}
}

// Failure returns the failure of an execution that an error ends.
func Failure(err error, otherCode string) error {
	if failure, ok := errors.AsType[*agent.Error](err); ok {
		return failure
	}
	if remote, ok := errors.AsType[*branches.RemoteError](err); ok {
		return &agent.Error{Code: otherCode, Message: remote.Message, Retryable: remote.IsTemporary}
	}
	if refusal, ok := errors.AsType[*forge.Error](err); ok {
		return &agent.Error{Code: "FORGE_FAILED", Message: refusal.Message, Retryable: refusal.IsTemporary, RetryAt: refusal.RetryAt}
	}
	return &agent.Error{Code: otherCode, Message: err.Error()}
}
