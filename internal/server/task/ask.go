package task

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
)

const maxChoices = 50

// Question is what a bot asks.
type Question struct {
	ExecutionID id.ID
	Kind        InterventionKind
	Prompt      string
	// Details are never cut, because a person approves exactly what they show.
	Details text.JSON
	// Subject is what rules are compared with. It is not stored.
	Subject *rule.Subject
	// StepOrderIndex is the step that it belongs to. Without it, the current one.
	StepOrderIndex *int
	Actions        []Choice
	ExpiresAt      *time.Time
	DefaultAction  *string
	IdempotencyKey string
}

// Ask puts a question to the workspace's people, unless a rule answers it. The execution waits until it has none pending.
func (s *Service) Ask(ctx context.Context, in Question) (q *Intervention, err error) {
	_, err = s.report(ctx, in.ExecutionID, func(c *change) error {
		if in.Kind == OverBudget {
			return fault.Invalid("kind", "BUDGET is the server's own; ask a QUESTION instead")
		}
		q, err = addOnce[Intervention](ctx, c, "ask", in.IdempotencyKey, func() (id.ID, error) { return c.ask(ctx, in) })
		return err
	})
	return q, err
}

func (c *change) ask(ctx context.Context, in Question) (id.ID, error) {
	q := &Intervention{
		Row: db.NewRow(id.Intervention, c.run.WorkspaceID), TaskID: c.task.ID, ExecutionID: c.run.ID, Kind: in.Kind,
		Prompt: text.SanitizeBody(in.Prompt), Details: in.Details, Status: Pending, ExpiresAt: in.ExpiresAt, CreatedAt: c.Now,
	}
	if err := fault.First(c.open(), q.offer(in.Actions, in.DefaultAction)); err != nil {
		return "", err
	}
	if text.Blank(q.Prompt) {
		return "", fault.Invalid("prompt", "must not be empty")
	}
	if err := c.applyRules(ctx, q, in.Subject); err != nil {
		return "", err
	}
	if in.IdempotencyKey == "" && q.Status == Pending {
		pending, err := c.pendingQuestions(ctx)
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(pending, q.asksTheSame); i >= 0 {
			return pending[i].ID, nil
		}
	}
	if err := c.attachToStep(ctx, q, in.StepOrderIndex); err != nil {
		return "", err
	}
	if q.ExpiresAt != nil {
		c.setJob(expireQuestionJob, q.ID, *q.ExpiresAt)
	}
	if q.Status == Pending {
		c.task.OpenQuestions++
		c.emit(InterventionRequested, Facts{InterventionID: q.ID})
	} else {
		c.announceRuleAnswer(q)
	}
	_, err := c.NewInsert().Model(q).Returning("NULL").Exec(ctx)
	return q.ID, err
}

func (q *Intervention) offer(choices []Choice, defaultAction *string) error {
	if len(choices) > maxChoices {
		return fault.Limit("actions", "may hold at most %d; offer none to get a free-text answer", maxChoices)
	}
	for i, choice := range choices {
		choice = Choice{Label: text.SanitizeLine(choice.Label), Value: text.SanitizeBody(choice.Value)}
		if choice.Value == "" || q.Actions.offers(choice.Value) {
			return fault.Invalid(fmt.Sprintf("actions[%d].value", i), "must not be empty, and must differ from the other actions' values")
		}
		q.Actions = append(q.Actions, choice)
	}
	if defaultAction != nil {
		if q.DefaultAction = new(text.SanitizeBody(*defaultAction)); !q.Actions.offers(*q.DefaultAction) {
			return fault.Invalid("defaultAction", "must be the value of one of the actions")
		}
	}
	return nil
}

func (q *Intervention) asksTheSame(other *Intervention) bool {
	return q.Kind == other.Kind && q.Prompt == other.Prompt && q.Details == other.Details &&
		slices.Equal(q.Actions, other.Actions) && samePointee(q.DefaultAction, other.DefaultAction)
}

// attachToStep leaves q without a step if the named one was never reported, since the question matters more.
func (c *change) attachToStep(ctx context.Context, q *Intervention, index *int) error {
	steps, err := c.steps(ctx)
	if index == nil {
		if step := CurrentStep(steps); step != nil {
			q.StepID = step.ID
		}
	} else if i := slices.IndexFunc(steps, func(s *Step) bool { return s.OrderIndex == *index }); i >= 0 {
		q.StepID = steps[i].ID
	}
	return err
}

// Withdraw takes back a bot's question. One that is no longer pending is returned as it is.
func (s *Service) Withdraw(ctx context.Context, questionID id.ID) (*Intervention, error) {
	if _, err := auth.Bot(ctx); err != nil {
		return nil, err
	}
	q, err := find(ctx, s.Interventions, id.Intervention, questionID)
	if err != nil {
		return nil, err
	}
	if q.Kind == OverBudget {
		return nil, fault.Forbidden("the budget question is the server's own; wait for a person to answer it")
	}
	_, err = s.report(ctx, q.ExecutionID, func(c *change) error {
		if q, err = reread[Intervention](ctx, c, questionID); err != nil || q.Status != Pending {
			return err
		}
		return c.closeQuestion(ctx, q, Expired, nil)
	})
	return q, err
}
