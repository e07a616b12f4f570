package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestARefusedRuleLeavesTheStoredRecordsAlone(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	startedAt := *s.Claim().StartedAt
	s.ExpectRefusal(fault.CodeConflict, "no", s.AsBot(func(_ *engine.Change, e *engine.Execution) error {
		*e.StartedAt, e.Summary = time.Time{}, "changed"
		return fault.Conflict("no")
	}))
	require.Equal(t, startedAt, *s.Latest().StartedAt)
	require.Empty(t, s.Latest().Summary)
}

func TestAPartThatIsNotLoadedNeverLooksEmpty(t *testing.T) {
	_, err := engine.Apply(&engine.State{TaskID: "task"}, engine.Env{}, (*engine.Change).Resume)
	require.Equal(t, &engine.NotLoadedError{Keys: []engine.Key{engine.Tasks.Key("task")}}, err)
}
