package task

import (
	"cmp"
	"context"

	"github.com/errand/errand/internal/account"
	"github.com/errand/errand/internal/db"
	"github.com/errand/errand/internal/document"
	"github.com/errand/errand/internal/id"
	"github.com/errand/errand/internal/text"
)

// headlineLength is how much of a prompt stands for it, in characters.
const headlineLength = 80

// start opens a new session of the task, with its initial queue and the execution of its first prompt.
func (c *change) start(ctx context.Context, trigger Trigger) error {
	t := c.task
	instructions, err := document.Current(ctx, c, t.DocumentID)
	if err != nil {
		return err
	}
	err = c.createSession(ctx, t.WorkspaceID, SessionFacts{
		TaskID: t.ID, BotID: t.BotID, Title: t.Title, Project: t.Project, Worktree: t.Worktree, AutoExecute: true,
	})
	if err != nil {
		return err
	}
	c.session.DocumentVersionID = instructions.ID
	prompt := instructions.Content
	for _, fallback := range []string{t.Description, t.Title} {
		if text.Blank(prompt) {
			prompt = fallback
		}
	}
	if err := c.createExecution(ctx, &Execution{Trigger: trigger}, prompt); err != nil {
		return err
	}
	return c.queueInitialPretasks(ctx)
}

// createExecution makes run the task's latest execution, in the change's session. Every execution begins here.
func (c *change) createExecution(ctx context.Context, run *Execution, ownPrompt string) error {
	session := c.session
	bot, err := account.HoldBot(ctx, c.Tx, session.WorkspaceID, "", session.BotID)
	if err != nil {
		return err
	}
	if err := c.saveRun(ctx); err != nil {
		return err
	}
	if c.task == nil {
		if err := c.giveTask(ctx, ownPrompt); err != nil {
			return err
		}
	}
	c.task.ExecutionCount++
	run.Row = db.NewRow(id.Execution, c.task.WorkspaceID)
	run.TaskID, run.Version, run.TimeoutSeconds = c.task.ID, c.task.ExecutionCount, c.task.TimeoutSeconds
	run.SessionID, run.BotID, run.RunnerID, run.DocumentVersionID = session.ID, session.BotID, session.RunnerID, session.DocumentVersionID
	run.Project, run.Worktree, run.Status, run.CreatedAt = session.Project, session.Worktree, InProgress, c.Now
	words, err := c.word(ctx, bot, run, ownPrompt)
	if err != nil {
		return err
	}
	_, err = c.NewInsert().Model(run).Value("prompt", "?", words.whole).Value("own_prompt", "?", words.own).Returning("position").Exec(ctx)
	c.run, c.storedRun = run, *run
	c.task.CurrentExecutionID, session.CurrentExecutionID = run.ID, run.ID
	c.setJob(dispatchJob, run.ID, c.Now)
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
		BotID: session.BotID, Title: session.Title, Project: session.Project, Worktree: session.Worktree, TimeoutSeconds: defaultTimeoutSeconds,
	}})
	if err != nil {
		return err
	}
	instructions, err := document.Current(ctx, c, c.task.DocumentID)
	if err != nil {
		return err
	}
	session.TaskID, session.DocumentVersionID = c.task.ID, instructions.ID
	return nil
}

// dispatch tells the execution's bot that there is work, once.
func (c *change) dispatch() {
	if c.run.DispatchedAt == nil && !c.run.finished() {
		c.run.DispatchedAt = &c.Now
		c.emit(ExecutionDispatched, Facts{})
		c.events[len(c.events)-1].ActorID = "" // the server's doing, also when a claim overtook the job
	}
}
