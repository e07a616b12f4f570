package workdir

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/runner/outbox"
	"github.com/errand/errand/internal/local/shadowgit"
)

// Recorder takes an execution's snapshots, and reports them as the checkpoints of its subtasks.
// A snapshot that fails costs the subtask its diff, and never fails the execution.
type Recorder struct {
	*Config
	committer *Committer
	head      *headTracker

	mu sync.Mutex // lets one call run at a time, and guards the fields below and the reading of Open
	// timedOut is set once a checkpoint has run out of time. The agent is then not delayed for any more of them.
	timedOut bool
	idle     IdleReason
}

// Snapshot is the state of the files at one moment, or the reason why that is unknown.
type Snapshot struct {
	ref string
	err error
}

// Expect records a prompt that the agent is about to get. It replaces an earlier record of the same message.
func (r *Recorder) Expect(s Subtask) error {
	return r.Store.Update(func() {
		r.Waiting = append(slices.DeleteFunc(r.Waiting, func(other Subtask) bool { return other.MessageID == s.MessageID }), s)
	})
}

// Continue is Expect for a retry. It reopens the last of the subtasks that an earlier attempt began, and expects those
// after it. If none was begun, it expects them all.
func (r *Recorder) Continue(subtasks []Subtask) error {
	var begun string
	var closed []string
	for i, s := range slices.Backward(subtasks) {
		// If snapshots cannot be read, they cannot be taken either, and the subtask will report that.
		if spans, _ := r.shadow().spans(r.Reporting, r.marksOf(s.ID)); len(spans) > 0 {
			last := len(spans) - 1
			s.Earlier, s.First, s.Latest, s.Continued = spans[:last], spans[last].From, spans[last].To, true
			if end := r.Session.lastAttemptEnd(); end.SubtaskID == s.ID {
				s.Position, s.HadConflicts = end.Position, end.HadConflicts
			}
			for _, earlier := range subtasks[:i] {
				closed = append(closed, earlier.ID)
			}
			begun, subtasks = s.ID, subtasks[i:]
			subtasks[0] = s
			break
		}
	}
	err := r.Store.Update(func() { r.Waiting, r.Begun = subtasks, closed })
	if begun != "" {
		r.SetIdle(IdleBeforeRetry)
		r.StartSubtask(begun)
	}
	return err
}

// StartSubtask opens an expected subtask. If another is open, that one is committed and ends at the same snapshot.
func (r *Recorder) StartSubtask(subtaskID string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	waiting := r.Unstarted()
	i := slices.IndexFunc(waiting, func(s Subtask) bool { return s.ID == subtaskID })
	if i < 0 {
		return
	}
	if r.Open == nil {
		r.committer.commitOutsideChanges()
		ctx := r.Work
		if waiting[i].First != "" {
			ctx = r.Reporting // A stop must not cost the subtask the diff that it already has.
		}
		r.open(waiting[i], r.snapshot(ctx))
		return
	}
	now := r.snapshotAgentsWork(r.Reporting)
	r.committer.commitSubtask(now)
	r.reportFinalDiff(now)
	r.open(waiting[i], now)
}

// Checkpoint reports the files if they have changed.
func (r *Recorder) Checkpoint() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.checkpoint()
}

// checkpoint reports whether Open.Latest is now the state of the files.
func (r *Recorder) checkpoint() bool {
	if r.Open == nil || r.Open.First == "" || r.timedOut {
		return false
	}
	now := r.snapshotAgentsWork(r.Work)
	r.timedOut = errors.Is(now.err, errTimedOut)
	if now.err == nil && now.ref != r.Open.Latest {
		r.Reports.Post(outbox.Report{Checkpoint: r.Open.checkpointAt(now.ref)})
		r.save(func() { r.Open.Latest = now.ref })
	}
	return now.err == nil
}

// FinalSnapshot returns the state in which the execution leaves the files. None of its processes may still be running.
func (r *Recorder) FinalSnapshot() Snapshot {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Open == nil {
		return Snapshot{}
	}
	return r.snapshotAgentsWork(r.Reporting)
}

// Close reports the open subtask's diff up to the final snapshot. Afterwards Unstarted has only people's messages.
func (r *Recorder) Close(final Snapshot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Open != nil {
		r.reportFinalDiff(final)
	}
	for _, s := range r.Unstarted() {
		if s.MessageID == "" {
			r.reportNoDiff(s.ID, "the execution ended before the agent started")
		}
	}
	r.idle = 0
	r.save(func() {
		r.Open, r.Waiting = nil, slices.DeleteFunc(r.Waiting, func(s Subtask) bool { return s.MessageID == "" })
	})
}

// open makes a subtask the open one. If an earlier attempt began it, it keeps that attempt's work.
func (r *Recorder) open(s Subtask, now Snapshot) {
	ctx := r.Reporting
	var session shadowgit.Span
	err := now.err
	if err == nil {
		session, err = r.shadow().sessionSpan(ctx, r.SessionID)
	}
	if err == nil && s.First == "" {
		marks := []string{r.marksOf(s.ID) + firstMark}
		if session.From == "" {
			marks = append(marks, r.SessionID+firstMark)
		}
		err = r.shadow().mark(ctx, now.ref, marks...)
	}
	if err == nil {
		s.SessionFirst, s.First, s.Latest = cmp.Or(session.From, now.ref), cmp.Or(s.First, now.ref), cmp.Or(s.Latest, now.ref)
		r.head.recordStart(ctx, &s)
	} else {
		s.First = ""
	}
	s.Idle = r.idle != 0
	r.ForgetCommands()
	r.save(func() {
		r.Begun = append(r.Begun, s.ID)
		r.Open, r.Waiting = &s, slices.DeleteFunc(r.Waiting, func(other Subtask) bool { return other.ID == s.ID })
	})
	if err != nil {
		r.reportNoDiff(s.ID, "the snapshot before the prompt failed: "+err.Error())
		return
	}
	first := &outbox.Checkpoint{SubtaskID: s.ID, Key: client.NewKey(), At: time.Now(), Ref: now.ref, Previous: session.To}
	if session.To != now.ref {
		first.SessionFirst = session.From
	}
	r.Reports.Post(outbox.Report{Checkpoint: first})
}

// reportFinalDiff marks the open subtask's work, for undo, and reports its last checkpoint.
func (r *Recorder) reportFinalDiff(now Snapshot) {
	s := r.Open
	if s.First == "" {
		return
	}
	err := now.err
	if err == nil {
		spans := s.spansTo(now.ref)
		err = r.shadow().run(r.Reporting, func(ctx context.Context, repo *shadowgit.Repo) error {
			return errors.Join(repo.MarkSpans(ctx, r.marksOf(s.ID), spans), repo.Mark(ctx, r.SessionID+lastMark, now.ref))
		})
		r.head.recordEnd(s)
	}
	if err != nil {
		r.reportNoDiff(s.ID, "the snapshot after the prompt failed: "+err.Error())
		return
	}
	last := s.checkpointAt(now.ref)
	last.Last = true
	r.Reports.Post(outbox.Report{Checkpoint: last})
	r.Store.WithLock(func() { r.FinalCheckpoint = last }) // The caller's next update saves it.
}

func (r *Recorder) snapshot(ctx context.Context) Snapshot {
	ref, err := r.shadow().snapshot(ctx)
	if err != nil && ctx.Err() == nil {
		r.Log.Warn("cannot take a snapshot", "reason", err)
	}
	return Snapshot{ref, err}
}

func (r *Recorder) reportNoDiff(subtaskID, reason string) {
	r.Store.WithLock(func() { r.LostDiff = true }) // The next update saves it.
	r.Reports.Post(outbox.Report{NoDiff: &outbox.NoDiff{SubtaskID: subtaskID, Reason: reason}})
}

// Unstarted returns the subtasks that are expected, and that the agent has not started.
func (r *Recorder) Unstarted() (waiting []Subtask) {
	r.Store.WithLock(func() { waiting = slices.Clone(r.Waiting) })
	return waiting
}

// HasBegun reports whether this attempt or an earlier one has opened a subtask.
func (r *Recorder) HasBegun() (begun bool) {
	r.Store.WithLock(func() { begun = len(r.Begun) > 0 })
	return begun
}

// LatestSnapshot returns the open subtask's latest snapshot, or "".
func (r *Recorder) LatestSnapshot() (ref string) {
	r.Store.WithLock(func() {
		if r.Open != nil {
			ref = r.Open.Latest
		}
	})
	return ref
}

// firstSnapshot returns the open subtask's first snapshot, or "".
func (r *Recorder) firstSnapshot() (ref string) {
	r.Store.WithLock(func() {
		if r.Open != nil {
			ref = r.Open.First
		}
	})
	return ref
}

// LeftOutAtStart returns the paths that existed when the open subtask began and are in no snapshot, such as ignored files.
// It returns none if that snapshot failed: there is then no undo at all, which the subtask has already reported.
func (r *Recorder) LeftOutAtStart(ctx context.Context) []string {
	first := r.firstSnapshot()
	paths, _ := WithRepo(ctx, r.shadow(), func(ctx context.Context, repo *shadowgit.Repo) ([]string, error) {
		return repo.LeftOut(ctx, first)
	})
	return paths
}
