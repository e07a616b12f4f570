package task

import (
	"context"

	"github.com/errand/errand/internal/base/id"
)

// SentPrompt is where a typed prompt went.
type SentPrompt struct {
	Session   *Session
	Execution *Execution
	// Message is nil unless it joined an execution that was running.
	Message *Message
}

// SendPrompt gives a session a prompt ahead of its queue: as a message if it is running, or else as an execution.
func (s *Service) SendPrompt(ctx context.Context, sessionID id.ID, content, idempotencyKey string) (*SentPrompt, error) {
	sent := &SentPrompt{}
	_, err := s.actOnSession(ctx, "sessionId", sessionID, func(c *change) error {
		result, err := c.sessionKeys("prompt").once(ctx, idempotencyKey, func() (id.ID, error) { return c.sendPrompt(ctx, content) })
		if err == nil && result.Kind() == id.Message {
			sent.Message, err = reread[Message](ctx, c, result)
			result = sent.Message.ExecutionID
		}
		if err != nil {
			return err
		}
		sent.Session = c.session
		sent.Execution, err = reread[Execution](ctx, c, result)
		return err
	})
	return sent, err
}

func (c *change) sendPrompt(ctx context.Context, content string) (id.ID, error) {
	if err := checkPrompt("content", content); err != nil {
		return "", err
	}
	if c.sessionRuns() {
		return c.send(ctx, PersonMessage{Body: content})
	}
	failed, err := c.failedPrompt(ctx)
	if err != nil {
		return "", err
	}
	if failed != nil && failed.Content == content && !c.session.InTerminal { // typing it again is a retry, or it would run twice
		err := c.retryPrompt(ctx, failed)
		return c.session.CurrentExecutionID, err
	}
	if err := c.consentToSpend(ctx); err != nil {
		return "", err
	}
	return c.runNow(ctx, &Execution{Trigger: Typed}, content)
}

// runNow starts an execution that a person asked for in the change's session, unless the task is busy.
func (c *change) runNow(ctx context.Context, run *Execution, prompt string) (id.ID, error) {
	if err := c.requireIdle(); err != nil {
		return "", err
	}
	err := c.createExecution(ctx, run, prompt)
	return run.ID, err
}
