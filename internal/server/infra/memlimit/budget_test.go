package memlimit

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/id"
)

func smallest() *Pool { return &Pool{size: smallestPool, byHolder: map[id.ID]int64{}} }

func TestWorkIsRefusedPastItsOwnLimitAndStaysRefused(t *testing.T) {
	pool := smallest()
	ctx, release := pool.ForCall(t.Context(), "a")
	require.NoError(t, Spend(ctx, maxBudget))
	require.ErrorIs(t, Spend(ctx, 1), ErrTooMuch)
	require.ErrorIs(t, Spend(ctx, 0), ErrTooMuch)
	require.NoError(t, Spend(Without(ctx), 2*maxBudget))
	release()
	require.Zero(t, pool.Taken())
	require.Empty(t, pool.byHolder)
}

func TestAHolderWhoTakesAllLeavesRoomForOthersAndForItsOwnSmallCalls(t *testing.T) {
	pool := smallest()
	spend := func(begin func(context.Context, id.ID) (context.Context, func()), holder id.ID, bytes int) error {
		ctx, _ := begin(t.Context(), holder)
		return Spend(ctx, bytes)
	}
	exhaust := func(begin func(context.Context, id.ID) (context.Context, func()), holder id.ID) {
		var err error
		for err == nil {
			err = spend(begin, holder, 2*freeBytes)
		}
		require.ErrorIs(t, err, ErrBusy)
	}

	exhaust(pool.ForEvent, "stalled")
	require.ErrorIs(t, spend(pool.ForCall, "stalled", 2*smallCall), ErrBusy)
	require.NoError(t, spend(pool.ForCall, "stalled", smallCall/2))
	require.NoError(t, spend(pool.ForCall, "other", maxBudget))

	for _, holder := range []id.ID{"b", "c", "d"} {
		exhaust(pool.ForCall, holder)
	}
	require.LessOrEqual(t, pool.Taken(), pool.Size())
	require.NoError(t, spend(pool.ForCall, "b", freeBytes))
}

func TestWorkThatOutlivesItsReleaseTakesNothing(t *testing.T) {
	pool := smallest()
	ctx, release := pool.ForCall(t.Context(), "a")
	release()
	require.NoError(t, Spend(ctx, smallCall))
	require.Zero(t, pool.Taken())
}

func TestWorkThatFoundNoRoomWaitsForItAndHoldsNothingMeanwhile(t *testing.T) {
	pool := smallest()
	first, release := pool.ForEvent(t.Context(), "a")
	require.NoError(t, Spend(first, maxBudget/2))
	require.False(t, WaitToRetry(first), "it was not refused")
	held := pool.Taken()

	second, _ := pool.ForEvent(t.Context(), "a")
	require.NoError(t, Spend(second, maxBudget/4))
	require.ErrorIs(t, Spend(second, maxBudget/2), ErrBusy)
	impatient, cancel := context.WithCancel(second)
	cancel()
	require.False(t, WaitToRetry(impatient))
	require.Equal(t, held, pool.Taken())

	go release()
	require.True(t, WaitToRetry(second))
	require.NoError(t, Spend(second, maxBudget))
	require.ErrorIs(t, Spend(second, 1), ErrTooMuch)
	require.False(t, WaitToRetry(second), "no wait would help")
}

func TestWhatIsDroppedCanBeSpentAgain(t *testing.T) {
	ctx, _ := smallest().ForCall(t.Context(), "a")
	rewind := Mark(ctx)
	for range 3 {
		rewind()
		require.NoError(t, Spend(ctx, maxBudget))
	}
}

func TestJSONCostsByItsValuesAndNotByWhatItsStringsHold(t *testing.T) {
	cost := func(text string) int {
		ctx, _ := smallest().ForCall(t.Context(), "a")
		_, err := io.ReadAll(JSON(ctx, iotest.OneByteReader(strings.NewReader(text))))
		require.NoError(t, err)
		return int(ctx.Value(key{}).(*budget).spent.Load()) - copies*len(text)
	}
	require.Equal(t, 4*valueCost, cost(`[{},{}]`))
	require.Zero(t, cost(`"[{},\"{}]"`))
	require.Equal(t, 2*valueCost, cost(`["\\",1]`))
}
