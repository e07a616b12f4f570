package runner

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/client"
)

var errQuestionOpen = errors.New("the execution's question is still open")

// awaitAnswers returns once none of the questions that the agent left is open. Completing would expire it, and the work
// would pass for approved. A lapsed lease expires it too, so a retry that the work is carried over to asks it again.
func (e *execution) awaitAnswers(ctx context.Context, at *attempt) error {
	if err := e.reviveQuestions(ctx, at); err != nil {
		return err
	}
	for {
		changed := e.changed.next()
		questions, err := at.api.Questions(ctx, nil)
		if err != nil || !slices.ContainsFunc(questions, func(q client.Question) bool {
			return q.Execution.Id == at.ExecutionID && q.Kind != client.InterventionKindBudget
		}) {
			return err
		}
		if await(e.life.work, changed, announceInterval); e.life.work.Err() != nil {
			return errQuestionOpen
		}
	}
}

// reviveQuestions asks again what expired with the claim's earlier attempts, unless somebody has already, or the driver
// has seen to it. It goes by the server's record, since a script asks without the runner's knowledge.
func (e *execution) reviveQuestions(ctx context.Context, at *attempt) error {
	if len(at.earlier) == 0 {
		return nil
	}
	questions, err := e.readAsked(ctx, at.ExecutionID)
	if err != nil {
		return err
	}
	for i, q := range questions {
		ours := slices.ContainsFunc(at.earlier, func(a client.Attempt) bool { return a.ExecutionID == q.Execution.Id })
		repeated := slices.ContainsFunc(questions[i+1:], func(later asked) bool {
			return later.Execution.Id != q.Execution.Id && later.Prompt == q.Prompt
		})
		if q.cutOff && ours && !repeated && !e.isFollowed(q.Prompt) {
			if err := askAgain(ctx, at, q.Question); err != nil {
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
		input.Actions = append(input.Actions, client.InterventionActionInput(a))
	}
	_, err := client.AskQuestion(ctx, at.api, input)
	if refused(err) && q.ExpiresAt != nil {
		return nil // Its own time has run out.
	}
	return err
}

// follow notes that the driver hears how a question ends. It goes by the words, since the id may never arrive.
func (e *execution) follow(prompt string) {
	if !e.isFollowed(prompt) {
		e.recorder.note(func() { e.Followed = append(e.Followed, digest(prompt)) })
	}
}

func (e *execution) isFollowed(prompt string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Contains(e.Followed, digest(prompt))
}

func digest(s string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(s))) }
