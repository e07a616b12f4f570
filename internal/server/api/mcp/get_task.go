package mcp

import (
	"cmp"
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task/summary"
)

var getTaskTool = newTool("get_task", "Get a task", reads,
	`Returns where a task stands: its latest execution's steps, pending questions and summary or error, its delivered files, `+
		`each prompt's result, checks and reply, the queue, and its branch, pull request and latest landing. To wait for a change, pass the cursor to follow_task.`,
	(*call).getTask)

type onTask struct {
	TaskID id.ID `json:"taskId"`
}

// onSession names one of a task's sessions.
type onSession struct {
	onTask
	SessionID id.ID `json:"sessionId,omitempty" jsonschema:"An earlier session of the task, from get_report. By default its latest."`
}

type taskState struct {
	Task      taskView       `json:"task"`
	Execution *executionView `json:"execution,omitempty" jsonschema:"The latest. Absent if the task has never started."`
	Work      *workView      `json:"work,omitempty" jsonschema:"What has become of the latest session's changes. Absent if it has none."`
}

type executionView struct {
	ID               id.ID            `json:"id"`
	Status           engine.Status    `json:"status"`
	Attempt          int              `json:"attempt"`
	FollowUp         summary.FollowUp `json:"followUp,omitempty" jsonschema:"FIX, RECHECK or UNDO, if it continues a prompt whose checks did not pass. LANDING_FIX if a landing failed."`
	Landing          engine.LandMode  `json:"landing,omitempty" jsonschema:"MERGE, PUSH or PR, if it is a landing, which has no prompt."`
	FixAttempt       int              `json:"fixAttempt,omitempty"`
	IsClaimed        bool             `json:"isClaimed" jsonschema:"False until an agent has taken it."`
	WaitingFor       string           `json:"waitingFor,omitempty" jsonschema:"Why no agent has."`
	Model            string           `json:"model,omitempty" jsonschema:"The model that its agent used."`
	TokenUsage       int64            `json:"tokenUsage"`
	Summary          string           `json:"summary,omitempty"`
	Error            string           `json:"error,omitempty"`
	PendingQuestions []questionView   `json:"pendingQuestions,omitempty" jsonschema:"A person must answer these, with errand inbox."`
}

type taskDetail struct {
	taskState
	Description   string               `json:"description,omitempty"`
	Steps         []stepView           `json:"steps,omitempty" jsonschema:"The latest execution's last 50."`
	Files         []fileView           `json:"files,omitempty" jsonschema:"The last 10 that were delivered."`
	Prompts       []summary.Prompt     `json:"prompts,omitempty" jsonschema:"The last 50 that reached the agent in the latest session."`
	Queue         []string             `json:"queue,omitempty" jsonschema:"The starts of the first 10 queued prompts."`
	HoldReason    engine.HoldReason    `json:"holdReason,omitempty" jsonschema:"Why the queue does not go on until a person lets it."`
	FailedPrompt  string               `json:"failedPrompt,omitempty" jsonschema:"The start of the prompt that did not complete. Retry it with retry_prompt, or skip it with skip_prompt."`
	Parameters    []engine.Parameter   `json:"parameters,omitempty" jsonschema:"What start_task can give values to."`
	Children      []childView          `json:"children,omitempty" jsonschema:"The child tasks that the latest session's agent has created."`
	SecondOpinion engine.OpinionStatus `json:"secondOpinion,omitempty" jsonschema:"What its reviewer made of the work: PENDING, APPROVED, CHANGES_REQUESTED, MISSING or OUTDATED."`
	SkippedRuns   int                  `json:"skippedRuns,omitempty" jsonschema:"How many runs its condition has skipped since its latest execution."`
	Cursor        record.Cursor        `json:"cursor" jsonschema:"For follow_task."`
}

// findTask returns a task and its latest execution, if it has one.
func (c *call) findTask(ctx context.Context, taskID id.ID) (*engine.Task, *engine.Execution, error) {
	t, err := loadOne(ctx, taskID, c.Tasks.Tasks)
	if t == nil {
		return nil, nil, fault.First(err, fault.NotFound("taskId", id.Task, taskID))
	}
	run, err := loadOne(ctx, taskID, c.Tasks.LatestOfTasks)
	return t, run, err
}

// sessionOf returns a task's latest session.
func (c *call) sessionOf(ctx context.Context, taskID id.ID) (*engine.Session, error) {
	_, run, err := c.findTask(ctx, taskID)
	if run == nil {
		return nil, fault.First(err, fault.Conflict("this task has never started, so it has no session yet; start it first"))
	}
	session, err := loadOne(ctx, run.SessionID, c.Tasks.Sessions)
	if session == nil {
		return nil, fault.First(err, fault.NotFound("taskId", id.Task, taskID))
	}
	return session, nil
}

// findSession returns the session that a call names, or else its task's latest.
func (c *call) findSession(ctx context.Context, in onSession) (*engine.Session, error) {
	if in.SessionID == "" {
		return c.sessionOf(ctx, in.TaskID)
	}
	session, err := loadOne(ctx, in.SessionID, c.Tasks.Sessions)
	if session == nil || session.TaskID != in.TaskID {
		return nil, fault.First(err, fault.New(fault.CodeNotFound, "sessionId", "is not a session of this task; leave it out for the latest"))
	}
	return session, nil
}

func (c *call) stateOf(ctx context.Context, t *engine.Task, run *engine.Execution) (state taskState, err error) {
	if state.Task = viewTask(t); run == nil {
		return state, nil
	}
	state.Execution = &executionView{
		ID: run.ID, Status: run.Status, Attempt: run.Attempt, IsClaimed: run.StartedAt != nil, Model: run.Model,
		FollowUp: summary.FollowUpOf(run), FixAttempt: run.FixAttempt, TokenUsage: run.TokenUsage(), Summary: cut(run.Summary, longText),
	}
	if run.Error != nil {
		state.Execution.Error = cut(run.Error.Code+": "+run.Error.Message, shortText)
	}
	if run.IsLanding() {
		state.Execution.Landing = run.Landing.Mode
	}
	session, err := loadOne(ctx, run.SessionID, c.Tasks.Sessions)
	if session != nil {
		state.Work, err = c.workOf(ctx, session)
	}
	if err != nil {
		return state, err
	}
	waits, waitsErr := c.Tasks.Waits(ctx, []*engine.Execution{run})
	if wait := waits[run.ID]; wait != nil {
		state.Execution.WaitingFor = string(wait.Reason)
	}
	state.Execution.PendingQuestions, err = c.questionsOf(ctx, run.ID, new(engine.QuestionPending))
	return state, fault.First(waitsErr, err)
}

func (c *call) getTask(ctx context.Context, in onTask) (*taskDetail, error) {
	// Read the cursor first, so that following from it misses no change that the rest of the result lacks.
	cursor, err := c.Events.Head(ctx)
	if err != nil {
		return nil, err
	}
	t, run, err := c.findTask(ctx, in.TaskID)
	if err != nil {
		return nil, err
	}
	d := &taskDetail{Description: cut(t.Description, shortText), Cursor: cursor}
	d.Parameters = mapped(t.Parameters, func(p engine.Parameter) engine.Parameter {
		if p.Default != nil {
			p.Default = new(cut(*p.Default, lineText))
		}
		return p
	})
	if t.SkippedRuns != nil {
		d.SkippedRuns = t.SkippedRuns.Count
	}
	if d.taskState, err = c.stateOf(ctx, t, run); err != nil || run == nil {
		return d, err
	}
	files, filesErr := c.Tasks.DeliverablesOfTasks(ctx, []id.ID{t.ID}, "", latest(fewItems))
	prompts, promptsErr := c.Tasks.SubtasksOfSessions(ctx, []id.ID{run.SessionID}, latest(manyItems))
	queue, queueErr := c.queueOf(ctx, run.SessionID)
	session, sessionErr := loadOne(ctx, run.SessionID, c.Tasks.Sessions)
	failed, failedErr := loadOne(ctx, run.SessionID, c.Tasks.FailedPrompts)
	children, childrenErr := loadOne(ctx, run.SessionID, c.Tasks.Children)
	d.Steps, err = c.stepsOf(ctx, run.ID)
	if err := fault.First(filesErr, promptsErr, queueErr, sessionErr, failedErr, childrenErr, err); err != nil {
		return nil, err
	}
	d.Files, d.Queue, d.Children = mapped(files[t.ID].Nodes, c.viewFile), queue, mapped(children, viewChild)
	if d.Prompts, err = summary.Prompts(ctx, c.Tasks, prompts[run.SessionID].Nodes); err != nil {
		return nil, err
	}
	if session != nil {
		d.HoldReason, d.SecondOpinion = session.HoldReason, cmp.Or(session.SecondOpinion, &engine.SecondOpinion{}).Status
	}
	if failed != nil {
		d.FailedPrompt = cut(failed.Content, lineText)
	}
	return d, nil
}

// queueOf returns the beginning of each of the first prompts in a session's queue.
func (c *call) queueOf(ctx context.Context, sessionID id.ID) ([]string, error) {
	queue, err := loadOne(ctx, sessionID, c.Tasks.Queues)
	var waiting []id.ID
	for _, p := range queue {
		if p.Status == engine.PretaskPending && len(waiting) < fewItems {
			waiting = append(waiting, p.ID)
		}
	}
	if len(waiting) == 0 {
		return nil, err
	}
	contents, err := c.Tasks.PretaskContents(ctx, waiting)
	return mapped(waiting, func(pretaskID id.ID) string { return cut(contents[pretaskID], lineText) }), err
}
