package engine

import (
	"slices"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
)

// A person's message that the agent never read is not lost. It passes to a retry, or else becomes a pretask.

func (c *Change) unreadMessages(e *Execution) []*Message {
	return matching(c, read(c, UnreadMessages, e.ID), func(m *Message) bool { return m.ExecutionID == e.ID && m.isUnread() })
}

// moveUnreadMessages passes a failed execution's unread messages to its retry, with their attachments.
func (c *Change) moveUnreadMessages(from, to *Execution) {
	messages := c.unreadMessages(from)
	var attachments []Key
	for _, m := range messages {
		attachments = append(attachments, Attachments.Key(m.ID))
	}
	c.need(attachments...)
	for _, m := range messages {
		m.ExecutionID = to.ID
		for _, f := range trackAll(c, read(c, Attachments, m.ID)) {
			f.ExecutionID = to.ID
		}
	}
}

// queueUnreadMessages queues the messages that an ended execution's agent never read. With runNext they run
// whatever autoExecute says. Without it, the messages that were queued earlier lose that privilege too.
func (c *Change) queueUnreadMessages(s *Session, ended *Execution, runNext bool) {
	if !runNext {
		for _, p := range c.queue(s) {
			p.RunsNext = false
		}
	}
	messages := c.unreadMessages(ended)
	if len(messages) > 0 {
		messages, _ = splitAt(messages, c.unansweredMessage(ended)) // SettleMessage queues the rest
	}
	if ended.RetryOfID != "" && !ended.Claimed() {
		returned := read(c, ReturnedMessages, ended.ID)
		for _, m := range returned {
			c.saveResult(lateMessageKey(m), m.ID)
		}
		messages = slices.Concat(returned, messages)
	}
	c.queueMessages(s, messages, runNext)
}

// splitAt returns the messages before the one with an id, and those after it. If none has the id, all come before.
func splitAt(messages []*Message, messageID id.ID) (before, after []*Message) {
	i := slices.IndexFunc(messages, func(m *Message) bool { return m.ID == messageID })
	if i < 0 {
		return messages, nil
	}
	return messages[:i], messages[i+1:]
}

// queueMessages puts messages at the head of the queue, behind earlier messages. Those that run next go ahead of any that a hold keeps waiting.
func (c *Change) queueMessages(s *Session, messages []*Message, runNext bool) {
	if len(messages) == 0 {
		return
	}
	added := make([]*Pretask, len(messages))
	for i, m := range messages {
		content := m.Body
		if text.Blank(content) {
			content = "See the attached files."
		}
		added[i] = c.newPretask(s, content)
		added[i].MessageID, added[i].RunsNext = m.ID, runNext
	}
	overtakesHeld := runNext && s.HoldReason != ""
	var aheadOf *Pretask
	for _, p := range c.queue(s).pending() {
		if p.MessageID == "" || overtakesHeld && !p.RunsNext {
			aheadOf = p
			break
		}
		p.RunsNext = runNext
	}
	c.addPretasks(s, aheadOf, added...)
}

// ReturnMessage queues a message that a bot acknowledged, but that its agent had not read when an attempt ended.
// If a retry follows, that gives the message to the agent instead, unless it has no agent or ends before it is claimed.
func (c *Change) ReturnMessage(e *Execution, messageID id.ID) (*Message, error) {
	m := get(c, Messages, messageID)
	if m.DeliveredAt == nil {
		return m, nil // the end of its execution queues it
	}
	if !e.Finished() {
		return nil, fault.Conflict("this message's execution is %s; finish it first", e.Status)
	}
	switch retry := read(c, Retries, e.ID); {
	case retry == nil || !retry.kind().hasAgent || retry.Finished() && !retry.Claimed():
		return m, c.queueLateMessage(e, m)
	case !retry.Claimed():
		m.ReturnedToID = retry.ID
	}
	return m, nil
}

func lateMessageKey(m *Message) IdempotencyKey { return newKey(string(m.ID), "unread") }

// queueLateMessage queues a message that turns out to be unread after its execution has ended. It does so only once.
func (c *Change) queueLateMessage(ended *Execution, m *Message) error {
	_, err := c.once(lateMessageKey(m), func() (id.ID, error) {
		s := c.Session(m.SessionID)
		c.queueMessages(s, []*Message{m}, (ended.Status == Completed || ended.isAgentDone()) && s.HoldReason == "")
		return m.ID, c.advanceQueue(s)
	})
	return err
}
