package db_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/testkit/testenv"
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

func TestAStatementStoresAndReadsWhatBunDoes(t *testing.T) {
	type sample struct {
		Key   int
		Words string
		Maybe *string
		Count int64
		Share float64
		Flag  bool
		At    time.Time
		Bytes []byte
		List  []string
	}
	const schema = `CREATE TABLE samples (key int, words text, maybe text, count bigint, share float8, flag bool, at timestamptz, bytes bytea, list json)`
	pooled, err := db.Open(t.Context(), testenv.Pooler(t, testenv.Database(t)), clockwork.NewFakeClock())
	require.NoError(t, err)
	defer pooled.Close()
	require.NoError(t, pooled.Send(t.Context(), db.SQL(schema)))
	direct := openWith(t, schema)

	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", "'", "''", `\`, `"`, "$1", "?", ";", "--", "/*", "E'", `\u0000`, "é", "\n"}
	for key := range 200 {
		want := &sample{Key: key, Count: random.Int64()>>random.IntN(64) - 9, Share: random.NormFloat64() * 1e3, Flag: key%2 == 0, At: time.UnixMicro(random.Int64N(1 << 52))}
		for range random.IntN(6) {
			want.Words += pieces[random.IntN(len(pieces))]
		}
		if want.Bytes, want.List = []byte(want.Words+"\x00"), []string{want.Words + "\x00"}; key%3 == 0 {
			want.Maybe = &want.Words
		}
		for _, database := range []*db.DB{direct, pooled} {
			require.NoError(t, database.Send(t.Context(), db.Insert(want)))
			byBun, err := db.All[sample](t.Context(), database.NewSelect().Model((*sample)(nil)).Where("key = ? AND words = ?", key, want.Words))
			require.NoError(t, err)
			byStatement, err := db.Query[sample](t.Context(), database, db.SQL(db.SelectFrom[sample]()+" WHERE key = $1 AND words = $2", key, want.Words))
			require.NoError(t, err)
			require.Equal(t, []*sample{want}, byBun)
			require.Equal(t, []*sample{want}, byStatement)
		}
	}
	require.Equal(t, 200, number(t, direct, `SELECT max(generic_plans) FROM pg_prepared_statements WHERE statement LIKE 'SELECT%'`))
}

func TestAQueuedWriteKeepsItsTurnAndFailsItsTransaction(t *testing.T) {
	database, ctx := openWith(t, `CREATE TABLE notes (n int PRIMARY KEY)`), t.Context()
	add := func(tx *db.Tx, n int) { tx.Queue(db.SQL("INSERT INTO notes VALUES ($1)", n)) }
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
		"a malformed batch":   func(tx *db.Tx) { _ = tx.Send(ctx, db.SQL("SELECT FROM nothing")) },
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

func TestAStatementOutlastsAMigrationThatAddsAColumn(t *testing.T) {
	type note struct{ A int }
	database := openWith(t, `CREATE TABLE notes AS SELECT 1 AS a`)
	for range 2 {
		notes, err := db.Query[note](t.Context(), database, db.SQL(db.SelectFrom[note]()))
		require.NoError(t, err)
		require.Equal(t, []*note{{A: 1}}, notes)
		_, err = database.ExecContext(t.Context(), "ALTER TABLE notes ADD IF NOT EXISTS b int")
		require.NoError(t, err)
	}
}

func TestAConnectionKeepsABoundedNumberOfStatements(t *testing.T) {
	database := openWith(t, `SELECT`)
	for i := range 500 {
		var n int
		require.NoError(t, database.Send(t.Context(), db.SQL(fmt.Sprintf("SELECT %d", i)).Scan(&n)))
		require.Equal(t, i, n)
	}
	require.Less(t, number(t, database, "SELECT count(*) FROM pg_prepared_statements"), 300)
}
