package runner

import (
	"cmp"
	"context"
	"time"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"

	"github.com/errand/errand/internal/local/runner/internal/wait"
)

// claimPollInterval is how often the claimer asks again while work may be waiting. No event says that a bot's limits were raised, for one.
const claimPollInterval = 5 * time.Second

// claimer sends the runner's heartbeats, and claims work for free directories and for worktrees.
type claimer struct {
	heartbeat
	life lifetime
	// mayHaveWork is false from a heartbeat that found no work until the next change.
	mayHaveWork bool
	// next is the claim to send. Its idempotency key is reused until it gets work, which is safe because the server does not
	// record a claim that found none. So a claim whose reply was lost is repeated, even after a crash, and gets the same
	// execution.
	next *claim
}

// claimWork returns when the runner stops, or with an error that waiting cannot fix.
func (r *Runner) claimWork(life lifetime, unanswered *claim, announced chan<- string) error {
	c := &claimer{heartbeat: heartbeat{Runner: r, announced: announced}, life: life, next: unanswered}
	for ctx, hasChanged := life.work, true; ctx.Err() == nil; {
		changed := r.changed.Next()
		claimed, err := c.try(ctx, hasChanged)
		switch {
		case client.Is(err, client.NotFound) && c.runnerID != "":
			c.restart()
		case client.Is(err, client.Internal) || (client.Is(err, client.Foreign) && c.runnerID != ""):
			// After one successful announcement the URL is known to be right, so only a refusal by Errand itself stops the agents.
			r.cfg.Log.Error("cannot claim work", "reason", err)
		case err != nil:
			return err
		}
		pause := time.Until(c.dueAt)
		if err != nil {
			pause = claimPollInterval
		} else if c.mayHaveWork {
			pause = min(pause, claimPollInterval)
		}
		hasChanged = claimed || wait.For(ctx, changed, pause) || err != nil
	}
	return nil
}

// try sends a heartbeat if one is due, and a claim if there may be work.
func (c *claimer) try(ctx context.Context, hasChanged bool) (claimed bool, err error) {
	if !time.Now().Before(c.dueAt) {
		if c.mayHaveWork, err = c.beat(ctx); err != nil {
			return false, err
		}
	}
	if c.mayHaveWork = c.mayHaveWork || hasChanged; !c.mayHaveWork {
		return false, nil
	}
	if c.next == nil {
		if c.next, err = c.folder.newClaim(); err != nil {
			return false, err
		}
	}
	reply, err := client.ClaimExecution(ctx, c.bot, c.runnerID, c.projects.free(), c.projects.names(), int(c.cfg.Lease.Seconds()), c.next.key())
	if err != nil || reply.ClaimExecution.Execution == nil || reply.ClaimExecution.Secret == nil {
		return false, err
	}
	return true, c.begin(reply.ClaimExecution.Execution, *reply.ClaimExecution.Secret, text.Of(reply.ClaimExecution.CheckKey))
}

// begin saves a claimed execution and starts it, unless it is the retry of work that is already here.
func (c *claimer) begin(work *client.Assignment, secret, checkKey string) error {
	claim := c.next
	c.next = nil
	var promptID string
	if own := work.Subtasks.Nodes; len(own) > 0 {
		promptID = own[0].Id
	} else if work.Landing != nil {
		promptID = landingID(work.Session.Id)
	}
	if before := work.RetryOf; before != nil && before.Error != nil && before.Error.Code == codeRunnerLost && c.transfers.handOver(promptID) {
		c.changed.Broadcast()
		return claim.remove()
	}
	if err := claim.saveCheckKey(work.Id, checkKey); err != nil {
		return err
	}
	project, refusal := c.projects.dirOf(c.life.work, work.Session.Project)
	err := claim.Update(func() {
		claim.ExecutionID, claim.RunnerID, claim.SessionID, claim.PromptID = work.Id, c.runnerID, work.Session.Id, promptID
		claim.Attempts = []client.Attempt{{ExecutionID: work.Id, Secret: secret}}
		claim.Project, claim.Dir, claim.InWorktree = project, project, work.Session.Worktree
		claim.ProjectName = cmp.Or(text.Of(work.Session.Project), c.projects.names()[0])
		if claim.InWorktree {
			claim.Dir = c.folder.worktreeDir(claim.SessionID)
		}
	})
	if err != nil {
		return err
	}
	e, err := c.newExecution(c.life, claim)
	if err != nil {
		return err
	}
	e.log.Info("execution claimed", "task", work.Task.Id)
	if refusal != nil {
		c.executions.Go(func() { e.run(refusedJob{refusal}) })
		return nil
	}
	e.occupyDirectory()
	var j job = &promptJob{execution: e, isRetry: work.RetryOf != nil}
	if work.Landing != nil {
		j = &landingJob{execution: e, wanted: *work.Landing}
	}
	c.executions.Go(func() { e.run(j) })
	return nil
}

// landingID stands in for a subtask's id, which all attempts at a prompt share, and which a landing does not have.
func landingID(sessionID string) string { return "landing " + sessionID }
