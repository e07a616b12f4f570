//go:build linux || darwin

package runner_test

import (
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
)

func TestASessionsDiffIsNotSentAgainUnlessItsOutlineIsWrong(t *testing.T) {
	w := newWorld(t)
	var sent atomic.Int64
	w.refuseCalls(func(_ string, size int) int {
		sent.Add(int64(size))
		return 0
	})
	w.startRunner()
	const large = 500_000
	s := w.queue("seq 100000 >large; echo 1 >a")
	w.await(s.task, client.TaskStatusCompleted)
	outline := filepath.Join(w.config.Dir, "sessions", s.id, "diff.json")
	prompt := func(script, wantPaths string) (bytes int64) {
		t.Helper()
		before := sent.Load()
		s.complete(script)
		w.awaitAllSent()
		require.Equal(t, wantPaths, paths(s.get(changedFiles)))
		return sent.Load() - before
	}
	require.Less(t, prompt("echo 2 >b", "a b large"), int64(large))
	stale, err := os.ReadFile(outline)
	require.NoError(t, err)
	require.Less(t, prompt("rm a", "b large"), int64(large))

	require.NoError(t, os.WriteFile(outline, stale, 0o600))
	require.Greater(t, prompt("echo 3 >c", "b c large"), int64(large))
	require.Less(t, prompt("echo 4 >d", "b c d large"), int64(large))

	require.NoError(t, os.WriteFile(outline, []byte("damaged"), 0o600))
	require.Greater(t, prompt("rm b c", "d large"), int64(large))
}
