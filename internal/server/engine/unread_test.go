package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestAnUnreadMessageRunsNext(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route", "Test it")
	s.Claim()
	s.Type("Call it /health")
	s.Complete()
	s.ExpectQueue("", "Call it /health (running)", "Test it")
}

func TestAnUnreadMessagePassesToTheRetry(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	s.Claim()
	m := s.Type("Call it /health").Message
	s.FailWith(engine.Failure{Retryable: true})
	require.Equal(t, m.ID, s.Unread(s.Latest().ID)[0].ID)
	s.ExpectQueue("")
}

func TestAReturnedMessageIsQueuedOnceIfItsRetryNeverRuns(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	failed := s.Claim()
	m := s.Type("Call it /health").Message
	giveBack := func(c *engine.Change, e *engine.Execution) error { return enginetest.Error(c.ReturnMessage(e, m.ID)) }
	s.Must(s.AsBot(func(c *engine.Change, e *engine.Execution) error { return enginetest.Error(c.Acknowledge(e, m.ID)) }))
	s.ExpectRefusal(fault.CodeConflict, "finish it first", s.AsBot(giveBack))
	s.FailWith(engine.Failure{Retryable: true})
	s.Must(s.Report(failed.ID, giveBack))
	s.ExpectQueue("")
	s.Stop()
	s.Must(s.Report(failed.ID, giveBack))
	s.ExpectQueue(engine.HeldByStop, "Call it /health", "Add a route (failed)")
}
