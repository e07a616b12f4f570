package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestABotGetsItsOldestWorkUpToItsConcurrency(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("First")
	first := s.Latest().ID
	s.Start("Second")
	require.Equal(t, first, s.TryClaim().ID)
	require.Nil(t, s.TryClaim())
	require.Equal(t, engine.WaitConcurrency, s.Wait(s.Latest().ID).Reason)
	s.ExpectRefusal(fault.CodeConflict, "maxConcurrency of 1", enginetest.Error(s.World.Claim(s.BotID, engine.ClaimRequest{ExecutionID: s.Latest().ID})))
}

func TestAClaimTakesOnlyTheProjectsThatItNames(t *testing.T) {
	s := enginetest.NewStory(t)
	in := s.NewTask("Add a route")
	in.Project = "app"
	s.Create(in)
	claim := func(project string) (*engine.Execution, error) {
		return s.World.Claim(s.BotID, engine.ClaimRequest{Projects: []string{project}})
	}
	s.ExpectRefusal(fault.CodeInvalidInput, "not a path", enginetest.Error(claim("../app")))
	for _, project := range []string{"lib", "app"} {
		e, err := claim(project)
		require.NoError(t, err)
		require.Equal(t, project == "app", e != nil)
	}
}
