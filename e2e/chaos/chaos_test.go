//go:build interop && linux

package chaos_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/e2e/chaos"
	"github.com/errand/errand/e2e/chaos/check"
	"github.com/errand/errand/e2e/chaos/faults"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestNothingIsLostOrDoubledUnderFaults(t *testing.T) {
	config := chaos.Full(1, testenv.Binary(t), os.Getenv("ERRAND_TEST_REDIS_SERVER"))
	config.Floor = check.Floor{Executions: 40, Faults: 20, Landings: 6, Fixes: 1, Deliveries: 1, Edits: 10}
	config.Faults = faults.Plan{Gap: 400 * time.Millisecond, Length: time.Second}
	config.Pace = 250 * time.Millisecond
	// A call whose worker dies is repeated only after 40 seconds.
	config.Webhooks = false

	result, err := chaos.Run(t.Context(), config)
	require.NoError(t, err)
	t.Log(result)
	require.Empty(t, result.Violations)
}
