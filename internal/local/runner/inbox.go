package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/runner/internal/wait"
	"github.com/errand/errand/internal/local/runner/workdir"
)

const (
	// messagePollInterval limits how often the inbox asks for a message, since the agent's own messages wake it too.
	messagePollInterval = 250 * time.Millisecond
	unreadReason        = "the agent never read this message"
)

// inbox fetches the messages that people send to a running execution, and hands them to the agent. Each becomes a subtask.
type inbox struct {
	*scope
	lease    *lease
	recorder *workdir.Recorder
}

// delivery is a person's message that is ready for the agent.
type delivery struct {
	attempt   *attempt
	messageID string
	prompt    agent.Prompt // without its ID, which comes with the acknowledgement
	result    chan error
}

// offerMessages sends the unread messages to deliveries, one at a time and oldest first, until ctx ends or the agent
// accepts no more. The rest stay unacknowledged, so the server queues them as the session's next prompts.
func (in *inbox) offerMessages(ctx context.Context, deliveries chan<- delivery) {
	for limit := rate.NewLimiter(rate.Every(messagePollInterval), 4); limit.Wait(ctx) == nil; {
		arrived, at := in.lease.messageAdded.Next(), in.lease.current.Load()
		d, err := in.next(ctx, at)
		if d != nil {
			select {
			case deliveries <- *d:
				err = <-d.result
			case <-ctx.Done():
			}
		}
		switch {
		case ctx.Err() != nil, errors.Is(err, agent.ErrNoMorePrompts):
			return
		case client.Over(err):
			if !in.lease.wasTransferred(ctx, at) {
				return
			}
		case err != nil:
			in.log.Warn("cannot pass a message on, and will try again", "reason", err)
			wait.Sleep(ctx, errorPause)
		case d == nil:
			select {
			case <-arrived:
			case <-at.ended: // Unread messages move to the retry.
			case <-ctx.Done():
			}
		}
	}
}

// next returns nil if there is no unread message, or the agent is halted.
func (in *inbox) next(ctx context.Context, at *attempt) (*delivery, error) {
	reply, err := client.GetNextMessage(ctx, at.api, at.ExecutionID)
	if err != nil || reply.Execution == nil {
		return nil, err
	}
	unread := reply.Execution.Messages.Nodes
	if len(unread) == 0 || reply.Execution.IsHalted {
		return nil, nil
	}
	m := unread[0]
	attachments, err := in.download(ctx, m.Id, m.Attachments)
	if err == nil {
		// Earlier reports go first: the acknowledgement opens a subtask, under which the server files all later ones.
		err = in.reports.Outbox.Flush(ctx)
	}
	if err != nil {
		return nil, err
	}
	return &delivery{attempt: at, messageID: m.Id, prompt: agent.Prompt{Text: m.Body, Attachments: attachments}, result: make(chan error, 1)}, nil
}

// accept records and acknowledges a message, and returns its prompt. That comes before the agent gets it,
// so that whatever fails, the server never queues a prompt that has already run.
func (in *inbox) accept(d delivery) (agent.Prompt, error) {
	if err := in.recorder.Expect(workdir.Subtask{MessageID: d.messageID, Prompt: d.prompt.Text}); err != nil {
		return agent.Prompt{}, err
	}
	err := retryServerErrors(in.work, in.log, func() (err error) {
		d.prompt.ID, err = in.acknowledge(d)
		return err
	})
	if err != nil {
		return agent.Prompt{}, err
	}
	return d.prompt, in.recorder.Expect(workdir.Subtask{ID: d.prompt.ID, MessageID: d.messageID, Prompt: d.prompt.Text})
}

// acknowledge returns the ID of the message's subtask. It does not wait for a transfer to a retry, because the agent
// cannot be paused while this runs.
func (in *inbox) acknowledge(d delivery) (subtaskID string, err error) {
	reply, err := client.AcknowledgeMessage(in.work, d.attempt.api, d.messageID)
	if client.Is(err, client.Unauthenticated) {
		// An earlier try may have succeeded before the secret expired. The server would then not offer the message again.
		if known, err := client.GetDelivery(in.work, in.runner.bot, d.messageID); err != nil {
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

// acceptedMessage is a person's message that an earlier attempt acknowledged.
type acceptedMessage struct {
	workdir.Subtask
	files []client.Enclosure
}

// continueEarlierAttempts restores a retry's subtasks as the previous attempt left them. It returns the prompts of the
// messages that were accepted after the execution's own prompt.
func (in *inbox) continueEarlierAttempts(own workdir.Subtask) (further []agent.Prompt, err error) {
	accepted, err := in.listAccepted()
	if err != nil {
		return nil, fmt.Errorf("the runner cannot read the earlier attempts' messages: %w", err)
	}
	subtasks := []workdir.Subtask{own}
	for _, m := range accepted {
		subtasks = append(subtasks, m.Subtask)
	}
	if err := in.recorder.Continue(subtasks); err != nil {
		return nil, err
	}
	for _, m := range accepted {
		attachments, err := in.download(in.work, m.MessageID, m.files)
		if err != nil {
			return nil, attachmentFailure(err)
		}
		further = append(further, agent.Prompt{ID: m.ID, Text: m.Prompt, Attachments: attachments})
	}
	return further, nil
}

// listAccepted asks the server, since a runner can be killed between an acknowledgement and its reply.
func (in *inbox) listAccepted() ([]acceptedMessage, error) {
	return client.Gather(client.NoLimit, func(first int, after *string) (accepted []acceptedMessage, _ client.Page, err error) {
		var reply *client.ListTakenMessagesResponse
		err = retryServerErrors(in.work, in.log, func() (err error) {
			reply, err = client.ListTakenMessages(in.work, in.runner.bot, in.claim.ExecutionID, first, after)
			return err
		})
		if err != nil || reply.Execution == nil {
			return nil, client.Page{}, err
		}
		page := reply.Execution.Subtasks
		for _, s := range page.Nodes {
			if messages := s.Messages.Nodes; s.Id != in.claim.PromptID && len(messages) > 0 {
				accepted = append(accepted, acceptedMessage{workdir.Subtask{ID: s.Id, MessageID: messages[0].Id, Prompt: s.Prompt}, messages[0].Attachments})
			}
		}
		return accepted, page.PageInfo, nil
	})
}

// returnUnread gives the server back the messages that were accepted and that the agent never started. It comes after
// the result, which decides whether a retry gets them. An error means that the runner stopped first.
func (in *inbox) returnUnread(ctx context.Context) error {
	for _, s := range in.recorder.Unstarted() {
		err := retryServerErrors(ctx, in.log, func() error { return in.returnMessage(ctx, in.lease.current.Load(), s.MessageID) })
		if err != nil && ctx.Err() != nil {
			return err
		}
		if err != nil && !client.Over(err) {
			in.log.Error("cannot say that the agent never read a message", "reason", err)
		}
	}
	return nil
}

// returnMessage has the server queue a message. A stop or a crash can come between an acknowledgement and its reply, so
// only the server knows whether the message was acknowledged. If it was not, the server has queued it already.
func (in *inbox) returnMessage(ctx context.Context, at *attempt, messageID string) error {
	reply, err := client.GetDelivery(ctx, in.runner.bot, messageID)
	if err != nil || reply.Node == nil || reply.Node.Subtask == nil {
		return err
	}
	if _, err := client.ReportNoDiff(ctx, at.api, reply.Node.Subtask.ID, unreadReason); err != nil {
		return err
	}
	_, err = client.ReturnMessage(ctx, at.api, messageID)
	return err
}
