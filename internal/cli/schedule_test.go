package cli

import (
	"encoding/json"
	"testing"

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

func TestWaitForAClaimNamesTheRunnerThatHoldsTheSession(t *testing.T) {
	e := &client.Execution{WaitingFor: new(client.WaitReasonBot)}
	require.NoError(t, json.Unmarshal([]byte(`{"runner": {"name": "laptop"}}`), &e.Session))
	assert.Contains(t, waitOf(e, nil).String(), "the runner laptop, which holds its session, to claim it")
}
