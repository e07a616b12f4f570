package mcp

import (
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/api/files"
	"github.com/errand/errand/internal/server/diffstore"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task/query"
)

var getDiffTool = newTool("get_diff", "Read a diff", reads,
	`Returns what a task's latest session changed in its project, file by file as unified diffs: in all, or for one prompt. `+
		`A long diff comes in pages.`,
	(*call).getDiff)

type getDiffInput struct {
	onSession
	PromptIndex *int `json:"promptIndex,omitempty" jsonschema:"Only what this prompt changed. get_task lists them, from 0."`
	diffPage
}

// diffPage is the part of a diff to return.
type diffPage struct {
	Path     string        `json:"path,omitempty" jsonschema:"Only this file or folder: its path from the project's root, the end of that path, or an absolute path."`
	Excludes []string      `json:"excludes,omitempty" jsonschema:"Files to leave out, as gitignore patterns such as *.lock."`
	Cursor   record.Cursor `json:"cursor,omitempty" jsonschema:"An earlier result's nextCursor."`
}

type diffView struct {
	NoDiffReason string         `json:"noDiffReason,omitempty" jsonschema:"Present if there is no diff, which does not mean that nothing changed."`
	Additions    int            `json:"additions" jsonschema:"Lines, in the whole diff."`
	Deletions    int            `json:"deletions"`
	Files        []fileDiffView `json:"files,omitempty"`
	Omitted      []string       `json:"omitted,omitempty" jsonschema:"The first 10 paths that may have changed but are in no snapshot, and why."`
	NextCursor   record.Cursor  `json:"nextCursor,omitempty" jsonschema:"Present if there are more files."`
	PatchURL     string         `json:"patchUrl,omitempty" jsonschema:"Downloads the whole patch for git apply, with no token, for at least 15 minutes."`
}

type fileDiffView struct {
	Path   string               `json:"path"`
	Change diffstore.FileChange `json:"change"`
	Patch  string               `json:"patch"`
	IsCut  bool                 `json:"isCut,omitempty" jsonschema:"The rest is at patchUrl."`
}

func (c *call) getDiff(ctx context.Context, in getDiffInput) (*diffView, error) {
	diffID, reason, err := c.findDiff(ctx, in)
	if diffID == "" {
		return &diffView{NoDiffReason: reason}, err
	}
	return c.viewDiff(ctx, diffID, in.diffPage)
}

func (c *call) viewDiff(ctx context.Context, diffID id.ID, in diffPage) (*diffView, error) {
	diffs, err := c.Tasks.Diffs.Diffs(ctx, []id.ID{diffID}, in.Excludes)
	d := diffs[diffID]
	if d == nil {
		return nil, fault.First(err, fault.Conflict("the diff has just been replaced; ask again"))
	}
	pages, err := c.Tasks.Diffs.Files(ctx, []*diffstore.Diff{d}, in.Path, keyset.Request{Size: manyItems, After: in.Cursor})
	if err != nil {
		return nil, renameField(err, "after", "cursor")
	}
	found := pages[d.Key()]
	changed := filesThatFit(found.Nodes)
	patches, patchesErr := c.Tasks.Diffs.FilePatches(ctx, changed)
	omitted, err := c.Tasks.Diffs.Omitted(ctx, []*diffstore.Diff{d})
	view := &diffView{Additions: d.Additions, Deletions: d.Deletions, PatchURL: c.origin + files.PatchPath(d, c.Tasks.GrantPatch(d))}
	view.Files = mapped(changed, func(f *diffstore.FileDiff) fileDiffView {
		patch := patches[f.Key()]
		return fileDiffView{f.Path, f.Change, cut(patch, longText), f.Truncated || len(patch) > longText}
	})
	view.Omitted = mapped(first(omitted[d.Key()], fewItems), func(o *diffstore.OmittedPath) string { return cut(o.Path+": "+o.Reason, shortText) })
	if found.Info.HasNextPage || len(changed) < len(found.Nodes) {
		view.NextCursor = changed[len(changed)-1].Cursor()
	}
	return view, fault.First(patchesErr, err)
}

// findDiff returns the diff that was asked for, or why there is none.
func (c *call) findDiff(ctx context.Context, in getDiffInput) (diffID id.ID, reason string, err error) {
	session, err := c.findSession(ctx, in.onSession)
	if err != nil {
		return "", "", err
	}
	if in.PromptIndex == nil {
		return query.SessionDiffID(ctx, session), "its bot has reported no diff", nil
	}
	subtasks, err := c.Tasks.SubtasksAt(ctx, []id.ID{session.ID}, *in.PromptIndex)
	subtask := subtasks[session.ID]
	if subtask == nil {
		return "", "", fault.First(err, fault.New(fault.CodeNotFound, "promptIndex", "there is no prompt %d; get_task lists them", *in.PromptIndex))
	}
	return subtask.DiffID, text.Of(subtask.NoDiffReason()), nil
}

// filesThatFit returns the first files whose patches fit in a result, and at least one.
func filesThatFit(changed []*diffstore.FileDiff) []*diffstore.FileDiff {
	size := 0
	for i, f := range changed {
		if size += f.InlineSize; size > longText && i > 0 {
			return changed[:i]
		}
	}
	return changed
}
