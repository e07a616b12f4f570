//go:build linux || darwin

package runner_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/runner"
)

// notices returns the text messages of the session's latest execution.
func (s session) notices() string {
	return s.current("messages(kinds: [TEXT]) { nodes { body } }").Get("messages.nodes.#.body").Raw
}

func (s session) retry() {
	s.server.Admin.Do(`mutation($id: ID!) { retryPrompt(sessionId: $id) { session { id } } }`, map[string]any{"id": s.id})
}

// resume runs the next prompt of a held queue.
func (s session) resume() {
	s.server.Admin.Do(`mutation($id: ID!) { runNextPretask(sessionId: $id) { session { id } } }`, map[string]any{"id": s.id})
}

// withOrigin makes the project a clone of the repository ../origin, whose file list has nine lines.
const withOrigin = `git init -qb main ../origin; (cd ../origin; seq 9 >list; mkdir docs; echo d >docs/d; git add .; git commit -qm Begin)
git clone -q ../origin .; printf 'open\npid\n' >>.git/info/exclude
`

// cloneAgain replaces the project with a fresh clone.
func (w *world) cloneAgain() {
	w.shell(filepath.Dir(w.path(".")), fmt.Sprintf("rm -rf %[1]s; git clone -q origin %[1]s", w.path(".")))
}

func TestWorktreeSessionKeepsItsEarlierWorkAfterAFreshClone(t *testing.T) {
	t.Parallel()
	const unpushed = "echo 1 >unpushed; git add .; git commit -qm Unpushed"
	for name, c := range map[string]struct{ before, inWorktree, after string }{
		"the folder has it":                   {},
		"only the snapshots have it":          {inWorktree: `rm -rf "$PWD"`},
		"the base is lost too":                {before: unpushed},
		"the checkout was sparse":             {before: "git sparse-checkout set src"},
		"a branch of the same name has less":  {after: "git branch BRANCH"},
		"the origin has moved on meanwhile":   {after: "echo 1 >later; git add .; git commit -qm Later"},
		"the base is lost, and main is ahead": {before: unpushed, after: "echo 10 >>list; git commit -qam Later"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.inProject(withOrigin + c.before)
			w.startRunner()
			s := w.queueInWorktree("echo a >a; perl -pi -e s/^1$/one/ list", "test -e "+w.path("open")+" && cp a b")
			w.await(s.task, client.TaskStatusFailed)
			w.awaitAllSent()
			w.shell(s.worktree(), c.inWorktree)
			w.cloneAgain()
			w.inProject(strings.ReplaceAll(c.after, "BRANCH", s.branch()))
			w.open()

			s.retry()
			w.await(s.task, client.TaskStatusCompleted)

			assert.Equal(t, "A\ta\nA\tb\nM\tlist", w.inProject("git diff --name-status main..."+s.branch()))
			assert.Equal(t, "a b list", paths(s.get(changedFiles)))
			assert.Equal(t, "b", s.changes()[2])
			assert.Contains(t, s.notices(), "no longer has the commits")
		})
	}
}

func TestEarlierWorkThatCannotBeRestoredHoldsTheQueueUntilItCan(t *testing.T) {
	w := newWorld(t)
	w.inProject(withOrigin + "echo unpushed >list; git commit -qam Unpushed")
	w.startRunner()
	s := w.queueInWorktree("echo ours >list; echo a >a")
	w.await(s.task, client.TaskStatusCompleted)
	w.awaitAllSent()
	w.cloneAgain()

	s.send("cp a b")
	for range 2 {
		assert.Contains(t, w.await(s.task, client.TaskStatusFailed).Error.Message, `conflicts with the project's present version of "list"`)
		s.retry()
	}
	w.await(s.task, client.TaskStatusFailed)
	assert.Equal(t, "ours", w.shell(s.worktree(), "cat ../*.restored-*/list"))

	w.shell(s.worktree(), "echo ours >list")
	s.retry()
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, "a\nb\nlist", w.inProject("git diff --name-only main "+s.branch()))
}

func TestCollectionKeepsAndNamesTheOnlyCopyOfASessionsWork(t *testing.T) {
	w := newWorld(t)
	w.inProject(withOrigin)
	w.startRunner()
	s := w.queueInWorktree("echo a >a")
	w.await(s.task, client.TaskStatusCompleted)
	w.awaitAllSent()
	w.cloneAgain()

	notes, err := runner.Collect(t.Context(), w.config.Dir, nil, runner.Retention{})

	require.NoError(t, err)
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0], "may be the only copy of that work")
	assert.NotRegexp(t, "out of the way|discard", notes[0])
	assert.FileExists(t, filepath.Join(s.worktree(), "a"))
}

// withConflictingBranch has a branch "other" that conflicts with main in README.
const withConflictingBranch = newRepository + `; git switch -qc other; echo theirs >README; git commit -qam Theirs
git switch -q main; echo ours >README; git commit -qam Ours`

func TestConflictMarkersHoldTheQueueHoweverThePromptLeavesThem(t *testing.T) {
	t.Parallel()
	for _, script := range []string{
		"git merge other; git commit -qam Merged",
		"git merge --squash other; git commit -qam Squashed",
		"git merge --squash other; git commit -qam Squashed; git reset -q --hard",
		"git rebase other; git add .; GIT_EDITOR=true git rebase --continue",
		"git merge --squash other; git add .; git stash; git stash pop",
		"git show main~1:README >.base; git show other:README >.theirs; git merge-file README .base .theirs; rm .base .theirs",
		`printf '<<<<<<<\n%s\n=======\ntheirs\n>>>>>>>\n' "$(cat README)" >README`, // as patch --merge writes them
	} {
		for _, worktree := range []bool{false, true} {
			t.Run(fmt.Sprint(script, " ", worktree), func(t *testing.T) {
				w := newWorld(t)
				w.inProject(withConflictingBranch)
				w.startRunner()
				s := w.create(worktree, []string{asAgent + script, "echo both >README"})

				assert.Regexp(t, `conflict.* in "README"`, s.held())
				assert.NotContains(t, w.inProject("git log --branches --patch --author=Errand"), "+<<<<<<<")
				s.resume()
				w.await(s.task, client.TaskStatusCompleted)
			})
		}
	}
}

func TestConflictMarkersThatNoMergeWroteAreOrdinaryText(t *testing.T) {
	w := newWorld(t)
	w.inProject(newRepository)
	w.startRunner()
	s := w.queueInWorktree(`printf '<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n' >example.md`)
	w.await(s.task, client.TaskStatusCompleted)
	assert.Contains(t, s.commits(), "\nexample.md")
}

func TestWorkThatAPromptLeavesInTheStashIsNamed(t *testing.T) {
	t.Parallel()
	for _, worktree := range []bool{false, true} {
		t.Run(fmt.Sprint("worktree ", worktree), func(t *testing.T) {
			w := newWorld(t)
			w.inProject(newRepository + "; echo mine >README; git stash -q")
			w.startRunner()
			s := w.create(worktree, []string{asAgent + "echo work >README; git stash -q"})
			w.await(s.task, client.TaskStatusCompleted)
			assert.Contains(t, s.notices(), "git stash apply "+w.inProject("git rev-parse --short=12 stash"))
			assert.NotContains(t, s.notices(), "stash@{1}")

			s.complete(asAgent + "echo more >README; git stash -q; git stash pop")
			assert.NotContains(t, s.notices(), "stash")
		})
	}
}

func TestCommitsThatAPromptLeavesOnNoBranchAreNamed(t *testing.T) {
	t.Parallel()
	for _, worktree := range []bool{false, true} {
		t.Run(fmt.Sprint("worktree ", worktree), func(t *testing.T) {
			w := newWorld(t)
			w.inProject(newRepository + "; echo mine >mine; git add .; git commit -qm Mine")
			if worktree {
				w.inProject("git branch later; git reset -q --hard HEAD~1")
			}
			w.startRunner()
			s := w.create(worktree, []string{"true"})
			w.await(s.task, client.TaskStatusCompleted)
			if worktree {
				w.inProject("git branch -f $(git branch --list 'errand/*' --format='%(refname:short)') later; git branch -qD later")
			}

			s.complete("git reset -q --hard HEAD~1")
			command := regexp.MustCompile(`git branch (kept-\w+) \w+`).FindStringSubmatch(s.notices())
			require.NotNil(t, command, s.notices())
			w.inProject("git reflog expire --expire=now --all; rm -f .git/ORIG_HEAD .git/worktrees/*/ORIG_HEAD; git gc -q --prune=now")
			assert.Equal(t, "mine", w.inProject(command[0]+"; git show "+command[1]+":mine"))

			s.complete(asAgent + "git checkout -q --detach; touch w; git add .; git commit -qm Detached; git checkout -q -")
			assert.Regexp(t, `Detached.* on no branch`, s.notices())

			s.complete(asAgent + "touch a; git add .; git commit -qm A; touch b; git add .; git commit -qm B; git reset --soft HEAD~2; git commit -qm Squashed")
			assert.NotContains(t, s.notices(), "on no branch")
		})
	}
}

func TestUndoRestoresAnEditThatAForcedCheckoutDiscarded(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--force", "--merge"} {
		t.Run(flag, func(t *testing.T) {
			w := newWorld(t)
			w.inProject(newRepository + `; seq 9 >list; git add .; git commit -qm List
				git checkout -qb other; perl -pi -e s/1/one/ list; git commit -qam One; git checkout -q main; echo mine >>list`)
			w.startRunner()
			s := w.queue("git checkout -q " + flag + " other; touch new")
			w.await(s.task, client.TaskStatusCompleted)

			s.undoAndWait(0)
			assert.Equal(t, "one 2 3 4 5 6 7 8 9 mine", w.inProject("echo $(cat list)"))
		})
	}
}

func TestIgnoredFilesThatAScriptDeletesCanBeRestored(t *testing.T) {
	w := newWorld(t)
	w.inProject(newRepository + "; echo notes >>.git/info/exclude; echo mine >notes")
	w.startRunner()
	s := w.queue("git clean -qfdx")
	w.await(s.task, client.TaskStatusCompleted)
	assert.Regexp(t, `notes.*tar `, s.notices())
}

func TestSwitchOfBranchWhileTheQueueIsHeldKeepsTheNextPromptFromRunning(t *testing.T) {
	w := newWorld(t)
	w.inProject(withReleaseBranch)
	w.startRunner()
	s := w.queue("test -e open && touch first", "touch second")
	w.await(s.task, client.TaskStatusFailed)
	w.server.Clock.Advance(time.Minute)
	w.inProject("git checkout -q release")
	w.open()

	s.retry()
	failure := w.await(s.task, client.TaskStatusFailed).Error
	assert.Equal(t, "BRANCH_CHANGED", failure.Code)
	assert.Contains(t, failure.Message, `from "main" to "release"`)
	assert.NoFileExists(t, w.path("first"))

	s.retry()
	w.await(s.task, client.TaskStatusCompleted)
	assert.FileExists(t, w.path("first"))
	assert.FileExists(t, w.path("second"))

	// A prompt that is added after a switch is meant for the new branch.
	w.inProject("git checkout -q main")
	s.server.Admin.Do(`mutation($id: ID!) { addPretask(input: {sessionId: $id, content: "touch third"}) { pretask { id } } }`, map[string]any{"id": s.id})
	w.await(s.task, client.TaskStatusCompleted)
	assert.FileExists(t, w.path("third"))
	assert.Contains(t, s.notices(), "was switched")
}

func TestPersonsPullOrMergeDuringAScriptIsInNoDiffAndSurvivesUndo(t *testing.T) {
	t.Parallel()
	const commit = "git commit -q --allow-empty -m Mine; "
	for _, script := range []string{
		"git pull -q --ff-only",
		"git fetch -q; git merge -q origin/main",
		commit + "git pull -q --no-rebase --no-edit",
		commit + "git pull -q --rebase",
		"git fetch -q; git cherry-pick origin/main",
	} {
		t.Run(script, func(t *testing.T) {
			w := newWorld(t)
			w.inProject(withOrigin + "cd ../origin; perl -pi -e s/1/one/ list; echo 1 >pulled; rm docs/d; git add .; git commit -qm More")
			w.startRunner()
			s := w.queue("touch before; echo $$ >pid\n" + gate + "perl -pi -e s/9/nine/ list")
			w.pid("pid")
			w.inProject(script)
			w.open()

			w.await(s.task, client.TaskStatusCompleted)
			assert.Equal(t, []string{"before list"}, s.changes())
			assert.NotContains(t, s.patchOf(0), "+one")
			s.undoAndWait(0)
			assert.Empty(t, w.inProject("git status --short"))
		})
	}
}

func TestAgentsOwnMergesAndCommitsStayInItsDiff(t *testing.T) {
	w := newWorld(t)
	w.inProject(withOrigin + `echo 'git switch -qc x; echo 1 >own; git add .; git commit -qm Own; git switch -q main; git merge -q x' >.git/script
		cd ../origin; echo 1 >pulled; git add .; git commit -qm More`)
	w.startRunner()
	s := w.queue("git pull -q --ff-only", asAgent+"sh .git/script", asAgent+"perl -pi -e s/9/nine/ list; git commit -qam Nine; echo $$ >pid\n"+gate)
	w.pid("pid")
	w.inProject("(cd ../origin; perl -pi -e s/1/one/ list; git commit -qam One); git pull -q --rebase")
	w.open()

	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, []string{"pulled", "own", "list"}, s.changes())
	assert.Contains(t, s.patchOf(2), "+nine")
	assert.NotContains(t, s.patchOf(2), "+one")
}

func TestUndoAsksBeforeItTakesBackChangesMadeAsTheRunnerWasKilled(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{"an edit": "echo mine >notes", "a deletion": "rm notes"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.inProject("echo old >notes")
			kill := w.startProcess(w.server.URL)
			s := w.queue("echo $$ >pid; sleep 600")
			w.pid("pid")
			kill()
			w.inProject(script)
			// However slow this machine is, the runner was last alive a moment before that change.
			info, err := os.Stat(w.path("notes"))
			if err != nil {
				info, err = os.Stat(w.path("."))
			}
			require.NoError(t, err)
			require.NoError(t, os.Chtimes(w.claimFiles("alive")[0], time.Time{}, info.ModTime().Add(-time.Millisecond)))
			left := w.read("notes")
			w.startRunner()
			w.await(s.task, client.TaskStatusFailed)

			s.undo(0)
			failure := s.awaitUndo()
			require.NotNil(t, failure)
			assert.Equal(t, "REVERT_UNCONFIRMED", failure.Code)
			assert.Contains(t, failure.Message, `"notes"`)
			assert.Equal(t, left, w.read("notes"))

			s.undoAndWait(0)
			assert.Equal(t, "old\n", w.read("notes"))
		})
	}
}

func TestPlainFolderThatReplacesTheProjectRunsNoneOfItsPrompts(t *testing.T) {
	w := newWorld(t)
	w.startRunner()
	s := w.queue("true")
	w.await(s.task, client.TaskStatusCompleted)
	w.inProject(`mv "$PWD" "$PWD.old"; mkdir "$PWD"`)

	s.send("touch ran")

	assert.Equal(t, "PROJECT_UNAVAILABLE", w.await(s.task, client.TaskStatusFailed).Error.Code)
	assert.NoFileExists(t, w.path("ran"))
}

func TestSubmoduleThatAMergeMovedIsNotInTheSessionsDiff(t *testing.T) {
	w := newWorld(t)
	w.inProject(newRepository + `; git init -q ../lib; (cd ../lib; echo 1 >f; git add .; git commit -qm 1)
		git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm Lib`)
	w.startRunner()
	s := w.queueInWorktree("echo a >a")
	w.await(s.task, client.TaskStatusCompleted)
	w.inProject("(cd lib; echo 2 >f; echo 1 >new; git add .; git commit -qm 2); git commit -qam Newer")

	s.complete(asAgent + "git merge -q --no-edit main")
	assert.Equal(t, "a", paths(s.get(changedFiles)))
	s.complete("cp lib/new b")
	assert.Equal(t, "a b", paths(s.get(changedFiles)))
}

func TestPromptLooksForConflictsWithoutListingTheIndexAgain(t *testing.T) {
	w := newWorld(t)
	w.inProject(withConflictingBranch)
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	bin := t.TempDir()
	calls := filepath.Join(bin, "calls")
	require.NoError(t, os.WriteFile(filepath.Join(bin, "git"), fmt.Appendf(nil, "#!/bin/sh\necho \"$*\" >>%s\nexec %s \"$@\"\n", calls, git), 0o700))
	w.startProcess(w.server.URL, "PATH="+bin+":"+os.Getenv("PATH"))

	s := w.queue(asAgent+"git merge other || true", "touch unrelated")

	assert.Contains(t, s.held(), `unresolved conflicts in "README"`)
	s.resume()
	w.await(s.task, client.TaskStatusCompleted)
	log, err := os.ReadFile(calls)
	require.NoError(t, err)
	assert.Contains(t, string(log), "ls-files")
	assert.NotContains(t, string(log), "--unmerged")
}

// breakFileStore makes the server's file store fail until the result is called.
// A link to nowhere in the place of the store's folder fails its writes for root too.
func (w *world) breakFileStore() (repair func()) {
	store, away := w.server.Config.FilesDir, filepath.Join(w.t.TempDir(), "away")
	require.NoError(w.t, os.Remove(store))
	require.NoError(w.t, os.Symlink(away, store))
	return func() { require.NoError(w.t, os.Mkdir(away, 0o700)) }
}

func TestWaitForTheFileStoreDoesNotCountTowardsTheTimeout(t *testing.T) {
	w := newWorld(t)
	w.config.Lease = time.Hour
	repair := w.breakFileStore()
	task := w.server.Admin.Do(`mutation($bot: ID!) { createTask(input: {botId: $bot, title: "t", instructions: "echo a >a", timeoutSeconds: 600, start: true}) { task { id } } }`,
		map[string]any{"bot": w.botID}).Get("createTask.task.id").Str
	w.startRunner()
	w.await(task, client.TaskStatusPendingAction)

	w.server.Clock.Advance(20 * time.Minute)
	repair()

	w.await(task, client.TaskStatusCompleted)
}

func TestPersonCanContinueWithoutADiffThatTheServerCannotStore(t *testing.T) {
	w := newWorld(t)
	w.breakFileStore()
	w.startRunner()
	s := w.queue("echo a >a")

	s.answer("skip")

	w.await(s.task, client.TaskStatusCompleted)
	assert.Contains(t, s.subtasks()[0].Get("noDiffReason").Str, "file store")
}
