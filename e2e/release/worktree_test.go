//go:build linux || darwin

package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

// heldWorktree is a data set that the first release made with recordHeldWorktree.
const heldWorktree = "testdata/held-worktree"

// recordHeldWorktree leaves a worktree session whose third prompt of four has failed.
func recordHeldWorktree(t *testing.T) {
	t.Helper()
	in := &installation{t: t, root: newRoot(t), manifest: manifest{Names: map[string]string{}}}
	in.Server = apptest.Start(t, withPublicURL, func(s *apptest.Server) { s.Config.FilesDir = in.path("files") })
	bot := in.NewBot("runner")
	in.Names["adminToken"], in.Names["runnerToken"] = in.Admin.Token, bot.Token
	require.NoError(t, os.Mkdir(in.path("project"), 0o700))
	require.NoError(t, os.WriteFile(in.path("project", "base.txt"), []byte("base\n"), 0o600))
	in.git("init", "--template=", "-b", "main")
	in.git("add", ".")
	in.git("commit", "-m", "Begin")
	stop := in.startRunner()
	in.Names["task"] = in.create(vars{
		"botId": bot.ID, "title": "Edits", "start": true, "worktree": true, "instructions": "echo one >one.txt",
		"initialPretasks": []string{"echo two >two.txt", "[ -e tried ] || { echo >tried; exit 1; }; echo three >three.txt", "echo four >four.txt"},
	}).task
	in.await(in.Names["task"], "currentExecution { status session { diff { additions } } }",
		`{"currentExecution":{"status":"FAILED","session":{"diff":{"additions":3}}}}`)
	stop()
	in.Stop()
	require.NoError(t, os.Mkdir(heldWorktree, 0o700))
	in.pack(filepath.Join(heldWorktree, "data.zip"))
}

// git runs in the project, as its owner.
func (in *installation) git(args ...string) string {
	cmd := exec.CommandContext(in.t.Context(), "git", append([]string{"-c", "user.name=Admin", "-c", "user.email=admin@example.com"}, args...)...)
	cmd.Dir = in.path("project")
	out, err := cmd.CombinedOutput()
	require.NoError(in.t, err, "%s", out)
	return strings.TrimSpace(string(out))
}

func TestAWorktreeSessionWithAHeldQueueGoesOn(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(heldWorktree); err != nil && testenv.Recording() {
		recordHeldWorktree(t)
	}
	in := open(t, heldWorktree)
	task, branch := in.Names["task"], in.git("branch", "--list", "errand/*", "--format=%(refname:short)")
	before := in.git("rev-parse", branch)
	in.Another()
	in.startRunner()

	call(in.Admin, in.latest(task).session, `retryPrompt(sessionId: $id)`)
	in.await(task, "status currentExecution { prompt session { diff { additions } } }",
		`{"status":"COMPLETED","currentExecution":{"prompt":"echo four >four.txt","session":{"diff":{"additions":5}}}}`)
	in.undo(task, 0)

	assert.Equal(t, []string{"base.txt", "four.txt", "three.txt", "tried", "two.txt"}, strings.Fields(in.git("ls-tree", "--name-only", branch)))
	in.git("merge-base", "--is-ancestor", before, branch)
	assert.Equal(t, "base.txt", in.git("ls-tree", "--name-only", "main"))
}
