package task

import (
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task/store"
)

// Claim is an execution with the secret for reporting on it, or neither when there is no work.
type Claim struct {
	Execution *engine.Execution
	Secret    *string
	// CheckKey is for the claimant alone, which must not give it to its agent.
	CheckKey *string
}

// Claim gives the calling bot one execution, which nobody else can then take.
func (s *Service) Claim(ctx context.Context, in engine.ClaimRequest) (*Claim, error) {
	caller, err := auth.WholeBot(ctx)
	if err = fault.First(err, in.Check()); err != nil {
		return nil, err
	}
	var claimed *engine.Execution
	err = s.store.Transact(ctx, caller, func(tx *store.Tx) (err error) {
		plan, err := planClaim(ctx, tx, caller.ActorID, in)
		if err == nil && plan.Earlier != "" {
			claimed, err = claimedEarlier(ctx, tx, plan.Earlier)
		}
		switch {
		case err != nil || claimed != nil:
		case in.ExecutionID != "":
			claimed, err = claimNamed(ctx, tx, in)
		case plan.Capacity != nil:
			claimed, err = claimOldest(ctx, tx, in, plan.Capacity)
		}
		return err
	})
	if err != nil || claimed == nil {
		return &Claim{}, err
	}
	return &Claim{Execution: claimed, Secret: new(s.secretOf(claimed.ID)), CheckKey: new(s.checkKey.Sign(string(claimed.ID)))}, nil
}

func planClaim(ctx context.Context, tx *store.Tx, botID id.ID, in engine.ClaimRequest) (plan engine.ClaimPlan, err error) {
	tx.LockBot()
	parts := []engine.Key{engine.Bots.Key(botID), engine.Workloads.Key(botID), engine.BotCaps.Key(botID)}
	if in.RunnerID != "" {
		parts = append(parts, engine.Runners.Key(in.RunnerID))
	}
	if in.IdempotencyKey != "" {
		parts = append(parts, engine.KeyResults.Key(engine.ClaimKey(botID, in.IdempotencyKey)))
	}
	if err := tx.Load(ctx, parts...); err != nil {
		return plan, err
	}
	err = apply(ctx, tx, &plan, func(c *engine.Change) (engine.ClaimPlan, error) { return c.PlanClaim(in) })
	return plan, err
}

// claimedEarlier returns the execution that a repeated claim got the first time, or nil if that has been deleted.
func claimedEarlier(ctx context.Context, tx *store.Tx, executionID id.ID) (e *engine.Execution, err error) {
	if found, err := tx.LockExecution(ctx, executionID, nil); !found || err != nil {
		return nil, err
	}
	err = apply(ctx, tx, &e, func(c *engine.Change) (*engine.Execution, error) { return c.Execution(executionID), nil })
	return e, err
}

func claimNamed(ctx context.Context, tx *store.Tx, in engine.ClaimRequest) (e *engine.Execution, err error) {
	if err := lockExecution(ctx, tx, "executionId", in.ExecutionID, store.ForClaim); err != nil {
		return nil, err
	}
	err = tx.Apply(ctx, func(c *engine.Change) error {
		e = c.Execution(in.ExecutionID)
		return c.Claim(e, in)
	})
	return e, err
}

// claimOldest returns nil if nothing fits. It looks again if a person stops, pauses or deletes its candidate before that is locked.
func claimOldest(ctx context.Context, tx *store.Tx, in engine.ClaimRequest, capacity *engine.Capacity) (claimed *engine.Execution, err error) {
	for claimed == nil && err == nil {
		var candidate id.ID
		if candidate, err = tx.FindOldest(ctx, capacity); candidate == "" {
			return nil, err
		}
		err = applyIfUnfinished(ctx, tx, candidate, store.ForClaim, func(c *engine.Change, e *engine.Execution) error {
			if c.ClaimIfFree(e, in) {
				claimed = e
			}
			return nil
		})
	}
	return claimed, err
}
