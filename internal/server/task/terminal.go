package task

import (
	"cmp"
	"context"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/db"
)

// A session that is open in a person's terminal is driven by a hook there, which says when a turn starts and ends.
// Its prompts have no executions, and no runner works on it meanwhile.

// TerminalTurn is a prompt that a person typed into Claude Code.
type TerminalTurn struct {
	ExternalID, Project, Prompt string
	Timestamp                   *time.Time
	IdempotencyKey              string
}

// TurnEnd is what follows a turn in a terminal.
type TurnEnd struct {
	Session *Session
	// Subtask is that of the pretask to give the agent now, or nil.
	Subtask *Subtask
}

// StartTerminalTurn records a typed prompt, and makes its session the terminal's.
func (s *Service) StartTerminalTurn(ctx context.Context, in TerminalTurn) (subtask *Subtask, err error) {
	_, err = s.act(ctx, func(c *change) error {
		prompt := text.SanitizeBody(in.Prompt)
		err := c.lockConversation(ctx, Import{
			Source: SourceClaudeCode, ExternalID: in.ExternalID, Title: text.Headline(prompt, headlineLength), Project: in.Project, CreatedAt: in.Timestamp,
		})
		if err != nil {
			return err
		}
		subtaskID, err := c.sessionKeys("turn").once(ctx, in.IdempotencyKey, func() (id.ID, error) {
			if c.sessionRuns() {
				return "", fault.Conflict("a runner is working on this conversation, %s; wait for it, or stop %s", c.session.ID, c.task.ID)
			}
			if err := c.interruptPretask(ctx); err != nil {
				return "", err
			}
			c.session.InTerminal, c.session.Hooked = true, true
			c.session.Project = cmp.Or(c.session.Project, projectName(in.Project))
			opened, err := c.addOutsideSubtask(ctx, prompt, in.Timestamp)
			return opened.ID, err
		})
		if err == nil {
			subtask, err = reread[Subtask](ctx, c, subtaskID)
		}
		return err
	})
	return subtask, err
}

// EndTerminalTurn completes the pretask that a terminal's agent was given, and takes the next if one is due.
func (s *Service) EndTerminalTurn(ctx context.Context, sessionID, subtaskID id.ID, takeNext bool, idempotencyKey string) (*TurnEnd, error) {
	end := &TurnEnd{}
	_, err := s.actOnSession(ctx, "sessionId", sessionID, func(c *change) error {
		next, err := c.sessionKeys("turn end").once(ctx, idempotencyKey, func() (id.ID, error) { return c.endTurn(ctx, subtaskID, takeNext) })
		if end.Session = c.session; err == nil && next.Kind() == id.Subtask {
			end.Subtask, err = reread[Subtask](ctx, c, next)
		}
		return err
	})
	return end, err
}

// endTurn returns the id of the next prompt's subtask, or else the session's.
func (c *change) endTurn(ctx context.Context, subtaskID id.ID, takeNext bool) (id.ID, error) {
	if !c.session.InTerminal {
		return "", fault.Conflict("this session is not open in a terminal; call startTerminalTurn when a prompt is typed there")
	}
	latest, err := subtasksOf(c, c.caller).Where("id = ? AND session_id = ? AND index = ?", subtaskID, c.session.ID, c.session.SubtaskCount-1).Exists(ctx)
	if err != nil {
		return "", err
	}
	if !latest {
		return "", fault.New(fault.CodeConflict, "subtaskId", "is not this session's latest prompt; its turn is over already")
	}
	running, err := c.handedOver(ctx)
	if err != nil {
		return "", err
	}
	if running != nil {
		if err := c.completeOutside(ctx, running); err != nil {
			return "", err
		}
	}
	q, err := c.queue(ctx)
	if err != nil {
		return "", err
	}
	if running == nil {
		c.session.HoldReason = holdAfterTyped(c.session.HoldReason, q)
	}
	due := q.due(c.session)
	if due == nil || !takeNext {
		return c.session.ID, nil
	}
	p, err := reread[Pretask](ctx, c, due.ID)
	if err != nil {
		return "", err
	}
	p.Status, p.ExecutionID = Running, ""
	c.emitForSession(PretaskStarted, c.session, p.facts())
	if err := c.savePretask(ctx, p, "status", "execution_id"); err != nil {
		return "", err
	}
	opened, err := c.addOutsideSubtask(ctx, p.Content, nil)
	return opened.ID, err
}

// LeaveTerminal records that a session's terminal has closed.
func (s *Service) LeaveTerminal(ctx context.Context, sessionID id.ID) (*Session, error) {
	return s.actOnSession(ctx, "sessionId", sessionID, func(c *change) error { return c.leaveTerminal(ctx) })
}

func (c *change) leaveTerminal(ctx context.Context) error {
	if !c.session.InTerminal {
		return nil
	}
	if err := c.interruptPretask(ctx); err != nil {
		return err
	}
	c.session.InTerminal = false
	return c.advance(ctx)
}

// interruptPretask takes a pretask whose turn never ended for stopped. Nobody knows how much of it was done,
// or whether the agent got it at all, so it is neither dropped nor run again without a person's word.
func (c *change) interruptPretask(ctx context.Context) error {
	p, err := c.handedOver(ctx)
	if p == nil {
		return err
	}
	facts := p.facts()
	p.Status, p.RunsNext, p.Failed = Waiting, false, true
	facts.Status, c.session.HoldReason = Stopped, HeldByDoubt
	c.emitForSession(PretaskFailed, c.session, facts)
	return c.savePretask(ctx, p, "status", "runs_next", "failed")
}

// handedOver returns the pretask that is running in the session's terminal, or nil.
func (c *change) handedOver(ctx context.Context) (*Pretask, error) {
	return db.One[Pretask](ctx, pretasksOf(c, c.caller).Where("session_id = ? AND status = ? AND execution_id IS NULL", c.session.ID, Running))
}
