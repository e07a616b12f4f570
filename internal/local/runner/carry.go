package runner

import (
	"context"
	"errors"

	"github.com/errand/errand/internal/client"
)

const codeRunnerLost = "RUNNER_LOST"

var errNoRetry = errors.New("there is no retry for this runner")

// carryOver moves the work to the retry of an attempt whose lease has lapsed, so that a runner which was only cut off
// runs no prompt twice. It waits until that retry can be claimed, and reports false if there is none to wait for.
func (e *execution) carryOver(ctx context.Context, from *attempt) bool {
	for ctx.Err() == nil {
		changed := e.changed.next()
		if !e.carriers.wantsRetry(e) {
			return false
		}
		switch err := e.takeRetry(ctx, from); {
		case err == nil:
			return true
		case errors.Is(err, errNoRetry):
			return false
		case !client.Is(err, client.Conflict) && ctx.Err() == nil: // A conflict is a retry that is not due.
			e.log.Error("cannot carry the work over to its retry, and will try again", "reason", err)
		}
		await(ctx, changed, e.renewalInterval())
	}
	return false
}

// takeRetry can be repeated from any point, also after a crash.
func (e *execution) takeRetry(ctx context.Context, from *attempt) error {
	id, retry, err := e.findRetry(ctx, from.ExecutionID)
	if err != nil {
		return err
	}
	e.order(retry.Status, retry.IsHalted)
	reply, err := client.ClaimRetry(ctx, e.bot, id, e.RunnerID, int(e.cfg.Lease.Seconds()))
	if err != nil {
		return err
	}
	if reply.ClaimExecution.Secret == nil {
		return errNoRetry
	}
	to := client.Attempt{ExecutionID: id, Secret: *reply.ClaimExecution.Secret}
	if err := e.copySteps(ctx, from.ExecutionID, to); err != nil {
		return err
	}
	if err := e.copySandboxLevel(ctx, to); err != nil {
		return err
	}
	e.recorder.note(func() { e.Attempts = append(e.Attempts, to) })
	e.carriers.join(e)
	e.enter()
	e.publishAttempts()
	e.log.Info("work carried over", "retry", id)
	return nil
}

// findRetry follows lapsed attempts to the one that is unfinished. There are several if a claim's reply was lost.
func (e *execution) findRetry(ctx context.Context, lapsedID string) (id string, retry *client.Fate, err error) {
	for id = lapsedID; ; id = retry.Retry.Id {
		reply, err := client.GetFate(ctx, e.bot, id)
		if err != nil && !client.Over(err) {
			return "", nil, err
		}
		if err != nil || reply.Execution == nil {
			return "", nil, errNoRetry
		}
		switch retry = reply.Execution; {
		case retry.Session.Runner == nil || retry.Session.Runner.Id != e.RunnerID:
			return "", nil, errNoRetry
		case !retry.Status.Finished() && id != lapsedID:
			return id, retry, nil
		case retry.Error == nil || retry.Error.Code != codeRunnerLost || retry.Retry == nil:
			return "", nil, errNoRetry
		}
	}
}

// copySteps gives a retry the steps of a lapsed attempt as they stood before the lapse failed those in progress.
// They come from the server, because a script reports its own. Their tokens stay behind.
func (e *execution) copySteps(ctx context.Context, fromID string, to client.Attempt) error {
	reply, err := client.GetRecord(ctx, e.bot, fromID)
	if err != nil || reply.Execution == nil || len(reply.Execution.Steps) == 0 {
		return err
	}
	var steps []client.StepInput
	for _, s := range reply.Execution.Steps {
		if lapse := reply.Execution.CompletedAt; s.Status == client.StepStatusFailed && lapse != nil && s.CompletedAt != nil && s.CompletedAt.Equal(*lapse) {
			s.Status = client.StepStatusInProgress
		}
		steps = append(steps, client.StepInput{OrderIndex: s.OrderIndex, Title: &s.Title, Status: &s.Status})
	}
	_, err = client.ReportSteps(ctx, e.bot.WithToken(to.Secret), to.ExecutionID, steps)
	return err
}

// isFruitless reports whether a result only calls for another attempt. Carrying it over would use that attempt up.
func isFruitless(finish *client.FinishExecutionInput) bool {
	return finish.Error != nil && finish.Error.Retryable && finish.Error.RetryAt == nil
}
