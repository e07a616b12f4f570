package runner

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/runner/internal/statefile"
	"github.com/errand/errand/internal/local/runner/outbox"
)

// usageSender is the part of the sender that counts each token exactly once. The outbox holds a run's totals, and the
// server adds up the attempts. So each attempt is sent the totals less what the earlier attempts have. Doing this on the
// sender's goroutine ensures that no report to an earlier attempt is still in flight.
type usageSender struct {
	*scope
	// earlier caches what the earlier attempts have on the server.
	earlier reportedUsage
	// hasUsage is the latest attempt that has been sent any tokens as usage.
	hasUsage *attempt
	// stepTokens has the tokens of steps that have not been sent yet, by the step's index.
	stepTokens map[int]int64
}

// tokenCounts is tokens and their cost.
type tokenCounts struct {
	Input      int64   `json:"input"`
	Output     int64   `json:"output"`
	CacheRead  int64   `json:"cacheRead"`
	CacheWrite int64   `json:"cacheWrite"`
	CostUSD    float64 `json:"costUsd"`
}

func (t tokenCounts) plus(u tokenCounts) tokenCounts {
	return tokenCounts{t.Input + u.Input, t.Output + u.Output, t.CacheRead + u.CacheRead, t.CacheWrite + u.CacheWrite, t.CostUSD + u.CostUSD}
}

// minus stops at zero.
func (t tokenCounts) minus(u tokenCounts) tokenCounts {
	return tokenCounts{
		max(0, t.Input-u.Input), max(0, t.Output-u.Output), max(0, t.CacheRead-u.CacheRead), max(0, t.CacheWrite-u.CacheWrite),
		max(0, t.CostUSD-u.CostUSD),
	}
}

// reportedUsage is what a number of attempts have on the server.
type reportedUsage struct {
	attempts int
	total    tokenCounts
	byStep   map[int]int64
}

// readReported reads the usage of the claim's first attempts. The sender has finished with them, so the result can be cached.
func (u *usageSender) readReported(ctx context.Context, attempts []client.Attempt) (reportedUsage, error) {
	if u.earlier.attempts == len(attempts) {
		return u.earlier, nil
	}
	sum := reportedUsage{attempts: len(attempts), byStep: map[int]int64{}}
	for _, at := range attempts {
		reply, err := client.GetRecord(ctx, u.runner.bot, at.ExecutionID)
		if err != nil {
			return sum, err
		}
		if reply.Execution == nil {
			continue
		}
		used := reply.Execution.Usage
		sum.total = sum.total.plus(tokenCounts{used.InputTokens, used.OutputTokens, used.CacheReadTokens, used.CacheWriteTokens, orZero(used.CostUsd)})
		for _, step := range reply.Execution.Steps {
			sum.byStep[step.OrderIndex] += step.TokenUsage
		}
	}
	u.earlier = sum
	return sum, nil
}

// unreported returns a run's totals, plus any usage that the claim has adopted, less what some attempts have.
func (u *usageSender) unreported(ctx context.Context, totals client.UsageInput, attempts []client.Attempt) (tokenCounts, error) {
	var adopted tokenCounts
	_ = statefile.Read(u.claim.adoptedUsageFile(), &adopted)
	reported, err := u.readReported(ctx, attempts)
	return adopted.plus(tokenCounts{
		orZero(totals.InputTokens), orZero(totals.OutputTokens), orZero(totals.CacheReadTokens), orZero(totals.CacheWriteTokens),
		orZero(totals.CostUsd),
	}).minus(reported.total), err
}

func (u *usageSender) sendTotals(ctx context.Context, at *attempt, totals client.UsageInput) error {
	t, err := u.unreported(ctx, totals, at.earlier)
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
	u.hasUsage = at
	return u.sendSteps(ctx, at, nil)
}

// sendSteps withholds the steps' tokens until the attempt has usage of its own. Before that, the server would use them as
// its usage, and they would count twice if the totals that include them then went to another attempt.
func (u *usageSender) sendSteps(ctx context.Context, at *attempt, steps []client.StepInput) error {
	var inputs []client.StepInput
	for _, step := range steps {
		if tokens := orZero(step.TokenUsage); tokens > 0 {
			u.stepTokens[step.OrderIndex] = tokens
		}
		step.TokenUsage = nil
		inputs = append(inputs, step)
	}
	if u.hasUsage == at {
		reported, err := u.readReported(ctx, at.earlier)
		if err != nil {
			return err
		}
		for index, tokens := range u.stepTokens {
			inputs = withTokens(inputs, index, max(0, tokens-reported.byStep[index]))
		}
	}
	if len(inputs) == 0 {
		return nil
	}
	_, err := client.ReportSteps(ctx, at.api, at.ExecutionID, inputs)
	if u.hasUsage == at && (err == nil || isRejected(err)) {
		clear(u.stepTokens)
	}
	return err
}

func withTokens(steps []client.StepInput, index int, tokens int64) []client.StepInput {
	for i := range steps {
		if steps[i].OrderIndex == index {
			steps[i].TokenUsage = &tokens
			return steps
		}
	}
	return append(steps, client.StepInput{OrderIndex: index, TokenUsage: &tokens})
}

// saveUnreported stores tokens that an expired secret cannot report. The session's next execution reports them.
func (u *usageSender) saveUnreported(ctx context.Context, at *attempt, totals client.UsageInput) error {
	counts, err := u.unreported(ctx, totals, append([]client.Attempt{at.Attempt}, at.earlier...))
	if err != nil {
		return err
	}
	return statefile.Write(u.session.UnreportedUsageFile(), counts)
}

// adoptUnreported takes over what saveUnreported stored for the session. Moving the file gives it to exactly one claim.
// Unlike the other methods, it may be called from any goroutine.
func (u *usageSender) adoptUnreported() {
	if err := os.Rename(u.session.UnreportedUsageFile(), u.claim.adoptedUsageFile()); err == nil {
		u.reports.Post(outbox.Report{Usage: &client.UsageInput{}})
	} else if !errors.Is(err, fs.ErrNotExist) {
		u.log.Error("cannot take over the usage of an earlier attempt", "reason", err)
	}
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		return *p
	}
	return value
}
