package task

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/webhook/botcall"
)

// A webhook bot does not claim. The server offers it its executions, oldest first, and each offer holds one of its slots.

// UpdateBot changes a bot. It may then have room for more work, or an endpoint that takes the calls which failed.
func (s *Service) UpdateBot(ctx context.Context, botID id.ID, changes account.BotChanges) (bot *account.Bot, err error) {
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		if bot, err = s.accounts.UpdateBot(ctx, tx, botID, changes); err != nil || bot.Kind != account.WebhookBot {
			return err
		}
		if changes.Endpoint != nil {
			if err := botcall.Hasten(ctx, tx, s.jobs, botID); err != nil {
				return err
			}
		}
		return s.jobs.Set(ctx, tx, job.Job{Kind: offerJob, Subject: botID, DueAt: tx.Now})
	})
	return bot, err
}

// handleOffer offers a webhook bot the work that it has room for.
func (s *Service) handleOffer(ctx context.Context, botID id.ID) error {
	bot, err := db.One[account.Bot](ctx, s.db.NewSelect().Model((*account.Bot)(nil)).Where("id = ?", botID))
	for more := bot != nil && bot.Kind == account.WebhookBot; more && err == nil; {
		_, err = s.transact(ctx, auth.Caller{WorkspaceID: bot.WorkspaceID, ActorID: botID}, func(c *change) (err error) {
			more, err = c.offerOldest(ctx)
			return err
		})
	}
	return err
}

func (c *change) offerOldest(ctx context.Context) (more bool, err error) {
	var who claimant
	if err := c.lockBot(ctx, &who); err != nil || who.load.fills(who.bot) {
		return false, err
	}
	waiting := unclaimed(c, c.caller).Where("offered_at IS NULL")
	oldest, err := db.One[Execution](ctx, who.offer().oldestOnceDispatched(waiting))
	if oldest == nil {
		return false, err
	}
	if who.bot.HeldAt(c.Now) {
		c.setJob(offerJob, who.bot.ID, *who.bot.HeldUntil)
		return false, nil
	}
	if found, err := c.lockOwnerOf(ctx, oldest.ID); !found || err != nil || !c.run.claimable() {
		return true, err // a person got to it first
	}
	c.dispatch()
	c.run.OfferedAt = &c.Now
	c.tell(botcall.Execute, "")
	var written []id.ID
	err = c.NewSelect().Table("messages").Column("id").Where("execution_id = ?", c.run.ID).Where(unread).Order("position").Scan(ctx, &written)
	for _, messageID := range written {
		c.tell(botcall.Message, messageID)
	}
	return true, err
}

// takeOffered claims for a webhook bot whose first report has overtaken its answer. What waited behind that call goes now.
func (c *change) takeOffered(ctx context.Context, who claimant) error {
	if err := c.take(ctx, who); err != nil {
		return err
	}
	return botcall.Wake(ctx, c.Tx, c.s.jobs, c.run.ID)
}

// tell adds a call to the execution's bot, if that has been offered the execution.
func (c *change) tell(verb botcall.Verb, about id.ID) {
	if run := c.run; run.OfferedAt != nil {
		c.calls = append(c.calls, botcall.Call{
			WorkspaceID: run.WorkspaceID, BotID: run.BotID, TaskID: run.TaskID, SessionID: run.SessionID, ExecutionID: run.ID,
			Verb: verb, AboutID: about,
		})
	}
}

// pushChange derives what a webhook bot must hear from how its execution has changed, so that no rule can forget it.
func (c *change) pushChange() {
	was, now := &c.storedRun, c.run
	switch {
	case !now.Pushed:
		return
	case now.finished():
		if !was.finished() && c.caller.ActorID != now.BotID {
			c.tell(botcall.Stop, "")
		}
	case now.IsHalted() && !was.IsHalted():
		c.tell(botcall.Pause, "")
	case was.IsHalted() && !now.IsHalted():
		c.tell(botcall.Resume, "")
	}
	if was.stage().holdsSlot() && !now.stage().holdsSlot() || now.awaitsOffer() && !was.awaitsOffer() {
		c.setJob(offerJob, now.BotID, c.Now)
	}
}

func (e *Execution) awaitsOffer() bool {
	return e.claimable() && e.DispatchedAt != nil && e.OfferedAt == nil
}
