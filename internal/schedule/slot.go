package schedule

import (
	"time"

	"github.com/errand/errand/internal/fault"
)

// lastYear is the last that RFC 3339 can write.
const lastYear = 9999

const secondsPerDay = 24 * 60 * 60

var endOfTime = time.Date(lastYear+1, 1, 1, 0, 0, 0, 0, time.UTC).Unix()

// Next returns the earliest slot strictly after the given instant, in UTC.
// It returns the zero time if there is none before the year 10000.
func (s *Schedule) Next(after time.Time) time.Time {
	slot, _ := s.First(after)
	return slot
}

// First is Next for a schedule that must have a slot to come: if there is none, the error says why.
func (s *Schedule) First(after time.Time) (time.Time, error) {
	if !s.Recurs() {
		if !s.At.After(after) {
			return time.Time{}, fault.Invalid(fieldAt, "%s has passed; give a time to come, such as %q",
				s.At.UTC().Format(time.RFC3339), after.UTC().Add(24*time.Hour).Truncate(time.Hour).Format(time.RFC3339))
		}
		return s.At.UTC(), nil
	}
	c, calendarErr := s.calendar()
	zone, err := LoadZone(fieldTimezone, s.Timezone)
	if err = fault.First(calendarErr, err); err != nil {
		return time.Time{}, err
	}
	if slot, found := c.next(zone, after.Unix()); found {
		return time.Unix(slot, 0).UTC(), nil
	}
	field := fieldFrequency
	if s.Cron != nil {
		field = fieldCron
	}
	return time.Time{}, fault.Invalid(field, "has no run between %s and the end of the year %d; start from an earlier time", after.UTC().Format(time.RFC3339), lastYear)
}

// Last returns the latest slot that is not after until, given one such slot.
// It bisects, so its cost hardly depends on how many slots lie between.
func (s *Schedule) Last(slot, until time.Time) time.Time {
	due := func(t time.Time) bool { return !t.IsZero() && !t.After(until) }
	// No slot after limit is due.
	limit := until
	for next := s.Next(slot); due(next); next = s.Next(slot) {
		middle := next.Add(limit.Sub(next) / 2)
		if slot = s.Next(middle); !due(slot) {
			slot, limit = next, middle
		}
	}
	return slot.UTC()
}

// next returns the first instant after the given one at which the calendar
// fires in a zone. Instants are in Unix seconds.
//
// It goes through the zone's periods of constant offset, in each of which
// readings and instants correspond one to one. For a fixed time, a period takes
// up the readings where the earlier ones left off: those that it repeats are
// spent, and those that were skipped fall due at its first instant.
func (c calendar) next(zone *time.Location, after int64) (slot int64, found bool) {
	// No clock has gone back by more than a day, so this far back tells which readings are spent.
	start := after - 2*secondsPerDay
	unspent := reading(start - secondsPerDay)
	for start < endOfTime {
		offset, end := period(zone, start)
		from, until := reading(max(start, after+1)+offset), reading(end+offset)
		switch {
		case c.rhythmic:
		case start > after:
			from = unspent
		default:
			from = max(from, unspent)
		}
		if match, found := c.first(from, until); found {
			return max(int64(match)-offset, start), true
		}
		start, unspent = end, max(unspent, until)
	}
	return 0, false
}

// period returns a zone's offset at an instant, and a later instant up to which that offset holds.
func period(zone *time.Location, instant int64) (offset, end int64) {
	t := time.Unix(instant, 0).In(zone)
	_, seconds := t.Zone()
	_, bound := t.ZoneBounds()
	switch {
	case bound.IsZero():
		end = endOfTime
	case bound.After(t):
		end = bound.Unix()
	default:
		// Past a zone's table of changes, ZoneBounds ends each year after 365
		// days, so on the last day of a leap year the end has already come.
		end = bound.Unix() + secondsPerDay
	}
	return int64(seconds), min(max(end, instant+1), endOfTime)
}
