package task

import (
	"cmp"
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/document"
	"github.com/errand/errand/internal/server/infra/db"
)

// headlineLength is how much of a prompt stands for it, in characters.
const headlineLength = 80

// start opens a new session of the task, with its initial queue and the execution of its first prompt.
func (c *change) start(ctx context.Context, run *Execution) error {
	t := c.task
	instructions, err := document.Current(ctx, c, t.DocumentID)
	if err != nil {
		return err
	}
	if err := c.bindTask(ctx); err != nil {
		return err
	}
	run.ID = id.New(id.Execution) // already, so that the session is written once
	err = c.createSession(ctx, t.WorkspaceID, &Session{
		SessionFacts: SessionFacts{TaskID: t.ID, BotID: t.BotID, Title: t.Title, Project: cmp.Or(t.Project, t.BoundProject), Worktree: t.Worktree, AutoExecute: true},
		Binding:      t.Binding, DocumentVersionID: instructions.ID, CurrentExecutionID: run.ID,
	})
	if err != nil {
		return err
	}
	prompt := instructions.Content
	for _, fallback := range []string{t.Description, t.Title} {
		if text.Blank(prompt) {
			prompt = fallback
		}
	}
	if err := c.createExecution(ctx, run, prompt); err != nil {
		return err
	}
	return c.queueInitialPretasks(ctx)
}

// createExecution makes run the first attempt at a prompt, in the change's session.
func (c *change) createExecution(ctx context.Context, run *Execution, ownPrompt string) error {
	bot, err := account.KeepBot(ctx, c.Tx, c.session.WorkspaceID, "", c.session.BotID)
	if err != nil {
		return err
	}
	if err := c.saveRun(ctx); err != nil { // the wording depends on how that one ended
		return err
	}
	if c.task == nil {
		if err := c.giveTask(ctx, ownPrompt); err != nil {
			return err
		}
	}
	words, err := c.word(ctx, bot, run, ownPrompt)
	if err != nil {
		return err
	}
	run.Attempt, run.Pushed = 1, bot.Kind == account.WebhookBot
	return c.insertExecution(ctx, run, words)
}

// insertExecution makes run the task's latest execution. Every execution begins here.
func (c *change) insertExecution(ctx context.Context, run *Execution, words wording) error {
	if err := c.saveRun(ctx); err != nil {
		return err
	}
	t, session := c.task, c.session
	t.ExecutionCount++
	run.ID, run.WorkspaceID = cmp.Or(run.ID, id.New(id.Execution)), t.WorkspaceID
	run.TaskID, run.Version, run.TimeoutSeconds, run.TokenBudget = t.ID, t.ExecutionCount, t.TimeoutSeconds, t.TokenBudget
	run.SessionID, run.BotID, run.RunnerID, run.DocumentVersionID = session.ID, session.BotID, session.RunnerID, session.DocumentVersionID
	run.Project, run.Worktree, run.Status, run.CreatedAt = session.Project, session.Worktree, InProgress, c.Now
	run.Binding = session.Binding
	before := c.run
	run.KeepsFolder = before != nil && before.SessionID == session.ID && before.claimed() && orNever(before.CompletedAt).Equal(c.Now) && !run.Worktree
	run.FirstAttemptID = cmp.Or(run.FirstAttemptID, run.ID)
	_, err := c.NewInsert().Model(run).Value("prompt", "?", words.whole).Value("own_prompt", "?", words.own).Returning("NULL").Exec(db.Later(ctx))
	c.run, c.storedRun = run, *run
	t.CurrentExecutionID, session.CurrentExecutionID = run.ID, run.ID
	c.setJob(dispatchJob, run.ID, later(c.Now, orNever(run.NotBefore)))
	c.emit(ExecutionCreated, Facts{})
	return err
}

// giveTask makes a task of the first prompt that runs in a session which was opened without one.
func (c *change) giveTask(ctx context.Context, prompt string) error {
	session := c.session
	if text.Blank(session.Title) {
		session.Title = cmp.Or(text.Headline(prompt, headlineLength), "Untitled")
	}
	err := c.createTask(ctx, NewTask{Instructions: prompt, Settings: Settings{
		BotID: session.BotID, Title: session.Title, Project: session.Project, Worktree: session.Worktree,
		TimeoutSeconds: defaultTimeoutSeconds, MaxAttempts: defaultMaxAttempts,
	}})
	if err != nil {
		return err
	}
	instructions, err := document.Current(ctx, c, c.task.DocumentID)
	if err != nil {
		return err
	}
	if session.FolderKey != "" {
		c.task.Binding = session.Binding
	}
	session.TaskID, session.DocumentVersionID = c.task.ID, instructions.ID
	return nil
}
