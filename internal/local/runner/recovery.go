package runner

import (
	"context"
	"errors"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/proctree"
)

var (
	errRunnerLost     = &agent.Error{Code: codeRunnerLost, Retryable: true, Message: "the runner died while the agent was working"}
	errResultInOutbox = errors.New("the last runner left the work's result in the outbox")
)

// recoverClaims finishes the executions that the last runner in this folder left: it ends their processes, takes their
// last snapshots and sends their reports. It returns the claim that was sent and never answered, if there is one.
// That claim's agent cannot have started.
func (r *Runner) recoverClaims(life lifetime) (unanswered *claim, err error) {
	claims, err := r.folder.claims()
	if err != nil {
		return nil, err
	}
	for _, c := range claims {
		if c.ExecutionID == "" {
			unanswered = c
			continue
		}
		e, err := r.newExecution(life, c)
		if err != nil {
			return nil, err
		}
		// A worktree's setup command and the agent share this name for their process tree.
		if err := proctree.End(c.ExecutionID); err != nil {
			e.log.Error("cannot end what the last runner left", "reason", err)
		}
		result := e.reports.Outbox.Result()
		e.lease.nothingToTransfer.Store(result == nil || onlyAsksForRetry(result))
		r.executions.Go(func() { e.run(&recoveryJob{execution: e, hasResult: result != nil}) })
	}
	return unanswered, nil
}

// recoveryJob is an execution that a dead runner left. It starts no agent: if there is no result, the server retries it.
type recoveryJob struct {
	*execution
	// hasResult is whether the outbox already ends with the result.
	hasResult bool
}

// prepare cleans up after the agent, and keeps what has changed since it died out of its diff.
func (j *recoveryJob) prepare() error {
	j.cleanUpSandbox(func(ctx context.Context) ([]string, error) {
		return j.runner.confiner.launcher.Recover(ctx, j.claim.ExecutionID)
	})
	remote, outlivesRunner := j.runner.cfg.Driver.(agent.Remote)
	if !outlivesRunner {
		if earliest, latest, ok := j.claim.timeOfDeath(); ok {
			j.workdir.Recorder.ExcludeDowntime(earliest, latest)
		}
	} else if !j.hasResult {
		if err := remote.End(j.life.reporting, j.session.StateDir()); err != nil {
			j.log.Error("cannot end what the last runner left", "reason", err)
			j.reports.Notify(err.Error())
		}
	}
	return nil
}

func (j *recoveryJob) drive() (string, error) {
	if j.hasResult {
		return "", errResultInOutbox
	}
	return "", errRunnerLost
}
