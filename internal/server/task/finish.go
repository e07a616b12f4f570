package task

import (
	"cmp"
	"context"
	"database/sql/driver"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/db"
)

// Failure is why an execution failed or timed out. It is stored, so a JSON name never changes.
type Failure struct {
	Code      string     `json:"code"`
	Message   string     `json:"message"`
	Retryable bool       `json:"retryable"`
	RetryAt   *time.Time `json:"retryAt,omitempty"`
	Details   text.JSON  `json:"details,omitempty"`
}

// Value implements driver.Valuer.
func (f Failure) Value() (driver.Value, error) { return db.ValueJSON(f) }

// Scan implements sql.Scanner.
func (f *Failure) Scan(src any) error { return db.ScanJSON(src, f) }

// isRepositoryState reports whether the agent did its work, but left git in a state that the runner will not commit or build on.
func (f *Failure) isRepositoryState() bool { return f != nil && f.Code == "REPOSITORY_STATE" }

func (f *Failure) equal(other *Failure) bool {
	if f == nil || other == nil {
		return f == other
	}
	a, b := *f, *other
	a.RetryAt, b.RetryAt = nil, nil
	return a == b && orNever(f.RetryAt).Equal(orNever(other.RetryAt))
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

// Finish ends an execution as its bot says. Repeating the same finish succeeds.
func (s *Service) Finish(ctx context.Context, in Result) (*Execution, error) {
	return s.patiently(ctx, in.ExecutionID, func(waits bool) (*Execution, error) { return s.finish(ctx, in, waits) })
}

func (s *Service) finish(ctx context.Context, in Result, waits bool) (*Execution, error) {
	return s.reportLocking(ctx, in.ExecutionID, in.Error.spentQuota(), func(c *change) error {
		status, summary := Status(in.Outcome), text.SanitizeBody(in.Summary)
		failure, err := in.failure()
		if err != nil {
			return err
		}
		if run := c.run; run.Status == status && run.Summary == summary && run.Error.equal(failure) {
			return nil
		}
		if err := c.open(); err != nil {
			return err
		}
		if waits {
			if unanswered, err := c.unansweredMessage(ctx); unanswered != "" || err != nil {
				return cmp.Or(err, errMessageUnanswered)
			}
		}
		if failure.spentQuota() {
			if err := c.holdForQuota(ctx, failure); err != nil {
				return err
			}
		}
		c.run.Summary = summary
		return c.finish(ctx, status, failure)
	})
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
	return &Failure{
		Code:      cmp.Or(text.SanitizeLine(given.Code), "AGENT_ERROR"),
		Message:   cmp.Or(text.SanitizeBody(given.Message), "the agent failed and gave no reason"),
		Retryable: given.Retryable,
		RetryAt:   given.RetryAt,
		Details:   given.Details.Bounded(),
	}, nil
}

// finish gives the execution a final status. Every execution ends here, whatever ends it.
// Afterwards c.run is the one that runs next, if any does.
func (c *change) finish(ctx context.Context, status Status, failure *Failure) error {
	if err := c.expireQuestions(ctx); err != nil {
		return err
	}
	if err := c.closeSteps(ctx, status); err != nil {
		return err
	}
	if c.run.DispatchedAt == nil {
		c.cancelJob(dispatchJob, c.run.ID)
	}
	paused := c.run.Status == Paused
	c.run.Status, c.run.Error, c.run.CompletedAt, c.run.LeaseExpiresAt = status, failure, &c.Now, nil
	willRetry, err := c.deservesRetry(ctx)
	if err != nil {
		return err
	}
	c.emit(ExecutionFinished, Facts{Status: status, Error: failure, WillRetry: willRetry})
	if willRetry {
		return c.retry(ctx, paused)
	}
	if failure != nil && !c.run.isFailedUndo() {
		c.outcome = append(c.outcome, c.runRecord(TaskFailed, Facts{Error: failure}))
	}
	return c.goOn(ctx, paused)
}

func samePointee[T comparable](a, b *T) bool {
	return a == b || a != nil && b != nil && *a == *b
}
