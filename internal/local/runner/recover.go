package runner

import (
	"errors"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/proctree"
)

var (
	errRunnerLost     = &agent.Error{Code: codeRunnerLost, Retryable: true, Message: "the runner died while the agent was working"}
	errResultOnRecord = errors.New("the last runner left the work's result in the outbox")
)

// recover deals with the claims that the last runner in this folder left: it ends their processes, takes their last
// snapshots and sends their reports. It returns the claim that was sent and never answered, if any, whose agent cannot
// have started.
func (r *Runner) recover(life lifetime) (unanswered *claim, err error) {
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
		// A worktree's setup and the agent after it have the same tree.
		if err := proctree.End(e.ExecutionID); err != nil {
			e.log.Error("cannot end what the last runner left", "reason", err)
		}
		result, outcome := e.outbox.result(), errResultOnRecord
		if result == nil {
			outcome = errRunnerLost
		}
		e.fruitless.Store(result == nil || isFruitless(result))
		r.executions.Go(func() {
			e.run(func() (string, error) {
				e.recoverSandbox()
				if result == nil {
					e.endRemote()
				}
				return "", outcome
			})
		})
	}
	return unanswered, nil
}

// endRemote ends the work that the last runner left in an agent's own server.
func (e *execution) endRemote() {
	if remote, ok := e.cfg.Driver.(agent.Remote); ok {
		if err := remote.End(e.life.reporting, e.session.stateDir()); err != nil {
			e.log.Error("cannot end what the last runner left", "reason", err)
			e.Message(agent.Message{Kind: agent.Text, Body: err.Error()})
		}
	}
}
