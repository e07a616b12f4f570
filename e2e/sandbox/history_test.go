//go:build interop && linux

package sandbox

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/agenttest"
)

var fullShellAgent = append([]string{"--sandbox", "full"}, shellAgent...)

const showHistory = "git for-each-ref refs/heads refs/tags; git stash list --format='%H %gs'; git log --branches --format=%H | sort; git fsck --no-dangling"

// makeHistory gives the repository packed and loose commits, a branch that is not merged, a tag and two stashes.
func (w *world) makeHistory() (history string) {
	w.shell(`git gc -q; git tag v1; git switch -qc idea; echo idea >idea; git add .; git commit -qm Idea; git switch -q main
		for n in 1 2; do echo $n >>README.md; git stash -q; done`)
	return w.shell(showHistory)
}

func TestAPromptThatDeletesTheRepositoryLosesNoCommitOrStash(t *testing.T) {
	for name, args := range map[string][]string{
		"in the project": {"rm -rf .git || true"},
		"in a worktree":  {`rm -rf "$(git rev-parse --git-common-dir)" .git || true`, "--worktree"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			before := w.makeHistory()
			w.up(fullShellAgent...)

			task := w.complete(args...)

			assert.Equal(t, before, regexp.MustCompile(`(?m)^.*refs/heads/errand/.*\n`).ReplaceAllString(w.shell(showHistory), ""))
			assert.Empty(t, w.shell("git status --porcelain"))
			assert.Contains(t, w.output(task), "restored")
		})
	}
}

func TestOneCommandRestoresADeletedBranchAndStashes(t *testing.T) {
	w := newWorld(t)
	before := w.makeHistory()
	w.up(fullShellAgent...)

	task := w.complete("git branch -qD idea; git stash clear; git reflog expire --expire=now --all; git prune")

	require.NotEqual(t, before, w.shell(showHistory))
	command := regexp.MustCompile(`restore everything with: (git .*)`).FindStringSubmatch(w.output(task))
	require.NotNil(t, command, w.output(task))
	w.shell(command[1])
	assert.Equal(t, before, w.shell(showHistory))
}

func TestTheNextRunnerRestoresWhatWasDeletedUnderOneThatWasKilled(t *testing.T) {
	w := newWorld(t)
	before := w.makeHistory()
	w.up(fullShellAgent...)
	task := w.start(`[ -z "$ERRAND_RETRY" ] || exit 0; rm -rf .git; echo {} >.mcp.json; touch deleted; sleep 600`)
	w.awaitFile("deleted")
	require.NoError(t, w.server.Process.Kill())
	w.stop()

	w.up(fullShellAgent...)

	agenttest.Eventually(t, "the repair", func() bool {
		return regexp.MustCompile(`(?s)restored.*\.mcp\.json\.proposed`).MatchString(w.output(task))
	})
	assert.Equal(t, before, w.shell(showHistory))
}

func (w *world) awaitFile(name string) {
	w.t.Helper()
	agenttest.Eventually(w.t, name, func() bool {
		_, err := os.Stat(w.path(name))
		return err == nil
	})
}

func TestAgentSettingsThatGitBringsInStayAndThoseThatAPromptWritesAreSetAside(t *testing.T) {
	w := newWorld(t)
	w.shell(`mkdir .claude; echo main >.claude/settings.json; git add .; git commit -qm Settings
		git switch -qc other; echo other >.claude/settings.json; echo other >.mcp.json; git add .; git commit -qm Other; git switch -q main`)
	w.up(fullShellAgent...)

	task := w.complete("git merge -q other")
	assert.Empty(t, w.output(task))
	assert.Empty(t, w.shell("git status --porcelain"))

	task = w.complete("echo own >.mcp.json; git commit -qam Own")
	assert.Equal(t, "other\n", w.read(".mcp.json"))
	assert.Equal(t, "own\n", w.read(".mcp.json.proposed"))
	assert.Contains(t, w.output(task), "that version is now .mcp.json.proposed")
}
