package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAClaimTakesTheOldestOfAllThePlacesOnOffer(t *testing.T) {
	w := newWorld(t)
	w.limitBot(10)
	w.dispatched(vars{"project": "api"})
	w.dispatched(vars{"project": "docs", "worktree": true})
	var fitting []*run
	for _, place := range []vars{{"project": "site"}, {"project": "api", "worktree": true}, {}, {"project": "docs"}, {"project": "site"}} {
		fitting = append(fitting, w.dispatched(place))
	}
	offer := vars{"projects": []string{"docs", "site"}, "worktreeProjects": []string{"api"}}
	for _, r := range fitting {
		require.Equal(t, r.execution, w.claimNext(offer))
		w.expect("ExecutionClaimed", "SubtaskStarted")
	}
	require.Empty(t, w.claimNext(offer))
}
