package tasks

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/testkit/clitest"
)

func TestWeeklyScheduleIsReadAsPeopleSayIt(t *testing.T) {
	for _, typed := range []string{"mon 9am", "Monday at 9am", "mondays 9am", "mon, 9am", "every Monday, at 9am"} {
		cmd := newSchedulePreview()
		require.NoError(t, cmd.Flags().Set("weekly", typed))
		var in client.ScheduleInput
		require.NoError(t, setTiming(cmd, nil, &in, "weekly"), typed)
		assert.Equal(t, client.ScheduleInput{Frequency: new(client.FrequencyWeekly), DayOfWeek: new(1), Time: new("9am")}, in, typed)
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
		_, err := scheduleFromFlags(clitest.Parse(t, newTaskCreate(), strings.Split(flags, "|")...), nil, nil)
		require.ErrorAs(t, err, new(cmdutil.UsageError), flags)
		assert.ErrorContains(t, err, want)
	}
}

func TestAZoneInTheEnvironmentNeedsNoSchedule(t *testing.T) {
	t.Setenv("ERRAND_TIMEZONE", "Europe/Paris")
	in, err := scheduleFromFlags(clitest.Parse(t, newTaskCreate()), nil, nil)
	require.NoError(t, err)
	assert.Nil(t, in)
}
