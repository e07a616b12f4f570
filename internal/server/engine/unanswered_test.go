package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestAQuestionThatNobodyAnswersIsDeclined(t *testing.T) {
	permission := engine.Question{Kind: engine.PermissionQuestion, Prompt: "Push?", Actions: []engine.Choice{{Value: "allow"}, {Value: "deny"}}}
	allowsLater, allowsSooner := permission, permission
	allowsLater.DefaultAction, allowsLater.ExpiresAt = new("allow"), new(enginetest.Epoch.Add(time.Hour))
	allowsSooner.DefaultAction, allowsSooner.ExpiresAt = new("allow"), new(enginetest.Epoch.Add(time.Minute))
	for name, c := range map[string]struct {
		question engine.Question
		after    time.Duration
		action   *string
		isTold   bool
	}{
		"a question":              {yesOrNo, 15 * time.Minute, nil, true},
		"a permission":            {permission, 15 * time.Minute, new("deny"), true},
		"with a later default":    {allowsLater, 15 * time.Minute, new("deny"), true},
		"with an earlier default": {allowsSooner, time.Minute, new("allow"), false},
	} {
		t.Run(name, func(t *testing.T) {
			s := enginetest.NewStory(t)
			in := s.NewTask("Add a route")
			in.UnansweredSeconds = new(15 * 60)
			s.Create(in)
			s.Claim()
			q := ask(s, c.question)
			s.Pass(c.after - time.Second)
			s.ExpectStatus(engine.PendingAction)
			s.Pass(time.Second)
			s.ExpectStatus(engine.InProgress)
			response := enginetest.Get[engine.Intervention](s.World, q.ID).Response
			require.Equal(t, c.action, response.Action)
			require.Equal(t, c.isTold, response.Message != nil)
		})
	}
}
