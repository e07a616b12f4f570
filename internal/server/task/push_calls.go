package task

import (
	"context"
	"fmt"
	"net/http"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/webhook/botcall"
	"github.com/errand/errand/internal/server/webhook/safehttp"
)

// calls says what each call to a webhook bot holds, and what follows from its answer.
type calls struct{ s *Service }

// Calls returns the engine's side of the calls to webhook bots.
func (s *Service) Calls() botcall.Engine { return calls{s} }

func (p calls) Word(ctx context.Context, tx *db.Tx, call botcall.Call) (*botcall.Words, error) {
	if call.Verb == botcall.Stop {
		return &botcall.Words{}, nil
	}
	run, err := db.One[Execution](ctx, db.Select[Execution](tx, call.WorkspaceID).Where("id = ?", call.ExecutionID))
	if run == nil || run.finished() && (call.Verb != botcall.Message || call.Tries == 0) {
		return nil, err
	}
	switch call.Verb {
	case botcall.Execute:
		if run.claimed() {
			return nil, nil // its first report has overtaken its answer
		}
		if run.IsHalted() {
			return &botcall.Words{Withheld: true}, nil
		}
		return &botcall.Words{Token: p.s.secretOf(run.ID), Timeout: run.TimeoutSeconds, RetryOf: run.RetryOfID}, nil
	case botcall.Message:
		m, err := db.One[Message](ctx, undecidedMessage(tx, call))
		if m == nil {
			return nil, err
		}
		return &botcall.Words{MessageID: m.ID, Message: m.Body}, nil
	case botcall.Answer:
		q, err := db.One[Intervention](ctx, db.Select[Intervention](tx, call.WorkspaceID).Where("id = ?", call.AboutID))
		if q == nil {
			return nil, err
		}
		words := &botcall.Words{InterventionID: q.ID, Status: string(q.Status)}
		if q.Response != nil {
			words.Action, words.Message = text.Of(q.Response.Action), text.Of(q.Response.Message)
		}
		return words, nil
	default:
		return &botcall.Words{}, nil
	}
}

func (calls) Complete(ctx context.Context, tx *db.Tx, call botcall.Call, words *botcall.Words) error {
	switch call.Verb {
	case botcall.Execute:
		if err := tx.NewRaw("SELECT prompt FROM executions WHERE id = ?", call.ExecutionID).Scan(ctx, &words.Message); err != nil {
			return err
		}
		words.DocumentContent = words.Message
		return nameFiles(ctx, tx, call.ExecutionID, words)
	case botcall.Message:
		return nameFiles(ctx, tx, call.AboutID, words)
	default:
		return nil
	}
}

func nameFiles(ctx context.Context, tx *db.Tx, attachedTo id.ID, words *botcall.Words) error {
	return tx.NewSelect().Table("files").Column("file_name").Where("attached_to = ?", attachedTo).Order("position").Scan(ctx, &words.FileNames)
}

func (p calls) Taken(ctx context.Context, call botcall.Call) error {
	if call.Verb == botcall.Message {
		return p.s.settleMessage(ctx, call, true)
	}
	return p.s.supervise(ctx, call.ExecutionID, func(c *change) error {
		c.caller = auth.Caller{WorkspaceID: call.WorkspaceID, ActorID: call.BotID}
		if call.Verb == botcall.Execute && !c.run.claimed() {
			return c.take(ctx, claimant{})
		}
		return nil
	})
}

func (p calls) Delayed(ctx context.Context, call botcall.Call, failure *safehttp.Failure) error {
	return p.s.supervise(ctx, call.ExecutionID, func(c *change) error {
		if call.Verb == botcall.Execute && c.run.claimed() {
			return nil
		}
		return c.remark(ctx, fmt.Sprintf("The call to /%s failed, and will be tried again: %s", call.Verb, failure.Reason))
	})
}

func (p calls) Failed(ctx context.Context, call botcall.Call, failure *safehttp.Failure) error {
	lacked, reason := failure.Status == http.StatusNotFound, failure.Reason
	if failure.Passing {
		reason = fmt.Sprintf("after %d tries, %s", call.Tries, reason)
	}
	err := p.s.supervise(ctx, call.ExecutionID, func(c *change) error {
		switch {
		case call.Verb == botcall.Execute && !c.run.claimed():
			// Not retryable: a new execution has a new key, so a bot that got a try without answering would work twice.
			code := "BOT_REFUSED"
			if failure.Passing || failure.Status == 0 {
				code = "BOT_UNREACHABLE"
			}
			return c.finish(ctx, Failed, &Failure{Code: code, Message: "the bot did not take the work: " + reason})
		case call.Verb == botcall.Pause && lacked:
			return c.declinePause(ctx, "this bot has no /pause")
		case call.Verb == botcall.Pause:
			return c.declinePause(ctx, reason)
		case call.Verb == botcall.Execute || lacked:
			return nil // such a bot reads through the API, and a message that it leaves unread runs next
		case call.Verb == botcall.Message && failure.Status == http.StatusConflict:
			return nil // it is finishing, so the message runs next
		}
		return c.remark(ctx, fmt.Sprintf("The call to /%s failed: %s", call.Verb, reason))
	})
	if err != nil || call.Verb != botcall.Message {
		return err
	}
	return p.s.settleMessage(ctx, call, false)
}
