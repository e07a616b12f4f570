package engine

import (
	"fmt"
	"slices"

	"github.com/errand/errand/internal/base/id"
)

// A webhook bot does not claim. The server offers it its executions, oldest first, by posting
// calls to its endpoint. Each offer uses one of its concurrency slots.

// Verb is what a call asks of a bot, and the last part of its URL.
type Verb string

// The verbs.
const (
	CallExecute Verb = "execute"
	CallPause   Verb = "pause"
	CallResume  Verb = "resume"
	CallMessage Verb = "message"
	CallAnswer  Verb = "answer"
	CallStop    Verb = "stop"
)

// Call is something to post to an execution's bot.
type Call struct {
	Execution *Execution
	Verb      Verb
	// AboutID is the message or the question, if the verb has one.
	AboutID id.ID
}

// enqueueCall does nothing unless the execution has been offered to a webhook bot.
func (c *Change) enqueueCall(e *Execution, verb Verb, about id.ID) {
	if e.OfferedAt != nil {
		c.effects.Calls = append(c.effects.Calls, Call{Execution: e, Verb: verb, AboutID: about})
	}
}

// deriveCalls works out what a webhook bot must be told from how its execution has changed, and whether it can be offered more.
func (c *Change) deriveCalls(before, e *Execution) {
	switch {
	case e.Finished():
		if !before.Finished() && c.Actor.ID != e.BotID {
			c.enqueueCall(e, CallStop, "")
		}
	case e.IsHalted() && !before.IsHalted():
		c.enqueueCall(e, CallPause, "")
	case before.IsHalted() && !e.IsHalted():
		c.enqueueCall(e, CallResume, "")
	}
	if before.Progress().usesSlot() && !e.Progress().usesSlot() || e.awaitsOffer() && !before.awaitsOffer() {
		c.setJob(OfferJob, e.BotID, c.Now)
	}
}

func (e *Execution) awaitsOffer() bool {
	return e.Claimable() && e.DispatchedAt != nil && e.OfferedAt == nil
}

// PlanOffer returns what the acting webhook bot, which must be locked, has room for. It is nil if it has no free slot.
func (c *Change) PlanOffer() *Capacity {
	if bot := read(c, Bots, c.Actor.ID); read(c, Workloads, bot.ID).isFull(bot) {
		return nil
	}
	return new(unlimited)
}

// Offer posts an execution to its webhook bot, with the messages that people have written meanwhile. It does nothing if the
// execution no longer waits. It reports whether to look for more: not while a spent quota or a daily cap holds the bot.
func (c *Change) Offer(e *Execution) (more bool) {
	if until := later(timeOrZero(read(c, Bots, e.BotID).HeldUntil), c.cappedUntil(e.BotID)); until.After(c.Now) {
		c.setJob(OfferJob, e.BotID, until)
		return false
	}
	if e.Claimable() {
		c.markDispatched(e)
		e.OfferedAt = new(c.Now)
		c.enqueueCall(e, CallExecute, "")
		for _, m := range c.unreadMessages(e) {
			c.enqueueCall(e, CallMessage, m.ID)
		}
	}
	return true
}

// CallSucceeded records a bot's 2xx answer to a call about an unfinished execution. For a message, use SettleMessage.
func (c *Change) CallSucceeded(e *Execution, verb Verb) {
	if verb == CallExecute && !e.Claimed() {
		c.markClaimed(e, ClaimRequest{})
	}
}

// CallDelayed tells people that a call about an unfinished execution has failed for the first time, and will be tried again.
func (c *Change) CallDelayed(e *Execution, verb Verb, reason string) {
	if verb != CallExecute || !e.Claimed() {
		c.addNote(e, fmt.Sprintf("The call to /%s failed, and will be tried again: %s", verb, reason))
	}
}

// CallFailure is why a call will not be tried again.
type CallFailure struct {
	Reason string
	// Unreachable is whether the bot gave no final answer. NotFound and Conflict are the HTTP statuses 404 and 409.
	Unreachable, NotFound, Conflict bool
}

// CallFailed deals with a call about an unfinished execution that has failed for good.
func (c *Change) CallFailed(e *Execution, verb Verb, failure CallFailure) error {
	switch {
	case verb == CallExecute && !e.Claimed():
		// This is not retryable: a new execution has a new key, so a bot that got the call without answering would work twice.
		code := "BOT_REFUSED"
		if failure.Unreachable {
			code = "BOT_UNREACHABLE"
		}
		return c.finish(e, Failed, &Failure{Code: code, Message: "the bot did not take the work: " + failure.Reason})
	case verb == CallPause && failure.NotFound:
		c.declinePause(e, "this bot has no /pause")
	case verb == CallPause:
		c.declinePause(e, failure.Reason)
	case verb == CallExecute || failure.NotFound: // such a bot reads through the API, and a message that it leaves unread runs next
	case verb == CallMessage && failure.Conflict: // the bot is finishing, so the message runs next
	default:
		c.addNote(e, fmt.Sprintf("The call to /%s failed: %s", verb, failure.Reason))
	}
	return nil
}

// unansweredMessage returns the message that was posted to an execution's webhook bot and has no final answer, if any.
// The bot may have acted on it, so neither it nor a later message is queued when the bot finishes. Its call is repeated under the same key, and SettleMessage decides.
// If someone else ends the execution there is none, because the bot is then told to stop at once.
func (c *Change) unansweredMessage(e *Execution) id.ID {
	if e.OfferedAt == nil || c.Actor.ID != e.BotID {
		return ""
	}
	return read(c, UnansweredMessages, e.ID)
}

// awaitingLastAnswer returns an execution of the session that completed with a message to which its webhook bot has still
// given no final answer, or nil. A prompt that is typed now must not overtake that message.
func (c *Change) awaitingLastAnswer(s *Session) *Execution {
	if s.CurrentExecutionID == "" || s.HoldReason != "" {
		return nil
	}
	if e := c.Execution(s.CurrentExecutionID); e.Claimed() && e.OfferedAt == nil {
		return nil // its bot is no webhook bot
	}
	messageID := read(c, OverdueMessages, s.ID)
	if messageID == "" || read(c, QueuedMessages, messageID) {
		return nil
	}
	if m := get(c, Messages, messageID); m.isUnread() {
		return c.Execution(m.ExecutionID)
	}
	return nil
}

// WasCutOff reports whether a stop or a timeout ended the execution. Such an end queues every unread message, so none is posted again.
func (e *Execution) WasCutOff() bool { return e.Status == Stopped || e.Status == TimedOut }

// SettleMessage records whether a webhook bot accepted a message. One that it refused is queued: now if the execution has ended,
// and otherwise when it does. In that last case the caller must drop the call in this transaction, or a finish would take it for unanswered.
func (c *Change) SettleMessage(e *Execution, messageID id.ID, accepted bool) (dropCall bool, err error) {
	c.need(Messages.Key(messageID), QueuedMessages.Key(messageID))
	switch m := get(c, Messages, messageID); {
	case m == nil || m.ExecutionID != e.ID || !m.isUnread() || read(c, QueuedMessages, messageID):
	case e.WasCutOff(): // that end queued the message, so a person has since deleted it
	case e.Finished():
		return false, c.settleLastMessage(e, m, accepted)
	case accepted:
		c.markDelivered(e, m)
	default:
		return true, nil
	}
	return false, nil
}

// settleLastMessage settles the message that had no answer when its execution ended, and queues those that waited behind it.
func (c *Change) settleLastMessage(ended *Execution, m *Message, accepted bool) error {
	_, unread := splitAt(c.unreadMessages(ended), m.ID)
	if accepted {
		c.markDelivered(ended, m)
	} else {
		unread = slices.Concat([]*Message{m}, unread)
	}
	for _, next := range unread {
		if !read(c, QueuedMessages, next.ID) {
			if err := c.queueLateMessage(ended, next); err != nil {
				return err
			}
		}
	}
	return nil
}
