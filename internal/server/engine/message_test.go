package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestAMessageThatWasReadIsASubtaskAndIsNotSentAgain(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	s.Claim()
	m := s.Type("Call it /health").Message
	for range 2 {
		s.Must(s.AsBot(func(c *engine.Change, e *engine.Execution) error { return enginetest.Error(c.Acknowledge(e, m.ID)) }))
	}
	s.Complete()
	s.ExpectEvents("MessageAdded", "SubtaskStarted", "ExecutionFinished COMPLETED", "TaskStatusChanged COMPLETED")
}

func TestABotsMessagesAreStoredOncePerKeyAcrossAttempts(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	s.Claim()
	say := func(messages ...engine.BotMessage) error {
		return s.AsBot(func(c *engine.Change, e *engine.Execution) error { return c.ReportMessages(e, messages) })
	}
	hello := engine.BotMessage{Body: "Hello", IdempotencyKey: "1"}
	s.Must(say(hello, hello))
	s.FailWith(engine.Failure{Retryable: true})
	s.Pass(time.Minute)
	s.Claim()
	s.Must(say(hello, engine.BotMessage{Body: "Again"}))
	require.Len(t, s.Messages(s.SessionID), 2)
	s.ExpectRefusal(fault.CodeLimitExceeded, "at most 1000", say(make([]engine.BotMessage, 1001)...))
	s.ExpectRefusal(fault.CodeLimitExceeded, "500 bytes", say(engine.BotMessage{IdempotencyKey: strings.Repeat("k", 501)}))
}
