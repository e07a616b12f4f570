package task

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task/store"
)

// Create adds a task, and starts it if asked to.
func (s *Service) Create(ctx context.Context, in engine.NewTask) (t *engine.Task, err error) {
	err = s.asMember(ctx, func(tx *store.Tx, caller auth.Caller) error {
		parts := []engine.Key{engine.PinnedBots.Key(in.BotID), engine.BotRunners.Key(in.BotID)}
		if in.Start {
			parts = append(parts, engine.BotInstructions.Key(in.BotID))
		}
		if key := engine.CreateKey(caller.ActorID, in.IdempotencyKey); key.Key != "" {
			if err := key.Check(); err != nil {
				return err
			}
			tx.LockKey(key)
			parts = append(parts, engine.KeyResults.Key(key))
		}
		if err := tx.Load(ctx, parts...); err != nil {
			return err
		}
		return apply(ctx, tx, &t, func(c *engine.Change) (*engine.Task, error) { return c.CreateTask(in) })
	})
	return orNone(t, err)
}

// Update lets edit change a task. edit may be called more than once.
func (s *Service) Update(ctx context.Context, taskID id.ID, edit func(*engine.Edit) error) (*engine.Task, error) {
	return s.changeTask(ctx, "id", taskID, nil, func(c *engine.Change) error { return c.UpdateTask(edit) })
}

// Delete removes a task with its sessions, instructions and files. What it spent stays in the usage report.
func (s *Service) Delete(ctx context.Context, taskID id.ID) error {
	return s.asMember(ctx, func(tx *store.Tx, _ auth.Caller) error {
		if err := lockTask(ctx, tx, "id", taskID, nil); err != nil {
			return err
		}
		return s.deleteSessions(ctx, tx, (*engine.Change).DeleteTask)
	})
}

// deleteSessions applies a rule that deletes sessions and returns their ids. It has their diffs' blobs deleted too.
func (s *Service) deleteSessions(ctx context.Context, tx *store.Tx, rule func(*engine.Change) ([]id.ID, error)) error {
	var sessionIDs []id.ID
	effects, err := tx.Evaluate(ctx, func(c *engine.Change) (err error) {
		sessionIDs, err = rule(c)
		return err
	})
	if err != nil {
		return err
	}
	if err := s.Diffs.DiscardSessions(ctx, tx.Tx, sessionIDs...); err != nil {
		return err
	}
	return tx.Write(ctx, effects)
}

// Start runs an upcoming task.
func (s *Service) Start(ctx context.Context, taskID id.ID, idempotencyKey string, arguments ...engine.Argument) (*engine.Task, error) {
	return s.changeTask(ctx, "id", taskID, store.ForStart, func(c *engine.Change) error { return c.Start(idempotencyKey, arguments...) })
}

// Restart runs a finished task again in a new session. The notices say what became of its queue and its schedule.
func (s *Service) Restart(ctx context.Context, taskID id.ID, idempotencyKey string, arguments ...engine.Argument) (t *engine.Task, notices []string, err error) {
	t, err = s.changeTask(ctx, "id", taskID, store.ForStart, func(c *engine.Change) (err error) {
		notices, err = c.Restart(idempotencyKey, arguments...)
		return err
	})
	return t, notices, err
}

// Run starts a task, or restarts it if it has run before.
func (s *Service) Run(ctx context.Context, taskID id.ID, idempotencyKey string, arguments ...engine.Argument) (*engine.Task, error) {
	return s.changeTask(ctx, "taskId", taskID, store.ForStart, func(c *engine.Change) error { return c.Run(idempotencyKey, arguments...) })
}

// Pause halts the task's agent and its timeout clock. With an executionID, it is refused unless that is the latest.
func (s *Service) Pause(ctx context.Context, taskID, executionID id.ID) (*engine.Task, error) {
	return s.changeTask(ctx, "id", taskID, nil, func(c *engine.Change) error { return c.Pause(executionID) })
}

// Resume lets a paused task continue.
func (s *Service) Resume(ctx context.Context, taskID id.ID) (*engine.Task, error) {
	return s.changeTask(ctx, "id", taskID, nil, (*engine.Change).Resume)
}

// Stop ends the task's execution and, unless told to keep the schedule, turns that off.
func (s *Service) Stop(ctx context.Context, taskID, executionID id.ID, keepSchedule bool) (*engine.Task, error) {
	return s.changeTask(ctx, "id", taskID, nil, func(c *engine.Change) error { return c.Stop(executionID, keepSchedule) })
}

// SetScheduleEnabled turns a task's schedule on or off.
func (s *Service) SetScheduleEnabled(ctx context.Context, taskID id.ID, enabled bool) (*engine.Task, error) {
	return s.changeTask(ctx, "taskId", taskID, nil, func(c *engine.Change) error { return c.SetScheduleEnabled(enabled) })
}

// AllowedActions returns what the caller may do now to a task, given its bot.
func AllowedActions(ctx context.Context, t *engine.Task, bot *engine.Bot) []engine.Action {
	if caller, err := auth.Person(ctx, auth.Member); err != nil || !t.IsIn(caller.Scope) {
		return nil
	}
	return t.AllowedActions(bot)
}
