package runner

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/runner/outbox"
	"github.com/errand/errand/internal/local/runner/stall"
	"github.com/errand/errand/internal/local/runner/workdir"
)

// agentRunner runs an execution's programs, one after another: the agent, a worktree's setup command, and checks.
type agentRunner struct {
	*scope
	lease     *lease
	recorder  *workdir.Recorder
	questions *questions
	inbox     *inbox
	rules     ruleCache
}

// runOptions says how one program's run differs from the others.
type runOptions struct {
	// isAgent is set for the agent itself, which gets the messages that people send, and is watched for loops and silence.
	isAgent bool
	// isCheck is set for a check. That cannot report on the execution, and spends nothing, so no budget halts it.
	isCheck bool
	// inProject runs it in the project's own folder, even if the session has a worktree.
	inProject bool
	// onSuccess, if set, is called as soon as the program has succeeded, before its sandbox is cleaned up.
	onSuccess func(summary string)
}

// runCheck runs a check, with none of the execution's secrets in its environment.
func (a *agentRunner) runCheck(driver agent.Driver) (output string, err error) {
	a.runner.changed.Broadcast() // The lease then repeats a pause that the program before has already taken.
	return a.run(driver, agent.Job{ExecutionID: a.claim.ExecutionID, Dir: a.claim.Dir, Env: []string{"PWD=" + a.claim.Dir}}, runOptions{isCheck: true})
}

// run starts a driver's job in a sandbox, and applies pauses and stops until it ends. When it returns, none of the job's
// processes is left and no question will stay open.
func (a *agentRunner) run(driver agent.Driver, job agent.Job, options runOptions) (summary string, err error) {
	a.recorder.ClearIdle(workdir.IdleBeforeRetry)
	variables, err := offeredVariables(a.runner.cfg.OfferEnv).pick(a.claim.Variables)
	if err != nil {
		return "", err
	}
	job.Env = slices.Concat(variables, job.Env)
	inWorktree := a.claim.InWorktree && !options.inProject
	stopWatch, err := a.startWatchIn(inWorktree)
	defer stopWatch()
	if err != nil {
		return "", err
	}
	running, end := context.WithCancel(a.work)
	h := &host{agentRunner: a, running: running, sandbox: &runSandbox{scope: a.scope, recorder: a.recorder, isCheck: options.isCheck, inWorktree: inWorktree}}
	h.stalls = a.newStallDetector()
	var background sync.WaitGroup
	defer func() {
		end()
		background.Wait()
		h.sandbox.close()
		h.waitForWithdrawals()
	}()
	a.lease.publishAttempts()
	if err := h.sandbox.open(driver, &job, &networkPolicy{host: h}); err != nil {
		return "", err
	}
	job.Masker = a.maskSecretsOf(job)
	h.tools = watchTools(a.recorder, driver, job)
	background.Go(func() {
		if err := a.claim.keepAliveFile(running); err != nil {
			a.log.Warn("cannot record that the runner is alive", "reason", err)
		}
	})
	run, err := driver.Start(a.work, job, h)
	if err != nil {
		return "", err
	}
	background.Go(func() { h.sandbox.guardRepositories(running) })
	deliveries := make(chan delivery)
	if options.isAgent {
		background.Go(func() { h.stalls.WatchSilence(running) })
		background.Go(func() { a.inbox.offerMessages(running, deliveries) })
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		summary, err = run.Wait()
	}()
	if reason := h.control(run, options, deliveries, done); reason != nil {
		a.reports.Outbox.LiftLimit()
		a.recorder.ClearIdle(workdir.IdlePaused) // A stop wakes a paused agent, which may write as it cleans up.
		run.Stop()
		<-done
		return "", reason // A stopped agent may exit with status 0, so its own result does not count.
	}
	if err == nil && options.onSuccess != nil {
		options.onSuccess(summary)
	}
	return summary, err
}

func (a *agentRunner) newStallDetector() *stall.Detector {
	return stall.New(stall.Config{
		Clock: a.runner.cfg.Clock, IsWaiting: a.lease.isWaiting.Load,
		Files: func(isExact bool) string {
			if isExact {
				a.recorder.Checkpoint()
			}
			return a.recorder.LatestSnapshot()
		},
		Report: func(kind client.StallKind, description string) {
			a.reports.Post(outbox.Report{Stall: &client.ReportStallInput{Kind: kind, Description: &description, IdempotencyKey: new(client.NewKey())}})
		},
	})
}

// control sends a run its messages, pauses and resumes, from one goroutine because a run takes one call at a time.
// It returns nil once the run is done, or else the reason to stop it.
func (h *host) control(run agent.Run, options runOptions, deliveries <-chan delivery, done <-chan struct{}) error {
	var declined *attempt // the attempt under which the current halt for the budget was declined
	for paused := false; ; {
		deliverable := deliveries
		if paused {
			deliverable = nil
		}
		select {
		case <-done:
			return nil
		case <-h.work.Done():
			return context.Cause(h.work)
		case d := <-deliverable:
			d.result <- run.Send(func() (agent.Prompt, error) { return h.inbox.accept(d) })
		case halt := <-h.lease.halts:
			if halt == haltedByBudget && options.isCheck {
				halt = notHalted
			}
			if halt != haltedByBudget {
				declined = nil
			}
			switch at := h.lease.current.Load(); {
			case halt == notHalted && paused:
				h.recorder.ClearIdle(workdir.IdlePaused)
				h.stalls.Resumed()
				if err := run.Resume(); err != nil {
					return err
				}
				paused = false
			case halt == notHalted, paused, declined == at:
			default:
				refusal := run.Pause()
				if paused = refusal == nil; paused {
					h.recorder.SetIdle(workdir.IdlePaused)
				} else if h.declinePause(at, refusal) && halt == haltedByBudget {
					declined = at
				}
			}
		}
	}
}

// declinePause tells the server that the agent keeps running, so that its timeout does too. It reports whether the call
// succeeded. If not, the next renewal of the lease causes another.
func (a *agentRunner) declinePause(at *attempt, refusal error) bool {
	_, err := client.DeclinePause(a.work, at.api, at.ExecutionID, a.masker.Mask(refusal.Error()))
	if err != nil && !client.Over(err) {
		a.log.Warn("cannot decline a pause", "reason", err)
	}
	return err == nil
}

// maskSecretsOf adds the secrets that a job can read to the execution's masker, and returns the masker.
func (a *agentRunner) maskSecretsOf(job agent.Job) *secret.Masker {
	a.masker.AddEnv(job.Env)
	a.masker.WatchFolder(a.claim.Project)
	a.masker.WatchFolder(job.Dir)
	return a.masker
}

// env is the part of an agent's environment that is particular to the execution.
func (a *agentRunner) env() []string { return append(a.reportingEnv(), "PWD="+a.claim.Dir) }

// reportingEnv lets the errand commands that an agent runs report on its execution.
func (a *agentRunner) reportingEnv() []string {
	at := a.lease.current.Load()
	return []string{
		"ERRAND_URL=" + a.runner.bot.URL(),
		"ERRAND_TOKEN=" + at.Secret,
		"ERRAND_EXECUTION_ID=" + at.ExecutionID,
		"ERRAND_ATTEMPTS_FILE=" + a.claim.attemptsFile(),
		"ERRAND_WORK_DIR=" + a.claim.Dir,
		"ERRAND_MASK_FILES=" + strings.Join(a.runner.cfg.SecretFiles, string(os.PathListSeparator)),
	}
}

// toolServer describes "errand mcp" for the execution's agent.
func (a *agentRunner) toolServer(task client.OrderTask) *agent.ToolServer {
	var taskTools []string
	if task.MayCreateChildren {
		taskTools = []string{"create_child_task", "list_child_tasks", "get_diff"}
	} else if task.IsReview {
		taskTools = []string{"get_diff", "submit_review"}
	}
	return &agent.ToolServer{
		TaskTools: taskTools,
		Name:      "errand", Command: a.runner.cfg.Errand, Args: []string{"mcp"}, Env: append(a.reportingEnv(), "ERRAND_MCP_DIR="+a.claim.Dir),
	}
}
