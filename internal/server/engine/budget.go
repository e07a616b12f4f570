package engine

import (
	"cmp"
	"fmt"
	"math/big"

	"github.com/dustin/go-humanize"

	"github.com/errand/errand/internal/base/text"
)

// Spend is what counts against budgets and caps. An agent that reports no cost adds none.
type Spend struct {
	Tokens  int64
	CostUSD float64 `bun:"cost_usd"`
}

func (e *Execution) spend() Spend {
	spend := Spend{Tokens: e.TokenUsage()}
	if e.CostUSD != nil {
		spend.CostUSD = *e.CostUSD
	}
	return spend
}

func (s Spend) minus(other Spend) Spend {
	cost, _ := new(big.Rat).Sub(decimal(&s.CostUSD), decimal(&other.CostUSD)).Float64()
	return Spend{Tokens: s.Tokens - other.Tokens, CostUSD: cost}
}

// plusUncommitted adds what this change has added to the executions that meet a condition.
func (c *Change) plusUncommitted(stored Spend, counts func(*Execution) bool) Spend {
	versions(c, func(before, e *Execution) {
		if counts(e) {
			stored = stored.minus(before.spend().minus(e.spend()))
		}
	})
	return stored
}

// SharedSpend is what a session has spent together with all the tasks that work for it.
type SharedSpend struct {
	Spend
	// BudgetFrom and CostFrom are the highest among their sessions, so a budget that is granted to one is granted to all.
	BudgetFrom int64
	CostFrom   float64
}

// sessionSpend returns what counts against a session's budgets, and what it was when a person last granted it one.
func (c *Change) sessionSpend(s *Session) (total, granted Spend) {
	var shared SharedSpend
	if c.task.BudgetSessionID != "" || s.ChildCount > 0 || s.SecondOpinion != nil {
		shared = read(c, SharedSpends, cmp.Or(c.task.BudgetSessionID, s.ID))
	} else {
		shared.Spend = read(c, SessionSpend, s.ID)
	}
	return c.plusUncommitted(shared.Spend, func(e *Execution) bool { return e.SessionID == s.ID }),
		Spend{Tokens: max(s.BudgetFrom, shared.BudgetFrom), CostUSD: max(s.CostFrom, shared.CostFrom)}
}

// Dollars formats an amount of money, with more than two decimals only below a cent.
func Dollars(usd float64) string {
	if usd > 0 && usd < 0.01 {
		return "$" + humanize.FtoaWithDigits(usd, 6)
	}
	return "$" + humanize.FormatFloat("#,###.##", usd)
}

// budgetQuestion returns what to ask if an execution's session has spent more than a budget since a person last granted it one, or nil.
func (c *Change) budgetQuestion(e *Execution) *Question {
	if e.TokenBudget == 0 && e.MaxCostUSD == 0 {
		return nil
	}
	c.need(Sessions.Key(e.SessionID), SessionSpend.Key(e.SessionID))
	s := c.Session(e.SessionID)
	total, granted := c.sessionSpend(s)
	who := "This session"
	if c.task.BudgetSessionID != "" || s.ChildCount > 0 {
		who = "This session, with the tasks that share its budget,"
	}
	switch since := total.minus(granted); {
	case e.TokenBudget != 0 && since.Tokens > e.TokenBudget:
		budget := humanize.Comma(e.TokenBudget)
		return haltQuestion(BudgetQuestion, "Continue for another "+budget+" tokens",
			fmt.Sprintf("%s has used %s tokens, which is past its budget of %s. Go on?", who, humanize.Comma(total.Tokens), budget),
			text.JSON(fmt.Sprintf(`{"tokenUsage":%d,"tokenBudget":%d}`, total.Tokens, e.TokenBudget)))
	case e.MaxCostUSD != 0 && since.CostUSD > e.MaxCostUSD:
		return haltQuestion(BudgetQuestion, "Continue for another "+Dollars(e.MaxCostUSD),
			fmt.Sprintf("%s has cost %s, which is past its limit of %s. Go on?", who, Dollars(total.CostUSD), Dollars(e.MaxCostUSD)),
			text.JSON(fmt.Sprintf(`{"costUsd":%g,"maxCostUsd":%g}`, total.CostUSD, e.MaxCostUSD)))
	}
	return nil
}

// renewBudget gives a session another budget's worth, counted from what it has spent by now.
func (c *Change) renewBudget(s *Session) {
	spent, _ := c.sessionSpend(s)
	s.BudgetFrom, s.CostFrom = spent.Tokens, spent.CostUSD
}

// renewBudgetIfHeld grants a fresh budget when a person resumes a queue that was held for exceeding it.
func (c *Change) renewBudgetIfHeld(s *Session) {
	if s.HoldReason == HeldByBudget {
		c.renewBudget(s)
	}
}

// noteUnknownCost tells people when a limit on cost could not count an execution, instead of letting it pass for free.
func (c *Change) noteUnknownCost(e *Execution) {
	if e.MaxCostUSD != 0 && e.CostUSD == nil && e.kind().hasAgent {
		note := "This agent reported no cost, so the limit of " + Dollars(e.MaxCostUSD) + " could not count this prompt. A token budget would."
		c.addMessage(e, TextMessage, note, "").AuthorID = "" // or it would pass for the agent's reply
	}
}
