package transport

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAWatchdogFiresOnlyForAnActivityThatLastsTheWholeTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var timeouts atomic.Int32
		w := &watchdog{after: 15 * time.Second, onTimeout: func() { timeouts.Add(1) }}
		deliver := func(seconds int) int32 {
			<-time.After(time.Duration(seconds) * time.Second) // of a fake clock
			synctest.Wait()
			return timeouts.Load()
		}
		w.begin()
		require.Zero(t, deliver(10))
		w.end()
		require.Zero(t, deliver(60))

		w.begin()
		require.Zero(t, deliver(10))
		w.begin()
		require.Zero(t, deliver(14))
		require.EqualValues(t, 1, deliver(1))
	})
}
