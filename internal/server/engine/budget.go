package engine

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/errand/errand/internal/base/text"
)

// BudgetQuestion is the kind of question that the server asks when a session has passed its token budget.
const BudgetQuestion InterventionKind = "BUDGET"

const continueAction = "continue"

// sessionTokens returns the tokens that a session has used, including those that this change has added.
func (c *Change) sessionTokens(s *Session) int64 {
	tokens := read(c, SessionTokens, s.ID)
	versions(c, func(before, e *Execution) {
		if e.SessionID == s.ID {
			tokens += e.TokenUsage() - before.TokenUsage()
		}
	})
	return tokens
}

// isOverBudget reports whether an execution's session has used more than the budget since a person last granted it one.
func (c *Change) isOverBudget(e *Execution) bool {
	if e.TokenBudget == 0 {
		return false
	}
	c.need(Sessions.Key(e.SessionID), SessionTokens.Key(e.SessionID))
	s := c.Session(e.SessionID)
	return c.sessionTokens(s)-s.BudgetFrom > e.TokenBudget
}

// enforceBudget halts an unfinished execution that is over its budget, and asks a person.
func (c *Change) enforceBudget(e *Execution) (err error) {
	if e.Finished() || e.BudgetQuestionID != "" || !c.isOverBudget(e) {
		return nil
	}
	used, budget := c.sessionTokens(c.Session(e.SessionID)), humanize.Comma(e.TokenBudget)
	e.BudgetQuestionID, err = c.ask(e, Question{
		Kind:    BudgetQuestion,
		Prompt:  fmt.Sprintf("This session has used %s tokens, which is past its budget of %s. Go on?", humanize.Comma(used), budget),
		Details: text.JSON(fmt.Sprintf(`{"tokenUsage":%d,"tokenBudget":%d}`, used, e.TokenBudget)),
		Actions: []Choice{{Label: "Continue for another " + budget + " tokens", Value: continueAction}, {Label: "Stop", Value: "stop"}},
	})
	return err
}

// applyBudgetAnswer carries out a person's answer to the budget question.
func (c *Change) applyBudgetAnswer(e *Execution, answer Response) error {
	if text.Of(answer.Action) != continueAction {
		return c.finish(e, Stopped, nil)
	}
	s := c.Session(e.SessionID)
	s.BudgetFrom = c.sessionTokens(s)
	return nil
}

// renewBudgetIfHeld grants a fresh budget when a person resumes a queue that was held for exceeding it.
func (c *Change) renewBudgetIfHeld(s *Session) {
	if s.HoldReason == HeldByBudget {
		s.BudgetFrom = c.sessionTokens(s)
	}
}
