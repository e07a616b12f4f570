//go:build linux || darwin

package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/checks"
	"github.com/errand/errand/internal/testkit/apptest"
)

func TestFiveTasksLandOnOneBaseWhichPassesAfterEach(t *testing.T) {
	const test = "[ ! -e left ] || [ ! -e right ]"
	w := newLandingWorld(t, test, keepBothSides)
	w.inProject("echo first >list; git add .; git commit -qm List")
	w.server.Admin.Do(`mutation($id: ID!) { updateBot(id: $id, input: {maxConcurrency: 5}) { bot { id } } }`, apptest.Vars{"id": w.botID})
	w.startRunner()
	w.settings = apptest.Vars{"land": "MERGE", "base": "main"}
	var sessions []session
	for i, work := range []string{"touch plain", "echo one >>list", "echo two >>list", "touch left", "touch right"} {
		sessions = append(sessions, w.queue(work+"; "+waitsAt(fmt.Sprint("agent", i))))
	}
	for i := range sessions {
		w.reached(fmt.Sprint("agent", i))
	}
	for i := range sessions {
		w.pass(fmt.Sprint("agent", i))
	}

	var ends []string
	for _, s := range sessions {
		end := s.awaitEnd()
		ends = append(ends, strings.TrimSpace(strings.Join(s.attempts("trigger", "trigger"), " ")+" "+end.Get("error.code").Str)+" "+s.review())
	}
	const atOnce = "MANUAL LAND LANDED"
	assert.Equal(t, atOnce, ends[0])
	assert.ElementsMatch(t, []string{atOnce, "MANUAL LAND FIX LAND LANDED"}, ends[1:3])
	assert.ElementsMatch(t, []string{atOnce, "MANUAL LAND FIX LAND FIX LAND LANDING_CHECKS_FAILED OPEN"}, ends[3:])
	assert.Equal(t, "first\none\ntwo", w.inProject("sort list"))
	assert.Len(t, strings.Fields(w.inProject("ls left right plain 2>/dev/null || true")), 2)
	assert.Empty(t, w.inProject("git status --porcelain"))
	moves := strings.Fields(w.inProject("git reflog --format=%H --grep-reflog='errand land' main"))
	assert.Len(t, moves, 4)
	for _, commit := range moves {
		w.shell(t.TempDir(), fmt.Sprintf("git -C %s archive %s | tar -x; %s", w.path("."), commit, test))
	}
}

func TestAFixHasOnlyItsOwnChangesAndSeesWhatFailed(t *testing.T) {
	w := newLandingWorld(t, "if [ -e uses-old ] && [ ! -e old ]; then echo old is gone; false; fi", `echo "$prompt" >$NOTES/prompt; mv uses-old uses-new`)
	w.inProject("echo x >old; git add .; git commit -qm Old")
	w.startRunner()
	s := w.finish("echo y >uses-old")
	w.inProject("git mv old new; git commit -qm Rename")

	assert.Regexp(t, `^Merged into main as \w{10}\. The checks passed there\.$`, s.land(nil))
	assert.Contains(t, w.note("prompt"), "old is gone")
	assert.Equal(t, []string{"uses-old", "uses-new"}, s.changes())
	assert.Equal(t, "uses-new", paths(s.get(changedFiles)), "the session's diff has nothing of the base's")
	assert.Equal(t, "README\nerrand.yaml\nnew\nuses-new", w.inProject("ls"))
	assert.Equal(t, "PASSED", s.get("latestLanding { result }").Get("latestLanding.result").Str)
	w.awaitGone(s.worktree())
}

func TestAConflictThatTheAgentLeavesNeverLands(t *testing.T) {
	for name, conflict := range map[string]string{"with markers": "echo theirs >README", "without markers": "rm README"} {
		t.Run(name, func(t *testing.T) {
			w := newLandingWorld(t, "true", "touch unrelated")
			w.startRunner()
			s := w.finish("echo ours >README")
			w.inProject(conflict + "; git commit -qam Theirs")
			s.awaitBranch(`["main",1,1,["README"],false,false]`)
			before := w.inProject("git rev-parse main")

			assert.Contains(t, s.failToLand("LANDING_CONFLICT", nil), `"README"`)
			assert.Equal(t, []string{"MANUAL", "LAND", "FIX", "LAND", "FIX", "LAND"}, s.attempts("trigger", "trigger"))
			assert.Equal(t, before, w.inProject("git rev-parse main"))

			s.send("echo both >README")
			w.await(s.task, client.TaskStatusCompleted)
			s.land(nil)
			assert.Equal(t, "both\n", w.read("README"))
		})
	}
}

func TestABaseThatFailsAloneOrCannotBeCheckedStartsNoFix(t *testing.T) {
	w := newLandingWorld(t, "[ ! -e missing ] || no-such-program; "+notBroken, "echo fix >>$NOTES/fixes")
	w.startRunner()
	s := w.finish("touch a")

	w.inProject("touch broken; git add .; git commit -qm Break")
	assert.Contains(t, s.failToLand("BASE_FAILING", nil), `"test" fails on main even without this work`)
	w.inProject("git mv broken missing; git commit -qm Lose")
	s.failToLand("LANDING_CHECK_ERROR", nil)
	assert.Empty(t, w.note("fixes"))
	assert.NoFileExists(t, w.path("a"))
	assert.Equal(t, "a", w.shell(s.worktree(), "git diff --name-only main... && git status --porcelain"), "the worktree shows its own branch again")
}

func TestLandingNeverTouchesUncommittedWork(t *testing.T) {
	w := newLandingWorld(t, "true", "")
	w.inProject("echo ignored >.gitignore; touch staged edited; git add .; git commit -qm More; git config merge.autoStash true; git config branch.main.mergeOptions --squash")
	w.startRunner()
	s := w.finish("echo agent >>README; echo agent >new; echo agent >ignored; git add -f ignored")
	const state = "git status --porcelain --ignored; git diff HEAD; git stash list; git rev-parse HEAD; cat new ignored 2>&1 || true"

	for _, inTheWay := range []string{"echo mine >>README", "echo mine >new", "echo mine >ignored"} {
		w.inProject("git checkout -q README; rm -f new ignored; " + inTheWay)
		before := w.inProject(state)
		assert.Contains(t, s.failToLand("LANDING_FAILED", nil), "uncommitted work is in the way")
		assert.Equal(t, before, w.inProject(state))
	}
	w.inProject("rm ignored; echo mine >staged; git add staged; echo mine >edited; echo mine >untracked")
	w.shell(s.worktree(), "echo mine >in-the-worktree")
	assert.Contains(t, s.failToLand("LANDING_FAILED", nil), "has changes that are not committed")
	w.shell(s.worktree(), "rm in-the-worktree")

	s.land(nil)
	assert.Equal(t, "M edited\nM  staged\n?? untracked", w.inProject("git status --porcelain"))
	assert.Equal(t, "agent\n", w.read("new"))
	assert.NoFileExists(t, w.path(".git/SQUASH_MSG"))
}

func TestLandingAndAPersonsGitCommandsTakeTurnsAtTheIndex(t *testing.T) {
	w := newLandingWorld(t, "", "")
	w.inProject("echo old >watched; git add .; git commit -qm Watched")
	w.startRunner()
	s := w.finish("touch a")

	w.inProject("touch .git/index.lock")
	assert.Regexp(t, `another git command holds the index's lock.*\nsh: .*index\.lock.*$`, s.failToLand("LANDING_FAILED", nil))
	assert.NoFileExists(t, w.path("a"))

	// Git merge runs the filter of a file that looks changed after it has read the index, and before it locks it.
	w.inProject(`rm .git/index.lock
		echo 'case $GIT_REFLOG_ACTION in *land*) [ -e .git/add ] || { : >.git/add; env -u GIT_INDEX_FILE git add mine 2>.git/add; } ;; esac; cat' >.git/filter
		git config filter.person.clean 'sh .git/filter'; echo 'watched filter=person' >.git/info/attributes
		touch -t 200001010000 watched; echo mine >mine; echo Mine >.git/SQUASH_MSG`)
	s.land(nil)
	assert.Contains(t, w.read(".git/add"), "index.lock", "a git add that succeeded now would be undone")
	assert.Equal(t, "A  mine\n.git/index", w.inProject("git add mine; git status --porcelain; ls .git/index*"))
	assert.Equal(t, "Mine\n", w.read(".git/SQUASH_MSG"))
}

func TestSquashIsOneCommitAndLaterWorkLandsOnIt(t *testing.T) {
	w := newLandingWorld(t, "", "")
	w.startRunner()
	long := "echo 1 >count # " + strings.Repeat("and so on, ", 10) + "etc.\n# More detail."
	s := w.finish(long, "echo 2 >count")
	assert.Equal(t, long[:71]+"…\n\n"+long, w.inProject("git log -1 --format=%B "+s.branch()+"~"))
	w.inProject("git switch -qc elsewhere")

	assert.Contains(t, s.land(apptest.Vars{"squash": true}), "No check ran.")
	assert.Equal(t, "Tidy up!\nBegin", w.inProject("git log --format=%s main"))
	assert.Contains(t, w.inProject("git log -1 --format=%b main"), "* echo 2 >count")
	assert.NoFileExists(t, w.path("count"), "another branch is checked out")
	assert.Equal(t, "main has had all of this session's work, so nothing was merged. Anything that was reverted there stays reverted.", s.land(apptest.Vars{"squash": true}))

	s.send("echo 3 >count")
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, "OPEN", s.review())
	s.land(apptest.Vars{"squash": true})
	assert.Equal(t, "3\n3", w.inProject("git show main:count; git rev-list --count main"))
	assert.Equal(t, "* echo 3 >count", w.inProject("git log -1 --format=%b main"))
	assert.NotContains(t, s.attempts("trigger", "trigger"), "FIX")
}

func TestAMergeByHandIsSeen(t *testing.T) {
	for name, merge := range map[string]string{
		"merge":                       "git merge -q --no-edit BRANCH",
		"squash, and the branch gone": "git merge -q --squash BRANCH; git commit -qm Squashed; git branch -qD BRANCH",
	} {
		t.Run(name, func(t *testing.T) {
			w := newLandingWorld(t, "", "")
			w.startRunner()
			idle, s := w.finish("true"), w.finish("echo a >a")
			w.inProject("git commit -qm Other --allow-empty")
			s.awaitBranch(`["main",1,1,[],false,false]`)

			w.inProject(strings.ReplaceAll(merge, "BRANCH", s.branch()))
			s.awaitValue("review", "review", "LANDED")
			w.awaitGone(s.worktree())
			assert.False(t, idle.get("branchState { isMerged }").Get("branchState.isMerged").Bool(), "it has no work to merge")
		})
	}
}

func TestABaseThatMovesDuringTheChecksIsCheckedAgain(t *testing.T) {
	w := newLandingWorld(t, "if [ -e a ] && [ -e b ]; then "+waitsAt("check")+"fi; "+notBroken, "")
	w.startRunner()
	s := w.finish("touch a")
	w.inProject("touch b; git add .; git commit -qm B")
	s.startLanding(nil)
	w.reached("check")
	w.inProject("touch broken; git add .; git commit -qm Break")
	w.pass("check")
	assert.Equal(t, "BASE_FAILING", s.awaitEnd().Get("error.code").Str)
	assert.NoFileExists(t, w.path("a"))
}

func TestAStoppedLandingMovesNothing(t *testing.T) {
	w := newLandingWorld(t, "if [ -e $NOTES/landing ]; then "+waitsAt("check")+"fi", "")
	w.startRunner()
	s := w.finish("touch a $NOTES/next")
	require.NoError(t, os.Rename(filepath.Join(w.notes, "next"), filepath.Join(w.notes, "landing")))
	s.startLanding(nil)
	w.reached("check")
	s.control("stopTask")
	w.pass("check")
	w.awaitAllSent()
	assert.Equal(t, "1", w.inProject("git rev-list --count main"))
	assert.Equal(t, "OPEN", s.review())
}

func TestSetupRunsOnTheCombinedFilesAndALandedCheckFileDoesNotCount(t *testing.T) {
	w := newLandingWorld(t, "cmp wanted installed", "")
	w.inProject("echo installed >.gitignore; echo 1 >wanted; git add .; git commit -qm Wanted")
	w.config.Setup = "cp wanted installed; date >left-by-setup"
	w.startRunner()
	s := w.finish("echo 'checks: {test: \"true\"}' >" + checks.FileName)
	w.inProject("echo 2 >wanted; git commit -qam Newer")
	s.land(nil)

	later := w.finish("touch b")
	assert.Equal(t, "cmp wanted installed", later.check("test").Get("command").Str)
}

func TestReviewReadsFilesFromTheRunner(t *testing.T) {
	w := newLandingWorld(t, "", "")
	w.inProject("seq 30 >numbers; git add .; git commit -qm Numbers")
	w.config.Env = append(w.config.Env, "SERVICE_TOKEN=hunter2-0123456789")
	w.startRunner()
	s := w.finish("echo hunter2-0123456789 >>numbers; printf '\\0' >binary")
	read := func(path string) *apptest.Reply {
		return w.server.Admin.Try(`query($id: ID!, $ref: String!, $path: String!) { fileText(sessionId: $id, ref: $ref, path: $path) }`,
			apptest.Vars{"id": s.id, "ref": s.get("diff { toRef }").Get("diff.toRef").Str, "path": path})
	}
	whole := read("numbers").OK().Get("fileText").Str
	assert.True(t, strings.HasPrefix(whole, "1\n2\n3\n"))
	assert.NotContains(t, whole, "hunter2")
	read("README").Refused("INVALID_INPUT", "path")
	read("binary").Refused("CONFLICT", "")

	added := w.server.Admin.Do(`mutation($id: ID!) { addComment(input: {sessionId: $id, path: "numbers", line: 5, body: "Why?"}) { comment { code } } }`, apptest.Vars{"id": s.id})
	assert.Equal(t, "2\n3\n4\n5", added.Get("addComment.comment.code").Str)
}

func TestWhatChecksWroteDoesNotKeepAWorktreeButAPersonsFileDoes(t *testing.T) {
	w := newLandingWorld(t, "mkdir -p cache; date >cache/entry", "")
	w.inProject("echo cache/ >.gitignore; git add .; git commit -qm Ignore")
	stop := w.startRunner()
	kept, landed, accepted := w.finish("touch a"), w.finish("touch b"), w.finish("touch c")
	w.awaitAllSent()
	w.shell(kept.worktree(), "echo mine >cache/mine")

	kept.land(nil)
	landed.land(nil)
	w.server.Admin.Do(`mutation($id: ID!) { acceptSession(id: $id) { session { id } } }`, apptest.Vars{"id": accepted.id})
	w.awaitGone(landed.worktree())
	w.awaitGone(accepted.worktree())
	stop()
	assert.Contains(t, strings.Join(w.collect(w.config.Client), ""), "may be yours")
	assert.FileExists(t, filepath.Join(kept.worktree(), "cache", "mine"))
}

func TestChecksOfALandingSeeOnlyWhatTheBaseWillHave(t *testing.T) {
	const needsLibrary = "[ ! -e a ] || [ -e lib/b ]"
	newWorldIgnoring := func(t *testing.T, test, fix string) *world {
		t.Helper()
		w := newLandingWorld(t, test, fix)
		w.inProject("printf 'lib/\\nnode_modules/\\n' >.gitignore; git add .; git commit -qm Ignore")
		w.startRunner()
		return w
	}
	t.Run("an ignored file that the work needs", func(t *testing.T) {
		w := newWorldIgnoring(t, needsLibrary, `echo "$prompt" >$NOTES/prompt; git add -f lib`)
		w.finish("mkdir lib; touch a lib/b").land(nil)
		assert.Contains(t, w.note("prompt"), `ran without "lib"`)
		w.inProject(needsLibrary)
	})
	for name, inProject := range map[string]string{"in a folder that the project has too": "touch lib/c", "that the project has with other content": "touch lib/b"} {
		t.Run("an ignored file "+name, func(t *testing.T) {
			w := newWorldIgnoring(t, "[ ! -e a ] || [ -s lib/b ]", `echo "$prompt" >$NOTES/prompt; rm a; touch c`)
			w.inProject("mkdir lib; " + inProject)
			w.finish("mkdir lib; touch a; echo new >lib/b").land(nil)
			assert.Contains(t, w.note("prompt"), `ran without "lib"`)
		})
	}
	t.Run("ignored packages that the base needs too", func(t *testing.T) {
		w := newWorldIgnoring(t, "test -e node_modules/b", "echo fix >>$NOTES/fixes")
		w.finish("mkdir node_modules; touch a node_modules/b").land(nil)
		assert.Empty(t, w.note("fixes"))
	})
	t.Run("an ignored file beside packages without which the check cannot run", func(t *testing.T) {
		w := newWorldIgnoring(t, "node_modules/tool; "+needsLibrary, `echo "$prompt" >$NOTES/prompt; git add -f lib`)
		w.finish("mkdir lib node_modules; touch a lib/b node_modules/tool; chmod +x node_modules/tool").land(nil)
		assert.Contains(t, w.note("prompt"), `ran without "lib/b"`)
	})
	t.Run("a change that git overlooks", func(t *testing.T) {
		w := newWorldIgnoring(t, "true", "")
		s := w.finish("git update-index --assume-unchanged README; echo hidden >README; touch a")
		assert.Contains(t, s.failToLand("LANDING_FAILED", nil), "git was told to overlook")
	})
}

func TestAFixOfALandingHasTheBasesPackages(t *testing.T) {
	w := newLandingWorld(t, "[ ! -e a ] || [ $(cat wanted) = 1 ]", "cp installed $NOTES/installed; mv a b")
	w.inProject("echo installed >.gitignore; echo 1 >wanted; git add .; git commit -qm Wanted")
	w.config.Setup = "cp wanted installed"
	w.startRunner()
	s := w.finish("touch a")
	w.inProject("echo 2 >wanted; git commit -qam Newer")
	s.land(nil)
	assert.Equal(t, "2", w.note("installed"))
}
