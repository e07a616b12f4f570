package runner

import (
	"context"

	"github.com/errand/errand/internal/client"
)

const unreadReason = "the agent never read this message"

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

// excuseMessage has the server queue a message that the agent never read. A stop or a crash can fall between its acknowledgement and the
// reply, so only the server knows whether there was one. Without one, the server has queued it already.
func (e *execution) excuseMessage(ctx context.Context, at *attempt, messageID string) error {
	reply, err := client.GetDelivery(ctx, e.bot, messageID)
	if err != nil || reply.Node == nil || reply.Node.Subtask == nil {
		return err
	}
	if _, err := client.ReportNoDiff(ctx, at.api, reply.Node.Subtask.ID, unreadReason); err != nil {
		return err
	}
	_, err = client.ReturnMessage(ctx, at.api, messageID)
	return err
}
