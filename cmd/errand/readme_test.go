//go:build interop && (linux || darwin)

package main_test

import (
	"os"
	"os/exec"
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
	builds("go install ./cmd/errand")
	r.next("make test ") // which is running

	model, home := claudetest.NewModel(t), t.TempDir()
	model.On("/health", claudetest.Bash("sh -c 'echo ok' >health.txt"))
	model.On("Document it", claudetest.Write("HEALTH.md", "It says ok.\n"))
	u.env = slices.Concat(model.Env(), []string{
		"PATH=" + bin + ":/usr/bin:/bin", "HOME=" + home, "ERRAND_DATA_DIR=" + u.dataDir, "ERRAND_LISTEN=127.0.0.1:0", "DATABASE_URL=" + testenv.Database(t),
	})
	u.save("Makefile", "test:\n\ttest -d .\n")
	u.git("init")
	u.commit("Begin")
	says(u, "errand init")
	r.types(u, "errand up --agent claude").await(`/sign-in\S+(?s:.*)Ctrl-C`)
	says(u, "errand run")
	says(u, "errand queue follow")
	assert.Contains(t, says(u, "errand report"), "3 prompts")
	assert.Regexp(t, `(?s)\+It says ok.*\+ok`, says(u, "errand diff"))
	says(u, "errand land")
	assert.Equal(t, "ok\n", u.git("show", "HEAD:health.txt"))
}
