package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/server/engine"
)

func TestQueuedWorkDoesNotBuildOnWhatAHeldPromptBroke(t *testing.T) {
	s := onRunner(t, noFixes)
	broken := s.TaskID
	s.Start("Queued in the evening")
	queued := s.TaskID
	s.Pass(time.Second)
	s.TaskID = broken
	completeWith(s, tests(engine.CheckFailed))

	s.TaskID = queued
	s.Claim()
	reportChecks(s, redTests(engine.CheckPending))
	s.ExpectStatus(engine.Failed)
	assert.Contains(t, s.Latest().Error.Message, string(broken)+` broke the check "test"`)

	s.Pass(time.Second)
	s.Must(s.ToSession(func(c *engine.Change, session *engine.Session) error { return c.RetryPrompt(session, "") }))
	s.Claim()
	reportChecks(s, redTests(engine.CheckPending))
	s.ExpectStatus(engine.InProgress)
}
