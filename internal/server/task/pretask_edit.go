package task

import (
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
)

// NewPretask is a prompt to queue.
type NewPretask struct {
	SessionID      id.ID
	Content        string
	IdempotencyKey string
}

// AddPretask puts a prompt last in a queue, which then goes on if it had only run empty.
func (s *Service) AddPretask(ctx context.Context, in NewPretask) (p *Pretask, err error) {
	_, err = s.actOnSession(ctx, "sessionId", in.SessionID, func(c *change) error {
		pretaskID, err := c.sessionKeys("queue").once(ctx, in.IdempotencyKey, func() (id.ID, error) {
			if err := checkPrompt("content", in.Content); err != nil {
				return "", err
			}
			if botID := c.session.BotID; botID != "" && !c.session.InTerminal {
				if _, err := account.KeepBot(ctx, c.Tx, c.session.WorkspaceID, "", botID); err != nil {
					return "", err
				}
			}
			added := c.newPretask(in.Content)
			if err := c.enqueue(ctx, added); err != nil {
				return "", err
			}
			return added.ID, c.advance(ctx)
		})
		if err != nil {
			return err
		}
		if p, err = db.One[Pretask](ctx, pretasksOf(c, c.caller).Where("id = ?", pretaskID)); p == nil && err == nil {
			err = fault.New(fault.CodeConflict, "idempotencyKey", "made a pretask that has since been deleted; use a new key to queue another")
		}
		return err
	})
	return p, err
}

// UpdatePretask rewrites a pending pretask.
func (s *Service) UpdatePretask(ctx context.Context, pretaskID id.ID, content string) (*Pretask, error) {
	return s.actOnPretask(ctx, pretaskID, "edit", func(c *change, p *Pretask) error {
		if p.Status == Done {
			return fault.Conflict("cannot edit a pretask that is COMPLETED; queue another")
		}
		if err := checkPrompt("content", content); err != nil || content == p.Content {
			return err
		}
		p.Content, p.FromTask = content, false
		c.emitForSession(PretaskQueueChanged, c.session, Facts{})
		return c.savePretask(ctx, p, "content", "from_task")
	})
}

// DeletePretask removes a pending pretask.
func (s *Service) DeletePretask(ctx context.Context, pretaskID id.ID) error {
	_, err := s.actOnPretask(ctx, pretaskID, "delete", func(c *change, p *Pretask) error {
		if p.Status == Done {
			return fault.Conflict("cannot delete this prompt: it no longer waits, because it has already run or was skipped")
		}
		c.emitForSession(PretaskQueueChanged, c.session, Facts{})
		_, err := c.NewDelete().Model(p).WherePK().Exec(ctx)
		return err
	})
	return err
}

// CompletePretask takes a pretask out of its queue without running it.
func (s *Service) CompletePretask(ctx context.Context, pretaskID id.ID) (*Pretask, error) {
	return s.actOnPretask(ctx, pretaskID, "complete", func(c *change, p *Pretask) error {
		if p.Status == Done {
			return nil
		}
		return c.completeOutside(ctx, p)
	})
}

// completeOutside completes a pretask that no execution did.
func (c *change) completeOutside(ctx context.Context, p *Pretask) error {
	c.emitForSession(PretaskCompleted, c.session, p.facts())
	if err := c.completePretask(ctx, p); err != nil {
		return err
	}
	return c.announceIfEmpty(ctx)
}

// actOnPretask runs a person's rule on a pretask that is not running. One that runs in a terminal can be completed.
func (s *Service) actOnPretask(ctx context.Context, pretaskID id.ID, verb string, rule func(*change, *Pretask) error) (*Pretask, error) {
	if _, err := auth.Person(ctx, controller); err != nil {
		return nil, err
	}
	p, err := find(ctx, s.Pretasks, id.Pretask, pretaskID)
	if err != nil {
		return nil, err
	}
	_, err = s.actOnSession(ctx, "id", p.SessionID, func(c *change) error {
		p, err = db.One[Pretask](ctx, pretasksOf(c, c.caller).Where("id = ?", pretaskID))
		switch {
		case err != nil:
			return err
		case p == nil:
			return fault.NotFound("id", id.Pretask, pretaskID)
		case p.Status == Running && p.ExecutionID == "" && verb == "complete":
		case p.Status == Running && p.ExecutionID == "":
			return fault.Conflict("cannot %s a pretask that is RUNNING in a terminal; wait for its turn to end, or complete it", verb)
		case p.Status == Running:
			return fault.Conflict("cannot %s a pretask that is RUNNING; stop its task first", verb)
		}
		return rule(c, p)
	})
	return p, err
}

func checkPrompt(field, prompt string) error {
	if text.Blank(prompt) {
		return fault.Invalid(field, "must not be empty")
	}
	return text.CheckBody(field, prompt)
}
