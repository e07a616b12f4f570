package runner

import (
	"context"
	"errors"
	"time"

	"github.com/errand/errand/internal/client"
)

// These apply to faults in the server, as against outages, which the client waits out for ever.
const (
	firstFaultPause = 50 * time.Millisecond
	faultPause      = 3 * time.Second
	// faultPatience outlasts a bad deployment or a database's failover, and still lets a result pass a poisoned report.
	faultPatience = 10 * time.Minute
	// faultTries keeps the time of an outage from using that patience up.
	faultTries = 5
)

// refused reports whether an error means that the server will never take what it was sent.
func refused(err error) bool { return client.Is(err, client.InvalidInput, client.LimitExceeded) }

// faulty reports whether an error is the fault of the server or of a proxy, so that the same call may yet succeed.
func faulty(err error) bool { return client.Is(err, client.Internal, client.Foreign) }

// insist repeats a call that is safe to repeat while it fails as faulty, for as long as faultPatience.
func (e *execution) insist(ctx context.Context, call func() error) error {
	began := time.Now()
	for tries, pause := 1, firstFaultPause; ; tries, pause = tries+1, min(2*pause, faultPause) {
		err := call()
		if !faulty(err) || (tries >= faultTries && time.Since(began) >= faultPatience) {
			return err
		}
		if tries == 1 {
			e.log.Warn("a call failed and will be repeated", "reason", err)
		}
		if await(ctx, nil, pause); ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// send delivers the outbox in order, up to its finish or its end. An error means that the runner stopped first.
func (e *execution) send() error {
	ctx := e.life.reporting
	for {
		batch, err := e.outbox.peek(ctx)
		if err != nil && ctx.Err() == nil {
			e.log.Error("cannot read a stored report, and will try again", "reason", err)
			await(ctx, nil, faultPause)
			continue
		}
		if err != nil || len(batch) == 0 {
			return err
		}
		isFinish := batch[0].Finish != nil
		switch err := e.deliver(ctx, batch); {
		case err == nil:
		case ctx.Err() != nil, errors.Is(err, errQuestionOpen):
			return err
		case client.Over(err):
			// The server takes some kinds of report after the end, so the next is still tried.
		case isFinish && faulty(err):
			continue
		default:
			// One report that the server cannot take must not hold up the rest.
			e.log.Error("a report was refused and is dropped", "reason", err)
		}
		if isFinish {
			return nil
		}
		e.outbox.drop(len(batch))
	}
}

func (e *execution) deliver(ctx context.Context, batch []report) error {
	r := batch[0]
	if r.Checkpoint != nil {
		return e.sendCheckpoint(ctx, *r.Checkpoint, r.superseded)
	}
	err := e.call(ctx, func(at *attempt) (err error) {
		switch {
		case r.batched():
			err = sendMessages(ctx, at, batch)
		case r.Steps != nil:
			err = e.sendSteps(ctx, at, r.Steps)
		case r.Usage != nil:
			err = e.sendUsage(ctx, at, *r.Usage)
		case r.Session != nil:
			r.Session.ExecutionId = at.ExecutionID
			_, err = client.ReportSession(ctx, at.api, *r.Session)
		case r.Sandbox != nil:
			r.Sandbox.ExecutionId = at.ExecutionID
			_, err = client.ReportSandbox(ctx, at.api, *r.Sandbox)
		case r.NoDiff != nil:
			_, err = client.ReportNoDiff(ctx, at.api, r.NoDiff.SubtaskID, r.NoDiff.Reason)
		case r.Withdrawal != nil:
			err = sendWithdrawal(ctx, at, *r.Withdrawal)
		case r.Finish != nil:
			err = e.sendFinish(ctx, at, *r.Finish)
		}
		return err
	})
	if r.Usage != nil && !r.batched() && client.Is(err, client.Unauthenticated) {
		return e.insist(ctx, func() error { return e.bequeathUsage(ctx, *r.Usage) })
	}
	return err
}

func sendMessages(ctx context.Context, at *attempt, batch []report) (err error) {
	var messages []client.BotMessageInput
	for _, r := range batch {
		if r.Message != nil {
			messages = append(messages, *r.Message)
		}
	}
	if len(messages) > 0 {
		_, err = client.ReportMessages(ctx, at.api, at.ExecutionID, messages)
	}
	return err
}

func (e *execution) sendFinish(ctx context.Context, at *attempt, finish client.FinishExecutionInput) error {
	// Claiming a retry reopens the subtask's diff, which may have been closed under the attempt before.
	if closing := e.recorder.closing(); closing != nil && len(at.earlier) > 0 {
		if err := e.sendCheckpoint(ctx, *closing, false); err != nil && ctx.Err() == nil && !client.Over(err) {
			e.log.Error("cannot close a diff under the retry", "reason", err)
		}
	}
	if finish.Outcome == client.OutcomeCompleted {
		if err := e.awaitAnswers(ctx, at); err != nil {
			return err
		}
	}
	finish.ExecutionId = at.ExecutionID
	if _, err := client.FinishExecution(ctx, at.api, finish); err != nil {
		return err
	}
	if finish.Error != nil {
		e.log.Info("execution failed", "reason", finish.Error.Message)
	} else {
		e.log.Info("execution completed")
	}
	return nil
}
