package engine

import "time"

const unansweredMessage = "Nobody answered in time. Go on without this: choose the safest way yourself, and say in your reply what you could not ask."

// limitWait gives a bot's question the task's deadline for answers, unless it has an earlier one of its own.
func (c *Change) limitWait(q *Intervention) {
	if c.task.UnansweredSeconds == 0 || q.Kind.isServers() {
		return
	}
	if deadline := c.Now.Add(time.Duration(c.task.UnansweredSeconds) * time.Second); q.ExpiresAt == nil || q.ExpiresAt.After(deadline) {
		q.ExpiresAt, q.DeclinesUnanswered = &deadline, true
	}
}

// responseOnExpiry returns what the agent is told when a question's deadline passes, or nil.
// At the task's deadline that is always a refusal, even if the bot's default would allow something.
func (q *Intervention) responseOnExpiry() *Response {
	switch {
	case q.DeclinesUnanswered && q.Actions.has(denyAction):
		return &Response{Action: new(denyAction), Message: new(unansweredMessage)}
	case q.DeclinesUnanswered:
		return &Response{Message: new(unansweredMessage)}
	case q.DefaultAction != nil:
		return &Response{Action: q.DefaultAction}
	}
	return nil
}
