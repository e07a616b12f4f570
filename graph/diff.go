package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/graph/transport"
	"github.com/errand/errand/internal/checkpoint"
	"github.com/errand/errand/internal/download"
	"github.com/errand/errand/internal/id"
	"github.com/errand/errand/internal/page"
	"github.com/errand/errand/internal/task"
)

func (r mutation) ReportCheckpoint(ctx context.Context, input task.CheckpointReport) (*model.CheckpointPayload, error) {
	added, err := r.tasks.ReportCheckpoint(ctx, input)
	return &model.CheckpointPayload{Checkpoint: added}, err
}

func (r mutation) ReportNoDiff(ctx context.Context, subtaskID id.ID, reason string) (*model.SubtaskPayload, error) {
	return subtaskPayload(r.tasks.ReportNoDiff(ctx, subtaskID, reason))
}

func (r sessionResolver) Checkpoints(ctx context.Context, s *task.Session, first int, after *page.Cursor) (*model.CheckpointConnection, error) {
	return ownPage(ctx, s, forward(first, after), r.tasks.CheckpointsOfSessions)
}

func (r subtaskResolver) Checkpoints(ctx context.Context, s *task.Subtask, first int, after *page.Cursor) (*model.CheckpointConnection, error) {
	return ownPage(ctx, s, forward(first, after), r.tasks.CheckpointsOfSubtasks)
}

func (r checkpointResolver) Subtask(ctx context.Context, c *task.Checkpoint) (*task.Subtask, error) {
	return loader.Load(ctx, c, func(c *task.Checkpoint) id.ID { return c.SubtaskID }, r.tasks.Subtasks)
}

func (r sessionResolver) Diff(ctx context.Context, s *task.Session, excludes []string) (*checkpoint.Diff, error) {
	return diffOf(ctx, r.tasks.Diffs, s, func(s *task.Session) id.ID { return s.FullDiffID(ctx) }, excludes)
}

func (r subtaskResolver) Diff(ctx context.Context, s *task.Subtask, excludes []string) (*checkpoint.Diff, error) {
	return diffOf(ctx, r.tasks.Diffs, s, func(s *task.Subtask) id.ID { return s.DiffID }, excludes)
}

func (r checkpointResolver) Diff(ctx context.Context, c *task.Checkpoint, excludes []string) (*checkpoint.Diff, error) {
	return diffOf(ctx, r.tasks.Diffs, c, func(c *task.Checkpoint) id.ID { return c.DiffID }, excludes)
}

// diffOf loads the parent's diff, which whoever sees the parent may read.
func diffOf[P any](ctx context.Context, store *checkpoint.Store, parent P, key func(P) id.ID, excludes []string) (*checkpoint.Diff, error) {
	if key(parent) == "" {
		return nil, checkpoint.CheckExcludes(excludes)
	}
	return loader.Load(ctx, parent, key, func(ctx context.Context, diffIDs []id.ID) (map[id.ID]*checkpoint.Diff, error) {
		return store.Diffs(ctx, diffIDs, excludes)
	})
}

func (r diffResolver) Files(ctx context.Context, d *checkpoint.Diff, path *string, first int, after *page.Cursor) (*model.FileDiffConnection, error) {
	return model.Connect(loader.LoadFor(ctx, d, (*checkpoint.Diff).Key,
		func(ctx context.Context, diffs []*checkpoint.Diff) (map[id.ID]*page.Page[checkpoint.FileDiff], error) {
			return r.tasks.Diffs.Files(ctx, diffs, orZero(path), forward(first, after))
		}))
}

func (r diffResolver) Omitted(ctx context.Context, d *checkpoint.Diff) ([]*checkpoint.OmittedPath, error) {
	return loader.LoadFor(ctx, d, (*checkpoint.Diff).Key, r.tasks.Diffs.Omitted)
}

func (r diffResolver) Patch(ctx context.Context, d *checkpoint.Diff) (string, error) {
	return loader.LoadFor(ctx, d, (*checkpoint.Diff).Key, r.tasks.Diffs.Patches)
}

func (r diffResolver) PatchURL(ctx context.Context, d *checkpoint.Diff) (string, error) {
	return transport.BaseURL(ctx) + download.PatchPath(d, r.tasks.GrantPatch(d)), nil
}

func (r fileDiffResolver) Patch(ctx context.Context, f *checkpoint.FileDiff) (string, error) {
	return loader.LoadFor(ctx, f, (*checkpoint.FileDiff).Key, r.tasks.Diffs.FilePatches)
}
