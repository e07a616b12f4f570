package runner

import (
	"context"
	"errors"
	"time"

	"golang.org/x/time/rate"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/client"
)

// mailInterval paces the reads that an agent's own messages cause, since they wake the courier too.
const mailInterval = 250 * time.Millisecond

var errNoSubtask = errors.New("the server opened no subtask for the prompt; is it an older version?")

// parcel is a person's message that is ready for the agent.
type parcel struct {
	messageID string
	prompt    agent.Prompt // without its id, which the acknowledgement gives
	result    chan error
}

// carryMessages offers the execution's unread messages, one at a time and oldest first, until ctx ends or the agent
// takes no more. Those that are left stay unacknowledged, and the server queues them.
func (e *execution) carryMessages(ctx context.Context, parcels chan<- parcel) {
	for pace := rate.NewLimiter(rate.Every(mailInterval), 4); pace.Wait(ctx) == nil; {
		mail := e.mail.next()
		p, err := e.nextParcel(ctx)
		if p != nil {
			select {
			case parcels <- *p:
				err = <-p.result
			case <-ctx.Done():
			}
		}
		switch {
		case ctx.Err() != nil, over(err), errors.Is(err, agent.ErrNoMorePrompts):
			return
		case err != nil:
			e.log.Warn("cannot pass a message on, and will try again", "reason", err)
			await(ctx, nil, faultPause)
		case p == nil:
			await(ctx, mail, announceInterval)
		}
	}
}

// nextParcel returns nil if no message is due.
func (e *execution) nextParcel(ctx context.Context) (*parcel, error) {
	reply, err := client.GetNextMessage(ctx, e.api, e.ExecutionID)
	if err != nil || reply.Execution == nil {
		return nil, err
	}
	unread := reply.Execution.Messages.Nodes
	if len(unread) == 0 || reply.Execution.Status == client.TaskStatusPaused {
		return nil, nil
	}
	m := unread[0]
	attachments, err := e.download(ctx, m.Id, m.Attachments)
	if err == nil {
		// The acknowledgement opens a subtask, under which the server files all that it gets from then on.
		err = e.outbox.flush(ctx)
	}
	if err != nil {
		return nil, err
	}
	return &parcel{messageID: m.Id, prompt: agent.Prompt{Text: m.Body, Attachments: attachments}, result: make(chan error, 1)}, nil
}

// take makes a message the runner's to deliver. It is recorded and acknowledged before the agent gets it,
// so that whatever fails, the server never queues a prompt that has already run.
func (e *execution) take(p parcel) (agent.Prompt, error) {
	if err := e.recorder.expect(subtask{MessageID: p.messageID, Prompt: p.prompt.Text}); err != nil {
		return agent.Prompt{}, err
	}
	err := e.insist(e.live, func() error {
		reply, err := client.AcknowledgeMessage(e.live, e.api, p.messageID)
		if err != nil {
			return err
		}
		opened := reply.AcknowledgeMessage.Message.Subtask
		if opened == nil {
			return errNoSubtask
		}
		p.prompt.ID = opened.Id
		return nil
	})
	if err != nil {
		return agent.Prompt{}, err
	}
	return p.prompt, e.recorder.expect(subtask{ID: p.prompt.ID, MessageID: p.messageID, Prompt: p.prompt.Text})
}
