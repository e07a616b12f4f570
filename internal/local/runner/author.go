package runner

import (
	"context"
	"slices"
	"time"

	"github.com/errand/errand/internal/local/shadowgit"
)

// A prompt's diff and its undo hold only what changed while the agent could write. The recorder takes a snapshot when
// the agent stops being able to, and another when it can again. What differs between those two is somebody else's, and
// is carried onto the subtask's first snapshot, so that it is on both sides of the diff.

// idleReason is why the agent cannot write. Several may hold at once.
type idleReason int

const (
	idleBeforeRetry  idleReason = 1 << iota // the attempt before has ended, and this one's agent has yet to start
	idlePaused                              // by a person, or for its budget
	idleBetweenTools                        // which includes a wait for a person's answer
)

// suspend notes that the agent cannot write from now on.
func (r *recorder) suspend(reason idleReason) {
	r.busy.Lock()
	defer r.busy.Unlock()
	r.idle |= reason
	if r.Open != nil && !r.Open.Idle && r.takeCheckpoint() {
		r.note(func() { r.Open.Idle = true })
	}
}

// resume takes a reason back. Call it before the agent can write again.
func (r *recorder) resume(reason idleReason) {
	r.busy.Lock()
	defer r.busy.Unlock()
	if r.idle &^= reason; r.idle != 0 || r.Open == nil || !r.Open.Idle {
		return
	}
	if r.Open.First != "" {
		if now := r.observe(r.life.reporting); now.err != nil {
			r.giveUpDiff("the snapshot after a wait failed, so the agent's changes cannot be told from others: " + now.err.Error())
		}
	}
	r.note(func() { r.Open.Idle = false })
}

// retract takes a reason back that has proved wrong, so that what has changed since counts as the agent's.
func (r *recorder) retract(reason idleReason) {
	r.busy.Lock()
	defer r.busy.Unlock()
	if r.idle != reason {
		return
	}
	if r.idle = 0; r.Open != nil {
		r.note(func() { r.Open.Idle = false })
	}
}

func (r *recorder) giveUpDiff(reason string) {
	r.note(func() { r.Open.First = "" })
	r.excuse(r.Open.ID, reason)
}

// observe takes a snapshot, and keeps out of the open subtask whatever in it is not the agent's work.
func (r *recorder) observe(ctx context.Context) snapshot {
	now := r.snapshot(ctx)
	if now.err != nil || r.Open == nil || r.Open.First == "" {
		return now
	}
	position, switches := r.switchesSince(ctx, r.Open.Position)
	moves := switches
	merges := r.personsMerges(ctx, position)
	if merges != nil {
		moves = merges
	}
	if len(moves) > 0 {
		if now = r.snapshot(ctx); now.err != nil { // The move may have come after the first snapshot.
			return now
		}
	}
	if len(switches) > 0 {
		r.holdIfSwitchedByPerson(position, switches)
	}
	if merges != nil {
		r.notify([]string{"A git pull or merge brought in commits during this prompt. Their changes are not in its diff, and undo keeps them."})
	}
	since, gap := shadowgit.Span{From: r.Open.Latest, To: now.ref}, shadowgit.Span{}
	switch {
	case since.From == since.To:
	case r.Open.Idle:
		gap = since
	case len(moves) > 0:
		start := r.Open.Position.Commit
		gap, now.err = inShadow(ctx, r.shadows.of(r.Dir), func(ctx context.Context, repo *shadowgit.Repo) (shadowgit.Span, error) {
			return repo.SplitAt(ctx, since, start, moves)
		})
	}
	if now.err == nil && gap.From != gap.To {
		now.err = r.exclude(ctx, gap)
	}
	// A rebase detaches HEAD for a while, and that is no place to measure the next switch from.
	if now.err == nil && position != r.Open.Position && (position.Branch != "" || len(switches) > 0 || r.Open.Position.Branch == "") {
		r.note(func() { r.Open.Position = position })
	}
	return now
}

// exclude keeps the changes between two snapshots out of the open subtask. If they clash with the agent's, its work so
// far becomes a span of its own: the diff still shows it, and undo finds the other change in its way.
func (r *recorder) exclude(ctx context.Context, gap shadowgit.Span) error {
	open := *r.Open
	s, err := inShadow(ctx, r.shadows.of(r.Dir), func(ctx context.Context, repo *shadowgit.Repo) (subtask, error) {
		s, work := open, shadowgit.Span{From: open.First, To: gap.From}
		first, ok, err := repo.Carry(ctx, work, gap.To)
		if err != nil {
			return s, err
		}
		if s.First, s.Latest = first, gap.To; !ok {
			s.First, s.Earlier = gap.To, append(slices.Clone(s.Earlier), work)
		}
		return s, repo.MarkSpans(ctx, r.marksOf(s.ID), s.spansTo(gap.To))
	})
	if err == nil {
		r.note(func() { *r.Open = s })
	}
	return err
}

// excludeAfter keeps what was written after the runner died out of the open subtask, and records the changes whose
// author is unknown. lastAlive is the last time at which the runner was known to be alive.
func (r *recorder) excludeAfter(lastAlive time.Time) {
	if r.Open.First == "" || r.Open.Idle {
		return
	}
	ctx := r.life.reporting
	now := r.observe(ctx)
	if now.err != nil {
		return // The subtask's last snapshot says why.
	}
	since := shadowgit.Span{From: r.Open.Latest, To: now.ref}
	var uncertain []string
	then, err := inShadow(ctx, r.shadows.of(r.Dir), func(ctx context.Context, repo *shadowgit.Repo) (then string, err error) {
		then, uncertain, err = repo.EndBetween(ctx, since, lastAlive.Add(-fileClockLag), lastAlive.Add(aliveMargin))
		return then, err
	})
	if err == nil && len(uncertain) > 0 {
		err = r.session.addUnknownAuthor(r.Open.ID, uncertain)
		r.notify([]string{"The changes to " + shadowgit.NamePaths(uncertain) + " may have been made after the runner was killed, and so by somebody else. Undo asks before it takes them back."})
	}
	if err != nil {
		r.giveUpDiff("the agent's changes cannot be told from those made while the runner was down: " + err.Error())
		return
	}
	r.note(func() { r.Open.Latest, r.Open.Idle = then, true })
}

// spansTo returns all of the subtask's work, if it ends at a snapshot.
func (s *subtask) spansTo(ref string) []shadowgit.Span {
	return append(slices.Clone(s.Earlier), shadowgit.Span{From: s.First, To: ref})
}

// spans returns what is marked as a subtask's work. The last has no end while an attempt is under way.
func (s *shadow) spans(ctx context.Context, owner string) ([]shadowgit.Span, error) {
	return inShadow(ctx, s, func(ctx context.Context, repo *shadowgit.Repo) ([]shadowgit.Span, error) {
		return repo.MarkedSpans(ctx, owner)
	})
}

func (s *shadow) markSpans(ctx context.Context, owner string, spans []shadowgit.Span) error {
	_, err := inShadow(ctx, s, func(ctx context.Context, repo *shadowgit.Repo) (struct{}, error) {
		return struct{}{}, repo.MarkSpans(ctx, owner, spans)
	})
	return err
}
