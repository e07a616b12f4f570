//go:build interop && (linux || darwin)

package claude_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
)

func TestClaudeCodeDeliversAFileWithoutAskingAndCannotFinishByItself(t *testing.T) {
	w := newWorld(t, "")
	w.model.On("[report]",
		script.Write("report.md", "All is well.\n"),
		script.Tool("mcp__errand__deliver_file", map[string]any{"path": "report.md"}),
		script.Tool("mcp__errand__finish_task", map[string]any{"summary": "Too soon."}),
		script.Say("Delivered."))
	w.start("[report]")

	assert.Equal(t, "Delivered.", w.await(client.TaskStatusCompleted).Get("summary").Str)
	results := strings.Join(w.model.Last().Results, "\n")
	assert.Contains(t, results, "No such tool available: mcp__errand__finish_task")
	files := w.session(`currentExecution { deliverables { nodes { fileName fileUrl } } }`).Get("currentExecution.deliverables.nodes").Array()
	require.Len(t, files, 1, results)
	assert.Equal(t, "report.md", files[0].Get("fileName").Str)
	assert.Equal(t, "All is well.\n", w.admin.Send(http.MethodGet, files[0].Get("fileUrl").Str, nil, nil).Body)
}
