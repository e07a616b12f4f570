package task

import (
	"cmp"
	"context"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
)

// ClaimRequest says what a bot can run.
type ClaimRequest struct {
	// ExecutionID is the execution to take. Without it, the oldest that fits.
	ExecutionID id.ID
	// Projects, unless nil, are the only ones that fit. Work that names none always does.
	Projects []string
	// WorktreeProjects, unless nil, take the place of Projects for sessions with a worktree.
	WorktreeProjects []string
	RunnerID         id.ID
	LeaseSeconds     *int
	IdempotencyKey   string
}

// Claim is an execution with the secret that opens it, or neither when there is no work.
type Claim struct {
	Execution *Execution
	Secret    *string
}

// claimant is a bot that is claiming. It holds the bot's lock.
type claimant struct {
	ClaimRequest
	bot    *account.Bot
	runner *account.Runner // nil unless it named one
	load   workload
}

// Pending returns the executions that are dispatched to the calling bot and wait for a claim, oldest first.
func (s *Service) Pending(ctx context.Context, limit int) ([]*Execution, error) {
	caller, err := auth.Bot(ctx)
	if err = fault.First(err, keyset.Request{Size: limit}.Check()); err != nil || limit == 0 {
		return nil, err
	}
	return db.All[Execution](ctx, unclaimed(s.db, caller).Where("dispatched_at IS NOT NULL AND NOT pushed").
		Where("NOT EXISTS (SELECT FROM bots WHERE id = ? AND held_until > ?)", caller.ActorID, s.db.Now()).Order("position").Limit(int64(limit)))
}

// Claim gives the calling bot one execution, which nobody else can then take.
func (s *Service) Claim(ctx context.Context, in ClaimRequest) (*Claim, error) {
	caller, err := auth.WholeBot(ctx)
	if err != nil {
		return nil, err
	}
	who, err := s.checkClaim(ctx, in)
	if err != nil {
		return nil, err
	}
	c, err := s.transact(ctx, caller, func(c *change) error {
		if err := c.lockBot(ctx, &who); err != nil {
			return err
		}
		if err := who.bot.Pulls(); err != nil {
			return err
		}
		return c.claimOnce(ctx, who)
	})
	if err != nil || c.run == nil {
		return &Claim{}, err
	}
	return &Claim{Execution: c.run, Secret: new(s.secretOf(c.run.ID))}, nil
}

func (s *Service) checkClaim(ctx context.Context, in ClaimRequest) (claimant, error) {
	who := claimant{ClaimRequest: in}
	err := fault.First(account.CheckProjects(in.Projects), account.CheckProjects(in.WorktreeProjects))
	if in.LeaseSeconds != nil {
		err = fault.First(err, fault.Range("leaseSeconds", *in.LeaseSeconds, 1, maxLeaseSeconds))
	}
	if err != nil || in.RunnerID == "" {
		return who, err
	}
	runners, err := s.accounts.Runners(ctx, []id.ID{in.RunnerID})
	if who.runner = runners[in.RunnerID]; who.runner == nil && err == nil {
		err = fault.NotFound("runnerId", id.Runner, in.RunnerID)
	}
	return who, err
}

// lockBot makes the bot's claims take turns, and reads what it is working on.
func (c *change) lockBot(ctx context.Context, who *claimant) (err error) {
	if who.bot, err = account.LockBot(ctx, c.Tx, c.caller.WorkspaceID, c.caller.ActorID); err != nil {
		return err
	}
	who.load, err = workloadOf(ctx, c, who.bot.ID)
	return err
}

// offer returns what the claimant can run now: what it asked for, within what its runner has free.
func (who claimant) offer() offer {
	o := offer{inPlace: anywhere, retryInPlace: anywhere, inWorktree: anywhere}
	if who.runner != nil {
		o = who.load.offerOf(who.runner)
	}
	worktreeProjects := who.WorktreeProjects
	if worktreeProjects == nil {
		worktreeProjects = who.Projects
	}
	o.inPlace, o.retryInPlace = o.inPlace.within(who.Projects), o.retryInPlace.within(who.Projects)
	o.inWorktree = o.inWorktree.within(worktreeProjects)
	return o
}

// claimOnce leaves in c.run what the claim's key gave before, or else what it takes now.
func (c *change) claimOnce(ctx context.Context, who claimant) error {
	keys, key := c.keys("claim"), who.IdempotencyKey
	if key != "" {
		known, err := keys.recall(ctx, []string{key})
		if err != nil {
			return err
		}
		// If that execution has been deleted, the key is free again.
		if first := known[key]; first != "" {
			if err := c.lockExecution(ctx, "", first); !fault.Is(err, fault.CodeNotFound) {
				return err
			}
		}
	}
	take := c.claimOldest
	if who.ExecutionID != "" {
		take = c.claimNamed
	}
	if err := take(ctx, who); err != nil || c.run == nil || key == "" {
		return err
	}
	return keys.remember(ctx, map[string]id.ID{key: c.run.ID})
}

func (c *change) claimNamed(ctx context.Context, who claimant) error {
	if err := c.lockExecution(ctx, "executionId", who.ExecutionID); err != nil {
		return err
	}
	if c.run.claimed() && who.runner != nil && c.run.RunnerID == who.runner.ID && !c.run.finished() {
		return nil // a repeat
	}
	return c.claimLocked(ctx, who)
}

// claimLocked takes the change's execution, or says why it cannot be taken.
func (c *change) claimLocked(ctx context.Context, who claimant) error {
	run := c.run
	if run.finished() {
		return errFinished(run)
	}
	if run.OfferedAt != nil {
		return c.takeOffered(ctx, who)
	}
	switch wait := run.delay(who.bot, c.Now); {
	case run.Pushed:
		return who.bot.Pulls()
	case run.claimed():
		return fault.Conflict("this execution is claimed already; to repeat a claim safely, send it with an idempotencyKey")
	case !run.claimable():
		return fault.Conflict("this execution is %s; claim it once it is IN_PROGRESS", run.Status)
	case wait != nil:
		return fault.Conflict("this execution waits for %s; claim it from %s on", wait.Reason, wait.Until.UTC().Format(time.RFC3339Nano))
	case run.RunnerID != "" && run.RunnerID != who.RunnerID:
		return fault.New(fault.CodeConflict, "runnerId", "this execution's session is with %s; claim it as that runner, or release the session", run.RunnerID)
	case !who.offer().fits(run):
		return fault.New(fault.CodeConflict, "projects", "this execution's project, %q, is not on offer, is another folder of that name, or is in use", run.Project)
	case who.load.fills(who.bot):
		return fault.Conflict("the bot is at its maxConcurrency of %d; finish another execution first", who.bot.MaxConcurrency)
	}
	return c.take(ctx, who)
}

func (c *change) claimOldest(ctx context.Context, who claimant) error {
	if who.load.fills(who.bot) || who.bot.HeldAt(c.Now) {
		return nil
	}
	offer := who.offer()
	oldest := offer.oldestOnceDispatched(offer.narrow(unclaimed(c, c.caller)))
	for {
		candidate, err := db.One[Execution](ctx, oldest)
		if candidate == nil {
			return err
		}
		err = c.lockExecution(ctx, "", candidate.ID)
		if err == nil && c.run.claimable() {
			return c.take(ctx, who)
		}
		if err != nil && !fault.Is(err, fault.CodeNotFound) {
			return err
		}
		c.task, c.run = nil, nil // a person got to it first
	}
}

// oldestOnceDispatched is oldest, provided that one is dispatched. Workers dispatch side by
// side, so a younger one can be dispatched first. Any dispatch therefore opens the way, and the oldest takes it.
func (o offer) oldestOnceDispatched(waiting *bun.SelectQuery) *bun.SelectQuery {
	return o.oldest(waiting).Where("EXISTS (?)", o.oldest(waiting.Clone().Where("dispatched_at IS NOT NULL")))
}

func (c *change) take(ctx context.Context, who claimant) error {
	c.dispatch()
	c.run.StartedAt = &c.Now
	if who.LeaseSeconds != nil {
		c.run.LeaseSeconds = *who.LeaseSeconds
		c.run.renewLease(c.Now)
	}
	c.emit(ExecutionClaimed, Facts{})
	if err := c.useSession(ctx, c.run.SessionID); err != nil {
		return err
	}
	if who.runner != nil {
		if c.run.Project == "" && len(who.runner.Projects) == 1 {
			c.run.Project = who.runner.Projects[0]
		}
		c.run.RunnerID, c.session.RunnerID, c.session.Project = who.runner.ID, who.runner.ID, c.run.Project
		c.run.Binding = bindingTo(who.runner, c.run.Project)
		c.session.Binding = c.run.Binding
	}
	c.session.BriefedBy = cmp.Or(c.session.BriefedBy, c.run.FirstAttemptID)
	if c.run.SubtaskID != "" {
		return c.continueSubtask(ctx)
	}
	words, err := c.wordingOfRun(ctx)
	if err != nil {
		return err
	}
	return c.openSubtask(ctx, words.ownText())
}

// unclaimed selects the caller's executions that wait for an agent, and for no backoff.
func unclaimed(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	return executionsOf(conn, caller).Where("started_at IS NULL AND completed_at IS NULL AND not_before IS NULL AND status = ?", InProgress)
}
