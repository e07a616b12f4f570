package schedule

import (
	"regexp"
	"strings"

	"github.com/errand/errand/internal/base/fault"
)

// maxCron is a limit in bytes that leaves room to list every value of every field.
const maxCron = 1000

var shorthands = map[string]string{
	"@hourly":   "0 * * * *",
	"@daily":    "0 0 * * *",
	"@midnight": "0 0 * * *",
	"@weekly":   "0 0 * * 0",
	"@monthly":  "0 0 1 * *",
	"@yearly":   "0 0 1 1 *",
	"@annually": "0 0 1 1 *",
}

var (
	// No field starts or ends with a comma or a dash, so a space beside one does not separate two fields.
	spacedSeparator = regexp.MustCompile(` ?, ?| - `)
	longName        = regexp.MustCompile(`([a-z]{3})[a-z]+`)
)

// parseCron reads a cron expression by Vixie cron's rules, and also returns its
// standard spelling: lower case, single spaces, three-letter names and * for ?.
//
// The cron libraries hide the parsed fields or the stars that the rules for
// days and clock changes depend on, and their errors are not written for users.
func parseCron(typed string) (c calendar, spelling string, err error) {
	if len(typed) > maxCron {
		return c, "", fault.Invalid(fieldCron, `is longer than %d bytes; use ranges and steps, such as "*/15 9-17 * * mon-fri"`, maxCron)
	}
	expression := spacedSeparator.ReplaceAllStringFunc(normalizeText(typed), strings.TrimSpace)
	if longhand, ok := shorthands[expression]; ok {
		c, _, err = parseCron(longhand)
		return c, expression, err
	}
	fields, err := splitCron(expression)
	if err != nil {
		return c, "", err
	}
	var errs [5]error
	c.minutes, errs[0] = minuteField.parse(fields[0])
	c.hours, errs[1] = hourField.parse(fields[1])
	c.days, errs[2] = dayField.parse(fields[2])
	c.months, errs[3] = monthField.parse(fields[3])
	c.weekdays, errs[4] = weekdayField.parse(fields[4])
	if err := fault.First(errs[:]...); err != nil {
		return c, "", err
	}
	c.eitherDay = !starred(fields[2]) && !starred(fields[4])
	// Go by the meaning and not the spelling: 0-23 is a wildcard, and */24 is a fixed hour.
	c.interval = c.hours == hourField.all() || starred(fields[1]) && c.hours.size() > 1
	if !c.possible() {
		return c, "", fault.Invalid(fieldCron, `%.64q would never run, because none of its months has a day %d; choose an earlier day, as in "0 9 28 feb *"`, expression, c.days.first())
	}
	return c, strings.ReplaceAll(longName.ReplaceAllString(expression, "$1"), "?", "*"), nil
}

// splitCron returns the five fields. Its errors explain the forms that only other cron dialects accept.
func splitCron(expression string) ([]string, error) {
	fields := strings.Fields(expression)
	switch {
	case strings.HasPrefix(expression, "tz="), strings.HasPrefix(expression, "cron_tz="):
		return nil, fault.Invalid(fieldCron, `cannot name a time zone; give that apart, as in {cron: "0 9 * * *", timezone: "Europe/Paris"}`)
	case strings.HasPrefix(expression, "@every"):
		return nil, fault.Invalid(fieldCron, `@every is not supported; write a step, such as "*/15 * * * *" for every 15 minutes`)
	case strings.HasPrefix(expression, "@"):
		return nil, fault.Invalid(fieldCron, `%.64q is not supported; write @hourly, @daily, @weekly, @monthly, @yearly, or five fields such as "0 9 * * *"`, expression)
	case len(fields) > 5:
		return nil, fault.Invalid(fieldCron, `needs 5 fields, not %d: leave out seconds, years and commands, as in "0 9 * * mon-fri"`, len(fields))
	case len(fields) < 5:
		return nil, fault.Invalid(fieldCron, `needs 5 fields, not %d: minute, hour, day of the month, month and day of the week, as in "0 9 * * mon-fri"`, len(fields))
	}
	return fields, nil
}

// starred reports whether cron treats a field as unrestricted, which it decides by the first character alone.
func starred(field string) bool { return field[0] == '*' || field[0] == '?' }
