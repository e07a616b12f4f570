package runner

import (
	"cmp"
	"context"
	"errors"

	"github.com/errand/errand/internal/base/text"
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
		e.lease.nothingToTransfer.Store((result == nil || onlyAsksForRetry(result)) && !c.isAgentDone())
		if result == nil && c.isAgentDone() {
			e.occupyDirectory()
		}
		j := &recoveryJob{execution: e, hasResult: result != nil}
		j.stopWatch, _ = e.startWatch() // endRecovery saves the same records, and returns the error.
		r.executions.Go(func() { e.run(j) })
	}
	return unanswered, r.checks.endRecovery()
}

// recoveryJob is an execution that a dead runner left. It starts no agent. If the agent had finished, it runs the checks
// that have no result yet. Otherwise the server retries the execution.
type recoveryJob struct {
	*execution
	// hasResult is whether the outbox already ends with the result.
	hasResult bool
	// stopWatch is called once nothing that the dead runner started can write any more.
	stopWatch func()
}

// prepare cleans up after the agent, and keeps what has changed since it died out of its diff.
func (j *recoveryJob) prepare() error {
	defer j.stopWatch()
	j.cleanUpSandbox(func(ctx context.Context) ([]string, error) {
		return j.runner.confiner.launcher.Recover(ctx, j.claim.ExecutionID)
	})
	earliest, latest, hasRun := j.claim.timeOfDeath()
	if hasRun {
		j.workdir.CheckFiles.Recover(latest)
	}
	remote, outlivesRunner := j.runner.cfg.Driver.(agent.Remote)
	if !outlivesRunner {
		if hasRun {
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
	if !j.claim.isAgentDone() {
		return "", errRunnerLost
	}
	if err := j.dirLock.wait(j.work); err != nil {
		return "", err
	}
	if err := retryServerErrors(j.work, j.log, func() error { return j.agents.rules.load(j.work) }); err != nil {
		return "", cmp.Or(context.Cause(j.work), error(errRunnerLost))
	}
	return text.Of(j.claim.Checks.Work.Summary), nil
}
