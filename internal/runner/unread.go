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

// sendUnread says that a message came to nothing. A stop or a crash can fall between its acknowledgement and the
// reply, so only the server knows whether there was one. Without one, the server queues the message itself.
func (e *execution) sendUnread(ctx context.Context, messageID string) error {
	reply, err := client.GetDelivery(ctx, e.api, messageID)
	if err != nil || reply.Node == nil || reply.Node.Subtask == nil {
		return err
	}
	if _, err := client.ReportNoDiff(ctx, e.api, reply.Node.Subtask.ID, unreadReason); err != nil {
		return err
	}
	_, err = client.ReportMessages(ctx, e.api, e.ExecutionID, []client.BotMessageInput{{
		Kind: client.MessageKindText, Body: fmt.Sprintf(unreadNotice, text.Headline(reply.Node.Body, 80)), IdempotencyKey: "unread-" + messageID,
	}})
	return err
}
