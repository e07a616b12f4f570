package schedule_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/schedule"
)

func cron(expression string) schedule.Input { return schedule.Input{Cron: &expression} }

func daily(at string) schedule.Input {
	return schedule.Input{Frequency: new(schedule.Daily), Time: &at}
}

func weekly(day int, at string) schedule.Input {
	return schedule.Input{Frequency: new(schedule.Weekly), DayOfWeek: &day, Time: &at}
}

func monthly(day int, at string) schedule.Input {
	return schedule.Input{Frequency: new(schedule.Monthly), DayOfMonth: &day, Time: &at}
}

func once(at string) schedule.Input { return schedule.Input{At: new(utc(at))} }

func within(zone string, in schedule.Input) schedule.Input {
	in.Timezone = zone
	return in
}

func utc(instant string) time.Time {
	t, err := time.Parse(time.RFC3339, instant)
	if err != nil {
		panic(err)
	}
	return t.UTC()
}

func mustNew(t *testing.T, in schedule.Input) *schedule.Schedule {
	t.Helper()
	s, err := schedule.New(in)
	require.NoError(t, err)
	return s
}

func mustLoad(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := schedule.LoadZone("timezone", name)
	require.NoError(t, err)
	return zone
}

func stored(t *testing.T, s *schedule.Schedule) string {
	t.Helper()
	value, err := json.Marshal(s)
	require.NoError(t, err)
	return string(value)
}

func zoneNames(t *testing.T) []string {
	t.Helper()
	names, err := os.ReadFile("zones.txt")
	require.NoError(t, err)
	return strings.Fields(string(names))
}

func assertInvalid(t *testing.T, err error, field, says string) {
	t.Helper()
	var refusal *fault.Error
	if assert.ErrorAs(t, err, &refusal, says) {
		assert.Equal(t, fault.CodeInvalidInput, refusal.Code)
		assert.Equal(t, field, refusal.Field, refusal.Message)
		assert.Contains(t, refusal.Message, says)
	}
}

func TestStoredFormNeverChanges(t *testing.T) {
	queued := cron("@daily")
	queued.Overlap, queued.Missed = schedule.QueueOverlap, schedule.SkipMissed
	for want, in := range map[string]schedule.Input{
		`{"frequency":"WEEKLY","time":"09:00","timezone":"Asia/Tokyo","dayOfWeek":0,"overlap":"SKIP","missed":"RUN_ONCE"}`: within("asia/tokyo", weekly(7, "9am")),
		`{"frequency":"MONTHLY","time":"21:30","timezone":"UTC","dayOfMonth":31,"overlap":"SKIP","missed":"RUN_ONCE"}`:     monthly(31, "21:30"),
		`{"timezone":"UTC","cron":"@daily","overlap":"QUEUE","missed":"SKIP"}`:                                             queued,
		`{"timezone":"UTC","at":"2027-03-01T08:00:00.123456Z","overlap":"SKIP","missed":"RUN_ONCE"}`:                       once("2027-03-01T09:00:00.123456789+01:00"),
	} {
		s := mustNew(t, in)
		assert.JSONEq(t, want, stored(t, s))
		var read schedule.Schedule
		require.NoError(t, json.Unmarshal([]byte(want), &read))
		assert.True(t, s.Equal(&read), want)
	}
	assert.Zero(t, new(schedule.Schedule).Next(time.Unix(0, 0)))
}

func TestEqualSeesEveryField(t *testing.T) {
	queued, forgetful := daily("9:00"), daily("9:00")
	queued.Overlap, forgetful.Missed = schedule.QueueOverlap, schedule.SkipMissed
	inputs := []schedule.Input{
		daily("9:00"), daily("9:01"), within("Asia/Tokyo", daily("9:00")), queued, forgetful,
		weekly(0, "9:00"), weekly(1, "9:00"), monthly(1, "9:00"), monthly(2, "9:00"),
		cron("0 9 * * *"), cron("1 9 * * *"), once("2030-01-01T00:00:00Z"), once("2030-01-01T00:00:01Z"),
	}
	for i, a := range inputs {
		assert.False(t, mustNew(t, a).Equal(nil))
		assert.Equal(t, a.At == nil, mustNew(t, a).Recurs())
		for j, b := range inputs {
			assert.Equal(t, i == j, mustNew(t, a).Equal(mustNew(t, b)), "%d and %d", i, j)
		}
	}
}

func TestStoredZoneThatIsUnknownGivesNoOccurrencesAndSaysWhy(t *testing.T) {
	var s schedule.Schedule
	require.NoError(t, json.Unmarshal([]byte(`{"cron":"@daily","timezone":"Mars/Olympus"}`), &s))
	assert.Zero(t, s.Next(time.Unix(0, 0)))
	assert.Contains(t, s.Description(), `"Mars/Olympus" is not an IANA time zone`)
}
