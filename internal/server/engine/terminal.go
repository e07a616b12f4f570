package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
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

// StartTerminalTurn records a typed prompt, and marks its session as open in a terminal. s is nil if the conversation has no session yet.
func (c *Change) StartTerminalTurn(s *Session, in TerminalTurn) (*Subtask, error) {
	prompt := text.SanitizeBody(in.Prompt)
	if s == nil {
		s = c.createImportedSession(Import{
			Source: SourceClaudeCode, ExternalID: in.ExternalID, Title: text.Headline(prompt, headlineLength), Project: in.Project, CreatedAt: in.Timestamp,
		})
	}
	subtaskID, err := c.once(c.sessionKey(s, "turn", in.IdempotencyKey), func() (id.ID, error) {
		if c.isRunning(s) {
			return "", fault.Conflict("a runner is working on this conversation, %s; wait for it, or stop %s", s.ID, c.task.ID)
		}
		c.interruptPretask(s)
		s.InTerminal, s.Hooked, s.Project = true, true, cmp.Or(s.Project, projectName(in.Project))
		return c.startOutsideSubtask(s, prompt, in.Timestamp).ID, nil
	})
	if err != nil {
		return nil, err
	}
	return c.withPrompt(get(c, Subtasks, subtaskID)), nil
}

// EndTerminalTurn completes the pretask that a terminal's agent was given, and with takeNext hands over the next one if it is due.
func (c *Change) EndTerminalTurn(s *Session, subtaskID id.ID, takeNext bool, key string) (*TurnEnd, error) {
	next, err := c.once(c.sessionKey(s, "turn end", key), func() (id.ID, error) { return c.endTurn(s, subtaskID, takeNext) })
	if err != nil {
		return nil, err
	}
	end := &TurnEnd{Session: s}
	if next.Kind() == id.Subtask {
		end.Subtask = c.withPrompt(get(c, Subtasks, next))
	}
	return end, nil
}

// endTurn returns the id of the next prompt's subtask, or else the session's id.
func (c *Change) endTurn(s *Session, subtaskID id.ID, takeNext bool) (id.ID, error) {
	if !s.InTerminal {
		return "", fault.Conflict("this session is not open in a terminal; call startTerminalTurn when a prompt is typed there")
	}
	if ended := read(c, Subtasks, subtaskID); ended == nil || ended.SessionID != s.ID || ended.Index != s.SubtaskCount-1 {
		return "", fault.New(fault.CodeConflict, "subtaskId", "is not this session's latest prompt; its turn is over already")
	}
	if running := c.queue(s).inTerminal(); running != nil {
		c.completeWithoutExecution(s, running)
	} else { // a typed prompt completed, which has the same effect on a hold as it has on a runner
		s.HoldReason = holdAfter(s.HoldReason, &Execution{Status: Completed}, "", c.queue(s))
	}
	p := c.queue(s).due(s)
	if p == nil || !takeNext {
		return s.ID, nil
	}
	p.Status, p.ExecutionID, p.UpdatedAt = PretaskRunning, "", c.Now
	c.emitForSession(s, PretaskStarted, c.pretaskFacts(p))
	return c.startOutsideSubtask(s, c.contentOf(p), nil).ID, nil
}

// LeaveTerminal records that a session's terminal has closed.
func (c *Change) LeaveTerminal(s *Session) error {
	if !s.InTerminal {
		return nil
	}
	c.interruptPretask(s)
	s.InTerminal = false
	return c.advanceQueue(s)
}

// interruptPretask treats a pretask whose turn never ended as stopped. Nobody knows how much of it was
// done, or whether the agent got it at all, so it is neither dropped nor run again until a person decides.
func (c *Change) interruptPretask(s *Session) {
	p := c.queue(s).inTerminal()
	if p == nil {
		return
	}
	facts := c.pretaskFacts(p)
	p.Status, p.RunsNext, p.Failed, p.UpdatedAt = PretaskPending, false, true, c.Now
	facts.Status, s.HoldReason = Stopped, HeldByInterruption
	c.emitForSession(s, PretaskFailed, facts)
}

// inTerminal returns the pretask that is running in the session's terminal, or nil.
func (q queue) inTerminal() *Pretask { return q.at(slices.IndexFunc(q, (*Pretask).isInTerminal)) }
