package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

// newTriggered returns a story whose task has a trigger, and a function that posts to that.
func newTriggered(t *testing.T) (s *enginetest.Story, post func(payload string) error) {
	t.Helper()
	s = enginetest.NewStory(t)
	in := s.NewTask("Triage it")
	in.Start = false
	s.Create(in)
	s.Must(s.ToTask(func(c *engine.Change) error { return enginetest.Error(c.SetTrigger(engine.TriggerInput{})) }))
	return s, func(payload string) error {
		return enginetest.Error(s.AcceptDelivery(s.TaskID, engine.NewDelivery{TriggerID: s.TheTask().TriggerID, Payload: payload}))
	}
}

func TestARetriedPromptStillHasItsDelivery(t *testing.T) {
	s, post := newTriggered(t)
	s.Must(post("7"))
	prompt := s.Prompt(s.Claim().ID)
	require.Contains(t, prompt, `{"payload":7}`)
	s.Fail()
	s.Must(s.ToSession(func(c *engine.Change, session *engine.Session) error { return c.RetryPrompt(session, "") }))
	s.ExpectPrompt(prompt)
}

func TestAStopLeavesTheWaitingDeliveriesInAPausedRun(t *testing.T) {
	s, post := newTriggered(t)
	s.Must(post("1"))
	s.Must(post("2"))
	s.Stop()
	s.ExpectStatus(engine.Paused)
	s.Resume()
	require.Contains(t, s.Prompt(s.Claim().ID), `{"payload":2}`)
}

func TestATriggerLimitsHowFastAndHowManyDeliveriesCome(t *testing.T) {
	s, post := newTriggered(t)
	for range 60 {
		s.Must(post("{}"))
	}
	s.ExpectRefusal(fault.CodeRateLimited, "60 deliveries a minute", post("{}"))
	s.Pass(time.Minute)
	for range 41 {
		s.Must(post("{}"))
	}
	s.ExpectRefusal(fault.CodeRateLimited, "100 deliveries are waiting", post("{}"))
	require.Len(t, s.Deliveries(s.TaskID), 101)
}

func TestThePromptAfterASkippedOneDoesNotGetItsDelivery(t *testing.T) {
	s, post := newTriggered(t)
	s.Must(post("7"))
	s.Enqueue("Something else")
	s.Claim()
	s.Fail()
	s.Must(s.ToSession(func(c *engine.Change, session *engine.Session) error { return c.SkipPrompt(session, "") }))
	s.ExpectPrompt("Something else")
}

func TestRemovingATriggerStopsTheRunThatAStopLeftPaused(t *testing.T) {
	s, post := newTriggered(t)
	s.Must(post("1"))
	s.Must(post("2"))
	s.Stop()
	s.Must(s.ToTask((*engine.Change).RemoveTrigger))
	s.ExpectStatus(engine.Stopped)
}
