package engine

import (
	"cmp"
	"math/big"
	"strconv"

	"github.com/errand/errand/internal/base/fault"
)

// These bound one figure, so that no sum of them overflows.
const (
	maxTokens  = 1 << 44
	maxCostUSD = 1e9
)

// Usage is tokens and their cost.
type Usage struct {
	InputTokens      int64
	OutputTokens     int64
	CacheReadTokens  int64
	CacheWriteTokens int64
	CostUSD          *float64 `bun:"cost_usd"`
}

// TokenUsage is the reported input, output and cache writes, or else the sum over the steps.
func (e *Execution) TokenUsage() int64 {
	return cmp.Or(e.InputTokens+e.OutputTokens+e.CacheWriteTokens, e.StepTokens)
}

// ReportUsage records an execution's totals so far. No figure ever
// falls, so a report that is repeated or arrives late changes nothing.
func (c *Change) ReportUsage(e *Execution, totals Usage) error {
	if err := fault.First(c.requireUnfinishedOrSecret(e), totals.check()); err != nil {
		return err
	}
	before := e.Usage
	if e.Usage = before.raisedTo(totals); e.Usage == before {
		return c.enforceLimits(e) // Others may have reached a daily cap.
	}
	e.SilentSince = nil
	c.emit(e, TokenUsageUpdated, Facts{TokenUsage: e.TokenUsage()})
	if subtask := get(c, Subtasks, e.SubtaskID); subtask != nil {
		subtask.addIncrease(before, e.Usage)
	}
	return c.enforceLimits(e)
}

// addIncrease adds the difference between two totals.
func (u *Usage) addIncrease(from, to Usage) {
	u.InputTokens += to.InputTokens - from.InputTokens
	u.OutputTokens += to.OutputTokens - from.OutputTokens
	u.CacheReadTokens += to.CacheReadTokens - from.CacheReadTokens
	u.CacheWriteTokens += to.CacheWriteTokens - from.CacheWriteTokens
	if to.CostUSD != nil {
		sum := decimal(u.CostUSD)
		cost, _ := sum.Add(sum, decimal(to.CostUSD)).Sub(sum, decimal(from.CostUSD)).Float64()
		u.CostUSD = &cost
	}
}

// decimal returns a cost as it was written, so that 0.3 - 0.1 is 0.2. It is 0 for nil.
func decimal(cost *float64) *big.Rat {
	exact := new(big.Rat)
	if cost != nil {
		exact.SetString(strconv.FormatFloat(*cost, 'g', -1, 64))
	}
	return exact
}

func (u Usage) raisedTo(totals Usage) Usage {
	u.InputTokens = max(u.InputTokens, totals.InputTokens)
	u.OutputTokens = max(u.OutputTokens, totals.OutputTokens)
	u.CacheReadTokens = max(u.CacheReadTokens, totals.CacheReadTokens)
	u.CacheWriteTokens = max(u.CacheWriteTokens, totals.CacheWriteTokens)
	if totals.CostUSD != nil && (u.CostUSD == nil || *totals.CostUSD > *u.CostUSD) {
		u.CostUSD = totals.CostUSD
	}
	return u
}

func (u Usage) check() error {
	if u.CostUSD != nil && !(*u.CostUSD >= 0 && *u.CostUSD <= maxCostUSD) {
		return fault.Invalid("usage.costUsd", "must be from 0 to %.0f", maxCostUSD)
	}
	return fault.First(
		checkTokens("usage.inputTokens", &u.InputTokens),
		checkTokens("usage.outputTokens", &u.OutputTokens),
		checkTokens("usage.cacheReadTokens", &u.CacheReadTokens),
		checkTokens("usage.cacheWriteTokens", &u.CacheWriteTokens))
}

func checkTokens(field string, n *int64) error {
	if n == nil {
		return nil
	}
	return fault.Range(field, *n, 0, maxTokens)
}
