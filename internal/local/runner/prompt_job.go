package runner

import (
	"errors"
	"fmt"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/runner/landing"
	"github.com/errand/errand/internal/local/runner/workdir"
)

var errNoSubtask = errors.New("the server opened no subtask for the prompt; is it an older version?")

// promptJob is an execution that this runner has just claimed: a prompt or a fix for the agent, an undo, or only checks.
type promptJob struct {
	*execution
	isRetry bool

	// prepare sets these.
	order  *client.Order
	prompt agent.Prompt
	// further has the messages that earlier attempts took after the prompt.
	further []agent.Prompt
}

// prepare waits for earlier executions in the session and the directory, readies the directory, declares the checks,
// and takes the first snapshot.
func (j *promptJob) prepare() (err error) {
	if j.order, err = j.takeOrder(); err != nil {
		return err
	}
	if len(j.order.Subtasks.Nodes) == 0 {
		return errNoSubtask
	}
	if j.order.Trigger == client.TriggerRevert || j.order.Reverts != nil {
		j.saveClaim(func() { j.claim.IsUndo = true })
	}
	if j.order.FixAttempt > 0 || j.order.Pretask != nil && j.order.Pretask.IsFeedback {
		j.saveClaim(func() { j.claim.QuotesOutput = true })
	}
	if err := j.requireOffers(); err != nil {
		return err
	}
	if err := j.meetCondition(); err != nil {
		return err
	}
	j.sender.usage.adoptUnreported()
	recorder := j.workdir.Recorder
	own := workdir.Subtask{ID: j.order.Subtasks.Nodes[0].Id, Prompt: j.order.Subtasks.Nodes[0].Prompt}
	if !j.isRetry { // A retry that fails before it starts must not cost the subtask the diff that it already has.
		if err := recorder.Expect(own); err != nil {
			return err
		}
	}
	if err := j.prepareDirectory(); err != nil {
		return err
	}
	if j.isRetry {
		if j.further, err = j.inbox.continueEarlierAttempts(own); err != nil {
			return err
		}
	}
	j.prompt = agent.Prompt{ID: own.ID, Text: j.order.Prompt}
	if j.prompt.Attachments, err = j.inbox.download(j.work, own.ID, j.order.Attachments); err != nil {
		return attachmentFailure(err)
	}
	if err := j.lease.waitUntilNotHalted(); err != nil {
		return err
	}
	if err := recorder.RequireSameBranch(j.waitedInQueue); err != nil {
		return err
	}
	if j.isLandingFix() {
		j.checker.leaveToLanding(j.order)
	} else if !j.claim.IsUndo {
		if err := j.checker.declare(j.order, !recorder.HasBegun()); err != nil {
			return err
		}
	}
	if j.claim.Checks != nil { // The execution may have been halted while they ran.
		if err := j.lease.waitUntilNotHalted(); err != nil {
			return err
		}
	}
	if j.order.MergesBase && j.claim.InWorktree && !recorder.HasBegun() {
		if err := j.mergeBase(); err != nil {
			return landing.Failure(err, codeLandingFailed)
		}
	}
	recorder.StartSubtask(own.ID)
	return j.work.Err()
}

// requireOffers fails an execution whose task needs what this runner does not have, before any program runs.
func (j *promptJob) requireOffers() error {
	if j.claim.IsUndo {
		return nil
	}
	if _, choosesModel := j.runner.cfg.Driver.(agent.ModelChooser); !choosesModel && j.order.Session.Model != nil {
		return &agent.Error{Code: agent.CodeUnknownModel, Message: fmt.Sprintf(
			"the task names a model, which the %s agent cannot choose; take the task's model away, and restart it", j.runner.cfg.Driver.Kind())}
	}
	_, err := offeredVariables(j.runner.cfg.OfferEnv).pick(j.claim.Variables)
	return err
}

func (j *promptJob) drive() (summary string, err error) {
	if j.claim.IsUndo {
		if j.order.Reverts == nil {
			return "", errEnded // The prompt to undo was deleted with its session.
		}
		return j.undo()
	}
	if j.order.IsChecksOnly {
		summary = text.Of(j.order.Summary)
		j.checker.agentSucceeded(summary)
		return summary, nil
	}
	return j.agents.run(j.runner.cfg.Driver, agent.Job{
		ExecutionID:  j.claim.ExecutionID,
		Conversation: text.Of(j.order.Session.ExternalId),
		Prompt:       j.prompt,
		Retry:        j.isRetry,
		Further:      j.further,
		Standing:     j.order.Bot.Document.CurrentVersion.Content,
		Dir:          j.claim.Dir,
		Project:      j.claim.Project,
		StateDir:     j.session.StateDir(),
		Env:          j.agents.env(),
		Tools:        j.agents.toolServer(j.order.Task),
		Model:        text.Of(j.order.Session.Model),
	}, runOptions{isAgent: true, onSuccess: j.checker.agentSucceeded})
}

// undo is watched as an agent is, since it can bring back an agent's errand.yaml, or merge that with a person's.
func (j *promptJob) undo() (summary string, err error) {
	stopWatch, err := j.startWatch()
	defer stopWatch()
	if err != nil {
		return "", err
	}
	j.checker.verdicts.forget()
	return j.workdir.Undoer.Undo(j.order.Reverts.Id, j.order.Continues != nil)
}

func (j *promptJob) prepareDirectory() error {
	if j.claim.InWorktree {
		return j.workdir.Worktree.Prepare(text.Of(j.order.Session.Title), text.Of(j.order.Session.Branch), j.findStart, j.runSetup)
	}
	return j.session.Write(workdir.SessionRecord{Project: j.claim.Project, Dir: j.claim.Dir})
}

// waitedInQueue reports whether the prompt was in the queue before its execution was created.
func (j *promptJob) waitedInQueue() (waited bool, err error) {
	err = retryServerErrors(j.work, j.log, func() error {
		reply, err := client.GetQueueWait(j.work, j.runner.bot, j.claim.ExecutionID)
		if err == nil && reply.Execution != nil && reply.Execution.Pretask != nil {
			waited = reply.Execution.Pretask.CreatedAt.Before(reply.Execution.CreatedAt)
		}
		return err
	})
	return waited, err
}

// refusedJob is a claimed execution that cannot run here, such as one whose project's folder has gone.
type refusedJob struct{ reason error }

func (j refusedJob) prepare() error         { return j.reason }
func (j refusedJob) drive() (string, error) { return "", j.reason }
