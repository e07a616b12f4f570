package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/uptrace/bun"
	"pgregory.net/rapid"

	"github.com/errand/errand/internal/testkit/apptest"
)

const (
	pollEvents = `query($after: Cursor, $filter: EventFilter, $first: Int) { events(after: $after, filter: $filter, first: $first) {
		nodes { __typename cursor } pageInfo { endCursor hasNextPage } } }`
	watchCursors = `subscription($after: Cursor, $filter: EventFilter) { events(after: $after, filter: $filter) { cursor } }`
)

// operatorSession connects to a server's database, as its operator could.
func operatorSession(t *testing.T, databaseURL string) (exec func(sql string) (rows int64)) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), databaseURL)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return func(sql string) int64 {
		tag, err := conn.Exec(t.Context(), sql)
		assert.NoError(t, err)
		return tag.RowsAffected()
	}
}

// interruption runs a function once, after the first statement that contains some text.
type interruption struct {
	after string
	do    atomic.Pointer[func()]
}

func (*interruption) BeforeQuery(ctx context.Context, _ *bun.QueryEvent) context.Context { return ctx }

func (i *interruption) AfterQuery(_ context.Context, e *bun.QueryEvent) {
	if strings.Contains(e.Query, i.after) {
		if do := i.do.Swap(nil); do != nil {
			(*do)()
		}
	}
}

func TestNothingFallsBetweenAQueryAndItsEventCursor(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		after          string
		listed, logged int
	}{
		"a change as the cursor is taken": {"SELECT EXISTS (SELECT FROM pending_events", 1, 0},
		"a change as the state is read":   {`FROM "tasks"`, 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			hook := &interruption{after: c.after}
			reader := w.Another(apptest.WithoutWorker, func(s *apptest.Server) { s.Config.QueryHook = hook }).Admin
			hook.do.Store(new(func() {
				assert.Empty(t, w.admin.Try(createTask, vars{"input": vars{"botId": w.bot.ID, "title": "Meanwhile"}}).Code())
				assert.Empty(t, w.admin.Try(`{ eventCursor }`).Code()) // which gives the event its number
			}))

			state := reader.Do(`{ tasks { nodes { id } } ... on Query { at: eventCursor } }`)
			require.Len(t, state.Get("tasks.nodes").Array(), c.listed)
			require.Len(t, reader.Do(pollEvents, vars{"after": state.Get("at").String()}).Get("events.nodes").Array(), c.logged)
			w.expect("TaskCreated")
		})
	}
}

func TestAnEmptyPageOfEventsMovesAPollerOn(t *testing.T) {
	w := newWorld(t)
	start, deletions := w.cursor, vars{"types": "TaskDeleted"}
	r := w.upcoming()

	none := w.admin.Do(pollEvents, vars{"after": start, "first": 0}).Get("events.pageInfo")
	require.JSONEq(t, fmt.Sprintf(`{"endCursor": %q, "hasNextPage": true}`, start), none.Raw)

	empty := w.admin.Do(pollEvents, vars{"after": start, "filter": deletions}).Get("events")
	require.JSONEq(t, fmt.Sprintf(`{"nodes": [], "pageInfo": {"endCursor": %q, "hasNextPage": false}}`, w.cursor), empty.Raw)

	w.admin.Do(`mutation($id: ID!) { deleteTask(id: $id) { id } }`, vars{"id": r.task})
	next := w.admin.Do(pollEvents, vars{"after": empty.Get("pageInfo.endCursor").String(), "filter": deletions})
	require.Equal(t, []string{"TaskDeleted"}, labels(next.Get("events.nodes").Array()))
	w.expect("TaskDeleted")
}

func TestACursorExpiresWithTheEventsAfterIt(t *testing.T) {
	w := newWorld(t)
	old := w.cursor
	w.upcoming()
	lastPruned := w.cursor
	w.Clock.Advance(20 * 24 * time.Hour)
	w.upcoming()
	w.Clock.Advance(11 * 24 * time.Hour)

	require.Eventually(t, func() bool {
		w.Clock.Advance(time.Minute)
		return w.admin.Try(pollEvents, vars{"after": old}).Code() != ""
	}, apptest.Patience, 20*time.Millisecond)
	require.Contains(t, w.admin.Try(pollEvents, vars{"after": old}).Refused("CURSOR_EXPIRED", "after"), "eventCursor")
	w.admin.Subscribe(watchCursors, vars{"after": old}).Next().Refused("CURSOR_EXPIRED", "after")

	for _, from := range []any{lastPruned, nil} {
		require.Equal(t, []string{w.cursor}, texts(w.admin.Do(pollEvents, vars{"after": from}).Get("events.nodes.#.cursor")))
	}
}

func TestACursorFromElsewhereIsRefused(t *testing.T) {
	w := newWorld(t)
	w.upcoming()
	for cursor, code := range map[string]string{
		"nonsense":         "INVALID_INPUT",
		w.cursor[1:]:       "INVALID_INPUT",
		"-" + w.cursor[1:]: "INVALID_INPUT",
		w.cursor + "\x00":  "INVALID_INPUT",
		w.admin.Do(`{ tasks { pageInfo { endCursor } } }`).Get("tasks.pageInfo.endCursor").String(): "INVALID_INPUT",
		w.NewWorkspace("other").Do(`{ eventCursor }`).Get("eventCursor").String():                   "INVALID_INPUT",
		"1" + w.cursor[1:]: "CURSOR_EXPIRED", // past the end, as after a restore
	} {
		w.admin.Try(pollEvents, vars{"after": cursor}).Refused(code, "after")
		stream := w.admin.Subscribe(watchCursors, vars{"after": cursor})
		stream.Next().Refused(code, "after")
		require.True(t, stream.End())
	}
	w.admin.Try(pollEvents, vars{"filter": vars{"types": []string{"Task"}}}).Refused("INVALID_INPUT", "filter.types")
}

// commitByTitle blocks the commit of a task called "late" for as long as the test holds lock 1, and fails the commit
// of a task called "doomed". By then, their events have been written.
const commitByTitle = `
	CREATE FUNCTION commit_by_title() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		IF NEW.title = 'late' THEN PERFORM pg_advisory_xact_lock_shared(1); END IF;
		IF NEW.title = 'doomed' THEN RAISE serialization_failure; END IF;
		RETURN NULL;
	END $$;
	CREATE CONSTRAINT TRIGGER commit_by_title AFTER INSERT ON tasks INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION commit_by_title()`

type (
	// logRound is the set of operations that run concurrently while one transaction's commit is delayed.
	logRound struct {
		writers     [][]string // the titles that each creates
		subscribers []logSubscriber
	}
	logSubscriber struct {
		server, back int // back is how far from the log's end it joins
		filter       string
	}
)

var logRounds = rapid.Custom(func(t *rapid.T) logRound {
	titles := rapid.SliceOfN(rapid.SampledFrom([]string{"prompt", "prompt", "doomed"}), 1, 6)
	subscriber := rapid.Custom(func(t *rapid.T) logSubscriber {
		return logSubscriber{
			server: rapid.IntRange(0, 1).Draw(t, "server"), back: rapid.IntRange(0, 1500).Draw(t, "back"),
			filter: rapid.SampledFrom([]string{"none", "types", "botId", "taskId"}).Draw(t, "filter"),
		}
	})
	return logRound{rapid.SliceOfN(titles, 2, 4).Draw(t, "writers"), rapid.SliceOfN(subscriber, 3, 6).Draw(t, "subscribers")}
})

func TestASubscriberSeesExactlyTheLogFromAnyCursor(t *testing.T) {
	w := newWorld(t)
	servers := []*apptest.Server{w.Server, w.Another()}
	exec := operatorSession(t, w.Config.DatabaseURL)
	exec(commitByTitle)
	lateBot, chatty := w.admin.NewBot("late"), w.running()

	var (
		log   = []gjson.Result{gjson.Parse(fmt.Sprintf(`{"cursor": %q}`, w.cursor))}
		botOf sync.Map // each task that was acknowledged
	)
	create := func(server int, bot *apptest.Client, title string) {
		reply := servers[server%2].Admin.Try(createTask, vars{"input": vars{"botId": bot.ID, "title": title}})
		if assert.Equal(t, title == "doomed", reply.Code() != "", reply.Body) && title != "doomed" {
			botOf.Store(reply.Get("data.createTask.task.id").String(), bot.ID)
		}
	}
	say := func(n int) {
		assert.Empty(t, chatty.agent.Try(`mutation($id: ID!, $m: [BotMessageInput!]!) { reportMessages(executionId: $id, messages: $m) { __typename } }`,
			vars{"id": chatty.execution, "m": slices.Repeat([]vars{{"body": "."}}, n)}).Code())
	}
	filters := map[string]struct {
		input   vars
		matches func(gjson.Result) bool
	}{
		"none":   {nil, func(gjson.Result) bool { return true }},
		"types":  {vars{"types": []string{"TaskCreated"}}, func(e gjson.Result) bool { return e.Get("__typename").Str == "TaskCreated" }},
		"taskId": {vars{"taskId": chatty.task}, func(e gjson.Result) bool { return e.Get("taskId").Str == chatty.task }},
		"botId": {vars{"botId": lateBot.ID}, func(e gjson.Result) bool {
			bot, _ := botOf.Load(e.Get("taskId").Str)
			return bot == lateBot.ID
		}},
	}

	for seed := range 12 {
		round, messages := logRounds.Example(seed), 1
		if seed%6 == 1 {
			messages = 600 // more than a server keeps in memory
		}
		var late, prompt sync.WaitGroup
		exec(`SELECT pg_advisory_lock(1)`)
		late.Go(func() { create(seed, lateBot, "late") })
		require.Eventually(t, func() bool {
			return exec(`SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory' AND query ILIKE 'commit'`) == 1
		}, apptest.Patience, time.Millisecond)
		prompt.Go(func() { say(messages) })
		created := 1
		for i, titles := range round.writers {
			created += strings.Count(strings.Join(titles, " "), "prompt")
			prompt.Go(func() {
				for _, title := range titles {
					create(i, w.bot, title)
				}
			})
		}
		starts, streams := make([]int, len(round.subscribers)), make([]*apptest.Stream, len(round.subscribers))
		for i, s := range round.subscribers {
			starts[i] = max(0, len(log)-1-s.back)
			streams[i] = servers[s.server].Admin.Subscribe(watchCursors, vars{"after": log[starts[i]].Get("cursor").Str, "filter": filters[s.filter].input})
		}
		prompt.Wait()
		fresh := w.take(0)
		exec(`SELECT pg_advisory_unlock(1)`)
		late.Wait()
		create(seed+1, lateBot, "last") // with the message, a last event for every filter, so that a repeat shows
		say(1)

		fresh = append(fresh, w.take(0)...)
		want := slices.Concat(slices.Repeat([]string{"MessageAdded"}, messages+1), slices.Repeat([]string{"TaskCreated"}, created+1))
		require.Equal(t, want, slices.Sorted(slices.Values(labels(fresh))), "seed %d", seed)
		log = append(log, fresh...)
		for i, s := range round.subscribers {
			for _, e := range log[starts[i]+1:] {
				if filters[s.filter].matches(e) {
					require.Equal(t, e.Get("cursor").Str, streams[i].Next().OK().Get("events.cursor").Str, "seed %d, %+v", seed, s)
				}
			}
			streams[i].Close()
		}
	}
	require.True(t, slices.IsSortedFunc(log, func(a, b gjson.Result) int { return strings.Compare(a.Get("cursor").Str, b.Get("cursor").Str) }))
}
