package task

import (
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task/store"
)

// asMember runs a transaction for a person who may control tasks.
func (s *Service) asMember(ctx context.Context, f func(*store.Tx, auth.Caller) error) error {
	caller, err := auth.Person(ctx, auth.Member)
	if err != nil {
		return err
	}
	return s.store.Transact(ctx, caller, func(tx *store.Tx) error { return f(tx, caller) })
}

// apply is store.Tx.Apply for a rule that has a result.
func apply[T any](ctx context.Context, tx *store.Tx, result *T, rule func(*engine.Change) (T, error)) error {
	return tx.Apply(ctx, func(c *engine.Change) (err error) {
		*result, err = rule(c)
		return err
	})
}

// orNone keeps a result that was not committed from being returned beside an error.
func orNone[T any](result *T, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	return result, nil
}

// changeTask applies a member's rule to a task, and returns the task. field is the input that named it.
func (s *Service) changeTask(ctx context.Context, field string, taskID id.ID, profile store.Profile, rule store.Rule) (t *engine.Task, err error) {
	err = s.asMember(ctx, func(tx *store.Tx, _ auth.Caller) error {
		if err := lockTask(ctx, tx, field, taskID, profile); err != nil {
			return err
		}
		return apply(ctx, tx, &t, func(c *engine.Change) (*engine.Task, error) { return c.Task(), rule(c) })
	})
	return orNone(t, err)
}

// inSession applies a member's rule to a session, and returns the rule's result.
func inSession[T any](
	ctx context.Context, s *Service, field string, sessionID id.ID, rule func(*engine.Change, *engine.Session) (*T, error),
) (result *T, err error) {
	err = s.asMember(ctx, func(tx *store.Tx, _ auth.Caller) error {
		if err := lockSession(ctx, tx, field, sessionID); err != nil {
			return err
		}
		return apply(ctx, tx, &result, func(c *engine.Change) (*T, error) { return rule(c, c.Session(sessionID)) })
	})
	return orNone(result, err)
}

// changeSession is inSession for a use case that returns the session.
func (s *Service) changeSession(ctx context.Context, field string, sessionID id.ID, rule func(*engine.Change, *engine.Session) error) (*engine.Session, error) {
	return inSession(ctx, s, field, sessionID, func(c *engine.Change, session *engine.Session) (*engine.Session, error) {
		return session, rule(c, session)
	})
}

// inExecution applies a member's rule to an execution, and returns the rule's result.
func inExecution[T any](
	ctx context.Context, s *Service, field string, executionID id.ID, rule func(*engine.Change, *engine.Execution) (*T, error),
) (result *T, err error) {
	err = s.asMember(ctx, func(tx *store.Tx, _ auth.Caller) error {
		if err := lockExecution(ctx, tx, field, executionID, nil); err != nil {
			return err
		}
		return apply(ctx, tx, &result, func(c *engine.Change) (*T, error) { return rule(c, c.Execution(executionID)) })
	})
	return orNone(result, err)
}

// lockForReport takes the locks that engine.Change.BeginReport requires.
func lockForReport(ctx context.Context, tx *store.Tx, bot auth.Caller, executionID id.ID, profile store.Profile) error {
	if bot.ExecutionID == "" { // a secret comes from a claim
		tx.LockBotIfUnclaimed(executionID)
	}
	return lockExecution(ctx, tx, "executionId", executionID, profile)
}

// asReporter runs a transaction for a bot that reports on one of its executions.
func (s *Service) asReporter(ctx context.Context, executionID id.ID, profile store.Profile, f func(*store.Tx) error) error {
	caller, err := auth.Bot(ctx)
	if err != nil {
		return err
	}
	return s.store.Transact(ctx, caller, func(tx *store.Tx) error {
		if err := lockForReport(ctx, tx, caller, executionID, profile); err != nil {
			return err
		}
		return f(tx)
	})
}

// report applies a bot's rule to its own execution, and returns the rule's result.
func report[T any](
	ctx context.Context, s *Service, executionID id.ID, profile store.Profile, rule func(*engine.Change, *engine.Execution) (*T, error),
) (result *T, err error) {
	err = s.asReporter(ctx, executionID, profile, func(tx *store.Tx) error {
		return apply(ctx, tx, &result, func(c *engine.Change) (*T, error) {
			e, err := c.BeginReport(executionID)
			if err != nil {
				return nil, err
			}
			return rule(c, e)
		})
	})
	return orNone(result, err)
}

// executionRule is a rule about one execution.
type executionRule func(*engine.Change, *engine.Execution) error

// reportOn is report for a use case that returns the execution.
func (s *Service) reportOn(ctx context.Context, executionID id.ID, profile store.Profile, rule executionRule) (*engine.Execution, error) {
	return report(ctx, s, executionID, profile, func(c *engine.Change, e *engine.Execution) (*engine.Execution, error) { return e, rule(c, e) })
}

// ifUnfinished applies a job's rule to an execution, unless that has finished or been deleted. The events name the caller, which is zero for the server.
func (s *Service) ifUnfinished(ctx context.Context, caller auth.Caller, executionID id.ID, rule executionRule) error {
	return s.store.Transact(ctx, caller, func(tx *store.Tx) error { return applyIfUnfinished(ctx, tx, executionID, nil, rule) })
}

func applyIfUnfinished(ctx context.Context, tx *store.Tx, executionID id.ID, profile store.Profile, rule executionRule) error {
	if found, err := tx.LockExecution(ctx, executionID, profile); !found || err != nil {
		return err
	}
	return tx.Apply(ctx, func(c *engine.Change) error {
		if e := c.Execution(executionID); !e.Finished() {
			return rule(c, e)
		}
		return nil
	})
}

// ifTaskExists applies a job's rule to a task, unless that has been deleted.
func (s *Service) ifTaskExists(ctx context.Context, caller auth.Caller, taskID id.ID, profile store.Profile, rule store.Rule) error {
	return s.store.Transact(ctx, caller, func(tx *store.Tx) error {
		if found, err := tx.LockTask(ctx, taskID, profile); !found || err != nil {
			return err
		}
		return tx.Apply(ctx, rule)
	})
}

func lockTask(ctx context.Context, tx *store.Tx, field string, taskID id.ID, profile store.Profile) error {
	if found, err := tx.LockTask(ctx, taskID, profile); found || err != nil {
		return err
	}
	return fault.NotFound(field, id.Task, taskID)
}

func lockSession(ctx context.Context, tx *store.Tx, field string, sessionID id.ID) error {
	if found, err := tx.LockSession(ctx, sessionID); found || err != nil {
		return err
	}
	return fault.NotFound(field, id.Session, sessionID)
}

func lockExecution(ctx context.Context, tx *store.Tx, field string, executionID id.ID, profile store.Profile) error {
	if found, err := tx.LockExecution(ctx, executionID, profile); found || err != nil {
		return err
	}
	return fault.NotFound(field, id.Execution, executionID)
}

// fetchFunc is one of the query.Reader's lookups by id.
type fetchFunc[T any] func(context.Context, []id.ID) (map[id.ID]*T, error)

// find returns the record that a mutation's input names, as the caller may read it. It takes no lock.
func find[T any](ctx context.Context, fetch fetchFunc[T], field string, kind id.Kind, key id.ID) (*T, error) {
	found, err := fetch(ctx, []id.ID{key})
	if found[key] == nil && err == nil {
		err = fault.NotFound(field, kind, key)
	}
	return found[key], err
}

// findAsMember is find for a use case that needs a member. It checks the role first, so that a viewer gets the same error whether or not the record exists.
func findAsMember[T any](ctx context.Context, fetch fetchFunc[T], field string, kind id.Kind, key id.ID) (*T, error) {
	if _, err := auth.Person(ctx, auth.Member); err != nil {
		return nil, err
	}
	return find(ctx, fetch, field, kind, key)
}
