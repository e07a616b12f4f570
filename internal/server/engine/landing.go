package engine

import (
	"cmp"
	"fmt"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
)

// A landing is an execution, so it is recorded before its runner acts. If a merge has conflicts or fails its checks, a fix
// follows, and then another landing. Each of those has the first landing as its CheckedID.

// LandMode is how a session's work lands.
type LandMode string

// The modes.
const (
	LandByMerge       LandMode = "MERGE"
	LandByPush        LandMode = "PUSH"
	LandByPullRequest LandMode = "PR"
)

// LandingCause is what started a landing.
type LandingCause string

// The causes.
const (
	LandedByPerson    LandingCause = "PERSON"
	LandedByTask      LandingCause = "TASK"
	LandedForFeedback LandingCause = "FEEDBACK"
)

// Landing is what a landing does. It is stored, so a JSON name never changes.
type Landing struct {
	Mode   LandMode     `json:"mode"`
	Squash bool         `json:"squash,omitempty"`
	Cause  LandingCause `json:"cause"`
	// Fixes counts the fixes since the first try.
	Fixes int `json:"fixes,omitempty"`
	// ReplacedBase is the base that the session gets back if the one that this landing named does not exist.
	ReplacedBase *ReplacedBase `json:"replacedBase,omitempty"`
}

// ReplacedBase is a session's Base and BaseSessionID before a landing changed them.
type ReplacedBase struct {
	Name      string `json:"name"`
	SessionID id.ID  `json:"sessionId"`
}

// The failures of a landing that the engine acts on.
const (
	codeBaseNotFound        = "BASE_NOT_FOUND"
	codeLandingConflict     = "LANDING_CONFLICT"
	codeLandingChecksFailed = "LANDING_CHECKS_FAILED"
)

// IsFixableLanding reports whether a landing failed in a way that goes to the agent, while the task has fix attempts left.
func (f *Failure) IsFixableLanding() bool {
	return f != nil && (f.Code == codeLandingConflict || f.Code == codeLandingChecksFailed)
}

// LandRequest is a person's request to land a session's work.
type LandRequest struct {
	SessionID id.ID
	Mode      LandMode
	Squash    bool
	// Base, unless it is empty, becomes the session's.
	Base           string
	IdempotencyKey string
}

// Land has a session's runner merge its work, push it, or open a pull request.
func (c *Change) Land(s *Session, in LandRequest) (*Execution, error) {
	executionID, err := c.once(c.sessionKey(s, "land", in.IdempotencyKey), func() (id.ID, error) {
		if err := fault.First(checkSquash(in.Mode, in.Squash), checkBranchBase(in.Base), c.requireIdle(s), c.requireLandable(s, in.Mode, in.Base)); err != nil {
			return "", err
		}
		landing := &Landing{Mode: in.Mode, Squash: in.Squash, Cause: LandedByPerson}
		if in.Base != "" {
			landing.ReplacedBase = &ReplacedBase{Name: s.Base, SessionID: s.BaseSessionID}
			s.Base, s.BaseSessionID = in.Base, ""
		}
		if len(c.queue(s)) == 0 && s.HoldReason != HeldByBudget {
			s.HoldReason = "" // It holds nothing back, and would keep a pull request's feedback from running.
		}
		if s.Review != "" && (s.BranchState == nil || !s.BranchState.IsMerged) {
			s.Review = ReviewOpen // Work that was only pushed, accepted or discarded must show in the inbox if this fails.
		}
		e := &Execution{Trigger: TriggerLand, Landing: landing}
		err := c.startExecution(s, e, e.Landing.describe())
		return e.ID, err
	})
	if err != nil {
		return nil, err
	}
	return c.Execution(executionID), nil
}

func checkSquash(mode LandMode, squash bool) error {
	if squash && mode != LandByMerge {
		return fault.Invalid("squash", "goes only with a merge; leave it out")
	}
	return nil
}

func (c *Change) requireLandable(s *Session, mode LandMode, namedBase string) error {
	switch {
	case s.RunnerID == "":
		return fault.Conflict("no runner holds this session's files, so there is nothing to land; download its patch, and use git apply")
	case mode == LandByMerge && !s.Worktree:
		return fault.Conflict("this session works in the project's own folder, so its changes are there already; commit them and accept it, or push them or open a pull request")
	case mode == LandByMerge && s.PullRequest.isOpen() && namedBase == "":
		return fault.Conflict("this session's pull request #%d is open; merge it there, or name a base to merge past it", s.PullRequest.Number)
	case c.queue(s).failed() != nil:
		return fault.Conflict("a prompt of this session did not complete or pass its checks, and its changes would land too; retry or skip it first")
	case s.DiffLacksChildren && c.Actor.ID.Kind() == id.User:
		return fault.Conflict("this session's diff does not show its child tasks' changes yet, and they would land too; send it a prompt first")
	}
	return nil
}

// describe stands in for a prompt.
func (l *Landing) describe() string {
	switch {
	case l.Cause == LandedForFeedback:
		return "Push to the pull request"
	case l.Mode == LandByPullRequest:
		return "Open or update a pull request"
	case l.Mode == LandByPush:
		return "Push the branch"
	case l.Squash:
		return "Merge into the base, as one commit"
	}
	return "Merge into the base"
}

// landIfDue lands a session whose queue is done, if its task asks for that or its pull request waits for a push. A review comes first, if it needs one.
func (c *Change) landIfDue(s *Session) error {
	if !s.IsLandingDue && !s.HasFeedbackToPush || len(c.queue(s)) > 0 {
		return nil
	}
	last := c.Execution(s.CurrentExecutionID)
	// After a skip or an undo, no check has passed on the files as they are.
	isDone := last.Status == Completed && (last.kind().isChecked && !last.IsLanding() || last.kind() == reviewKind) && (s.HoldReason == "" || s.HoldReason == HeldByBudget)
	if c.needsSecondOpinion(s) && s.IsLandingDue && isDone && c.isBotActive(s.BotID) {
		if c.unfinished() != nil {
			s.HoldReason = HeldByBusyTask
			return nil
		}
		return c.startReview(s, last)
	}
	landing := c.automaticLanding(s)
	if landing == nil {
		return nil
	}
	switch {
	case !s.IsLandingDue || !isDone || c.requireLandable(s, landing.Mode, "") != nil || !c.isBotActive(s.BotID):
		s.HasFeedbackToPush = false // Its round ends without a push.
	case (s.HasUncheckedWork || last.Result() == ResultAlreadyFailing) && landing.Mode != LandByMerge: // A merge runs the checks itself.
		s.IsLandingDue, s.HasFeedbackToPush = false, false
		c.addMessage(last, TextMessage, "The work is not pushed, because its checks have not passed on it. To push it anyway, land it yourself.", "").AuthorID = ""
	case landing.Cause == LandedForFeedback && s.PullRequest.HasUnpushedPrompts && c.task.Land != LandByPullRequest && c.task.Land != LandByPush:
		s.IsLandingDue, s.HasFeedbackToPush = false, false
		c.addMessage(last, TextMessage, "The work is not pushed, because the branch also has changes from a prompt that nobody asked to push. To push it all, land it yourself.", "").AuthorID = ""
	case c.unfinished() != nil:
		s.HoldReason = HeldByBusyTask
	default:
		return c.startExecution(s, &Execution{Trigger: TriggerLand, Landing: landing}, landing.describe())
	}
	return nil
}

// cancelUnwantedLanding stops a landing that the task no longer asks for.
func (c *Change) cancelUnwantedLanding() error {
	if e := c.unfinished(); e != nil && e.IsLanding() && e.Landing.Cause == LandedByTask && e.Landing.Mode != c.task.Land {
		return c.finish(e, Stopped, nil)
	}
	return nil
}

// automaticLanding returns how a session lands without a person's asking again, or nil.
func (c *Change) automaticLanding(s *Session) *Landing {
	switch {
	case s.HasFeedbackToPush:
		return &Landing{Mode: LandByPullRequest, Cause: LandedForFeedback}
	case c.task.Land == "":
		return nil
	case c.task.ParentID != "" && c.task.Base == string(c.task.ParentID) && !c.isAwaitedByParent():
		return nil // The parent may have been reviewed, or have landed.
	}
	return &Landing{Mode: c.task.Land, Squash: c.task.Squash, Cause: LandedByTask, Fixes: cmp.Or(s.SecondOpinion, &SecondOpinion{}).LandingFixes}
}

// continueLanding starts the fix or the next try that follows an execution which has just ended, and reports whether there is one.
func (c *Change) continueLanding(ended *Execution, wasPaused bool) (started bool, err error) {
	s, landing := c.Session(ended.SessionID), *ended.Landing
	next, prompt := &Execution{Trigger: TriggerLand, CheckedID: ended.promptExecutionID(), Landing: &landing}, landing.describe()
	switch failure := cmp.Or(ended.Error, &Failure{}); {
	case failure.Code == codeLandingChecksFailed:
		ended.CheckVerdict = ResultChecksFailed
	case failure.Code == codeBaseNotFound && landing.ReplacedBase != nil:
		s.Base, s.BaseSessionID = landing.ReplacedBase.Name, landing.ReplacedBase.SessionID
	}
	switch {
	case ended.IsLanding() && ended.Status == Completed:
		c.noteLanded(s, landing)
		return false, nil
	case !c.isBotActive(ended.BotID):
		return false, nil
	case !ended.IsLanding() && ended.ranToEnd():
		// A person who has taken the task's landing back in the meantime must not get it.
		if landing.Cause == LandedByTask && c.task.Land != landing.Mode {
			return false, nil
		}
		if landing.Cause == LandedByTask && s.SecondOpinion != nil && c.needsSecondOpinion(s) { // The reviewer has not seen the fix.
			s.SecondOpinion.LandingFixes = landing.Fixes
			return false, nil
		}
	case ended.IsLanding() && ended.Error.IsFixableLanding() && landing.Fixes < c.task.FixAttempts:
		landing.Fixes++
		next.Trigger, next.FixAttempt, next.MergesBase = TriggerFix, landing.Fixes, true
		prompt = c.landingFixPrompt(s, ended, landing.Fixes)
	default:
		return false, nil
	}
	if err := c.startExecution(s, next, prompt); err != nil {
		return false, err
	}
	return true, c.handOver(ended, next, wasPaused)
}

func (c *Change) noteLanded(s *Session, landing Landing) {
	pr := s.PullRequest
	if landing.Cause == LandedForFeedback && !pr.isOpen() {
		return // Its runner found the pull request merged or closed, and pushed nothing.
	}
	s.HasUnlandedWork = false
	if pr != nil && landing.Mode != LandByMerge {
		pr.HasUnpushedPrompts = false
	}
	switch {
	case landing.Mode == LandByMerge || !pr.isOpen():
		c.closeReview(s, ReviewLanded)
	case landing.Mode == LandByPullRequest && landing.Cause == LandedByPerson:
		c.resumeFollowing(s)
	}
}

// landingFixPrompt is built as fixPrompt is.
func (c *Change) landingFixPrompt(s *Session, ended *Execution, attempt int) string {
	problem, request := "the work fails its checks once it is combined with its base",
		"Errand has merged the base into this branch. Find the cause and fix it. Keep what both sides meant to do, and do not delete or weaken tests to make them pass."
	if ended.Error.Code == codeLandingConflict {
		problem, request = "the work conflicts with its base", resolveConflictsRequest
	}
	return fmt.Sprintf("Fix (attempt %d of %d): %s.\n\nThis branch is the work on:\n\n%s\n\nIt could not be landed:\n\n%s\n\n%s%s",
		attempt, c.task.FixAttempts, problem, indent(cmp.Or(s.Title, c.task.Title)),
		indent(text.Prefix(ended.Error.Message, quotedPromptBytes)), request, quoteFailedChecks(c.checks(ended)))
}

const resolveConflictsRequest = "Errand has begun to merge the base into this branch. Resolve each conflict so that what both sides meant to do is kept, " +
	"and remove the conflict markers. For a conflict that has no markers, edit or delete the file, or git add it to keep it as it is. " +
	"Do not abort the merge. Errand commits it when you are done."
