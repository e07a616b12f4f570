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
	offerJob          job.Kind = "offer"
	slotJob           job.Kind = "slot"
	unclaimedJob      job.Kind = "unclaimed"
	resumeBotJob      job.Kind = "resume-bot"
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
		offerJob:          s.handleOffer,
		slotJob:           s.handleSlot,
		unclaimedJob:      s.handleUnclaimed,
		resumeBotJob:      s.handleResumeBot,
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
	timeoutJob:   (*Execution).deadline,
	leaseJob:     (*Execution).leaseEnd,
	unclaimedJob: (*Execution).firstLook,
}

func (c *change) resetTimers() {
	for kind, dueAt := range timers {
		c.resetTimer(kind, c.run.ID, dueAt(&c.storedRun), dueAt(c.run))
	}
}

func (c *change) resetTimer(kind job.Kind, subject id.ID, was, due time.Time) {
	switch {
	case due.Equal(was):
	case due.IsZero():
		c.cancelJob(kind, subject)
	default:
		c.setJob(kind, subject, due)
	}
}

func (c *change) setJob(kind job.Kind, subject id.ID, dueAt time.Time) {
	c.setJobs = append(c.setJobs, job.Job{Kind: kind, Subject: subject, DueAt: dueAt})
}

func (c *change) cancelJob(kind job.Kind, subject id.ID) {
	c.cancelJobs = append(c.cancelJobs, job.Job{Kind: kind, Subject: subject})
}

// supervise runs the server's own rule on an execution, unless that is finished or gone.
func (s *Service) supervise(ctx context.Context, executionID id.ID, rule func(*change) error) error {
	_, err := s.transact(ctx, auth.Caller{}, func(c *change) error {
		if found, err := c.lockOwnerOf(ctx, executionID); !found || err != nil || c.run.finished() {
			return err
		}
		return rule(c)
	})
	return err
}

// lockOwnerOf locks an execution's task for the server, and reports whether that still exists.
func (c *change) lockOwnerOf(ctx context.Context, executionID id.ID) (found bool, err error) {
	return c.lock(ctx, c.NewSelect().Model((*Task)(nil)).Where("id = (SELECT task_id FROM executions WHERE id = ?)", executionID), executionID)
}

// superviseEach is supervise for those of a bot's unfinished executions that meet a condition, oldest first. Each has
// a transaction of its own, so that no lock is held while waiting for another.
func (s *Service) superviseEach(ctx context.Context, botID id.ID, condition string, rule func(*change) error) error {
	var unfinished []id.ID
	err := s.db.NewSelect().Model((*Execution)(nil)).Column("id").
		Where("bot_id = ? AND completed_at IS NULL", botID).Where(condition).Order("position").Scan(ctx, &unfinished)
	for _, executionID := range unfinished {
		if err := s.supervise(ctx, executionID, rule); err != nil {
			return err
		}
	}
	return err
}

// superviseTask runs the server's own rule on a task, unless that is gone.
func (s *Service) superviseTask(ctx context.Context, taskID id.ID, rule func(*change) error) error {
	_, err := s.transact(ctx, auth.Caller{}, func(c *change) error {
		if found, err := c.lock(ctx, c.NewSelect().Model((*Task)(nil)).Where("id = ?", taskID), ""); !found || err != nil {
			return err
		}
		return rule(c)
	})
	return err
}
