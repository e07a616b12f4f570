package engine

import "github.com/errand/errand/internal/base/id"

// SentPrompt is where a typed prompt went.
type SentPrompt struct {
	Session   *Session
	Execution *Execution
	// Message is nil unless the prompt joined an execution: one that was running, or one that has an unanswered message for it to wait behind.
	Message *Message
}

// SendPrompt gives a session a prompt ahead of its queue: as a message if it is running, or else as an execution.
func (c *Change) SendPrompt(s *Session, content, key string) (*SentPrompt, error) {
	result, err := c.once(c.sessionKey(s, "prompt", key), func() (id.ID, error) { return c.sendPrompt(s, content) })
	if err != nil {
		return nil, err
	}
	sent := &SentPrompt{Session: s}
	if result.Kind() == id.Message {
		sent.Message = get(c, Messages, result)
		result = sent.Message.ExecutionID
	}
	sent.Execution = c.Execution(result)
	return sent, nil
}

// sendPrompt returns the id of the message or of the execution.
func (c *Change) sendPrompt(s *Session, content string) (id.ID, error) {
	if err := checkPrompt("content", content); err != nil {
		return "", err
	}
	if ended := c.awaitingLastAnswer(s); ended != nil {
		m := c.addMessage(ended, TextMessage, content, "") // SettleMessage queues it in its turn
		m.SubtaskID = ""
		return m.ID, nil
	}
	if c.isRunning(s) {
		return c.sendMessage(c.unfinished(), content, nil)
	}
	// Typing a failed prompt again is a retry. Otherwise it would run twice.
	if failed := c.queue(s).failed(); failed != nil && !s.InTerminal && c.contentOf(failed) == content {
		err := c.retryPrompt(s, failed)
		return s.CurrentExecutionID, err
	}
	if err := c.requireIdle(s); err != nil {
		return "", err
	}
	c.renewBudgetIfHeld(s)
	e := &Execution{Trigger: TriggerPrompt}
	err := c.startExecution(s, e, content)
	return e.ID, err
}
