package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestAFolderRunsOneExecutionBesidesWorktreesAndIsKeptForARetry(t *testing.T) {
	s := enginetest.NewStory(t)
	s.BotID = s.AddBot(enginetest.PullBot, 5)
	s.RunnerID = s.AddRunner(s.BotID, "app")
	s.Start("First")
	first := s.Claim()
	s.Start("Second")
	second := s.Latest().ID
	require.Equal(t, engine.WaitProject, s.Wait(second).Reason)
	in := s.NewTask("In a worktree")
	in.Worktree = true
	s.Create(in)
	s.Claim()

	s.Must(s.Finish(first.ID, engine.Result{Outcome: engine.Outcome(engine.Failed), Error: &engine.Failure{Retryable: true}}))
	require.Nil(t, s.TryClaim())
	s.Pass(10 * time.Second)
	require.Equal(t, first.ID, s.TryClaim().RetryOfID)
}
