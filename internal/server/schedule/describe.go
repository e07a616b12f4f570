package schedule

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/errand/errand/internal/base/fault"
)

// Description returns the schedule in plain words, such as "Every Monday at 09:00 (Asia/Shanghai)".
func (s *Schedule) Description() string {
	zone, err := LoadZone(fieldTimezone, s.Timezone)
	if err == nil && !s.Recurs() {
		return fmt.Sprintf("Once, on %s (%s)", describeInstant(s.At.In(zone)), zone)
	}
	c, calendarErr := s.calendar()
	if err = fault.First(err, calendarErr); err != nil {
		return "Never, because of " + err.Error()
	}
	var words string
	times, listed := c.describeTimes()
	switch days := c.describeDays(); {
	case listed:
		words = days + " " + times
	case days == everyDay:
		words = times
	default:
		words = times + ", " + days
	}
	// "Every 15 minutes" is true in any zone.
	if words != c.describeInterval() {
		words += " (" + s.Timezone + ")"
	}
	return strings.ToUpper(words[:1]) + words[1:]
}

func describeInstant(t time.Time) string {
	if t.Second() != 0 {
		return t.Format("2 January 2006 at 15:04:05")
	}
	return t.Format("2 January 2006 at 15:04")
}

// describeTimes describes the times of day: as a list, such as "at 09:00 and 17:00", if there are few, and otherwise as
// a pattern.
func (c calendar) describeTimes() (words string, listed bool) {
	const few = 4
	if c.hours.size()*c.minutes.size() <= few {
		var times []string
		for _, hour := range c.hours.members() {
			for _, minute := range c.minutes.members() {
				times = append(times, formatTime(hour, minute))
			}
		}
		return "at " + english.WordSeries(times, "and"), true
	}
	if stride := c.hours.stride(); stride > 1 && c.minutes.size() == 1 {
		return fmt.Sprintf("every %d hours %s", stride, c.window(c.hours)), false
	}
	describeInterval, runs := c.describeInterval(), c.hours.runs()
	minutes := "at " + english.PluralWord(c.minutes.size(), "minute", "") + " " + series(c.minutes, strconv.Itoa, "and")
	if len(runs) > 2 {
		hours := "hours " + series(c.hours, strconv.Itoa, "and")
		if describeInterval == "" || c.minutes.size() == 1 {
			return minutes + " of " + hours, false
		}
		return describeInterval + " during " + hours, false
	}
	if describeInterval == "" {
		describeInterval = "every hour " + minutes
	}
	if c.hours == hourField.all() {
		return describeInterval, false
	}
	var windows []string
	for _, run := range runs {
		windows = append(windows, c.window(run))
	}
	return describeInterval + " " + english.WordSeries(windows, "and"), false
}

// describeInterval describes minutes that divide the hour evenly from its start. It returns "" for others: */7 is not
// every 7 minutes.
func (c calendar) describeInterval() string {
	switch stride := c.minutes.stride(); {
	case c.minutes == only(0):
		return "every hour"
	case c.minutes == minuteField.all():
		return "every minute"
	case c.minutes.has(0) && stride*c.minutes.size() == 60:
		return fmt.Sprintf("every %d minutes", stride)
	default:
		return ""
	}
}

// window describes the first and the last run within a range of hours.
func (c calendar) window(hours set) string {
	first, last := formatTime(hours.first(), c.minutes.first()), formatTime(hours.last(), c.minutes.last())
	if first == last {
		return "at " + first
	}
	return "from " + first + " to " + last
}

const everyDay = "every day"

func (c calendar) describeDays() string {
	anyDay, anyWeekday := c.days == dayField.all(), c.weekdays == weekdayField.all()
	months, inMonths := "every month", ""
	if c.months != monthField.all() {
		months = series(c.months, monthField.nameOf, "and")
		inMonths = " in " + months
	}
	dates := "on the " + series(c.days, humanize.Ordinal, "and") + " of " + months
	switch {
	case anyDay && anyWeekday, c.eitherDay && (anyDay || anyWeekday):
		return everyDay + inMonths
	case anyDay:
		return "every " + c.describeWeekdays("and") + inMonths
	case c.clamped && c.days.has(31):
		return "on the last day of every month"
	case c.clamped && c.days.first() > 28:
		return dates + " (or the last day of a shorter one)"
	case anyWeekday:
		return dates
	case c.eitherDay:
		return dates + " and every " + c.describeWeekdays("and") + inMonths
	default:
		return dates + " (if it is a " + c.describeWeekdays("or") + ")"
	}
}

func (c calendar) describeWeekdays(conjunction string) string {
	if c.weekdays == span(1, 5) {
		return "weekday"
	}
	// Sunday goes last, so that a weekend reads "Saturday and Sunday".
	days := c.weekdays.from(1)
	if c.weekdays.has(0) {
		days |= only(7)
	}
	return series(days, weekdayField.nameOf, conjunction)
}

func (f cronField) nameOf(n int) string { return f.names[(n-f.low)%f.size()] }

// series describes a set, with its longer runs as ranges: "1, 2 and 9 to 17".
func series(s set, word func(int) string, conjunction string) string {
	var items []string
	for _, run := range s.runs() {
		if run.size() > 3 {
			items = append(items, word(run.first())+" to "+word(run.last()))
			continue
		}
		for _, n := range run.members() {
			items = append(items, word(n))
		}
	}
	return english.WordSeries(items, conjunction)
}
