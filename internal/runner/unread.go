package runner

import (
	"context"
	"fmt"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/text"
)

const (
	unreadReason = "the agent never read this message"
	unreadNotice = "The execution ended before the agent read the message “%s”. It is not queued: send it again if you still want it done."
)

// sendUnread accounts for the messages that the agent never turned to. It comes after the finish, since only that
// decides whether a retry gives them to the agent. An error means that the runner stopped first.
func (e *execution) sendUnread(ctx context.Context) error {
	for _, s := range e.recorder.waiting() {
		err := e.insist(ctx, func() error { return e.excuseMessage(ctx, e.current.Load(), s.MessageID) })
		if err != nil && ctx.Err() != nil {
			return err
		}
		if err != nil && !client.Over(err) {
			e.log.Error("cannot say that the agent never read a message", "reason", err)
		}
	}
	return nil
}

// excuseMessage says that a message came to nothing. A stop or a crash can fall between its acknowledgement and the
// reply, so only the server knows whether there was one. Without one, the server queues the message itself.
func (e *execution) excuseMessage(ctx context.Context, at *attempt, messageID string) error {
	reply, err := client.GetDelivery(ctx, e.bot, messageID)
	if err != nil || reply.Node == nil || reply.Node.Subtask == nil {
		return err
	}
	if _, err := client.ReportNoDiff(ctx, at.api, reply.Node.Subtask.ID, unreadReason); err != nil {
		return err
	}
	fate, err := client.GetFate(ctx, e.bot, at.ExecutionID)
	if err != nil || fate.Execution == nil || fate.Execution.Retry != nil {
		return err
	}
	_, err = client.ReportMessages(ctx, at.api, at.ExecutionID, []client.BotMessageInput{{
		Kind: client.MessageKindText, Body: fmt.Sprintf(unreadNotice, text.Headline(reply.Node.Body, 80)), IdempotencyKey: "unread-" + messageID,
	}})
	return err
}
