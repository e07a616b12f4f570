package runner

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/runner/internal/wait"
)

// A script or a remote agent can ask a question through the API, without the runner's knowledge.
// So the methods in this file go by the server's list of the execution's questions.

var errQuestionOpen = errors.New("the execution's question is still open")

// storedQuestion is one of the agent's questions, as the server has it.
type storedQuestion struct {
	client.Question
	// expiredWithAttempt is whether it was still open when its attempt ended.
	expiredWithAttempt bool
}

func (q storedQuestion) isOpen() bool { return q.Status == client.InterventionStatusPending }

// isAgentsQuestion is false for the questions with which the server halts an agent.
func isAgentsQuestion(kind client.InterventionKind) bool {
	return kind != client.InterventionKindBudget && kind != client.InterventionKindLoop && kind != client.InterventionKindDependency
}

// list returns the agent's questions under an attempt and all attempts before it, oldest first.
func (q *questions) list(ctx context.Context, executionID string) ([]storedQuestion, error) {
	var earlierID string
	own, err := client.Gather(client.NoLimit, func(first int, after *string) (page []storedQuestion, _ client.Page, _ error) {
		reply, err := client.ListAsked(ctx, q.runner.bot, executionID, first, after)
		if err != nil || reply.Execution == nil {
			return nil, client.Page{}, err
		}
		if earlier := reply.Execution.RetryOf; earlier != nil {
			earlierID = earlier.Id
		}
		end := reply.Execution.CompletedAt
		for _, node := range reply.Execution.Interventions.Nodes {
			if isAgentsQuestion(node.Kind) {
				page = append(page, storedQuestion{node.Question, node.Response == nil && end != nil && node.ResolvedAt != nil && node.ResolvedAt.Equal(*end)})
			}
		}
		return page, reply.Execution.Interventions.PageInfo, nil
	})
	if err != nil || earlierID == "" {
		return own, err
	}
	earlier, err := q.list(ctx, earlierID)
	return append(earlier, own...), err
}

// nextClosed waits for a question that is answered or expired, and whose ID is not among the known ones.
// It returns nil if there is none and no question is open.
func (q *questions) nextClosed(ctx context.Context, known []string) (*agent.Settled, error) {
	for ctx.Err() == nil {
		changed, at := q.runner.changed.Next(), q.lease.current.Load()
		var all []storedQuestion
		err := retryServerErrors(ctx, q.log, func() (err error) {
			all, err = q.list(ctx, at.ExecutionID)
			return err
		})
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(all, func(s storedQuestion) bool { return !s.isOpen() && !slices.Contains(known, s.Id) })
		switch {
		// The end of an attempt expires its questions. The agent should learn of that only if it continues under a retry.
		case i >= 0 && hasEnded(ctx, at):
			select {
			case <-at.ended:
				if q.lease.current.Load() == at {
					return nil, errEnded
				}
			case <-ctx.Done():
			}
		case i >= 0:
			if all[i].expiredWithAttempt {
				q.markAwaited(all[i].Prompt)
			}
			return outcomeOf(all[i]), nil
		case !slices.ContainsFunc(all, storedQuestion.isOpen):
			return nil, nil
		default:
			wait.For(ctx, changed, heartbeatInterval)
		}
	}
	return nil, ctx.Err()
}

func hasEnded(ctx context.Context, at *attempt) bool {
	_, err := client.RenewLease(ctx, at.api, at.ExecutionID)
	return client.Over(err)
}

func outcomeOf(q storedQuestion) *agent.Settled {
	outcome := &agent.Settled{ID: q.Id, Prompt: q.Prompt, Expired: q.Status != client.InterventionStatusResolved}
	if q.Response != nil {
		outcome.Answer = &agent.Answer{Action: text.Of(q.Response.Action), Message: text.Of(q.Response.Message)}
	}
	return outcome
}

// waitUntilAllAnswered returns once none of the questions that the agent left is open. Completing the execution earlier
// would expire such a question, and the work would look approved.
func (q *questions) waitUntilAllAnswered(ctx context.Context, at *attempt) error {
	if err := q.repeatExpired(ctx, at); err != nil {
		return err
	}
	for {
		changed := q.runner.changed.Next()
		open, err := at.api.Questions(ctx, nil)
		if err != nil || !slices.ContainsFunc(open, func(question client.Question) bool {
			return question.Execution.Id == at.ExecutionID && isAgentsQuestion(question.Kind)
		}) {
			return err
		}
		if wait.For(q.life.work, changed, heartbeatInterval); q.life.work.Err() != nil {
			return errQuestionOpen
		}
	}
}

// repeatExpired asks again, after a transfer, each question that expired with one of the claim's earlier attempts.
// It skips those that have been asked again already, and those that are marked as awaited.
func (q *questions) repeatExpired(ctx context.Context, at *attempt) error {
	if len(at.earlier) == 0 {
		return nil
	}
	all, err := q.list(ctx, at.ExecutionID)
	if err != nil {
		return err
	}
	for i, old := range all {
		ours := slices.ContainsFunc(at.earlier, func(a client.Attempt) bool { return a.ExecutionID == old.Execution.Id })
		repeated := slices.ContainsFunc(all[i+1:], func(later storedQuestion) bool {
			return later.Execution.Id != old.Execution.Id && later.Prompt == old.Prompt
		})
		if old.expiredWithAttempt && ours && !repeated && !q.isAwaited(old.Prompt) {
			if err := askAgain(ctx, at, old.Question); err != nil {
				return err
			}
		}
	}
	return nil
}

func askAgain(ctx context.Context, at *attempt, q client.Question) error {
	input := client.RequestInterventionInput{
		ExecutionId: at.ExecutionID, Kind: q.Kind, Prompt: q.Prompt, Details: q.Details,
		ExpiresAt: q.ExpiresAt, DefaultAction: q.DefaultAction, IdempotencyKey: "again-" + q.Id,
	}
	for _, a := range q.Actions {
		input.Actions = append(input.Actions, actionInput(agent.Action(a)))
	}
	_, err := client.AskQuestion(ctx, at.api, input)
	if isRejected(err) && q.ExpiresAt != nil {
		return nil // Its own deadline has passed.
	}
	return err
}

// markAwaited records that whoever asked a question will learn its outcome, so repeatExpired must not ask it again.
// A question is identified by its text, since the reply with its ID may be lost.
func (q *questions) markAwaited(prompt string) {
	if !q.isAwaited(prompt) {
		q.saveClaim(func() { q.claim.Awaited = append(q.claim.Awaited, digest(prompt)) })
	}
}

func (q *questions) isAwaited(prompt string) (awaited bool) {
	q.claim.WithLock(func() { awaited = slices.Contains(q.claim.Awaited, digest(prompt)) })
	return awaited
}

func digest(s string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(s))) }
