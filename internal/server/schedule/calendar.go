package schedule

import (
	"time"

	"github.com/errand/errand/internal/base/text"
)

// wallTime is what a wall clock shows, in seconds since it showed 1970-01-01 00:00. It is an instant plus a zone's
// offset, so a wall time may occur twice or never.
type wallTime int64

// calendar is the set of wall times at which a recurring schedule fires. It is independent of time zones.
type calendar struct {
	minutes, hours, days, months, weekdays set
	// eitherDay makes a date match by its day of the month or its weekday. Otherwise both must match.
	eitherDay bool
	// clamped makes a month's last day stand for the days that the month lacks.
	clamped bool
	// interval means that it fires whenever the clock shows a match, and so keeps its spacing through a clock change.
	// Otherwise each matching wall time fires exactly once.
	interval bool
}

// calendar returns a recurring schedule's calendar.
func (s *Schedule) calendar() (calendar, error) {
	if s.Cron != nil {
		c, _, err := parseCron(*s.Cron)
		return c, err
	}
	hour, minute, err := parseTime(text.Of(s.Time))
	c := calendar{minutes: only(minute), hours: only(hour), days: dayField.all(), months: monthField.all(), weekdays: weekdayField.all()}
	if s.DayOfWeek != nil {
		c.weekdays = only(*s.DayOfWeek)
	}
	if s.DayOfMonth != nil {
		c.days, c.clamped = only(*s.DayOfMonth), true
	}
	return c, err
}

// first returns the earliest match that is at or after from, and before until.
func (c calendar) first(from, until wallTime) (match wallTime, found bool) {
	t := time.Unix(int64(from)+59, 0).UTC().Truncate(time.Minute)
	for wallTime(t.Unix()) < until {
		year, month, day := t.Date()
		hour, minute, _ := t.Clock()
		switch {
		case !c.months.has(int(month)):
			month, day, hour, minute = month+1, 1, 0, 0
		case !c.hasDay(t) || c.hours.from(hour) == 0:
			day, hour, minute = day+1, 0, 0
		case !c.hours.has(hour):
			hour, minute = c.hours.from(hour).first(), 0
		case c.minutes.from(minute) == 0:
			hour, minute = hour+1, 0
		case !c.minutes.has(minute):
			minute = c.minutes.from(minute).first()
		default:
			return wallTime(t.Unix()), true
		}
		t = time.Date(year, month, day, hour, minute, 0, 0, time.UTC)
	}
	return 0, false
}

func (c calendar) hasDay(t time.Time) bool {
	year, month, day := t.Date()
	byDay := c.days.has(day) || c.clamped && c.days.last() > day && day == daysIn(year, month)
	byWeekday := c.weekdays.has(int(t.Weekday()))
	if c.eitherDay {
		return byDay || byWeekday
	}
	return byDay && byWeekday
}

// possible reports whether any date matches. It ignores weekdays, because every date eventually falls on each weekday.
func (c calendar) possible() bool {
	const leapYear = 2000
	for _, month := range c.months.members() {
		if c.eitherDay || c.days.first() <= daysIn(leapYear, time.Month(month)) {
			return true
		}
	}
	return false
}

func daysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}
