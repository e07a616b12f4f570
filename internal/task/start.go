package task

import (
	"context"
	"strings"

	"github.com/errand/errand/internal/account"
	"github.com/errand/errand/internal/db"
	"github.com/errand/errand/internal/document"
	"github.com/errand/errand/internal/id"
	"github.com/errand/errand/internal/text"
)

// start opens a new session of the task, with the execution of its first prompt.
func (c *change) start(ctx context.Context, trigger Trigger) error {
	bot, err := account.HoldBot(ctx, c.Tx, c.task.WorkspaceID, "", c.task.BotID)
	if err != nil {
		return err
	}
	standing, err := document.Current(ctx, c, bot.DocumentID)
	if err != nil {
		return err
	}
	instructions, err := document.Current(ctx, c, c.task.DocumentID)
	if err != nil {
		return err
	}
	session, err := c.openSession(ctx)
	if err != nil {
		return err
	}
	return c.createExecution(ctx, session, &Execution{Trigger: trigger, DocumentVersionID: instructions.ID},
		firstPrompt(standing.Content, instructions.Content, c.task.Settings))
}

// firstPrompt is the bot's standing instructions, and then the best that the task has to say.
func firstPrompt(standing, instructions string, task Settings) string {
	own := instructions
	for _, fallback := range []string{task.Description, task.Title} {
		if text.Blank(own) {
			own = fallback
		}
	}
	if text.Blank(standing) {
		return own
	}
	return strings.TrimRight(standing, "\r\n") + "\n\n" + own
}

// createExecution makes run the task's latest execution, in a session. Every execution begins here.
func (c *change) createExecution(ctx context.Context, session *Session, run *Execution, prompt string) error {
	if err := c.saveRun(ctx); err != nil {
		return err
	}
	c.task.ExecutionCount++
	run.Row = db.NewRow(id.Execution, c.task.WorkspaceID)
	run.TaskID, run.Version, run.TimeoutSeconds = c.task.ID, c.task.ExecutionCount, c.task.TimeoutSeconds
	run.SessionID, run.BotID, run.Project = session.ID, session.BotID, session.Project
	run.Status, run.CreatedAt = InProgress, c.Now
	if _, err := c.NewInsert().Model(run).Value("prompt", "?", prompt).Returning("position").Exec(ctx); err != nil {
		return err
	}
	c.run, c.storedRun = run, *run
	c.task.CurrentExecutionID, session.CurrentExecutionID = run.ID, run.ID
	c.setJob(dispatchJob, run.ID, c.Now)
	c.emit(ExecutionCreated, Facts{})
	return c.saveSession(ctx, session, "current_execution_id")
}

// dispatch tells the execution's bot that there is work, once.
func (c *change) dispatch() {
	if c.run.DispatchedAt == nil && !c.run.finished() {
		c.run.DispatchedAt = &c.Now
		c.emit(ExecutionDispatched, Facts{})
		c.events[len(c.events)-1].ActorID = "" // the server's doing, also when a claim overtook the job
	}
}
