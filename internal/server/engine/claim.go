package engine

import (
	"cmp"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
)

const maxLeaseSeconds = 24 * 60 * 60

// A claim has three steps, all under the bot's lock. PlanClaim works out what the claimant can
// run, SQL finds the oldest execution that fits, and Claim takes it under its task's lock.

// ClaimRequest says what a bot can run.
type ClaimRequest struct {
	// ExecutionID is the execution to take. The default is the oldest that fits.
	ExecutionID id.ID
	// Projects, unless nil, are the only ones that fit. Work that names no project always fits.
	Projects []string
	// WorktreeProjects, unless nil, take the place of Projects for sessions with a worktree.
	WorktreeProjects []string
	RunnerID         id.ID
	LeaseSeconds     *int
	IdempotencyKey   string
}

// Check refuses a malformed request.
func (in ClaimRequest) Check() error {
	err := fault.First(CheckProjects(in.Projects), CheckProjects(in.WorktreeProjects))
	if in.LeaseSeconds != nil {
		err = fault.First(err, fault.Range("leaseSeconds", *in.LeaseSeconds, 1, maxLeaseSeconds))
	}
	return fault.First(err, IdempotencyKey{Key: in.IdempotencyKey}.Check())
}

// ClaimPlan says where to look for an execution.
type ClaimPlan struct {
	// Earlier is what the request's key claimed before, or "". If that execution has been deleted, the key is free again.
	Earlier id.ID
	// Capacity is nil if the bot can start nothing now.
	Capacity *Capacity
}

// PlanClaim prepares a claim by the acting bot. It changes nothing.
func (c *Change) PlanClaim(in ClaimRequest) (plan ClaimPlan, err error) {
	if r := read(c, Runners, in.RunnerID); in.RunnerID != "" && (r == nil || r.BotID != c.Actor.ID) {
		return plan, fault.NotFound("runnerId", id.Runner, in.RunnerID)
	}
	bot := read(c, Bots, c.Actor.ID)
	if err := bot.RequirePull(); err != nil {
		return plan, err
	}
	if !read(c, Workloads, bot.ID).isFull(bot) && !bot.HeldAt(c.Now) && c.cappedUntil(bot.ID).IsZero() {
		plan.Capacity = new(c.capacity(bot, in))
	}
	plan.Earlier, err = c.earlierResult(ClaimKey(bot.ID, in.IdempotencyKey))
	return plan, err
}

// capacity returns what a claimant can run now: what it asked for, within what its runner has free.
func (c *Change) capacity(bot *Bot, in ClaimRequest) Capacity {
	capacity := unlimited
	if r := read(c, Runners, in.RunnerID); r != nil {
		capacity = read(c, Workloads, bot.ID).capacityOf(r)
	}
	worktreeProjects := in.WorktreeProjects
	if worktreeProjects == nil {
		worktreeProjects = in.Projects
	}
	capacity.InPlace, capacity.Continuing = capacity.InPlace.within(in.Projects), capacity.Continuing.within(in.Projects)
	capacity.InWorktree = capacity.InWorktree.within(worktreeProjects)
	return capacity
}

// Claim gives the acting bot an execution, or says why it cannot. A runner's repeated claim of its own execution succeeds.
func (c *Change) Claim(e *Execution, in ClaimRequest) error {
	if isRepeat := e.HasActiveRunner() && e.RunnerID == in.RunnerID; !isRepeat {
		if err := c.claim(e, in); err != nil {
			return err
		}
	}
	c.saveResult(ClaimKey(c.Actor.ID, in.IdempotencyKey), e.ID)
	return nil
}

// ClaimIfFree is Claim for an execution that was found before its task was locked. It reports false if that no longer waits.
func (c *Change) ClaimIfFree(e *Execution, in ClaimRequest) bool {
	if !e.Claimable() {
		return false
	}
	c.markClaimed(e, in)
	c.saveResult(ClaimKey(c.Actor.ID, in.IdempotencyKey), e.ID)
	return true
}

func (c *Change) claim(e *Execution, in ClaimRequest) error {
	if err := e.RequireUnfinished(); err != nil {
		return err
	}
	c.need(Bots.Key(e.BotID), BotCaps.Key(e.BotID), Workloads.Key(e.BotID), Sessions.Key(e.SessionID), ExecutionPrompts.Key(e.ID))
	bot := read(c, Bots, e.BotID)
	switch delay := e.delay(bot, c.cappedUntil(bot.ID), c.Now); {
	case e.OfferedAt != nil:
		// A webhook bot's first report came before its answer to /execute. The calls that waited behind that one can go now.
		c.effects.RecheckCalls = append(c.effects.RecheckCalls, e.ID)
	case e.IsWebhook:
		return bot.RequirePull()
	case e.Claimed():
		return fault.Conflict("this execution is claimed already; to repeat a claim safely, send it with an idempotencyKey")
	case e.AwaitsTasks():
		return fault.Conflict("this execution waits for other tasks; claim it once it has been dispatched")
	case !e.Claimable():
		return fault.Conflict("this execution is %s; claim it once it is IN_PROGRESS", e.Status)
	case delay != nil:
		return fault.Conflict("this execution waits for %s; claim it from %s on", delay.Reason, delay.Until.UTC().Format(time.RFC3339Nano))
	case e.RunnerID != "" && e.RunnerID != in.RunnerID:
		return fault.New(fault.CodeConflict, "runnerId", "this execution's session is with %s; claim it as that runner, or release the session", e.RunnerID)
	case !c.capacity(bot, in).Fits(e):
		return fault.New(fault.CodeConflict, "projects", "this execution's project, %q, is not on offer, is another folder of that name, or is in use", e.Project)
	case read(c, Workloads, bot.ID).isFull(bot):
		return fault.Conflict("the bot is at its maxConcurrency of %d; finish another execution first", bot.MaxConcurrency)
	}
	c.markClaimed(e, in)
	return nil
}

func (c *Change) markClaimed(e *Execution, in ClaimRequest) {
	c.markDispatched(e)
	e.StartedAt = new(c.Now)
	if in.LeaseSeconds != nil {
		e.LeaseSeconds = *in.LeaseSeconds
		e.renewLease(c.Now)
	}
	c.emit(e, ExecutionClaimed, Facts{})
	s := c.Session(e.SessionID)
	if r := read(c, Runners, in.RunnerID); r != nil {
		if e.Project == "" && len(r.Projects) == 1 {
			e.Project = r.Projects[0]
		}
		e.RunnerID, e.Binding = r.ID, bindingTo(r, e.Project)
		s.RunnerID, s.Project, s.Binding = r.ID, e.Project, e.Binding
	}
	c.findBaseSession(s)
	if e.IsLanding() {
		return
	}
	if !e.ChecksOnly {
		s.InstructionsSentBy = cmp.Or(s.InstructionsSentBy, e.FirstAttemptID)
	}
	if continued := get(c, Subtasks, e.SubtaskID); continued != nil { // a retry takes over the subtask of the attempt before
		continued.ExecutionID, continued.IsDiffFinal = e.ID, false
	} else {
		c.startSubtask(e, c.promptOf(e).ownText())
	}
}

// Dispatch tells an execution's bot that there is work. If a backoff, the bot's hold or a daily cap is in the way, it sets its job for then instead.
// One that waits for other tasks gets its job again from them.
func (c *Change) Dispatch(e *Execution) error {
	if e.AwaitsTasks() {
		if err := c.checkAwaited(e); err != nil || e.AwaitsTasks() || e.Finished() {
			return err
		}
	}
	if delay := e.delay(read(c, Bots, e.BotID), c.cappedUntil(e.BotID), c.Now); delay != nil && e.DispatchedAt == nil {
		c.setJob(DispatchJob, e.ID, *delay.Until)
		if delay.Reason == WaitDailyCap {
			c.reportWait(e, delay)
		}
	} else {
		c.markDispatched(e)
	}
	return nil
}

func (c *Change) markDispatched(e *Execution) {
	if e.DispatchedAt == nil && !e.Finished() {
		e.DispatchedAt, e.NotBefore = new(c.Now), nil
		c.emitAsServer(e, ExecutionDispatched, Facts{}) // also when a claim came before the job
	}
}
