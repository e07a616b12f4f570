package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

const renameTask = `mutation($id: ID!, $title: String) { updateTask(id: $id, input: {title: $title}) { __typename } }`

func TestSubscribersWithTheSameRightsCostOneResolution(t *testing.T) {
	w := newWorld(t)
	counted := &statements{byRequest: map[string]int{}}
	server := w.Another(apptest.WithoutWorker, func(s *apptest.Server) { s.Config.QueryHook = counted })
	r := w.upcoming()
	var streams []*apptest.Stream
	renames := 0
	costOfAnEvent := func() int {
		renames++
		before := counted.ofRequests()
		title := fmt.Sprint("Title ", renames)
		w.admin.Do(renameTask, vars{"id": r.task, "title": title})
		w.expect("TaskUpdated")
		for _, stream := range streams {
			require.Equal(t, title, stream.Next().OK().Get("taskEvents.task.title").String())
		}
		return counted.ofRequests() - before
	}
	join := func() {
		member := w.admin.NewMember(fmt.Sprintf("member%d@example.com", len(streams)), "MEMBER")
		streams = append(streams, server.As(member.Token).Subscribe(
			`subscription($after: Cursor) { taskEvents(after: $after) { task { title bot { name } } } }`, vars{"after": w.cursor}))
		costOfAnEvent() // The new subscriber has caught up.
	}

	join()
	alone := costOfAnEvent()
	require.Positive(t, alone)
	for range 5 {
		join()
	}
	require.Equal(t, alone, costOfAnEvent())
}

func TestSubscribersWithDifferentRightsNeverShareAResult(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	callers := []*apptest.Client{w.admin, w.bot, r.agent}
	for i, role := range []string{"ADMIN", "MEMBER", "MEMBER", "VIEWER"} {
		callers = append(callers, w.admin.NewMember(fmt.Sprintf("person%d@example.com", i), role))
	}
	theirs := callers[5].Do(`mutation($bot: ID!) { createTask(input: {botId: $bot, title: "Theirs", initialPretasks: ["Next"]}) { task { id } } }`,
		vars{"bot": w.bot.ID}).Get("createTask.task.id").String()
	w.expect("TaskCreated")

	for _, fields := range []string{`allowedActions initialPretasks`, `creator { ... on User { email } }`, `bot { tokens { name } }`} {
		for _, taskID := range []string{r.task, theirs} {
			streams := map[*apptest.Client]*apptest.Stream{}
			for _, c := range callers {
				if c != r.agent || taskID == r.task {
					streams[c] = c.Subscribe(`subscription($id: ID) { taskEvents(taskId: $id) { task { `+fields+` } } }`, vars{"id": taskID})
				}
			}
			if taskID == r.task {
				r.agent.Do(`mutation($id: ID!, $title: String) { reportSteps(executionId: $id, steps: {orderIndex: 0, title: $title}) { __typename } }`,
					vars{"id": r.execution, "title": fields})
				w.expect("StepUpdated")
			} else {
				w.admin.Do(renameTask, vars{"id": taskID, "title": fields})
				w.expect("TaskUpdated")
			}
			seen := map[string]bool{}
			for c, stream := range streams {
				own := c.Do(`query($id: ID!) { task(id: $id) { `+fields+` } }`, vars{"id": taskID}).Get("task").Raw
				require.Equal(t, own, stream.Next().Get("data.taskEvents.task").Raw, "what a query gives this caller")
				seen[own] = true
			}
			require.Greater(t, len(seen), 1, "the test needs callers who see different things")
		}
	}
}

func TestSubscribersWithDifferentVariablesNeverShareAResult(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	const watch = `subscription($n: Int!, $titled: Boolean!) { taskEvents { task { ...f } } }
		fragment f on Task { title @include(if: $titled) executions(first: $n) { nodes { version } } }`
	streams := map[string]*apptest.Stream{
		`{"title":"New","executions":{"nodes":[{"version":1}]}}`: w.admin.Subscribe(watch, vars{"n": 1, "titled": true}),
		`{"title":"New","executions":{"nodes":[]}}`:              w.admin.Subscribe(watch, vars{"n": 0, "titled": true}),
		`{"executions":{"nodes":[{"version":1}]}}`:               w.admin.Subscribe(watch, vars{"n": 1, "titled": false}),
	}
	w.admin.Do(renameTask, vars{"id": r.task, "title": "New"})
	w.expect("TaskUpdated")
	for want, stream := range streams {
		require.JSONEq(t, want, stream.Next().OK().Get("taskEvents.task").Raw)
	}
}

func TestASubscriberIsNotShownAStateFromBeforeItSubscribed(t *testing.T) {
	w := newWorld(t)
	r, before := w.upcoming(), w.cursor
	const watch = `subscription($after: Cursor) { taskEvents(after: $after) { task { title } } }`
	early := w.admin.Subscribe(watch, vars{"after": before})
	for _, title := range []string{"Old", "New"} {
		w.admin.Do(renameTask, vars{"id": r.task, "title": title})
		w.expect("TaskUpdated")
		require.Equal(t, title, early.Next().OK().Get("taskEvents.task.title").String())
	}
	require.Equal(t, "New", w.admin.Subscribe(watch, vars{"after": before}).Next().OK().Get("taskEvents.task.title").String())
}
