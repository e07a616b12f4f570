package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/shadowgit"
)

// subtask is a prompt of this execution, and how far its snapshots have got.
type subtask struct {
	// ID is empty while its message is being acknowledged, and MessageID for the execution's own prompt.
	ID        string `json:"id"`
	MessageID string `json:"messageId,omitempty"`
	Prompt    string `json:"prompt"`
	// The refs are empty if its first snapshot failed.
	SessionFirst string `json:"sessionFirst,omitempty"`
	First        string `json:"first,omitempty"`
	Latest       string `json:"latest,omitempty"`
	// Earlier is its work before First, which could not be carried over somebody else's change to the same lines.
	Earlier []shadowgit.Span `json:"earlier,omitempty"`
	// Idle is whether the agent has been unable to write since Latest.
	Idle bool `json:"idle,omitempty"`
	// Position is what the project's repository had checked out at Latest, and Branches those that it had at the start.
	Position shadowgit.Position `json:"position,omitzero"`
	Branches []string           `json:"branches,omitempty"`
	// ReflogStart is the length of HEAD's reflog when this attempt began, and Stashes the commits in git's stash then.
	ReflogStart int      `json:"reflogStart,omitempty"`
	Stashes     []string `json:"stashes,omitempty"`
	// HadConflicts is whether the repository had unresolved conflicts before the execution's first prompt.
	HadConflicts bool `json:"hadConflicts,omitempty"`
	// Continued is whether an earlier attempt began the subtask.
	Continued bool `json:"continued,omitempty"`
}

// noDiff says why a subtask has no diff.
type noDiff struct {
	SubtaskID string `json:"subtaskId"`
	Reason    string `json:"reason"`
}

// recorder takes an execution's snapshots, and tells them apart by prompt. Nothing that it does can fail the work.
// Its state is in the claim, so the next runner's recorder can close what a crash left open.
type recorder struct {
	*execution

	busy  sync.Mutex // lets one call run at a time, and guards the plain fields below and the reading of Open
	slow  bool       // a checkpoint ran out of time, so the agent is held up for no more of them
	idle  idleReason
	begun bool // this runner has opened a subtask; if not, one that is open is a dead runner's
	// switching is whether the agent has run a command that changes branch, since it was last known to run none.
	switching atomic.Bool
	merging   atomic.Bool // the same for a pull or a merge
	// switchedFrom is where the repository stood before a person switched branch, if one has.
	switchedFrom shadowgit.Position
}

// snapshot is the state of the files, or why that is unknown.
type snapshot struct {
	ref string
	err error
}

// expect notes a prompt that the agent is about to be given, in place of any earlier note of it.
func (r *recorder) expect(s subtask) error {
	return r.update(func() {
		r.Waiting = append(slices.DeleteFunc(r.Waiting, func(other subtask) bool { return other.MessageID == s.MessageID }), s)
	})
}

// turnTo ends the open subtask, if any, and opens an expected one at the same snapshot.
func (r *recorder) turnTo(subtaskID string) {
	r.busy.Lock()
	defer r.busy.Unlock()
	waiting := r.waiting()
	i := slices.IndexFunc(waiting, func(s subtask) bool { return s.ID == subtaskID })
	if i < 0 {
		return
	}
	if r.Open == nil {
		r.commit(outsideChanges)
		ctx := r.live
		if waiting[i].First != "" {
			ctx = r.life.reporting // A stop must not cost the subtask the diff that it has.
		}
		r.begin(waiting[i], r.snapshot(ctx))
		return
	}
	now := r.observe(r.life.reporting)
	r.conclude(now)
	r.begin(waiting[i], now)
}

// checkpoint reports the files if they have changed.
func (r *recorder) checkpoint() {
	r.busy.Lock()
	defer r.busy.Unlock()
	r.takeCheckpoint()
}

// takeCheckpoint reports whether Latest is now the state of the files.
func (r *recorder) takeCheckpoint() bool {
	if r.Open == nil || r.Open.First == "" || r.slow {
		return false
	}
	now := r.observe(r.live)
	r.slow = errors.Is(now.err, errSlow)
	if now.err == nil && now.ref != r.Open.Latest {
		r.post(report{Checkpoint: r.Open.checkpointAt(now.ref)})
		r.note(func() { r.Open.Latest = now.ref })
	}
	return now.err == nil
}

// close ends the open subtask, and leaves waiting only the messages that the agent never turned to.
// No process of the execution may be left.
func (r *recorder) close() {
	r.busy.Lock()
	defer r.busy.Unlock()
	if r.Open != nil {
		if !r.begun {
			r.excludeDowntime()
		}
		now := r.observe(r.life.reporting)
		r.holdForUnmerged(now)
		r.conclude(now)
	}
	for _, s := range r.waiting() {
		if s.MessageID == "" {
			r.excuse(s.ID, "the execution ended before the agent started")
		}
	}
	r.note(func() {
		r.Open, r.Waiting = nil, slices.DeleteFunc(r.Waiting, func(s subtask) bool { return s.MessageID == "" })
	})
}

// begin opens a subtask. One that an earlier attempt began keeps its work, without what has changed since that ended.
func (r *recorder) begin(s subtask, now snapshot) {
	ctx, shadow := r.life.reporting, r.shadows.of(r.Dir)
	var sessionFirst, previous string
	err := now.err
	if err == nil {
		sessionFirst, previous, err = shadow.span(ctx, r.SessionID)
	}
	if err == nil && s.First == "" {
		marks := []string{r.marksOf(s.ID) + firstMark}
		if sessionFirst == "" {
			marks = append(marks, r.SessionID+firstMark)
		}
		err = shadow.mark(ctx, now.ref, marks...)
	}
	if err == nil {
		s.SessionFirst, s.First, s.Latest = cmp.Or(sessionFirst, now.ref), cmp.Or(s.First, now.ref), cmp.Or(s.Latest, now.ref)
		if s.Position.Commit == "" {
			s.Position, _ = r.switchesSince(ctx, shadowgit.Position{})
		}
		r.recordRepositoryState(ctx, &s)
	} else {
		s.First = ""
	}
	s.Idle, r.begun = r.idle != 0, true
	r.forgetCommands()
	r.note(func() {
		r.Open, r.Waiting = &s, slices.DeleteFunc(r.Waiting, func(other subtask) bool { return other.ID == s.ID })
	})
	if err != nil {
		r.excuse(s.ID, "the snapshot before the prompt failed: "+err.Error())
		return
	}
	first := &checkpoint{SubtaskID: s.ID, Key: client.NewKey(), At: time.Now(), Ref: now.ref, Previous: previous}
	if previous != now.ref {
		first.SessionFirst = sessionFirst
	}
	r.post(report{Checkpoint: first})
}

// conclude gives the open subtask its last checkpoint, and in a worktree its commit.
func (r *recorder) conclude(now snapshot) {
	s := r.Open
	markers := r.addedConflictMarkers(now)
	r.commit(s.Prompt, markers...)
	if len(markers) > 0 {
		r.holdQueue("the prompt left conflict markers in " + shadowgit.NamePaths(markers) + "; resolve them, then resume the queue")
	}
	r.reportNewStashes()
	if s.First == "" {
		return
	}
	err := now.err
	if err == nil {
		ctx, shadow := r.life.reporting, r.shadows.of(r.Dir)
		err = errors.Join(shadow.markSpans(ctx, r.marksOf(s.ID), s.spansTo(now.ref)), shadow.mark(ctx, now.ref, r.SessionID+lastMark))
		r.savePosition(s)
	}
	if err != nil {
		r.excuse(s.ID, "the snapshot after the prompt failed: "+err.Error())
		return
	}
	last := s.checkpointAt(now.ref)
	last.Last = true
	r.post(report{Checkpoint: last})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Closing = last // The caller's next note writes it down.
}

// closing returns the latest checkpoint that ended a subtask, to send again: without the changes since the one before.
func (r *recorder) closing() *checkpoint {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Closing == nil {
		return nil
	}
	again := *r.Closing
	again.Previous = ""
	return &again
}

func (s *subtask) checkpointAt(ref string) *checkpoint {
	return &checkpoint{
		SubtaskID: s.ID, Key: client.NewKey(), At: time.Now(), Ref: ref,
		Previous: s.Latest, SubtaskFirst: s.First, SessionFirst: s.SessionFirst, Earlier: s.Earlier,
	}
}

func (r *recorder) snapshot(ctx context.Context) snapshot {
	ref, err := r.shadows.of(r.Dir).snapshot(ctx)
	if err != nil && ctx.Err() == nil {
		r.log.Warn("cannot take a snapshot", "reason", err)
	}
	return snapshot{ref, err}
}

func (r *recorder) excuse(subtaskID, reason string) {
	r.post(report{NoDiff: &noDiff{SubtaskID: subtaskID, Reason: reason}})
}

func (r *recorder) waiting() []subtask {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.Waiting)
}

func (r *recorder) note(change func()) {
	if err := r.update(change); err != nil {
		r.log.Error("cannot note how far the work has got, which a crash would lose", "reason", err)
	}
}
