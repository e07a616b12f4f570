package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/errand/errand/internal/client"
)

var errQuestionOpen = errors.New("the execution's question is still open")

// awaitAnswers returns once none of the questions that the agent left is open. Completing would expire it, and the work
// would pass for approved. A lapsed lease expires it too, so the claim notes what a retry must ask again.
func (e *execution) awaitAnswers(ctx context.Context, at *attempt) error {
	for _, id := range e.Awaited {
		if err := e.askAgain(ctx, at, id); err != nil {
			return err
		}
	}
	for {
		changed := e.changed.next()
		questions, err := at.api.Questions(ctx, nil)
		if err != nil {
			return err
		}
		var open []string
		for _, q := range questions {
			if q.Execution.Id == at.ExecutionID && q.Kind != client.InterventionKindBudget {
				open = append(open, q.Id)
			}
		}
		if len(open) == 0 {
			return nil
		}
		if !slices.Equal(open, e.Awaited) {
			e.recorder.note(func() { e.Awaited = open })
		}
		if await(e.life.work, changed, announceInterval); e.life.work.Err() != nil {
			return errQuestionOpen
		}
	}
}

// askAgain repeats a question under a retry, if an earlier attempt ended before it was settled.
func (e *execution) askAgain(ctx context.Context, at *attempt, id string) error {
	reply, err := client.GetQuestion(ctx, e.bot, id)
	if err != nil {
		return err
	}
	q := reply.Node
	if q == nil || q.Response != nil || q.Execution.Id == at.ExecutionID {
		return nil
	}
	input := client.RequestInterventionInput{
		ExecutionId: at.ExecutionID, Kind: q.Kind, Prompt: q.Prompt, Details: q.Details,
		ExpiresAt: q.ExpiresAt, DefaultAction: q.DefaultAction, IdempotencyKey: "again-" + id,
	}
	for _, a := range q.Actions {
		input.Actions = append(input.Actions, client.InterventionActionInput(a))
	}
	if _, err = client.AskQuestion(ctx, at.api, input); refused(err) && q.ExpiresAt != nil {
		return nil // Its own time has run out.
	}
	return err
}
