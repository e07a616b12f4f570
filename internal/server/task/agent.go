package task

import (
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task/store"
)

// This file is for an agent that calls the API itself, through MCP, and that may be working under a runner without knowing it.

// ActFor returns one of the calling bot's executions, and a context that has the rights of its secret.
// An execution's secret may leave the id out.
//
// So a bot's token acts for an execution even while a runner holds its lease. That is for an agent
// whose calls carry one fixed token, such as OpenClaw, and that can tell its runs apart only by naming them.
func (s *Service) ActFor(ctx context.Context, executionID id.ID) (context.Context, *engine.Execution, error) {
	caller, err := auth.Bot(ctx)
	if err != nil {
		return nil, nil, err
	}
	if executionID == "" {
		if executionID = caller.ExecutionID; executionID == "" {
			return nil, nil, fault.Invalid("executionId", "is needed with a bot's token; pass the id of the execution that you work on")
		}
	}
	found, err := s.Executions(ctx, []id.ID{executionID})
	e := found[executionID]
	switch {
	case err != nil:
		return nil, nil, err
	case e == nil:
		return nil, nil, fault.NotFound("executionId", id.Execution, executionID)
	case e.Claimed(): // otherwise it has no secret yet, and the bot's first report is its claim
		caller.ExecutionID, caller.TaskID, caller.SessionID = e.ID, e.TaskID, e.SessionID
	}
	return auth.With(ctx, caller), e, nil
}

// BeginWork is ActFor for an agent that begins work: it claims the execution if nobody has. A bot's token
// that names none claims the oldest that waits, and gets no execution if there is none.
func (s *Service) BeginWork(ctx context.Context, executionID id.ID, idempotencyKey string) (context.Context, *engine.Execution, error) {
	caller, err := auth.Bot(ctx)
	if err != nil {
		return nil, nil, err
	}
	if executionID != "" || caller.ExecutionID != "" {
		narrowed, e, err := s.ActFor(ctx, executionID)
		if err != nil || !e.Claimable() {
			return narrowed, e, err
		}
		if _, err := s.reportOn(ctx, e.ID, store.ForClaim, func(*engine.Change, *engine.Execution) error { return nil }); err != nil {
			return nil, nil, err
		}
		return s.ActFor(ctx, e.ID)
	}
	underway, err := s.Underway(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range underway {
		// A runner's agent that forgot the id must not take the runner's next work, which nobody would then do.
		if e.HasActiveRunner() {
			return nil, nil, fault.Invalid("executionId", "is needed while a runner hands out this bot's work; pass the id that came with your prompt")
		}
	}
	claim, err := s.Claim(ctx, engine.ClaimRequest{IdempotencyKey: idempotencyKey})
	if err != nil || claim.Execution == nil {
		return ctx, nil, err
	}
	return s.ActFor(ctx, claim.Execution.ID)
}

// FinishAsAgent is Finish as the agent says it, and returns the execution as it then is.
//
// It leaves a success to the runner, if there is one: the agent is still running, and the next prompt must not
// start before its last checkpoint. A failure ends the execution at once, as a stop does, since the runner
// would take the agent's quiet end for a success. The runner's last checkpoint and usage still count.
func (s *Service) FinishAsAgent(ctx context.Context, in engine.Result) (*engine.Execution, error) {
	ctx, e, err := s.ActFor(ctx, in.ExecutionID)
	if err != nil {
		return nil, err
	}
	if in.ExecutionID = e.ID; e.HasActiveRunner() && engine.Status(in.Outcome) == engine.Completed {
		return e, nil
	}
	return s.Finish(ctx, in)
}
