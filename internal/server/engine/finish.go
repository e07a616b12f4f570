package engine

import (
	"cmp"
	"errors"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
)

// Failure is why an execution failed or timed out. It is stored, so a JSON name never changes.
type Failure struct {
	Code      string     `json:"code"`
	Message   string     `json:"message"`
	Retryable bool       `json:"retryable"`
	RetryAt   *time.Time `json:"retryAt,omitempty"`
	Details   text.JSON  `json:"details,omitempty"`
}

// IsSpentQuota reports whether a failure says that the bot can do nothing until a known time.
func (f *Failure) IsSpentQuota() bool {
	return f != nil && f.Code == "RATE_LIMITED" && f.RetryAt != nil
}

// isRepositoryState reports whether the agent did its work, but left git in a state that the runner will not commit or build on.
func (f *Failure) isRepositoryState() bool { return f != nil && f.Code == "REPOSITORY_STATE" }

func (f *Failure) equal(other *Failure) bool {
	if f == nil || other == nil {
		return f == other
	}
	a, b := *f, *other
	a.RetryAt, b.RetryAt = nil, nil
	return a == b && timeOrZero(f.RetryAt).Equal(timeOrZero(other.RetryAt))
}

// Outcome is how a bot ends an execution: COMPLETED or FAILED.
type Outcome Status

// Result is the end of an agent's work.
type Result struct {
	ExecutionID id.ID
	Outcome     Outcome
	Summary     string
	Error       *Failure
}

// failure returns the result's error as it is stored, which is nil for a completed one.
func (r Result) failure() (f *Failure, err error) {
	if Status(r.Outcome) == Completed {
		if r.Error != nil {
			err = fault.Invalid("error", "goes with the outcome FAILED; leave it out of a completed execution")
		}
		return f, err
	}
	given := *cmp.Or(r.Error, &Failure{})
	if given.IsFromChecks() {
		return nil, fault.Invalid("error.code", "is the server's own; report the checks with reportChecks, and finish as COMPLETED")
	}
	return &Failure{
		Code:      cmp.Or(text.SanitizeLine(given.Code), "AGENT_ERROR"),
		Message:   cmp.Or(text.SanitizeBody(given.Message), "the agent failed and gave no reason"),
		Retryable: given.Retryable,
		RetryAt:   given.RetryAt,
		Details:   given.Details.Bounded(),
	}, nil
}

// ErrMessageUnanswered refuses a webhook bot's finish that came before its answer to a message was recorded. Try again shortly.
var ErrMessageUnanswered = errors.New("the bot has not answered a message")

// Finish ends an execution as its bot says, unless its checks say that it failed. Repeating the same finish succeeds. With awaitAnswer it may return ErrMessageUnanswered.
// If the result is a spent quota, the bot must be locked.
func (c *Change) Finish(e *Execution, in Result, awaitAnswer bool) error {
	status, summary := Status(in.Outcome), text.SanitizeBody(in.Summary)
	if e.CheckStage != "" {
		summary = cmp.Or(summary, e.Summary) // which came with the checks
	}
	failure, err := in.failure()
	isRepeat := e.Summary == summary && (e.Status == status && e.Error.equal(failure) || status == Completed && e.Error.IsFromChecks())
	if err != nil || isRepeat {
		return err
	}
	if err := e.RequireUnfinished(); err != nil {
		return err
	}
	if awaitAnswer && c.unansweredMessage(e) != "" {
		return ErrMessageUnanswered
	}
	if failure.IsSpentQuota() {
		c.holdForQuota(e, failure)
	}
	e.Summary = summary
	c.noteUnknownCost(e)
	if status == Completed {
		if failure = c.judge(e); failure != nil {
			status = Failed
		}
	}
	return c.finish(e, status, failure)
}

// finish gives an execution its final status, and starts what follows. Every execution ends here, whatever ends it.
func (c *Change) finish(e *Execution, status Status, failure *Failure) error {
	for _, q := range c.pendingQuestions(e) {
		c.closeQuestion(e, q, QuestionExpired, nil) // only a question's own deadline applies its default action
	}
	if err := c.closeSteps(e, status); err != nil {
		return err
	}
	c.closeChecks(e, status)
	c.settleChildren(e, status)
	if e.DispatchedAt == nil {
		c.cancelJob(DispatchJob, e.ID)
	}
	wasPaused := e.Status == Paused
	e.Status, e.Error, e.CompletedAt, e.LeaseExpiresAt = status, failure, new(c.Now), nil
	e.Awaited = nil
	c.Session(e.SessionID).noteEnd(e)
	willRetry := c.shouldRetry(e)
	c.emit(e, ExecutionFinished, Facts{Status: status, Error: failure, WillRetry: willRetry})
	if willRetry {
		return c.retry(e, wasPaused)
	}
	continueWork := c.continuePrompt
	if e.kind() == reviewKind {
		continueWork = c.continueReview
	} else if e.kind().isLanding {
		continueWork = c.continueLanding
	}
	if started, err := continueWork(e, wasPaused); started || err != nil {
		return err
	}
	if failure != nil && !e.failedHarmlessly() {
		c.lateEvents = append(c.lateEvents, c.executionEvent(e, TaskFailed, Facts{Error: failure}))
	}
	s := c.Session(e.SessionID)
	c.settleQueue(s, e, wasPaused)
	err := c.startNext(s, wasPaused)
	if e.isCompletedRollback() && c.unfinished() == nil { // The task ends on a prompt that was taken back.
		c.lateEvents = append(c.lateEvents, c.executionEvent(e, TaskFailed, Facts{Error: c.rollbackFailure(e)}))
	}
	return err
}
