//go:build linux || darwin

package main_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/testkit/testenv"
)

const (
	taskID      = `task_[0-9a-z]{26}`
	howToAnswer = `errand inbox answer (\S+) ANSWER`
)

func TestRunFollowsATaskThroughItsQuestionToItsFile(t *testing.T) {
	u := newUser(t)
	u.up(obeyingAgent...)
	run := u.start("run", "--title", "Pick a colour", `errand step Ask
		colour=$(errand ask Which? --action r=Red --action g=Green)
		printf '\033[2J%s it is\n' "$colour"
		errand step Deliver
		echo "$colour" | errand deliver - --file-name 'the "colour".txt'`)
	task, question := run.await(taskID), run.await(howToAnswer)

	assert.Regexp(t, `(?s)Pick a colour.*Which\?.*2\. Green`, u.ok("inbox"))
	assert.Contains(t, u.fails("task", "delete", task), "PENDING_ACTION")
	u.fails("inbox", "answer", question, "blue")
	assert.Equal(t, "Answered: Green: because", u.ok("inbox", "answer", question, "green", "--note", "because"))
	u.fails("inbox", "answer", question, "r")

	out := run.exits(0).stdout.String()
	assert.Regexp(t, `(?s)● Ask.*→ Green: because  \(answered by .*│ g it is\n.*↓ the "colour".txt.*✓ Completed`, out)
	assert.NotContains(t, out, "\x1b")
	assert.Equal(t, "[]", u.ok("inbox", "--json"))
	assert.Equal(t, "g it is", u.ok("task", "log", task))
	assert.Regexp(t, `(?s)✓ Ask\n✓ Deliver.*✓ Completed`, u.ok("task", "follow", task))

	assert.Len(t, decode[[]client.File](u, "task", "files", task), 1)
	assert.Equal(t, "g", u.ok("task", "download", task, "--stdout"))
	saved, err := os.ReadFile(filepath.Join(u.dir, u.ok("task", "download", task, "--output-dir", "out")))
	require.NoError(t, err)
	assert.Equal(t, "g\n", string(saved))
	assert.Contains(t, u.fails("task", "download", task, "--output-dir", "out"), "--overwrite")
}

func TestRunExitsWithItsTasksResult(t *testing.T) {
	u := newUser(t)
	u.up(obeyingAgent...)

	failed := u.typing("errand step Try; exit 4").start("run", "-", "--json").exits(1)
	var task client.Task
	require.NoError(t, json.Unmarshal([]byte(failed.stdout.String()), &task))
	assert.Equal(t, client.TaskStatusFailed, task.Status)
	assert.Regexp(t, `(?s)✗ Try.*✗ Failed.*exited with status 4`, failed.stderr.String())

	run := u.start("run", "errand ask Well? && touch approved")
	id := run.await(taskID)
	run.await(howToAnswer)
	assert.Contains(t, run.interrupt().exits(1).stderr.String(), "The task goes on")
	follow := u.start("task", "follow", id)
	follow.await(howToAnswer)
	u.ok("task", "stop", id)
	assert.Contains(t, follow.exits(1).stdout.String(), "■ Stopped")
	u.ok("run", "test ! -e approved")

	u.ok("run", "! errand ask Anyone? --expires-in 1s")
	u.ok("run", "--unanswered", "1s", `! answer=$(errand ask Anyone?) && test -z "$answer"`)

	withdrawn := u.start("run", `errand ask Well? & until [ -e bored ]; do sleep 0.02; done; kill $!; ! wait $!`)
	withdrawn.await(howToAnswer)
	require.NoError(t, os.WriteFile(filepath.Join(u.dir, "bored"), nil, 0o600))
	assert.Contains(t, withdrawn.exits(0).stdout.String(), "closed with no answer")
}

func TestRunAndAskOutlastAServerRestart(t *testing.T) {
	u := newUser(t).with("DATABASE_URL="+testenv.Database(t), "ERRAND_LISTEN="+freeAddress(t))
	up := u.start("up")
	up.await("Ctrl-C")
	u.with("ERRAND_TOKEN=" + u.ok("bot", "create", "builder")).start(append([]string{"runner"}, obeyingAgent...)...)
	run := u.start("run", `echo once; echo "heard $(errand ask Name? 2>/dev/null)"`)
	question := run.await(howToAnswer)

	up.interrupt().exits(0)
	run.await("the server is away")
	u.start("up").await("Ctrl-C")
	u.ok("inbox", "answer", question, "two words")
	out := run.exits(0).stdout.String()
	assert.Contains(t, out, "│ heard two words")
	assert.NotRegexp(t, `(?s)│ once.*│ once`, out)
}

func TestTasksAreManagedFromTheCommandLine(t *testing.T) {
	u := newUser(t)
	u.up()
	assert.Contains(t, u.fails("run", "anything"), "there is no bot yet")
	u.ok("bot", "create", "first")
	id := u.ok("task", "create", "Tidy the garage", "--description", "soon", "--timeout", "90m")
	u.ok("bot", "create", "second")
	assert.Contains(t, u.start("task", "create", "Whose?").exits(2).stderr.String(), "first, second")
	other := u.ok("task", "create", "Mow the lawn", "--bot", "second", "--start")

	u.with("ERRAND_BOT=second").typing("# Plan").ok("task", "edit", id, "--title", "Tidy the shed", "--description", "", "--instructions", "-")
	shown := decode[struct {
		Task         client.Task
		Instructions string
	}](u, "task", "show", id)
	assert.Equal(t, []any{"Tidy the shed", (*string)(nil), "first", 5400, "# Plan"},
		[]any{shown.Task.Title, shown.Task.Description, shown.Task.Bot.Name, shown.Task.TimeoutSeconds, shown.Instructions})

	listed := func(flags ...string) (ids []string) {
		for _, task := range decode[[]client.Task](u, append([]string{"task", "list"}, flags...)...) {
			ids = append(ids, task.Id)
		}
		return ids
	}
	assert.Equal(t, []string{other, id}, listed("--mine"))
	assert.Equal(t, []string{other}, listed("--limit", "1"))
	assert.Equal(t, []string{id}, listed("--search", "SHED tidy"))
	assert.Equal(t, []string{other}, listed("--status", "in-progress,paused", "--bot", "second"))
	assert.Equal(t, []string{id}, listed("--group", "upcoming"))

	require.NoError(t, os.WriteFile(filepath.Join(u.dir, "map.txt"), []byte("here"), 0o600))
	message := decode[client.Message](u, "task", "message", other, "See these", "--attach", "map.txt", "--attach", "map.txt")
	require.Len(t, message.Attachments, 2)
	assert.EqualValues(t, 4, message.Attachments[1].FileSize)

	for _, step := range [][2]string{
		{"start", "in progress"}, {"pause", "paused"}, {"resume", "in progress"}, {"stop", "stopped"}, {"restart", "in progress"}, {"stop", "stopped"},
	} {
		assert.Equal(t, id+" is now "+step[1]+".", strings.Split(u.ok("task", step[0], id), "\n")[0])
	}
	u.ok("task", "delete", id)
	assert.Contains(t, u.fails("task", "show", id), "there is no task")
	assert.Contains(t, u.fails("inbox", "--task", id), "there is no task")
}

func TestBotsAndTokensAreManagedFromTheCommandLine(t *testing.T) {
	u := newUser(t)
	u.up()
	u.ok("bot", "create", "old")
	u.ok("token", "create", "spare", "--bot", "old")
	assert.Len(t, decode[[]client.Token](u, "token", "list", "--bot", "old"), 2)
	u.ok("bot", "archive", "old")
	assert.Equal(t, "[]", u.ok("bot", "list", "--json"))
	assert.Contains(t, u.ok("bot", "list", "--archived"), "old")

	laptop := u.with("ERRAND_TOKEN=" + u.ok("token", "create", "laptop", "--expires-in", "1h"))
	tokens := decode[[]client.Token](laptop, "token", "list")
	require.Equal(t, "laptop", tokens[0].Name)
	u.ok("token", "revoke", tokens[0].Id)
	assert.Contains(t, laptop.fails("task", "list"), "check --token")

	elsewhere := u.start("task", "list", "--url", "http://"+freeAddress(t)).exits(2)
	assert.Contains(t, elsewhere.stderr.String(), "there is no token for", "the folder's token goes to no other server")
}
