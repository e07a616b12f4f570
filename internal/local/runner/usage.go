package runner

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/client"
)

// The outbox holds a run's totals, and the server sums the attempts. So each attempt is sent what the earlier ones
// lack. Only the sender does this sum, and so none of its own reports is on its way to an earlier attempt meanwhile.

// tally is tokens and their cost.
type tally struct {
	Input      int64   `json:"input"`
	Output     int64   `json:"output"`
	CacheRead  int64   `json:"cacheRead"`
	CacheWrite int64   `json:"cacheWrite"`
	CostUSD    float64 `json:"costUsd"`
}

func (t tally) plus(u tally) tally {
	return tally{t.Input + u.Input, t.Output + u.Output, t.CacheRead + u.CacheRead, t.CacheWrite + u.CacheWrite, t.CostUSD + u.CostUSD}
}

func (t tally) less(u tally) tally {
	return tally{
		max(0, t.Input-u.Input), max(0, t.Output-u.Output), max(0, t.CacheRead-u.CacheRead), max(0, t.CacheWrite-u.CacheWrite),
		max(0, t.CostUSD-u.CostUSD),
	}
}

// counted is what some attempts have on the server.
type counted struct {
	attempts int
	usage    tally
	byStep   map[int]int64
}

// count reads what the claim's first attempts have. The sender has done with them, so the figures hold.
func (e *execution) count(ctx context.Context, attempts []client.Attempt) (counted, error) {
	if e.counted.attempts == len(attempts) {
		return e.counted, nil
	}
	sum := counted{attempts: len(attempts), byStep: map[int]int64{}}
	for _, at := range attempts {
		reply, err := client.GetRecord(ctx, e.bot, at.ExecutionID)
		if err != nil {
			return sum, err
		}
		if reply.Execution == nil {
			continue
		}
		u := reply.Execution.Usage
		sum.usage = sum.usage.plus(tally{u.InputTokens, u.OutputTokens, u.CacheReadTokens, u.CacheWriteTokens, orZero(u.CostUsd)})
		for _, step := range reply.Execution.Steps {
			sum.byStep[step.OrderIndex] += step.TokenUsage
		}
	}
	e.counted = sum
	return sum, nil
}

// uncounted returns the part of a run's totals, and of what the claim has taken over, that some attempts lack.
func (e *execution) uncounted(ctx context.Context, totals client.UsageInput, attempts []client.Attempt) (tally, error) {
	var owed tally
	if data, err := os.ReadFile(e.owedFile()); err == nil {
		_ = json.Unmarshal(data, &owed)
	}
	known, err := e.count(ctx, attempts)
	return owed.plus(tally{
		orZero(totals.InputTokens), orZero(totals.OutputTokens), orZero(totals.CacheReadTokens), orZero(totals.CacheWriteTokens),
		orZero(totals.CostUsd),
	}).less(known.usage), err
}

func (e *execution) sendUsage(ctx context.Context, at *attempt, totals client.UsageInput) error {
	t, err := e.uncounted(ctx, totals, at.earlier)
	if err != nil {
		return err
	}
	input := client.UsageInput{InputTokens: &t.Input, OutputTokens: &t.Output, CacheReadTokens: &t.CacheRead, CacheWriteTokens: &t.CacheWrite}
	if totals.CostUsd != nil || t.CostUSD > 0 {
		input.CostUsd = &t.CostUSD
	}
	if _, err = client.ReportUsage(ctx, at.api, at.ExecutionID, input); err != nil || t.Input+t.Output+t.CacheWrite == 0 {
		return err
	}
	e.metered = at
	return e.sendSteps(ctx, at, nil)
}

// bequeathUsage leaves to the session's next execution what a secret that has expired can no longer report.
func (e *execution) bequeathUsage(ctx context.Context, totals client.UsageInput) error {
	at := e.current.Load()
	owed, err := e.uncounted(ctx, totals, append([]client.Attempt{at.Attempt}, at.earlier...))
	if err != nil {
		return err
	}
	data, err := json.Marshal(owed)
	if err != nil {
		return err
	}
	return atomicfile.Replace(e.session.owedFile(), data, atomicfile.Private)
}

// inheritUsage takes over what the session's last execution could not report. The move makes it one claim's alone.
func (e *execution) inheritUsage() {
	if err := os.Rename(e.session.owedFile(), e.owedFile()); err == nil {
		e.post(report{Usage: &client.UsageInput{}})
	} else if !errors.Is(err, fs.ErrNotExist) {
		e.log.Error("cannot take over the usage of an earlier attempt", "reason", err)
	}
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		return *p
	}
	return value
}
