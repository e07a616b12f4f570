package task

import (
	"context"
	"fmt"
	"net/http"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/task/query"
	"github.com/errand/errand/internal/server/task/store"
	"github.com/errand/errand/internal/server/webhook/botcall"
	"github.com/errand/errand/internal/server/webhook/safehttp"
)

// calls says what each call to a webhook bot holds, and applies the rules for its outcome.
type calls struct{ s *Service }

// Calls returns the tasks' side of the calls to webhook bots.
func (s *Service) Calls() botcall.Tasks { return calls{s} }

func (p calls) Payload(ctx context.Context, tx *db.Tx, call botcall.Call) (*botcall.Payload, error) {
	if call.Verb == engine.CallStop {
		return &botcall.Payload{}, nil
	}
	e, err := db.One[engine.Execution](ctx, db.Select[engine.Execution](tx, call.WorkspaceID).Where("id = ?", call.ExecutionID))
	if e == nil || e.Finished() && (call.Verb != engine.CallMessage || call.Tries == 0 || e.WasCutOff()) {
		return nil, err
	}
	switch call.Verb {
	case engine.CallExecute:
		if e.Claimed() {
			return nil, nil // the bot's first report came before its answer
		}
		if e.IsHalted() {
			return &botcall.Payload{Withheld: true}, nil
		}
		return &botcall.Payload{Token: p.s.secretOf(e.ID), Timeout: e.TimeoutSeconds, RetryOf: e.RetryOfID}, nil
	case engine.CallMessage:
		m, err := db.One[engine.Message](ctx, db.Select[engine.Message](tx, call.WorkspaceID).Where("id = ? AND execution_id = ?", call.AboutID, e.ID).
			Where(query.UnreadSQL).Where("NOT EXISTS (SELECT FROM pretasks WHERE message_id = ?)", call.AboutID))
		if m == nil {
			return nil, err
		}
		return &botcall.Payload{MessageID: m.ID, Message: m.Body}, nil
	case engine.CallAnswer:
		q, err := db.One[engine.Intervention](ctx, db.Select[engine.Intervention](tx, call.WorkspaceID).Where("id = ?", call.AboutID))
		if q == nil {
			return nil, err
		}
		payload := &botcall.Payload{InterventionID: q.ID, Status: string(q.Status)}
		if q.Response != nil {
			payload.Action, payload.Message = text.Of(q.Response.Action), text.Of(q.Response.Message)
		}
		return payload, nil
	default:
		return &botcall.Payload{}, nil
	}
}

func (calls) AddContent(ctx context.Context, tx *db.Tx, call botcall.Call, payload *botcall.Payload) error {
	attachedTo := call.AboutID
	if call.Verb == engine.CallExecute {
		if err := tx.Send(ctx, db.SQL("SELECT prompt FROM executions WHERE id = $1", call.ExecutionID).Scan(&payload.Message)); err != nil {
			return err
		}
		payload.DocumentContent, attachedTo = payload.Message, call.ExecutionID
	} else if call.Verb != engine.CallMessage {
		return nil
	}
	return tx.NewSelect().Table("files").Column("file_name").Where("attached_to = ?", attachedTo).Order("position").Scan(ctx, &payload.FileNames)
}

func botOf(call botcall.Call) auth.Caller {
	return auth.Caller{WorkspaceID: call.WorkspaceID, ActorID: call.BotID}
}

func (p calls) Succeeded(ctx context.Context, call botcall.Call) error {
	if call.Verb == engine.CallMessage {
		return p.settleMessage(ctx, call, true)
	}
	return p.s.ifUnfinished(ctx, botOf(call), call.ExecutionID, func(c *engine.Change, e *engine.Execution) error {
		c.CallSucceeded(e, call.Verb)
		return nil
	})
}

func (p calls) Delayed(ctx context.Context, call botcall.Call, failure *safehttp.Failure) error {
	return p.s.ifUnfinished(ctx, server, call.ExecutionID, func(c *engine.Change, e *engine.Execution) error {
		c.CallDelayed(e, call.Verb, failure.Reason)
		return nil
	})
}

func (p calls) Failed(ctx context.Context, call botcall.Call, failure *safehttp.Failure) error {
	outcome := engine.CallFailure{
		Reason: failure.Reason, Unreachable: failure.Retryable || failure.Status == 0,
		NotFound: failure.Status == http.StatusNotFound, Conflict: failure.Status == http.StatusConflict,
	}
	if failure.Retryable {
		outcome.Reason = fmt.Sprintf("after %d tries, %s", call.Tries, failure.Reason)
	}
	err := p.s.ifUnfinished(ctx, server, call.ExecutionID, func(c *engine.Change, e *engine.Execution) error { return c.CallFailed(e, call.Verb, outcome) })
	if err != nil || call.Verb != engine.CallMessage {
		return err
	}
	return p.settleMessage(ctx, call, false)
}

func (p calls) settleMessage(ctx context.Context, call botcall.Call, accepted bool) error {
	return p.s.store.Transact(ctx, botOf(call), func(tx *store.Tx) error {
		if found, err := tx.LockExecution(ctx, call.ExecutionID, store.ForSession); !found || err != nil {
			return err
		}
		var dropCall bool
		err := apply(ctx, tx, &dropCall, func(c *engine.Change) (bool, error) {
			return c.SettleMessage(c.Execution(call.ExecutionID), call.AboutID, accepted)
		})
		if err != nil || !dropCall {
			return err
		}
		return botcall.Drop(ctx, tx.Tx, p.s.jobs, call)
	})
}
