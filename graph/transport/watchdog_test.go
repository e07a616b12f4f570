package transport

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAWatchdogBarksOnlyAtWhatGoesOnForTheWholeTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var barks atomic.Int32
		w := &watchdog{after: 15 * time.Second, bark: func() { barks.Add(1) }}
		pass := func(seconds int) int32 {
			<-time.After(time.Duration(seconds) * time.Second) // of a fake clock
			synctest.Wait()
			return barks.Load()
		}
		w.begin()
		require.Zero(t, pass(10))
		w.end()
		require.Zero(t, pass(60))

		w.begin()
		require.Zero(t, pass(10))
		w.begin()
		require.Zero(t, pass(14))
		require.EqualValues(t, 1, pass(1))
	})
}
