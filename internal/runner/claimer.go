package runner

import (
	"context"
	"time"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/client"
)

// claimer keeps the runner announced, and takes work while a directory is free.
type claimer struct {
	*Runner
	life        lifetime
	runnerID    string
	announcedAt time.Time
	// next is the claim to send. It keeps its key until it gets work, since the server forgets a claim that found
	// none. So a claim whose reply was lost is repeated, even after a crash, and gives the same execution.
	next *claim
}

// claimWork returns when the runner stops, or with an error that waiting cannot mend.
func (r *Runner) claimWork(life lifetime, unanswered *claim) error {
	c := &claimer{Runner: r, life: life, next: unanswered}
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
	free := c.projects.free()
	if len(free) == 0 {
		return false, nil
	}
	if c.next == nil {
		if c.next, err = c.folder.newClaim(); err != nil {
			return false, err
		}
	}
	reply, err := client.ClaimExecution(ctx, c.api, c.runnerID, free, []string{}, int(c.cfg.Lease.Seconds()), c.next.key())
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
	reply, err := client.AnnounceRunner(ctx, c.api, client.AnnounceRunnerInput{
		Key: c.folder.key, Name: c.cfg.Name, Agent: c.cfg.Driver.Kind(), Projects: c.projects.names(),
	})
	if err != nil {
		return err
	}
	if c.runnerID == "" {
		c.cfg.Log.Info("runner online", "name", c.cfg.Name, "agent", c.cfg.Driver.Kind(), "projects", c.projects.names())
	}
	c.runnerID, c.announcedAt = reply.AnnounceRunner.Runner.Id, time.Now()
	return nil
}

// begin records a claimed execution, reserves its directory and sets it going.
func (c *claimer) begin(work *client.Assignment, secret string) error {
	claim := c.next
	c.next = nil
	if err := claim.record(work.Id, secret); err != nil {
		return err
	}
	e, err := c.newExecution(claim)
	if err != nil {
		return err
	}
	e.log.Info("execution claimed", "task", work.Task.Id)
	dir, refusal := c.projects.reserve(work.Session.Project)
	c.executions.Go(func() {
		e.run(c.life, func() error {
			if refusal != nil {
				return refusal
			}
			defer c.changed.ring()
			defer c.projects.release(dir)
			return e.drive(c.life.work, c.cfg.Driver, agent.Job{
				ExecutionID: work.Id, Prompt: agent.Prompt{},
				Dir: dir, Env: c.agentEnv(claim, dir),
			})
		})
	})
	return nil
}
