package schedule

import (
	"cmp"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/text"
)

// The fields that errors name.
const (
	fieldSchedule   = "schedule"
	fieldFrequency  = "schedule.frequency"
	fieldTime       = "schedule.time"
	fieldTimezone   = "schedule.timezone"
	fieldDayOfWeek  = "schedule.dayOfWeek"
	fieldDayOfMonth = "schedule.dayOfMonth"
	fieldCron       = "schedule.cron"
	fieldAt         = "schedule.at"
	fieldOverlap    = "schedule.overlap"
	fieldMissed     = "schedule.missed"
)

// Input is a schedule as a person typed it. Blank text counts as none, and the
// zone and the policies default to UTC, SkipOverlap and RunOnce.
type Input struct {
	Frequency  *Frequency
	Time       *string
	Timezone   string
	DayOfWeek  *int
	DayOfMonth *int
	Cron       *string
	At         *time.Time
	Overlap    OverlapPolicy
	Missed     MissedRunPolicy
}

// New validates a schedule and normalizes its spelling. Fields that do not apply to its kind are dropped unchecked,
// because forms send them. It does not check that a one-off schedule is in the future; First does.
func New(in Input) (*Schedule, error) {
	s := &Schedule{Overlap: cmp.Or(in.Overlap, SkipOverlap), Missed: cmp.Or(in.Missed, RunOnce)}
	zone, zoneErr := LoadZone(fieldTimezone, in.Timezone)
	if err := fault.First(s.setOccurrences(in), zoneErr, s.checkPolicies()); err != nil {
		return nil, err
	}
	s.Timezone = zone.String()
	return s, nil
}

func (s *Schedule) setOccurrences(in Input) error {
	hasCron, hasTime := !text.Blank(text.Of(in.Cron)), !text.Blank(text.Of(in.Time))
	switch {
	case in.At != nil && (hasCron || in.Frequency != nil):
		return fault.Invalid(fieldAt, `is for a single run, so it cannot go with a frequency or a cron; give only one, such as cron: "0 9 * * *"`)
	case hasCron:
		_, spelling, err := parseCron(*in.Cron)
		s.Cron = &spelling
		return err
	case in.Frequency != nil:
		return s.setPreset(in)
	case hasTime && in.At != nil:
		return fault.Invalid(fieldTime, `goes with a frequency; for a single run, put the time in at, such as "2040-03-01T09:00:00+01:00"`)
	case hasTime:
		return fault.Invalid(fieldFrequency, "is needed with a time; give DAILY, WEEKLY or MONTHLY")
	case in.At != nil:
		return s.setAt(*in.At)
	default:
		return fault.Invalid(fieldSchedule, `needs a frequency with a time, a cron or an at, such as {frequency: DAILY, time: "09:00"}`)
	}
}

func (s *Schedule) setPreset(in Input) error {
	switch *in.Frequency {
	case Daily:
	case Weekly:
		const example = "give 0 for Sunday to 6 for Saturday, such as 1 for Monday"
		if in.DayOfWeek == nil {
			return fault.Invalid(fieldDayOfWeek, "is needed for a WEEKLY schedule; %s", example)
		}
		if day := *in.DayOfWeek; day < 0 || day > 7 {
			return fault.Invalid(fieldDayOfWeek, "%d is not a day of the week; %s", day, example)
		}
		s.DayOfWeek = new(*in.DayOfWeek % 7)
	case Monthly:
		const example = "give 1 to 31, such as 31 for the last day of every month"
		if in.DayOfMonth == nil {
			return fault.Invalid(fieldDayOfMonth, "is needed for a MONTHLY schedule; %s", example)
		}
		if day := *in.DayOfMonth; day < 1 || day > 31 {
			return fault.Invalid(fieldDayOfMonth, "%d is not a day of the month; %s", day, example)
		}
		s.DayOfMonth = new(*in.DayOfMonth)
	default:
		return fault.Invalid(fieldFrequency, "%.64q is not a frequency; give DAILY, WEEKLY or MONTHLY", *in.Frequency)
	}
	hour, minute, err := parseTime(text.Of(in.Time))
	s.Frequency, s.Time = new(*in.Frequency), new(formatTime(hour, minute))
	return err
}

func (s *Schedule) setAt(at time.Time) error {
	// PostgreSQL keeps microseconds. A more precise time would be read back slightly early, and Next would then return
	// the same occurrence again.
	s.At = new(at.UTC().Truncate(time.Microsecond))
	if year := s.At.Year(); year < 1970 || year > lastYear {
		return fault.Invalid(fieldAt, `the year %d is out of range; give a time to come, such as "2040-03-01T09:00:00Z"`, year)
	}
	return nil
}

func (s *Schedule) checkPolicies() error {
	if s.Overlap != SkipOverlap && s.Overlap != QueueOverlap {
		return fault.Invalid(fieldOverlap, "%.64q is not a policy; give SKIP or QUEUE", s.Overlap)
	}
	if s.Missed != RunOnce && s.Missed != SkipMissed {
		return fault.Invalid(fieldMissed, "%.64q is not a policy; give RUN_ONCE or SKIP", s.Missed)
	}
	return nil
}
