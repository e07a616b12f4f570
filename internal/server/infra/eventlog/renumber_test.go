package eventlog

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/infra/wake"
	"github.com/errand/errand/internal/server/record"
)

func TestRenumberingExpiresEveryEarlierCursorAndKeepsTheEvents(t *testing.T) {
	t.Parallel()
	database := openDatabase(t)
	l := NewLog(database, wake.NewBus(), slog.New(slog.DiscardHandler))
	w := newWorkspace(t, database)
	defer w.cancel()
	w.begin(l, "first", 2).end(nil)
	stored := w.head(l)
	w.begin(l, "last", 1).end(nil)
	// A log that was restored from the same backup a second ago, and has grown by a thousand.
	lost := cursorAt(w.id, database.Now().Add(-time.Second).UnixMicro()+1000)

	for range 2 { // the clock stands still
		head := w.head(l)
		require.NoError(t, database.Transact(w.ctx, func(tx *db.Tx) error {
			shift, err := Renumber(w.ctx, tx)
			if err == nil {
				stored, err = shift.Apply(w.id, stored)
			}
			return err
		}))
		for _, earlier := range []record.Cursor{head, lost} {
			_, err := l.Follow(w.ctx, Filter{}, earlier)
			require.ErrorIs(t, err, errPruned)
		}
		assert.Equal(t, []text.JSON{"3"}, w.follow(l, Filter{}, stored, nil)())
		all, err := l.Page(w.ctx, Filter{}, keyset.Request{Size: 10})
		require.NoError(t, err)
		assert.Len(t, all.Nodes, 3)
	}
}

func TestRenumberingEndsAFollowerThatIsConnected(t *testing.T) {
	t.Parallel()
	database := openDatabase(t)
	l := runLog(t, database, wake.NewBus())
	w := newWorkspace(t, database)
	defer w.cancel()
	w.begin(l, "first", 1).end(nil)
	seen := w.follow(l, Filter{}, w.head(l), nil)

	require.NoError(t, database.Transact(w.ctx, func(tx *db.Tx) error {
		_, err := Renumber(w.ctx, tx)
		return err
	}))
	assert.Equal(t, []text.JSON{text.JSON(fault.CodeCursorExpired)}, seen())
}
