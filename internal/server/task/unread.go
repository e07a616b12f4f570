package task

import (
	"context"
	"slices"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/db"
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
	unanswered, err := c.unansweredMessage(ctx)
	if err != nil {
		return err
	}
	return c.queueMessages(ctx, q, slices.DeleteFunc(messages, func(m *Message) bool { return m.ID == unanswered }), runNext)
}

// ReturnMessage queues a message that a bot acknowledged, but that its agent had not read when the execution ended.
// It changes nothing if the execution has a retry, which gives the message to the agent.
func (s *Service) ReturnMessage(ctx context.Context, messageID id.ID) (*Message, error) {
	m, err := s.personsMessage(ctx, messageID)
	if err != nil {
		return nil, err
	}
	_, err = s.report(ctx, m.ExecutionID, func(c *change) error {
		if m.DeliveredAt == nil {
			return nil // the end of its execution queues it
		}
		if !c.run.finished() {
			return fault.Conflict("this message's execution is %s; finish it first", c.run.Status)
		}
		retried, err := c.NewSelect().Table("executions").Where("retry_of_id = ?", c.run.ID).Exists(ctx)
		if retried || err != nil {
			return err
		}
		return c.queueLate(ctx, m)
	})
	return m, err
}

// queueLate queues a message that turns out to be unread after its execution has ended, once.
// Afterwards c.run is the task's latest execution.
func (c *change) queueLate(ctx context.Context, m *Message) error {
	_, err := keyring{c: c, scope: "unread"}.once(ctx, string(m.ID), func() (id.ID, error) {
		completed := c.run.Status == Completed
		if err := c.useLatestRun(ctx); err != nil {
			return "", err
		}
		if err := c.useSession(ctx, m.SessionID); err != nil {
			return "", err
		}
		q, err := c.queue(ctx)
		if err != nil {
			return "", err
		}
		pending := slices.DeleteFunc(q, func(p *Pretask) bool { return p.Status == Running })
		if err := c.queueMessages(ctx, pending, []*Message{m}, completed && c.session.HoldReason == ""); err != nil {
			return "", err
		}
		return m.ID, c.advance(ctx)
	})
	return err
}

func (c *change) queueMessages(ctx context.Context, q queue, messages []*Message, runNext bool) error {
	if len(messages) == 0 {
		return nil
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
