//go:build linux || darwin

package main_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/agenttest"
)

// onTerminal starts a command whose stdin and stderr are a terminal, and returns that terminal and its output.
func (u *user) onTerminal(args ...string) (p *process, keyboard *os.File, screen *output) {
	keyboard, terminal, err := pty.Open()
	require.NoError(u.t, err)
	u.t.Cleanup(func() { _, _ = keyboard.Close(), terminal.Close() })
	screen = &output{}
	go func() { _, _ = keyboard.WriteTo(screen) }()
	return u.startWith(func(cmd *exec.Cmd) { cmd.Stdin, cmd.Stderr = terminal, terminal }, args...), keyboard, screen
}

func TestUndoOnATerminalShowsTheFilesAndAsks(t *testing.T) {
	u := newUser(t)
	u.up(obeyingAgent...)
	u.ok("run", "touch one.txt", "--then", "touch two.txt")

	for _, c := range []struct {
		typed string
		code  int
		left  []string
	}{{"\n", 1, []string{"one.txt", "two.txt"}}, {"Y\n", 0, []string{"one.txt"}}} {
		undo, keyboard, screen := u.onTerminal("undo")
		agenttest.Eventually(t, "the question", func() bool { return strings.Contains(screen.String(), "[y/N]") })
		assert.Regexp(t, `added.*two\.txt`, screen.String())
		_, err := keyboard.WriteString(c.typed)
		require.NoError(t, err)
		undo.exits(c.code)
		assert.Equal(t, c.left, entries(t, u.dir))
	}
	undo, _, _ := u.onTerminal("undo", "--yes")
	undo.exits(0)
	assert.Empty(t, entries(t, u.dir))
}

func TestUndoWithoutATerminalSaysWhatItTookBackAndHowToRestoreIt(t *testing.T) {
	u := newUser(t)
	u.up(obeyingAgent...)
	run := u.start("run", "touch agent.txt; echo started; until test -e mine.txt; do sleep 0.05; done")
	run.await("│ started")
	u.write("mine.txt", "my own work")
	run.exits(0)

	for _, args := range [][]string{{"undo", "1"}, {"undo", "1", "--json"}} {
		undo := u.start(args...).exits(0)
		assert.Empty(t, entries(t, u.dir))
		assert.Regexp(t, `(?s)any edit that you made.*deleted +agent\.txt.*deleted +mine\.txt`, undo.stderr.String())
		assert.NotContains(t, undo.stdout.String(), "Warning")
		u.ok("undo", undo.await(`To bring them back: errand undo (\d+) `))
		assert.Equal(t, "my own work", u.read("mine.txt"))
	}
}
