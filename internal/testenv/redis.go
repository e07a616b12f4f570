package testenv

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/localstack"
)

// Redis returns the URL of a new, empty Redis, which stops when the test ends.
// It is a real server when ERRAND_TEST_REDIS_SERVER names the program, and
// else the in-process one.
func Redis(t testing.TB) string {
	t.Helper()
	start := localstack.StartRedis
	if program := os.Getenv("ERRAND_TEST_REDIS_SERVER"); program != "" {
		start = func() (*localstack.Redis, error) { return localstack.StartRedisServer(t.Context(), program) }
	}
	redis, err := start()
	require.NoError(t, err)
	t.Cleanup(redis.Stop)
	return redis.URL()
}
