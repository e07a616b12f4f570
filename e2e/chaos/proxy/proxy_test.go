package proxy_test

import (
	"net/url"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/e2e/chaos/proxy"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestATrapCutsOnTheChosenSideOfACommit(t *testing.T) {
	ctx, database := t.Context(), testenv.Database(t)
	direct, err := pgx.Connect(ctx, database)
	require.NoError(t, err)
	defer direct.Close(ctx)
	_, err = direct.Exec(ctx, "CREATE TABLE notes (moment integer)")
	require.NoError(t, err)

	u, err := url.Parse(database)
	require.NoError(t, err)
	target := u.Host
	p, err := proxy.Listen(func() string { return target }, proxy.Postgres)
	require.NoError(t, err)
	defer p.Close()
	u.Host = p.Addr()

	for moment, kept := range map[proxy.Moment]int{proxy.BeforeCommit: 0, proxy.AfterCommit: 1} {
		conn, err := pgx.Connect(ctx, u.String())
		require.NoError(t, err)
		commit := func(statement string) error {
			return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
				_, err := tx.Exec(ctx, statement, int(moment))
				return err
			})
		}
		end := p.Trap(moment, 5)
		require.NoError(t, commit("SELECT $1::integer"), "a transaction that only reads passes")
		require.Error(t, commit("INSERT INTO notes VALUES ($1)"))
		require.Equal(t, 1, end())

		var rows int
		require.NoError(t, direct.QueryRow(ctx, "SELECT count(*) FROM notes WHERE moment = $1", int(moment)).Scan(&rows))
		require.Equal(t, kept, rows)
	}
}
