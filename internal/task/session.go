package task

import (
	"context"
	"time"

	"github.com/errand/errand/internal/db"
	"github.com/errand/errand/internal/fault"
	"github.com/errand/errand/internal/id"
	"github.com/errand/errand/internal/page"
	"github.com/errand/errand/internal/text"
)

// Source is where a session began.
type Source string

// SourceErrand is a session that Errand started.
const SourceErrand Source = "ERRAND"

// Session is one conversation with an agent. It keeps the bot and the project that it began with.
type Session struct {
	db.Row
	page.Listed
	Source             Source
	TaskID             id.ID  `bun:",nullzero"`
	BotID              id.ID  `bun:",nullzero"`
	RunnerID           id.ID  `bun:",nullzero"`
	Title              string `bun:",nullzero"`
	Project            string `bun:",nullzero"`
	CurrentExecutionID id.ID  `bun:",nullzero"`
	CreatedAt          time.Time
	UpdatedAt          time.Time
}

// SessionFilter picks sessions. An empty field picks all.
type SessionFilter struct {
	BotID, TaskID id.ID
	Project       string
	Source        *Source
	Search        string
}

// Sessions returns sessions by id.
func (s *Service) Sessions(ctx context.Context, ids []id.ID) (map[id.ID]*Session, error) {
	return byID[Session](ctx, s, sessionsOf, ids)
}

// ListSessions returns a page of sessions, newest first.
func (s *Service) ListSessions(ctx context.Context, f SessionFilter, r page.Request) (*page.Page[Session], error) {
	of := where(sessionsOf, "bot_id", f.BotID)
	of = where(of, "task_id", f.TaskID)
	of = where(of, "project", f.Project)
	of = where(of, "source", f.Source)
	of, err := searching(of, f.Search)
	if err = fault.First(err, text.CheckLine("filter.project", f.Project)); err != nil {
		return nil, err
	}
	return list[Session](ctx, s, of, page.NewestFirst, r)
}

func (c *change) openSession(ctx context.Context) (*Session, error) {
	t := c.task
	session := &Session{
		Row: db.NewRow(id.Session, t.WorkspaceID), Source: SourceErrand, TaskID: t.ID, BotID: t.BotID, Title: t.Title,
		Project: t.Project, CreatedAt: c.Now, UpdatedAt: c.Now,
	}
	_, err := c.NewInsert().Model(session).Value("search_text", "?", text.Fold(session.Title)).Exec(ctx)
	return session, err
}

// pinSession records that the session's files are with the runner, and in the project, of its execution.
func (c *change) pinSession(ctx context.Context) error {
	session := &Session{Row: db.Row{ID: c.run.SessionID}, RunnerID: c.run.RunnerID, Project: c.run.Project}
	c.emit(SessionUpdated, Facts{})
	return c.saveSession(ctx, session, "runner_id", "project")
}

func (c *change) saveSession(ctx context.Context, session *Session, columns ...string) error {
	session.UpdatedAt = c.Now
	_, err := c.NewUpdate().Model(session).Column(append(columns, "updated_at")...).WherePK().Returning("NULL").Exec(ctx)
	return err
}

func (c *change) announceSessionsDeleted(ctx context.Context) error {
	sessions, err := db.All[Session](ctx, c.NewSelect().Model((*Session)(nil)).Where("task_id = ?", c.task.ID).Order("position"))
	for _, session := range sessions {
		c.emitForSession(SessionDeleted, session)
	}
	return err
}
