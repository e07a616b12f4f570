package runner

import (
	"context"
	"slices"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
)

func (h *host) Attempt() string { return h.current.Load().ExecutionID }

func (h *host) NextSettled(ctx context.Context, told []string) (*agent.Settled, error) {
	for ctx.Err() == nil {
		changed, at := h.changed.next(), h.current.Load()
		var questions []asked
		err := h.insist(ctx, func() (err error) {
			questions, err = h.readAsked(ctx, at.ExecutionID)
			return err
		})
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(questions, func(q asked) bool { return !isOpen(q) && !slices.Contains(told, q.Id) })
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
			if questions[i].cutOff {
				h.follow(questions[i].Prompt)
			}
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

func isOpen(q asked) bool { return q.Status == client.InterventionStatusPending }

func settledOf(q asked) *agent.Settled {
	settled := &agent.Settled{ID: q.Id, Prompt: q.Prompt, Expired: q.Status != client.InterventionStatusResolved}
	if q.Response != nil {
		settled.Answer = &agent.Answer{Action: text.Of(q.Response.Action), Message: text.Of(q.Response.Message)}
	}
	return settled
}

// asked is a question of the agent's.
type asked struct {
	client.Question
	// cutOff is whether it was still open when its attempt ended.
	cutOff bool
}

// readAsked returns the agent's questions under an attempt and those before it, oldest first.
func (e *execution) readAsked(ctx context.Context, id string) ([]asked, error) {
	var earlierID string
	questions, err := client.Gather(client.NoLimit, func(first int, after *string) (page []asked, _ client.Page, _ error) {
		reply, err := client.ListAsked(ctx, e.bot, id, first, after)
		if err != nil || reply.Execution == nil {
			return nil, client.Page{}, err
		}
		if earlier := reply.Execution.RetryOf; earlier != nil {
			earlierID = earlier.Id
		}
		end := reply.Execution.CompletedAt
		for _, q := range reply.Execution.Interventions.Nodes {
			if q.Kind != client.InterventionKindBudget {
				page = append(page, asked{q.Question, q.Response == nil && end != nil && q.ResolvedAt != nil && q.ResolvedAt.Equal(*end)})
			}
		}
		return page, reply.Execution.Interventions.PageInfo, nil
	})
	if err != nil || earlierID == "" {
		return questions, err
	}
	earlier, err := e.readAsked(ctx, earlierID)
	return append(earlier, questions...), err
}
