package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestWorkNeverRunsInAnotherFolderOfTheSameName(t *testing.T) {
	s := enginetest.NewStory(t)
	s.RunnerID = s.AddRunner(s.BotID, "app")
	s.Start("Add a route")
	require.Equal(t, "app", *s.TheSession().Folder().Repository)
	s.Announce(s.RunnerID, engine.Folder{Project: "app", Key: "elsewhere"})
	require.Nil(t, s.TryClaim())
	s.RunnerID = s.AddRunner(s.BotID, "app") // another checkout of the repository
	s.Claim()
}
