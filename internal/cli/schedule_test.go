package cli

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
)

func TestWeeklyScheduleIsReadAsPeopleSayIt(t *testing.T) {
	for _, typed := range []string{"mon 9am", "Monday at 9am", "mondays 9am", "mon, 9am", "every Monday, at 9am"} {
		cmd := newSchedulePreview()
		require.NoError(t, cmd.Flags().Set("weekly", typed))
		var in client.ScheduleInput
		require.NoError(t, setTiming(cmd, nil, &in, "weekly"), typed)
		assert.Equal(t, client.ScheduleInput{Frequency: new(client.FrequencyWeekly), DayOfWeek: new(1), Time: new("9am")}, in, typed)
	}
}

func TestRelativeTimeCountsFromTheDayInItsZone(t *testing.T) {
	now := time.Date(2030, 1, 30, 20, 0, 0, 0, time.UTC)
	for typed, want := range map[string]string{
		"today 9pm": "2030-01-31 9pm", "Tomorrow 9:00": "2030-02-01 9:00", "in 1h 30m": "2030-01-30T21:30:00Z", "23:00": "23:00",
	} {
		got, err := absolute(typed, "Asia/Shanghai", now)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, typed := range []string{"tomorrow", "in", "in a while", "in -1h"} {
		_, err := absolute(typed, "UTC", now)
		assert.ErrorContains(t, err, "--at: ", typed)
	}
}

func TestWaitForAClaimNamesTheRunnerThatHoldsTheSession(t *testing.T) {
	e := &client.Execution{WaitingFor: new(client.WaitReasonBot)}
	require.NoError(t, json.Unmarshal([]byte(`{"runner": {"name": "laptop"}}`), &e.Session))
	assert.Contains(t, waitOf(e, nil).String(), "the runner laptop, which holds its session, to claim it")
}
