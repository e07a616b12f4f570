package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) { Main(m) }

func TestEachDatabaseStartsEmpty(t *testing.T) {
	for range 2 {
		require.NoError(t, execute(Database(t), "CREATE TABLE once (id int)"))
	}
}

func TestDatabaseIsDroppedDespiteOpenConnections(t *testing.T) {
	var url string
	var conn *pgx.Conn
	t.Run("user", func(t *testing.T) {
		var err error
		url = Database(t)
		conn, err = pgx.Connect(t.Context(), url)
		require.NoError(t, err)
	})
	defer conn.Close(t.Context())

	require.ErrorContains(t, execute(url, "SELECT 1"), "does not exist")
}

func TestEachRedisStartsEmpty(t *testing.T) {
	for range 2 {
		created, err := redisClient(t).SetNX(t.Context(), "once", 1, 0).Result()
		require.NoError(t, err)
		require.True(t, created)
	}
}

func TestRedisIsRealExactlyWhenAProgramIsNamed(t *testing.T) {
	info := redisClient(t).Info(t.Context(), "server").Val()

	require.Equal(t, os.Getenv("ERRAND_TEST_REDIS_SERVER") != "", strings.Contains(info, "process_id:"))
}

func TestBinaryIsBuiltFromAnyFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	path := Binary(t)

	require.Equal(t, "errand", strings.TrimSuffix(filepath.Base(path), ".exe"))
	require.NoError(t, exec.CommandContext(t.Context(), path, "--help").Run())
}

func redisClient(t *testing.T) *redis.Client {
	t.Helper()
	options, err := redis.ParseURL(Redis(t))
	require.NoError(t, err)
	client := redis.NewClient(options)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	return client
}
