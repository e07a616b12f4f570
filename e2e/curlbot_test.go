//go:build interop

package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheCurlBotTakesATaskFromClaimToFinish(t *testing.T) {
	w := newWorld(t)
	var output strings.Builder
	bot := exec.CommandContext(t.Context(), "sh", "../examples/curl-bot.sh")
	bot.Env = []string{"PATH=" + os.Getenv("PATH"), "ERRAND_URL=" + w.URL, "ERRAND_TOKEN=" + w.bot.Token}
	bot.Stdout, bot.Stderr = &output, t.Output()

	r := w.dispatched(vars{"instructions": `Count "these" $(five) odd\n 'words'`})
	require.NoError(t, bot.Start())
	asked := w.expect("ExecutionClaimed", "SubtaskStarted", "StepUpdated", "InterventionRequested", "TaskStatusChanged:PENDING_ACTION")[3]
	w.admin.Do(answer, vars{"id": asked.Get("interventionId").String(), "input": vars{"action": "yes"}})
	require.NoError(t, bot.Wait())
	w.expect("InterventionResolved", "TaskStatusChanged:IN_PROGRESS", "DeliverableAdded", "StepUpdated", "ExecutionFinished:COMPLETED", "TaskStatusChanged:COMPLETED")

	require.JSONEq(t, `{"finishExecution": {"execution": {"status": "COMPLETED"}}}`, output.String())
	file := w.task(r, `deliverables { nodes { fileName fileUrl } }`).Get("deliverables.nodes.0")
	require.Equal(t, "words.txt", file.Get("fileName").String())
	require.Equal(t, "5\n", w.fetch(file.Get("fileUrl").String(), nil).Body)
}

func TestTheCurlBotStopsWhenItIsRefused(t *testing.T) {
	w := newWorld(t)
	bot := exec.CommandContext(t.Context(), "sh", "../examples/curl-bot.sh")
	bot.Env = []string{"PATH=" + os.Getenv("PATH"), "ERRAND_URL=" + w.URL, "ERRAND_TOKEN=" + w.admin.Token}
	output, err := bot.CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(output), "only a bot may do this")
}
