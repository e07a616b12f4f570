package engine

import (
	"cmp"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/text"
)

// The server halts an agent by asking a question of its own. The agent is never killed for it: a person continues it or stops it.

// The kinds of question that only the server asks.
const (
	BudgetQuestion     InterventionKind = "BUDGET"
	LoopQuestion       InterventionKind = "LOOP"
	DependencyQuestion InterventionKind = "DEPENDENCY"
)

func (k InterventionKind) isServers() bool {
	return k == BudgetQuestion || k == LoopQuestion || k == DependencyQuestion
}

// HaltReason is why an execution's HaltQuestionID was asked.
type HaltReason string

// The reasons.
const (
	haltedByBudget     HaltReason = "BUDGET"
	HaltedByDailyCap   HaltReason = "DAILY_CAP"
	haltedByLoop       HaltReason = "LOOP"
	haltedByDependency HaltReason = "DEPENDENCY"
)

const (
	continueAction = "continue"
	stopAction     = "stop"
)

func haltQuestion(kind InterventionKind, continueLabel, prompt string, details text.JSON) *Question {
	return &Question{
		Kind: kind, Prompt: prompt, Details: details,
		Actions: []Choice{{Label: continueLabel, Value: continueAction}, {Label: "Stop", Value: stopAction}},
	}
}

func (c *Change) halt(e *Execution, reason HaltReason, q *Question) (err error) {
	e.HaltReason = reason
	e.HaltQuestionID, err = c.ask(e, *q)
	return err
}

// enforceLimits halts an unfinished execution that is past its session's budget or a daily cap, and asks a person.
func (c *Change) enforceLimits(e *Execution) error {
	if e.Finished() || e.HaltQuestionID != "" || !e.kind().hasAgent {
		return nil
	}
	if q := c.budgetQuestion(e); q != nil {
		return c.halt(e, haltedByBudget, q)
	}
	if !e.Claimed() {
		return nil // a daily cap keeps it from starting
	}
	if reached := c.reachedCaps(e.BotID); len(reached) > 0 {
		c.setJob(CapResetJob, e.ID, reached[0].ResetsAt)
		return c.halt(e, HaltedByDailyCap, reached[0].question())
	}
	return nil
}

// checkMayAnswerHalt keeps a member from overriding a limit that only an admin may set.
func (c *Change) checkMayAnswerHalt(e *Execution, q *Intervention, answer Response) error {
	if q.ID == e.HaltQuestionID && e.HaltReason == HaltedByDailyCap && text.Of(answer.Action) == continueAction && !c.Actor.IsAdmin {
		return fault.Forbidden("only an admin may continue past a daily cap; ask one, or wait until the cap resets")
	}
	return nil
}

// applyHaltAnswer carries out a person's answer to the question that halted an execution.
func (c *Change) applyHaltAnswer(e *Execution, reason HaltReason, answer Response) error {
	if text.Of(answer.Action) == stopAction {
		return c.finish(e, Stopped, nil)
	}
	switch cmp.Or(reason, haltedByBudget) {
	case haltedByBudget:
		c.renewBudget(c.Session(e.SessionID))
	case HaltedByDailyCap:
		c.renewReachedCaps(e.BotID)
	case haltedByDependency:
		c.applyDependencyAnswer(e, text.Of(answer.Action) == waitAction)
	case haltedByLoop:
	}
	return c.enforceLimits(e)
}
