package enginetest

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

func TestAnUnknownPartFailsLoudly(t *testing.T) {
	require.PanicsWithValue(t, `enginetest: nothing answers the part "new part"; add it to enginetest/parts.go`, func() {
		NewWorld(1).load(&engine.State{}, []engine.Key{{Part: "new part"}})
	})
}

func TestAUniqueIndexIsEnforced(t *testing.T) {
	s := NewStory(t)
	s.Start("Add a route")
	second := *s.Latest()
	second.ID, second.Version = s.NewID(id.Execution), 2
	require.PanicsWithValue(t, fmt.Sprintf("enginetest: %s and %s break the unique index executions_one_unfinished", s.Latest().ID, second.ID), func() {
		s.commit(&engine.Effects{Writes: []engine.Write{{After: &second}}})
	})
}

func TestDeletingATaskLeavesNothingOfIt(t *testing.T) {
	s := NewStory(t)
	s.Start("Add a route", "Test it")
	s.Claim()
	s.Type("Call it /health")
	s.Stop()
	s.Must(s.ToTask(func(c *engine.Change) error { return Error(c.DeleteTask()) }))
	require.Equal(t, []id.ID{s.BotID}, slices.Collect(maps.Keys(s.rows)))
	require.Len(t, s.entries, 1, "only the bot is in an index")
}
