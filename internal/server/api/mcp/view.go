package mcp

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/api/files"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/keyset"
)

// A result goes into a model's context, so each text and each list in it is bounded.
const (
	lineText  = 200      // bytes of a step's title or an action
	shortText = 2 << 10  // of a text in a list
	longText  = 32 << 10 // of the text that a call is about
	fewItems  = 10
	manyItems = 50
)

func cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return text.Prefix(s, limit) + text.CutMark
}

func mapped[T, V any](items []T, view func(T) V) []V {
	views := make([]V, len(items))
	for i, item := range items {
		views[i] = view(item)
	}
	return views
}

func first[T any](items []T, n int) []T { return items[:min(n, len(items))] }

// loadOne reads the value for one record, through a function that reads it for many.
func loadOne[V any](ctx context.Context, key id.ID, fetch func(context.Context, []id.ID) (map[id.ID]V, error)) (V, error) {
	found, err := fetch(ctx, []id.ID{key})
	return found[key], err
}

func latest(n int) keyset.Request { return keyset.Request{Size: n, FromEnd: true} }

type stepView struct {
	OrderIndex int               `json:"orderIndex"`
	Title      string            `json:"title"`
	Status     engine.StepStatus `json:"status"`
}

func viewStep(s *engine.Step) stepView {
	return stepView{s.OrderIndex, cut(s.Title, lineText), s.Status}
}

// stepsOf returns an execution's last steps.
func (c *call) stepsOf(ctx context.Context, executionID id.ID) ([]stepView, error) {
	steps, err := loadOne(ctx, executionID, c.Tasks.StepsOf)
	return mapped(steps[max(0, len(steps)-manyItems):], viewStep), err
}

type answerView struct {
	Action  string `json:"action,omitempty" jsonschema:"The action that was chosen."`
	Message string `json:"message,omitempty" jsonschema:"The person's own words."`
}

// viewAnswer converts a question's answer. It omits the default action of an expired question, which a model would
// mistake for a person's answer.
func viewAnswer(q *engine.Intervention, limit int) *answerView {
	r := q.Response
	if r == nil || q.Status != engine.QuestionResolved {
		return nil
	}
	return &answerView{cut(text.Of(r.Action), shortText), cut(text.Of(r.Message), limit)}
}

// declineNote returns what the agent is told about a question that its task's deadline declined, or "".
func declineNote(q *engine.Intervention) string {
	if q.Status != engine.QuestionExpired || q.Response == nil {
		return ""
	}
	return cut(text.Of(q.Response.Message), shortText)
}

type questionView struct {
	QuestionID id.ID                     `json:"questionId"`
	Question   string                    `json:"question"`
	Status     engine.InterventionStatus `json:"status" jsonschema:"PENDING, RESOLVED or EXPIRED."`
	Answer     *answerView               `json:"answer,omitempty"`
	Declined   string                    `json:"declined,omitempty" jsonschema:"What to do, if nobody answered in time."`
}

// questionsOf returns an execution's latest questions, with one status or with any.
func (c *call) questionsOf(ctx context.Context, executionID id.ID, status *engine.InterventionStatus) ([]questionView, error) {
	pages, err := c.Tasks.InterventionsOf(ctx, []id.ID{executionID}, status, latest(fewItems))
	if err != nil {
		return nil, err
	}
	return mapped(pages[executionID].Nodes, func(q *engine.Intervention) questionView {
		return questionView{q.ID, cut(q.Prompt, shortText), q.Status, viewAnswer(q, shortText), declineNote(q)}
	}), nil
}

type fileView struct {
	ID       id.ID  `json:"id"`
	Name     string `json:"name"`
	Size     int64  `json:"size"`
	MimeType string `json:"mimeType"`
	URL      string `json:"url,omitempty" jsonschema:"Downloads it with no token, for at least 15 minutes."`
}

func (c *call) viewFile(f *engine.File) fileView {
	return fileView{f.ID, f.FileName, f.FileSize, f.MimeType, c.origin + files.Path(f, c.Tasks.Grant(f))}
}
