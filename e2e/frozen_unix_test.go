//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/infra/embedded"
	"github.com/errand/errand/internal/testkit/apptest"
)

func TestAMutationIsUnavailableWhenPostgresFreezesInTheMiddleOfIt(t *testing.T) {
	dir, err := embedded.ScratchDir()
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	postgres, err := embedded.StartPostgres(t.Context(), dir, embedded.PostgresOptions{Settings: map[string]string{"fsync": "off"}})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, postgres.Stop()) })
	w := newWorld(t, apptest.WithoutWorker, func(s *apptest.Server) { s.Config.DatabaseURL = postgres.URL() })
	once := vars{"input": vars{"botId": w.bot.ID, "title": "Once", "idempotencyKey": "k"}}

	// A lock keeps the mutation waiting. That alone does not end it, even once PostgreSQL has been probed.
	locker, err := pgx.Connect(t.Context(), postgres.URL())
	require.NoError(t, err)
	defer locker.Close(t.Context())
	_, err = locker.Exec(t.Context(), "BEGIN; LOCK tasks")
	require.NoError(t, err)
	replies := make(chan *apptest.Reply, 1)
	go func() { replies <- w.admin.Try(createTask, once) }()
	var processes []int
	require.Eventually(t, func() bool {
		_, _ = locker.Exec(t.Context(), "SELECT pg_stat_clear_snapshot()")
		return locker.QueryRow(t.Context(), `SELECT array_agg(pid) FROM pg_stat_activity
			HAVING bool_or(wait_event_type = 'Lock' AND query_start < clock_timestamp() - interval '4 seconds')`).Scan(&processes) == nil
	}, apptest.Patience, 50*time.Millisecond)
	require.Empty(t, replies)

	pidFile, err := os.ReadFile(filepath.Join(dir, "postgres", "data", "postmaster.pid"))
	require.NoError(t, err)
	postmaster, err := strconv.Atoi(strings.Fields(string(pidFile))[0])
	require.NoError(t, err)
	send := func(signal syscall.Signal) {
		for _, pid := range append(processes, postmaster) {
			_ = syscall.Kill(pid, signal) // A probe's backend may have ended.
		}
	}
	send(syscall.SIGSTOP)
	defer send(syscall.SIGCONT)
	select {
	case reply := <-replies:
		reply.Refused("UNAVAILABLE", "")
	case <-time.After(apptest.Patience):
		require.Fail(t, "the mutation has no answer")
	}

	send(syscall.SIGCONT)
	_, err = locker.Exec(t.Context(), "ROLLBACK")
	require.NoError(t, err)
	w.admin.Do(createTask, once)
	w.expect("TaskCreated")
	require.EqualValues(t, 1, w.admin.Do(`{ tasks { totalCount } }`).Get("tasks.totalCount").Int())
}
