package query

import (
	"context"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/record"
)

// SessionFilter selects sessions. An empty field matches all.
type SessionFilter struct {
	BotID, TaskID, CreatorID id.ID
	Project                  string
	Source                   *engine.Source
	ExternalID               string
	Search                   string
	RunnerID                 id.ID
	Review                   *engine.ReviewStatus
	IsWatched                *bool
}

// Sessions returns sessions by id.
func (s *Reader) Sessions(ctx context.Context, ids []id.ID) (map[id.ID]*engine.Session, error) {
	return byID[engine.Session](ctx, s, sessionsOf, ids)
}

// SessionOrder is the sort order of a list of sessions.
type SessionOrder string

// ByBeginning sorts by when each conversation began, not by when it was imported.
const ByBeginning SessionOrder = "BEGAN"

// ListSessions returns a page of sessions, latest first.
func (s *Reader) ListSessions(ctx context.Context, f SessionFilter, order SessionOrder, r keyset.Request) (*keyset.Page[engine.Session], error) {
	of := where(sessionsOf, "bot_id", f.BotID)
	of = where(of, "task_id", f.TaskID)
	of = where(of, "creator_id", f.CreatorID)
	of = where(of, "project", f.Project)
	of = where(of, "source", f.Source)
	of = where(of, "external_id", f.ExternalID)
	of = where(of, "runner_id", f.RunnerID)
	of = where(of, "review", f.Review)
	of = where(of, "is_watched", f.IsWatched)
	of, err := searching(of, f.Search)
	if err = fault.First(err, text.CheckLine("filter.project", f.Project), text.CheckLine("filter.externalId", f.ExternalID)); err != nil {
		return nil, err
	}
	if order != ByBeginning {
		return list[engine.Session](ctx, s, of, keyset.NewestFirst, r)
	}
	began := func(s *engine.Session) (*record.Listed, time.Time) { return &s.Listed, s.CreatedAt }
	return listLatest(ctx, s, of, keyset.Timed[engine.Session]{Column: "created_at", Of: began}, r)
}

// SessionsOfTasks returns a page of each task's sessions, newest first.
func (s *Reader) SessionsOfTasks(ctx context.Context, taskIDs []id.ID, r keyset.Request) (map[id.ID]*keyset.Page[engine.Session], error) {
	parent := keyset.Parent[engine.Session]{Column: "task_id", Of: func(s *engine.Session) id.ID { return s.TaskID }}
	return listEach(ctx, s, sessionsOf, parent, taskIDs, keyset.NewestFirst, r)
}
