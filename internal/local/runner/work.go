package runner

import (
	"cmp"
	"context"
	"fmt"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
)

// work does what a new execution asks, once those before it in its session and its directory are out of the way.
func (e *execution) work(isRetry bool) (summary string, err error) {
	defer func() {
		// A stop makes whatever it interrupts fail, and is the real cause.
		if err != nil && e.live.Err() != nil {
			err = context.Cause(e.live)
		}
	}()
	if err := cmp.Or(e.sessionTurn.await(e.live), e.dirTurn.await(e.live)); err != nil {
		return "", err
	}
	order, err := e.readOrder()
	if err != nil {
		return "", err
	}
	if order.Trigger == client.TriggerRevert || order.Reverts != nil {
		e.recorder.note(func() { e.IsUndo = true })
	}
	e.inheritUsage()
	if err := e.insist(e.live, func() error { return e.rules.load(e.live) }); err != nil {
		return "", fmt.Errorf("the runner cannot read the rules: %w; is the server an older version?", err)
	}
	own := subtask{ID: order.Subtasks.Nodes[0].Id, Prompt: order.Subtasks.Nodes[0].Prompt}
	if !isRetry { // A retry that fails here must not cost the subtask the diff that it has.
		if err := e.recorder.expect(own); err != nil {
			return "", err
		}
	}
	if e.Worktree {
		err = e.prepareWorktree(order)
	} else {
		err = e.session.write(sessionRecord{Project: e.Project, Dir: e.Dir})
	}
	if err != nil {
		return "", err
	}
	var further []agent.Prompt
	if isRetry {
		if further, err = e.pickUp(own); err != nil {
			return "", err
		}
	}
	attachments, err := e.download(e.live, own.ID, order.Attachments)
	if err != nil {
		return "", attachmentFailure(err)
	}
	if err := e.awaitLeave(); err != nil {
		return "", err
	}
	if err := e.requireSameBranch(); err != nil {
		return "", err
	}
	e.recorder.turnTo(own.ID)
	if e.live.Err() != nil {
		return "", e.live.Err()
	}
	if e.IsUndo {
		return e.revert(order.Reverts)
	}
	return e.drive(e.cfg.Driver, agent.Job{
		ExecutionID:  e.ExecutionID,
		Conversation: text.Of(order.Session.ExternalId),
		Prompt:       agent.Prompt{ID: own.ID, Text: order.Prompt, Attachments: attachments},
		Retry:        isRetry,
		Further:      further,
		Standing:     order.Bot.Document.CurrentVersion.Content,
		Dir:          e.Dir,
		Project:      e.Project,
		StateDir:     e.session.stateDir(),
		Env:          e.agentEnv(),
		Tools:        e.toolServer(),
	}, true)
}

func attachmentFailure(err error) error {
	return &agent.Error{Code: "ATTACHMENT_UNAVAILABLE", Message: err.Error(), Retryable: true}
}

// readOrder uses the bot's token, since the order speaks of more than the execution's secret opens.
func (e *execution) readOrder() (order *client.Order, err error) {
	err = e.call(e.live, func(at *attempt) error {
		reply, err := client.GetOrder(e.live, e.bot, at.ExecutionID)
		if err != nil {
			return err
		}
		if order = reply.Execution; order == nil || order.Status.Finished() {
			return &client.Error{Code: client.Conflict}
		}
		return nil
	})
	switch {
	case client.Is(err, client.Conflict):
		return nil, errEnded
	case err != nil:
		return nil, fmt.Errorf("the runner cannot read the execution: %w", err)
	case len(order.Subtasks.Nodes) == 0:
		return nil, errNoSubtask
	}
	return order, nil
}
