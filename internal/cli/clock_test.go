package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
)

// parsed returns a command with its flags and variables read.
func parsed(t *testing.T, args ...string) *cobra.Command {
	t.Helper()
	cmd, flags, err := newRoot().Find(args)
	require.NoError(t, err)
	require.NoError(t, cmd.ParseFlags(flags))
	require.NoError(t, readVariables(cmd))
	cmd.SetErr(&strings.Builder{})
	return cmd
}

func TestMomentSaysAsMuchOfTheDateAsIsNeeded(t *testing.T) {
	now := time.Date(2030, 12, 28, 23, 0, 0, 0, time.FixedZone("CET", 3600))
	for ahead, want := range map[time.Duration]string{
		0:                          "23:00 CET (now)",
		5 * time.Second:            "23:00:05 CET (in 5 s)",
		4 * time.Minute:            "23:04 CET (in 4 min)",
		time.Hour - time.Second:    "23:59:59 CET (in 1 h)",
		-125 * time.Minute:         "20:55 CET (2 h 5 min ago)",
		10*time.Hour + time.Second: "Sun 29 Dec 09:00 CET (in 10 h)",
		120 * time.Hour:            "Thu 2 Jan 2031 23:00 CET (in 5 days)",
	} {
		assert.Equal(t, want, moment(now.Add(ahead).UTC(), now))
	}
}

func TestTheDefaultZoneIsTheMachinesOrElseUTC(t *testing.T) {
	link := filepath.Join(t.TempDir(), "localtime")
	require.NoError(t, os.Symlink("../zoneinfo/posix/Asia/Tokyo", link))
	for tz, want := range map[string]string{":Europe/Paris": "Europe/Paris", link: "Asia/Tokyo", "CET-1CEST,M3.5.0,M10.5.0/3": "UTC", "": "UTC"} {
		t.Setenv("TZ", tz)
		cmd := parsed(t, "usage")
		zone, err := zoneOf(cmd)
		require.NoError(t, err)
		assert.Equal(t, want, zone.String())
		assert.Contains(t, cmd.ErrOrStderr().(*strings.Builder).String(), want)
	}
}

func TestScheduleFlagsThatCannotBeMeantAreRefused(t *testing.T) {
	for flags, want := range map[string]string{
		"--daily=9:00|--cron=@daily":      "two schedules",
		"--overlap=queue":                 "--overlap needs a schedule",
		"--daily=":                        "--daily is empty",
		"--weekly=mon-fri 9:00":           "use --cron",
		"--weekly=mon":                    "not one day and a time",
		"--monthly=9:00":                  "not a day of the month and a time",
		"--at=2030-02-30 9:00":            "--at: ",
		"--at=2030-01-31":                 "--at: ",
		"--daily=9:00|--missed=later":     "run-once, skip",
		"--daily=9:00|--timezone=Shangai": `--timezone: "Shangai" is not an IANA time zone; did you mean "Asia/Shanghai"?`,
	} {
		_, err := scheduleOf(parsed(t, append([]string{"task", "create"}, strings.Split(flags, "|")...)...), nil, nil)
		require.ErrorAs(t, err, new(usageError), flags)
		assert.ErrorContains(t, err, want)
	}
}

func TestAZoneInTheEnvironmentNeedsNoSchedule(t *testing.T) {
	t.Setenv("ERRAND_TIMEZONE", "Europe/Paris")
	in, err := scheduleOf(parsed(t, "task", "create"), nil, nil)
	require.NoError(t, err)
	assert.Nil(t, in)
}

func TestBudgetTakesWholeTokensAsPeopleWriteThem(t *testing.T) {
	for typed, want := range map[string]*int64{"200k": new(int64(200_000)), "1.1M": new(int64(1_100_000)), "050,000": new(int64(50_000)), "None": nil, "": nil} {
		tokens, err := parseBudget(typed)
		require.NoError(t, err)
		assert.Equal(t, want, tokens, typed)
	}
	for _, typed := range []string{"1,5m", "1.5", "0", "-1", "1e9", "k", "$5", "99999999999999999999"} {
		_, err := parseBudget(typed)
		assert.ErrorContains(t, err, "--token-budget", typed)
	}
}

func TestUsagePeriodIsWholeDaysOfItsZone(t *testing.T) {
	zone, err := time.LoadLocation("America/Santiago")
	require.NoError(t, err)
	period := func(flags ...string) string {
		from, to, err := periodOf(parsed(t, append([]string{"usage"}, flags...)...), time.Date(2024, 7, 30, 23, 30, 0, 0, zone))
		if err != nil {
			return err.Error()
		}
		return from.Format(time.DateTime) + " " + to.Format(time.DateTime)
	}
	assert.Equal(t, "2024-07-01 00:00:00 2024-07-31 00:00:00", period())
	assert.Equal(t, "2024-09-08 01:00:00 2024-09-09 00:00:00", period("--to=2024-09-08", "--days=1"), "that day has no midnight")
	assert.Contains(t, period("--from=2024-08-01"), "is after the period's last day")
	assert.Contains(t, period("--from=2024-07-01", "--days=3"), "pass one")
}

func TestUsageTotalKeepsAnUnknownCostApartFromNone(t *testing.T) {
	total := func(costs ...*float64) *float64 {
		rows, r := make([]client.UsageRow, len(costs)), &usageReport{}
		for i, cost := range costs {
			rows[i].Usage.CostUsd = cost
		}
		r.fill(rows)
		return r.Total.Usage.CostUsd
	}
	assert.Nil(t, total(nil, nil))
	assert.Equal(t, new(0.3), total(new(0.1), nil, new(0.2)))
	assert.Equal(t, []string{"-", "$0.00", "<$0.01", "$1,234.50"}, []string{dollars(nil), dollars(new(0.0)), dollars(new(0.001)), dollars(new(1234.5))})
}
