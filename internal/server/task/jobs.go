package task

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/task/store"
)

// server is the caller of a job that acts for nobody.
var server auth.Caller

// Handlers returns the handler of each kind of job that the use cases and their rules set.
func (s *Service) Handlers() map[job.Kind]job.Handler {
	handlers := s.Diffs.Handlers()
	handlers[stopBotJob], handlers[resumeBotJob] = s.handleStopBot, s.handleResumeBot
	for kind, handler := range map[engine.JobKind]job.Handler{
		engine.DispatchJob:       s.handleDispatch,
		engine.OfferJob:          s.handleOffer,
		engine.OccurrenceJob:     s.handleOccurrence,
		engine.DependentsJob:     s.handleDependents,
		engine.StopChildJob:      s.handleStopChild,
		engine.UnclaimedJob:      s.handleUnclaimed,
		engine.CapResetJob:       s.handleCapReset,
		engine.CapRaisedJob:      s.handleCapRaised,
		engine.TimeoutJob:        s.handleTimeout,
		engine.LeaseJob:          s.handleLease,
		engine.ExpireQuestionJob: s.handleQuestionExpiry,
		engine.DiscardBlobJob:    s.blobs.Discard,
	} {
		handlers[job.Kind(kind)] = handler
	}
	return handlers
}

func (s *Service) handleDispatch(ctx context.Context, executionID id.ID) error {
	return s.store.Transact(ctx, server, func(tx *store.Tx) error {
		// This commit need not wait for the disk. A crash that undoes it brings its job back too, and
		// whatever follows from it, such as a claim or its event's number, flushes it with its own commit.
		tx.Queue(db.SQL("SELECT " + db.Unflushed))
		return applyIfUnfinished(ctx, tx, executionID, store.ForDispatch, (*engine.Change).Dispatch)
	})
}

func (s *Service) handleOccurrence(ctx context.Context, taskID id.ID) error {
	return s.ifTaskExists(ctx, server, taskID, store.ForStart, (*engine.Change).RunDueOccurrence)
}

// handleDependents has each execution that waits for a task look at it again, in a job of its own.
func (s *Service) handleDependents(ctx context.Context, taskID id.ID) error {
	if err := s.ifTaskExists(ctx, server, taskID, nil, (*engine.Change).KeepStanding); err != nil {
		return err
	}
	return s.db.Transact(ctx, func(tx *db.Tx) error {
		waiting, err := db.Query[engine.Execution](ctx, tx, db.SQL(
			"SELECT id, workspace_id FROM executions WHERE awaited @> $1 ORDER BY position", db.JSON([]engine.AwaitedTask{{TaskID: taskID}})))
		jobs := make([]job.Job, len(waiting))
		for i, e := range waiting {
			jobs[i] = job.Job{Kind: job.Kind(engine.DispatchJob), Subject: e.ID, DueAt: tx.Now, WorkspaceID: e.WorkspaceID}
		}
		s.jobs.Set(tx, jobs...)
		return err
	})
}

func (s *Service) handleTimeout(ctx context.Context, executionID id.ID) error {
	return s.ifUnfinished(ctx, server, executionID, (*engine.Change).CheckTimeout)
}

func (s *Service) handleLease(ctx context.Context, executionID id.ID) error {
	return s.ifUnfinished(ctx, server, executionID, func(c *engine.Change, e *engine.Execution) error { return c.CheckLease(e, s.upSince) })
}

func (s *Service) handleUnclaimed(ctx context.Context, executionID id.ID) error {
	return s.ifUnfinished(ctx, server, executionID, func(c *engine.Change, e *engine.Execution) error { return c.CheckUnclaimed(e, s.upSince) })
}

func (s *Service) handleQuestionExpiry(ctx context.Context, questionID id.ID) error {
	var executionID id.ID
	if err := s.db.Send(ctx, db.SQL("SELECT execution_id FROM interventions WHERE id = $1", questionID).Scan(&executionID)); executionID == "" {
		return err
	}
	return s.ifUnfinished(ctx, server, executionID, func(c *engine.Change, e *engine.Execution) error {
		c.ExpireQuestion(e, questionID)
		return nil
	})
}
