package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/runner/internal/wait"
	"github.com/errand/errand/internal/local/runner/outbox"
)

var errUnanswered = errors.New("the question was closed without an answer")

// questions puts an execution's questions to people, and waits for the answers. They do not go through the outbox.
// This file has those that a driver asks through the runner, and questions_on_server.go those that the agent asks itself.
type questions struct {
	*scope
	lease *lease
	// waitingForOutbox counts the calls to ask that are waiting for earlier reports to be sent.
	waitingForOutbox atomic.Int32
}

// openQuestion is a question that the server has, and whose answer has not been read.
type openQuestion struct {
	agent.Question
	id      string
	attempt *attempt
	values  secret.Choices // the real values of its actions, which the server has masked
}

// ask asks several questions at once, and returns their answers in order. If it fails, it withdraws those still open.
func (q *questions) ask(ctx context.Context, all []agent.Question) (answers []agent.Answer, err error) {
	// Earlier reports go first: the server files a question under the step in progress, and a person reads what led to it.
	q.waitingForOutbox.Add(1)
	err = cmp.Or(q.reports.Outbox.Flush(ctx), ctx.Err())
	if q.waitingForOutbox.Add(-1); err != nil {
		return nil, err
	}
	var open []openQuestion
	defer func() {
		for _, question := range open {
			q.reports.Post(outbox.Report{Withdrawal: &outbox.Withdrawal{ID: question.id}})
		}
	}()
	for _, question := range all {
		created, err := q.create(ctx, question)
		if err != nil {
			return nil, err
		}
		open = append(open, created)
	}
	for len(open) > 0 {
		answer, err := q.waitForAnswer(ctx, open[0].id)
		if errors.Is(err, errUnanswered) && q.lease.wasTransferred(ctx, open[0].attempt) {
			if err := q.recreateExpired(ctx, open); err != nil {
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

func (q *questions) create(ctx context.Context, question agent.Question) (openQuestion, error) {
	input, values := questionInput(question, q.masker)
	input.Subject = subjectInput(question.Use)
	open := openQuestion{Question: question, values: values}
	q.markAwaited(input.Prompt)
	err := q.lease.call(ctx, func(at *attempt) error {
		input.ExecutionId = at.ExecutionID
		reply, err := client.AskQuestion(ctx, at.api, input)
		if err == nil {
			open.id, open.attempt = reply.RequestIntervention.Intervention.Id, at
		}
		return err
	})
	if err != nil {
		if !client.Over(err) && !isRejected(err) { // The server may have it, with only the reply lost.
			q.reports.Post(outbox.Report{Withdrawal: &outbox.Withdrawal{Question: input}})
		}
		return open, fmt.Errorf("cannot ask a person: %w", err)
	}
	return open, nil
}

// recreateExpired replaces the questions that expired with an attempt from which the work was transferred.
func (q *questions) recreateExpired(ctx context.Context, open []openQuestion) error {
	for i, old := range open {
		if old.attempt == q.lease.current.Load() {
			continue
		}
		if _, err := q.waitForAnswer(ctx, old.id); !errors.Is(err, errUnanswered) {
			continue
		}
		again, err := q.create(ctx, old.Question)
		if err != nil {
			return err
		}
		open[i] = again
	}
	return nil
}

// waitForAnswer uses the bot's token, since the question may belong to an earlier attempt than the current one.
func (q *questions) waitForAnswer(ctx context.Context, id string) (agent.Answer, error) {
	for ctx.Err() == nil {
		changed := q.runner.changed.Next()
		reply, err := client.GetQuestion(ctx, q.runner.bot, id)
		if client.Is(err, client.Unauthenticated) { // The bot's token was revoked.
			reply, err = client.GetQuestion(ctx, q.lease.current.Load().api, id)
		}
		switch {
		case client.Over(err), err == nil && reply.Node == nil:
			return agent.Answer{}, errUnanswered
		case err != nil:
			wait.Sleep(ctx, errorPause)
		case reply.Node.Response != nil:
			node := reply.Node
			return agent.Answer{Action: text.Of(node.Response.Action), Message: text.Of(node.Response.Message), ByRule: node.Rule != nil && node.ResolvedBy == nil}, nil
		case reply.Node.Status != client.InterventionStatusPending:
			return agent.Answer{}, errUnanswered
		default:
			wait.For(ctx, changed, heartbeatInterval)
		}
	}
	return agent.Answer{}, ctx.Err()
}

// questionInput masks and truncates a question, as the outbox does a report. It also returns its actions' real values.
func questionInput(q agent.Question, masker *secret.Masker) (client.RequestInterventionInput, secret.Choices) {
	input := client.RequestInterventionInput{Kind: client.InterventionKind(q.Kind), Prompt: q.Prompt, IdempotencyKey: client.NewKey()}
	if len(q.Details) > 0 {
		input.Details = &q.Details // They are never truncated, because a person approves what they show.
	}
	for _, a := range q.Actions {
		input.Actions = append(input.Actions, actionInput(a))
	}
	values := input.Mask(masker)
	input.Prompt = text.SanitizeBody(input.Prompt)
	for i, a := range input.Actions {
		input.Actions[i].Label = text.SanitizeLine(a.Label)
	}
	return input, values
}

func sendWithdrawal(ctx context.Context, at *attempt, w outbox.Withdrawal) error {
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

func actionInput(a agent.Action) client.InterventionActionInput {
	return client.InterventionActionInput{Label: a.Label, Value: a.Value, NeedsMessage: &a.NeedsMessage}
}
