package tasks

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/typed"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/server/schedule"
)

var (
	// timingFlags say when a schedule runs, and a schedule has exactly one of them. modifierFlags adjust any schedule.
	timingFlags   = []string{"daily", "weekly", "monthly", "cron", "at"}
	modifierFlags = []string{"timezone", "overlap", "missed"}
	scheduleFlags = slices.Concat(timingFlags, modifierFlags)
)

const anyTimingFlag = "--daily, --weekly, --monthly, --cron or --at"

func addTimingFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.String("daily", "", "run every day at this `time`, such as 9:00")
	flags.String("weekly", "", "run every week at this `\"day time\"`, such as \"mon 9:00\"")
	flags.String("monthly", "", "run every month at this `\"day time\"`, such as \"1 9:00\" or \"last 18:00\"")
	flags.String("cron", "", "run by this cron `expression`, such as \"0 9 * * mon-fri\"")
	flags.String("at", "", "run once at this `time`: 23:00, \"fri 9:00\", \"in 2 hours\", \"2030-01-31 9:00\" or RFC 3339")
	flags.String("timezone", "", "the IANA `zone` of these times (default: this machine's, or else UTC)")
}

func addScheduleFlags(cmd *cobra.Command) {
	addTimingFlags(cmd)
	cmd.Flags().String("overlap", "", "the `policy` for a slot that comes while the task still runs: skip (the default) or queue")
	cmd.Flags().String("missed", "", "the `policy` for slots that pass while the server is down: run-once (the default) or skip")
	cmdutil.CompleteEnum(cmd, "overlap", client.AllOverlapPolicy)
	cmdutil.CompleteEnum(cmd, "missed", client.AllMissedRunPolicy)
}

// timingFlag returns the name of the timing flag that is set, or "".
func timingFlag(cmd *cobra.Command) string {
	return append(cmdutil.ChangedAmong(cmd, timingFlags), "")[0]
}

// scheduleFromFlags applies the schedule flags to old, which may be nil. It returns nil if old is nil and no timing
// flag is set.
func scheduleFromFlags(cmd *cobra.Command, api *client.Client, old *client.Schedule) (in *client.ScheduleInput, err error) {
	timing := cmdutil.ChangedAmong(cmd, timingFlags)
	if len(timing) > 1 {
		return nil, cmdutil.UsageErrorf("--%s and --%s are two schedules, and a task has one; --cron can name several days or hours", timing[0], timing[1])
	}
	if len(timing) == 0 && old == nil {
		// Ignore environment variables here, since they may be meant for other tasks that do have a schedule.
		if i := slices.IndexFunc(modifierFlags, func(name string) bool { return cmdutil.OnCommandLine(cmd, name) }); i >= 0 {
			return nil, cmdutil.UsageErrorf("--%s needs a schedule; add %s", modifierFlags[i], anyTimingFlag)
		}
		return nil, nil
	}
	if in = scheduleInput(old); old == nil || cmd.Flags().Changed("timezone") {
		zone, err := cmdutil.Timezone(cmd)
		if err != nil {
			return nil, err
		}
		in.Timezone = zone.String()
	}
	if cmd.Flags().Changed("overlap") {
		if in.Overlap, err = cmdutil.ParseEnum("overlap", cmdutil.FlagValue(cmd, "overlap"), client.AllOverlapPolicy); err != nil {
			return nil, err
		}
	}
	if cmd.Flags().Changed("missed") {
		if in.Missed, err = cmdutil.ParseEnum("missed", cmdutil.FlagValue(cmd, "missed"), client.AllMissedRunPolicy); err != nil {
			return nil, err
		}
	}
	if len(timing) == 0 {
		return in, nil
	}
	in = &client.ScheduleInput{Timezone: in.Timezone, Overlap: in.Overlap, Missed: in.Missed}
	return in, setTiming(cmd, api, in, timing[0])
}

// scheduleInput converts an existing schedule to the input that would recreate it.
func scheduleInput(s *client.Schedule) *client.ScheduleInput {
	if s == nil {
		return &client.ScheduleInput{}
	}
	return &client.ScheduleInput{
		Frequency: s.Frequency, Time: s.Time, DayOfWeek: s.DayOfWeek, DayOfMonth: s.DayOfMonth, Cron: s.Cron, At: s.At,
		Timezone: s.Timezone, Overlap: s.Overlap, Missed: s.Missed,
	}
}

// setTiming splits a timing flag's value into the input's fields. The server validates them.
func setTiming(cmd *cobra.Command, api *client.Client, in *client.ScheduleInput, flag string) (err error) {
	value := strings.Join(strings.Fields(cmdutil.FlagValue(cmd, flag)), " ")
	if value == "" {
		return cmdutil.UsageErrorf("--%s is empty; say when to run", flag)
	}
	if flag != "cron" && flag != "at" {
		value = typed.Clock(withoutFillerWords(value))
	}
	day, clock, _ := strings.Cut(strings.ToLower(value), " ")
	clock = typed.Clock(clock)
	switch flag {
	case "daily":
		in.Frequency, in.Time = new(client.FrequencyDaily), &value
	case "weekly":
		if in.Frequency, in.DayOfWeek, in.Time = new(client.FrequencyWeekly), weekday(day), &clock; in.DayOfWeek == nil || clock == "" {
			return cmdutil.UsageErrorf(`--weekly: %q is not one day and a time, such as "mon 9:00"; for several days, use --cron "0 9 * * mon-fri"`, value)
		}
	case "monthly":
		if in.Frequency, in.DayOfMonth, in.Time = new(client.FrequencyMonthly), dayOfMonth(day), &clock; in.DayOfMonth == nil || clock == "" {
			return cmdutil.UsageErrorf(`--monthly: %q is not a day of the month and a time, such as "1 9:00" or "last 18:00"`, value)
		}
	case "cron":
		in.Cron = &value
	default:
		in.At, err = parseAt(cmd, api, value, in.Timezone)
	}
	return err
}

// parseAt parses --at. For a wall-clock time it asks the server for the first occurrence of an equivalent daily, weekly
// or monthly schedule, so that daylight saving changes are handled as for any other schedule.
func parseAt(cmd *cobra.Command, api *client.Client, value, timezone string) (*time.Time, error) {
	zone, err := schedule.LoadZone("--timezone", timezone)
	if err != nil {
		return nil, err
	}
	at, err := typed.ParseTime(value, time.Now().In(zone))
	if err != nil {
		return nil, cmdutil.UsageErrorf("--at: %w", err)
	}
	in := client.ScheduleInput{Frequency: new(client.FrequencyDaily), Time: &at.Clock, Timezone: timezone}
	var from *time.Time
	switch {
	case at.Instant != nil:
		return at.Instant, nil
	case at.Weekday != nil:
		in.Frequency, in.DayOfWeek = new(client.FrequencyWeekly), new(int(*at.Weekday))
	case at.Date != nil:
		// Starting two days early is before that date in every time zone.
		in.Frequency, in.DayOfMonth, from = new(client.FrequencyMonthly), new(at.Date.Day()), new(at.Date.AddDate(0, 0, -2))
	}
	reply, err := client.PreviewSchedule(cmd.Context(), api, in, from, 1)
	if err != nil {
		return nil, cmdutil.AsFlagError(err, "at")
	}
	if len(reply.PreviewSchedule) == 0 {
		return nil, cmdutil.UsageErrorf("--at: %q never comes; name an earlier time", value)
	}
	return &reply.PreviewSchedule[0], nil
}
