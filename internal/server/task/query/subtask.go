package query

import (
	"context"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
)

// SubtaskFilter selects subtasks. An empty field matches all.
type SubtaskFilter struct {
	Path, Project, Search string
}

func (s *Reader) filteredSubtasks(ctx context.Context, f SubtaskFilter) (scope, error) {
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
func (s *Reader) Subtasks(ctx context.Context, ids []id.ID) (map[id.ID]*engine.Subtask, error) {
	return byID[engine.Subtask](ctx, s, subtasksOf, ids)
}

// ListSubtasks returns a page of subtasks, newest first.
func (s *Reader) ListSubtasks(ctx context.Context, f SubtaskFilter, r keyset.Request) (*keyset.Page[engine.Subtask], error) {
	of, err := s.filteredSubtasks(ctx, f)
	if err != nil {
		return nil, err
	}
	return list[engine.Subtask](ctx, s, of, keyset.NewestFirst, r)
}

// SubtasksOfSessions returns a page of each session's subtasks, by index.
func (s *Reader) SubtasksOfSessions(ctx context.Context, sessionIDs []id.ID, r keyset.Request) (map[id.ID]*keyset.Page[engine.Subtask], error) {
	parent := keyset.Parent[engine.Subtask]{Column: "session_id", Of: func(s *engine.Subtask) id.ID { return s.SessionID }}
	return listEach(ctx, s, subtasksOf, parent, sessionIDs, keyset.OldestFirst, r)
}

// SubtasksOfAttempts returns a page of the subtasks that each first attempt shares with its retries, by index.
func (s *Reader) SubtasksOfAttempts(ctx context.Context, firstAttemptIDs []id.ID, r keyset.Request) (map[id.ID]*keyset.Page[engine.Subtask], error) {
	parent := keyset.Parent[engine.Subtask]{Column: "first_attempt_id", Of: func(s *engine.Subtask) id.ID { return s.FirstAttemptID }}
	return listEach(ctx, s, subtasksOf, parent, firstAttemptIDs, keyset.OldestFirst, r)
}

// SubtasksAt returns each session's subtask with an index.
func (s *Reader) SubtasksAt(ctx context.Context, sessionIDs []id.ID, index int) (map[id.ID]*engine.Subtask, error) {
	of := where(whereIn(subtasksOf, "session_id", sessionIDs), "index", &index)
	return oneEach(ctx, s, of, func(s *engine.Subtask) id.ID { return s.SessionID })
}

// Checkpoints returns checkpoints by id.
func (s *Reader) Checkpoints(ctx context.Context, ids []id.ID) (map[id.ID]*engine.Checkpoint, error) {
	return byID[engine.Checkpoint](ctx, s, checkpointsOf, ids)
}

// CheckpointsOfSessions returns a page of each session's checkpoints, by index.
func (s *Reader) CheckpointsOfSessions(ctx context.Context, sessionIDs []id.ID, r keyset.Request) (map[id.ID]*keyset.Page[engine.Checkpoint], error) {
	parent := keyset.Parent[engine.Checkpoint]{Column: "session_id", Of: func(c *engine.Checkpoint) id.ID { return c.SessionID }}
	return listEach(ctx, s, checkpointsOf, parent, sessionIDs, keyset.OldestFirst, r)
}

// CheckpointsOfSubtasks returns a page of each subtask's checkpoints, by index.
func (s *Reader) CheckpointsOfSubtasks(ctx context.Context, subtaskIDs []id.ID, r keyset.Request) (map[id.ID]*keyset.Page[engine.Checkpoint], error) {
	parent := keyset.Parent[engine.Checkpoint]{Column: "subtask_id", Of: func(c *engine.Checkpoint) id.ID { return c.SubtaskID }}
	return listEach(ctx, s, checkpointsOf, parent, subtaskIDs, keyset.OldestFirst, r)
}

// ReportedSubtask returns the ids of the subtask that the calling bot's report names, or nil if the bot may not report on it.
func (s *Reader) ReportedSubtask(ctx context.Context, caller auth.Caller, subtaskID id.ID) (*engine.Subtask, error) {
	return db.One[engine.Subtask](ctx, subtasksOf(s.db, caller).Column("id", "session_id", "execution_id").
		Where("id = ? AND first_attempt_id IN (?)", subtaskID, executionsOf(s.db, caller).Column("first_attempt_id")))
}
