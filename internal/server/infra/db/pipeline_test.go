package db_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/infra/db"
)

func openWith(t *testing.T, schema string) *db.DB {
	t.Helper()
	database := open(t)
	database.SetMaxOpenConns(1)
	_, err := database.ExecContext(t.Context(), schema)
	require.NoError(t, err)
	return database
}

func number(t *testing.T, database *db.DB, query string) (n int) {
	t.Helper()
	require.NoError(t, database.NewRaw(query).Scan(t.Context(), &n))
	return n
}

func TestAPreparedStatementStoresAndReadsWhatAPlainOneDoes(t *testing.T) {
	type sample struct {
		Key   int
		Words string
		Maybe *string
		Count int64
		Share float64
		Flag  bool
		At    time.Time
		Bytes []byte
	}
	database := openWith(t, `CREATE TABLE samples (key int, words text, maybe text, count bigint, share float8, flag bool, at timestamptz, bytes bytea)`)
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", "'", "''", `\`, `"`, "$1", "?", ";", "--", "/*", "E'", ", 1", "= '", "é", "\n", "VALUES"}
	for key := range 300 {
		want := &sample{Key: key, Count: random.Int64()>>random.IntN(64) - 9, Share: random.NormFloat64() * 1e3, Flag: key%2 == 0, At: time.UnixMicro(random.Int64N(1 << 52))}
		for range random.IntN(6) {
			want.Words += pieces[random.IntN(len(pieces))]
		}
		if want.Bytes = []byte(want.Words + "\x00"); key%3 == 0 {
			want.Maybe = &want.Words
		}
		require.NoError(t, database.Transact(t.Context(), func(tx *db.Tx) error {
			_, err := tx.NewInsert().Model(want).Exec(db.Later(t.Context()))
			return err
		}))
		for _, ctx := range []context.Context{t.Context(), db.Often(t.Context())} {
			got, err := db.One[sample](ctx, database.NewSelect().Model((*sample)(nil)).Where("key = ? AND words = ?", key, want.Words))
			require.NoError(t, err)
			require.True(t, want.At.Equal(got.At))
			got.At = want.At
			require.Equal(t, want, got)
		}
	}
	require.Greater(t, number(t, database, `SELECT max(generic_plans) FROM pg_prepared_statements WHERE statement LIKE 'SELECT%'`), 250)
}

func TestAWriteThatIsSentLaterKeepsItsTurnAndFailsItsTransaction(t *testing.T) {
	database, ctx := openWith(t, `CREATE TABLE notes (n int PRIMARY KEY)`), t.Context()
	add := func(tx *db.Tx, n int) {
		_, err := tx.ExecContext(db.Later(ctx), "INSERT INTO notes VALUES (?)", n)
		require.NoError(t, err)
	}
	count := func(ctx context.Context, tx *db.Tx) (n int, err error) {
		err = tx.NewRaw("SELECT count(*) FROM notes").Scan(ctx, &n)
		return n, err
	}
	require.NoError(t, database.Transact(ctx, func(tx *db.Tx) error {
		add(tx, 1)
		n, err := count(ctx, tx)
		require.Equal(t, 1, n)
		add(tx, 2)
		return err
	}))

	for name, then := range map[string]func(*db.Tx){
		"the commit":          func(tx *db.Tx) { add(tx, 1) },
		"an overlooked read":  func(tx *db.Tx) { add(tx, 1); _, _ = count(ctx, tx) },
		"a plain statement":   func(tx *db.Tx) { add(tx, 1); _, _ = tx.ExecContext(ctx, "SELECT 1; SELECT 2") },
		"a malformed one":     func(tx *db.Tx) { _, _ = tx.ExecContext(ctx, "SELECT FROM nothing") },
		"a row that is wrong": func(tx *db.Tx) { _, _ = tx.ExecContext(ctx, "SELECT 1 / (n - 2) FROM notes ORDER BY n") },
	} {
		require.Error(t, database.Transact(ctx, func(tx *db.Tx) error {
			tx.AfterCommit(func() { t.Error("it committed") })
			add(tx, 3)
			then(tx)
			add(tx, 4)
			return nil
		}), name)
		require.Equal(t, 2, number(t, database, "SELECT count(*) FROM notes"), name)
	}
}

func TestATransactionThatAMigrationUpsetWorksWhenItIsRepeated(t *testing.T) {
	database := openWith(t, `CREATE TABLE notes AS SELECT 1 AS a`)
	var row map[string]any
	update := func(tx *db.Tx) error { return tx.NewRaw("UPDATE notes SET a = 2 RETURNING *").Scan(t.Context(), &row) }
	require.NoError(t, database.Transact(t.Context(), update))
	_, err := database.ExecContext(t.Context(), "ALTER TABLE notes ADD b int")
	require.NoError(t, err)
	require.True(t, fault.Is(fault.From(database.Transact(t.Context(), update)), fault.CodeUnavailable))
	require.NoError(t, database.Transact(t.Context(), update))
	require.Len(t, row, 2)
}

func TestAPreparedStatementOutlastsAMigration(t *testing.T) {
	database := openWith(t, `CREATE TABLE notes AS SELECT 1 AS a`)
	for _, want := range []int{1, 2} {
		var row map[string]any
		require.NoError(t, database.NewRaw("SELECT * FROM notes").Scan(db.Often(t.Context()), &row))
		require.Len(t, row, want)
		_, err := database.ExecContext(t.Context(), "ALTER TABLE notes ADD IF NOT EXISTS b int")
		require.NoError(t, err)
	}
}

func TestAConnectionKeepsABoundedNumberOfStatements(t *testing.T) {
	database := openWith(t, `SELECT`)
	for i := range 500 {
		var n int
		require.NoError(t, database.NewRaw(fmt.Sprintf("SELECT %d", i)).Scan(db.Often(t.Context()), &n))
		require.Equal(t, i, n)
	}
	require.LessOrEqual(t, number(t, database, "SELECT count(*) FROM pg_prepared_statements"), 200)
}
