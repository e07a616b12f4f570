package runner

import (
	"cmp"
	"context"
	"time"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/runner/internal/wait"
)

// claimer regularly announces the runner to the server, and claims work for free directories and for worktrees.
type claimer struct {
	*Runner
	life        lifetime
	runnerID    string
	announcedAt time.Time
	announced   chan<- string // gets runnerID after each announcement, unless it is full
	// next is the claim to send. Its idempotency key is reused until it gets work, which is safe because the server does not
	// record a claim that found none. So a claim whose reply was lost is repeated, even after a crash, and gets the same
	// execution.
	next *claim
}

// claimWork returns when the runner stops, or with an error that waiting cannot fix.
func (r *Runner) claimWork(life lifetime, unanswered *claim, announced chan<- string) error {
	c := &claimer{Runner: r, life: life, next: unanswered, announced: announced}
	for ctx := life.work; ctx.Err() == nil; {
		changed := r.changed.Next()
		claimed, err := c.try(ctx)
		// After one successful announcement the URL is known to be right, so only a refusal by Errand itself stops the
		// agents.
		if client.Is(err, client.Internal) || (client.Is(err, client.Foreign) && c.runnerID != "") {
			r.cfg.Log.Error("cannot claim work", "reason", err)
		} else if err != nil {
			return err
		}
		if !claimed {
			wait.For(ctx, changed, announceInterval/4)
		}
	}
	return nil
}

func (c *claimer) try(ctx context.Context) (claimed bool, err error) {
	if err := c.announce(ctx); err != nil {
		return false, err
	}
	if c.next == nil {
		if c.next, err = c.folder.newClaim(); err != nil {
			return false, err
		}
	}
	reply, err := client.ClaimExecution(ctx, c.bot, c.runnerID, c.projects.free(), c.projects.names(), int(c.cfg.Lease.Seconds()), c.next.key())
	switch {
	case client.Is(err, client.NotFound):
		// The server has forgotten this runner.
		c.announcedAt = time.Time{}
		return false, nil
	case err != nil || reply.ClaimExecution.Execution == nil || reply.ClaimExecution.Secret == nil:
		return false, err
	}
	return true, c.begin(reply.ClaimExecution.Execution, *reply.ClaimExecution.Secret, text.Of(reply.ClaimExecution.CheckKey))
}

func (c *claimer) announce(ctx context.Context) error {
	if time.Since(c.announcedAt) < announceInterval {
		return nil
	}
	_, choosesModel := c.cfg.Driver.(agent.ModelChooser)
	reply, err := client.AnnounceRunner(ctx, c.bot, client.AnnounceRunnerInput{
		Key: c.folder.key, Name: c.cfg.Name, Agent: c.cfg.Driver.Kind(), Projects: c.projects.names(), Folders: c.projects.describe(c.checks),
		Variables: offeredVariables(c.cfg.OfferEnv).names(), ChoosesModel: choosesModel,
	})
	if err != nil {
		return err
	}
	if c.runnerID == "" {
		c.cfg.Log.Info("runner online", "name", c.cfg.Name, "agent", c.cfg.Driver.Kind(), "projects", c.projects.names())
		defer close(c.online)
	}
	c.serverID.Store(&reply.AnnounceRunner.Runner.Id)
	c.runnerID, c.announcedAt = reply.AnnounceRunner.Runner.Id, time.Now()
	select {
	case c.announced <- c.runnerID:
	default:
	}
	return nil
}

// signOff tells the server that the runner is gone. If that fails, the server notices once the announcements stay away.
func (r *Runner) signOff(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if runnerID := r.serverID.Load(); runnerID != nil {
		_, _ = client.SignOffRunner(ctx, r.bot, *runnerID)
	}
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
