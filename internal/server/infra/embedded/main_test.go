package embedded

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

// parentVariable makes the test binary act as Errand on the folder it names.
const parentVariable = "LOCALSTACK_TEST_PARENT"

func TestMain(m *testing.M) {
	if dir := os.Getenv(parentVariable); dir != "" {
		if err := actAsParent(dir); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	goleak.VerifyTestMain(m)
}

// actAsParent prints the database's URL, reports an interrupt, and stops the
// database when its standard input ends.
func actAsParent(dir string) error {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	postgres, err := StartPostgres(context.Background(), dir, quick())
	if err != nil {
		return err
	}
	fmt.Println(postgres.URL())
	go func() { fmt.Println(<-interrupts) }()
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		return err
	}
	if err := postgres.Stop(); err != nil {
		return err
	}
	return postgres.Err()
}

func quick() PostgresOptions {
	return PostgresOptions{Settings: map[string]string{"fsync": "off"}}
}

func scratch(t *testing.T) string {
	t.Helper()
	dir, err := ScratchDir()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	return dir
}

func start(t *testing.T, dir string) *Postgres {
	t.Helper()
	return startWith(t, dir, quick())
}

func startWith(t *testing.T, dir string, opts PostgresOptions) *Postgres {
	t.Helper()
	postgres, err := StartPostgres(t.Context(), dir, opts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, postgres.Stop()) })
	return postgres
}

// startError returns the one line with which a start fails.
func startError(t *testing.T, dir string, opts PostgresOptions) string {
	t.Helper()
	postgres, err := StartPostgres(t.Context(), dir, opts)
	if err == nil {
		require.NoError(t, postgres.Stop())
	}
	require.Error(t, err)
	require.NotContains(t, err.Error(), "\n")
	return err.Error()
}

// try runs statements and returns the first value that they select, if any.
func try(ctx context.Context, url, statements string) (string, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.PgConn().Exec(ctx, statements).ReadAll()
	for _, result := range results {
		if len(result.Rows) > 0 {
			return string(result.Rows[0][0]), err
		}
	}
	return "", err
}

func query(t *testing.T, url, statements string) string {
	t.Helper()
	value, err := try(t.Context(), url, statements)
	require.NoError(t, err)
	return value
}

func writeNote(t *testing.T, url string) {
	t.Helper()
	query(t, url, "CREATE TABLE notes AS SELECT 'kept' AS body")
}

func requireNote(t *testing.T, url string) {
	t.Helper()
	require.Equal(t, "kept", query(t, url, "SELECT body FROM notes"))
}
