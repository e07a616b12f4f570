package runner

import (
	"cmp"
	"context"
	"fmt"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/text"
)

// work does what a new execution asks, once those before it in its session and its directory are out of the way.
func (e *execution) work() (summary string, err error) {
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
	own := order.Subtasks.Nodes[0]
	if err := e.recorder.expect(subtask{ID: own.Id, Prompt: own.Prompt}); err != nil {
		return "", err
	}
	if e.Worktree {
		err = e.prepareWorktree(order)
	} else {
		err = e.session.write(sessionRecord{Project: e.Project, Dir: e.Dir})
	}
	if err != nil {
		return "", err
	}
	attachments, err := e.download(e.live, e.ExecutionID, order.Attachments)
	if err != nil {
		return "", &agent.Error{Code: "ATTACHMENT_UNAVAILABLE", Message: err.Error(), Retryable: true}
	}
	if err := e.awaitLeave(); err != nil {
		return "", err
	}
	e.recorder.turnTo(own.Id)
	if e.live.Err() != nil {
		return "", e.live.Err()
	}
	if order.Trigger == client.TriggerRevert {
		return e.revert(order.Reverts)
	}
	return e.drive(e.cfg.Driver, agent.Job{
		ExecutionID:  e.ExecutionID,
		Conversation: text.Of(order.Session.ExternalId),
		Prompt:       agent.Prompt{ID: own.Id, Text: order.Prompt, Attachments: attachments},
		Standing:     order.Bot.Document.CurrentVersion.Content,
		Dir:          e.Dir,
		StateDir:     e.session.stateDir(),
		Env:          e.agentEnv(),
	}, true)
}

// readOrder uses the bot's token, since the order speaks of more than the execution's secret opens.
func (e *execution) readOrder() (order *client.Order, err error) {
	err = e.insist(e.live, func() error {
		reply, err := client.GetOrder(e.live, e.Runner.api, e.ExecutionID)
		if err == nil {
			order = reply.Execution
		}
		return err
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("the runner cannot read the execution: %w", err)
	case order == nil || order.Status.Finished():
		return nil, errEnded
	case len(order.Subtasks.Nodes) == 0:
		return nil, errNoSubtask
	}
	return order, nil
}
