//go:build interop

package interop

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

// shows skips lines until it reads this one.
func (s script) shows(want string) {
	s.t.Helper()
	var seen []string
	for s.lines.Scan() {
		if seen = append(seen, s.lines.Text()); s.lines.Text() == want {
			return
		}
	}
	require.Fail(s.t, "it ended before "+want, seen)
}

func TestTheApolloListStaysLiveThroughARestart(t *testing.T) {
	t.Parallel()
	const example = "../../examples/live-list.mjs"
	watched := apptest.Start(t, apptest.WithoutWorker)
	other := watched.Another()
	list := node(t, watched, watched.Admin.Token, example)
	list.shows("No tasks")
	task := apptest.Vars{"id": newTask(other, other.NewBot("bot"))}
	list.shows("Audit: UPCOMING")
	other.Admin.Do(`mutation($id: ID!) { startTask(id: $id) { __typename } }`, task)
	list.shows("Audit: IN_PROGRESS")

	watched.Stop()
	other.Admin.Do(`mutation($id: ID!) { stopTask(id: $id) { __typename } }`, task)
	list.shows("Waiting for the server") // when it is cut off
	list.shows("Waiting for the server") // and when it is refused
	watched.Resume()
	list.shows("Audit: STOPPED")
	other.Admin.Do(`mutation($id: ID!) { deleteTask(id: $id) { id } }`, task)
	list.shows("No tasks")

	require.Contains(t, strings.Join(node(t, watched, "wrong", example).rest(), "\n"), "UNAUTHENTICATED")
}

func TestApollosPersistedQueryLinkSendsEachTextOnce(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.WithoutWorker)
	// The second caller finds none of the first one's queries.
	for method, admin := range map[string]*apptest.Client{"POST": s.Admin, "GET": s.NewWorkspace("other")} {
		bot := admin.Do(`mutation { createBot(input: {name: "bot"}) { bot { id } } }`).Get("createBot.bot.id").String()
		require.Equal(t, []string{
			method + " hash", "POST text", "ADMIN", "POST hash", "POST text", "First",
			method + " hash", "ADMIN", "POST hash", "Second",
		}, node(t, s, admin.Token, "persisted.mjs", method, bot).rest())
		require.EqualValues(t, 2, admin.Do(`{ tasks { totalCount } }`).Get("tasks.totalCount").Int())
	}
}
