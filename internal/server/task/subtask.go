package task

import (
	"context"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
)

// Subtask is a prompt that reached the agent.
type Subtask struct {
	db.Row
	keyset.Listed
	SessionID id.ID
	// FirstAttemptID is that of the attempts which may work on it, and ExecutionID the latest that did.
	FirstAttemptID id.ID `bun:",nullzero"`
	ExecutionID    id.ID `bun:",nullzero"`
	Index          int
	Prompt         string
	Timestamp      time.Time
	Usage

	HasCheckpoints bool
	DiffID         id.ID `bun:",nullzero"`
	IsDiffFinal    bool
	// DiffFault is its bot's reason for the lack of a diff.
	DiffFault string `bun:",nullzero"`
	// ImportFingerprint is an importer's name for its messages.
	ImportFingerprint string `bun:",nullzero"`
}

// IsInitial reports whether the subtask is its session's first.
func (s *Subtask) IsInitial() bool { return s.Index == 0 }

// NoDiffReason says why the subtask has no diff, and is nil if it has one.
func (s *Subtask) NoDiffReason() *string {
	switch {
	case s.DiffID != "":
		return nil
	case s.DiffFault != "":
		return &s.DiffFault
	case s.ExecutionID == "":
		return new("it ran outside Errand, and no diff has come for it")
	case s.HasCheckpoints:
		return new("its bot has reported none yet; the agent is still at work, or its runner has not been heard from")
	}
	return new("its bot has reported no snapshots of the files")
}

// SubtaskFilter picks subtasks. An empty field picks all.
type SubtaskFilter struct {
	Path, Project, Search string
}

func (s *Service) filteredSubtasks(ctx context.Context, f SubtaskFilter) (scope, error) {
	if err := text.CheckLine("filter.project", f.Project); err != nil {
		return nil, err
	}
	touching, err := s.touchingPath(ctx, func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		q := subtasksOf(conn, caller)
		if f.Project != "" {
			q.Where("session_id IN (?)", where(sessionsOf, "project", f.Project)(conn, caller).Column("id"))
		}
		return q
	}, f.Path)
	if err != nil {
		return nil, err
	}
	return searching(touching, f.Search)
}

// Subtasks returns subtasks by id.
func (s *Service) Subtasks(ctx context.Context, ids []id.ID) (map[id.ID]*Subtask, error) {
	return byID[Subtask](ctx, s, subtasksOf, ids)
}

// ListSubtasks returns a page of subtasks, newest first.
func (s *Service) ListSubtasks(ctx context.Context, f SubtaskFilter, r keyset.Request) (*keyset.Page[Subtask], error) {
	of, err := s.filteredSubtasks(ctx, f)
	if err != nil {
		return nil, err
	}
	return list[Subtask](ctx, s, of, keyset.NewestFirst, r)
}

// SubtasksOfSessions returns a page of each session's subtasks, by index.
func (s *Service) SubtasksOfSessions(ctx context.Context, sessionIDs []id.ID, r keyset.Request) (map[id.ID]*keyset.Page[Subtask], error) {
	parent := keyset.Parent[Subtask]{Column: "session_id", Of: func(s *Subtask) id.ID { return s.SessionID }}
	return listEach(ctx, s, subtasksOf, parent, sessionIDs, keyset.OldestFirst, r)
}

// SubtasksOfAttempts returns a page of the subtasks that each first attempt shares with its retries, by index.
func (s *Service) SubtasksOfAttempts(ctx context.Context, firstAttemptIDs []id.ID, r keyset.Request) (map[id.ID]*keyset.Page[Subtask], error) {
	parent := keyset.Parent[Subtask]{Column: "first_attempt_id", Of: func(s *Subtask) id.ID { return s.FirstAttemptID }}
	return listEach(ctx, s, subtasksOf, parent, firstAttemptIDs, keyset.OldestFirst, r)
}

// SubtasksAt returns each session's subtask with an index.
func (s *Service) SubtasksAt(ctx context.Context, sessionIDs []id.ID, index int) (map[id.ID]*Subtask, error) {
	of := where(whereIn(subtasksOf, "session_id", sessionIDs), "index", &index)
	return oneEach(ctx, s, of, func(s *Subtask) id.ID { return s.SessionID })
}

// openSubtask records that a prompt has reached the execution's agent.
func (c *change) openSubtask(ctx context.Context, prompt string) error {
	if err := c.useSession(ctx, c.run.SessionID); err != nil {
		return err
	}
	subtask := &Subtask{FirstAttemptID: c.run.FirstAttemptID, ExecutionID: c.run.ID, Prompt: prompt, Timestamp: c.Now}
	err := c.addSubtask(ctx, subtask)
	c.run.SubtaskID = subtask.ID
	c.emit(SubtaskStarted, Facts{SubtaskID: subtask.ID})
	return err
}

// addSubtask makes a subtask the last of the change's session.
func (c *change) addSubtask(ctx context.Context, subtask *Subtask) error {
	subtask.Row, subtask.SessionID, subtask.Index = db.NewRow(id.Subtask, c.session.WorkspaceID), c.session.ID, c.session.SubtaskCount
	c.session.SubtaskCount++
	_, err := c.NewInsert().Model(subtask).Value("search_text", "?", text.Fold(subtask.Prompt)).Returning("NULL").Exec(db.Later(ctx))
	return err
}
