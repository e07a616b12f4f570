//go:build firstrelease && linux

package main_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const firstRelease = "d8985396f3df1a427ccffee0743a7f151736c7b5"

func buildFirstRelease(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	build := exec.CommandContext(t.Context(), "bash", "-ec",
		`set -o pipefail; git -C ../.. archive "$0" | tar -x -C "$1"; go -C "$1" build -buildvcs=false -ldflags=-w -o errand ./cmd/errand`, firstRelease, dir)
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return filepath.Join(dir, "errand")
}

func TestTheFirstReleasesCommandLineAndRunnerWorkWithThisServer(t *testing.T) {
	u, program := newUser(t), buildFirstRelease(t)
	start := func(u *user, args ...string) *process {
		return u.startWith(func(cmd *exec.Cmd) { cmd.Path = program }, args...)
	}
	old := func(args ...string) string { return strings.TrimSpace(start(u, args...).exits(0).stdout.String()) }
	u.write("README", "Hello\n")
	u.git("init", "--initial-branch", "main")
	u.commit("Begin")
	u.up()
	runner := u.with("ERRAND_URL="+u.stored("url"), "ERRAND_TOKEN="+old("bot", "create", "builder"), "ERRAND_DATA_DIR="+scratchDir(t))
	start(runner, append([]string{"runner"}, obeyingAgent...)...).await("runner online")

	task := old("run", "errand step Write; echo 1 >one; errand deliver one", "--then", "errand ask Which? >two", "--detach")
	u.awaitOutput("Which", "inbox")
	question := decode[[]struct{ ID string }](u, "inbox")[0].ID
	assert.Contains(t, old("inbox"), question)
	old("inbox", "answer", question, "second")
	old("task", "follow", task)
	old("queue", "add", task, "echo 3 >three")
	old("queue", "follow", task)
	assert.Regexp(t, `(?s)✓ 1.*✓ 2.*✓ 3`, old("queue", task))
	assert.Regexp(t, `(?s)\+1.*\+3.*\+second`, old("diff", task))
	assert.Equal(t, old("diff", task), u.ok("diff", task))
	old("undo", task, "2")
	assert.NoFileExists(t, filepath.Join(u.dir, "two"))

	old("run", "echo 4 >four", "--worktree")
	assert.Contains(t, u.git("log", "--branches=errand", "--stat"), "four")
	start(u, "run", "exit 3").exits(1)
	nightly := old("task", "create", "Nightly", "--daily", "3:00")
	old("task", "edit", nightly, "--title", "Renamed")
	old("schedule", "off", nightly)
	assert.Contains(t, old("task", "list"), "Renamed")
	for _, args := range [][]string{{"task", "show", task}, {"session", "list"}, {"prompts", "one"}, {"usage"}, {"bot", "list"}, {"token", "list"}, {"webhook", "list"}} {
		assert.NotEmpty(t, old(append(args, "--json")...), args)
	}
	old("task", "delete", nightly)
}
