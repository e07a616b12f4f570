package engine

import (
	"cmp"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/record"
)

// Source is where a session began.
type Source string

// The sources that the engine tells apart.
const (
	SourceErrand     Source = "ERRAND"
	SourceClaudeCode Source = "CLAUDE_CODE"
)

// Session is one conversation with an agent. It keeps the bot and the project that it began with.
type Session struct {
	record.Row
	record.Listed
	Source Source
	SessionFacts
	Binding
	LandingState
	ChildState
	// CreatorID began it or, if a schedule did, created its task.
	CreatorID id.ID `bun:",nullzero"`

	// ImportedID is the external id that it had when it was imported.
	ImportedID string `bun:",nullzero"`
	// HasDeliveries is whether its task's trigger started it.
	HasDeliveries bool
	// Model and Arguments are what it was started with.
	Model     string     `bun:",nullzero"`
	Arguments []Argument `bun:",nullzero"`
	// ConditionNote is the part of its first prompt that has its condition's output.
	ConditionNote string `bun:",nullzero"`
	// StartCommit is where its condition found the base. Its task takes that over once the run has succeeded.
	StartCommit string `bun:",nullzero"`
	// Verdict is set in a reviewer's session, once it has given one.
	Verdict *Verdict
	// Hooked is whether a terminal's hook has ever recorded one of its prompts.
	Hooked bool
	// DocumentVersionID is the version of its task's instructions that it began with.
	DocumentVersionID id.ID `bun:",nullzero"`
	// InstructionsSentBy is the first attempt at the prompt that included the bot's instructions. While it is empty, the next prompt includes them.
	InstructionsSentBy id.ID `bun:"briefed_by,nullzero"`
	// A finished execution's last reports can arrive after a later one's first. So only executions from the version
	// ReportedFrom on may say where the conversation is, and only subtasks from the index DiffFrom on may replace the session's diff.
	ReportedFrom, DiffFrom int

	// BudgetFrom and CostFrom are the tokens and the money that it had spent when a person last granted it another budget.
	BudgetFrom         int64
	CostFrom           float64
	CurrentExecutionID id.ID `bun:",nullzero"`
	SubtaskCount       int
	CheckpointCount    int
	DiffID             id.ID `bun:",nullzero"`
	CreatedAt          time.Time
	UpdatedAt          time.Time
}

// SessionFacts are the fields of a session whose change emits SessionUpdated. Empty text means none.
type SessionFacts struct {
	TaskID      id.ID  `bun:",nullzero"`
	BotID       id.ID  `bun:",nullzero"`
	RunnerID    id.ID  `bun:",nullzero"`
	ExternalID  string `bun:",nullzero"`
	Title       string `bun:",nullzero"`
	Project     string `bun:",nullzero"`
	Worktree    bool
	Branch      string `bun:",nullzero"`
	BaseCommit  string `bun:",nullzero"`
	AutoExecute bool
	HoldReason  HoldReason `bun:",nullzero"`
	InTerminal  bool

	ImportFingerprint string    `bun:",nullzero"`
	Warnings          text.JSON `bun:",nullzero"`
}

// createSession fills in a new session, and adds it.
func (c *Change) createSession(workspaceID id.ID, s *Session) *Session {
	c.announceSessions()
	s.Row, s.Source = c.newRow(id.Session, workspaceID), cmp.Or(s.Source, SourceErrand)
	if s.CreatorID = c.Actor.ID; s.CreatorID.Kind() != id.User && c.task != nil {
		s.CreatorID = c.task.CreatorID
	}
	s.CreatedAt = c.timeOrNow(timeOrNil(s.CreatedAt))
	c.insert(s)
	c.announced[s.ID] = s.SessionFacts
	return s
}

// isRunning reports whether a session has an unfinished execution.
func (c *Change) isRunning(s *Session) bool {
	e := c.unfinished()
	return e != nil && e.SessionID == s.ID
}

// requireIdle refuses to start an execution while the task has one, or while no runner may work on the session.
func (c *Change) requireIdle(s *Session) error {
	switch e := c.unfinished(); {
	case s.InTerminal:
		return fault.Conflict("this session is open in a terminal; queue a pretask, which its hook will take, or release the session if the terminal is gone")
	case s.BotID == "":
		return fault.Conflict("this session has no bot; open it again with one")
	case c.isRunning(s):
		return fault.Conflict("this session's execution is %s; wait for it to end, or stop the task", e.Status)
	case e != nil:
		return fault.Conflict("another session of this task, %s, is %s; wait for it to end, or stop the task", e.SessionID, e.Status)
	}
	return nil
}

// DeleteSession removes a session that never ran, with its queue.
func (c *Change) DeleteSession(s *Session) error {
	if c.task != nil {
		return fault.Conflict("this session has executions, and goes with its task; delete %s instead", c.task.ID)
	}
	c.emitForSession(s, SessionDeleted, Facts{})
	c.remove(s)
	return nil
}
