//go:build linux || darwin

package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/testenv"
)

// stagesIn runs a script in dir, and then returns what "git add -A" stages there.
func stagesIn(t *testing.T, dir, script string) []string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script+"\ngit init -q; git add -A; git ls-files; rm -f .git/index")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return strings.Fields(string(out))
}

func TestGitIgnoresADataFolderInsideTheProject(t *testing.T) {
	for name, c := range map[string]struct{ dataDir, before, rules string }{
		"a new folder":              {dataDir: "data"},
		"one of the last release":   {dataDir: "data", before: "mkdir -m 711 data; echo stale >data/token"},
		"one with a person's rules": {dataDir: "da[t]a", before: "mkdir -m 711 'da[t]a'; printf mine >'da[t]a/.gitignore'", rules: "mine"},
		"the project itself":        {dataDir: ".", before: "printf mine >.gitignore", rules: "mine"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.dir = scratchDir(t)
			before := stagesIn(t, u.dir, c.before)
			u = u.with("ERRAND_DATA_DIR=" + c.dataDir)

			u.start("up").await("Ctrl-C")

			require.FileExists(t, filepath.Join(u.dir, c.dataDir, "token"))
			want := []string{"work"}
			if c.rules != "" {
				want = append(before, want...)
				rules, err := os.ReadFile(filepath.Join(u.dir, c.dataDir, ".gitignore"))
				require.NoError(t, err)
				assert.Equal(t, c.rules, string(rules))
			}
			assert.Equal(t, want, stagesIn(t, u.dir, "touch work"))
		})
	}
}

func TestGitIgnoresTheDataFolderOfARunnerAndOfAServer(t *testing.T) {
	u := newUser(t)
	u.up()
	bot, url := strings.TrimSpace(u.ok("bot", "create", "second")), filepath.Join(u.dataDir, "url")
	address, err := os.ReadFile(url)
	require.NoError(t, err)

	u.with("ERRAND_DATA_DIR=runs", "ERRAND_TOKEN="+bot, "ERRAND_URL="+strings.TrimSpace(string(address))).start(append([]string{"runner"}, obeyingAgent...)...)
	u.with("ERRAND_DATA_DIR=serves", "DATABASE_URL="+testenv.Database(t), "REDIS_URL="+testenv.Redis(t)).start("serve").await("serving")
	u.ok("run", "--bot", "second", "touch work")

	assert.Equal(t, []string{"work"}, stagesIn(t, u.dir, "mkdir -p serves/files; touch serves/files/upload"))
}
