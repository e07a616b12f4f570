package mcp

import (
	"cmp"
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

var (
	createTaskTool = newTool("create_task", "Create a task", changesEachTime,
		`Gives a bot a new task, and starts it. The bot knows nothing of this conversation, so the instructions must stand alone. `+
			`It returns at once: use follow_task to see the work.`,
		(*call).createTask)
	startTaskTool = newTool("start_task", "Start a task", changesEachTime,
		`Starts a task that has not run yet, or runs a finished one again in a new session. A task with parameters is a template, and gets their values here.`,
		(*call).startTask)
	queuePromptTool = newTool("queue_prompt", "Queue a prompt", changesEachTime,
		`Puts a further prompt last in the queue of a task's latest session. The bot gets it in the same conversation once the prompts `+
			`before it are done, or at once if they are. After a failure the queue is held until retry_prompt or skip_prompt.`,
		(*call).queuePrompt)
)

type createTaskInput struct {
	BotID          id.ID    `json:"botId" jsonschema:"From list_bots."`
	Title          string   `json:"title" jsonschema:"One line."`
	Instructions   string   `json:"instructions" jsonschema:"What to do, and how to tell that it is done. Markdown."`
	Prompts        []string `json:"prompts,omitempty" jsonschema:"Further prompts to run after the instructions, in order."`
	Project        string   `json:"project,omitempty" jsonschema:"The name of a directory that the bot's runner offers. Not needed if it offers one."`
	Worktree       bool     `json:"worktree,omitempty" jsonschema:"Whether to work in a git worktree and on a branch of its own."`
	TimeoutSeconds *int     `json:"timeoutSeconds,omitempty" jsonschema:"How long each prompt may take. By default a day."`
	TokenBudget    *int64   `json:"tokenBudget,omitempty" jsonschema:"The tokens after which a person is asked whether to go on."`
	Start          *bool    `json:"start,omitempty" jsonschema:"False leaves it for a person to start."`
	IdempotencyKey string   `json:"idempotencyKey,omitempty" jsonschema:"Any unique text. Repeating it gives the first task, and creates no other."`

	Checks            []string                  `json:"checks,omitempty" jsonschema:"The names of the only checks to run after each prompt. By default all of the project's; [] for none."`
	FixAttempts       *int                      `json:"fixAttempts,omitempty" jsonschema:"How often a failed check goes back to the bot. By default 2."`
	OnCheckFailure    engine.CheckFailureAction `json:"onCheckFailure,omitempty" jsonschema:"When the fixes are used up: HOLD the queue (the default), or UNDO the prompt and go on."`
	MaxCostUSD        *float64                  `json:"maxCostUsd,omitempty" jsonschema:"The cost after which a person is asked whether to go on."`
	UnansweredSeconds *int                      `json:"unansweredSeconds,omitempty" jsonschema:"How long a question waits before it is declined. By default for good."`

	Base      string          `json:"base,omitempty" jsonschema:"What it starts from and lands on: a branch, a remote's branch such as origin/main, or a task's id. It turns worktree on."`
	Land      engine.LandMode `json:"land,omitempty" jsonschema:"How it lands by itself once its prompts are done and its checks pass, as in land_task. Only if your person asked for it. MERGE turns worktree on."`
	Squash    bool            `json:"squash,omitempty" jsonschema:"Whether MERGE makes one commit."`
	MaxRounds *int            `json:"maxRounds,omitempty" jsonschema:"How often the bot works on a pull request's feedback. By default 5."`

	After []id.ID `json:"after,omitempty" jsonschema:"Tasks that must have completed, and landed if they are to land, before it starts. A base that is a task is added."`

	MaxChildren int              `json:"maxChildren,omitempty" jsonschema:"How many child tasks its agent may create, up to 50. By default none."`
	ReviewerID  id.ID            `json:"reviewerId,omitempty" jsonschema:"Another bot that must approve the work before it lands by itself."`
	Condition   string           `json:"condition,omitempty" jsonschema:"What must say yes before a scheduled or triggered run: changed, or a condition of the project."`
	Model       string           `json:"model,omitempty" jsonschema:"The model, by the agent's name for it. By default the agent's own choice."`
	Parameters  []parameterInput `json:"parameters,omitempty" jsonschema:"The names that its prompts use as {{name}}."`
	Variables   []string         `json:"variables,omitempty" jsonschema:"The names of environment variables that its runner offers, and that it needs."`
}

type parameterInput struct {
	Name    string  `json:"name"`
	Default *string `json:"default,omitempty" jsonschema:"Without it, each start must give a value."`
}

func (c *call) createTask(ctx context.Context, in createTaskInput) (*taskView, error) {
	settings := engine.DefaultSettings(in.BotID, in.Title)
	settings.Project, settings.Worktree = in.Project, in.Worktree
	settings.TimeoutSeconds = *cmp.Or(in.TimeoutSeconds, &settings.TimeoutSeconds)
	settings.FixAttempts = *cmp.Or(in.FixAttempts, &settings.FixAttempts)
	settings.OnCheckFailure = cmp.Or(in.OnCheckFailure, settings.OnCheckFailure)
	settings.Base, settings.Land, settings.Squash = in.Base, in.Land, in.Squash
	settings.MaxRounds = *cmp.Or(in.MaxRounds, &settings.MaxRounds)
	settings.After, settings.MaxChildren, settings.ReviewerID, settings.Condition = in.After, in.MaxChildren, in.ReviewerID, in.Condition
	settings.Model, settings.Variables = in.Model, in.Variables
	settings.Parameters = mapped(in.Parameters, func(p parameterInput) engine.Parameter { return engine.Parameter(p) })
	t, err := c.Tasks.Create(ctx, engine.NewTask{
		Settings: settings, Instructions: in.Instructions, InitialPretasks: in.Prompts, Checks: in.Checks,
		TokenBudget: in.TokenBudget, MaxCostUSD: in.MaxCostUSD, UnansweredSeconds: in.UnansweredSeconds,
		Start: *cmp.Or(in.Start, new(true)), IdempotencyKey: in.IdempotencyKey,
	})
	if err != nil {
		return nil, renameField(err, "initialPretasks", "prompts")
	}
	return new(viewTask(t)), nil
}

type startTaskInput struct {
	onTask
	Arguments      []engine.Argument `json:"arguments,omitempty" jsonschema:"Values for its parameters. With none, a finished task runs with its last ones."`
	IdempotencyKey string            `json:"idempotencyKey,omitempty" jsonschema:"Any unique text. Repeating it starts nothing more."`
}

func (c *call) startTask(ctx context.Context, in startTaskInput) (*taskView, error) {
	t, err := c.Tasks.Run(ctx, in.TaskID, in.IdempotencyKey, in.Arguments...)
	if err != nil {
		return nil, err
	}
	return new(viewTask(t)), nil
}

type queuePromptInput struct {
	onTask
	Prompt         string `json:"prompt" jsonschema:"What to do next. Markdown."`
	IdempotencyKey string `json:"idempotencyKey,omitempty" jsonschema:"Any unique text. Repeating it queues nothing more."`
}

type queued struct {
	PretaskID  id.ID                `json:"pretaskId"`
	Status     engine.PretaskStatus `json:"status" jsonschema:"PENDING, RUNNING or COMPLETED."`
	HoldReason engine.HoldReason    `json:"holdReason,omitempty" jsonschema:"Why the queue does not go on until a person lets it."`
}

func (c *call) queuePrompt(ctx context.Context, in queuePromptInput) (*queued, error) {
	session, err := c.sessionOf(ctx, in.TaskID)
	if err != nil {
		return nil, err
	}
	p, err := c.Tasks.AddPretask(ctx, engine.NewPretask{SessionID: session.ID, Content: in.Prompt, IdempotencyKey: in.IdempotencyKey})
	if err != nil {
		return nil, renameField(err, "content", "prompt")
	}
	return &queued{PretaskID: p.ID, Status: p.Status, HoldReason: session.HoldReason}, nil
}
