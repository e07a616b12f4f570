package runner

import (
	"context"
	"slices"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/text"
)

func (h *host) Attempt() string { return h.current.Load().ExecutionID }

func (h *host) NextSettled(ctx context.Context, told []string) (*agent.Settled, error) {
	for ctx.Err() == nil {
		changed, at := h.changed.next(), h.current.Load()
		var questions []client.Question
		err := h.insist(ctx, func() (err error) {
			questions, err = h.readAsked(ctx, at.ExecutionID)
			return err
		})
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(questions, func(q client.Question) bool { return !isOpen(q) && !slices.Contains(told, q.Id) })
		switch {
		// The end of an attempt expires its questions. Only an agent that goes on under a retry should hear of that.
		case i >= 0 && h.hasEnded(ctx, at):
			select {
			case <-at.settled:
				if h.current.Load() == at {
					return nil, errEnded
				}
			case <-ctx.Done():
			}
		case i >= 0:
			return settledOf(questions[i]), nil
		case !slices.ContainsFunc(questions, isOpen):
			return nil, nil
		default:
			await(ctx, changed, announceInterval)
		}
	}
	return nil, ctx.Err()
}

func (h *host) hasEnded(ctx context.Context, at *attempt) bool {
	_, err := client.RenewLease(ctx, at.api, at.ExecutionID)
	return client.Over(err)
}

func isOpen(q client.Question) bool { return q.Status == client.InterventionStatusPending }

func settledOf(q client.Question) *agent.Settled {
	settled := &agent.Settled{ID: q.Id, Prompt: q.Prompt, Expired: q.Status != client.InterventionStatusResolved}
	if q.Response != nil {
		settled.Answer = &agent.Answer{Action: text.Of(q.Response.Action), Message: text.Of(q.Response.Message)}
	}
	return settled
}

// readAsked returns the agent's questions under an attempt and those before it, oldest first.
func (h *host) readAsked(ctx context.Context, id string) (questions []client.Question, err error) {
	for after := (*string)(nil); ; {
		reply, err := client.ListAsked(ctx, h.bot, id, after)
		if err != nil || reply.Execution == nil {
			return questions, err
		}
		page := reply.Execution.Interventions
		for _, q := range page.Nodes {
			if q.Kind != client.InterventionKindBudget {
				questions = append(questions, q)
			}
		}
		if after = page.PageInfo.EndCursor; page.PageInfo.HasNextPage {
			continue
		}
		if reply.Execution.RetryOf == nil {
			return questions, nil
		}
		earlier, err := h.readAsked(ctx, reply.Execution.RetryOf.Id)
		return append(earlier, questions...), err
	}
}
