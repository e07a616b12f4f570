//go:build interop && (linux || darwin)

package claude_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
	"github.com/errand/errand/internal/testkit/apptest"
)

func TestTaskAndThreePretasksRunInOneConversationEachWithItsOwnDiff(t *testing.T) {
	w := newWorld(t, `echo 'echo built >out.txt' >build.sh`, askAboutCommands)
	gitBefore := w.shell(`find .git -type f -exec cksum {} + | sort`)
	w.model.On("[greet]", script.Write("greeting.txt", "hello\n"))
	w.model.On("[build]", script.CreateTask("Build"), script.UpdateTask("1", "in_progress"), script.Bash("sh build.sh"))
	w.model.On("[colour]", script.Ask("Which colour?", "Red", "Blue"), script.Write("colour.txt", "blue\n"))
	w.model.On("[shout]", script.Read("greeting.txt"), script.Edit("greeting.txt", "hello", "HELLO"), script.Say("It shouts now."))
	w.start("[greet]", "[build]", "[colour]", "[shout]")

	permission := w.answer("allow", "")
	assert.Equal(t, "PERMISSION", permission.Get("kind").Str)
	assert.Equal(t, "sh build.sh", permission.Get("details.input.command").Str)
	assert.Equal(t, "Build", permission.Get("step.title").Str)
	conversation := w.session("externalId").Get("externalId").Str
	question := w.answer("Blue", "")
	assert.Equal(t, "QUESTION", question.Get("kind").Str)
	assert.Contains(t, question.Get("prompt").Str, "Which colour?")
	assert.Equal(t, "It shouts now.", w.await(client.TaskStatusCompleted).Get("summary").Str)

	assert.Equal(t, []string{
		"[greet]: greeting.txt +hello",
		"[build]: out.txt +built",
		"[colour]: colour.txt +blue",
		"[shout]: greeting.txt -hello +HELLO",
	}, w.edits())
	assert.Equal(t, gitBefore, w.shell(`find .git -type f -exec cksum {} + | sort`))

	require.NotEmpty(t, conversation)
	assert.Equal(t, conversation, w.session("externalId").Get("externalId").Str)
	assert.Regexp(t, `(?s)\[greet].*\[build].*\[colour].*\[shout]`, w.model.Last().Prompts)
	assert.Contains(t, strings.Join(w.model.Last().Results, "\n"), "Blue")

	w.assertUsageIsTheModels()
	subtasks := w.session(`subtasks { nodes { ` + usageFields + ` } }`).Get("subtasks.nodes").Array()
	costOfAReply := subtasks[0].Get("usage.costUsd").Float() / 2
	require.Positive(t, costOfAReply)
	for i, replies := range []int64{2, 4, 3, 3} {
		assert.Equal(t, replies*script.PerReply.Input, tokensOf(subtasks[i]).Input)
		assert.InDelta(t, float64(replies)*costOfAReply, subtasks[i].Get("usage.costUsd").Float(), 1e-5)
	}
}

func TestAPIErrorHoldsTheQueueUntilAPersonLetsItGoOn(t *testing.T) {
	w := newWorld(t, "")
	w.model.On("[second]", script.Write("half.txt", "half\n"))
	// Claude Code tries a refused request a few times, even with retries off.
	w.model.On("[second]", slices.Repeat([]script.Reply{script.Fail(http.StatusBadRequest)}, 20)...)
	w.model.On("[mended]", script.Write("rest.txt", "rest\n"))
	w.start("[first]", "[second]", "[third]")

	assert.Contains(t, w.await(client.TaskStatusFailed).Get("error.message").Str, "400")
	hold, prompts := w.queue()
	assert.Equal(t, "FAILED", hold)
	assert.Equal(t, []string{"[second]", "[third]"}, prompts)

	w.admin.Do(`mutation($id: ID!) { updatePretask(id: $id, content: "[mended]") { pretask { id } } }`,
		apptest.Vars{"id": w.session("nextPretask { id }").Get("nextPretask.id").Str})
	w.runNextPretask()
	w.await(client.TaskStatusCompleted)
	assert.Equal(t, []string{"[first]:", "[second]: half.txt +half", "[mended]: rest.txt +rest", "[third]:"}, w.edits())
	w.assertUsageIsTheModels()
}

func TestPromptQueuedBehindCompactRuns(t *testing.T) {
	w := newWorld(t, "")
	w.model.On("[after]", script.Write("after.txt", "after\n"))
	w.start("[before]", "/compact", "[after]")

	w.await(client.TaskStatusCompleted)
	assert.Equal(t, []string{"[before]:", "/compact:", "[after]: after.txt +after"}, w.edits())
	w.assertUsageIsTheModels()
}
