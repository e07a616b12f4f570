package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/schedule"
)

// DailyCap limits what a bot or a workspace spends in a day. Its id is that of the bot or the workspace.
// Once it is reached, nothing starts, and each running execution is halted at its next report of usage.
type DailyCap struct { //nolint:recvcheck // record.Keyed needs a value receiver
	record.Row
	MaxCostUSD *float64 `bun:"max_cost_usd"`
	MaxTokens  *int64
	// Timezone is the one in which a day begins.
	Timezone string
	// RenewedAt is when an admin last granted another cap's worth. For the rest of that day, spending counts from CostFrom and TokensFrom.
	RenewedAt  *time.Time
	CostFrom   float64
	TokensFrom int64
}

// Key differs from the cap's id, so that one change can hold both a bot and its cap.
func (d DailyCap) Key() id.ID { return "cap of " + d.ID }

// DailyCapInput sets a cap. With neither limit it removes the cap.
type DailyCapInput struct {
	// BotID is empty for the workspace's cap.
	BotID      id.ID
	MaxCostUSD *float64
	MaxTokens  *int64
	Timezone   string
	// IfRevision, unless nil, must be the cap's revision, or empty if there is to be no cap yet.
	IfRevision *string
}

// Describe says what the input sets, for the audit log.
func (in DailyCapInput) Describe() string {
	var limits []string
	if in.MaxCostUSD != nil {
		limits = append(limits, Dollars(*in.MaxCostUSD))
	}
	if in.MaxTokens != nil {
		limits = append(limits, humanize.Comma(*in.MaxTokens)+" tokens")
	}
	return cmp.Or(strings.Join(limits, " and "), "none")
}

// Revision changes with the cap's limits and zone. It is empty for no cap.
func (d *DailyCap) Revision() string {
	if d == nil {
		return ""
	}
	return record.Revision(d.MaxCostUSD, d.MaxTokens, d.Timezone)
}

// SetDailyCap replaces the cap of a bot or of the acting admin's workspace. Work that it no longer stops then resumes.
func (c *Change) SetDailyCap(in DailyCapInput) error {
	subject := c.Actor.WorkspaceID
	if in.BotID != "" {
		if _, err := c.activeBot(subject, "botId", in.BotID); err != nil {
			return err
		}
		subject = in.BotID
	}
	zone, err := schedule.LoadZone("timezone", in.Timezone)
	if in.MaxTokens != nil {
		err = fault.First(err, fault.Range("maxTokens", *in.MaxTokens, 1, maxTokens))
	}
	if err = fault.First(err, checkCostLimit("maxCostUsd", in.MaxCostUSD), record.CheckRevision(in.IfRevision, get(c, DailyCaps, subject).Revision())); err != nil {
		return err
	}
	wanted := DailyCap{
		Row: record.Row{ID: subject, WorkspaceID: c.Actor.WorkspaceID}, MaxCostUSD: in.MaxCostUSD, MaxTokens: in.MaxTokens, Timezone: zone.String(),
	}
	switch stored, hasLimit := get(c, DailyCaps, subject), in.MaxCostUSD != nil || in.MaxTokens != nil; {
	case stored == nil && hasLimit:
		c.insert(&wanted)
	case hasLimit:
		*stored = wanted
	case stored != nil:
		c.remove(stored)
	}
	c.setJob(CapRaisedJob, subject, c.Now)
	return nil
}

func checkCostLimit(field string, usd *float64) error {
	if usd != nil && !(*usd > 0 && *usd <= maxCostUSD) {
		return fault.Invalid(field, "must be more than 0 and at most %.0f; leave it out for no limit", maxCostUSD)
	}
	return nil
}

// Day returns the start and the end of the cap's day that contains a time.
func (d *DailyCap) Day(now time.Time) (start, end time.Time) {
	zone, err := schedule.LoadZone("", d.Timezone)
	if err != nil {
		zone = time.UTC // this machine's zone data lacks it
	}
	year, month, day := now.In(zone).Date()
	return schedule.StartOfDay(year, month, day, zone).UTC(), schedule.StartOfDay(year, month, day+1, zone).UTC()
}

// CapStatus is a cap with what has been spent under it today.
type CapStatus struct {
	*DailyCap
	Spent    Spend
	ResetsAt time.Time
	// CostReached and TokensReached say which of its limits stop work.
	CostReached, TokensReached bool
}

// Status compares the cap with what has been spent since the start of the day.
func (d *DailyCap) Status(spent Spend, now time.Time) CapStatus {
	start, end := d.Day(now)
	counted := spent
	if !timeOrZero(d.RenewedAt).Before(start) {
		counted = spent.minus(Spend{Tokens: d.TokensFrom, CostUSD: d.CostFrom})
	}
	return CapStatus{
		DailyCap: d, Spent: spent, ResetsAt: end,
		CostReached: d.MaxCostUSD != nil && counted.CostUSD >= *d.MaxCostUSD, TokensReached: d.MaxTokens != nil && counted.Tokens >= *d.MaxTokens,
	}
}

// IsReached reports whether the cap stops work.
func (s CapStatus) IsReached() bool { return s.CostReached || s.TokensReached }

// Describe says what a cap that has been reached has counted, as a sentence without its full stop.
func (s CapStatus) Describe() string {
	who := "The workspace"
	if s.ID != s.WorkspaceID {
		who = "This bot"
	}
	if s.CostReached {
		return fmt.Sprintf("%s has spent %s today, and its daily cap is %s", who, Dollars(s.Spent.CostUSD), Dollars(*s.MaxCostUSD))
	}
	return fmt.Sprintf("%s has used %s tokens today, and its daily cap is %s", who, humanize.Comma(s.Spent.Tokens), humanize.Comma(*s.MaxTokens))
}

func (s CapStatus) question() *Question {
	return haltQuestion(BudgetQuestion, "Allow the same amount again today", s.Describe()+". Work continues by itself tomorrow. Go on now?",
		text.JSON(fmt.Sprintf(`{"dailyCapOf":%q,"tokenUsage":%d,"costUsd":%g,"resetsAt":%q}`, s.ID, s.Spent.Tokens, s.Spent.CostUSD, s.ResetsAt.Format(time.RFC3339))))
}

// reachedCaps returns those of a bot's and its workspace's caps that stop work, the one that resets last first.
func (c *Change) reachedCaps(botID id.ID) (reached []CapStatus) {
	for _, limit := range trackAll(c, read(c, BotCaps, botID)) {
		start, _ := limit.Day(c.Now)
		stored := read(c, SpendSince, Period{SubjectID: limit.ID, Since: start.Unix()})
		spent := c.plusUncommitted(stored, func(e *Execution) bool { return e.BotID == limit.ID || e.WorkspaceID == limit.ID })
		if status := limit.Status(spent, c.Now); status.IsReached() {
			reached = append(reached, status)
		}
	}
	slices.SortStableFunc(reached, func(a, b CapStatus) int { return b.ResetsAt.Compare(a.ResetsAt) })
	return reached
}

// cappedUntil returns when a daily cap next lets a bot start work, or zero if it may now.
func (c *Change) cappedUntil(botID id.ID) time.Time {
	if reached := c.reachedCaps(botID); len(reached) > 0 {
		return reached[0].ResetsAt
	}
	return time.Time{}
}

func (c *Change) renewReachedCaps(botID id.ID) {
	for _, status := range c.reachedCaps(botID) {
		status.RenewedAt, status.TokensFrom, status.CostFrom = new(c.Now), status.Spent.Tokens, status.Spent.CostUSD
		c.setJob(CapRaisedJob, status.ID, c.Now) // for the other executions that it stopped
	}
}

// RecheckCaps lets an unfinished execution start or continue if no daily cap stops it any longer.
func (c *Change) RecheckCaps(e *Execution) error {
	if !e.Claimed() {
		return c.Dispatch(e)
	}
	if e.HaltReason != HaltedByDailyCap {
		return nil
	}
	if until := c.cappedUntil(e.BotID); !until.IsZero() {
		c.setJob(CapResetJob, e.ID, until)
		return nil
	}
	c.closeQuestion(e, get(c, Questions, e.HaltQuestionID), QuestionExpired, nil)
	return c.enforceLimits(e)
}
