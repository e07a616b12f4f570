package mcp

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

var (
	retryPromptTool = newTool("retry_prompt", "Retry a prompt", changesEachTime,
		`Runs the prompt that failed, timed out or was stopped again, in the same conversation, and lets the queue go on. `+
			`get_task shows it as failedPrompt. If a person stopped it, ask yours first.`,
		(*call).retryPrompt)
	skipPromptTool = newTool("skip_prompt", "Skip a prompt", changesEachTime,
		`Gives up the prompt that failed, timed out or was stopped, and lets the queue go on without it. `+
			`get_task shows it as failedPrompt. Later prompts often build on it, so ask your person first.`,
		(*call).skipPrompt)
)

type failedPromptInput struct {
	onTask
	IdempotencyKey string `json:"idempotencyKey,omitempty" jsonschema:"Any unique text. Repeating it changes nothing more."`
}

func (c *call) retryPrompt(ctx context.Context, in failedPromptInput) (*taskDetail, error) {
	return c.actOnFailedPrompt(ctx, in, c.Tasks.RetryPrompt)
}

func (c *call) skipPrompt(ctx context.Context, in failedPromptInput) (*taskDetail, error) {
	return c.actOnFailedPrompt(ctx, in, c.Tasks.SkipPrompt)
}

func (c *call) actOnFailedPrompt(
	ctx context.Context, in failedPromptInput, act func(ctx context.Context, sessionID id.ID, idempotencyKey string) (*engine.Session, error),
) (*taskDetail, error) {
	session, err := c.sessionOf(ctx, in.TaskID)
	if err != nil {
		return nil, err
	}
	if _, err := act(ctx, session.ID, in.IdempotencyKey); err != nil {
		return nil, err
	}
	return c.getTask(ctx, in.onTask)
}
