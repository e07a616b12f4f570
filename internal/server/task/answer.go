package task

import (
	"context"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/webhook/botcall"
)

// Answer is a person's answer to a question.
type Answer struct {
	Response
	// SaveAsRule, if set, also adds the rules that the question suggests. That needs an admin.
	SaveAsRule *RuleScope
}

// Resolve answers a question. Of two answers, the first wins and the second is a conflict.
func (s *Service) Resolve(ctx context.Context, questionID id.ID, in Answer) (*Intervention, error) {
	needed := controller
	if in.SaveAsRule != nil {
		needed = auth.Admin
	}
	if _, err := auth.Person(ctx, needed); err != nil {
		return nil, err
	}
	q, err := find(ctx, s.Interventions, id.Intervention, questionID)
	if err != nil {
		return nil, err
	}
	answer := Response{Action: text.OrNil(text.Of(in.Action)), Message: text.OrNil(text.Of(in.Message))}
	_, err = s.act(ctx, func(c *change) error {
		if err := c.lockExecution(ctx, "id", q.ExecutionID); err != nil {
			return err
		}
		if q, err = reread[Intervention](ctx, c, questionID); err != nil {
			return err
		}
		if err := fault.First(c.stillOpen(q), c.allowOnRun(ActionResolve), q.accepts(answer)); err != nil {
			return err
		}
		if err := c.saveRules(ctx, q, in); err != nil {
			return err
		}
		q.ResolvedByID = c.caller.ActorID
		if err := c.closeQuestion(ctx, q, Resolved, &answer); err != nil || q.Kind != OverBudget {
			return err
		}
		return c.decideBudget(ctx, answer)
	})
	return q, err
}

// stillOpen tells a late answerer what became of the question. Its deadline counts even if its job is late.
func (c *change) stillOpen(q *Intervention) error {
	status := q.Status
	if status == Pending && q.ExpiresAt != nil && !c.Now.Before(*q.ExpiresAt) {
		status = Expired
	}
	if status != Pending {
		return fault.Conflict("this question is %s already; its task is %s", status, c.task.standing())
	}
	return nil
}

func (q *Intervention) accepts(answer Response) error {
	freeText := len(q.Actions) == 0
	switch {
	case freeText && answer.Action != nil:
		return fault.Invalid("action", "this question offers no actions; answer it in message")
	case freeText && text.Blank(text.Of(answer.Message)):
		return fault.Invalid("message", "must hold your answer, since this question offers no actions")
	case !freeText && !q.Actions.offers(text.Of(answer.Action)):
		values := make([]string, len(q.Actions))
		for i, choice := range q.Actions {
			values[i] = fmt.Sprintf("%.100q", choice.Value)
		}
		return fault.Invalid("action", "must be one of %s", strings.Join(values, ", "))
	}
	return text.CheckBody("message", text.Of(answer.Message))
}

// closeQuestion ends a pending question. Every question ends here, and the agent is always told.
func (c *change) closeQuestion(ctx context.Context, q *Intervention, status InterventionStatus, response *Response) error {
	q.Status, q.Response, q.ResolvedAt = status, response, &c.Now
	c.task.OpenQuestions--
	if q.ID == c.run.BudgetQuestionID {
		c.run.BudgetQuestionID, c.run.CannotHalt = "", false
	} else {
		c.tell(botcall.Answer, q.ID)
	}
	if q.ExpiresAt != nil {
		c.cancelJob(expireQuestionJob, q.ID)
	}
	eventType := InterventionExpired
	if status == Resolved {
		eventType = InterventionResolved
	}
	c.emit(eventType, Facts{InterventionID: q.ID, Response: response})
	_, err := c.NewUpdate().Model(q).Column("status", "response", "resolved_by_id", "resolved_at").WherePK().Returning("NULL").Exec(ctx)
	return err
}

func (c *change) pendingQuestions(ctx context.Context) ([]*Intervention, error) {
	if c.task.OpenQuestions == 0 {
		return nil, nil
	}
	return db.All[Intervention](ctx, c.NewSelect().Model((*Intervention)(nil)).
		Where("execution_id = ? AND status = ?", c.run.ID, Pending).Order("position"))
}

// expireQuestions ends those that are pending, with no answer: only running out of time takes a default.
func (c *change) expireQuestions(ctx context.Context) error {
	pending, err := c.pendingQuestions(ctx)
	for _, q := range pending {
		if err := c.closeQuestion(ctx, q, Expired, nil); err != nil {
			return err
		}
	}
	return err
}

func (s *Service) handleQuestionExpiry(ctx context.Context, questionID id.ID) error {
	asked, err := db.One[Intervention](ctx, s.db.NewSelect().Model((*Intervention)(nil)).Column("execution_id").Where("id = ?", questionID))
	if asked == nil {
		return err
	}
	return s.supervise(ctx, asked.ExecutionID, func(c *change) error {
		q, err := reread[Intervention](ctx, c, questionID)
		if err != nil || q.Status != Pending {
			return err
		}
		var response *Response
		if q.DefaultAction != nil {
			response = &Response{Action: q.DefaultAction}
		}
		return c.closeQuestion(ctx, q, Expired, response)
	})
}
