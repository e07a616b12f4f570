package db_test

import (
	"context"
	"errors"
	"testing"
	"testing/fstest"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func open(t *testing.T) *db.DB {
	t.Helper()
	database, err := db.Open(t.Context(), testenv.Database(t), clockwork.NewFakeClock())
	require.NoError(t, err)
	t.Cleanup(func() { _ = database.Close() })
	return database
}

func TestAFailedMigrationLeavesNothingAndRunsAgain(t *testing.T) {
	database := open(t)
	files := fstest.MapFS{
		"1.sql": {Data: []byte(`CREATE TABLE one (mark text DEFAULT '?')`)},
		"2.sql": {Data: []byte(`CREATE TABLE two (); SELECT 1/0`)},
	}
	applied, err := database.Migrate(t.Context(), files)
	require.ErrorContains(t, err, "migration 2.sql")
	require.Equal(t, []string{"1.sql"}, applied)

	files["2.sql"].Data = []byte(`CREATE TABLE two ()`)
	applied, err = database.Migrate(t.Context(), files)
	require.NoError(t, err)
	require.Equal(t, []string{"2.sql"}, applied)
}

func TestAfterCommitRunsOnlyAfterACommit(t *testing.T) {
	database := open(t)
	for _, failure := range []error{nil, errors.New("refused")} {
		var ran bool
		require.Equal(t, failure, database.Transact(t.Context(), func(tx *db.Tx) error {
			tx.AfterCommit(func() { ran = true })
			return failure
		}))
		require.Equal(t, failure == nil, ran)
	}
}

func TestATransactionWhoseCallerLeftSaysSo(t *testing.T) {
	database := open(t)
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	err := database.Transact(ctx, func(*db.Tx) error {
		leave()
		return nil
	})
	require.ErrorIs(t, err, context.Canceled)
}

func TestAnAbandonedTransactionCannotKeepItsLocks(t *testing.T) {
	var timeout string
	require.NoError(t, open(t).NewRaw("SHOW idle_in_transaction_session_timeout").Scan(t.Context(), &timeout))
	require.Equal(t, "1min", timeout)
}
