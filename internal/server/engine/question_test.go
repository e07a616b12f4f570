package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

var yesOrNo = engine.Question{Kind: "QUESTION", Prompt: "Continue?", Actions: []engine.Choice{{Label: "Yes", Value: "yes"}, {Label: "No", Value: "no"}}}

func ask(s *enginetest.Story, in engine.Question) *engine.Intervention {
	return enginetest.Result(s, s.AsBot, func(c *engine.Change, e *engine.Execution) (*engine.Intervention, error) { return c.Ask(e, in) })
}

func TestAPendingQuestionThatIsAskedAgainIsTheSame(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	q, in := ask(s, yesOrNo), yesOrNo
	in.IdempotencyKey = "key"
	askOnce := func(c *engine.Change, e *engine.Execution) (*engine.Intervention, error) { return c.AskOnce(e, in) }
	require.Equal(t, q.ID, enginetest.Result(s, s.AsBot, askOnce).ID)
	in.Prompt = "Something else?"
	s.ExpectRefusal(fault.CodeInvalidInput, "another question", s.AsBot(func(c *engine.Change, e *engine.Execution) error { return enginetest.Error(askOnce(c, e)) }))
}

func TestAMalformedQuestionIsRefused(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	for want, in := range map[string]engine.Question{
		"server's own":       {Kind: engine.BudgetQuestion},
		"must not be empty":  {Prompt: " "},
		"must differ":        {Prompt: "?", Actions: []engine.Choice{{Value: "a"}, {Value: "a"}}},
		"one of the actions": {Prompt: "?", DefaultAction: new("a")},
	} {
		s.ExpectRefusal(fault.CodeInvalidInput, want, s.AsBot(func(c *engine.Change, e *engine.Execution) error { return enginetest.Error(c.Ask(e, in)) }))
	}
	require.False(t, s.Latest().Claimed(), "a refused report must not claim")
}
