package giteatest_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/giteatest"
)

func TestWhoMayPush(t *testing.T) {
	repo, dir := giteatest.NewRepo(t), t.TempDir()
	git := func(args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	mustGit := func(args ...string) {
		output, err := git(args...)
		require.NoError(t, err, output)
	}
	runnerURL := strings.Replace(repo.CloneURL, "://", "://anyone:"+repo.Token+"@", 1)
	assert.Empty(t, repo.PullRequests())
	mustGit("init", "--initial-branch=main")
	mustGit("commit", "--allow-empty", "--message=First")

	output, err := git("push", repo.CloneURL, "main")
	require.Error(t, err)
	assert.Contains(t, output, "could not read Username")
	mustGit("push", runnerURL, "main")

	repo.Protect("main")
	mustGit("commit", "--allow-empty", "--message=Second")
	output, err = git("push", runnerURL, "main")
	require.Error(t, err)
	assert.Contains(t, output, "protected branch")
	mustGit("push", repo.PushURL, "main")
}
