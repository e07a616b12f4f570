package runner

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/runner/internal/wait"
)

// If a runner is cut off for a whole lease, the server fails its attempt with RUNNER_LOST and creates a retry. The agent may
// still be running, or have finished. So the runner claims that retry and reports the same work under it, instead of
// running the prompt twice. This is called transferring the work.

const codeRunnerLost = "RUNNER_LOST"

var errNoRetry = errors.New("there is no retry for this runner")

// transferToRetry waits until the retry of an expired attempt can be claimed, and transfers the work to it.
// It reports false if there is no such retry, or nothing to transfer.
func (l *lease) transferToRetry(ctx context.Context, from *attempt) bool {
	for ctx.Err() == nil {
		changed := l.runner.changed.Next()
		if !l.runner.transfers.wantsRetry(l) {
			return false
		}
		switch err := l.claimRetry(ctx, from); {
		case err == nil:
			return true
		case errors.Is(err, errNoRetry):
			return false
		case !client.Is(err, client.Conflict) && ctx.Err() == nil: // A conflict means that the retry is not due yet.
			l.log.Error("cannot transfer the work to its retry, and will try again", "reason", err)
		}
		wait.For(ctx, changed, l.runner.renewalInterval())
	}
	return false
}

// claimRetry can be repeated after a failure at any point, also after a crash.
func (l *lease) claimRetry(ctx context.Context, from *attempt) error {
	id, retry, err := l.findRetry(ctx, from.ExecutionID)
	if err != nil {
		return err
	}
	l.setHalt(retry.Status, retry.IsHalted)
	reply, err := client.ClaimRetry(ctx, l.runner.bot, id, l.claim.RunnerID, int(l.runner.cfg.Lease.Seconds()))
	if err != nil {
		return err
	}
	if reply.ClaimExecution.Secret == nil {
		return errNoRetry
	}
	to := client.Attempt{ExecutionID: id, Secret: *reply.ClaimExecution.Secret}
	if err := l.claim.saveCheckKey(id, text.Of(reply.ClaimExecution.CheckKey)); err != nil {
		l.log.Error("cannot save the retry's key, which a crash would lose", "reason", err)
	}
	if err := l.copySteps(ctx, from.ExecutionID, to); err != nil {
		return err
	}
	if err := l.copySandboxLevel(ctx, to); err != nil {
		return err
	}
	l.saveClaim(func() { l.claim.Attempts = append(l.claim.Attempts, to) })
	l.runner.transfers.add(l)
	l.useLatestAttempt()
	l.publishAttempts()
	l.log.Info("work transferred to its retry", "retry", id)
	return nil
}

// findRetry follows the chain of expired attempts to the unfinished one. There are several if a claim's reply was lost.
func (l *lease) findRetry(ctx context.Context, expiredID string) (id string, retry *client.Fate, err error) {
	for id = expiredID; ; id = retry.Retry.Id {
		reply, err := client.GetFate(ctx, l.runner.bot, id)
		if err != nil && !client.Over(err) {
			return "", nil, err
		}
		if err != nil || reply.Execution == nil {
			return "", nil, errNoRetry
		}
		switch retry = reply.Execution; {
		case retry.Session.Runner == nil || retry.Session.Runner.Id != l.claim.RunnerID:
			return "", nil, errNoRetry
		case !retry.Status.Finished() && id != expiredID:
			return id, retry, nil
		case retry.Error == nil || retry.Error.Code != codeRunnerLost || retry.Retry == nil:
			return "", nil, errNoRetry
		}
	}
}

// copySteps gives a retry the steps of an expired attempt, as they were before the expiry failed those in progress.
// It reads them from the server, because a script reports its steps without the runner. Their tokens are not copied.
func (l *lease) copySteps(ctx context.Context, fromID string, to client.Attempt) error {
	reply, err := client.GetRecord(ctx, l.runner.bot, fromID)
	if err != nil || reply.Execution == nil || len(reply.Execution.Steps) == 0 {
		return err
	}
	var steps []client.StepInput
	for _, s := range reply.Execution.Steps {
		if expiry := reply.Execution.CompletedAt; s.Status == client.StepStatusFailed && expiry != nil && s.CompletedAt != nil && s.CompletedAt.Equal(*expiry) {
			s.Status = client.StepStatusInProgress
		}
		steps = append(steps, client.StepInput{OrderIndex: s.OrderIndex, Title: &s.Title, Status: &s.Status})
	}
	_, err = client.ReportSteps(ctx, l.runner.bot.WithToken(to.Secret), to.ExecutionID, steps)
	return err
}

// copySandboxLevel reports the level at which the work runs under the retry too.
func (l *lease) copySandboxLevel(ctx context.Context, to client.Attempt) (err error) {
	var level client.SandboxLevel
	if l.claim.WithLock(func() { level = l.claim.Sandbox }); level != "" {
		_, err = client.ReportSandbox(ctx, l.runner.bot.WithToken(to.Secret), client.ReportSandboxInput{ExecutionId: to.ExecutionID, Level: level})
	}
	return err
}

// onlyAsksForRetry reports whether a result is a failure that calls for another attempt. Transferring it to a retry would
// use that attempt up.
func onlyAsksForRetry(finish *client.FinishExecutionInput) bool {
	return finish.Error != nil && finish.Error.Retryable && finish.Error.RetryAt == nil
}

// transfers tracks the leases whose work could be transferred. The claimer may get such a retry first, and must not start it anew.
type transfers struct {
	mu sync.Mutex
	// retryClaimed is whether the claimer has got a lease's retry, which that lease must then take.
	retryClaimed map[*lease]bool
}

func newTransfers() *transfers { return &transfers{retryClaimed: map[*lease]bool{}} }

// add registers a lease, or records that it has taken the retry that the claimer got.
func (t *transfers) add(l *lease) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.retryClaimed[l] = false
}

func (t *transfers) remove(l *lease) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.retryClaimed, l)
}

// leases returns all the runner's leases.
func (t *transfers) leases() []*lease {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Keys(t.retryClaimed))
}

// handOver reports whether work on a prompt is already here, and will take the retry that the claimer got.
// The lease needs no secret from the claimer, because a runner may claim an execution that it holds again.
func (t *transfers) handOver(promptID string) (taken bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for l := range t.retryClaimed {
		if l.claim.PromptID == promptID && !l.nothingToTransfer.Load() {
			t.retryClaimed[l], taken = true, true
		}
	}
	return taken
}

// wantsRetry reports whether a lease has work to transfer, or must take a retry that the claimer got.
func (t *transfers) wantsRetry(l *lease) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !l.nothingToTransfer.Load() || t.retryClaimed[l]
}
