package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestOnlyASessionThatNeverRanCanBeDeleted(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Must(enginetest.Error(s.OpenSession(engine.NewSession{BotID: s.BotID})))
	s.Enqueue("Add a route")
	s.Must(s.ToSession((*engine.Change).DeleteSession))
	s.ExpectEvents("SessionUpdated", "PretaskQueueChanged", "SessionDeleted")
	require.Empty(t, s.Queue(s.SessionID))
	s.Start("Add a route")
	s.ExpectRefusal(fault.CodeConflict, "goes with its task", s.ToSession((*engine.Change).DeleteSession))
}
