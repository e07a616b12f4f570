package testenv

import (
	"cmp"
	"net/url"
	"os"
	"testing"

	goredis "github.com/redis/go-redis/v9"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/infra/embedded"
)

// Redis returns the URL of a new, empty Redis, which stops when the test ends.
// It is a real server when ERRAND_TEST_REDIS_SERVER names the program, and
// else the in-process one.
func Redis(t testing.TB) string {
	t.Helper()
	start := embedded.StartRedis
	if program := os.Getenv("ERRAND_TEST_REDIS_SERVER"); program != "" {
		start = func() (*embedded.Redis, error) { return embedded.StartRedisServer(t.Context(), program) }
	}
	redis, err := start()
	require.NoError(t, err)
	t.Cleanup(redis.Stop)
	return redis.URL()
}

// RedisUser starts a real Redis, and returns the URL of a user who may do everything but what the ACL rules take away.
func RedisUser(t testing.TB, rules ...any) string {
	t.Helper()
	redis, err := embedded.StartRedisServer(t.Context(), cmp.Or(os.Getenv("ERRAND_TEST_REDIS_SERVER"), "redis-server"))
	require.NoError(t, err)
	t.Cleanup(redis.Stop)
	options, err := goredis.ParseURL(redis.URL())
	require.NoError(t, err)
	admin := goredis.NewClient(options)
	defer admin.Close()
	create := []any{"ACL", "SETUSER", "limited", "on", ">" + options.Password, "allkeys", "allchannels", "allcommands"}
	require.NoError(t, admin.Do(t.Context(), append(create, rules...)...).Err())
	return (&url.URL{Scheme: "redis", User: url.UserPassword("limited", options.Password), Host: options.Addr}).String()
}
