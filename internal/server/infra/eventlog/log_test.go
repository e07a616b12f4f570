package eventlog

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/uptrace/bun"
	"pgregory.net/rapid"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/infra/wake"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/testkit/testenv"
	"github.com/errand/errand/migrations"
)

func TestMain(m *testing.M) {
	// The command line may still set others.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "40")
	testenv.Main(m)
}

var errRollBack = errors.New("roll back")

func openDatabase(t *testing.T) *db.DB {
	t.Helper()
	database, err := db.Open(t.Context(), testenv.Database(t), clockwork.NewFakeClock())
	require.NoError(t, err)
	t.Cleanup(func() { _ = database.Close() })
	_, err = database.Migrate(t.Context(), migrations.Files)
	require.NoError(t, err)
	return database
}

func runLog(t *testing.T, database *db.DB, bus *wake.Bus) *Log {
	t.Helper()
	l := NewLog(database, bus, slog.New(slog.NewTextHandler(t.Output(), nil)))
	var running sync.WaitGroup
	running.Go(func() { l.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return l
}

// workspace writes events of two types, whose data counts up.
type workspace struct {
	t       require.TestingT
	ctx     context.Context // acts as an admin, and times out if a test hangs
	cancel  func()
	id      id.ID
	written int
}

func newWorkspace(t require.TestingT, database *db.DB) *workspace {
	w := &workspace{t: t, id: id.New(id.Workspace)}
	w.ctx, w.cancel = context.WithTimeout(auth.With(context.Background(), auth.Caller{WorkspaceID: w.id, Role: auth.Admin}), time.Minute)
	require.NoError(t, database.Transact(w.ctx, func(tx *db.Tx) error {
		_, err := tx.ExecContext(w.ctx, "INSERT INTO workspaces VALUES (?0, ?0, ?0, now())", w.id)
		return errors.Join(err, Create(w.ctx, tx, w.id))
	}))
	return w
}

// writer is a transaction that has appended its events, and has not ended.
type writer struct {
	records []Record
	end     func(error)
}

func (w *workspace) begin(l *Log, taskID id.ID, n int) writer {
	records := make([]Record, n)
	for i := range records {
		w.written++
		records[i] = Record{WorkspaceID: w.id, Type: "TaskUpdated", At: l.db.Now(), TaskID: taskID, Data: text.JSON(strconv.Itoa(w.written))}
		if w.written%3 == 0 && taskID != "last" {
			records[i].Type = "StepUpdated"
		}
	}
	appended, verdict, ended := make(chan error, 1), make(chan error, 1), make(chan error, 1)
	go func() {
		ended <- l.db.Transact(w.ctx, func(tx *db.Tx) error {
			l.Append(tx, records...)
			appended <- tx.Send(w.ctx)
			select {
			case err := <-verdict:
				return err
			case <-w.ctx.Done():
				return w.ctx.Err()
			}
		})
	}()
	require.NoError(w.t, <-appended)
	return writer{records, func(err error) {
		verdict <- err
		require.Equal(w.t, err, <-ended)
	}}
}

func (w *workspace) head(l *Log) record.Cursor {
	cursor, err := l.Head(w.ctx)
	require.NoError(w.t, err)
	return cursor
}

// follow collects the data of events up to one of the task "last". If there is a gate, it stalls at its first event until that opens.
func (w *workspace) follow(l *Log, filter Filter, after record.Cursor, gate <-chan struct{}) (wait func() []text.JSON) {
	events, err := l.Follow(w.ctx, filter, after)
	require.NoError(w.t, err)
	done := make(chan []text.JSON, 1)
	go func() {
		var seen []text.JSON
		defer func() { done <- seen }()
		for e, err := range events {
			if err != nil {
				seen = append(seen, text.JSON(fault.From(err).Code))
				return
			}
			if seen = append(seen, e.Data); gate != nil {
				<-gate
			}
			if e.TaskID == "last" {
				return
			}
		}
	}()
	return func() []text.JSON { return <-done }
}

func TestAFollowerSeesEachCommittedEventOnceAndInOrder(t *testing.T) {
	database, bus := openDatabase(t), wake.NewBus()
	logs := []*Log{runLog(t, database, bus), runLog(t, database, bus)}

	rapid.Check(t, func(t *rapid.T) {
		w := newWorkspace(t, database)
		defer w.cancel()
		gate := make(chan struct{})
		open := sync.OnceFunc(func() { close(gate) })
		defer open()
		server := func() *Log { return logs[rapid.IntRange(0, 1).Draw(t, "server")] }

		var (
			writers   []writer
			committed []Record // the model of the log
			checks    []func()
		)
		for range rapid.IntRange(10, 30).Draw(t, "steps") {
			switch step := rapid.SampledFrom([]string{"begin", "commit", "follow", "begin", "roll back"}).Draw(t, "step"); {
			case step == "follow":
				from := rapid.IntRange(0, len(committed)).Draw(t, "from")
				filter := Filter{Types: rapid.SampledFrom([][]Type{nil, {"TaskUpdated"}}).Draw(t, "types")}
				stall := rapid.SampledFrom([]chan struct{}{nil, gate}).Draw(t, "stall")
				wait := w.follow(server(), filter, cursorAt(w.id, int64(from)), stall)
				checks = append(checks, func() {
					var want []text.JSON
					for _, r := range committed[from:] {
						if filter.Types == nil || r.Type == filter.Types[0] {
							want = append(want, r.Data)
						}
					}
					require.Equal(t, want, wait())
				})
			case len(writers) == 0 || step == "begin" && len(writers) < 6:
				size := rapid.SampledFrom([]int{1, 2, 3, 1, 2, keyset.MaxSize, windowSize + 1}).Draw(t, "events")
				writers = append(writers, w.begin(server(), "task", size))
			default:
				i := rapid.IntRange(0, len(writers)-1).Draw(t, "writer")
				if step == "roll back" {
					writers[i].end(errRollBack)
				} else {
					writers[i].end(nil)
					committed = append(committed, writers[i].records...)
					require.Equal(t, cursorAt(w.id, int64(len(committed))), w.head(server()))
				}
				writers = slices.Delete(writers, i, i+1)
			}
		}
		last := w.begin(server(), "last", 1)
		last.end(nil)
		committed = append(committed, last.records...)
		open()
		for _, check := range checks {
			check()
		}
	})
}

func TestTheEventsOfAWriterThatDiedAfterItsCommitArrive(t *testing.T) {
	database := openDatabase(t)
	dead, alive := NewLog(database, wake.NewBus(), slog.Default()), runLog(t, database, wake.NewBus())
	w := newWorkspace(t, database)
	defer w.cancel()

	wait := w.follow(alive, Filter{}, "", nil)
	w.begin(dead, "last", 1).end(nil)
	require.Equal(t, []text.JSON{"1"}, wait())
}

func TestOneEventWakesEveryFollowerOfACrowd(t *testing.T) {
	database := openDatabase(t)
	l := runLog(t, database, wake.NewBus())
	for _, size := range []int{firstWave, firstWave + 1, 10 * firstWave} {
		w, crowd := newWorkspace(t, database), make([]wake.Signal, size)
		t.Cleanup(w.cancel)
		for i := range crowd {
			f := newFollower(view{})
			_, leave := l.join(bounds{WorkspaceID: w.id}, f)
			crowd[i] = f.woken
			t.Cleanup(leave)
		}
		w.begin(l, "last", 1).end(nil)
		for i, woken := range crowd {
			select {
			case <-woken:
			case <-w.ctx.Done():
				require.FailNow(t, "left asleep", "follower %d of %d", i+1, size)
			}
		}
	}
}

func TestPruningOvertakesAStalledFollowerWithAnErrorAndNoGap(t *testing.T) {
	database := openDatabase(t)
	l := runLog(t, database, wake.NewBus())
	w, untouched := newWorkspace(t, database), newWorkspace(t, database)
	defer w.cancel()
	defer untouched.cancel()
	start := w.head(l)
	w.begin(l, "task", max(pruneBatch, numberBatch)+1).end(nil)
	end := w.head(l)

	events, err := l.Follow(w.ctx, Filter{}, start)
	require.NoError(t, err)
	var seen int64
	for e, err := range events {
		if err != nil {
			assert.True(t, fault.Is(err, fault.CodeCursorExpired), err)
			break
		}
		seen++
		require.Equal(t, seen, e.Seq)
		if seen == 1 {
			database.Clock.(*clockwork.FakeClock).Advance(time.Hour)
			untouched.begin(l, "task", 1).end(nil)
			untouched.head(l)
			require.NoError(t, l.Prune(w.ctx, database.Now()))
		}
	}
	require.EqualValues(t, replayBatch, seen)

	emptied, err := l.Page(w.ctx, Filter{}, keyset.Request{Size: 1})
	require.NoError(t, err)
	require.Equal(t, keyset.Info{EndCursor: end}, emptied.Info)
	kept, err := l.Page(untouched.ctx, Filter{}, keyset.Request{Size: 1})
	require.NoError(t, err)
	require.Len(t, kept.Nodes, 1)
}

// beforeRead runs a function before each read of events.
type beforeRead func()

func (f beforeRead) BeforeQuery(ctx context.Context, e *bun.QueryEvent) context.Context {
	if strings.Contains(e.Query, `FROM "events"`) {
		f()
	}
	return ctx
}

func (beforeRead) AfterQuery(context.Context, *bun.QueryEvent) {}

func TestAPageWithoutACursorCannotExpire(t *testing.T) {
	database := openDatabase(t)
	l, w := runLog(t, database, wake.NewBus()), newWorkspace(t, database)
	defer w.cancel()
	w.begin(l, "task", 1).end(nil)

	prune := beforeRead(func() { require.NoError(t, l.Prune(w.ctx, database.Now().Add(time.Hour))) })
	raced := NewLog(&db.DB{DB: database.WithQueryHook(prune), Clock: database.Clock}, wake.NewBus(), slog.Default())
	p, err := raced.Page(w.ctx, Filter{}, keyset.Request{Size: 1})
	require.NoError(t, err)
	require.Empty(t, p.Nodes)
}

func TestAnEventWakesOnlyItsFollowersWhoSkipTheRest(t *testing.T) {
	all := followers{}
	join := func(v view) *follower {
		f := newFollower(v)
		all.add(f)
		return f
	}
	left := join(view{Filter: Filter{TaskID: "task_1"}})
	concerned := map[*follower]int64{
		join(view{}): 11,
		join(view{Filter: Filter{TaskID: "task_1"}}):                12,
		join(view{Filter: Filter{SessionID: "session_1"}}):          12,
		join(view{Filter: Filter{BotID: "bot_1"}}):                  12,
		join(view{caller: auth.Caller{ExecutionID: "execution_1"}}): 13,
		join(view{Filter: Filter{Types: []Type{"StepUpdated"}}}):    13,
	}
	others := []*follower{
		join(view{Filter: Filter{TaskID: "task_2"}}), join(view{Filter: Filter{TaskID: "task_1", Types: []Type{"TaskDeleted"}}}),
	}
	all.remove(left)
	all.notify(10, []*Event{
		{Seq: 11, Record: Record{Type: "TaskUpdated", TaskID: "task_3"}},
		{Seq: 12, Record: Record{Type: "TaskUpdated", TaskID: "task_1", SessionID: "session_1", BotID: "bot_1"}},
		{Seq: 13, Record: Record{Type: "StepUpdated", TaskID: "task_1", ExecutionID: "execution_1"}},
	})
	for f, first := range concerned {
		require.Len(t, f.woken, 1)
		require.Equal(t, first-1, f.wait(2))
	}
	for _, f := range append(others, left) {
		require.Empty(t, f.woken)
	}

	all.notify(13, []*Event{{Seq: 20}})
	for _, f := range others {
		require.EqualValues(t, 13, f.wait(2), "a gap may hide anyone's events")
	}
}
