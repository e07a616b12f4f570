package runner

import (
	"context"
	"errors"
	"time"

	"github.com/errand/errand/internal/client"
)

const (
	// faultPause and faultTries apply to faults in the server, as against outages, which the client waits out.
	faultPause = 2 * time.Second
	faultTries = 5
)

var errQuestionOpen = errors.New("the execution's question is still open")

// send delivers the outbox in order, up to its finish or its end. An error means that the runner stopped first.
func (e *execution) send(life lifetime) error {
	ctx := life.reporting
	for tries := 1; ; tries++ {
		batch, err := e.outbox.peek(ctx)
		if err != nil && ctx.Err() == nil {
			e.log.Error("cannot read a stored report, and will try again", "reason", err)
			await(ctx, nil, faultPause)
			tries = 0
			continue
		}
		if err != nil || len(batch) == 0 {
			return err
		}
		finish := batch[0].Finish
		if finish != nil {
			err = e.sendFinish(life, *finish)
		} else {
			err = e.sendMessages(ctx, batch)
		}
		switch {
		case err == nil:
		case ctx.Err() != nil, errors.Is(err, errQuestionOpen):
			return err
		case over(err):
			e.changed.ring() // The lease's holder reads the same, and ends the agent.
		case client.Is(err, client.InvalidInput, client.LimitExceeded), finish == nil && tries == faultTries:
			// One report that the server cannot take must not hold up the rest.
			e.log.Error("a report was refused and is dropped", "reason", err)
		default:
			e.log.Warn("a report failed and will be sent again", "reason", err)
			await(ctx, nil, faultPause)
			continue
		}
		if finish != nil {
			return nil
		}
		e.outbox.drop(len(batch))
		tries = 0
	}
}

func (e *execution) sendMessages(ctx context.Context, batch []report) error {
	messages := make([]client.BotMessageInput, len(batch))
	for i, r := range batch {
		messages[i] = *r.Message
	}
	_, err := client.ReportMessages(ctx, e.api, e.ExecutionID, messages)
	return err
}

func (e *execution) sendFinish(life lifetime, finish client.FinishExecutionInput) error {
	if finish.Outcome == client.OutcomeCompleted {
		if err := e.awaitAnswers(life); err != nil {
			return err
		}
	}
	if _, err := client.FinishExecution(life.reporting, e.api, finish); err != nil {
		return err
	}
	if finish.Error != nil {
		e.log.Info("execution failed", "reason", finish.Error.Message)
	} else {
		e.log.Info("execution completed")
	}
	return nil
}

// awaitAnswers returns once no question is open. Completing would expire it, and the work would pass for approved.
func (e *execution) awaitAnswers(life lifetime) error {
	for {
		changed := e.changed.next()
		reply, err := client.CountOpenQuestions(life.reporting, e.api, e.ExecutionID)
		if err != nil || reply.Execution == nil || reply.Execution.Interventions.TotalCount == 0 {
			return err
		}
		if await(life.work, changed, announceInterval); life.work.Err() != nil {
			return errQuestionOpen
		}
	}
}
