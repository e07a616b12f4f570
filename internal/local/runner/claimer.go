package runner

import (
	"cmp"
	"context"
	"time"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
)

// claimer keeps the runner announced, and takes work for the directories that are free, and for worktrees.
type claimer struct {
	*Runner
	life        lifetime
	runnerID    string
	announcedAt time.Time
	announced   chan<- string // gets runnerID after an announcement, if there is room
	// next is the claim to send. It keeps its key until it gets work, since the server forgets a claim that found
	// none. So a claim whose reply was lost is repeated, even after a crash, and gives the same execution.
	next *claim
}

// claimWork returns when the runner stops, or with an error that waiting cannot mend.
func (r *Runner) claimWork(life lifetime, unanswered *claim, announced chan<- string) error {
	c := &claimer{Runner: r, life: life, next: unanswered, announced: announced}
	for ctx := life.work; ctx.Err() == nil; {
		changed := r.changed.next()
		claimed, err := c.try(ctx)
		// Once the URL has proved right, only Errand's own refusal is worth ending the agents for.
		if client.Is(err, client.Internal) || (client.Is(err, client.Foreign) && c.runnerID != "") {
			r.cfg.Log.Error("cannot claim work", "reason", err)
		} else if err != nil {
			return err
		}
		if !claimed {
			await(ctx, changed, announceInterval/4)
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
	return true, c.begin(reply.ClaimExecution.Execution, *reply.ClaimExecution.Secret)
}

func (c *claimer) announce(ctx context.Context) error {
	if time.Since(c.announcedAt) < announceInterval {
		return nil
	}
	reply, err := client.AnnounceRunner(ctx, c.bot, client.AnnounceRunnerInput{
		Key: c.folder.key, Name: c.cfg.Name, Agent: c.cfg.Driver.Kind(), Projects: c.projects.names(), Folders: c.projects.describe(),
	})
	if err != nil {
		return err
	}
	if c.runnerID == "" {
		c.cfg.Log.Info("runner online", "name", c.cfg.Name, "agent", c.cfg.Driver.Kind(), "projects", c.projects.names())
		close(c.online)
	}
	c.runnerID, c.announcedAt = reply.AnnounceRunner.Runner.Id, time.Now()
	select {
	case c.announced <- c.runnerID:
	default:
	}
	return nil
}

// begin records a claimed execution and sets it going, unless it is a retry for work that is here already.
func (c *claimer) begin(work *client.Assignment, secret string) error {
	claim := c.next
	c.next = nil
	var promptID string
	if own := work.Subtasks.Nodes; len(own) > 0 {
		promptID = own[0].Id
	}
	if before := work.RetryOf; before != nil && before.Error != nil && before.Error.Code == codeRunnerLost && c.carriers.handOver(promptID) {
		c.changed.ring()
		return claim.remove()
	}
	project, refusal := c.projects.dirOf(c.life.work, work.Session.Project)
	err := claim.update(func() {
		claim.ExecutionID, claim.RunnerID, claim.SessionID, claim.PromptID = work.Id, c.runnerID, work.Session.Id, promptID
		claim.Attempts = []client.Attempt{{ExecutionID: work.Id, Secret: secret}}
		claim.Project, claim.Dir, claim.Worktree = project, project, work.Session.Worktree
		if claim.Worktree {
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
	e.rules.bot, e.rules.project = c.bot, cmp.Or(text.Of(work.Session.Project), c.projects.names()[0])
	e.log.Info("execution claimed", "task", work.Task.Id)
	if refusal != nil {
		c.executions.Go(func() { e.run(func() (string, error) { return "", refusal }) })
		return nil
	}
	if !claim.Worktree {
		// The directory is on offer again as soon as the work is told to stop. What is claimed then waits for its turn.
		release := c.projects.occupy(project)
		context.AfterFunc(e.live, func() {
			release()
			c.changed.ring()
		})
	}
	c.executions.Go(func() { e.run(func() (string, error) { return e.work(work.RetryOf != nil) }) })
	return nil
}
