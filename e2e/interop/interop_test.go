//go:build interop

package interop

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const recipe = "../../examples/follow.mjs"

// script is a running program.
type script struct {
	t     *testing.T
	lines *bufio.Scanner
}

// node runs a script from standard input, so that its imports are found in this folder wherever it lives.
func node(t *testing.T, s *apptest.Server, token, path string, args ...string) script {
	t.Helper()
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	return start(t, func(cmd *exec.Cmd) {
		cmd.Env = append(os.Environ(), "ERRAND_URL="+s.URL, "ERRAND_TOKEN="+token)
		cmd.Stdin = strings.NewReader(string(source))
	}, "node", append([]string{"--input-type=module", "-"}, args...)...)
}

func start(t *testing.T, prepare func(*exec.Cmd), program string, args ...string) script {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*apptest.Patience)
	cmd := exec.CommandContext(ctx, program, args...)
	prepare(cmd)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait()
	})
	return script{t, bufio.NewScanner(output)}
}

func (s script) prints(lines ...string) {
	s.t.Helper()
	for _, want := range lines {
		require.True(s.t, s.lines.Scan(), "it ended before %q", want)
		require.Equal(s.t, want, s.lines.Text())
	}
}

// rest waits for the script's end.
func (s script) rest() (lines []string) {
	for s.lines.Scan() {
		lines = append(lines, s.lines.Text())
	}
	return lines
}

func newTask(s *apptest.Server, bot *apptest.Client) string {
	return s.Admin.Do(`mutation($bot: ID!) { createTask(input: {botId: $bot, title: "Audit"}) { task { id } } }`,
		apptest.Vars{"bot": bot.ID}).Get("createTask.task.id").String()
}

func head(s *apptest.Server) string { return s.Admin.Do(`{ eventCursor }`).Get("eventCursor").String() }

func TestTheRecipeFollowsATaskThroughRestarts(t *testing.T) {
	t.Parallel()
	followed := apptest.Start(t, apptest.WithoutWorker)
	other := followed.Another()
	bot := other.NewBot("bot")
	task := apptest.Vars{"id": newTask(other, bot)}
	cursor := head(other)
	// logged returns the next events of the task, as the example script prints them.
	logged := func(types ...string) (lines []string) {
		stream := other.Admin.Subscribe(`subscription($id: ID, $after: Cursor) { taskEvents(taskId: $id, after: $after) { cursor __typename } }`,
			apptest.Vars{"id": task["id"], "after": cursor})
		defer stream.Close()
		for _, want := range types {
			e := stream.Next().OK().Get("taskEvents")
			require.Equal(t, want, e.Get("__typename").String())
			cursor = e.Get("cursor").String()
			lines = append(lines, cursor+" "+want)
		}
		return lines
	}

	follower := node(t, followed, followed.Admin.Token, recipe, task["id"].(string))
	follower.prints("Audit UPCOMING")

	followed.Stop() // before it has had any event
	other.Admin.Do(`mutation($id: ID!) { startTask(id: $id) { __typename } }`, task)
	missed := logged("ExecutionCreated", "TaskStatusChanged", "ExecutionDispatched")
	followed.Resume()
	follower.prints(missed...)

	execution := bot.Do(`mutation { claimExecution(input: {}) { execution { id } } }`).Get("claimExecution.execution.id").String()
	follower.prints(logged("ExecutionClaimed")...)

	// Now it restarts while the events keep coming.
	say := func(n int) (types []string) {
		for i := range n {
			assert.Empty(t, bot.Try(`mutation($id: ID!, $body: String!) { reportMessages(executionId: $id, messages: {body: $body}) { __typename } }`,
				apptest.Vars{"id": execution, "body": strconv.Itoa(i)}).Code())
			types = append(types, "MessageAdded")
		}
		return types
	}
	said := make(chan []string)
	say(1)
	go func() { said <- say(50) }()
	follower.prints(logged("MessageAdded")...)
	followed.Stop()
	newTask(other, bot) // not the one that it follows
	away := append(<-said, say(3)...)
	followed.Resume()
	bot.Do(`mutation($id: ID!) { finishExecution(input: {executionId: $id, outcome: COMPLETED}) { __typename } }`, apptest.Vars{"id": execution})
	follower.prints(logged(append(away, "ExecutionFinished", "TaskStatusChanged")...)...)
}

func TestTheRecipeGivesUpWhenRetryingCannotHelp(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	require.Contains(t, strings.Join(node(t, s, "wrong", recipe, "task_x").rest(), "\n"), "UNAUTHENTICATED")
	require.Equal(t, []string{"there is no task task_x"}, node(t, s, s.Admin.Token, recipe, "task_x").rest())
}

func TestTheManualShowsTheRecipe(t *testing.T) {
	source, err := os.ReadFile(recipe)
	require.NoError(t, err)
	manual, err := os.ReadFile("../../docs/reference/api.md")
	require.NoError(t, err)
	require.Contains(t, string(manual), "```js\n"+string(source)+"```\n", "copy examples/follow.mjs into docs/reference/api.md")
}

func TestTheManualsCurlCommandsWork(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	bot, dir := s.NewBot("bot"), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "report.md"), []byte("# Report"), 0o600))
	dispatches := s.Admin.Subscribe(`subscription { events(filter: {types: "ExecutionDispatched"}) { ... on TaskEvent { executionId } } }`)
	s.Admin.Do(`mutation($id: ID!) { startTask(id: $id) { __typename } }`, apptest.Vars{"id": newTask(s, bot)})
	execution := dispatches.Next().OK().Get("events.executionId").String()

	manual, err := os.ReadFile("../../docs/reference/api.md")
	require.NoError(t, err)
	commands := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(manual), -1)
	require.Len(t, commands, 3)
	curl := func(i int) script {
		return start(t, func(cmd *exec.Cmd) {
			cmd.Dir = dir
			cmd.Env = append(os.Environ(), "ERRAND_URL="+s.URL, "ERRAND_TOKEN="+bot.Token, "ERRAND_EXECUTION_ID="+execution)
		}, "sh", "-c", strings.Replace(commands[i][1], "curl", "exec curl -sS", 1))
	}

	require.Equal(t, "Audit", gjson.Get(curl(0).rest()[0], "data.tasks.nodes.0.title").String())
	stream := curl(2)
	stream.prints(":", "")
	fileURL := gjson.Get(curl(1).rest()[0], "data.addDeliverable.deliverable.fileUrl").String()
	require.Equal(t, "# Report", s.As("").Send("GET", fileURL, nil, nil).Body)
	stream.prints("event: next")
}

func TestOtherClientsReceiveEventsAndErrors(t *testing.T) {
	t.Parallel()
	for _, client := range []string{"subscriptions-transport-ws", "graphql-sse"} {
		t.Run(client, func(t *testing.T) {
			s := apptest.Start(t)
			bot, before := s.NewBot("bot"), head(s)
			task := newTask(s, bot)

			subscriber := node(t, s, s.Admin.Token, "subscribe.mjs", client, before)
			subscriber.prints("TaskCreated")
			s.Admin.Do(`mutation($id: ID!) { deleteTask(id: $id) { id } }`, apptest.Vars{"id": task})
			subscriber.prints("TaskDeleted")

			node(t, s, s.Admin.Token, "subscribe.mjs", client, "nonsense").prints("INVALID_INPUT")
		})
	}
}

func TestEveryGraphQLOverHTTPAuditPasses(t *testing.T) {
	t.Parallel()
	results := node(t, apptest.Start(t), "", "audit.mjs").rest()
	require.Len(t, results, 61, results)
	for _, result := range results {
		assert.Regexp(t, "^ok ", result)
	}
}
