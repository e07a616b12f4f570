package embedded

import (
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

func connect(t *testing.T, options *redis.Options) *redis.Client {
	t.Helper()
	client := redis.NewClient(options)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	return client
}

func TestRedisKeysExpire(t *testing.T) {
	clock := clockwork.NewFakeClock()
	server, err := startRedis(clock)
	require.NoError(t, err)
	defer server.Stop()
	options, err := redis.ParseURL(server.URL())
	require.NoError(t, err)
	client := connect(t, options)
	require.NoError(t, client.Set(t.Context(), "brief", 1, time.Minute).Err())
	require.NoError(t, client.Set(t.Context(), "long", 1, time.Hour).Err())

	clock.Advance(time.Minute)

	require.Eventually(t, func() bool { return client.Exists(t.Context(), "brief").Val() == 0 }, time.Minute, pollInterval)
	require.Equal(t, 59*time.Minute, client.TTL(t.Context(), "long").Val())
}

func TestRedisAsksForItsPasswordOnLoopback(t *testing.T) {
	server, err := StartRedis()
	require.NoError(t, err)
	defer server.Stop()
	options, err := redis.ParseURL(server.URL())
	require.NoError(t, err)

	require.Contains(t, options.Addr, "127.0.0.1:")
	require.NoError(t, connect(t, options).Set(t.Context(), "key", 1, 0).Err())
	require.ErrorContains(t, connect(t, &redis.Options{Addr: options.Addr}).Get(t.Context(), "key").Err(), "NOAUTH")
}

func TestMissingRedisServerIsNamed(t *testing.T) {
	_, err := StartRedisServer(t.Context(), "no-such-redis-server")

	require.ErrorContains(t, err, "no-such-redis-server")
}
