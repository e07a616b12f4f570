package runner

import (
	"context"
	"errors"
	"strings"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/runner/outbox"
)

const skipDiffAction = "skip"

// storeWait tells people that a diff is waiting for the server's file store. It calls the server directly, since the
// outbox is blocked by that diff.
type storeWait struct {
	*scope
	questions *questions
	// gaveUp is whether a person has chosen to continue without the diffs.
	gaveUp bool
}

// fileStoreError returns the server's message if it could not store an upload, and otherwise "".
func fileStoreError(err error) string {
	if e, ok := errors.AsType[*client.Error](err); ok && e.Code == client.Unavailable && strings.Contains(e.Message, "file store") {
		return e.Message
	}
	return ""
}

// explain adds a message with the reason for the wait. It reports false if that should be tried again.
func (w *storeWait) explain(ctx context.Context, at *attempt, key, reason string) bool {
	w.log.Warn("a diff waits for the server's file store", "reason", reason)
	_, err := client.ReportMessages(ctx, at.api, at.ExecutionID, []client.BotMessageInput{{
		Kind: client.MessageKindText, IdempotencyKey: "store-" + digest(key),
		Body: "The diff waits on the runner, and is sent as soon as the server can store it. The server says: " + reason,
	}})
	return err == nil || client.Over(err)
}

// shouldGiveUp reports whether a person has chosen to continue without the diffs that the server cannot store.
// It asks once the wait delays more than the reports: the agent has finished, or is blocked behind the outbox.
// The server stops an execution's timeout while a question is open, so the wait does not count as the agent's work.
func (w *storeWait) shouldGiveUp(ctx context.Context, at *attempt, reason string) bool {
	if w.gaveUp || w.work.Err() == nil && w.questions.waitingForOutbox.Load() == 0 && !w.reports.Outbox.IsFull() {
		return w.gaveUp
	}
	if open := w.claim.DiffQuestion; open == nil || open.Question.ExecutionId != at.ExecutionID {
		input, _ := questionInput(agent.Question{
			Kind:    agent.OpenQuestion,
			Prompt:  "This prompt waits until the server can store its diff, and then goes on by itself. The server says: " + reason,
			Actions: []agent.Action{{Label: "Go on without the diff", Value: skipDiffAction}},
		}, w.masker)
		input.ExecutionId = at.ExecutionID
		w.questions.markAwaited(input.Prompt)
		w.saveClaim(func() { w.claim.DiffQuestion = &outbox.Withdrawal{Question: input} })
	}
	asked, err := client.AskQuestion(ctx, at.api, w.claim.DiffQuestion.Question) // Its key makes a repeat return the first.
	if err != nil {
		return false
	}
	reply, err := client.GetQuestion(ctx, at.api, asked.RequestIntervention.Intervention.Id)
	if err == nil && reply.Node != nil && reply.Node.Status != client.InterventionStatusPending {
		w.gaveUp = reply.Node.Response != nil && text.Of(reply.Node.Response.Action) == skipDiffAction
		w.saveClaim(func() { w.claim.DiffQuestion = nil })
	}
	return w.gaveUp
}

// withdrawQuestion takes back the question that shouldGiveUp asked, also if the last runner asked it.
func (w *storeWait) withdrawQuestion(ctx context.Context, at *attempt) {
	if w.claim.DiffQuestion == nil {
		return
	}
	err := retryServerErrors(ctx, w.log, func() error { return sendWithdrawal(ctx, at, *w.claim.DiffQuestion) })
	if err == nil || ctx.Err() == nil {
		w.saveClaim(func() { w.claim.DiffQuestion = nil })
	}
}
