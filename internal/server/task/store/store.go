// Package store connects the engine to PostgreSQL. It locks a task and loads its state in
// one round trip, and commits a rule's effects in another.
//
// A task's lock covers its sessions and all that they hold. Locks are taken in one order: bot, a conversation's
// external id, a session that has no task yet, task, the workspace's dependencies or its permission rules. Two may follow a task's lock:
// pinning a bot, which waits only for archiving, and an external id that the task's session does not
// have yet, whose holder has no reason to wait for this task.
//
// An idempotency key's lock comes before the task that its operation creates. A claim may lock several tasks in turn,
// while it holds the bot's lock, so no two claims do that to one bot's tasks at once.
package store

import (
	"context"
	"math/rand/v2"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/diffstore"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/job"
)

// Store is where effects are written.
type Store struct {
	DB     *db.DB
	Events *eventlog.Log
	Jobs   *job.Outbox
	Diffs  *diffstore.Store
	Audit  audit.Log
}

// Tx is one transaction on one task, or on a session that has no task yet.
type Tx struct {
	*db.Tx
	store *Store
	// caller is zero when the server acts. It may then lock anything.
	caller auth.Caller
	state  engine.State
	// lockedWorkspaceID is that of the locked task, if there is one.
	lockedWorkspaceID id.ID
}

// Rule is what a use case asks of the engine. It may run several times, so it must not have effects of its own.
type Rule func(*engine.Change) error

// Transact runs f in a transaction for a caller, and commits unless f fails.
func (s *Store) Transact(ctx context.Context, caller auth.Caller, f func(*Tx) error) error {
	return s.DB.Transact(ctx, func(tx *db.Tx) error { return f(&Tx{Tx: tx, store: s, caller: caller}) })
}

// Apply runs a rule and writes its effects. The loaded state is then out of date, so a transaction applies only one rule that changes anything.
func (tx *Tx) Apply(ctx context.Context, rule Rule) error {
	effects, err := tx.Evaluate(ctx, rule)
	if err != nil {
		return err
	}
	return tx.Write(ctx, effects)
}

// Evaluate runs a rule and returns its effects without writing them. Whatever the rule
// reads that is not loaded yet costs a round trip, after which the rule starts again.
func (tx *Tx) Evaluate(ctx context.Context, rule Rule) (*engine.Effects, error) {
	env := engine.Env{
		Now: tx.Now,
		Actor: engine.Actor{
			WorkspaceID: tx.caller.WorkspaceID, ID: tx.caller.ActorID, ExecutionID: tx.caller.ExecutionID,
			IsAdmin: tx.caller.Has(auth.Admin), Scope: tx.caller.Scope,
		},
		NewID:  id.New,
		Jitter: rand.Float64(), //nolint:gosec // jitter is no secret
	}
	return engine.Evaluate(&tx.state, env, rule, func(missing []engine.Key) error { return tx.Load(ctx, missing...) })
}
