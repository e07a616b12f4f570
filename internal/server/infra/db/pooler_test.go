package db_test

import (
	"testing"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestBehindPgBouncerEveryTransactionHasTheIdleTimeout(t *testing.T) {
	database, err := db.Open(t.Context(), testenv.Pooler(t, testenv.Database(t)), clockwork.NewFakeClock())
	require.NoError(t, err)
	defer database.Close()
	const show = "SHOW idle_in_transaction_session_timeout"

	// While one transaction holds the first session, the others run in sessions that PgBouncer opens later.
	require.NoError(t, database.Transact(t.Context(), func(*db.Tx) error {
		for range 3 {
			var inside, outside string
			require.NoError(t, database.Transact(t.Context(), func(tx *db.Tx) error { return tx.NewRaw(show).Scan(t.Context(), &inside) }))
			require.NoError(t, database.NewRaw(show).Scan(t.Context(), &outside))
			require.Equal(t, "1min", inside)
			require.Equal(t, "0", outside, "the pooler's other clients get no setting of Errand's")
		}
		return nil
	}))
}
