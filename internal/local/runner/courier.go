package runner

import (
	"context"
	"errors"
	"time"

	"golang.org/x/time/rate"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
)

// mailInterval paces the reads that an agent's own messages cause, since they wake the courier too.
const mailInterval = 250 * time.Millisecond

var errNoSubtask = errors.New("the server opened no subtask for the prompt; is it an older version?")

// parcel is a person's message that is ready for the agent.
type parcel struct {
	at        *attempt
	messageID string
	prompt    agent.Prompt // without its id, which the acknowledgement gives
	result    chan error
}

// carryMessages offers the execution's unread messages, one at a time and oldest first, until ctx ends or the agent
// takes no more. Those that are left stay unacknowledged, and the server queues them.
func (e *execution) carryMessages(ctx context.Context, parcels chan<- parcel) {
	for pace := rate.NewLimiter(rate.Every(mailInterval), 4); pace.Wait(ctx) == nil; {
		mail, at := e.mail.next(), e.current.Load()
		p, err := e.nextParcel(ctx, at)
		if p != nil {
			select {
			case parcels <- *p:
				err = <-p.result
			case <-ctx.Done():
			}
		}
		switch {
		case ctx.Err() != nil, errors.Is(err, agent.ErrNoMorePrompts):
			return
		case client.Over(err):
			if !e.outlives(ctx, at) {
				return
			}
		case err != nil:
			e.log.Warn("cannot pass a message on, and will try again", "reason", err)
			await(ctx, nil, faultPause)
		case p == nil:
			select {
			case <-mail:
			case <-at.settled: // Unread messages move to the retry.
			case <-ctx.Done():
			case <-time.After(announceInterval):
			}
		}
	}
}

// nextParcel returns nil if no message is due.
func (e *execution) nextParcel(ctx context.Context, at *attempt) (*parcel, error) {
	reply, err := client.GetNextMessage(ctx, at.api, at.ExecutionID)
	if err != nil || reply.Execution == nil {
		return nil, err
	}
	unread := reply.Execution.Messages.Nodes
	if len(unread) == 0 || reply.Execution.IsHalted {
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
	return &parcel{at: at, messageID: m.Id, prompt: agent.Prompt{Text: m.Body, Attachments: attachments}, result: make(chan error, 1)}, nil
}

// take makes a message the runner's to deliver. It is recorded and acknowledged before the agent gets it,
// so that whatever fails, the server never queues a prompt that has already run.
func (e *execution) take(p parcel) (agent.Prompt, error) {
	if err := e.recorder.expect(subtask{MessageID: p.messageID, Prompt: p.prompt.Text}); err != nil {
		return agent.Prompt{}, err
	}
	err := e.insist(e.live, func() (err error) {
		p.prompt.ID, err = e.acknowledge(p)
		return err
	})
	if err != nil {
		return agent.Prompt{}, err
	}
	return p.prompt, e.recorder.expect(subtask{ID: p.prompt.ID, MessageID: p.messageID, Prompt: p.prompt.Text})
}

// acknowledge returns the id of the message's subtask. It waits for no retry, since no pause can reach the agent meanwhile.
func (e *execution) acknowledge(p parcel) (subtaskID string, err error) {
	reply, err := client.AcknowledgeMessage(e.live, p.at.api, p.messageID)
	if client.Is(err, client.Unauthenticated) {
		// An earlier try may have landed before the secret expired, and the message is then no longer on offer.
		if known, err := client.GetDelivery(e.live, e.bot, p.messageID); err != nil {
			return "", err
		} else if known.Node != nil && known.Node.Subtask != nil {
			return known.Node.Subtask.ID, nil
		}
	}
	if err != nil {
		return "", err
	}
	if opened := reply.AcknowledgeMessage.Message.Subtask; opened != nil {
		return opened.Id, nil
	}
	return "", errNoSubtask
}
