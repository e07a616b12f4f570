package main_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/errand/errand/internal/client"
)

// startOnTerminal runs a command on a pseudo-terminal, and returns the terminal's input.
func (u *user) startOnTerminal(args ...string) (*process, io.Writer) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(u.t, err)
	u.t.Cleanup(func() { _ = keyboard.Close() })
	require.NoError(u.t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	require.NoError(u.t, err)
	terminal, err := os.OpenFile("/dev/pts/"+strconv.Itoa(int(number)), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(u.t, err)
	u.t.Cleanup(func() { _ = terminal.Close() })

	p := u.startWith(func(cmd *exec.Cmd) { cmd.Stdin, cmd.Stdout = terminal, terminal }, args...)
	_ = terminal.Close() // so that the copy ends with the command
	p.isCopying.Store(true)
	go func() {
		defer p.isCopying.Store(false)
		_, _ = io.Copy(&p.stdout, keyboard)
	}()
	return p, keyboard
}

func TestRunAsksOnTheTerminalAndNoticesAnAnswerFromElsewhere(t *testing.T) {
	u := newUser(t)
	u.up(obeyingAgent...)
	run, keyboard := u.with("NO_COLOR=1").startOnTerminal("run", "--title", "Quiz",
		`echo "got $(errand ask First? --action a --action b), $(errand ask Second?), $(errand ask Third?)"`)
	press := func(keys string) {
		_, err := io.WriteString(keyboard, keys)
		require.NoError(t, err)
	}

	run.await("Choose 1-2: ")
	press("\n")
	run.await("(?s)Choose.*Choose")
	press("9\n")
	run.await("(?s)Choose.*Choose.*Choose")
	press("2: on reflection\n")
	run.await("→ b: on reflection")
	run.await(`Second\?\s+Your answer: `)
	u.ok("inbox", "answer", decode[[]client.Question](u, "inbox")[0].Id, "elsewhere")
	run.await(`Third\?\s+Your answer: `)
	press("typed here\n")
	run.await("got b, elsewhere, typed here")
	run.exits(0)
}

func TestWhatWasTypedBeforeAQuestionDoesNotAnswerIt(t *testing.T) {
	u := newUser(t)
	u.up(obeyingAgent...)
	run, keyboard := u.with("NO_COLOR=1").startOnTerminal("run", "--title", "Deploy",
		`until [ -e open ]; do sleep 0.02; done; echo "got $(errand ask Deploy? --action yes --action no)"`)

	_, err := io.WriteString(keyboard, "yes\nhalf a line")
	require.NoError(t, err)
	run.await("half a line")
	require.NoError(t, os.WriteFile(filepath.Join(u.dir, "open"), nil, 0o600))
	run.await("Choose 1-2: ")
	_, err = io.WriteString(keyboard, "no\n")
	require.NoError(t, err)
	require.Equal(t, "no", run.await(`got (\w+)\s`))
	run.exits(0)
}

func TestDiffOnATerminalIsColouredAndHarmless(t *testing.T) {
	u := newUser(t).with("NO_COLOR=", "TERM=xterm")
	u.write("b.txt", "old\n")
	u.up(obeyingAgent...)
	u.ok("run", `printf '\000' >a.bin; printf '\033]0;title\007caf\351\n' >b.txt`)

	coloured, _ := u.startOnTerminal("diff")
	coloured.await(`\x1b\[31m-old\x1b\[0m\r\n\x1b\[32m\+␛]0;title␇caf<E9>\x1b\[0m`)
	assert.Contains(t, coloured.exits(0).stdout.String(), "The file is binary.")
	plain, _ := u.with("NO_COLOR=1").startOnTerminal("diff")
	plain.await(`\+␛]0;title␇caf<E9>`)
	assert.NotContains(t, plain.exits(0).stdout.String(), "\x1b")
}
