package workspace

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/typed"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// usageReport is what "usage" prints. Scripts depend on its JSON.
type usageReport struct {
	// The period includes From and excludes To.
	From     time.Time         `json:"from"`
	To       time.Time         `json:"to"`
	Timezone string            `json:"timezone"`
	GroupBy  client.UsageGroup `json:"groupBy"`
	Rows     []client.UsageRow `json:"rows"`
	Total    client.Spend      `json:"total"`
}

// NewUsage returns the "errand usage" command.
func NewUsage() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "usage",
		Short:   "Report tokens and cost by day, bot, task, person or project",
		Long:    "Reports what was spent by the executions that began in a period, those of deleted tasks too.",
		Example: "  errand usage --by task --days 7\n  errand usage --by bot --from 2026-03-01 --to 2026-03-31",
		Args:    cmdutil.ArgCount(0, 0),
	}
	cmd.Flags().String("by", "day", "what each `row` stands for: day, bot, task, person or project")
	cmdutil.CompleteEnum(cmd, "by", client.AllUsageGroup)
	cmdutil.NumberFlag(cmd, "days", 30, "how many days the period has, up to its last")
	cmd.Flags().String("from", "", "the period's first `day`, such as 2026-03-01, in place of --days")
	cmd.Flags().String("to", "", "the period's last `day` (default: today)")
	cmd.Flags().String("timezone", "", "the IANA `zone` in which days begin (default: this machine's, or else UTC)")
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, _ []string) (err error) {
		r := &usageReport{}
		if r.GroupBy, err = cmdutil.ParseEnum("by", cmdutil.FlagValue(cmd, "by"), client.AllUsageGroup); err != nil {
			return err
		}
		zone, err := cmdutil.Timezone(cmd)
		if err != nil {
			return err
		}
		if r.From, r.To, err = periodOf(cmd, time.Now().In(zone)); err != nil {
			return err
		}
		r.Timezone = zone.String()
		reply, err := client.GetUsage(cmd.Context(), api, r.From.UTC(), r.To.UTC(), r.GroupBy, r.Timezone)
		if err != nil {
			return cmdutil.AsFlagError(err, "")
		}
		r.setRows(reply.Usage)
		return cmdutil.Show(cmd, r, func(p *term.Printer) {
			r.print(p)
			noteReachedCaps(cmd, api)
		})
	})
}

// periodOf returns the bounds of the days that the flags name, in now's zone.
func periodOf(cmd *cobra.Command, now time.Time) (from, to time.Time, err error) {
	const maxDays = 36600
	days, _ := cmd.Flags().GetInt("days")
	if days < 1 || days > maxDays {
		return from, to, cmdutil.UsageErrorf("--days: must be from 1 to %d, not %d", maxDays, days)
	}
	if cmdutil.OnCommandLine(cmd, "days") && cmd.Flags().Changed("from") {
		return from, to, cmdutil.UsageErrorf("--days and --from both say where the period starts; pass one")
	}
	last, err := dateOf(cmd, "to", now, time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, time.UTC))
	if err != nil {
		return from, to, err
	}
	first, err := dateOf(cmd, "from", now, last.AddDate(0, 0, 1-days))
	if err == nil && first.After(last) {
		err = cmdutil.UsageErrorf("--from: %s is after the period's last day, %s", first.Format(time.DateOnly), last.Format(time.DateOnly))
	}
	return dayStart(first, now.Location()), dayStart(last.AddDate(0, 0, 1), now.Location()), err
}

func dateOf(cmd *cobra.Command, flag string, now, otherwise time.Time) (time.Time, error) {
	if !cmd.Flags().Changed(flag) {
		return otherwise, nil
	}
	date, err := typed.Date(cmdutil.FlagValue(cmd, flag), now)
	if err != nil {
		return date, cmdutil.UsageErrorf("--%s: %w", flag, err)
	}
	return date, nil
}

func dayStart(date time.Time, zone *time.Location) time.Time {
	start := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, zone)
	if start.Day() != date.Day() { // a clock change skipped midnight
		_, start = start.ZoneBounds()
	}
	return start
}

// setRows stores the rows and computes their total. Days stay in order. Other rows are sorted by tokens, most
// first.
func (r *usageReport) setRows(rows []client.UsageRow) {
	if r.Rows = append([]client.UsageRow{}, rows...); r.GroupBy != client.UsageGroupDay {
		slices.SortStableFunc(r.Rows, func(a, b client.UsageRow) int { return cmp.Compare(b.TokenUsage, a.TokenUsage) })
	}
	const nano = 1e9 // Sum whole billionths of a dollar, to avoid floating-point rounding errors.
	total, cost := &r.Total, 0.0
	for _, row := range rows {
		total.Executions += row.Executions
		total.UnpricedExecutions += row.UnpricedExecutions
		total.TokenUsage += row.TokenUsage
		total.Usage.InputTokens += row.Usage.InputTokens
		total.Usage.OutputTokens += row.Usage.OutputTokens
		total.Usage.CacheReadTokens += row.Usage.CacheReadTokens
		total.Usage.CacheWriteTokens += row.Usage.CacheWriteTokens
		if row.Usage.CostUsd != nil {
			cost += math.Round(*row.Usage.CostUsd * nano)
			total.Usage.CostUsd = new(cost / nano)
		}
	}
}

func (r *usageReport) print(p *term.Printer) {
	period := r.From.Format(time.DateOnly) + " to " + r.To.Add(-time.Second).Format(time.DateOnly) + " (" + r.Timezone + ")"
	if len(r.Rows) == 0 {
		p.Linef("No execution began from %s.", period)
		return
	}
	p.Linef("%s\n", p.Bold("Usage from "+period))
	rows := [][]string{{string(r.GroupBy), "EXECUTIONS", "TOKENS", "CACHE READS", "COST"}}
	for _, row := range r.Rows {
		cells := spendCells(term.Shorten(row.Label, 40), &row.Spend)
		if r.GroupBy == client.UsageGroupTask { // Add the id, since titles are not unique.
			cells = append(cells, row.Key)
		}
		rows = append(rows, cells)
	}
	rows = append(rows, spendCells("Total", &r.Total))
	for column := 1; column <= 4; column++ {
		alignRight(rows, column)
	}
	p.Table(rows)
	if unpriced := r.Total.UnpricedExecutions; unpriced > 0 {
		p.Linef("\nThe cost leaves out %d of %s, for which the agent reported none.", unpriced, term.Plural(r.Total.Executions, "execution"))
	}
}

func spendCells(label string, s *client.Spend) []string {
	return []string{label, humanize.Comma(int64(s.Executions)), humanize.Comma(s.TokenUsage), humanize.Comma(s.Usage.CacheReadTokens), dollars(s.Usage.CostUsd)}
}

// dollars formats a cost, which is nil if no agent reported one.
func dollars(cost *float64) string {
	if cost == nil {
		return "not reported"
	}
	return term.FormatDollars(*cost)
}

func alignRight(rows [][]string, column int) {
	width := 0
	for _, row := range rows {
		width = max(width, len(row[column]))
	}
	for _, row := range rows {
		row[column] = strings.Repeat(" ", width-len(row[column])) + row[column]
	}
}
