package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
)

// Response is an answer: a choice's value, a person's words, or both. It is stored, so a JSON name never changes.
type Response struct {
	Action  *string `json:"action,omitempty"`
	Message *string `json:"message,omitempty"`
}

// Answer is a person's answer to a question.
type Answer struct {
	Response
	// SaveAsRule, if set, also adds the permission rules that the question suggests. That needs an admin.
	SaveAsRule *RuleScope
}

// Resolve answers one of an execution's questions. Of two answers, the first wins and the second is a conflict.
func (c *Change) Resolve(e *Execution, questionID id.ID, in Answer) (*Intervention, error) {
	q := get(c, Questions, questionID)
	answer := Response{Action: text.OrNil(text.Of(in.Action)), Message: text.OrNil(text.Of(in.Message))}
	if err := fault.First(c.requirePending(q), c.allowOnExecution(e, ActionResolve), q.checkAnswer(answer), c.checkMayAnswerHalt(e, q, answer)); err != nil {
		return nil, err
	}
	if err := c.saveSuggestedRules(e, q, in); err != nil {
		return nil, err
	}
	q.ResolvedByID = c.Actor.ID
	haltReason := e.HaltReason
	c.closeQuestion(e, q, QuestionResolved, &answer)
	if q.Kind.isServers() {
		return q, c.applyHaltAnswer(e, haltReason, answer)
	}
	return q, nil
}

// requirePending tells a person who answers too late what became of the question. Its deadline counts even if its job has not run yet.
func (c *Change) requirePending(q *Intervention) error {
	status := q.Status
	if status == QuestionPending && c.isDue(timeOrZero(q.ExpiresAt)) {
		status = QuestionExpired
	}
	if status != QuestionPending {
		return fault.Conflict("this question is %s already; its task is %s", status, c.task.describeStatus())
	}
	return nil
}

func (q *Intervention) checkAnswer(answer Response) error {
	freeText := len(q.Actions) == 0
	switch {
	case freeText && answer.Action != nil:
		return fault.Invalid("action", "this question offers no actions; answer it in message")
	case freeText && text.Blank(text.Of(answer.Message)):
		return fault.Invalid("message", "must hold your answer, since this question offers no actions")
	case !freeText && !q.Actions.has(text.Of(answer.Action)):
		values := make([]string, len(q.Actions))
		for i, choice := range q.Actions {
			values[i] = fmt.Sprintf("%.100q", choice.Value)
		}
		return fault.Invalid("action", "must be one of %s", strings.Join(values, ", "))
	case text.Blank(text.Of(answer.Message)) && slices.ContainsFunc(q.Actions, func(c Choice) bool { return c.NeedsMessage && c.Value == *answer.Action }):
		return fault.Invalid("message", "must hold your answer, since this choice leaves it to your own words")
	}
	return text.CheckBody("message", text.Of(answer.Message))
}

// Withdraw takes back a bot's question. One that is no longer pending is returned as it is.
func (c *Change) Withdraw(e *Execution, questionID id.ID) (*Intervention, error) {
	q := get(c, Questions, questionID)
	if q.Kind.isServers() {
		return nil, fault.Forbidden("the %s question is the server's own; wait for a person to answer it", strings.ToLower(string(q.Kind)))
	}
	if q.Status == QuestionPending {
		c.closeQuestion(e, q, QuestionExpired, nil)
	}
	return q, nil
}

// ExpireQuestion ends a question whose deadline has passed, with its default action if it has one.
func (c *Change) ExpireQuestion(e *Execution, questionID id.ID) {
	if q := get(c, Questions, questionID); q.Status == QuestionPending {
		c.closeQuestion(e, q, QuestionExpired, q.responseOnExpiry())
	}
}

// closeQuestion ends a pending question. Every question ends here, so the agent is always told.
func (c *Change) closeQuestion(e *Execution, q *Intervention, status InterventionStatus, response *Response) {
	q.Status, q.Response, q.ResolvedAt = status, response, new(c.Now)
	c.task.OpenQuestions--
	if q.ID == e.HaltQuestionID {
		if e.HaltReason == HaltedByDailyCap {
			c.cancelJob(CapResetJob, e.ID)
		}
		e.HaltQuestionID, e.HaltReason, e.CannotHalt = "", "", false
	} else {
		c.enqueueCall(e, CallAnswer, q.ID)
	}
	if q.ExpiresAt != nil {
		c.cancelJob(ExpireQuestionJob, q.ID)
	}
	eventType := InterventionExpired
	if status == QuestionResolved {
		eventType = InterventionResolved
	}
	c.emit(e, eventType, Facts{InterventionID: q.ID, Response: response})
}
