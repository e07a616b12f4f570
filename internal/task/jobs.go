package task

import (
	"context"
	"maps"
	"time"

	"github.com/errand/errand/internal/auth"
	"github.com/errand/errand/internal/id"
	"github.com/errand/errand/internal/job"
)

// The kinds of job. They are stored, so a name never changes.
const (
	dispatchJob       job.Kind = "dispatch"
	timeoutJob        job.Kind = "timeout"
	leaseJob          job.Kind = "lease"
	expireQuestionJob job.Kind = "expire-question"
	stopBotJob        job.Kind = "stop-bot"
	discardBlobJob    job.Kind = "discard-blob"
)

// Handlers returns the handler of each kind of job that the engine sets.
func (s *Service) Handlers() map[job.Kind]job.Handler {
	handlers := map[job.Kind]job.Handler{
		dispatchJob:       s.handleDispatch,
		timeoutJob:        s.handleTimeout,
		leaseJob:          s.handleLease,
		expireQuestionJob: s.handleQuestionExpiry,
		stopBotJob:        s.handleStopBot,
		discardBlobJob:    s.handleDiscardBlob,
	}
	maps.Copy(handlers, s.Diffs.Handlers())
	return handlers
}

// timers gives the due time that each of an execution's timers has in a state, or zero for none.
// A rule never sets one: it changes the state, and resetTimers keeps the jobs in step.
var timers = map[job.Kind]func(*Execution) time.Time{
	timeoutJob: (*Execution).deadline,
	leaseJob:   (*Execution).leaseEnd,
}

func (c *change) resetTimers() {
	for kind, dueAt := range timers {
		switch due := dueAt(c.run); {
		case due.Equal(dueAt(&c.storedRun)):
		case due.IsZero():
			c.cancelJob(kind, c.run.ID)
		default:
			c.setJob(kind, c.run.ID, due)
		}
	}
}

func (c *change) setJob(kind job.Kind, subject id.ID, dueAt time.Time) {
	c.setJobs = append(c.setJobs, job.Job{Kind: kind, Subject: subject, DueAt: dueAt})
}

func (c *change) cancelJob(kind job.Kind, subject id.ID) {
	c.cancelJobs = append(c.cancelJobs, job.Job{Kind: kind, Subject: subject})
}

func (c *change) passed(due time.Time) bool { return !due.IsZero() && !c.Now.Before(due) }

// supervise runs the server's own rule on an execution, unless that is finished or gone.
func (s *Service) supervise(ctx context.Context, executionID id.ID, rule func(*change) error) error {
	_, err := s.transact(ctx, auth.Caller{}, func(c *change) error {
		owner := c.NewSelect().Model((*Task)(nil)).Where("id = (SELECT task_id FROM executions WHERE id = ?)", executionID)
		if found, err := c.lock(ctx, owner, executionID); !found || err != nil || c.run.finished() {
			return err
		}
		return rule(c)
	})
	return err
}

func (s *Service) handleDispatch(ctx context.Context, executionID id.ID) error {
	return s.supervise(ctx, executionID, func(c *change) error {
		c.dispatch()
		return nil
	})
}
