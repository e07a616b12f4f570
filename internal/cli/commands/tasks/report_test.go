package tasks

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSinceIsALengthOfTimeADayOrTheLatestSuchTime(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Paris")
	require.NoError(t, err)
	now := time.Date(2030, time.April, 1, 7, 30, 0, 0, zone) // a Monday, the day after the clocks changed
	for value, want := range map[string]string{
		"12h": "03-31 19:30 CEST", "2 hours ago": "04-01 05:30 CEST", "yesterday": "03-31 00:00 CET", "Today": "04-01 00:00 CEST",
		"18:00": "03-31 18:00 CEST", "7am": "04-01 07:00 CEST", "midnight": "04-01 00:00 CEST", "yesterday 9pm": "03-31 21:00 CEST",
		"friday": "03-29 00:00 CET", "last fri 18:00": "03-29 18:00 CET", "mon 9:00": "03-25 09:00 CET",
		"2030-03-01": "03-01 00:00 CET", "2030-03-01T09:00:00Z": "03-01 10:00 CET",
	} {
		got, err := parseSince(value, now)
		assert.NoError(t, err, value)
		assert.Equal(t, want, got.In(zone).Format("01-02 15:04 MST"), value)
	}
	for value, cause := range map[string]string{
		"12": "has no unit", "01/02/2030": "ambiguous", "tomorrow": "not in the past", "-1h": "not in the past", "soon": "such as 12h", "25:00": "such as 12h", "": "such as 12h",
	} {
		_, err := parseSince(value, now)
		assert.ErrorContains(t, err, cause, value)
	}
}
