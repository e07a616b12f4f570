package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/graph/transport"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/api/files"
	"github.com/errand/errand/internal/server/diffstore"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task"
	"github.com/errand/errand/internal/server/task/query"
)

func (r mutationResolver) ReportCheckpoint(ctx context.Context, input task.CheckpointReport) (*model.CheckpointPayload, error) {
	added, err := r.tasks.ReportCheckpoint(ctx, input)
	return &model.CheckpointPayload{Checkpoint: added}, err
}

func (r mutationResolver) ReportNoDiff(ctx context.Context, subtaskID id.ID, reason string) (*model.SubtaskPayload, error) {
	return subtaskPayload(r.tasks.ReportNoDiff(ctx, subtaskID, reason))
}

func (r sessionResolver) Checkpoints(ctx context.Context, s *engine.Session, first int, after *record.Cursor) (*model.CheckpointConnection, error) {
	return loadPageByParent(ctx, s, forward(first, after), r.tasks.CheckpointsOfSessions)
}

func (r subtaskResolver) Checkpoints(ctx context.Context, s *engine.Subtask, first int, after *record.Cursor) (*model.CheckpointConnection, error) {
	return loadPageByParent(ctx, s, forward(first, after), r.tasks.CheckpointsOfSubtasks)
}

func (r checkpointResolver) Subtask(ctx context.Context, c *engine.Checkpoint) (*engine.Subtask, error) {
	return loader.Load(ctx, c, func(c *engine.Checkpoint) id.ID { return c.SubtaskID }, r.tasks.Subtasks)
}

func (r sessionResolver) Diff(ctx context.Context, s *engine.Session, excludes []string) (*diffstore.Diff, error) {
	return diffOf(ctx, r.tasks.Diffs, s, func(s *engine.Session) id.ID { return query.SessionDiffID(ctx, s) }, excludes)
}

func (r subtaskResolver) Diff(ctx context.Context, s *engine.Subtask, excludes []string) (*diffstore.Diff, error) {
	return diffOf(ctx, r.tasks.Diffs, s, func(s *engine.Subtask) id.ID { return s.DiffID }, excludes)
}

func (r checkpointResolver) Diff(ctx context.Context, c *engine.Checkpoint, excludes []string) (*diffstore.Diff, error) {
	return diffOf(ctx, r.tasks.Diffs, c, func(c *engine.Checkpoint) id.ID { return c.DiffID }, excludes)
}

// diffOf loads the parent's diff. Anyone who can see the parent may read its diff.
func diffOf[P any](ctx context.Context, store *diffstore.Store, parent P, key func(P) id.ID, excludes []string) (*diffstore.Diff, error) {
	if key(parent) == "" {
		return nil, diffstore.CheckExcludes(excludes)
	}
	return loader.Load(ctx, parent, key, func(ctx context.Context, diffIDs []id.ID) (map[id.ID]*diffstore.Diff, error) {
		return store.Diffs(ctx, diffIDs, excludes)
	})
}

func (r diffResolver) Files(ctx context.Context, d *diffstore.Diff, path *string, first int, after *record.Cursor) (*model.FileDiffConnection, error) {
	return model.Connect(loader.LoadFor(ctx, d, (*diffstore.Diff).Key,
		func(ctx context.Context, diffs []*diffstore.Diff) (map[id.ID]*keyset.Page[diffstore.FileDiff], error) {
			return r.tasks.Diffs.Files(ctx, diffs, orZero(path), forward(first, after))
		}))
}

func (r diffResolver) Omitted(ctx context.Context, d *diffstore.Diff) ([]*diffstore.OmittedPath, error) {
	return loader.LoadFor(ctx, d, (*diffstore.Diff).Key, r.tasks.Diffs.Omitted)
}

func (r diffResolver) Patch(ctx context.Context, d *diffstore.Diff) (string, error) {
	return loader.LoadFor(ctx, d, (*diffstore.Diff).Key, r.tasks.Diffs.Patches)
}

func (r diffResolver) PatchURL(ctx context.Context, d *diffstore.Diff) (string, error) {
	return transport.BaseURL(ctx) + files.PatchPath(d, r.tasks.GrantPatch(d)), nil
}

func (r fileDiffResolver) Patch(ctx context.Context, f *diffstore.FileDiff) (string, error) {
	return loader.LoadFor(ctx, f, (*diffstore.FileDiff).Key, r.tasks.Diffs.FilePatches)
}
