package mcp

import (
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task/query"
)

var (
	createChildTaskTool = newTool("create_child_task", "Create a child task", changesEachTime,
		`Hands a separable part of your work to another run of your own agent, if your task allows that. The child knows nothing of this conversation, `+
			`so its instructions must stand alone. Children start only when you end your turn, from your files as you leave them, and may run at the same time. `+
			`So create all that you need, and then end your turn: do not wait or poll. You get one more prompt when all have ended, with their results, `+
			`and with their changes in your files.`,
		(*call).createChildTask)
	listChildTasksTool = newTool("list_child_tasks", "List your child tasks", reads,
		`Returns the child tasks that you have created, each with its status and its reply or error.`,
		(*call).listChildTasks)
	getWorkDiffTool = newTool("get_diff", "Read a diff", reads,
		`Returns the diff that you are asked to review or, with childTaskId, what one of your child tasks changed, file by file as unified diffs. `+
			`A long diff comes in pages.`,
		(*call).getWorkDiff)
	submitReviewTool = newTool("submit_review", "Give your verdict", changesOnce,
		`Gives your verdict, if your task is to review another agent's work: approve it, or leave comments that go back to its author. `+
			`A later call replaces an earlier one. End your turn afterwards.`,
		(*call).submitReview)
)

type createChildTaskInput struct {
	onExecution
	Title          string   `json:"title" jsonschema:"One line."`
	Instructions   string   `json:"instructions" jsonschema:"What to do, and how to tell that it is done. Markdown."`
	Prompts        []string `json:"prompts,omitempty" jsonschema:"Further prompts to run after the instructions, in order."`
	After          []id.ID  `json:"after,omitempty" jsonschema:"Other children of yours that must be done before it starts."`
	Model          string   `json:"model,omitempty" jsonschema:"By default your own."`
	MaxChildren    int      `json:"maxChildren,omitempty" jsonschema:"How many children it may create in turn. They count against your own limit."`
	IdempotencyKey string   `json:"idempotencyKey,omitempty" jsonschema:"Any unique text. Repeating it gives the first child, and creates no other."`
}

type childView struct {
	TaskID     id.ID         `json:"taskId"`
	Title      string        `json:"title"`
	Status     engine.Status `json:"status"`
	HasStarted bool          `json:"hasStarted" jsonschema:"False at least until you end the turn in which you created it."`
	Reply      string        `json:"reply,omitempty"`
	Error      string        `json:"error,omitempty"`
	IsMerged   bool          `json:"isMerged,omitempty" jsonschema:"Whether its changes are merged into its parent's branch."`
}

func viewChild(child *query.ChildTask) childView {
	view := childView{
		TaskID: child.ID, Title: child.Title, Status: child.Status, HasStarted: child.HasStarted, Reply: cut(text.Of(child.Reply), shortText), IsMerged: child.IsMerged,
	}
	if child.Error != nil {
		view.Error = cut(child.Error.Message, shortText)
	}
	return view
}

func (c *call) createChildTask(ctx context.Context, in createChildTaskInput) (*childView, error) {
	ctx, e, err := c.Tasks.ActFor(ctx, in.ExecutionID)
	if err != nil {
		return nil, err
	}
	child, err := c.Tasks.CreateChild(ctx, engine.NewChild{
		ExecutionID: e.ID, Title: in.Title, Instructions: in.Instructions, InitialPretasks: in.Prompts, After: in.After,
		Model: in.Model, MaxChildren: in.MaxChildren, IdempotencyKey: in.IdempotencyKey,
	})
	if err != nil {
		return nil, renameField(err, "initialPretasks", "prompts")
	}
	return new(viewChild(child)), nil
}

type childList struct {
	Children []childView `json:"children"`
}

func (c *call) listChildTasks(ctx context.Context, in onExecution) (*childList, error) {
	ctx, e, err := c.Tasks.ActFor(ctx, in.ExecutionID)
	if err != nil {
		return nil, err
	}
	children, err := loadOne(ctx, e.SessionID, c.Tasks.Children)
	return &childList{mapped(children, viewChild)}, err
}

type getWorkDiffInput struct {
	onExecution
	ChildTaskID id.ID `json:"childTaskId,omitempty" jsonschema:"One of your child tasks. Leave it out for the diff that you are asked to review."`
	diffPage
}

func (c *call) getWorkDiff(ctx context.Context, in getWorkDiffInput) (*diffView, error) {
	ctx, e, err := c.Tasks.ActFor(ctx, in.ExecutionID)
	if err != nil {
		return nil, err
	}
	if in.ChildTaskID == "" {
		diffID, err := loadOne(ctx, e.SessionID, c.Tasks.ReviewedDiffIDs)
		if diffID == "" {
			return nil, fault.First(err, fault.Invalid("childTaskId", "is needed, since no diff waits for your review"))
		}
		return c.viewDiff(ctx, diffID, in.diffPage)
	}
	child, err := c.Tasks.Child(ctx, e.SessionID, "childTaskId", in.ChildTaskID)
	switch {
	case err != nil:
		return nil, err
	case child.DiffID == "":
		return &diffView{NoDiffReason: "its bot has reported no diff"}, nil
	}
	return c.viewDiff(ctx, child.DiffID, in.diffPage)
}

type submitReviewInput struct {
	onExecution
	Approve  bool            `json:"approve" jsonschema:"True lets the work land as it is. Then leave no comments."`
	Summary  string          `json:"summary,omitempty" jsonschema:"Your overall judgement."`
	Comments []reviewComment `json:"comments,omitempty" jsonschema:"Up to 50 things that must change."`
}

type reviewComment struct {
	Path  string `json:"path" jsonschema:"A file of the diff."`
	Line  int    `json:"line" jsonschema:"Its number in the new version of the file."`
	IsOld bool   `json:"isOld,omitempty" jsonschema:"Whether the number is that of the old version, as for a deleted line."`
	Body  string `json:"body"`
}

type submittedReview struct {
	Next string `json:"next"`
}

func (c *call) submitReview(ctx context.Context, in submitReviewInput) (*submittedReview, error) {
	ctx, e, err := c.Tasks.ActFor(ctx, in.ExecutionID)
	if err != nil {
		return nil, err
	}
	comments := mapped(in.Comments, func(given reviewComment) *engine.LineComment {
		comment := &engine.LineComment{Path: given.Path, Side: engine.NewSide, Line: given.Line, Body: given.Body}
		if given.IsOld {
			comment.Side = engine.OldSide
		}
		return comment
	})
	if _, err := c.Tasks.SubmitVerdict(ctx, engine.NewVerdict{ExecutionID: e.ID, Approve: in.Approve, Summary: in.Summary, Comments: comments}); err != nil {
		return nil, err
	}
	return &submittedReview{Next: "Your verdict is recorded, and counts once your task has completed. Finish now."}, nil
}
