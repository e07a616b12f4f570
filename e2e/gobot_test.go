package e2e

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheGoBotTakesATaskFromClaimToFinish(t *testing.T) {
	w, program := newWorld(t), filepath.Join(t.TempDir(), "gobot")
	output, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", program, "../examples/gobot").CombinedOutput()
	require.NoError(t, err, "%s", output)
	as := func(token string) *exec.Cmd {
		bot := exec.CommandContext(t.Context(), program)
		bot.Env = []string{"ERRAND_URL=" + w.URL, "ERRAND_TOKEN=" + token}
		return bot
	}
	r := w.dispatched(vars{"instructions": "Count these four words"})

	output, err = as(w.admin.Token).CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(output), "only a bot may do this")

	bot := as(w.bot.Token)
	require.NoError(t, bot.Start())
	t.Cleanup(func() { _ = bot.Wait() })
	w.expect("ExecutionClaimed", "SubtaskStarted", "StepUpdated", "StepUpdated", "ExecutionFinished:COMPLETED", "TaskStatusChanged:COMPLETED")
	require.Equal(t, "4 words", w.execution(r, `summary`).Get("summary").String())
}
