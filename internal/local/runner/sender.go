package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/runner/internal/wait"
	"github.com/errand/errand/internal/local/runner/outbox"
)

// sender delivers an execution's outbox to the server, in order. It and its parts run on one goroutine.
type sender struct {
	*scope
	lease     *lease
	questions *questions
	usage     *usageSender
	diffs     *diffSender
}

func newSender(s *scope, l *lease, q *questions) *sender {
	return &sender{
		scope: s, lease: l, questions: q,
		usage: &usageSender{scope: s, stepTokens: map[int]int64{}},
		diffs: &diffSender{scope: s, lease: l, storeWait: &storeWait{scope: s, questions: q}, tooBig: map[string]bool{}},
	}
}

// run returns once it has sent the result, or the outbox is closed and empty. An error means that the runner stopped first.
func (s *sender) run() error {
	ctx, box := s.life.reporting, s.reports.Outbox
	for {
		batch, err := box.Peek(ctx)
		if err != nil && ctx.Err() == nil {
			s.log.Error("cannot read a stored report, and will try again", "reason", err)
			wait.Sleep(ctx, errorPause)
			continue
		}
		if err != nil || len(batch) == 0 {
			return err
		}
		isFinish := batch[0].Finish != nil
		switch err := s.send(ctx, batch); {
		case err == nil:
		case ctx.Err() != nil, errors.Is(err, errQuestionOpen):
			return err
		case client.Over(err):
			// The server accepts some kinds of report after the execution's end, so the next one is still tried.
		case isFinish && isServerError(err):
			continue
		default:
			// One report that the server cannot accept must not block the rest.
			s.log.Error("a report was refused and is dropped", "reason", err)
		}
		if isFinish {
			return nil
		}
		box.Drop(len(batch))
	}
}

func (s *sender) send(ctx context.Context, batch []outbox.Report) error {
	r := batch[0]
	if r.Checkpoint != nil {
		return s.diffs.send(ctx, *r.Checkpoint, r.Superseded)
	}
	err := s.lease.call(ctx, func(at *attempt) (err error) {
		switch {
		case r.Batchable():
			err = sendMessages(ctx, at, batch)
		case r.Steps != nil:
			err = s.usage.sendSteps(ctx, at, r.Steps)
		case r.Usage != nil:
			err = s.usage.sendTotals(ctx, at, *r.Usage)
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
		case r.Checks != nil:
			err = sendChecks(ctx, at, *r.Checks)
		case r.Stall != nil:
			r.Stall.ExecutionId = at.ExecutionID
			_, err = client.ReportStall(ctx, at.api, *r.Stall)
		case r.Finish != nil:
			err = s.sendFinish(ctx, at, *r.Finish)
		}
		return err
	})
	if r.Usage != nil && !r.Batchable() && client.Is(err, client.Unauthenticated) {
		return retryServerErrors(ctx, s.log, func() error { return s.usage.saveUnreported(ctx, s.lease.current.Load(), *r.Usage) })
	}
	return err
}

func sendMessages(ctx context.Context, at *attempt, batch []outbox.Report) (err error) {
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

func (s *sender) sendFinish(ctx context.Context, at *attempt, finish client.FinishExecutionInput) error {
	if len(at.earlier) > 0 {
		s.diffs.resendFinal(ctx)
		if err := s.resendChecks(ctx, at); err != nil {
			return err
		}
	}
	if finish.Outcome == client.OutcomeCompleted {
		if err := s.questions.waitUntilAllAnswered(ctx, at); err != nil {
			return err
		}
	}
	finish.ExecutionId = at.ExecutionID
	if _, err := client.FinishExecution(ctx, at.api, finish); err != nil {
		return err
	}
	if finish.Error != nil {
		s.log.Info("execution failed", "reason", finish.Error.Message)
	} else {
		s.log.Info("execution completed")
	}
	return nil
}

// resendChecks gives a retry the results that earlier attempts got, of which the server passes on only some.
// They go one by one, since all their output together may be more than a request can hold.
func (s *sender) resendChecks(ctx context.Context, at *attempt) error {
	all := s.claim.checksReport()
	if all == nil {
		return nil
	}
	for one := range slices.Chunk(all.Checks, 1) {
		report := *all
		report.Checks = one
		if err := sendChecks(ctx, at, report); err != nil && !isRejected(err) {
			return err
		}
	}
	return nil
}
