package mcp

import (
	"cmp"
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

var (
	landTaskTool = newTool("land_task", "Land a task's work", reachesOutside,
		`Merges a finished task's work into its base, pushes its branch, or opens a pull request. Use it only if your person asked for that. `+
			`A merge is checked together with the base first, and a conflict or a failure goes to the bot as a fix. `+
			`It returns at once: use follow_task until the task ends, and read work.latestLanding.`,
		(*call).landTask)
	acceptTaskTool = newTool("accept_task", "Accept a task's work", changesOnce,
		`Takes a finished task's work out of the inbox as good, without landing it. No file or branch changes.`,
		(*call).acceptTask)
	discardTaskTool = newTool("discard_task", "Discard a task's work", changesOnce,
		`Takes a finished task's work out of the inbox as unwanted, and stops following its pull request. No file or branch changes.`,
		(*call).discardTask)
)

type landTaskInput struct {
	onSession
	Mode           engine.LandMode `json:"mode,omitempty" jsonschema:"MERGE (the default) needs a worktree. PUSH pushes its branch. PR also opens a pull request, whose feedback then goes to the bot."`
	Squash         bool            `json:"squash,omitempty" jsonschema:"Whether MERGE makes one commit."`
	Base           string          `json:"base,omitempty" jsonschema:"A branch, or a remote's branch, to land on in place of its base."`
	IdempotencyKey string          `json:"idempotencyKey,omitempty" jsonschema:"Any unique text. Repeating it lands nothing more."`
}

func (c *call) landTask(ctx context.Context, in landTaskInput) (*taskDetail, error) {
	session, err := c.findSession(ctx, in.onSession)
	if err != nil {
		return nil, err
	}
	_, err = c.Tasks.Land(ctx, engine.LandRequest{
		SessionID: session.ID, Mode: cmp.Or(in.Mode, engine.LandByMerge), Squash: in.Squash, Base: in.Base, IdempotencyKey: in.IdempotencyKey,
	})
	if err != nil {
		return nil, err
	}
	return c.getTask(ctx, in.onTask)
}

func (c *call) acceptTask(ctx context.Context, in onSession) (*workView, error) {
	return c.closeReview(ctx, in, c.Tasks.Accept)
}

func (c *call) discardTask(ctx context.Context, in onSession) (*workView, error) {
	return c.closeReview(ctx, in, c.Tasks.Discard)
}

func (c *call) closeReview(ctx context.Context, in onSession, act func(context.Context, id.ID) (*engine.Session, error)) (*workView, error) {
	session, err := c.findSession(ctx, in)
	if err != nil {
		return nil, err
	}
	if session, err = act(ctx, session.ID); err != nil {
		return nil, err
	}
	return c.workOf(ctx, session)
}
