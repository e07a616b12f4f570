package task

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/errand/errand/internal/base/text"
)

// OverBudget is the kind of question that the server asks when a session has passed its token budget.
const OverBudget InterventionKind = "BUDGET"

const continuePastBudget = "continue"

// IsHalted reports whether the execution's agent must stand still.
func (e *Execution) IsHalted() bool { return e.Status == Paused || e.BudgetQuestionID != "" }

// sessionTokens returns what the change's session has used, with the execution's figures as they are now.
func (c *change) sessionTokens(ctx context.Context) (tokens int64, err error) {
	err = c.NewRaw("SELECT coalesce(sum("+countedSQL+"), 0)::bigint FROM executions e WHERE session_id = ? AND id <> ?", c.session.ID, c.run.ID).
		Scan(ctx, &tokens)
	if c.run.SessionID == c.session.ID {
		tokens += c.run.TokenUsage()
	}
	return tokens, err
}

// overBudget reports whether the execution's session has used more than a budget's worth since a person last let it go on.
func (c *change) overBudget(ctx context.Context) (over bool, used int64, err error) {
	if c.run.TokenBudget == 0 {
		return false, 0, nil
	}
	if err := c.useSession(ctx, c.run.SessionID); err != nil {
		return false, 0, err
	}
	used, err = c.sessionTokens(ctx)
	return used-c.session.BudgetFrom > c.run.TokenBudget, used, err
}

// enforceBudget halts an unfinished execution that is over its budget, and asks a person.
func (c *change) enforceBudget(ctx context.Context) error {
	if c.run.finished() || c.run.BudgetQuestionID != "" {
		return nil
	}
	over, used, err := c.overBudget(ctx)
	if !over || err != nil {
		return err
	}
	budget := humanize.Comma(c.run.TokenBudget)
	c.run.BudgetQuestionID, err = c.ask(ctx, Question{
		Kind:    OverBudget,
		Prompt:  fmt.Sprintf("This session has used %s tokens, which is past its budget of %s. Go on?", humanize.Comma(used), budget),
		Details: text.JSON(fmt.Sprintf(`{"tokenUsage":%d,"tokenBudget":%d}`, used, c.run.TokenBudget)),
		Actions: []Choice{{Label: "Continue for another " + budget + " tokens", Value: continuePastBudget}, {Label: "Stop", Value: "stop"}},
	})
	return err
}

// decideBudget carries out a person's answer to the budget question.
func (c *change) decideBudget(ctx context.Context, answer Response) error {
	if text.Of(answer.Action) != continuePastBudget {
		return c.finish(ctx, Stopped, nil)
	}
	if err := c.useSession(ctx, c.run.SessionID); err != nil {
		return err
	}
	return c.renewBudget(ctx)
}

// renewBudget gives the session another budget's worth, from what it has used by now.
func (c *change) renewBudget(ctx context.Context) (err error) {
	c.session.BudgetFrom, err = c.sessionTokens(ctx)
	return err
}

// consentToSpend takes a person's going on with a queue that its budget holds as leave to spend another.
func (c *change) consentToSpend(ctx context.Context) error {
	if c.session.HoldReason != HeldByBudget {
		return nil
	}
	return c.renewBudget(ctx)
}
