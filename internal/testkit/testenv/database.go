package testenv

import (
	"context"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/infra/embedded"
)

var databases atomic.Int64

// Database returns the URL of a new, empty database, which is dropped when the
// test ends. The first call starts the cluster that the test binary shares.
func Database(t testing.TB) string {
	t.Helper()
	name, databaseURL := createDatabase(t)
	t.Cleanup(func() {
		require.NoError(t, execute(shared(t, startCluster), "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)"))
	})
	return databaseURL
}

func createDatabase(t testing.TB) (name, databaseURL string) {
	t.Helper()
	cluster := shared(t, startCluster)
	name = fmt.Sprintf("test_%d", databases.Add(1))
	require.NoError(t, execute(cluster, "CREATE DATABASE "+name+" TEMPLATE template0"))
	u, err := url.Parse(cluster)
	require.NoError(t, err)
	u.Path = name
	return name, u.String()
}

var startCluster = sync.OnceValues(func() (string, error) {
	dir, err := embedded.ScratchDir()
	if err != nil {
		return "", err
	}
	atExit(func() error { return os.RemoveAll(dir) })
	postgres, err := embedded.StartPostgres(context.Background(), dir, embedded.PostgresOptions{
		Settings: map[string]string{"fsync": "off", "full_page_writes": "off", "max_connections": "400"},
	})
	if err != nil {
		return "", err
	}
	atExit(func() error { return errors.Join(postgres.Stop(), postgres.Err()) })
	return postgres.URL(), speedUpAuthentication(postgres.URL())
})

// speedUpAuthentication stores the cluster's password with one hash round. The password is random, so the usual 4,096
// rounds add no protection, and under the race detector they take longer than a test's queries.
func speedUpAuthentication(cluster string) error {
	u, err := url.Parse(cluster)
	if err != nil {
		return err
	}
	sign := func(key []byte, message string) []byte {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(message))
		return mac.Sum(nil)
	}
	password, _ := u.User.Password()
	salt, encode := rand.Text(), base64.StdEncoding.EncodeToString
	salted, err := pbkdf2.Key(sha256.New, password, []byte(salt), 1, sha256.Size)
	if err != nil {
		return err
	}
	stored := sha256.Sum256(sign(salted, "Client Key"))
	return execute(cluster, fmt.Sprintf("ALTER ROLE CURRENT_USER PASSWORD 'SCRAM-SHA-256$1:%s$%s:%s'",
		encode([]byte(salt)), encode(stored[:]), encode(sign(salted, "Server Key"))))
}

// execute runs a statement. It does not use the test's context, which is already canceled during cleanup.
func execute(url, statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}
