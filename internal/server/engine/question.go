package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/record"
)

const maxChoices = 50

// InterventionKind is what an agent wants from a person.
type InterventionKind string

// InterventionStatus is where a question stands.
type InterventionStatus string

// The statuses of a question.
const (
	QuestionPending  InterventionStatus = "PENDING"
	QuestionResolved InterventionStatus = "RESOLVED"
	QuestionExpired  InterventionStatus = "EXPIRED"
)

// Intervention is the API's name for a question from an agent to a person.
type Intervention struct {
	record.Row
	record.Listed
	TaskID        id.ID
	ExecutionID   id.ID
	StepID        id.ID `bun:",nullzero"`
	Kind          InterventionKind
	Prompt        string
	Actions       Choices
	Details       text.JSON `bun:",nullzero"`
	DefaultAction *string
	Status        InterventionStatus
	Response      *Response
	ResolvedByID  id.ID `bun:",nullzero"`
	ResolvedAt    *time.Time
	ExpiresAt     *time.Time
	// DeclinesUnanswered is whether ExpiresAt is the task's deadline for answers, and not the bot's own.
	DeclinesUnanswered bool
	CreatedAt          time.Time
	// Rule is the permission rule that answered it, or that required a person's answer.
	Rule           *AppliedRule
	SuggestedRules []Suggestion `bun:",nullzero"`
}

// Choice is an answer on offer. It is stored, so a JSON name never changes.
type Choice struct {
	Label string `json:"label"`
	Value string `json:"value"`
	// NeedsMessage is whether the choice means nothing without a person's own words.
	NeedsMessage bool `json:"needsMessage,omitempty"`
}

// Choices are a question's answers on offer. If there are none, the answer is free text.
type Choices []Choice

func (c Choices) has(value string) bool {
	return slices.ContainsFunc(c, func(choice Choice) bool { return choice.Value == value })
}

// Question is what a bot asks.
type Question struct {
	ExecutionID id.ID
	Kind        InterventionKind
	Prompt      string
	// Details are never shortened, because a person approves exactly what they show.
	Details text.JSON
	// Subject is what permission rules are compared with. It is not stored.
	Subject *rule.Subject
	// StepOrderIndex is the step that it belongs to. The default is the current one.
	StepOrderIndex *int
	Actions        []Choice
	ExpiresAt      *time.Time
	DefaultAction  *string
	IdempotencyKey string
}

// Ask puts a question to the workspace's people, unless a permission rule answers it. The execution waits until it has none pending.
func (c *Change) Ask(e *Execution, in Question) (*Intervention, error) {
	if in.Kind.isServers() {
		return nil, fault.Invalid("kind", "%s is the server's own; ask a QUESTION instead", in.Kind)
	}
	return c.askWithKey(e, in.IdempotencyKey, in)
}

// AskOnce is Ask for an agent that may repeat a question under a new key: while it is pending, it is the same question.
// A key that was used for a different question is refused.
func (c *Change) AskOnce(e *Execution, in Question) (*Intervention, error) {
	key := in.IdempotencyKey
	in.Kind, in.IdempotencyKey = "QUESTION", ""
	q, err := c.askWithKey(e, key, in)
	if err != nil {
		return nil, err
	}
	var again Intervention
	if err := again.setChoices(in.Actions, nil); err != nil {
		return nil, err
	}
	if !slices.Equal(q.Actions, again.Actions) {
		return nil, errOtherQuestion("idempotencyKey")
	}
	return q, q.RequirePrompt("idempotencyKey", in.Prompt)
}

// RequirePrompt refuses a field that names this question together with the text of another, whose answer this one's would be mistaken for.
func (q *Intervention) RequirePrompt(field, prompt string) error {
	if q.Prompt != text.SanitizeBody(prompt) {
		return errOtherQuestion(field)
	}
	return nil
}

func errOtherQuestion(field string) error {
	return fault.Invalid(field, "belongs to another question; leave it out to ask a new one")
}

func (c *Change) askWithKey(e *Execution, key string, in Question) (*Intervention, error) {
	questionID, err := c.once(c.executionKey(e, "ask", key), func() (id.ID, error) { return c.ask(e, in) })
	if err != nil {
		return nil, err
	}
	return get(c, Questions, questionID), nil
}

func (c *Change) ask(e *Execution, in Question) (id.ID, error) {
	q := &Intervention{
		Row: c.newRow(id.Intervention, e.WorkspaceID), TaskID: e.TaskID, ExecutionID: e.ID, Kind: in.Kind,
		Prompt: text.SanitizeBody(in.Prompt), Details: in.Details, Status: QuestionPending, ExpiresAt: in.ExpiresAt, CreatedAt: c.Now,
	}
	if err := fault.First(e.RequireUnfinished(), q.setChoices(in.Actions, in.DefaultAction)); err != nil {
		return "", err
	}
	if text.Blank(q.Prompt) {
		return "", fault.Invalid("prompt", "must not be empty")
	}
	c.limitWait(q)
	c.applyPermissionRules(e, q, in.Subject)
	if in.IdempotencyKey == "" && q.Status == QuestionPending {
		pending := c.pendingQuestions(e)
		if i := slices.IndexFunc(pending, q.isSameAs); i >= 0 {
			return pending[i].ID, nil
		}
	}
	q.StepID = c.stepForQuestion(e, in.StepOrderIndex)
	c.insert(q)
	if q.Status != QuestionPending {
		// There is no InterventionRequested, because whoever listens for that notifies a person.
		c.emitAsServer(e, InterventionResolved, Facts{InterventionID: q.ID, Response: q.Response})
		c.enqueueCall(e, CallAnswer, q.ID)
		return q.ID, nil
	}
	if q.ExpiresAt != nil {
		c.setJob(ExpireQuestionJob, q.ID, *q.ExpiresAt)
	}
	c.task.OpenQuestions++
	c.emit(e, InterventionRequested, Facts{InterventionID: q.ID})
	return q.ID, nil
}

func (q *Intervention) setChoices(choices []Choice, defaultAction *string) error {
	if len(choices) > maxChoices {
		return fault.Limit("actions", "may hold at most %d; offer none to get a free-text answer", maxChoices)
	}
	for i, choice := range choices {
		choice.Label, choice.Value = text.SanitizeLine(choice.Label), text.SanitizeBody(choice.Value)
		if choice.Value == "" || q.Actions.has(choice.Value) {
			return fault.Invalid(fmt.Sprintf("actions[%d].value", i), "must not be empty, and must differ from the other actions' values")
		}
		q.Actions = append(q.Actions, choice)
	}
	if defaultAction != nil {
		if q.DefaultAction = new(text.SanitizeBody(*defaultAction)); !q.Actions.has(*q.DefaultAction) {
			return fault.Invalid("defaultAction", "must be the value of one of the actions")
		}
	}
	return nil
}

func (q *Intervention) isSameAs(other *Intervention) bool {
	return q.Kind == other.Kind && q.Prompt == other.Prompt && q.Details == other.Details &&
		slices.Equal(q.Actions, other.Actions) && equalValues(q.DefaultAction, other.DefaultAction)
}

// stepForQuestion returns no step if the named one was never reported. That is no reason to refuse the question.
func (c *Change) stepForQuestion(e *Execution, index *int) id.ID {
	steps := c.steps(e)
	if index == nil {
		if step := CurrentStep(steps); step != nil {
			return step.ID
		}
	} else if i := slices.IndexFunc(steps, func(s *Step) bool { return s.OrderIndex == *index }); i >= 0 {
		return steps[i].ID
	}
	return ""
}

func (c *Change) pendingQuestions(e *Execution) []*Intervention {
	if c.task.OpenQuestions == 0 {
		return nil
	}
	return matching(c, read(c, PendingQuestions, e.ID), func(q *Intervention) bool { return q.ExecutionID == e.ID && q.Status == QuestionPending })
}
