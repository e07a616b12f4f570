//go:build linux || darwin

package command_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/command"
)

func TestConformance(t *testing.T) {
	agenttest.Conform(t, func(t *testing.T) agenttest.Subject {
		t.Helper()
		// The agent runs the first line of its prompt.
		driver, err := command.New("sh", "-c", `cat >heard; eval "$(head -n 1 heard)"`)
		require.NoError(t, err)
		return agenttest.Subject{
			Driver: driver, Env: []string{"PATH=" + os.Getenv("PATH")}, CanPause: true,
			Run: func(command string) string { return command },
			Say: func(text string) string {
				path := filepath.Join(t.TempDir(), "text")
				require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
				return "cat '" + path + "'"
			},
			Fail:  func() (string, string) { return "exit 3", "sh exited with status 3" },
			Heard: func(run *agenttest.Run) string { return run.File("heard") },
		}
	})
}
