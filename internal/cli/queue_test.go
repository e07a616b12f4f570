package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
)

func TestUndoingAnUndoMakesThePromptTheDefaultAgain(t *testing.T) {
	q := &queue{}
	add := func(status client.TaskStatus, undoes *int) {
		q.Prompts = append(q.Prompts, prompt{Number: len(q.Prompts) + 1, Status: status, Undoes: undoes, Stat: &diffStat{Files: 1}})
	}
	add(client.TaskStatusCompleted, nil)
	add(client.TaskStatusStopped, nil)
	add(client.TaskStatusFailed, new(2))
	assert.Equal(t, 2, q.lastToUndo().Number)
	add(client.TaskStatusCompleted, new(2))
	assert.Equal(t, 1, q.lastToUndo().Number)
	add(client.TaskStatusCompleted, new(4))
	assert.Equal(t, 2, q.lastToUndo().Number)
}

func TestPathsBecomePatternsThatKeepOnlyThem(t *testing.T) {
	assert.Empty(t, allBut(nil))
	assert.Equal(t, []string{"/*", "!/docs", "!/src", "/src/*", `!/src/\[id]\ \*.go`}, allBut([]string{"src/[id] *.go", "docs/api/a.md", "docs"}))
}

func TestPermissionShowsEveryCharacterOfWhatWouldRun(t *testing.T) {
	shown := func(input map[string]any) string {
		details, err := json.Marshal(map[string]any{"tool": "Tool", "input": input})
		require.NoError(t, err)
		var out strings.Builder
		newView(newPrinter(&out)).details(details)
		return strings.ReplaceAll(out.String(), "  │ ", "|")
	}
	assert.Equal(t, "|tool: Tool\n|command:\n|  echo ␛[;rm x␍ok<U+202E>\n|  timeout: 1\n|a: null\n|timeout: 12345678901234567890\n",
		shown(map[string]any{"timeout": json.Number("12345678901234567890"), "a": nil, "command": "echo \x1b[;rm x\rok\u202e\ntimeout: 1"}))
	assert.Equal(t, "|tool: Tool\n|file_path: a.go\n|old_string:\n|  - one\n|  - \n|new_string:\n|  + \ttwo\n|replace_all: true\n",
		shown(map[string]any{"new_string": "\ttwo", "old_string": "one\n", "file_path": "a.go", "replace_all": true}))
}

func TestPlanIsShownOnce(t *testing.T) {
	var out strings.Builder
	newView(newPrinter(&out)).question(&client.Question{
		Kind: client.InterventionKindPlan, Prompt: "# Plan\n1. Edit\n",
		Details: new(json.RawMessage(`{"tool": "ExitPlanMode", "input": {"plan": "# Plan\n1. Edit\n"}}`)),
	})
	assert.Equal(t, "? Approve this plan?\n  │ # Plan\n  │ 1. Edit\n", out.String())
}

func TestFollowingCutsAToolsResultShortAndTheLogDoesNot(t *testing.T) {
	result := &client.Message{Kind: client.MessageKindToolResult, Body: strings.Repeat("line\n", 10)}
	var out strings.Builder
	v := newView(newPrinter(&out))
	v.message(result)
	assert.Equal(t, strings.Repeat("  │ line\n", 10), out.String())
	out.Reset()
	v.brief = true
	v.message(result)
	assert.Equal(t, strings.Repeat("  │ line\n", 3)+"  │ … 7 more lines\n", out.String())
}
