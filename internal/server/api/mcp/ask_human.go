package mcp

import (
	"context"
	"fmt"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/eventlog"
)

var askHumanTool = newTool("ask_human", "Ask a person", changesEachTime,
	`Asks the people who follow this task, when you need a decision, an approval or a fact that you cannot find out. `+
		`Only a result with an answer is an answer: PENDING, EXPIRED and errors are never approval. `+
		`Asking again while a question is pending does not ask twice.`,
	(*call).askHuman)

type askHumanInput struct {
	onExecution
	Question       string   `json:"question,omitempty" jsonschema:"One question, with all that a person needs to answer it. Markdown."`
	Actions        []string `json:"actions,omitempty" jsonschema:"Short answers to choose from, such as Deploy and Wait. Without them the answer is free text."`
	QuestionID     id.ID    `json:"questionId,omitempty" jsonschema:"In place of question: one that you asked before, to keep waiting for its answer."`
	WaitSeconds    *int     `json:"waitSeconds,omitempty" jsonschema:"How long this call waits for the answer, at most 50."`
	IdempotencyKey string   `json:"idempotencyKey,omitempty" jsonschema:"Any unique text. Repeating it gives the first question, even once that is answered."`
}

type asked struct {
	QuestionID id.ID                     `json:"questionId"`
	Status     engine.InterventionStatus `json:"status" jsonschema:"PENDING, RESOLVED or EXPIRED."`
	Answer     *answerView               `json:"answer,omitempty"`
	Declined   string                    `json:"declined,omitempty" jsonschema:"What to do, if nobody answered in time."`
	Next       string                    `json:"next,omitempty"`
}

func (c *call) askHuman(ctx context.Context, in askHumanInput) (*asked, error) {
	ctx, run, err := c.Tasks.ActFor(ctx, in.ExecutionID)
	if err != nil {
		return nil, err
	}
	// With a bot's token the call does not wait by default, because its agent may get the answer as a prompt.
	var wait time.Duration
	if c.caller.ExecutionID != "" || in.QuestionID != "" {
		wait = maxWait
	}
	if in.QuestionID == "" {
		q, err := c.Tasks.AskOnce(ctx, engine.Question{
			ExecutionID: run.ID, Prompt: in.Question, IdempotencyKey: in.IdempotencyKey,
			Actions: mapped(in.Actions, func(action string) engine.Choice { return engine.Choice{Label: action, Value: action} }),
		})
		if err != nil {
			return nil, renameField(err, "prompt", "question")
		}
		in.QuestionID = q.ID
	}

	var q *engine.Intervention
	closings := eventlog.Filter{TaskID: run.TaskID, Types: []eventlog.Type{engine.InterventionResolved, engine.InterventionExpired}}
	err = c.await(ctx, waitDuration(in.WaitSeconds, wait), closings, func() (done bool, err error) {
		if q, err = loadOne(ctx, in.QuestionID, c.Tasks.Interventions); q == nil {
			return false, fault.First(err, fault.NotFound("questionId", id.Intervention, in.QuestionID))
		}
		if in.Question != "" {
			err = q.RequirePrompt("questionId", in.Question)
		}
		return q.Status != engine.QuestionPending, err
	})
	if err != nil {
		return nil, err
	}
	return &asked{QuestionID: q.ID, Status: q.Status, Answer: viewAnswer(q, longText), Declined: declineNote(q), Next: c.askAdvice(run, q)}, nil
}

func (c *call) askAdvice(run *engine.Execution, q *engine.Intervention) string {
	const unanswered = "Nobody has answered yet, which is not approval. "
	switch {
	case q.Status == engine.QuestionPending && run.HasActiveRunner() && c.caller.ExecutionID == "":
		return unanswered + "End your turn now, without finishing the task: the answer will come as your next message."
	case q.Status == engine.QuestionPending:
		return unanswered + fmt.Sprintf("To keep waiting, call ask_human with the executionId and questionId %q, as often as it takes.", q.ID)
	case declineNote(q) != "":
		return "This is not approval. Do as declined says, and do not ask it again."
	case q.Status != engine.QuestionResolved:
		return "The question was closed with no answer, which is not approval. Call get_task to see whether to go on."
	}
	return ""
}
