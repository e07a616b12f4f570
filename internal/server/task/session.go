package task

import (
	"cmp"
	"context"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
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
	db.Row
	keyset.Listed
	Source Source
	SessionFacts
	Binding
	// CreatorID began it or, if a schedule did, created its task.
	CreatorID id.ID `bun:",nullzero"`

	// ImportedID is the external id that it came from elsewhere with.
	ImportedID string `bun:",nullzero"`
	// Hooked is whether a terminal's hook has ever recorded a prompt of it.
	Hooked bool
	// DocumentVersionID is the version of its task's document that it began with.
	DocumentVersionID id.ID `bun:",nullzero"`
	// BriefedBy is the first attempt at the prompt that gave its conversation the bot's standing instructions.
	BriefedBy id.ID `bun:",nullzero"`
	// An execution's last words can come after a later one's first. So only those from the version ReportedFrom
	// on may say where the conversation is, and only subtasks from the index DiffFrom on may replace the full diff.
	ReportedFrom, DiffFrom int

	// BudgetFrom is what it had used when a person last granted it another budget.
	BudgetFrom         int64
	CurrentExecutionID id.ID `bun:",nullzero"`
	SubtaskCount       int
	CheckpointCount    int
	DiffID             id.ID `bun:",nullzero"`
	CreatedAt          time.Time
	UpdatedAt          time.Time
}

// SessionFacts are the part of a session whose change is a SessionUpdated. Empty text is none.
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

// FullDiffID names the session's diff, except to an execution's secret, which has no right to other prompts' work.
func (s *Session) FullDiffID(ctx context.Context) id.ID {
	if caller, err := auth.From(ctx); err != nil || caller.ExecutionID != "" {
		return ""
	}
	return s.DiffID
}

// SessionFilter picks sessions. An empty field picks all.
type SessionFilter struct {
	BotID, TaskID, CreatorID id.ID
	Project                  string
	Source                   *Source
	ExternalID               string
	Search                   string
}

// Sessions returns sessions by id.
func (s *Service) Sessions(ctx context.Context, ids []id.ID) (map[id.ID]*Session, error) {
	return byID[Session](ctx, s, sessionsOf, ids)
}

// SessionOrder is what a list of sessions goes by.
type SessionOrder string

// ByBeginning goes by when each conversation began, not by when it was imported.
const ByBeginning SessionOrder = "BEGAN"

// ListSessions returns a page of sessions, latest first.
func (s *Service) ListSessions(ctx context.Context, f SessionFilter, order SessionOrder, r keyset.Request) (*keyset.Page[Session], error) {
	of := where(sessionsOf, "bot_id", f.BotID)
	of = where(of, "task_id", f.TaskID)
	of = where(of, "creator_id", f.CreatorID)
	of = where(of, "project", f.Project)
	of = where(of, "source", f.Source)
	of = where(of, "external_id", f.ExternalID)
	of, err := searching(of, f.Search)
	if err = fault.First(err, text.CheckLine("filter.project", f.Project), text.CheckLine("filter.externalId", f.ExternalID)); err != nil {
		return nil, err
	}
	if order != ByBeginning {
		return list[Session](ctx, s, of, keyset.NewestFirst, r)
	}
	began := func(s *Session) (*keyset.Listed, time.Time) { return &s.Listed, s.CreatedAt }
	return listLatest(ctx, s, of, keyset.Timed[Session]{Column: "created_at", Of: began}, r)
}

// actOnSession runs a person's rule on a session.
func (s *Service) actOnSession(ctx context.Context, field string, sessionID id.ID, rule func(*change) error) (*Session, error) {
	var session *Session
	_, err := s.act(ctx, func(c *change) error {
		if err := c.lockSession(ctx, field, sessionID); err != nil {
			return err
		}
		session = c.session
		return rule(c)
	})
	return session, err
}

// createSession makes a new session the change's.
func (c *change) createSession(ctx context.Context, workspaceID id.ID, session *Session) error {
	if err := c.saveSession(ctx); err != nil {
		return err
	}
	session.Row, session.Source = db.NewRow(id.Session, workspaceID), cmp.Or(session.Source, SourceErrand)
	if session.CreatorID = c.caller.ActorID; session.CreatorID.Kind() != id.User && c.task != nil {
		session.CreatorID = c.task.CreatorID
	}
	session.CreatedAt, session.UpdatedAt = c.orNow(unlessNever(session.CreatedAt)), c.Now
	_, err := c.NewInsert().Model(session).Value("search_text", "?", text.Fold(session.Title)).Returning("NULL").Exec(db.Later(ctx))
	c.session, c.storedSession = session, *session
	return err
}

// taskRuns reports whether the task has an unfinished execution, in any session.
func (c *change) taskRuns() bool { return c.run != nil && !c.run.finished() }

// sessionRuns reports whether the change's session has an unfinished execution.
func (c *change) sessionRuns() bool { return c.taskRuns() && c.run.SessionID == c.session.ID }

// requireIdle refuses to start an execution while the task has one, or the session is no runner's to work on.
func (c *change) requireIdle() error {
	switch {
	case c.session.InTerminal:
		return fault.Conflict("this session is open in a terminal; queue a pretask, which its hook will take, or release the session if the terminal is gone")
	case c.session.BotID == "":
		return fault.Conflict("this session has no bot; give it one with openSession and its externalId")
	case c.sessionRuns():
		return fault.Conflict("this session's execution is %s; wait for it to end, or stop the task", c.run.Status)
	case c.taskRuns():
		return fault.Conflict("another session of this task, %s, is %s; wait for it to end, or stop the task", c.run.SessionID, c.run.Status)
	}
	return nil
}

// DeleteSession removes a session that never ran, with its queue.
func (s *Service) DeleteSession(ctx context.Context, sessionID id.ID) error {
	_, err := s.actOnSession(ctx, "id", sessionID, func(c *change) error {
		if c.task != nil {
			return fault.Conflict("this session has executions, and goes with its task; delete %s instead", c.task.ID)
		}
		if err := c.discard(ctx, c.session); err != nil {
			return err
		}
		_, err := c.NewDelete().Model(c.session).WherePK().Exec(ctx)
		return err
	})
	return err
}

// discardSessions prepares the task's sessions for its deletion.
func (c *change) discardSessions(ctx context.Context) error {
	sessions, err := db.All[Session](ctx, c.NewSelect().Model((*Session)(nil)).Where("task_id = ?", c.task.ID).Order("position"))
	if err != nil {
		return err
	}
	return c.discard(ctx, sessions...)
}

// discard announces the deletion of sessions, and has their diffs' blobs deleted once they are.
func (c *change) discard(ctx context.Context, sessions ...*Session) error {
	sessionIDs := make([]id.ID, len(sessions))
	for i, session := range sessions {
		sessionIDs[i] = session.ID
		c.emitForSession(SessionDeleted, session, Facts{})
	}
	return c.s.Diffs.DiscardSessions(ctx, c.Tx, sessionIDs...)
}
