package schedule

import (
	"time"

	"github.com/errand/errand/internal/base/fault"
)

// lastYear is the last that RFC 3339 can write.
const lastYear = 9999

const secondsPerDay = 24 * 60 * 60

var endOfTime = time.Date(lastYear+1, 1, 1, 0, 0, 0, 0, time.UTC).Unix()

// Next returns the earliest occurrence strictly after the given instant, in UTC.
// It returns the zero time if there is none before the year 10000.
func (s *Schedule) Next(after time.Time) time.Time {
	next, _ := s.compile()
	return next(after)
}

// First is like Next, but returns an error that explains why if there is no later occurrence.
func (s *Schedule) First(after time.Time) (time.Time, error) {
	next, err := s.compile()
	if occurrence := next(after); !occurrence.IsZero() || err != nil {
		return occurrence, err
	}
	if !s.Recurs() {
		tomorrow := after.Add(24 * time.Hour).Truncate(time.Hour)
		return time.Time{}, fault.Invalid(fieldAt, "%s has passed; give a time to come, such as %q", stamp(*s.At), stamp(tomorrow))
	}
	field := fieldFrequency
	if s.Cron != nil {
		field = fieldCron
	}
	return time.Time{}, fault.Invalid(field, "has no run between %s and the end of the year %d; start from an earlier time", stamp(after), lastYear)
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// Last returns the latest occurrence that is not after until, given one such occurrence.
// It bisects, so its cost hardly depends on how many occurrences lie between.
func (s *Schedule) Last(occurrence, until time.Time) time.Time {
	next, _ := s.compile()
	due := func(t time.Time) bool { return !t.IsZero() && !t.After(until) }
	// No occurrence after limit is due.
	limit := until
	for following := next(occurrence); due(following); following = next(occurrence) {
		middle := following.Add(limit.Sub(following) / 2)
		if occurrence = next(middle); !due(occurrence) {
			occurrence, limit = following, middle
		}
	}
	return occurrence.UTC()
}

// compile returns the function behind Next. The error is for a stored schedule
// that New would refuse, and the function then finds no occurrences.
func (s *Schedule) compile() (func(after time.Time) time.Time, error) {
	if !s.Recurs() {
		return func(after time.Time) time.Time {
			if s.At.After(after) {
				return s.At.UTC()
			}
			return time.Time{}
		}, nil
	}
	c, calendarErr := s.calendar()
	zone, zoneErr := LoadZone(fieldTimezone, s.Timezone)
	if err := fault.First(calendarErr, zoneErr); err != nil {
		return func(time.Time) time.Time { return time.Time{} }, err
	}
	return func(after time.Time) time.Time { return c.next(zone, after.Unix()) }, nil
}

// next returns the first instant after the given one at which the calendar fires in a zone, or the zero time. It counts
// instants in Unix seconds.
//
// It walks the zone's periods of constant offset, within which wall times and instants correspond one to one. For a
// fixed time of day, each period continues from the last wall time that the earlier periods reached: repeated wall
// times do not fire again, and skipped ones fire at the period's first instant.
func (c calendar) next(zone *time.Location, after int64) time.Time {
	// No clock has ever gone back by more than a day, so starting this far back shows which wall times have already
	// fired.
	start := after - 2*secondsPerDay
	unspent := wallTime(start - secondsPerDay)
	for start < endOfTime {
		offset, end := period(zone, start)
		from, until := wallTime(max(start, after+1)+offset), wallTime(end+offset)
		switch {
		case c.interval:
		case start > after:
			from = unspent
		default:
			from = max(from, unspent)
		}
		if match, found := c.first(from, until); found {
			return time.Unix(max(int64(match)-offset, start), 0).UTC()
		}
		start, unspent = end, max(unspent, until)
	}
	return time.Time{}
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
		// Beyond a zone's table of transitions, ZoneBounds ends each year after 365 days, so on the last day of a leap
		// year the end is already in the past.
		end = bound.Unix() + secondsPerDay
	}
	return int64(seconds), min(max(end, instant+1), endOfTime)
}
