package view

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

func TestPermissionShowsEveryCharacterOfWhatWouldRun(t *testing.T) {
	shown := func(input map[string]any) string {
		details, err := json.Marshal(map[string]any{"tool": "Tool", "input": input})
		require.NoError(t, err)
		var out strings.Builder
		NewExecution(term.NewPrinter(&out)).details(details)
		return strings.ReplaceAll(out.String(), "  │ ", "|")
	}
	assert.Equal(t, "|tool: Tool\n|command:\n|  echo ␛[;rm x␍ok<U+202E>\n|  timeout: 1\n|a: null\n|timeout: 12345678901234567890\n",
		shown(map[string]any{"timeout": json.Number("12345678901234567890"), "a": nil, "command": "echo \x1b[;rm x\rok\u202e\ntimeout: 1"}))
	assert.Equal(t, "|tool: Tool\n|file_path: a.go\n|old_string:\n|  - one\n|  - \n|new_string:\n|  + \ttwo\n|replace_all: true\n",
		shown(map[string]any{"new_string": "\ttwo", "old_string": "one\n", "file_path": "a.go", "replace_all": true}))
}

func TestPlanIsShownOnce(t *testing.T) {
	var out strings.Builder
	NewExecution(term.NewPrinter(&out)).Question(&client.Question{
		Kind: client.InterventionKindPlan, Prompt: "# Plan\n1. Edit\n",
		Details: new(json.RawMessage(`{"tool": "ExitPlanMode", "input": {"plan": "# Plan\n1. Edit\n"}}`)),
	})
	assert.Equal(t, "? Approve this plan?\n  │ # Plan\n  │ 1. Edit\n", out.String())
}

func TestFollowingCutsAToolsResultShortAndTheLogDoesNot(t *testing.T) {
	result := &client.Message{Kind: client.MessageKindToolResult, Body: strings.Repeat("line\n", 10)}
	var out strings.Builder
	v := NewExecution(term.NewPrinter(&out))
	v.Message(result)
	assert.Equal(t, strings.Repeat("  │ line\n", 10), out.String())
	out.Reset()
	v.Brief = true
	v.Message(result)
	assert.Equal(t, strings.Repeat("  │ line\n", 3)+"  │ … 7 more lines\n", out.String())
}

func TestWaitForAClaimNamesTheRunnerThatHoldsTheSession(t *testing.T) {
	e := &client.Execution{WaitingFor: new(client.WaitReasonBot)}
	require.NoError(t, json.Unmarshal([]byte(`{"runner": {"name": "laptop"}}`), &e.Session))
	assert.Contains(t, WaitFor(e, nil).String(), "the runner laptop, which holds its session, to claim it")
}
