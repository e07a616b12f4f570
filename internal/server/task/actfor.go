package task

import (
	"context"
	"slices"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
)

// This file is for an agent that calls back by itself, and that may work under a runner without knowing it.

// ActFor returns one of the calling bot's executions, and a context that has the rights of its secret.
// An execution's secret may leave the id out.
//
// So a bot's token acts for an execution even while a runner holds its lease. That is for an agent
// whose calls carry one fixed token, such as OpenClaw, and that can tell its runs apart only by naming them.
func (s *Service) ActFor(ctx context.Context, executionID id.ID) (context.Context, *Execution, error) {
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
	run := found[executionID]
	switch {
	case err != nil:
		return nil, nil, err
	case run == nil:
		return nil, nil, fault.NotFound("executionId", id.Execution, executionID)
	case run.claimed(): // otherwise it has no secret yet, and the bot's first report is its claim
		caller.ExecutionID, caller.TaskID, caller.SessionID = run.ID, run.TaskID, run.SessionID
	}
	return auth.With(ctx, caller), run, nil
}

// Driven reports whether a runner is at work on the execution, and so hands its agent the messages and ends it.
func (e *Execution) Driven() bool { return e.RunnerID != "" && e.claimed() && !e.finished() }

// Underway returns the calling bot's executions that are claimed and unfinished, oldest first.
func (s *Service) Underway(ctx context.Context) ([]*Execution, error) {
	q, err := s.visible(ctx, executionsOf)
	if err != nil {
		return nil, err
	}
	return db.All[Execution](ctx, q.Where("started_at IS NOT NULL AND completed_at IS NULL").Order("position"))
}

// TakeUp is ActFor for an agent that begins work: it claims the execution if nobody has. A bot's token
// that names none claims the oldest that waits, and gets no execution if there is none.
func (s *Service) TakeUp(ctx context.Context, executionID id.ID, idempotencyKey string) (context.Context, *Execution, error) {
	caller, err := auth.Bot(ctx)
	if err != nil {
		return nil, nil, err
	}
	if executionID != "" || caller.ExecutionID != "" {
		narrowed, run, err := s.ActFor(ctx, executionID)
		if err != nil || !run.claimable() {
			return narrowed, run, err
		}
		if _, err := s.report(ctx, run.ID, func(*change) error { return nil }); err != nil {
			return nil, nil, err
		}
		return s.ActFor(ctx, run.ID)
	}
	underway, err := s.Underway(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, run := range underway {
		// A runner's agent that forgot the id must not take the runner's next work, which nobody would then do.
		if run.Driven() {
			return nil, nil, fault.Invalid("executionId", "is needed while a runner hands out this bot's work; pass the id that came with your prompt")
		}
	}
	claim, err := s.Claim(ctx, ClaimRequest{IdempotencyKey: idempotencyKey})
	if err != nil || claim.Execution == nil {
		return ctx, nil, err
	}
	return s.ActFor(ctx, claim.Execution.ID)
}

// AskOnce is Ask for an agent that may repeat a question under a new key: while it is pending, it is the same question.
func (s *Service) AskOnce(ctx context.Context, in Question) (q *Intervention, err error) {
	key := in.IdempotencyKey
	in.Kind, in.IdempotencyKey = "QUESTION", ""
	_, err = s.report(ctx, in.ExecutionID, func(c *change) error {
		q, err = addOnce[Intervention](ctx, c, "ask", key, func() (id.ID, error) { return c.ask(ctx, in) })
		if err != nil {
			return err
		}
		var again Intervention
		if err := again.offer(in.Actions, nil); err != nil {
			return err
		}
		if !slices.Equal(q.Actions, again.Actions) {
			return errOtherQuestion("idempotencyKey")
		}
		return q.Asks("idempotencyKey", in.Prompt)
	})
	return q, err
}

// Asks refuses a field that names this question beside the words of another, whose answer this one's would pass for.
func (q *Intervention) Asks(field, prompt string) error {
	if q.Prompt != text.SanitizeBody(prompt) {
		return errOtherQuestion(field)
	}
	return nil
}

func errOtherQuestion(field string) error {
	return fault.Invalid(field, "belongs to another question; leave it out to ask a new one")
}

// Conclude is Finish as the agent says it, and returns the execution as it then is.
//
// It leaves a success to the runner, if there is one: the agent is still running, and the next prompt must not
// start before its last checkpoint. A failure ends the execution at once, as a stop does, since the runner
// would take the agent's quiet end for a success. The runner's last checkpoint and usage still count.
func (s *Service) Conclude(ctx context.Context, in Result) (*Execution, error) {
	ctx, run, err := s.ActFor(ctx, in.ExecutionID)
	if err != nil {
		return nil, err
	}
	if in.ExecutionID = run.ID; run.Driven() && Status(in.Outcome) == Completed {
		return run, nil
	}
	return s.Finish(ctx, in)
}
