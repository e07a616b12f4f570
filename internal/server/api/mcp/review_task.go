package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

var reviewTaskTool = newTool("review_task", "Review a task's changes", changesEachTime,
	`Comments on lines of a task's diff, which get_diff shows. The bot gets the comments as one prompt, with their code, and with any `+
		`drafts that your person has saved there. If one comment is refused, none is sent. Use follow_task to see the work.`,
	(*call).reviewTask)

type reviewTaskInput struct {
	onSession
	Comments       []commentInput `json:"comments" jsonschema:"From 1 to 50."`
	PromptIndex    *int           `json:"promptIndex,omitempty" jsonschema:"The prompt in whose diff the lines count. By default the session's full diff."`
	IdempotencyKey string         `json:"idempotencyKey,omitempty" jsonschema:"Any unique text. Repeating it sends nothing more."`
}

type commentInput struct {
	Path string          `json:"path" jsonschema:"A file of the diff."`
	Line int             `json:"line" jsonschema:"From 1."`
	Side engine.DiffSide `json:"side,omitempty" jsonschema:"NEW (the default) counts in the file as it is, and OLD as it was, for a deleted line."`
	Body string          `json:"body"`
}

func (c *call) reviewTask(ctx context.Context, in reviewTaskInput) (*taskDetail, error) {
	if len(in.Comments) == 0 || len(in.Comments) > manyItems {
		return nil, fault.Invalid("comments", "must have from 1 to %d comments", manyItems)
	}
	shared, err := c.commentedDiff(ctx, in)
	if err != nil {
		return nil, err
	}
	added, err := c.addComments(ctx, shared, in.Comments)
	if err == nil {
		_, err = c.Tasks.SendComments(ctx, shared.SessionID, in.IdempotencyKey)
	}
	// A refused or repeated call leaves drafts, which the next review would send.
	if err = fault.First(err, c.deleteDrafts(context.WithoutCancel(ctx), shared.SessionID, added)); err != nil {
		return nil, err
	}
	return c.getTask(ctx, in.onTask)
}

// commentedDiff returns what a call's comments share: their session, and the refs of their diff unless that is the full one.
func (c *call) commentedDiff(ctx context.Context, in reviewTaskInput) (shared engine.NewComment, err error) {
	session, err := c.findSession(ctx, in.onSession)
	if err != nil {
		return shared, err
	}
	if shared.SessionID = session.ID; in.PromptIndex == nil {
		return shared, nil
	}
	diffID, reason, err := c.findDiff(ctx, getDiffInput{onSession: onSession{in.onTask, session.ID}, PromptIndex: in.PromptIndex})
	if diffID == "" {
		return shared, fault.First(err, fault.New(fault.CodeConflict, "promptIndex", "this prompt has no diff to comment on: %s", reason))
	}
	diffs, err := c.Tasks.Diffs.Diffs(ctx, []id.ID{diffID}, nil)
	if diffs[diffID] == nil {
		return shared, fault.First(err, fault.Conflict("the diff has just been replaced; read it again"))
	}
	shared.FromRef, shared.ToRef = diffs[diffID].FromRef, diffs[diffID].ToRef
	return shared, nil
}

// addComments saves comments as drafts until one is refused, and returns the ids of those that it saved.
func (c *call) addComments(ctx context.Context, shared engine.NewComment, comments []commentInput) (added []id.ID, err error) {
	for i, in := range comments {
		shared.LineComment = engine.LineComment{Path: in.Path, Side: cmp.Or(in.Side, engine.NewSide), Line: in.Line, Body: in.Body}
		comment, err := c.Tasks.AddComment(ctx, shared)
		if coded, ok := errors.AsType[*fault.Error](err); ok && slices.Contains([]string{"path", "line", "side", "body"}, coded.Field) {
			err = renameField(err, coded.Field, fmt.Sprintf("comments[%d].%s", i, coded.Field))
		}
		if err != nil {
			return added, err
		}
		added = append(added, comment.ID)
	}
	return added, nil
}

// deleteDrafts deletes those of the given comments that have not been sent.
func (c *call) deleteDrafts(ctx context.Context, sessionID id.ID, commentIDs []id.ID) error {
	drafts, err := loadOne(ctx, sessionID, c.Tasks.CommentsOfSessions)
	for _, draft := range drafts {
		if slices.Contains(commentIDs, draft.ID) {
			err = fault.First(err, c.Tasks.DeleteComment(ctx, draft.ID))
		}
	}
	return err
}
