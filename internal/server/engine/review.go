package engine

import (
	"math"
	"reflect"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
)

// ReviewStatus is what has become of a session's changes.
type ReviewStatus string

// The statuses.
const (
	ReviewOpen      ReviewStatus = "OPEN"
	ReviewLanded    ReviewStatus = "LANDED"
	ReviewAccepted  ReviewStatus = "ACCEPTED"
	ReviewDiscarded ReviewStatus = "DISCARDED"
)

// LandingState is how far a session's work is on its way into its base.
type LandingState struct {
	// Base is the base that the session was given, if any. If that is a task, BaseSessionID is the session to build on.
	Base          string `bun:",nullzero"`
	BaseSessionID id.ID  `bun:",nullzero"`
	// Review is empty until a prompt changes a file.
	Review ReviewStatus `bun:",nullzero"`
	// Both are set when a prompt changes a file. A landing clears IsLandingDue when it starts, and HasUnlandedWork when it succeeds.
	IsLandingDue, HasUnlandedWork bool
	// HasUncheckedWork is set with them, until checks pass or a prompt completes that has none.
	HasUncheckedWork bool
	// HasFeedbackToPush is set when the agent has worked on a pull request's feedback, until that round ends.
	HasFeedbackToPush bool
	// HasMergedBase is whether its branch has taken in commits from its base that it did not start with.
	HasMergedBase   bool
	LatestLandingID id.ID `bun:",nullzero"`
	BranchState     *BranchState
	PullRequest     *PullRequest
	SecondOpinion   *SecondOpinion
	// IsWatched is derived: see needsWatching.
	IsWatched bool
}

func (s *Session) noteNewWork() {
	s.Review, s.IsLandingDue, s.HasUnlandedWork, s.HasUncheckedWork = ReviewOpen, true, true, true
	s.outdateSecondOpinion()
	if s.BranchState != nil {
		s.BranchState.IsPushed, s.BranchState.IsMerged = false, false
	}
}

// noteWorkOf records that an execution has changed the session's files.
func (c *Change) noteWorkOf(s *Session, e *Execution) {
	s.noteNewWork()
	if !s.PullRequest.isOpen() || e.Landing != nil {
		return
	}
	if p := get(c, Pretasks, e.PretaskID); p == nil || !p.FromForge {
		s.PullRequest.HasUnpushedPrompts = true
	}
}

// noteEnd records what an execution that has just ended says about the session's work.
func (s *Session) noteEnd(ended *Execution) {
	if ended.MergesBase && ended.Claimed() {
		s.noteNewWork() // Its diff does not show the merge.
		s.HasMergedBase = true
	}
	if ended.Status == Completed && ended.kind().isPrompt {
		s.DiffLacksChildren = false // Its bot may report no diffs at all.
	}
	hasNoChecks := ended.kind().isPrompt && ended.kind().isChecked && ended.CheckStage == ""
	if ended.Status == Completed && (ended.CheckVerdict == ResultPassed || hasNoChecks) {
		s.HasUncheckedWork = false
	}
}

// needsWatching reports whether the session's runner should keep reporting on its branch or its pull request.
func (s *Session) needsWatching() bool {
	switch {
	case s.RunnerID == "":
		return false
	case s.PullRequest.isOpen():
		return true
	case s.BranchState == nil:
		return s.Worktree && s.Branch != ""
	}
	return s.Review == ReviewOpen || s.Review == ReviewLanded && !s.BranchState.IsMerged
}

// Accept takes a session's work out of the inbox as good.
func (c *Change) Accept(s *Session) error { return c.closeReviewByHand(s, ReviewAccepted) }

// Discard takes a session's work out of the inbox as unwanted.
func (c *Change) Discard(s *Session) error {
	if err := c.closeReviewByHand(s, ReviewDiscarded); err != nil {
		return err
	}
	c.stopFollowing(s, "its work was discarded")
	c.dropFeedback(s)
	c.stopChildren(s)
	return nil
}

func (c *Change) closeReviewByHand(s *Session, status ReviewStatus) error {
	switch {
	case s.Review == "":
		return fault.Conflict("no prompt of this session has changed a file, so it has nothing to review")
	case s.Review == ReviewLanded:
		return fault.Conflict("this session's work has landed already")
	case c.isRunning(s):
		return fault.Conflict("this session is still running; wait for it to end, or stop the task")
	}
	c.closeReview(s, status)
	return nil
}

func (c *Change) closeReview(s *Session, status ReviewStatus) {
	if s.IsLandingDue = false; s.Review != status && s.Review != "" {
		s.Review = status
		c.emitForSession(s, ReviewClosed, Facts{Review: status})
	}
}

const maxConflicts = 100

// BranchState is how a session's branch stands to its base. It is stored, so a JSON name never changes.
type BranchState struct {
	Branch    string   `json:"branch"`
	Base      string   `json:"base"`
	Head      string   `json:"head"`
	Ahead     int      `json:"ahead"`
	Behind    int      `json:"behind"`
	Conflicts []string `json:"conflicts,omitempty"`
	IsPushed  bool     `json:"isPushed,omitempty"`
	IsMerged  bool     `json:"isMerged,omitempty"`
}

// BranchReport is what a runner says about a session's branch.
type BranchReport struct {
	SessionID, RunnerID id.ID
	BranchState
	StartedFrom string
	HasNewWork  bool
}

// ReportBranch records how a session's branch stands. Work that turns out to be merged has landed.
func (c *Change) ReportBranch(s *Session, in BranchReport) error {
	err := fault.First(requireHolder(s, in.RunnerID), text.CheckName("branch", in.Branch), text.CheckName("base", in.Base), text.CheckName("head", in.Head),
		fault.Range("ahead", in.Ahead, 0, math.MaxInt32), fault.Range("behind", in.Behind, 0, math.MaxInt32))
	if err != nil {
		return err
	}
	state := in.BranchState
	state.Conflicts = nil
	for _, path := range in.Conflicts[:min(len(in.Conflicts), maxConflicts)] {
		state.Conflicts = append(state.Conflicts, text.SanitizeLine(path))
	}
	if !s.Worktree && s.HasUnlandedWork && !c.isRunning(s) { // Its branch has only the work that was last pushed.
		state.IsPushed, state.IsMerged = false, false
	}
	if !reflect.DeepEqual(s.BranchState, &state) {
		s.BranchState = &state
		c.emitForSession(s, BranchUpdated, Facts{})
	}
	c.keepBaseOfUnattendedTask(s, in.StartedFrom)
	if in.HasNewWork {
		s.Review, s.HasUnlandedWork, s.HasUncheckedWork = ReviewOpen, true, true
		s.outdateSecondOpinion()
		return nil
	}
	if state.IsMerged && !c.isRunning(s) {
		s.HasUnlandedWork = false
		c.closeReview(s, ReviewLanded)
	}
	return nil
}

func requireHolder(s *Session, runnerID id.ID) error {
	if s.RunnerID == "" || s.RunnerID != runnerID {
		return fault.New(fault.CodeConflict, "runnerId", "does not hold this session; stop reporting on it")
	}
	return nil
}
