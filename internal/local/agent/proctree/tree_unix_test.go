//go:build linux || darwin

package proctree_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/proctree"
)

// start runs a script, and returns its tree and a function that waits for the process id that it writes to a file.
func start(t *testing.T, script string) (*proctree.Tree, func(file string) int) {
	t.Helper()
	t.Parallel()
	dir := t.TempDir()
	tree, err := proctree.Start(proctree.Command{
		Tree: rand.Text(), Path: "/bin/sh", Args: []string{"-c", script}, Dir: dir, Env: os.Environ(),
		Stdin: os.Stdin, Stdout: os.Stderr, Stderr: os.Stderr,
	})
	require.NoError(t, err)
	t.Cleanup(tree.Stop)
	return tree, func(file string) int { return agenttest.PID(t, filepath.Join(dir, file)) }
}

func TestNoChildOutlivesTheProgram(t *testing.T) {
	tree, pid := start(t, agenttest.Runaway+"exit 3")
	assert.Equal(t, &proctree.ExitError{Status: 3}, tree.Wait())
	assert.False(t, agenttest.Alive(pid("runaway.pid")))
}

func TestProgramThatIgnoresSIGTERMIsKilled(t *testing.T) {
	tree, pid := start(t, `trap "" TERM; echo $$ >pid; while :; do sleep 1; done`)
	pid("pid")
	tree.Stop()
	assert.Equal(t, &proctree.ExitError{Status: -1, Signal: "SIGKILL"}, tree.Wait())
}

func TestPausedTreeCanCleanUpWhenStopped(t *testing.T) {
	tree, pid := start(t, `trap "exit 7" TERM; echo $$ >pid; sleep 600 & wait`)
	program := pid("pid")
	require.NoError(t, tree.Pause())
	agenttest.Eventually(t, "the program to halt", func() bool { return agenttest.Halted(program) })
	tree.Stop()
	assert.Equal(t, &proctree.ExitError{Status: 7}, tree.Wait())
}

func TestProgramThatSignalsItsGroupSparesTheKeeper(t *testing.T) {
	tree, _ := start(t, `kill -KILL 0`)
	assert.Equal(t, &proctree.ExitError{Status: -1, Signal: "SIGKILL"}, tree.Wait())
}

func TestEndFindsATreeWhoseKeeperWasKilledAndNoOther(t *testing.T) {
	tree, pid := start(t, agenttest.Runaway+"echo $$ >pid; sleep 600")
	program, runaway := pid("pid"), pid("runaway.pid")
	require.NoError(t, tree.KillKeeper())

	require.NoError(t, proctree.End(tree.Name()[:10]))
	require.True(t, agenttest.Alive(program) && agenttest.Alive(runaway))

	require.NoError(t, proctree.End(tree.Name()))
	assert.False(t, agenttest.Alive(program) || agenttest.Alive(runaway))
	assert.ErrorContains(t, tree.Wait(), "lost the process that watched it")
}

func TestScriptWithNoInterpreterLineSaysSo(t *testing.T) {
	script := filepath.Join(t.TempDir(), "agent")
	require.NoError(t, os.WriteFile(script, []byte("echo hello\n"), 0o700))
	_, err := proctree.Start(proctree.Command{Tree: rand.Text(), Path: script, Stdin: os.Stdin, Stdout: os.Stderr, Stderr: os.Stderr})
	assert.ErrorContains(t, err, "needs a #! line")
}
