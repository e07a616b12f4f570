//go:build linux || darwin

package deploy_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// site is a shell with some settings, in a folder of its own.
type site struct {
	t   *testing.T
	dir string
	env []string
}

func newSite(t *testing.T) site {
	t.Helper()
	return site{t: t, dir: t.TempDir()}.with("PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "ERRAND_DATA_DIR="+t.TempDir())
}

func (s site) with(env ...string) site {
	s.env = append(s.env[:len(s.env):len(s.env)], env...)
	return s
}

// withServices adds an empty database, Redis and folder of files.
func (s site) withServices() (_ site, databaseURL string) {
	databaseURL, _, _ = strings.Cut(testenv.Database(s.t), "?") // An older libpq does not know all of the query.
	return s.with("DATABASE_URL="+databaseURL, "REDIS_URL="+testenv.Redis(s.t), "ERRAND_FILES_DIR="+s.t.TempDir()), databaseURL
}

func (s site) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// exits runs a program, requires an exit code, and returns what it printed.
func (s site) exits(code int, program string, args ...string) (stdout, stderr string) {
	s.t.Helper()
	var out, errs bytes.Buffer
	cmd := s.command(program, args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	err := cmd.Run()
	require.Equal(s.t, code, cmd.ProcessState.ExitCode(), "%q: %v\n%s%s", args, err, &out, &errs)
	return strings.TrimSpace(out.String()), errs.String()
}

func (s site) errand(args ...string) string {
	s.t.Helper()
	stdout, _ := s.exits(0, testenv.Binary(s.t), args...)
	return stdout
}

func readRepo(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("..", "..", name))
	require.NoError(t, err)
	return string(content)
}
