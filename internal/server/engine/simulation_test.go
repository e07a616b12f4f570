package engine_test

import (
	"flag"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/engine/enginetest/simulation"
)

var (
	firstSeed  = flag.Uint64("seed", 1, "the seed of the first simulated world")
	executions = flag.Int("executions", 2000, "simulate worlds until they have had this many executions")
)

// progressEvery is how many executions pass between two lines of progress.
const progressEvery = 100_000

func TestSimulation(t *testing.T) {
	var (
		mu       sync.Mutex
		workers  sync.WaitGroup
		totals   simulation.Totals
		failure  error
		nextSeed = *firstSeed
		began    = time.Now()
	)
	// record adds a world's result, and returns the next seed unless the simulation is over.
	record := func(world simulation.Totals, err error) (seed uint64, more bool) {
		mu.Lock()
		defer mu.Unlock()
		before := totals.Executions
		if totals.Add(world); failure == nil {
			failure = err
		}
		if totals.Executions/progressEvery > before/progressEvery {
			t.Logf("so far %+v", totals)
		}
		nextSeed++
		return nextSeed - 1, failure == nil && totals.Executions < *executions
	}
	for range min(runtime.GOMAXPROCS(0), *executions) {
		workers.Go(func() {
			for seed, more := record(simulation.Totals{}, nil); more; {
				seed, more = record(simulation.Run(seed))
			}
		})
	}
	workers.Wait()
	if failure != nil {
		t.Fatal(failure)
	}
	if *executions >= 2000 {
		require.NotContains(t, []int{totals.Fixes, totals.Rollbacks, totals.Capped, totals.Released}, 0, "the worlds must reach fixes, rollbacks, caps and dependents")
	}
	t.Logf("%+v in %s", totals, time.Since(began).Round(time.Millisecond))
}

func TestASeedReplaysExactly(t *testing.T) {
	first, err := simulation.Run(7)
	require.NoError(t, err)
	again, err := simulation.Run(7)
	require.NoError(t, err)
	require.Equal(t, first, again)
	require.NotZero(t, first.Repeats)
	require.NotZero(t, first.Refusals)
}
