//go:build linux || darwin

package main_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/testkit/apptest"
)

func TestAnAgentWhoseRunnerIsKilledNeverTakesAPartOfItsPromptForTheWhole(t *testing.T) {
	u := newUser(t)
	server := apptest.Start(t)
	u = u.with("ERRAND_URL="+server.URL, "ERRAND_TOKEN="+server.Admin.Token)
	// The agent suspends the process that would kill it. That guarantees it the time that it otherwise gets only by
	// chance.
	const agent = `kill -STOP $PPID; echo $PPID >keeper; until [ -e killed ]; do sleep 0.05; done; wc -c >count; mv count size`
	runner := u.with("ERRAND_TOKEN="+server.NewBot("bot").Token).start("runner", "--agent", "command", "--project", ".", "--", "sh", "-c", agent)
	u.typing(strings.Repeat("x", 500_000)).ok("run", "--detach", "-")

	keeper := agenttest.PID(t, filepath.Join(u.dir, "keeper"))
	defer syscall.Kill(keeper, syscall.SIGCONT) //nolint:errcheck // it then ends the agent
	require.NoError(t, runner.cmd.Process.Kill())
	runner.exits(-1)
	u.save("killed", "")
	var size []byte
	agenttest.Eventually(t, "the agent's count", func() bool {
		size, _ = os.ReadFile(filepath.Join(u.dir, "size"))
		return len(size) > 0
	})
	require.Equal(t, "500000", strings.TrimSpace(string(size)))
}
