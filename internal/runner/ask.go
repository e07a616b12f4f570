package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/text"
)

var errUnanswered = errors.New("the question was closed without an answer")

// withdrawal takes a question back. If the reply that had its id never came, asking again with the same key finds it.
type withdrawal struct {
	ID       string                          `json:"id,omitempty"`
	Question client.RequestInterventionInput `json:"question,omitzero"`
}

func (h *host) Ask(ctx context.Context, q agent.Question) (agent.Answer, error) {
	answers, err := h.AskAll(ctx, []agent.Question{q})
	if err != nil {
		return agent.Answer{}, err
	}
	return answers[0], nil
}

func (h *host) AskAll(ctx context.Context, questions []agent.Question) (answers []agent.Answer, err error) {
	h.asking.RLock()
	defer h.asking.RUnlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.running, cancel)()

	// The server files a question under the step that is in progress, and a person reads it after what led to it.
	if err := cmp.Or(h.outbox.flush(ctx), ctx.Err(), h.running.Err()); err != nil {
		return nil, err
	}
	var open []string
	defer func() {
		for _, id := range open {
			h.post(report{Withdrawal: &withdrawal{ID: id}})
		}
	}()
	for _, q := range questions {
		id, err := h.pose(ctx, q)
		if err != nil {
			return nil, err
		}
		open = append(open, id)
	}
	for len(open) > 0 {
		answer, err := h.awaitAnswer(ctx, open[0])
		if err == nil || errors.Is(err, errUnanswered) {
			open = open[1:]
		}
		if err != nil {
			return nil, err
		}
		answers = append(answers, answer)
	}
	return answers, nil
}

// pose opens a question, and returns its id.
func (h *host) pose(ctx context.Context, q agent.Question) (id string, err error) {
	input := h.questionInput(q)
	err = h.insist(ctx, func() error {
		reply, err := client.AskQuestion(ctx, h.api, input)
		if err == nil {
			id = reply.RequestIntervention.Intervention.Id
		}
		return err
	})
	if err != nil {
		if !over(err) && !refused(err) {
			h.post(report{Withdrawal: &withdrawal{Question: input}})
		}
		return "", fmt.Errorf("cannot ask a person: %w", err)
	}
	return id, nil
}

func (h *host) questionInput(q agent.Question) client.RequestInterventionInput {
	input := client.RequestInterventionInput{
		ExecutionId: h.ExecutionID, Kind: client.InterventionKind(q.Kind), Prompt: text.MendBody(q.Prompt), IdempotencyKey: client.NewKey(),
	}
	if len(q.Details) > 0 {
		input.Details = &q.Details // Never cut: a person approves exactly what they show.
	}
	for _, a := range q.Actions {
		input.Actions = append(input.Actions, client.InterventionActionInput{Label: a.Label, Value: a.Value})
	}
	return input
}

func (h *host) awaitAnswer(ctx context.Context, id string) (agent.Answer, error) {
	for ctx.Err() == nil {
		changed := h.changed.next()
		reply, err := client.GetQuestion(ctx, h.api, id)
		switch {
		case over(err), err == nil && reply.Node == nil:
			return agent.Answer{}, errUnanswered
		case err != nil:
			await(ctx, nil, faultPause)
		case reply.Node.Response != nil:
			return agent.Answer{Action: text.Of(reply.Node.Response.Action), Message: text.Of(reply.Node.Response.Message)}, nil
		case reply.Node.Status != client.InterventionStatusPending:
			return agent.Answer{}, errUnanswered
		default:
			await(ctx, changed, announceInterval)
		}
	}
	return agent.Answer{}, ctx.Err()
}

func (e *execution) sendWithdrawal(ctx context.Context, w withdrawal) error {
	if w.ID == "" {
		reply, err := client.AskQuestion(ctx, e.api, w.Question)
		if err != nil {
			return err
		}
		w.ID = reply.RequestIntervention.Intervention.Id
	}
	_, err := client.WithdrawQuestion(ctx, e.api, w.ID)
	return err
}

// awaitAnswers returns once no question is open. Completing would expire it, and the work would pass for approved.
func (e *execution) awaitAnswers() error {
	for {
		changed := e.changed.next()
		reply, err := client.CountOpenQuestions(e.life.reporting, e.api, e.ExecutionID)
		if err != nil || reply.Execution == nil || reply.Execution.Interventions.TotalCount == 0 {
			return err
		}
		if await(e.life.work, changed, announceInterval); e.life.work.Err() != nil {
			return errQuestionOpen
		}
	}
}
