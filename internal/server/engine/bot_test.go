package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
	"github.com/errand/errand/internal/server/schedule"
)

func TestArchivingABotStopsItsWorkAndItsSchedules(t *testing.T) {
	s := enginetest.NewStory(t)
	hourly(s, schedule.Input{})
	s.Pass(time.Hour)
	s.ArchiveBot(s.BotID)
	s.Pass(0)
	s.ExpectQueue(engine.HeldByStop, "Triage (failed)")
	require.Empty(t, s.Jobs())
	require.Equal(t, []engine.Action{engine.ActionEdit, engine.ActionDelete}, s.TheTask().AllowedActions(s.Bot(s.BotID)))
	s.ExpectRefusal(fault.CodeConflict, "is archived", enginetest.Error(s.CreateTask(s.NewTask("Another"))))
}
