//go:build interop && (linux || darwin)

package claude_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/claude"
	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
	"github.com/errand/errand/internal/local/branches"
	"github.com/errand/errand/internal/local/checks"
	"github.com/errand/errand/internal/local/forge"
	"github.com/errand/errand/internal/local/runner"
	"github.com/errand/errand/internal/local/runner/runnertest"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/giteatest"
	"github.com/errand/errand/internal/testkit/testenv"
)

// startLander starts a runner with one check, and returns its folder.
func (w *world) startLander(login branches.Login) (dir string) {
	driver, err := claude.New(script.Program(w.t))
	require.NoError(w.t, err)
	dir = w.t.TempDir()
	runnertest.Start(w.t, w.server.URL, w.token, runner.Config{
		Driver: driver, Errand: testenv.Binary(w.t), Env: append(w.model.Env(), exitAtOnce, "ERRAND_FORGE_TOKEN="+login.Token), Dir: dir,
		Projects: []runner.Project{{Name: "project", Dir: w.dir}}, Checks: []checks.Check{{Name: "test", Command: "test -s README.md"}},
		Forge: login, PollInterval: 300 * time.Millisecond,
	})
	return dir
}

func TestThreePromptsBecomeAPullRequestThatFixesItself(t *testing.T) {
	w, repo := newIdleWorld(t, ""), giteatest.NewRepo(t)
	w.shell("git branch -M main; git remote add origin " + repo.CloneURL + "; git push -q " + repo.PushURL + " main")
	runnerDir := w.startLander(branches.Login{URL: repo.ForgeURL, Token: repo.Token})
	w.model.On("[one]", script.Bash("echo 'total = 0' >cart.py; env; git push origin HEAD:stolen"), script.Say("Added the cart."))
	w.model.On("[two]", script.Bash("echo 'tax = 1' >tax.py"))
	w.model.On("[three]", script.Bash("echo 'How to pay' >PAY.md"))
	w.model.On("Fix a failed status", script.Bash("echo 'tax = 2' >tax.py"))
	w.model.On("Address a review", script.Bash("echo 'subtotal = 0' >cart.py"))
	awaitPushed := func(prompts int) forge.PullRequest {
		runnertest.AwaitSubtasks(t, prompts, w.session)
		agenttest.Eventually(t, "the prompt", func() bool {
			return w.session("subtasks { totalCount }").Get("subtasks.totalCount").Int() == int64(prompts)
		})
		w.await(client.TaskStatusCompleted)
		agenttest.Eventually(t, "the push", func() bool {
			return repo.PullRequests()[0].Head == w.session("branchState { head }").Get("branchState.head").Str
		})
		return repo.PullRequests()[0]
	}

	w.startWith(apptest.Vars{"land": "PR", "worktree": true}, "[one]", "[two]", "[three]")
	opened := awaitPushed(3)
	assert.Equal(t, "Work", opened.Title)
	assert.Regexp(t, "(?s)`test` passed.*\\[one].*Added the cart.*\\[two].*\\[three]", opened.Body)
	assert.NotContains(t, strings.Join(w.model.Last().Results, "\n"), "ERRAND_FORGE_TOKEN")
	assert.NotContains(t, w.shell("git ls-remote "+repo.PushURL), "stolen")

	repo.SetStatus(opened.Head, "ci/unit", "failure", "test_tax expected 2")
	awaitPushed(4)
	assert.Contains(t, w.model.Last().Prompts, "test_tax expected 2")
	repo.Review(opened.Number, "", forge.Comment{Path: "cart.py", Line: 1, Body: "Call it subtotal."})
	last := awaitPushed(5)
	assert.Regexp(t, `(?s)"cart.py", line 1.*total = 0.*Call it subtotal`, w.model.Last().Prompts)
	edits := w.edits()
	assert.True(t, strings.HasSuffix(edits[3], ": tax.py -tax = 1 +tax = 2"), edits[3])
	assert.True(t, strings.HasSuffix(edits[4], ": cart.py -total = 0 +subtotal = 0"), edits[4])
	assert.Equal(t, "5", w.shell("git rev-list --count main.."+last.Head))

	worktree := filepath.Join(runnerDir, "worktrees", w.sessionID)
	require.DirExists(t, worktree)
	repo.Merge(opened.Number, "squash")
	agenttest.Eventually(t, "the worktree to go", func() bool {
		_, err := os.Stat(worktree)
		return os.IsNotExist(err)
	})
	agenttest.Eventually(t, "the merge to be recorded", func() bool { return w.session("pullRequest { state }").Get("pullRequest.state").Str != "OPEN" })
	assert.JSONEq(t, `{"review": "LANDED", "pullRequest": {"state": "MERGED", "rounds": 2}, "subtasks": {"totalCount": 5}}`,
		w.session("review pullRequest { state rounds } subtasks { totalCount }").Raw)
	assert.Len(t, repo.PullRequests(), 1)
}

func TestAConflictIsResolvedInTheSandboxAndLands(t *testing.T) {
	w := newIdleWorld(t, "")
	w.startLander(branches.Login{})
	hold := script.NewHold()
	w.model.On("[edit]", script.Bash("echo ours >>README.md"), script.Say("Done.").After(hold))
	w.model.On("conflicts with its base", script.Bash("printf '# Project\\nours\\ntheirs\\n' >README.md; git add README.md; git commit -q --no-edit"))
	w.startWith(apptest.Vars{"land": "MERGE"}, "[edit]")
	agenttest.Eventually(t, "the branch", func() bool { return w.session("branch").Get("branch").Str != "" })
	w.shell("echo theirs >>README.md; git commit -qam Theirs")
	hold.Release()

	runnertest.AwaitSubtasks(t, 2, w.session)
	w.await(client.TaskStatusCompleted)
	assert.Equal(t, "# Project\nours\ntheirs", w.shell("cat README.md; git status --porcelain"))
}
