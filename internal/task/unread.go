package task

import (
	"context"
	"slices"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/db"
	"github.com/errand/errand/internal/id"
	"github.com/errand/errand/internal/text"
)

// queueUnread puts the messages that the ended execution's agent never got at the head of the queue, behind earlier
// ones of their kind. With runNext, all of those run whatever autoExecute says; but a hold keeps what it already held.
func (c *change) queueUnread(ctx context.Context, q queue, runNext bool) error {
	if !runNext {
		if err := c.setRunsNext(ctx, q, false); err != nil {
			return err
		}
	}
	messages, err := db.All[Message](ctx, c.NewSelect().Model((*Message)(nil)).Where("execution_id = ?", c.run.ID).Where(unread).Order("position"))
	if len(messages) == 0 {
		return err
	}
	added := make([]*Pretask, len(messages))
	for i, m := range messages {
		if text.Blank(m.Body) {
			m.Body = "See the attached files."
		}
		added[i] = c.newPretask(m.Body)
		added[i].MessageID, added[i].RunsNext = m.ID, runNext
	}
	overtakesHeld := runNext && c.session.HoldReason != ""
	place := slices.IndexFunc(q, func(p *Pretask) bool { return p.MessageID == "" || overtakesHeld && !p.RunsNext })
	if place < 0 {
		place = len(q)
	}
	if err := c.setRunsNext(ctx, q[:place], runNext); err != nil {
		return err
	}
	return c.insert(ctx, q, place, added)
}

func (c *change) setRunsNext(ctx context.Context, pretasks queue, runsNext bool) error {
	var changed []id.ID
	for _, p := range pretasks {
		if p.RunsNext != runsNext {
			p.RunsNext, changed = runsNext, append(changed, p.ID)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	_, err := c.NewUpdate().Table("pretasks").Set("runs_next = ?", runsNext).Where("id IN (?)", bun.List(changed)).Exec(ctx)
	return err
}

// PretasksOfMessages returns the pretask that each unread message became.
func (s *Service) PretasksOfMessages(ctx context.Context, messageIDs []id.ID) (map[id.ID]*Pretask, error) {
	return oneEach(ctx, s, whereIn(pretasksOf, "message_id", messageIDs), func(p *Pretask) id.ID { return p.MessageID })
}
