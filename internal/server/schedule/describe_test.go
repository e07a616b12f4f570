package schedule_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/server/schedule"
)

func TestDescriptionIsInPlainWords(t *testing.T) {
	for want, in := range map[string]schedule.Input{
		"Every day at 21:30 (UTC)":                      daily("9:30pm"),
		"Every Monday at 09:00 (Asia/Shanghai)":         within("Asia/Shanghai", weekly(1, "9:00")),
		"Every Sunday at 09:00 (UTC)":                   weekly(7, "9:00"),
		"On the 22nd of every month at 09:00 (UTC)":     monthly(22, "9:00"),
		"On the last day of every month at 09:00 (UTC)": monthly(31, "9:00"),
		"Once, on 1 March 2027 at 09:00 (Europe/Paris)": within("Europe/Paris", once("2027-03-01T08:00:00Z")),
		"Once, on 1 March 2027 at 08:00:30 (UTC)":       once("2027-03-01T08:00:30Z"),

		"On the 30th of every month (or the last day of a shorter one) at 09:00 (UTC)": monthly(30, "9:00"),
	} {
		assert.Equal(t, want, mustNew(t, in).Description())
	}
}

func TestAnyCronHasADescription(t *testing.T) {
	for expression, want := range map[string]string{
		"* * * * *":            "Every minute",
		"*/15 * * * *":         "Every 15 minutes",
		"@hourly":              "Every hour",
		"5 * * * *":            "Every hour at minute 5 (UTC)",
		"*/25 * * * *":         "Every hour at minutes 0, 25 and 50 (UTC)",
		"0 */2 * * *":          "Every 2 hours from 00:00 to 22:00 (UTC)",
		"0 9-17 * * *":         "Every hour from 09:00 to 17:00 (UTC)",
		"* 9 * * *":            "Every minute from 09:00 to 09:59 (UTC)",
		"*/15 9-17 * * 1-5":    "Every 15 minutes from 09:00 to 17:45, every weekday (UTC)",
		"*/30 9-11,14 * * *":   "Every 30 minutes from 09:00 to 11:30 and from 14:00 to 14:30 (UTC)",
		"0 9-12,20 * * *":      "Every hour from 09:00 to 12:00 and at 20:00 (UTC)",
		"*/10 1,5,9-12 * * *":  "Every 10 minutes during hours 1, 5 and 9 to 12 (UTC)",
		"30 1,5,9-12 * * *":    "At minute 30 of hours 1, 5 and 9 to 12 (UTC)",
		"0 9 * * mon-fri":      "Every weekday at 09:00 (UTC)",
		"0 9,17 * * sat,sun":   "Every Saturday and Sunday at 09:00 and 17:00 (UTC)",
		"0 9 * * mon-thu":      "Every Monday to Thursday at 09:00 (UTC)",
		"0 9 * jun-sep *":      "Every day in June to September at 09:00 (UTC)",
		"@yearly":              "On the 1st of January at 00:00 (UTC)",
		"0 9 31 * *":           "On the 31st of every month at 09:00 (UTC)",
		"0 9 1,15 * mon":       "On the 1st and 15th of every month and every Monday at 09:00 (UTC)",
		"0 9 1 jan mon":        "On the 1st of January and every Monday in January at 09:00 (UTC)",
		"0 9 1-31 * mon":       "Every day at 09:00 (UTC)",
		"0 9 */15 * mon,thurs": "On the 1st, 16th and 31st of every month (if it is a Monday or Thursday) at 09:00 (UTC)",
	} {
		assert.Equal(t, want, mustNew(t, cron(expression)).Description(), expression)
	}
}
