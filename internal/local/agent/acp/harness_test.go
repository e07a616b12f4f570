//go:build linux || darwin

package acp_test

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/acp"
	"github.com/errand/errand/internal/local/agent/agenttest"
)

var env = []string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}

func newDriver(t *testing.T, traits ...string) *acp.Driver {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	driver, err := acp.New(self, append([]string{agentFlag}, traits...)...)
	require.NoError(t, err)
	return driver
}

// script returns a prompt that has the agent do these things.
func script(t *testing.T, acts ...act) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "script")
	require.NoError(t, os.WriteFile(path, agent.Encode(acts), 0o600))
	return "[script " + path + "]"
}

func update(raw string) act { return act{Update: json.RawMessage(raw)} }

func say(words string) act {
	return update(`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":` + string(agent.Encode(words)) + `}}`)
}

func await(file string) string { return "until [ -e " + file + " ]; do sleep 0.02; done" }

var options = []sdk.PermissionOption{
	{OptionId: "for-good", Name: "Always", Kind: sdk.PermissionOptionKindAllowAlways},
	{OptionId: "yes", Name: "Go ahead", Kind: sdk.PermissionOptionKindAllowOnce},
	{OptionId: "no", Name: "Reject", Kind: sdk.PermissionOptionKindRejectOnce},
}

func ask(title string, offered ...sdk.PermissionOption) act {
	return act{Ask: &sdk.RequestPermissionRequest{
		ToolCall: sdk.ToolCallUpdate{ToolCallId: "call", Title: sdk.PatchSet(title)}, Options: offered,
	}}
}

// askAbout asks for permission for a call that is given as JSON.
func askAbout(t *testing.T, call string) act {
	t.Helper()
	request := &sdk.RequestPermissionRequest{Options: options}
	require.NoError(t, json.Unmarshal([]byte(`{"toolCallId":"call",`+call[1:]), &request.ToolCall))
	return act{Ask: request}
}

func newJob(t *testing.T, acts ...act) agent.Job {
	t.Helper()
	job := agenttest.NewJob(t, env)
	job.Prompt = agent.Prompt{ID: rand.Text(), Text: script(t, acts...)}
	return job
}

func startJob(t *testing.T, job agent.Job, traits ...string) *agenttest.Run {
	t.Helper()
	return agenttest.Start(t, newDriver(t, traits...), job, agenttest.NewHost(t))
}

func start(t *testing.T, acts ...act) *agenttest.Run {
	t.Helper()
	return startJob(t, newJob(t, acts...))
}

// next returns the job of a session's next prompt.
func next(before *agenttest.Run, prompt string) agent.Job {
	job := before.Job
	job.Conversation, job.Prompt = before.Record().Conversations[0], agent.Prompt{ID: rand.Text(), Text: prompt}
	return job
}
