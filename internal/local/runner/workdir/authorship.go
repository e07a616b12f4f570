package workdir

import (
	"context"
	"slices"
	"time"

	"github.com/errand/errand/internal/local/shadowgit"
)

// A prompt's diff and its undo hold only what changed while the agent could write. The recorder takes a snapshot when
// the agent becomes idle, and another before it can write again. What differs between the two is somebody else's work.
// That difference is also applied to the subtask's first snapshot, so it is on both sides of the diff and cancels out.

// IdleReason is why the agent cannot write. It is a bit set, since several reasons may hold at once.
type IdleReason int

// The reasons why an agent cannot write.
const (
	IdleBeforeRetry  IdleReason = 1 << iota // the previous attempt has ended, and this one's agent has not started
	IdlePaused                              // by a person, or for its budget
	IdleBetweenTools                        // which includes a wait for a person's answer
)

// SetIdle records that the agent cannot write from now on.
func (r *Recorder) SetIdle(reason IdleReason) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle |= reason
	r.IdleObserver.SetIdle()
	if r.Open != nil && !r.Open.Idle && r.checkpoint() {
		r.save(func() { r.Open.Idle = true })
	}
}

// ClearIdle records that a reason no longer holds. Call it before the agent can write again.
func (r *Recorder) ClearIdle(reason IdleReason) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.idle &^= reason; r.idle != 0 {
		return
	}
	if r.IdleObserver.ClearIdle(); r.Open == nil || !r.Open.Idle {
		return
	}
	if r.Open.First != "" {
		if now := r.snapshotAgentsWork(r.Reporting); now.err != nil {
			r.abandonDiff("the snapshot after a wait failed, so the agent's changes cannot be told from others: " + now.err.Error())
		}
	}
	r.save(func() { r.Open.Idle = false })
}

// RetractIdle records that a reason never held, so the changes since SetIdle count as the agent's.
func (r *Recorder) RetractIdle(reason IdleReason) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.idle != reason {
		return
	}
	r.IdleObserver.RetractIdle()
	if r.idle = 0; r.Open != nil {
		r.save(func() { r.Open.Idle = false })
	}
}

func (r *Recorder) abandonDiff(reason string) {
	r.save(func() { r.Open.First = "" })
	r.reportNoDiff(r.Open.ID, reason)
}

// snapshotAgentsWork takes a snapshot, and excludes from the open subtask each change in it that is not the agent's:
// all of them if the agent was idle, and otherwise those that a switch of branch or a person's merge made.
func (r *Recorder) snapshotAgentsWork(ctx context.Context) Snapshot {
	now := r.snapshot(ctx)
	if now.err != nil || r.Open == nil || r.Open.First == "" {
		return now
	}
	moved := r.head.movesSinceLatest(ctx)
	if len(moved.excluded) > 0 {
		if now = r.snapshot(ctx); now.err != nil { // HEAD may have moved after the first snapshot.
			return now
		}
		r.head.report(moved)
	}
	since, others := shadowgit.Span{From: r.Open.Latest, To: now.ref}, shadowgit.Span{}
	switch {
	case since.From == since.To:
	case r.Open.Idle:
		others = since
	case len(moved.excluded) > 0:
		others, now.err = WithRepo(ctx, r.shadow(), func(ctx context.Context, repo *shadowgit.Repo) (shadowgit.Span, error) {
			return repo.SplitAt(ctx, since, moved.excluded)
		})
	}
	if now.err == nil && others.From != others.To {
		now.err = r.exclude(ctx, others)
	}
	if now.err == nil {
		r.head.advance(moved)
	}
	return now
}

// exclude keeps somebody else's changes out of the open subtask. If they conflict with the agent's, the agent's work so
// far becomes a separate span: the diff still shows it, and undo reports the other change as a conflict.
func (r *Recorder) exclude(ctx context.Context, others shadowgit.Span) error {
	open := *r.Open
	updated, err := WithRepo(ctx, r.shadow(), func(ctx context.Context, repo *shadowgit.Repo) (Subtask, error) {
		s, work := open, shadowgit.Span{From: open.First, To: others.From}
		first, ok, err := repo.RebaseSpan(ctx, work, others.To)
		if err != nil {
			return s, err
		}
		if s.First, s.Latest = first, others.To; !ok {
			s.First, s.Earlier = others.To, append(slices.Clone(s.Earlier), work)
		}
		return s, repo.MarkSpans(ctx, r.marksOf(s.ID), s.spansTo(others.To))
	})
	if err == nil {
		r.save(func() { *r.Open = updated })
	}
	return err
}

// ExcludeDowntime is for a subtask that a killed runner left open. The agent ended at an unknown time between earliest
// and latest. Later changes are excluded from the subtask, and those in between are recorded as of an unknown author.
func (r *Recorder) ExcludeDowntime(earliest, latest time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Open == nil || r.Open.First == "" || r.Open.Idle {
		return
	}
	beforeKill := r.Open.Latest
	now := r.snapshotAgentsWork(r.Reporting)
	if now.err != nil {
		return // The final snapshot fails too, and reports why.
	}
	since := shadowgit.Span{From: r.Open.Latest, To: now.ref}
	var uncertain []string
	end, err := WithRepo(r.Reporting, r.shadow(), func(ctx context.Context, repo *shadowgit.Repo) (end string, err error) {
		if end, uncertain, err = repo.EndBetween(ctx, since, earliest, latest); err != nil || since.From == beforeKill {
			return end, err
		}
		// A switch of branch or a merge was taken out, and the other changes around it now count as the agent's, whenever they were made.
		_, recent, err := repo.EndBetween(ctx, shadowgit.Span{From: beforeKill, To: now.ref}, earliest, time.Now())
		if err != nil {
			return "", err
		}
		own, err := repo.Changed(ctx, r.Open.spansTo(end))
		uncertain = slices.DeleteFunc(own, func(path string) bool { return !slices.Contains(recent, path) })
		return end, err
	})
	if err == nil && len(uncertain) > 0 {
		err = r.Session.addUnknownAuthor(r.Open.ID, uncertain)
		r.Reports.Notify("The changes to " + shadowgit.FormatPaths(uncertain) +
			" may have been made after the runner was killed, and so by somebody else. Undo asks before it takes them back.")
	}
	if err != nil {
		r.abandonDiff("the agent's changes cannot be told from those made while the runner was down: " + err.Error())
		return
	}
	r.save(func() { r.Open.Latest, r.Open.Idle = end, true })
}

// SawCommand tells the recorder of a shell command that the agent runs. Git does not record who switched branch or
// merged, so this is the evidence that the agent did.
func (r *Recorder) SawCommand(command string) {
	if switchCommand.MatchString(command) {
		r.head.agentSwitched.Store(true)
	}
	if mergeCommand.MatchString(command) {
		r.head.agentMerged.Store(true)
	}
}

// ForgetCommands discards that evidence. Call it when the agent is known to be running no command.
func (r *Recorder) ForgetCommands() {
	r.head.agentSwitched.Store(false)
	r.head.agentMerged.Store(false)
}
