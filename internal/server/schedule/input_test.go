package schedule_test

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/schedule"
)

func TestTimeIsTakenAsPeopleTypeIt(t *testing.T) {
	for typed, want := range map[string]string{
		"9:00": "09:00", "09:00:00": "09:00", "09:00:00.000": "09:00", " 23:59\t": "23:59", "0:05": "00:05",
		"9am": "09:00", "9:30 pm": "21:30", "9:30\u202fPM": "21:30", "9 p.m.": "21:00", "12am": "00:00", "12:15pm": "12:15",
	} {
		assert.Equal(t, want, *mustNew(t, daily(typed)).Time, typed)
	}
}

func TestCronIsTakenAsPeopleTypeIt(t *testing.T) {
	for _, tt := range []struct{ typed, spelling, means string }{
		{" 0\t9  * *  MON-Fri\n", "0 9 * * mon-fri", "0 9 * * 1,2,3,4,5"},
		{"0 9 * January,sept monday", "0 9 * jan,sep mon", "0 9 * 1,9 1"},
		{"0 9, 17 * * tues - thurs", "0 9,17 * * tue-thu", "0 9,17 * * 2,3,4"},
		{"00 09 ? * 7", "00 09 * * 7", "0 9 * * 0"},
		{"0 9 15 * ?", "0 9 15 * *", "0 9 15 * *"},
		{"0 9 * * 5-7", "0 9 * * 5-7", "0 9 * * 0,5,6"},
		{"0 9 * * fri-sun", "0 9 * * fri-sun", "0 9 * * 0,5,6"},
		{"0 9 * * 7-2", "0 9 * * 7-2", "0 9 * * 0,1,2"},
		{"0 9 * * 0-7", "0 9 * * 0-7", "0 9 * * *"},
		{"0 9 * * 7-7", "0 9 * * 7-7", "0 9 * * 0"},
		{"0 9 * * sun-sun", "0 9 * * sun-sun", "0 9 * * 0"},
		{"0 9 * * 1-7/2", "0 9 * * 1-7/2", "0 9 * * 0,1,3,5"},
		{"5/20 9-17/4 * * *", "5/20 9-17/4 * * *", "5,25,45 9,13,17 * * *"},
		{"*/60 * * * *", "*/60 * * * *", "0 * * * *"},
		{"@hourly", "@hourly", "0 * * * *"},
		{" @Daily ", "@daily", "0 0 * * *"},
		{"@midnight", "@midnight", "0 0 * * *"},
		{"@weekly", "@weekly", "0 0 * * 0"},
		{"@monthly", "@monthly", "0 0 1 * *"},
		{"@yearly", "@yearly", "0 0 1 1 *"},
		{"@annually", "@annually", "0 0 1 1 *"},
	} {
		s, plain := mustNew(t, cron(tt.typed)), mustNew(t, cron(tt.means))
		assert.Equal(t, tt.spelling, *s.Cron)
		occurrence := utc("2027-01-01T00:00:00Z")
		for range 12 {
			assert.Equal(t, plain.Next(occurrence), s.Next(occurrence), tt.typed)
			occurrence = plain.Next(occurrence)
		}
	}
}

func TestFieldsThatDoNotApplyAreDropped(t *testing.T) {
	form := func(frequency schedule.Frequency, at string, weekday, date int, expression string) schedule.Input {
		return schedule.Input{Frequency: &frequency, Time: &at, DayOfWeek: &weekday, DayOfMonth: &date, Cron: &expression}
	}
	assert.Equal(t, mustNew(t, cron("@daily")), mustNew(t, form("NEVER", "soon", 99, 99, "@daily")))
	assert.Equal(t, mustNew(t, daily("9:00")), mustNew(t, form(schedule.Daily, "9:00", 99, 99, "")))
	assert.Equal(t, mustNew(t, weekly(1, "9:00")), mustNew(t, form(schedule.Weekly, "9:00", 1, 99, " \t")))
	assert.Equal(t, mustNew(t, monthly(1, "9:00")), mustNew(t, form(schedule.Monthly, "9:00", 99, 1, "")))
}

func TestBadTimeIsRefused(t *testing.T) {
	for _, typed := range []string{"9", "24:00", "9:60", "9:5", "0900", "13pm", "0am", "-1:00", "9:00Z", "9:00\x00", strings.Repeat("9", 1000)} {
		_, err := schedule.New(daily(typed))
		assertInvalid(t, err, "schedule.time", `is not a time of day; write it as "09:00"`)
	}
}

func TestBadCronIsRefused(t *testing.T) {
	for typed, says := range map[string]string{
		"0 0 9 * * *":                "needs 5 fields, not 6: leave out seconds",
		"0 9 * *":                    "needs 5 fields, not 4",
		"@reboot":                    `"@reboot" is not supported; write @hourly`,
		"@every 5m":                  `write a step, such as "*/15 * * * *"`,
		"TZ=UTC":                     "cannot name a time zone",
		"CRON_TZ=UTC 0 9 * * *":      "cannot name a time zone",
		"*/0 * * * *":                `the step in "*/0" must be from 1 to 60`,
		"*/90 * * * *":               `the step in "*/90" must be from 1 to 60`,
		"*/ * * * *":                 "the step",
		"*/2/2 * * * *":              "the step",
		"0 22-2 * * *":               `"22-2" runs backwards; put the lower end first, or split it, as in "22-23,0-2"`,
		"0 9 * * fri-mon":            `as in "5-6,0-1"`,
		"60 * * * *":                 `in the minute field, "60" is not a number from 0 to 59; write it as "30"`,
		"+5 * * * *":                 "is not a number",
		"1,,2 * * * *":               "is not a number",
		"5- * * * *":                 "lacks an end",
		"0 24 * * *":                 "in the hour field",
		"0 9 0 * *":                  "in the day of the month field",
		"0 9 L * *":                  "in the day of the month field",
		"0 9 * 13 *":                 "in the month field",
		"0 9 * ju *":                 "is neither a name nor a number",
		"0 9 * * 8":                  "in the day of the week field",
		"0 9 * * monkey":             "in the day of the week field",
		"0 9 * * 1#2":                "in the day of the week field",
		"0 9 30 2 *":                 "would never run, because none of its months has a day 30",
		"0 9 31 apr,jun */2":         "would never run",
		strings.Repeat("1,", 10_000): "is longer than 1000 bytes",
	} {
		_, err := schedule.New(cron(typed))
		assertInvalid(t, err, "schedule.cron", says)
	}
}

func TestIncompleteOrMixedScheduleIsRefused(t *testing.T) {
	at, nine, often := new(utc("2030-01-01T00:00:00Z")), new("9:00"), new("@hourly")
	for _, tt := range []struct {
		in          schedule.Input
		field, says string
	}{
		{schedule.Input{}, "schedule", "needs a frequency with a time, a cron or an at"},
		{cron(" "), "schedule", "needs a frequency"},
		{schedule.Input{Time: nine}, "schedule.frequency", "is needed with a time"},
		{schedule.Input{Frequency: new(schedule.Frequency("HOURLY")), Time: nine}, "schedule.frequency", "give DAILY"},
		{schedule.Input{Frequency: new(schedule.Daily)}, "schedule.time", "is needed"},
		{daily("9:00:30"), "schedule.time", `has seconds, but schedules run on the minute; write "09:00"`},
		{schedule.Input{Frequency: new(schedule.Weekly), Time: nine}, "schedule.dayOfWeek", "is needed"},
		{weekly(8, "9:00"), "schedule.dayOfWeek", "1 for Monday"},
		{weekly(-1, "9:00"), "schedule.dayOfWeek", "1 for Monday"},
		{schedule.Input{Frequency: new(schedule.Monthly), Time: nine}, "schedule.dayOfMonth", "is needed"},
		{monthly(0, "9:00"), "schedule.dayOfMonth", "1 to 31"},
		{monthly(32, "9:00"), "schedule.dayOfMonth", "1 to 31"},
		{schedule.Input{At: at, Frequency: new(schedule.Daily), Time: nine}, "schedule.at", "give only one"},
		{schedule.Input{At: at, Cron: often}, "schedule.at", "give only one"},
		{schedule.Input{At: at, Time: nine}, "schedule.time", "put the time in at"},
		{schedule.Input{At: &time.Time{}}, "schedule.at", "out of range"},
		{once("9999-12-31T23:00:00-05:00"), "schedule.at", "out of range"},
		{within("Asia/Shangai", daily("9:00")), "schedule.timezone", `"Asia/Shangai" is not an IANA time zone; did you mean "Asia/Shanghai"?`},
		{schedule.Input{Cron: often, Overlap: "RUN"}, "schedule.overlap", "SKIP or QUEUE"},
		{schedule.Input{Cron: often, Missed: "ALL"}, "schedule.missed", "RUN_ONCE or SKIP"},
	} {
		_, err := schedule.New(tt.in)
		assertInvalid(t, err, tt.field, tt.says)
	}
}

// FuzzNew checks that any input is either refused in a short message, or gives
// a schedule that fires, has a description and is its own standard spelling.
func FuzzNew(f *testing.F) {
	f.Add("*/15 9-17 ? Jan,july MON-7", "", "", "europe/paris", 0)
	f.Add("0 0 29 2 */7", "", "", "Australia/Lord_Howe", 0)
	f.Add("TZ=UTC", "", "", "../UTC", 0)
	f.Add("", "MONTHLY", "9:30 pm", " utc ", 31)
	f.Add("", "WEEKLY", "09:00:00", "America/New York", 7)
	f.Fuzz(func(t *testing.T, expression, frequency, at, zone string, day int) {
		s, err := schedule.New(schedule.Input{Cron: &expression, Frequency: new(schedule.Frequency(frequency)), Time: &at, Timezone: zone, DayOfWeek: &day, DayOfMonth: &day})
		if err != nil {
			var refusal *fault.Error
			require.ErrorAs(t, err, &refusal)
			require.True(t, strings.HasPrefix(refusal.Field, "schedule") && utf8.ValidString(refusal.Message) && len(refusal.Message) < 1000, err)
			return
		}
		require.Equal(t, s, mustNew(t, schedule.Input(*s)))
		now := utc("2026-10-31T12:34:56Z")
		first := s.Next(now)
		second := s.Next(first)
		require.True(t, first.After(now) && second.After(first), "%s, then %s", first, second)
		require.Equal(t, second, s.Last(first, second))
		require.Regexp(t, `^(Every|On|At) [ -~]+$`, s.Description())
	})
}
