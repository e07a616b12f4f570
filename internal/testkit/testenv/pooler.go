package testenv

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/infra/embedded"
)

const poolerSettings = `[databases]
* = host=%s port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = plain
auth_file = users
pool_mode = transaction
; Each transaction gets another session, if there is one.
server_round_robin = 1
`

// Pooler starts a PgBouncer in transaction mode in front of a database, and returns the URL that leads through it.
// It stops when the test ends.
func Pooler(t testing.TB, databaseURL string) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer") // Debian's, which is only on root's PATH
	}
	require.NoError(t, err, "run scripts/install-tools pgbouncer")
	database, err := pgconn.ParseConfig(databaseURL)
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := listener.Addr().(*net.TCPAddr)
	require.NoError(t, listener.Close())

	dir, err := embedded.ScratchDir()
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	settings := fmt.Sprintf(poolerSettings, database.Host, database.Port, address.Port)
	if os.Geteuid() == 0 {
		settings += "user = nobody\n" // It refuses to run as root.
	}
	for name, content := range map[string]string{"pgbouncer.ini": settings, "users": fmt.Sprintf("%q %q\n", database.User, database.Password)} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	cmd := exec.Command(program, "pgbouncer.ini") //nolint:noctx // It must outlast the test's context, for the cleanups.
	cmd.Dir, cmd.Stderr = dir, t.Output()
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})

	pooled := (&url.URL{
		Scheme: "postgres", User: url.UserPassword(database.User, database.Password),
		Host: address.String(), Path: database.Database, RawQuery: "sslmode=disable",
	}).String()
	require.Eventually(t, func() bool { return execute(pooled, ";") == nil }, time.Minute, 10*time.Millisecond)
	return pooled
}
