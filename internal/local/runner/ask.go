package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
)

var errUnanswered = errors.New("the question was closed without an answer")

// withdrawal takes a question back. If the reply that had its id never came, asking again with the same key finds it.
type withdrawal struct {
	ID       string                          `json:"id,omitempty"`
	Question client.RequestInterventionInput `json:"question,omitzero"`
}

func (h *host) Ask(ctx context.Context, q agent.Question) (agent.Answer, error) {
	defer h.tools.asking(q.Use)()
	if q.Use != nil {
		return h.askPermission(ctx, q)
	}
	return h.askOne(ctx, q)
}

func (h *host) askOne(ctx context.Context, q agent.Question) (agent.Answer, error) {
	answers, err := h.askAll(ctx, []agent.Question{q})
	if err != nil {
		return agent.Answer{}, err
	}
	return answers[0], nil
}

func (h *host) AskAll(ctx context.Context, questions []agent.Question) ([]agent.Answer, error) {
	defer h.tools.asking(nil)()
	return h.askAll(ctx, questions)
}

func (h *host) askAll(ctx context.Context, questions []agent.Question) (answers []agent.Answer, err error) {
	h.asking.RLock()
	defer h.asking.RUnlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.running, cancel)()

	// The server files a question under the step that is in progress, and a person reads it after what led to it.
	h.questionsWaiting.Add(1)
	err = cmp.Or(h.outbox.flush(ctx), ctx.Err(), h.running.Err())
	if h.questionsWaiting.Add(-1); err != nil {
		return nil, err
	}
	var open []posed
	defer func() {
		for _, q := range open {
			h.post(report{Withdrawal: &withdrawal{ID: q.id}})
		}
	}()
	for _, question := range questions {
		q, err := h.pose(ctx, question)
		if err != nil {
			return nil, err
		}
		open = append(open, q)
	}
	for len(open) > 0 {
		answer, err := h.awaitAnswer(ctx, open[0].id)
		if errors.Is(err, errUnanswered) && h.outlives(ctx, open[0].at) {
			if err := h.poseAgain(ctx, open); err != nil {
				return nil, err
			}
			continue
		}
		if err == nil || errors.Is(err, errUnanswered) {
			answer.Action = open[0].values.Given(answer.Action)
			open = open[1:]
		}
		if err != nil {
			return nil, err
		}
		answers = append(answers, answer)
	}
	return answers, nil
}

// posed is a question that the server has.
type posed struct {
	agent.Question
	id     string
	at     *attempt
	values secret.Choices // of its actions
}

func (h *host) pose(ctx context.Context, question agent.Question) (posed, error) {
	input, values := questionInput(question, h.masker)
	input.Subject = subjectInput(question.Use)
	q := posed{Question: question, values: values}
	h.follow(input.Prompt)
	err := h.call(ctx, func(at *attempt) error {
		input.ExecutionId = at.ExecutionID
		reply, err := client.AskQuestion(ctx, at.api, input)
		if err == nil {
			q.id, q.at = reply.RequestIntervention.Intervention.Id, at
		}
		return err
	})
	if err != nil {
		if !client.Over(err) && !refused(err) {
			h.post(report{Withdrawal: &withdrawal{Question: input}})
		}
		return q, fmt.Errorf("cannot ask a person: %w", err)
	}
	return q, nil
}

// poseAgain replaces the questions that expired with an attempt from which the work was carried over.
func (h *host) poseAgain(ctx context.Context, open []posed) error {
	for i, q := range open {
		if q.at == h.current.Load() {
			continue
		}
		if _, err := h.awaitAnswer(ctx, q.id); !errors.Is(err, errUnanswered) {
			continue
		}
		again, err := h.pose(ctx, q.Question)
		if err != nil {
			return err
		}
		open[i] = again
	}
	return nil
}

// awaitAnswer uses the bot's token, since an answer may be older than the attempt that is current.
func (h *host) awaitAnswer(ctx context.Context, id string) (agent.Answer, error) {
	for ctx.Err() == nil {
		changed := h.changed.next()
		reply, err := client.GetQuestion(ctx, h.bot, id)
		if client.Is(err, client.Unauthenticated) { // That token was revoked.
			reply, err = client.GetQuestion(ctx, h.current.Load().api, id)
		}
		switch {
		case client.Over(err), err == nil && reply.Node == nil:
			return agent.Answer{}, errUnanswered
		case err != nil:
			await(ctx, nil, faultPause)
		case reply.Node.Response != nil:
			q := reply.Node
			return agent.Answer{Action: text.Of(q.Response.Action), Message: text.Of(q.Response.Message), ByRule: q.Rule != nil && q.ResolvedBy == nil}, nil
		case reply.Node.Status != client.InterventionStatusPending:
			return agent.Answer{}, errUnanswered
		default:
			await(ctx, changed, announceInterval)
		}
	}
	return agent.Answer{}, ctx.Err()
}

func sendWithdrawal(ctx context.Context, at *attempt, w withdrawal) error {
	if w.ID == "" {
		if w.Question.ExecutionId != at.ExecutionID {
			return nil // It expired with its attempt.
		}
		reply, err := client.AskQuestion(ctx, at.api, w.Question)
		if err != nil {
			return err
		}
		w.ID = reply.RequestIntervention.Intervention.Id
	}
	_, err := client.WithdrawQuestion(ctx, at.api, w.ID)
	return err
}
