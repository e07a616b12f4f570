package schedule_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/schedule"
)

const day = 24 * time.Hour

// rule is a schedule together with its meaning, stated independently of the package's code.
type rule struct {
	input    schedule.Input
	matches  func(clock time.Time) bool
	wildcard bool
}

// walk finds a rule's occurrences by watching the clock minute by minute. It counts
// the matches that the clock jumped over, and those that it showed again.
func walk(r rule, zone *time.Location, from, until time.Time) (occurrences []time.Time, skipped, repeated int) {
	latest := clockAt(from, zone)
	for now := from.Add(time.Minute); !now.After(until); now = now.Add(time.Minute) {
		clock := clockAt(now, zone)
		fires := r.matches(clock)
		if fires && !clock.After(latest) {
			repeated++
			fires = r.wildcard
		}
		for latest.Before(clock) {
			if latest = latest.Add(time.Minute); latest.Before(clock) && r.matches(latest) {
				skipped++
				fires = fires || !r.wildcard
			}
		}
		if fires {
			occurrences = append(occurrences, now)
		}
	}
	return occurrences, skipped, repeated
}

func clockAt(t time.Time, zone *time.Location) time.Time { return t.Add(offsetAt(t, zone)) }

func offsetAt(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// changesIn finds the instants at which a zone's offset changes in a year, from the offsets alone.
func changesIn(year int, zone *time.Location) (changes []time.Time) {
	for t := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC); t.Year() == year; t = t.Add(day) {
		if before := offsetAt(t, zone); before != offsetAt(t.Add(day), zone) {
			change := t
			for offsetAt(change, zone) == before {
				change = change.Add(time.Minute)
			}
			changes = append(changes, change)
		}
	}
	return changes
}

// term is one field of a cron expression, and what it means.
type term struct {
	text string
	has  func(int) bool
}

var star = term{"*", func(int) bool { return true }}

// termNear returns a field that mostly includes n.
func termNear(rng *rand.Rand, n, low, high int) term {
	other, step := low+rng.IntN(high-low+1), 2+rng.IntN(4)
	from, to := max(low, n-rng.IntN(3)), min(high, n+rng.IntN(3))
	return pick(rng,
		star,
		term{fmt.Sprint("*/", step), func(v int) bool { return (v-low)%step == 0 }},
		term{fmt.Sprint(n), func(v int) bool { return v == n }},
		term{fmt.Sprint(other, ",", n), func(v int) bool { return v == n || v == other }},
		term{fmt.Sprint(from, "-", to), func(v int) bool { return from <= v && v <= to }},
	)
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// ruleNear returns a preset or a cron that tends to fire when the clock shows aim.
func ruleNear(rng *rand.Rand, aim time.Time) rule {
	in := schedule.Input{Time: new(aim.Format("15:04"))}
	onTime := func(c time.Time) bool { return c.Minute() == aim.Minute() && c.Hour() == aim.Hour() }
	switch rng.IntN(9) {
	case 0:
		in.Frequency = new(schedule.Daily)
		return rule{input: in, matches: onTime}
	case 1:
		in.Frequency, in.DayOfWeek = new(schedule.Weekly), new(int(aim.Weekday()))
		return rule{input: in, matches: func(c time.Time) bool { return onTime(c) && c.Weekday() == aim.Weekday() }}
	case 2:
		date := pick(rng, aim.Day(), aim.Day(), 31)
		in.Frequency, in.DayOfMonth = new(schedule.Monthly), &date
		return rule{input: in, matches: func(c time.Time) bool {
			return onTime(c) && (c.Day() == date || c.Day() < date && c.Add(day).Day() == 1)
		}}
	}
	minute, hour := termNear(rng, aim.Minute(), 0, 59), termNear(rng, aim.Hour(), 0, 23)
	hour = pick(rng, hour, hour, star)
	date, month, weekday := termNear(rng, aim.Day(), 1, 31), termNear(rng, int(aim.Month()), 1, 12), termNear(rng, int(aim.Weekday()), 0, 6)
	if rng.IntN(2) == 0 {
		date, month, weekday = star, star, star
	}
	return rule{
		input:    cron(fmt.Sprint(minute.text, " ", hour.text, " ", date.text, " ", month.text, " ", weekday.text)),
		wildcard: hour.text[0] == '*',
		matches: func(c time.Time) bool {
			if !minute.has(c.Minute()) || !hour.has(c.Hour()) || !month.has(int(c.Month())) {
				return false
			}
			if date.text[0] == '*' || weekday.text[0] == '*' {
				return date.has(c.Day()) && weekday.has(int(c.Weekday()))
			}
			return date.has(c.Day()) || weekday.has(int(c.Weekday()))
		},
	}
}

// compareAround checks a random rule against the walk around an instant, and
// says how the rule met the clock change there: "" if it did not.
func compareAround(t *testing.T, rng *rand.Rand, zone *time.Location, instant time.Time) (met string) {
	t.Helper()
	before, after := offsetAt(instant.Add(-time.Minute), zone), offsetAt(instant, zone)
	aim := instant.Add(min(before, after) + time.Duration(rng.IntN(int((after-before).Abs().Minutes())+10)-5)*time.Minute)
	r := ruleNear(rng, aim)
	r.input.Timezone = zone.String()
	s := mustNew(t, r.input)
	from, until := instant.Add(-3*time.Hour), instant.Add((after-before).Abs()+pick(rng, 3*time.Hour, 3*time.Hour, 3*time.Hour, 25*time.Hour))
	want, skipped, repeated := walk(r, zone, from, until)

	// Start from each occurrence near the change, from both sides of the change itself, and from anywhere.
	starts := []time.Time{from, instant.Add(-time.Nanosecond), instant}
	for range 6 {
		starts = append(starts, instant.Add(time.Duration(rng.Int64N(int64(4*time.Hour)))-2*time.Hour))
	}
	for i, occurrence := range want {
		if i%50 == 0 || len(want) < 50 || occurrence.Sub(instant).Abs() < 3*time.Minute {
			starts = append(starts, occurrence, occurrence.Add(-time.Nanosecond))
		}
	}
	for _, start := range starts {
		got, i := s.Next(start), slices.IndexFunc(want, start.Before)
		if i < 0 && !got.After(until) || i >= 0 && !got.Equal(want[i]) {
			require.Failf(t, "Next disagrees with the clock", "%s after %s: got %s, but the walk found %s", stored(t, s), start, got, want[max(i, 0):])
		}
	}
	if len(want) > 0 {
		i := rng.IntN(len(want))
		require.Equal(t, want[i], s.Last(want[0], want[i].Add(30*time.Second)), stored(t, s))
		require.Equal(t, want[len(want)-1], s.Last(want[i], until), stored(t, s))
	}

	kind := map[bool]string{false: "fixed", true: "wildcard"}[r.wildcard]
	switch {
	case skipped > 0:
		return kind + " skipped"
	case repeated > 0:
		return kind + " repeated"
	default:
		return ""
	}
}

func TestOccurrencesAgreeWithAWalkOfTheClock(t *testing.T) {
	t.Parallel()
	type change struct {
		clock time.Time // what the clock would have shown without the change
		shift time.Duration
	}
	atMidnight := func(c change) bool { return c.clock.Hour() == 0 || c.clock.Add(c.shift).Hour() == 0 }
	gaps := []string{"fixed skipped", "wildcard skipped"}
	both := append([]string{"fixed repeated", "wildcard repeated"}, gaps...)
	for seed, tt := range []struct {
		kind            string
		zones           []string
		from, to, cases int
		is              func(change) bool
		meets           []string
	}{
		{"an hour", []string{"America/New_York", "Europe/Paris", "Europe/Dublin", "Pacific/Chatham"}, 1990, 2037, 40, func(c change) bool { return c.shift.Abs() == time.Hour }, both},
		{"half an hour", []string{"Australia/Lord_Howe"}, 1990, 2037, 40, func(c change) bool { return c.shift.Abs() == 30*time.Minute }, both},
		{"two hours", []string{"Antarctica/Troll"}, 2006, 2037, 40, func(c change) bool { return c.shift.Abs() == 2*time.Hour }, both},
		{"midnight in Sao Paulo", []string{"America/Sao_Paulo"}, 1990, 2018, 40, atMidnight, both},
		{"midnight in Havana", []string{"America/Havana"}, 2007, 2050, 40, atMidnight, both},
		{"midnight in Beirut", []string{"Asia/Beirut"}, 2000, 2050, 40, atMidnight, both},
		{"midnight in Santiago", []string{"America/Santiago"}, 2016, 2050, 40, atMidnight, both},
		{"a skipped day", []string{"Pacific/Apia"}, 2011, 2011, 20, func(c change) bool { return c.shift == day }, gaps},
		{"a repeated day", []string{"Pacific/Kwajalein"}, 1969, 1969, 20, func(c change) bool { return c.shift == -23*time.Hour }, both[:2]},
		{"past 2037", []string{"America/New_York", "Australia/Lord_Howe", "America/Nuuk", "Africa/Cairo"}, 2038, 9998, 40, func(c change) bool { return c.clock.Year() > 2037 }, both},
		{"any zone", zoneNames(t), 1980, 2100, 60, func(change) bool { return true }, both},
	} {
		t.Run(tt.kind, func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(1, uint64(seed)))
			met := map[string]int{}
			for cases, tries := 0, 0; cases < tt.cases; tries++ {
				require.Less(t, tries, 10*tt.cases, "these zones have too few such changes")
				zone := mustLoad(t, pick(rng, tt.zones...))
				for _, instant := range changesIn(tt.from+rng.IntN(tt.to-tt.from+1), zone) {
					before := offsetAt(instant.Add(-time.Minute), zone)
					if tt.is(change{instant.Add(before), offsetAt(instant, zone) - before}) {
						met[compareAround(t, rng, zone, instant)]++
						met[compareAround(t, rng, zone, instant)]++
						cases += 2
					}
				}
			}
			t.Log(met)
			for _, meeting := range tt.meets {
				assert.Positive(t, met[meeting], "no rule was %s", meeting)
			}
		})
	}
}

func TestOccurrencesAgreeWithAWalkAcrossTheEndOfALeapYear(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(2, 0))
	for _, name := range []string{"America/New_York", "Australia/Sydney", "Asia/Kathmandu"} {
		for _, instant := range []string{"2028-12-31T00:00:00Z", "2040-12-31T00:00:00Z", "2041-01-01T00:00:00Z", "2400-12-31T12:00:00Z"} {
			assert.Empty(t, compareAround(t, rng, mustLoad(t, name), utc(instant)))
		}
	}
}
