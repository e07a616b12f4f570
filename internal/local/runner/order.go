package runner

import (
	"cmp"
	"fmt"
	"runtime"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/command"
)

// This file has the steps that a prompt and a landing both begin with.

// takeOrder waits for earlier executions in the session and the directory, and then reads what to do and the rules for it.
func (e *execution) takeOrder() (*client.Order, error) {
	if err := cmp.Or(e.sessionLock.wait(e.work), e.dirLock.wait(e.work)); err != nil {
		return nil, err
	}
	order, err := e.readOrder()
	if err != nil {
		return nil, err
	}
	if err := retryServerErrors(e.work, e.log, func() error { return e.agents.rules.load(e.work) }); err != nil {
		return nil, fmt.Errorf("the runner cannot read the rules: %w; is the server an older version?", err)
	}
	if len(order.Task.Variables) > 0 {
		e.saveClaim(func() { e.claim.Variables = order.Task.Variables })
	}
	return order, nil
}

// runSetup runs a worktree's setup command as a command agent, so that it is logged, paused, stopped and cleaned up like one.
func (e *execution) runSetup() error {
	if e.runner.cfg.Setup == "" {
		return nil
	}
	if err := e.lease.waitUntilNotHalted(); err != nil {
		return err
	}
	program, flag := "sh", "-c"
	if runtime.GOOS == "windows" {
		program, flag = "cmd", "/C"
	}
	shell, err := command.New(program, flag, e.runner.cfg.Setup)
	if err == nil {
		env := append(e.agents.env(), "ERRAND_PROJECT_DIR="+e.claim.Project)
		_, err = e.agents.run(shell, agent.Job{ExecutionID: e.claim.ExecutionID, Dir: e.claim.Dir, Env: env}, runOptions{})
	}
	if err != nil {
		return &agent.Error{
			Code:    "SETUP_FAILED",
			Message: "the worktree's setup failed: " + err.Error() + "; see the log, and check the runner's --setup, which runs again with the next prompt",
		}
	}
	return nil
}

// readOrder reads what the execution is to do. It uses the bot's token, because the execution's secret cannot read all of that.
func (e *execution) readOrder() (order *client.Order, err error) {
	err = e.lease.call(e.work, func(at *attempt) error {
		reply, err := client.GetOrder(e.work, e.runner.bot, at.ExecutionID)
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
	}
	return order, nil
}
