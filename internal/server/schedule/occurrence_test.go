package schedule_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/server/schedule"
)

func TestNextOccurrences(t *testing.T) {
	const newYork = "America/New_York"
	for name, tt := range map[string]struct {
		in schedule.Input
		// occurrences is where to start and then what follows, in UTC.
		occurrences string
	}{
		"a repeated time runs once, the first time": {within(newYork, cron("30 1 * * *")), "2026-11-01T00:00 2026-11-01T05:30 2026-11-02T06:30"},
		"nor does it run when asked in between":     {within(newYork, daily("1:30")), "2026-11-01T06:10 2026-11-02T06:30"},
		"a skipped time runs after the gap":         {within(newYork, daily("2:30")), "2026-03-08T00:00 2026-03-08T07:00 2026-03-09T06:30"},
		"several skipped times give one run":        {within(newYork, cron("0,30 2,3 * * *")), "2026-03-08T00:00 2026-03-08T07:00 2026-03-08T07:30 2026-03-09T06:00"},
		"a wildcard hour runs through a repeat":     {within(newYork, cron("30 * * * *")), "2026-11-01T05:00 2026-11-01T05:30 2026-11-01T06:30 2026-11-01T07:30"},
		"a wildcard hour adds no run for a gap":     {within(newYork, cron("30 * * * *")), "2026-03-08T06:00 2026-03-08T06:30 2026-03-08T07:30"},
		"0-23 is a wildcard hour":                   {within(newYork, cron("30 0-23 * * *")), "2026-11-01T05:00 2026-11-01T05:30 2026-11-01T06:30"},
		"*/24 is a fixed hour":                      {within("America/Havana", cron("0 */24 * * *")), "2026-03-07T12:00 2026-03-08T05:00 2026-03-09T04:00"},
		"a skipped day runs after the gap":          {within("Pacific/Apia", daily("9:00")), "2011-12-29T20:00 2011-12-30T10:00 2011-12-30T19:00"},
		"a monthly day stops at the month's end":    {monthly(31, "9:00"), "2028-01-31T09:00 2028-02-29T09:00 2028-03-31T09:00 2028-04-30T09:00"},
		"the 30th is not the 31st":                  {monthly(30, "9:00"), "2027-01-30T09:00 2027-02-28T09:00 2027-03-30T09:00 2027-04-30T09:00"},
		"cron passes over a short month":            {cron("0 9 31 * *"), "2028-01-31T09:00 2028-03-31T09:00 2028-05-31T09:00"},
		"29 February across 2100":                   {within(newYork, cron("0 0 29 2 *")), "2095-01-01T00:00 2096-02-29T05:00 2104-02-29T05:00"},
		"29 February on a Sunday across 2100":       {within(newYork, cron("0 0 29 2 */7")), "2061-01-01T00:00 2088-02-29T05:00 2128-02-29T05:00"},
		"a day or a weekday":                        {cron("0 0 13 * fri"), "2027-01-02T00:00 2027-01-08T00:00 2027-01-13T00:00 2027-01-15T00:00"},
		"a starred day and a weekday":               {cron("0 0 */2 * fri"), "2027-01-02T00:00 2027-01-15T00:00 2027-01-29T00:00"},
		"a weekday still fires beside 30 February":  {cron("0 0 30 2 mon"), "2027-01-01T00:00 2027-02-01T00:00"},
	} {
		t.Run(name, func(t *testing.T) {
			s, occurrences := mustNew(t, tt.in), strings.Fields(tt.occurrences)
			for i, want := range occurrences[1:] {
				assert.Equal(t, utc(want+":00Z"), s.Next(utc(occurrences[i]+":00Z").In(mustLoad(t, "Asia/Tokyo"))))
			}
		})
	}
}

func TestOneOffScheduleHasOneOccurrence(t *testing.T) {
	s := mustNew(t, once("2027-03-01T09:00:00.0000005Z"))
	at := utc("2027-03-01T09:00:00Z")
	assert.Equal(t, at, s.Next(at.Add(-time.Nanosecond)))
	assert.Zero(t, s.Next(at))
	assert.Equal(t, at, s.Last(at, at.Add(day)))
	_, err := s.First(at)
	assertInvalid(t, err, "schedule.at", `2027-03-01T09:00:00Z has passed; give a time to come, such as "2027-03-02T09:00:00Z"`)
}

func TestOccurrencesEndWithTheYear9999(t *testing.T) {
	for field, in := range map[string]schedule.Input{"schedule.cron": cron("0 18 * * *"), "schedule.frequency": daily("18:00")} {
		s, last := mustNew(t, within("America/New_York", in)), utc("9999-12-31T23:00:00Z")
		assert.Equal(t, last, s.Next(last.Add(-time.Hour)))
		assert.Zero(t, s.Next(last))
		assert.Zero(t, s.Next(last.AddDate(5, 0, 0)))
		assert.Equal(t, last, s.Last(s.Next(last.AddDate(-1, 0, 0)), last.AddDate(1, 0, 0)))
		_, err := s.First(last)
		assertInvalid(t, err, field, "the end of the year 9999")
	}
}

func TestLastAgreesWithRepeatedNext(t *testing.T) {
	t.Parallel()
	for _, in := range []schedule.Input{cron("*/30 1-2 * * *"), cron("7 */5 * * sun"), cron("0 0 29 2 *"), monthly(31, "2:15"), weekly(0, "2:15")} {
		s := mustNew(t, within("Australia/Lord_Howe", in))
		first := s.Next(utc("2036-09-28T00:00:00Z"))
		occurrence := first
		for range 30 {
			next := s.Next(occurrence)
			assert.Equal(t, occurrence, s.Last(first, occurrence))
			assert.Equal(t, occurrence, s.Last(first, next.Add(-time.Nanosecond)))
			occurrence = next
		}
	}
}

// One occurrence at a time, this would take four billion steps.
func TestLastCrossesMillennia(t *testing.T) {
	s := mustNew(t, within("Europe/Paris", cron("* * * * *")))
	assert.Equal(t, utc("9876-05-04T03:02:00Z"), s.Last(utc("2026-01-01T00:00:00Z"), utc("9876-05-04T03:02:01Z")))
}
