package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

// filtersOf pairs each filter with an independent implementation of which tasks it selects.
func filtersOf(bot, creator string) map[string]func(gjson.Result) bool {
	is := func(path string, values ...string) func(gjson.Result) bool {
		return func(task gjson.Result) bool { return slices.Contains(values, task.Get(path).Str) }
	}
	finished := is("status", "COMPLETED", "FAILED", "STOPPED", "TIMEOUT")
	says := func(word string) func(gjson.Result) bool {
		return func(task gjson.Result) bool { return strings.Contains(task.Get("title").Str, word) }
	}
	return map[string]func(gjson.Result) bool{
		``:                             func(gjson.Result) bool { return true },
		`botId: "` + bot + `"`:         is("bot.id", bot),
		`creatorId: "` + creator + `"`: is("creator.id", creator),
		`status: [PAUSED, STOPPED]`:    is("status", "PAUSED", "STOPPED"),
		`scheduleType: RECURRING`:      is("scheduleType", "RECURRING"),
		`group: IN_PROGRESS`:           is("status", "IN_PROGRESS", "PAUSED", "PENDING_ACTION"),
		`group: FINISHED`:              finished,
		`group: UPCOMING`: func(task gjson.Result) bool {
			return is("status", "UPCOMING")(task) || finished(task) && task.Get("nextRunAt").Str != ""
		},
		`search: "apple"`: says("apple"),
		`search: "ea"`:    says("ea"),
	}
}

// requireCountsMatchList compares the counts that a caller gets with the tasks that it can list.
func requireCountsMatchList(t *testing.T, caller *apptest.Client, filters map[string]func(gjson.Result) bool) {
	t.Helper()
	var query strings.Builder
	query.WriteString(`{ all: tasks(first: 200) { nodes { title status scheduleType nextRunAt bot { id } creator { id } allowedActions } }`)
	var order []string
	for filter := range filters {
		fmt.Fprintf(&query, ` list%[1]d: tasks(filter: {%[2]s}) { totalCount nodes { title } }
			counts%[1]d: taskCounts(filter: {%[2]s}) { inProgress upcoming finished }
			capped%[1]d: taskCounts(filter: {%[2]s}, upTo: 2) { inProgress upcoming finished }`, len(order), filter)
		order = append(order, filter)
	}
	told := caller.Do(query.String() + `}`)
	count := func(filter, group string) (n int64) {
		for _, task := range told.Get("all.nodes").Array() {
			if filters[filter](task) && filters[group](task) {
				n++
			}
		}
		return n
	}
	for i, filter := range order {
		want := []int64{count(filter, ""), count(filter, ""),
			count(filter, "group: IN_PROGRESS"), count(filter, "group: UPCOMING"), count(filter, "group: FINISHED")}
		var got []int64
		for _, path := range []string{"list%d.totalCount", "list%d.nodes.#", "counts%d.inProgress", "counts%d.upcoming", "counts%d.finished"} {
			got = append(got, told.Get(fmt.Sprintf(path, i)).Int())
		}
		require.Equal(t, want, got, filter)
		for j, group := range []string{"inProgress", "upcoming", "finished"} {
			capped := want[2+j]
			if strings.HasPrefix(filter, "search") {
				capped = min(capped, 2)
			}
			require.Equal(t, capped, told.Get(fmt.Sprintf("capped%d.%s", i, group)).Int(), filter)
		}
	}
}

func TestCountsAndSearchesFollowEveryChange(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	w := &world{Server: s, t: t}
	member, stranger := s.Admin.NewMember("member@example.com", "MEMBER"), s.NewWorkspace("other")
	bots := []*apptest.Client{s.Admin.NewBot("one"), s.Admin.NewBot("two")}
	stranger.Do(createTask, vars{"input": vars{"botId": stranger.NewBot("bot").ID, "title": "apple pear"}})
	filters := filtersOf(bots[0].ID, member.ID)

	random := rand.New(rand.NewPCG(1, 2))
	settings := func() vars {
		return vars{
			"botId": bots[random.IntN(2)].ID, "title": []string{"apple", "pear", "plum"}[random.IntN(3)],
			"schedule": []any{nil, vars{"cron": "0 0 29 2 *", "timezone": "UTC"}}[random.IntN(2)],
		}
	}
	var tasks []string
	control := func(verb, more string) func(string) *apptest.Reply {
		return func(task string) *apptest.Reply {
			return s.Admin.Try(`mutation($id: ID!) { `+verb+`Task(id: $id`+more+`) { __typename } }`, vars{"id": task})
		}
	}
	asBot := func(query string, input vars) func(string) *apptest.Reply {
		return func(task string) *apptest.Reply {
			run := s.Admin.Do(`query($id: ID!) { task(id: $id) { currentExecution { id bot { id } } } }`, vars{"id": task}).Get("task.currentExecution")
			bot, named := bots[0], vars{"executionId": run.Get("id").Str}
			if run.Get("bot.id").Str != bot.ID {
				bot = bots[1]
			}
			if secret := bot.Try(claim, vars{"input": named}).Get("data.claimExecution.secret").Str; secret != "" {
				requireCountsMatchList(t, bot.As(secret), filters)
			}
			return bot.Try(query, vars{"input": with(named, input)})
		}
	}
	create := func(string) *apptest.Reply {
		made := []*apptest.Client{s.Admin, member}[random.IntN(2)].Try(createTask, vars{"input": settings()})
		tasks = append(tasks, made.OK().Get("createTask.task.id").Str)
		return made
	}
	moves := []func(task string) *apptest.Reply{
		create, control("start", ""), control("restart", ""), control("pause", ""), control("resume", ""),
		control("stop", ""), control("stop", ", keepSchedule: true"), control("delete", ""),
		asBot(ask, vars{"prompt": "Go on?"}), asBot(finish, vars{"outcome": "COMPLETED"}),
		func(task string) *apptest.Reply {
			return s.Admin.Try(`mutation($id: ID!, $input: UpdateTaskInput!) { updateTask(id: $id, input: $input) { __typename } }`,
				vars{"id": task, "input": settings()})
		},
	}
	create("")
	for round := range 8 {
		for move := range moves {
			// Most actions are valid only for some tasks, and are refused for the others.
			for _, i := range random.Perm(len(tasks)) {
				if move > 0 && random.IntN(3) == 0 || moves[move](tasks[i]).Code() == "" {
					break
				}
			}
			requireCountsMatchList(t, s.Admin, filters)
			asking := s.Admin.Do(`{ taskCounts { needsAction } interventions { nodes { execution { id } } } }`)
			runs := slices.Compact(slices.Sorted(slices.Values(texts(asking.Get("interventions.nodes.#.execution.id")))))
			require.Len(t, runs, int(asking.Get("taskCounts.needsAction").Int()))
		}
		requireCountsMatchList(t, bots[round%2], filters)
		s.Clock.Advance(time.Minute) // the next round races with the folding
	}
	w.settle()
	s.Clock.Advance(time.Minute)
	w.awaitRow(`SELECT FROM task_tallies HAVING bool_and(folded AND n > 0) AND sum(n) = (SELECT count(*) FROM tasks)`, nil)
	w.awaitRow(`SELECT FROM task_texts HAVING count(*) = (SELECT count(*) FROM tasks)`, nil)
	requireCountsMatchList(t, s.Admin, filters)
}

func TestSearchFindsTheSameHoweverManyMatch(t *testing.T) {
	w := newWorld(t)
	w.upcoming(vars{"title": "Seed"})
	w.sql(func(ctx context.Context, conn *pgx.Conn) {
		_, err := conn.Exec(ctx, `INSERT INTO tasks SELECT copy.* FROM tasks, generate_series(1, 2500) i, json_populate_record(tasks, json_build_object(
			'id', 'task_' || lpad(i::text, 26, '0'), 'position', position + i, 'title', i, 'search_text', 'common' || CASE WHEN i <= 3 THEN ' rare' ELSE '' END)) copy`)
		require.NoError(t, err)
		require.NoError(t, conn.QueryRow(ctx, `SELECT FROM pg_indexes WHERE indexname = 'task_texts_search'`).Scan())
	})
	for words, want := range map[string]string{
		"common": `[2500,["2500","2499"]]`, "om": `[2500,["2500","2499"]]`, "rare om": `[3,["3","2"]]`, "common missing": `[0,[]]`,
	} {
		found := w.admin.Do(`query($words: String) { tasks(filter: {search: $words}, first: 2) { totalCount nodes { title } } }`, vars{"words": words})
		require.JSONEq(t, want, found.Get(`tasks.[totalCount,nodes.#.title]`).Raw, words)
	}
}

func TestSearchWorksWithoutTheRightToCreateItsExtension(t *testing.T) {
	t.Parallel()
	database, err := url.Parse(testenv.Database(t))
	require.NoError(t, err)
	conn, err := pgx.Connect(t.Context(), database.String())
	require.NoError(t, err)
	defer conn.Close(t.Context())
	role := "guest_" + strings.TrimPrefix(database.Path, "/")
	_, err = conn.Exec(t.Context(), `CREATE ROLE `+role+` LOGIN PASSWORD 'guest'; GRANT ALL ON SCHEMA public TO `+role)
	require.NoError(t, err)
	database.User = url.UserPassword(role, "guest")

	s := apptest.Start(t, func(s *apptest.Server) { s.Config.DatabaseURL = database.String() })
	w := worldOf(t, s, s.Admin)
	w.upcoming(vars{"title": "Needle"})
	require.ErrorIs(t, conn.QueryRow(t.Context(), `SELECT FROM pg_extension WHERE extname = 'pg_trgm'`).Scan(), pgx.ErrNoRows)
	require.Equal(t, []string{"Needle"}, texts(w.admin.Do(`{ tasks(filter: {search: "needle"}) { nodes { title } } }`).Get("tasks.nodes.#.title")))
	s.Clock.Advance(time.Minute)
	require.Eventually(t, func() bool { return w.admin.Metric(`errand_jobs_total{code="OK",kind="compact"}`) > 0 }, apptest.Patience, 10*time.Millisecond)
}
