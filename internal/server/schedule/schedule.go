// Package schedule computes when a task starts by itself. Each such time is an occurrence of the schedule. The package
// reads no clock: every answer follows from a schedule and the instants that it is given.
package schedule

import (
	"time"
)

// Frequency is how often a preset schedule runs.
type Frequency string

// The frequencies.
const (
	Daily   Frequency = "DAILY"
	Weekly  Frequency = "WEEKLY"
	Monthly Frequency = "MONTHLY"
)

// OverlapPolicy says what happens to an occurrence while the task is still running.
type OverlapPolicy string

// The overlap policies.
const (
	SkipOverlap  OverlapPolicy = "SKIP"
	QueueOverlap OverlapPolicy = "QUEUE"
)

// MissedRunPolicy says what happens to the occurrences that passed while the server was down.
type MissedRunPolicy string

// The policies for missed runs.
const (
	RunOnce    MissedRunPolicy = "RUN_ONCE"
	SkipMissed MissedRunPolicy = "SKIP"
)

// Schedule is an Input that New has checked and put in its standard spelling.
// Exactly one of Frequency, Cron and At is set. Its JSON is stored, so the
// names must never change.
type Schedule struct {
	Frequency *Frequency `json:"frequency,omitempty"`
	// Time is as in "09:00", and is set with Frequency.
	Time     *string `json:"time,omitempty"`
	Timezone string  `json:"timezone"`
	// DayOfWeek is from 0 for Sunday to 6, and is set for Weekly.
	DayOfWeek *int `json:"dayOfWeek,omitempty"`
	// DayOfMonth is from 1 to 31, and is set for Monthly.
	DayOfMonth *int            `json:"dayOfMonth,omitempty"`
	Cron       *string         `json:"cron,omitempty"`
	At         *time.Time      `json:"at,omitempty"`
	Overlap    OverlapPolicy   `json:"overlap"`
	Missed     MissedRunPolicy `json:"missed"`
}

// Recurs reports whether the schedule has more than one occurrence.
func (s *Schedule) Recurs() bool { return s.At == nil }

// Equal reports whether two schedules have the same standard spelling. Either may be nil.
func (s *Schedule) Equal(o *Schedule) bool {
	if s == nil || o == nil {
		return s == o
	}
	sameAt := s.At == o.At || s.At != nil && o.At != nil && s.At.Equal(*o.At)
	return sameAt && same(s.Frequency, o.Frequency) && same(s.Time, o.Time) && same(s.Cron, o.Cron) &&
		same(s.DayOfWeek, o.DayOfWeek) && same(s.DayOfMonth, o.DayOfMonth) &&
		s.Timezone == o.Timezone && s.Overlap == o.Overlap && s.Missed == o.Missed
}

func same[T comparable](a, b *T) bool { return a == b || a != nil && b != nil && *a == *b }
