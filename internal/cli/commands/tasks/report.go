package tasks

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/typed"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/server/schedule"
)

// The screen to lay a report out for when the output is not a terminal.
const (
	defaultColumns = 80
	defaultRows    = 24
)

// NewReport returns the "errand report" command.
func NewReport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Show what needs you, and how each recent prompt went",
		Long: `Shows what needs you first, with the commands that deal with it. Then come the totals, and each prompt's reply,
checks, changes, time and cost. On a terminal, a report that is longer than the screen opens in $PAGER, or else in less.`,
		Example: "  errand report\n  errand report --since 18:00\n  errand report --since 7d --json",
		Args:    cmdutil.ArgCount(0, 0),
	}
	since := cmd.Flags().String("since", "", "the `start` of the period: 12h, yesterday, 18:00, \"fri 18:00\" or 2030-01-31 (default 24h)")
	noPager := cmd.Flags().Bool("no-pager", false, "print it all at once, even on a terminal")
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, _ []string) error {
		var start *time.Time
		if cmd.Flags().Changed("since") {
			parsed, err := parseSince(*since, time.Now())
			if err != nil {
				return err
			}
			start = new(parsed.UTC())
		}
		report, err := lookup.ReadReport(cmd.Context(), api, start)
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, report, func(p *term.Printer) {
			var page strings.Builder
			columns, rows := p.Size(defaultColumns, defaultRows)
			view.Report(&term.Printer{Out: &page, Colours: p.Colours, Width: columns}, report, rows, cmdutil.HintFunc(cmd))
			isLong := strings.Count(page.String(), "\n") >= rows
			if isLong && !*noPager && p.Page(cmd.Context(), page.String()) {
				return
			}
			p.Write(page.String())
			if isLong && len(report.Attention) > 0 && term.IsTerminal(p.Out) { // The first screen has scrolled away.
				p.Linef("\n%s %s", p.Bold("For what needs you, scroll up or run:"), cmdutil.Hint(cmd, "inbox"))
			}
		})
	})
}

// parseSince reads --since, in now's zone. A day means its start, and a weekday or a time of day the latest such one.
func parseSince(value string, now time.Time) (time.Time, error) {
	plain := strings.TrimPrefix(strings.TrimSuffix(strings.TrimSpace(value), " ago"), "last ")
	start, err := readPastTime(plain, now)
	switch {
	case err != nil && strings.Contains(err.Error(), "ambiguous"):
		return start, cmdutil.UsageErrorf("--since: %w", err)
	case err != nil:
		return start, cmdutil.UsageErrorf(`--since: %q is not a length of time, a day or a time, such as 12h, yesterday, 18:00 or "2030-01-31 9:00"`, value)
	case !start.Before(now):
		return start, cmdutil.UsageErrorf("--since: %q is not in the past", value)
	}
	return start, nil
}

func readPastTime(value string, now time.Time) (time.Time, error) {
	ago, durationErr := typed.Duration(value)
	if durationErr == nil {
		return now.Add(-ago), nil
	}
	if value == "" {
		return now, durationErr
	}
	at, timeErr := typed.ParseTime(value, now)
	if timeErr != nil {
		var dayErr error
		if at, dayErr = typed.ParseTime(value+" 0:00", now); dayErr != nil {
			for _, err := range []error{durationErr, timeErr} {
				if strings.Contains(err.Error(), "ambiguous") {
					return now, err
				}
			}
			return now, dayErr
		}
	}
	if at.Instant != nil {
		return *at.Instant, nil
	}
	daily, err := schedule.New(schedule.Input{Frequency: new(schedule.Daily), Time: &at.Clock}) // only to parse the time of day
	if err != nil {
		return now, err
	}
	clock := daily.Next(now)
	on := func(day time.Time) time.Time {
		return time.Date(day.Year(), day.Month(), day.Day(), clock.Hour(), clock.Minute(), 0, 0, now.Location())
	}
	if at.Date != nil {
		return on(*at.Date), nil
	}
	day := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, time.UTC)
	for !on(day).Before(now) || at.Weekday != nil && day.Weekday() != *at.Weekday {
		day = day.AddDate(0, 0, -1)
	}
	return on(day), nil
}
