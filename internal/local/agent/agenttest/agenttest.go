// Package agenttest holds the conformance suite that every driver passes, a recording [Host], and ways to watch the
// real processes of an agent.
package agenttest

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Runaway is a shell command that starts a daemon-like child. The child has its own session, is orphaned at once, keeps
// the script's output open, and writes its id to runaway.pid.
const Runaway = `(perl -MPOSIX -e 'setsid; open F, ">runaway.pid"; print F $$; close F; sleep 600' &)
until [ -s runaway.pid ]; do sleep 0.02; done
`

// Eventually waits for a condition, with a timeout that is generous even for a busy machine.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	deadline := time.After(2 * time.Minute)
	for asked := time.Now(); !condition(); asked = time.Now() {
		// Poll a slow condition less often, so that it does not take CPU time from the work that it waits for.
		rest := min(10*time.Millisecond+8*time.Since(asked), 250*time.Millisecond)
		select {
		case <-deadline:
			require.FailNow(t, "gave up waiting for "+what)
		case <-time.After(rest):
		}
	}
}

// PID waits for a script to write a process id to a file in its working directory, and returns the id that the process
// has outside its sandbox.
func PID(t testing.TB, path string) (pid int) {
	t.Helper()
	Eventually(t, path, func() bool {
		data, _ := os.ReadFile(path)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return pid > 0
	})
	return outerPID(pid, filepath.Dir(path))
}

// outerPID returns the host's id of the process that works in dir and has this id in its own PID namespace. If there is
// none, it returns pid.
func outerPID(pid int, dir string) int {
	nested := regexp.MustCompile(`(?m)^NSpid:\t(\d+)(\t\d+)*\t` + strconv.Itoa(pid) + `$`)
	want, _ := os.Stat(dir)
	files, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, file := range files {
		status, _ := os.ReadFile(file)
		if match := nested.FindSubmatch(status); match != nil {
			if cwd, err := os.Stat(filepath.Join(filepath.Dir(file), "cwd")); err == nil && os.SameFile(cwd, want) {
				pid, _ = strconv.Atoi(string(match[1]))
				break
			}
		}
	}
	return pid
}

// Alive reports whether a process exists and is no zombie.
func Alive(pid int) bool { s := state(pid); return s != "" && s[0] != 'Z' }

// Halted reports whether a signal has stopped a process.
func Halted(pid int) bool { return strings.HasPrefix(state(pid), "T") }

func state(pid int) string {
	if _, err := os.Stat("/proc/self"); err != nil {
		out, _ := exec.CommandContext(context.Background(), "ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
		return string(bytes.TrimSpace(out))
	}
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return string(bytes.TrimSpace(stat[bytes.LastIndexByte(stat, ')')+1:]))
}
