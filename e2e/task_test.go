package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

// race makes n calls at once and counts their replies by error code, with "" for success.
func race(n int, call func(i int) *apptest.Reply) (codes map[string]int, replies []*apptest.Reply) {
	replies = make([]*apptest.Reply, n)
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() { replies[i] = call(i) })
	}
	calls.Wait()
	codes = map[string]int{}
	for _, reply := range replies {
		if reply.Err != nil {
			codes[reply.Err.Error()]++
		} else {
			codes[reply.Code()]++
		}
	}
	return codes, replies
}

const updateTask = `mutation($id: ID!, $input: UpdateTaskInput!) { updateTask(id: $id, input: $input) { task { id } } }`

func TestBadTaskInputNamesItsFieldAndChangesNothing(t *testing.T) {
	w := newWorld(t)
	r := w.upcoming()
	for _, c := range []struct {
		field string
		value any
		code  string
	}{
		{"title", " \n", "INVALID_INPUT"},
		{"title", "a\x00b", "INVALID_INPUT"},
		{"title", nil, "INVALID_INPUT"},
		{"title", strings.Repeat("é", 501), "LIMIT_EXCEEDED"},
		{"description", strings.Repeat("a", 1<<20+1), "LIMIT_EXCEEDED"},
		{"description", "\x00", "INVALID_INPUT"},
		{"project", "/etc", "INVALID_INPUT"},
		{"project", "..", "INVALID_INPUT"},
		{"timeoutSeconds", 0, "INVALID_INPUT"},
		{"timeoutSeconds", 1 << 30, "INVALID_INPUT"},
		{"botId", "", "NOT_FOUND"},
		{"botId", "bot_\x00", "NOT_FOUND"},
		{"botId", r.task, "NOT_FOUND"},
	} {
		w.unchanged(func() {
			bad := vars{c.field: c.value}
			w.admin.Try(createTask, vars{"input": with(vars{"botId": w.bot.ID, "title": "A task", "start": true}, bad)}).Refused(c.code, c.field)
			w.admin.Try(updateTask, vars{"id": r.task, "input": with(vars{"description": "Edited"}, bad)}).Refused(c.code, c.field)
		})
	}
	good := vars{"botId": w.bot.ID, "title": "A task"}
	w.admin.Try(createTask, vars{"input": with(good, vars{"instructions": "\x00"})}).Refused("INVALID_INPUT", "instructions")
	w.admin.Try(createTask, vars{"input": with(good, vars{"idempotencyKey": "\x00"})}).Refused("INVALID_INPUT", "idempotencyKey")
	w.admin.Try(createTask, vars{"input": with(good, vars{"idempotencyKey": strings.Repeat("k", 501)})}).Refused("LIMIT_EXCEEDED", "idempotencyKey")
	w.admin.Try(`{ tasks(filter: {search: "\u0000"}) { totalCount } }`).Refused("INVALID_INPUT", "filter.search")
}

func TestAPersonsTextComesBackAsItWasGiven(t *testing.T) {
	w := newWorld(t)
	const odd = `'); DROP TABLE tasks; -- ? ?0 ?TableAlias $1 \ \\ \u0000 %_ <b>"é"</b> 🙂` + "\t\r\n"
	title := strings.Repeat("🙂", 500)
	r := w.running(vars{"title": title, "description": odd, "instructions": odd})
	w.admin.Do(say, vars{"input": vars{"executionId": r.execution, "body": odd, "idempotencyKey": odd}})
	w.expect("MessageAdded")
	task := w.task(r, `title description document { currentVersion { content } } currentExecution { prompt messages { nodes { body } } }`)
	require.Equal(t, title, task.Get("title").String())
	for _, path := range []string{"description", "document.currentVersion.content", "currentExecution.prompt", "currentExecution.messages.nodes.0.body"} {
		require.Equal(t, odd, task.Get(path).String(), path)
	}
}

func TestAnUpdateKeepsWhatIsOmittedAndClearsWhatIsNull(t *testing.T) {
	w := newWorld(t)
	r := w.upcoming(vars{"description": "About", "project": "site", "timeoutSeconds": 60})
	change := vars{"id": r.task, "input": vars{"title": "Renamed", "project": nil}}
	w.admin.Do(updateTask, change)
	w.expect("TaskUpdated")
	require.JSONEq(t, `{"title": "Renamed", "description": "About", "project": null, "timeoutSeconds": 60, "creator": {"name": "Admin"}}`,
		w.task(r, `title description project timeoutSeconds creator { name }`).Raw)
	require.Equal(t, int64(1), w.admin.Do(`{ tasks(filter: {search: "renamed"}) { totalCount } }`).Get("tasks.totalCount").Int())

	w.Clock.Advance(time.Second)
	w.unchanged(func() { w.admin.Do(updateTask, change) })
}

func TestRacingRepeatsOfAKeyCreateOneTask(t *testing.T) {
	w := newWorld(t)
	input := vars{"input": vars{"botId": w.bot.ID, "title": "Once", "start": true, "idempotencyKey": "k"}}
	_, replies := race(8, func(int) *apptest.Reply { return w.admin.Try(createTask, input) })
	w.expect(append([]string{"TaskCreated"}, started...)...)
	r := runOf(replies[0].OK().Get("createTask.task"))
	for _, reply := range replies {
		require.Equal(t, r, runOf(reply.OK().Get("createTask.task")))
	}

	w.stop(r)
	w.admin.Do(`mutation($id: ID!) { deleteTask(id: $id) { id } }`, vars{"id": r.task})
	w.expect("SessionDeleted", "TaskDeleted")
	w.admin.Try(createTask, input).Refused("CONFLICT", "idempotencyKey")
}

func TestRacingStartsMakeOneExecution(t *testing.T) {
	w := newWorld(t)
	r := w.upcoming()
	codes, _ := race(8, func(int) *apptest.Reply { return w.control("start", r) })
	require.Equal(t, map[string]int{"": 1, "CONFLICT": 7}, codes)
	w.expect(started...)
}

func TestARepeatedRestartRunsOnceEvenAfterThatRunEnded(t *testing.T) {
	w := newWorld(t)
	r := w.dispatched()
	w.stop(r)
	const restart = `mutation($id: ID!) { restartTask(id: $id, idempotencyKey: "k") { task { id } } }`
	w.admin.Do(restart, vars{"id": r.task})
	w.expect(startedOver...)
	w.stop(r)
	w.unchanged(func() { w.admin.Do(restart, vars{"id": r.task}) })

	runs := w.task(r, `executions { nodes { version trigger session { id } } }`).Get("executions.nodes")
	require.Equal(t, []string{"2", "1"}, texts(runs.Get("#.version")))
	require.Equal(t, []string{"RESTART", "MANUAL"}, texts(runs.Get("#.trigger")))
	require.NotEqual(t, runs.Get("0.session.id").String(), runs.Get("1.session.id").String())
}

func TestALateClickCannotHitTheNextRun(t *testing.T) {
	w := newWorld(t)
	old := w.running()
	w.complete(old)
	next := runOf(w.control("restart", old).OK().Get("done.task"))
	w.expect(started...)
	w.unchanged(func() {
		for _, verb := range []string{"pause", "stop"} {
			w.admin.Try(`mutation($id: ID!, $run: ID) { `+verb+`Task(id: $id, executionId: $run) { task { id } } }`,
				vars{"id": old.task, "run": old.execution}).Refused("CONFLICT", "executionId")
		}
		w.admin.Try(say, vars{"input": vars{"executionId": old.execution, "body": "Hello"}}).Refused("CONFLICT", "")
	})
	w.admin.Do(`mutation($id: ID!, $run: ID) { stopTask(id: $id, executionId: $run) { task { id } } }`, vars{"id": next.task, "run": next.execution})
	w.expect(stopped...)
}

func TestThePromptIsTheBotsInstructionsAndThenTheTasksBestText(t *testing.T) {
	w := newWorld(t)
	briefed := w.admin.Do(`mutation { createBot(input: {name: "briefed", instructions: "Be brief.\n"}) { bot { id } } }`).Get("createBot.bot.id").String()
	for want, input := range map[string]vars{
		"Do this.":              {"instructions": "Do this.", "description": "About"},
		"About":                 {"instructions": " \n", "description": "About"},
		"A task":                {},
		"Be brief.\n\nDo this.": {"instructions": "Do this.", "botId": briefed},
	} {
		require.Equal(t, want, w.execution(w.dispatched(input), `prompt`).Get("prompt").String())
	}
}

func TestEditsApplyToTheNextSession(t *testing.T) {
	w := newWorld(t)
	r := w.running(vars{"instructions": "First", "project": "old"})
	w.admin.Do(updateTask, vars{"id": r.task, "input": vars{"project": "new", "timeoutSeconds": 1}})
	w.admin.Do(editDocument, vars{"id": r.document, "input": vars{"content": "Second"}})
	w.expect(edited...)
	const given = `prompt documentVersion { version } session { project }`
	require.JSONEq(t, `{"prompt": "First", "documentVersion": {"version": 1}, "session": {"project": "old"}}`, w.execution(r, given).Raw)

	w.Clock.Advance(time.Minute)
	w.complete(r)
	next := runOf(w.control("restart", r).OK().Get("done.task"))
	w.expect(started...)
	require.JSONEq(t, `{"prompt": "Second", "documentVersion": {"version": 2}, "session": {"project": "new"}}`, w.execution(next, given).Raw)
}

func TestTasksAreFilteredSearchedAndCounted(t *testing.T) {
	w := newWorld(t)
	other, member := w.admin.NewBot("other"), w.admin.NewMember("member@example.com", "MEMBER")
	w.upcoming(vars{"title": "Straße ÉTÉ", "description": "100% done"})
	w.ask(w.running(vars{"title": "Asks about the été"}))
	w.complete(w.running(vars{"title": "snake_case"}))
	w.dispatched(vars{"title": "Snake case", "botId": other.ID})
	member.Do(createTask, vars{"input": vars{"botId": other.ID, "title": "A member's"}})
	w.expect("TaskCreated")

	for _, c := range []struct {
		filter vars
		want   []string
	}{
		{vars{"status": []string{}}, []string{"A member's", "Snake case", "snake_case", "Asks about the été", "Straße ÉTÉ"}},
		{vars{"botId": other.ID}, []string{"A member's", "Snake case"}},
		{vars{"creatorId": member.ID}, []string{"A member's"}},
		{vars{"status": []string{"COMPLETED", "PENDING_ACTION"}}, []string{"snake_case", "Asks about the été"}},
		{vars{"group": "IN_PROGRESS"}, []string{"Snake case", "Asks about the été"}},
		{vars{"group": "UPCOMING", "botId": w.bot.ID}, []string{"Straße ÉTÉ"}},
		{vars{"search": "e\u0301te\u0301"}, []string{"Asks about the été", "Straße ÉTÉ"}},
		{vars{"search": " DONE  strasse "}, []string{"Straße ÉTÉ"}},
		{vars{"search": "%"}, []string{"Straße ÉTÉ"}},
		{vars{"search": "snake_"}, []string{"snake_case"}},
		{vars{"search": `\`}, []string{}},
		{vars{"botId": ""}, []string{}},
	} {
		found := w.admin.Do(`query($filter: TaskFilter) {
			tasks(filter: $filter) { totalCount nodes { title } } taskCounts(filter: $filter) { inProgress upcoming finished }
		}`, vars{"filter": c.filter})
		require.Equal(t, c.want, texts(found.Get("tasks.nodes.#.title")), c.filter)
		require.Len(t, c.want, int(found.Get("tasks.totalCount").Int()))
		require.Len(t, c.want, int(found.Get("taskCounts.inProgress").Int()+found.Get("taskCounts.upcoming").Int()+found.Get("taskCounts.finished").Int()))
	}
	require.JSONEq(t, `{"inProgress": 2, "upcoming": 2, "finished": 1, "needsAction": 1}`,
		w.admin.Do(`{ taskCounts { inProgress upcoming finished needsAction } }`).Get("taskCounts").Raw)
	require.Equal(t, []string{"Snake case"}, texts(w.admin.Do(`query($bot: ID) {
		sessions(filter: {botId: $bot, search: "SNAKE", source: ERRAND}) { nodes { title } } }`, vars{"bot": other.ID}).Get("sessions.nodes.#.title")))
}

func TestPagingNeitherSkipsNorRepeatsWhileTheListChanges(t *testing.T) {
	w := newWorld(t)
	for i := range 5 {
		w.upcoming(vars{"title": fmt.Sprint(i)})
	}
	var titles []string
	for page := (vars{"after": nil}); ; {
		got := w.admin.Do(`query($after: Cursor) { tasks(first: 2, after: $after) {
			edges { cursor node { id title } } pageInfo { hasNextPage hasPreviousPage endCursor } } }`, page).Get("tasks")
		require.Equal(t, page["after"] != nil, got.Get("pageInfo.hasPreviousPage").Bool())
		titles = append(titles, texts(got.Get("edges.#.node.title"))...)
		if !got.Get("pageInfo.hasNextPage").Bool() {
			break
		}
		page["after"] = got.Get("pageInfo.endCursor").String()
		require.Equal(t, page["after"], got.Get("edges.1.cursor").String())
		w.upcoming(vars{"title": "newer"})
		w.admin.Do(`mutation($id: ID!) { deleteTask(id: $id) { id } }`, vars{"id": got.Get("edges.1.node.id").String()})
		w.expect("TaskDeleted")
	}
	require.Equal(t, []string{"4", "3", "2", "1", "0"}, titles)

	w.admin.Try(`{ tasks(first: 201) { totalCount } }`).Refused("LIMIT_EXCEEDED", "first")
	w.admin.Try(`{ tasks(first: -1) { totalCount } }`).Refused("INVALID_INPUT", "first")
	w.admin.Try(`{ tasks(after: "") { totalCount } }`).Refused("INVALID_INPUT", "after")
	w.admin.Try(`{ tasks(after: "nonsense") { totalCount } }`).Refused("INVALID_INPUT", "after")
	require.JSONEq(t, `{"totalCount": 5, "nodes": [], "pageInfo": {"hasNextPage": true, "endCursor": null}}`,
		w.admin.Do(`{ tasks(first: 0) { totalCount nodes { id } pageInfo { hasNextPage endCursor } } }`).Get("tasks").Raw)
}

func TestNodeFindsEveryKindOfThing(t *testing.T) {
	w := newWorld(t)
	_, ids := w.furnish()
	found := map[string]bool{}
	for _, nodeID := range append(ids, "nonsense", "task_", "") {
		node := w.admin.Do(`query($id: ID!) { node(id: $id) { __typename id } }`, vars{"id": nodeID}).Get("node")
		if node.IsObject() {
			require.Equal(t, nodeID, node.Get("id").String())
			found[node.Get("__typename").String()] = true
		}
	}
	for _, name := range texts(w.admin.Do(`{ __type(name: "Node") { possibleTypes { name } } }`).Get("__type.possibleTypes.#.name")) {
		require.True(t, found[name], name)
	}
}

func TestTheDatabaseAllowsOneUnfinishedExecution(t *testing.T) {
	w := newWorld(t)
	first := w.dispatched()
	w.stop(first)
	w.control("restart", first).OK()
	w.expect(startedOver...)
	w.sql(func(ctx context.Context, conn *pgx.Conn) {
		_, err := conn.Exec(ctx, `UPDATE executions SET status = 'PAUSED', completed_at = NULL WHERE id = $1`, first.execution)
		require.ErrorContains(t, err, "executions_one_unfinished")
	})
}

func TestTasksCanBeListedByTheirLatestChange(t *testing.T) {
	w := newWorld(t)
	old := w.running(vars{"title": "old"})
	w.Clock.Advance(time.Second)
	w.upcoming(vars{"title": "first of a pair"})
	w.upcoming(vars{"title": "second of a pair"})
	w.Clock.Advance(time.Microsecond)
	w.complete(old)

	const list = `query($order: TaskOrder!, $after: Cursor) { tasks(order: $order, first: 1, after: $after) { edges { cursor node { title } } } }`
	for order, want := range map[string][]string{
		"CREATED": {"second of a pair", "first of a pair", "old"},
		"UPDATED": {"old", "second of a pair", "first of a pair"},
	} {
		var after any
		for _, title := range want {
			edge := w.admin.Do(list, vars{"order": order, "after": after}).Get("tasks.edges.0")
			require.Equal(t, title, edge.Get("node.title").String())
			after = edge.Get("cursor").String()
		}
		require.Empty(t, w.admin.Do(list, vars{"order": order, "after": after}).Get("tasks.edges").Array())
		w.admin.Try(list, vars{"order": map[string]string{"CREATED": "UPDATED", "UPDATED": "CREATED"}[order], "after": after}).Refused("INVALID_INPUT", "after")
	}
}

func TestAnImportOfOldSessionsNeedNotBuryTodays(t *testing.T) {
	w := newWorld(t)
	today := w.open()
	old := w.admin.Do(`mutation { importSession(input: {source: CLINE, externalId: "old", createdAt: "2020-01-01T00:00:00Z"}) { session { id } } }`)
	w.expect("SessionUpdated")
	lists := w.admin.Do(`{ began: sessions(order: BEGAN) { nodes { id } } added: sessions { nodes { id } } }`)
	imported := old.Get("importSession.session.id").String()
	require.Equal(t, []string{today.session, imported}, texts(lists.Get("began.nodes.#.id")))
	require.Equal(t, []string{imported, today.session}, texts(lists.Get("added.nodes.#.id")))
}
