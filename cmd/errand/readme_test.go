//go:build interop && (linux || darwin)

package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/claude/claudetest"
	"github.com/errand/errand/internal/testkit/testenv"
)

// reader types the README's commands into a shell, in order.
type reader struct {
	t     *testing.T
	lines []string
}

func newReader(t *testing.T) *reader {
	t.Helper()
	readme, err := os.ReadFile("../../README.md")
	require.NoError(t, err)
	r := &reader{t: t}
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)\n```").FindAllStringSubmatch(string(readme), -1) {
		r.lines = append(r.lines, strings.Split(block[1], "\n")...)
	}
	t.Cleanup(func() { assert.Empty(t, r.lines, "give each of the README's commands a step in this test") })
	return r
}

// next returns the next command, which must begin with these words.
func (r *reader) next(begins string) (line string) {
	r.t.Helper()
	require.NotEmpty(r.t, r.lines)
	line, r.lines = r.lines[0], r.lines[1:]
	require.True(r.t, strings.HasPrefix(line, begins), "the README's next command is %q", line)
	return line
}

func (r *reader) types(u *user, begins string) *process {
	r.t.Helper()
	line := r.next(begins)
	return u.startWith(func(cmd *exec.Cmd) { cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", "exec " + line} })
}

func TestTheReadmesCommandsWork(t *testing.T) {
	u, r, bin := newUser(t), newReader(t), pinnedPath(t)
	says := func(u *user, begins string) string { return r.types(u, begins).exits(0).stdout.String() }

	developer := u.with("GOBIN="+bin, "ERRAND_YES=true", "ERRAND_EXIT=true")
	developer.dir = "../.."
	builds := func(begins string) string {
		p := r.types(developer, begins)
		<-p.exited // no patience suits a compiler, so the tests' own timeout bounds it
		return p.exits(0).stdout.String()
	}
	assert.Contains(t, builds("make demo"), "rename to README.md")
	r.next("make test ") // which is running
	builds("go install ./cmd/errand")

	model, home := claudetest.NewModel(t), t.TempDir()
	model.On("/health", claudetest.Bash("sh -c 'echo ok' >health.txt"))
	model.On("Document it", claudetest.Write("HEALTH.md", "It says ok.\n"))
	u.env = slices.Concat(model.Env(), []string{
		"PATH=" + bin + ":/usr/bin:/bin", "HOME=" + home, "ERRAND_DATA_DIR=" + u.dataDir, "ERRAND_LISTEN=127.0.0.1:0", "DATABASE_URL=" + testenv.Database(t),
	})
	u.save("Makefile", "test:\n\ttest -d .\n")
	says(u, "errand init")
	up := r.types(u, "errand up --agent claude")
	up.await(`/sign-in\S+(?s:.*)Ctrl-C`)
	task := strings.TrimSpace(says(u, "errand run"))
	u.ok("task", "follow", task)
	assert.Contains(t, says(u, "errand report"), "3 prompts")
	assert.Contains(t, strings.ToLower(says(u, "errand inbox")), "review")
	assert.Regexp(t, `(?s)✓ 1  Add a /health route.*✓ 2  Test it.*✓ 3  Document it`, says(u, "errand queue"))
	assert.Regexp(t, `(?s)\+It says ok.*\+ok`, says(u, "errand diff"))
	says(u, "errand undo")
	assert.Equal(t, []string{"Makefile", "errand.yaml", "health.txt"}, entries(t, u.dir))

	atHome := *u
	atHome.dir = home
	atHome.saveClineTask("Write the app", "src/app.ts")
	assert.Contains(t, says(u, "errand import cline"), "1 imported")
	assert.Contains(t, says(u, "errand prompts"), "Write the app")
	says(u, "errand hook install")
	assert.FileExists(t, filepath.Join(model.ConfigDir(), "settings.json"))
	up.interrupt().exits(0)

	require.NoError(t, os.WriteFile(filepath.Join(u.dir, "my-agent.sh"), []byte("#!/bin/sh\ntr a-z A-Z\n"), 0o700))
	r.types(u, "errand up --agent command").await("Ctrl-C")
	assert.Contains(t, u.ok("run", "shout"), "SHOUT")
}

// saveClineTask stores a task whose one prompt wrote a file.
func (u *user) saveClineTask(prompt, file string) {
	const task = clineTasks + "1740000000000/"
	u.save(task+"ui_messages.json", clineSaid("task", prompt, "checkpoint_created", u.clineSnapshot(task, "README"),
		"text", "Done", "checkpoint_created", u.clineSnapshot(task, file)))
}
