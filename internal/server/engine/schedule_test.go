package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
	"github.com/errand/errand/internal/server/schedule"
)

func TestARestartTurnsOnOnlyAScheduleThatAStopTurnedOff(t *testing.T) {
	s := enginetest.NewStory(t)
	hourly(s, schedule.Input{})
	s.Pass(time.Hour)
	restart := func(c *engine.Change) error { return enginetest.Error(c.Restart("")) }
	s.Stop()
	require.Empty(t, s.Jobs())
	s.Must(s.ToTask(restart))
	require.True(t, s.TheTask().ScheduleEnabled)

	s.Must(s.ToTask(func(c *engine.Change) error { return c.SetScheduleEnabled(false) }))
	s.Stop()
	s.Must(s.ToTask(restart))
	require.False(t, s.TheTask().ScheduleEnabled)
}
