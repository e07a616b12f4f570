package mcp

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/testkit/testenv"
)

// command is "errand mcp" with these variables and an empty data folder.
func (w *world) command(env ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), testenv.Binary(w.t), "mcp")
	cmd.Env = append([]string{"ERRAND_URL=" + w.URL, "ERRAND_DATA_DIR=" + w.t.TempDir()}, env...)
	return cmd
}

// inside starts "errand mcp" as a runner's agent does.
func (w *world) inside(r run, env ...string) *session {
	return open(w.t, &sdk.CommandTransport{Command: w.command(append(env, "ERRAND_TOKEN="+r.secret, "ERRAND_EXECUTION_ID="+r.id)...)})
}

func TestRelayOffersThePersonsToolsOrSaysWhyNot(t *testing.T) {
	w := newWorld(t)
	person := open(t, &sdk.CommandTransport{Command: w.command("ERRAND_TOKEN=" + w.Admin.Token)})
	assert.JSONEq(t, w.admin.tools().Raw, person.tools().Raw)
	assert.Equal(t, "IN_PROGRESS", person.ok("create_task", args{"botId": w.botAPI.ID, "title": "Audit", "instructions": "Count."}).Get("status").Str)
	assert.Contains(t, person.refused("NOT_FOUND", "get_task", args{"taskId": "none"}), "there is no task")

	for advice, env := range map[string][]string{
		"the token is wrong":  {"ERRAND_TOKEN=wrong"},
		"set ERRAND_TOKEN":    nil,
		"its runner sets":     {"ERRAND_EXECUTION_ID=execution_1"},
		`no tool "ask_human"`: {"ERRAND_TOKEN=" + w.Admin.Token, "ERRAND_MCP_TOOL=ask_human"},
		"check the URL":       {"ERRAND_TOKEN=" + w.Admin.Token, "ERRAND_URL=" + w.URL + "/elsewhere"},
	} {
		output, err := w.command(env...).CombinedOutput()
		assert.Error(t, err, advice)
		assert.Contains(t, string(output), advice)
	}
	output, err := w.command("ERRAND_TOKEN=" + w.Admin.Token).CombinedOutput()
	assert.NoError(t, err, "it ends with its input")
	assert.Empty(t, output)
}

func TestRelayDeliversFromTheProjectAlone(t *testing.T) {
	w := newWorld(t)
	r := w.driven()
	outside := t.TempDir()
	dir := filepath.Join(outside, "project")
	large := strings.Repeat("past a request's limit\n", 200_000)
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "out"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "out", "a.txt"), []byte(large), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(outside, "private"), nil, 0o600))
	require.NoError(t, os.Symlink(filepath.Join("..", "private"), filepath.Join(dir, "link")))
	agent := w.inside(r, "ERRAND_MCP_DIR="+dir, "ERRAND_MCP_TOOL=deliver_file")
	assert.JSONEq(t, `[["content", "encoding", "name", "path"]]`, agent.tools().Get("#.inputSchema.properties.@keys").Raw)

	agent.ok("deliver_file", args{"path": "out/a.txt"})
	agent.ok("deliver_file", args{"path": filepath.Join(dir, "out", "a.txt")})
	agent.ok("deliver_file", args{"name": "b.txt", "content": "inline"})
	for path, advice := range map[string]string{
		"../private": "copy it there", filepath.Join(outside, "private"): "copy it there", "link": "copy it there",
		"out": "as an archive", "missing": "write it first", "": "either path",
	} {
		assert.Contains(t, agent.refused("", "deliver_file", args{"path": path}), advice)
	}
	assert.Equal(t, []string{"a.txt: " + large, "b.txt: inline"}, w.files(r))
}

func TestRelayWaitsForTheAnswerThroughARestartAndARetry(t *testing.T) {
	w := newWorld(t)
	first := w.driven()
	file := filepath.Join(t.TempDir(), "attempts.json")
	list := func(runs ...run) {
		var attempts []client.Attempt
		for _, r := range runs {
			attempts = append(attempts, client.Attempt{ExecutionID: r.id, Secret: r.secret})
		}
		encoded, _ := json.Marshal(attempts)
		require.NoError(t, os.WriteFile(file+".new", encoded, 0o600))
		require.NoError(t, os.Rename(file+".new", file))
	}
	list(first)
	agent := w.inside(first, "ERRAND_ATTEMPTS_FILE="+file)
	waiting := agent.begin("ask_human", args{"question": "Deploy?", "actions": []string{"Yes", "No"}})
	w.awaitQuestion(first)

	w.Stop()
	reporting := agent.begin("report_steps", args{"steps": []args{{"orderIndex": 0, "title": "Deploy"}}})
	w.Resume()
	assert.Equal(t, "PENDING_ACTION", reporting().Get("structuredContent.status").Str)

	w.bot.ok("finish_task", args{"executionId": first.id, "outcome": "FAILED", "summary": "Cut off.", "retryable": true})
	w.Clock.Advance(5 * time.Minute) // past the backoff
	retry := w.drive(run{taskID: first.taskID, id: w.awaitDispatch(first)})
	list(first, retry)
	w.answer(retry, args{"action": "No"})
	assert.Equal(t, "No", waiting().Get("structuredContent.answer.action").Str)
	assert.Equal(t, []int{1, 1}, []int{w.questionCount(first), w.questionCount(retry)})
	assert.Equal(t, retry.id, agent.ok("get_task", args{"executionId": first.id}).Get("executionId").Str)

	waiting = agent.begin("ask_human", args{"question": "Then tomorrow?"})
	w.awaitQuestion(retry)
	w.control("stopTask", retry)
	assert.Contains(t, waiting().Get("content.0.text").Str, "not approval")
}

func TestRelayKeepsAnAnswerThatCameAfterItsClientGaveUp(t *testing.T) {
	w := newWorld(t)
	r := w.driven()
	agent, question := w.inside(r), args{"question": "Deploy?"}
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	gaveUp := make(chan error)
	go func() {
		_, err := agent.CallTool(ctx, &sdk.CallToolParams{Name: "ask_human", Arguments: question})
		gaveUp <- err
	}()
	w.awaitQuestion(r)
	giveUp()
	require.ErrorIs(t, <-gaveUp, context.Canceled)
	assert.Equal(t, "PENDING", agent.ok("get_task", args{}).Get("questions.0.status").Str)
	w.answer(r, args{"message": "Yes."})
	assert.Equal(t, "Yes.", agent.ok("ask_human", question).Get("answer.message").Str)

	again := agent.begin("ask_human", question)
	w.answer(r, args{"message": "Not twice."})
	assert.Equal(t, "Not twice.", again().Get("structuredContent.answer.message").Str)
}
