package enginetest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

// Call is a call that waits to be posted to a webhook bot, or for the bot's answer.
type Call struct {
	ExecutionID id.ID
	Verb        engine.Verb
	AboutID     id.ID
	// Tries is how often it has been posted.
	Tries int
}

// addCall puts a call behind the others for its execution.
func (w *World) addCall(call engine.Call) {
	executionID := call.Execution.ID
	w.calls[executionID] = append(w.calls[executionID], &Call{ExecutionID: executionID, Verb: call.Verb, AboutID: call.AboutID})
}

// Called returns the executions that have calls waiting, oldest first.
func (w *World) Called() []id.ID { return slices.Sorted(maps.Keys(w.calls)) }

// UnansweredMessage returns the message that was posted to an execution's bot and has no final answer, or "".
func (w *World) UnansweredMessage(executionID id.ID) id.ID {
	if call := first(w.calls[executionID]); call != nil && call.Verb == engine.CallMessage && call.Tries > 0 {
		return call.AboutID
	}
	return ""
}

func (w *World) overdueMessage(sessionID id.ID) (messageID id.ID) {
	for _, executionID := range w.Called() {
		if e := w.Execution(executionID); e != nil && e.SessionID == sessionID && e.Status == engine.Completed {
			messageID = cmp.Or(w.UnansweredMessage(executionID), messageID)
		}
	}
	return messageID
}

// Post posts an execution's first call, which stays the first until Answer. It drops the calls
// that are no longer needed, and returns nil if none is left or the first must wait for a resume.
func (w *World) Post(executionID id.ID) *Call {
	for e := w.Execution(executionID); len(w.calls[executionID]) > 0; w.dropCall(executionID) {
		switch call := w.calls[executionID][0]; {
		case !w.isNeeded(call, e):
		case call.Verb == engine.CallExecute && e.IsHalted():
			return nil
		default:
			call.Tries++
			return call
		}
	}
	return nil
}

func (w *World) isNeeded(call *Call, e *engine.Execution) bool {
	switch call.Verb {
	case engine.CallStop:
		return true
	case engine.CallExecute:
		return !e.Finished() && !e.Claimed()
	case engine.CallMessage:
		m := Get[engine.Message](w, call.AboutID)
		return (!e.Finished() || call.Tries > 0) && m.ExecutionID == e.ID && m.DeliveredAt == nil && !w.IsQueued(m.ID)
	default:
		return !e.Finished()
	}
}

// Answer records the bot's final answer to the call that Post has just returned. With no failure, the bot accepted it.
func (w *World) Answer(call *Call, failure *engine.CallFailure) (err error) {
	defer w.dropCallIfFirst(call)
	bot := w.BotActor(w.Execution(call.ExecutionID).BotID)
	if failure != nil {
		err = w.ifUnfinished(server, call.ExecutionID, func(c *engine.Change, e *engine.Execution) error { return c.CallFailed(e, call.Verb, *failure) })
	} else if call.Verb != engine.CallMessage {
		err = w.ifUnfinished(bot, call.ExecutionID, func(c *engine.Change, e *engine.Execution) error {
			c.CallSucceeded(e, call.Verb)
			return nil
		})
	}
	if err != nil || call.Verb != engine.CallMessage {
		return err
	}
	return w.onExecution(bot, call.ExecutionID, func(c *engine.Change, e *engine.Execution) error {
		return Error(c.SettleMessage(e, call.AboutID, failure == nil))
	})
}

// Delay records that a call has failed for the first time, and will be tried again.
func (w *World) Delay(call *Call, reason string) error {
	return w.ifUnfinished(server, call.ExecutionID, func(c *engine.Change, e *engine.Execution) error {
		c.CallDelayed(e, call.Verb, reason)
		return nil
	})
}

func (w *World) dropCallIfFirst(call *Call) {
	if first(w.calls[call.ExecutionID]) == call {
		w.dropCall(call.ExecutionID)
	}
}

func (w *World) dropCall(executionID id.ID) {
	if w.calls[executionID] = w.calls[executionID][1:]; len(w.calls[executionID]) == 0 {
		delete(w.calls, executionID)
	}
}
