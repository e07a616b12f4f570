package mcp

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/task/query"
)

var getWorkTool = newTool("get_task", "Get the task", changesEachTime,
	`Returns the prompt to work on, with its status, your steps so far, people's unread messages and the answers to your questions. `+
		`Call it first, and again to look for messages and answers. With a bot's token and no executionId it claims the oldest waiting work, `+
		`which is then yours to finish: pass the executionId that it returns to every later call.`,
	(*call).getWork)

// onExecution is the argument that all of an agent's tools share.
type onExecution struct {
	ExecutionID id.ID `json:"executionId,omitempty" jsonschema:"The execution that you work on. Pass it whenever you know it."`
}

type acknowledging struct {
	Acknowledge []id.ID `json:"acknowledge,omitempty" jsonschema:"The ids of the unread messages that you have now read. One that is never acknowledged runs again as the next prompt."`
}

type getWorkInput struct {
	onExecution
	acknowledging
	MessageID      id.ID  `json:"messageId,omitempty" jsonschema:"A message that was cut. Its text then comes in place of the prompt."`
	Offset         int    `json:"offset,omitempty" jsonschema:"An earlier result's nextOffset, to read on in a long prompt."`
	IdempotencyKey string `json:"idempotencyKey,omitempty" jsonschema:"Any unique text. Repeating it gives the work that it first claimed, and claims no more."`
}

type work struct {
	ExecutionID    id.ID          `json:"executionId,omitempty" jsonschema:"Absent if there is no work."`
	TaskID         id.ID          `json:"taskId,omitempty"`
	Title          string         `json:"title,omitempty"`
	Project        string         `json:"project,omitempty"`
	Status         engine.Status  `json:"status,omitempty"`
	Attempt        int            `json:"attempt,omitempty" jsonschema:"Above 1, an earlier attempt may have done part of the work."`
	Prompt         string         `json:"prompt,omitempty"`
	NextOffset     int            `json:"nextOffset,omitempty" jsonschema:"Present if the prompt goes on."`
	Attachments    []fileView     `json:"attachments,omitempty"`
	Steps          []stepView     `json:"steps,omitempty" jsonschema:"The last 50."`
	UnreadMessages []messageView  `json:"unreadMessages,omitempty" jsonschema:"The first 10."`
	Questions      []questionView `json:"questions,omitempty" jsonschema:"The last 10."`
	ChecksToReport []string       `json:"checksToReport,omitempty" jsonschema:"The checks that need a result before you finish."`
	Underway       []id.ID        `json:"underway,omitempty" jsonschema:"With no work to claim, the executions that this bot has claimed and not finished."`
	Next           string         `json:"next"`
}

type messageView struct {
	ID          id.ID      `json:"id"`
	Text        string     `json:"text"`
	IsCut       bool       `json:"isCut,omitempty" jsonschema:"Pass its id as messageId to read all of it."`
	Attachments []fileView `json:"attachments,omitempty"`
}

func (c *call) getWork(ctx context.Context, in getWorkInput) (*work, error) {
	if in.ExecutionID == "" && (in.Offset != 0 || in.MessageID != "" || len(in.Acknowledge) > 0) {
		// These arguments refer to work that is already claimed, so the call must not claim more.
		if _, _, err := c.Tasks.ActFor(ctx, ""); err != nil {
			return nil, err
		}
	}
	ctx, run, err := c.Tasks.BeginWork(ctx, in.ExecutionID, in.IdempotencyKey)
	if err != nil {
		return nil, err
	}
	if run == nil {
		return c.noWork(ctx)
	}
	if err := c.acknowledge(ctx, in.Acknowledge); err != nil {
		return nil, err
	}
	t, err := loadOne(ctx, run.TaskID, c.Tasks.Tasks)
	if t == nil {
		return nil, fault.First(err, fault.NotFound("executionId", id.Execution, run.ID))
	}
	w := &work{ExecutionID: run.ID, TaskID: t.ID, Title: t.Title, Project: run.Project, Status: run.Status, Attempt: run.Attempt}
	if w.Prompt, w.NextOffset, err = c.promptOf(ctx, run, in); err != nil {
		return nil, err
	}
	attachments, attachmentsErr := loadOne(ctx, run.ID, c.Tasks.AttachmentsOf)
	w.Attachments = mapped(attachments, c.viewFile)
	var stepsErr, questionsErr, checksErr error
	w.ChecksToReport, checksErr = c.checksToReport(ctx, run)
	w.Steps, stepsErr = c.stepsOf(ctx, run.ID)
	w.Questions, questionsErr = c.questionsOf(ctx, run.ID, nil)
	w.UnreadMessages, err = c.unreadOf(ctx, run)
	w.Next = w.advice(run)
	return w, fault.First(attachmentsErr, stepsErr, questionsErr, checksErr, err)
}

func (w *work) advice(run *engine.Execution) string {
	switch halt := haltAdvice(run); {
	case halt != "":
		return halt
	case w.NextOffset != 0:
		return fmt.Sprintf("The text goes on: repeat this call with the executionId and offset %d.", w.NextOffset)
	case len(w.UnreadMessages) > 0:
		return "Follow the unread messages too, and pass their ids as acknowledge in your next get_task or finish_task."
	case run.HasActiveRunner():
		return "Do what the prompt asks. Your last message is the result."
	case len(w.ChecksToReport) > 0:
		return "Do what the prompt asks, run the checksToReport, pass their results to report_checks, and then call finish_task."
	}
	return "Do what the prompt asks, and then call finish_task."
}

// haltAdvice returns the text that tells an agent to stop working, or "" if it should continue.
func haltAdvice(run *engine.Execution) string {
	switch {
	case run.CompletedAt != nil:
		return fmt.Sprintf("This execution is %s. Stop working on it.", run.Status)
	case run.IsHalted():
		return "This execution is halted until a person lets it go on. Do no more until get_task says otherwise."
	}
	return ""
}

func (c *call) noWork(ctx context.Context) (*work, error) {
	underway, err := c.Tasks.Underway(ctx)
	w := &work{Next: "No work is waiting. Try again later."}
	if len(underway) > 0 {
		w.Underway = mapped(first(underway, manyItems), func(run *engine.Execution) id.ID { return run.ID })
		w.Next = "There is no more work to claim now. If an execution in underway is yours, pass it as executionId and finish it."
	}
	return w, err
}

// promptOf returns a part of the prompt or of a message, and where the next part starts, or 0.
func (c *call) promptOf(ctx context.Context, run *engine.Execution, in getWorkInput) (part string, next int, err error) {
	var whole string
	if in.MessageID == "" {
		whole, err = loadOne(ctx, run.ID, c.Tasks.Prompts)
	} else if m, lookErr := loadOne(ctx, in.MessageID, c.Tasks.Messages); m != nil {
		whole = m.Body
	} else {
		err = fault.First(lookErr, fault.NotFound("messageId", id.Message, in.MessageID))
	}
	if err != nil {
		return "", 0, err
	}
	if in.Offset < 0 || in.Offset > len(whole) || in.Offset < len(whole) && !utf8.RuneStart(whole[in.Offset]) {
		return "", 0, fault.Invalid("offset", "is not a place in this text; pass the nextOffset of an earlier result")
	}
	part = text.Prefix(whole[in.Offset:], longText)
	if end := in.Offset + len(part); end < len(whole) {
		next = end
	}
	return part, next, nil
}

// unreadOf returns an execution's unread messages. It returns none for a runner's agent, which already gets them from
// its runner.
func (c *call) unreadOf(ctx context.Context, run *engine.Execution) ([]messageView, error) {
	if run.HasActiveRunner() || run.CompletedAt != nil {
		return nil, nil
	}
	pages, err := c.Tasks.MessagesOf(ctx, []id.ID{run.ID}, query.MessageFilter{Undelivered: true}, keyset.Request{Size: fewItems})
	if err != nil || len(pages[run.ID].Nodes) == 0 {
		return nil, err
	}
	unread := pages[run.ID].Nodes
	attachments, err := c.Tasks.AttachmentsOf(ctx, mapped(unread, func(m *engine.Message) id.ID { return m.ID }))
	return mapped(unread, func(m *engine.Message) messageView {
		return messageView{m.ID, cut(m.Body, shortText), len(m.Body) > shortText, mapped(attachments[m.ID], c.viewFile)}
	}), err
}

func (c *call) acknowledge(ctx context.Context, messageIDs []id.ID) error {
	if len(messageIDs) > manyItems {
		return fault.Limit("acknowledge", "may hold at most %d ids; pass the rest in another call", manyItems)
	}
	for _, messageID := range messageIDs {
		if _, err := c.Tasks.Acknowledge(ctx, messageID); err != nil {
			return renameField(err, "id", "acknowledge")
		}
	}
	return nil
}
