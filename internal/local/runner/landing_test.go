//go:build linux || darwin

package runner_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/checks"
	"github.com/errand/errand/internal/testkit/apptest"
)

// keepBothSides is a fix that resolves each conflict by keeping the lines of both sides.
const keepBothSides = `for f in $(git diff --name-only --diff-filter=U); do grep -v '^[<=>]\{7\}' $f >$f.new; mv $f.new $f; done`

// newLandingWorld is newCheckedWorld in a repository, with a runner that looks at its branches often.
func newLandingWorld(t *testing.T, test, fix string) *world {
	t.Helper()
	w := newCheckedWorld(t, test, fix)
	w.inProject(newRepository)
	w.config.PollInterval = 200 * time.Millisecond
	return w
}

// finish runs prompts in a new worktree to their end.
func (w *world) finish(prompts ...string) session {
	w.t.Helper()
	s := w.queueInWorktree(prompts...)
	w.await(s.task, client.TaskStatusCompleted)
	return s
}

func (s session) startLanding(settings apptest.Vars) {
	input := apptest.Vars{"sessionId": s.id}
	maps.Copy(input, settings)
	s.server.Admin.Do(`mutation($input: LandSessionInput!) { landSession(input: $input) { execution { id } } }`, apptest.Vars{"input": input})
}

// awaitEnd moves the clock past each retry's wait until the task has ended, and returns its last execution.
func (s session) awaitEnd() gjson.Result {
	s.t.Helper()
	for isOver := false; !isOver; {
		execution := s.current("id").Get("id").Str
		agenttest.Eventually(s.t, "the execution to end", func() bool {
			now := s.get("task { status } currentExecution { id status waitingUntil }")
			if until := now.Get("currentExecution.waitingUntil").Time(); !until.IsZero() {
				s.server.Clock.Advance(max(0, s.server.Clock.Until(until)))
			}
			isOver = client.TaskStatus(now.Get("task.status").Str).Finished() && client.TaskStatus(now.Get("currentExecution.status").Str).Finished()
			return isOver || now.Get("currentExecution.id").Str != execution
		})
	}
	return s.current("status result summary error { code message } checks { name status }")
}

// land returns the summary of a landing that must succeed.
func (s session) land(settings apptest.Vars) string {
	s.t.Helper()
	s.startLanding(settings)
	end := s.awaitEnd()
	require.Equal(s.t, "COMPLETED", end.Get("status").Str, end.Raw)
	return end.Get("summary").Str
}

// failToLand returns the message of a landing that must fail with a code.
func (s session) failToLand(code string, settings apptest.Vars) string {
	s.t.Helper()
	s.startLanding(settings)
	end := s.awaitEnd()
	require.Equal(s.t, code, end.Get("error.code").Str, end.Raw)
	return end.Get("error.message").Str
}

// awaitValue waits until some fields of the session have a value at a path.
func (s session) awaitValue(fields, path, want string) {
	s.t.Helper()
	agenttest.Eventually(s.t, path+" to be "+want, func() bool { return s.get(fields).Get(path).String() == want })
}

func (s session) awaitBranch(want string) {
	s.t.Helper()
	s.awaitValue("branchState { base ahead behind conflicts isPushed isMerged }", "branchState.@values|@ugly", want)
}

func (s session) review() string { return s.get("review").Get("review").Str }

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
	assert.Equal(t, "main has all of this session's work already.", s.land(apptest.Vars{"squash": true}))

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

func TestBases(t *testing.T) {
	t.Run("a remote's branch is fetched first, and moved by a push", func(t *testing.T) {
		w := newLandingWorld(t, "true", "")
		remote, teammate := t.TempDir(), t.TempDir()
		w.inProject("git clone -q --bare . " + remote + "; git remote add origin " + remote + "; git fetch -q")
		w.shell(teammate, "git clone -q "+remote+" .; touch theirs; git add .; git commit -qm Theirs; git push -q")
		w.startRunner()
		w.settings = apptest.Vars{"base": "origin/main"}
		s := w.finish("test -e theirs; touch a")
		assert.Equal(t, w.inProject("git rev-parse main"), w.inProject("git rev-parse origin/main"), "the person's own view of the remote")
		w.shell(teammate, "touch more; git add .; git commit -qm More; git push -q")
		s.awaitBranch(`["origin/main",1,1,[],false,false]`)

		assert.Contains(t, s.land(nil), "Merged into origin/main")
		assert.Equal(t, "README\na\nerrand.yaml\nmore\ntheirs", w.shell(teammate, "git pull -q; ls"))
		assert.NoFileExists(t, w.path("a"))
	})
	t.Run("another task, and its base once it has landed", func(t *testing.T) {
		w := newLandingWorld(t, "", "")
		w.startRunner()
		first := w.finish("echo 1 >count")
		w.settings = apptest.Vars{"base": first.task}
		second := w.finish("grep -q 1 count; echo 2 >count")
		second.awaitBranch(`["` + first.branch() + `",1,0,[],false,false]`)

		first.land(apptest.Vars{"squash": true})
		assert.Contains(t, second.land(apptest.Vars{"squash": true}), "Merged into main")
		assert.Equal(t, "2\n", w.read("count"))
		assert.NotContains(t, second.attempts("trigger", "trigger"), "FIX")
	})
	t.Run("one that does not exist", func(t *testing.T) {
		w := newLandingWorld(t, "", "")
		w.startRunner()
		w.settings = apptest.Vars{"base": "develop"}
		s := w.queue("touch a")
		failure := w.await(s.task, client.TaskStatusFailed).Error
		assert.Equal(t, "BASE_NOT_FOUND", failure.Code)
		assert.Contains(t, failure.Message, `has no branch "develop"`)
		w.inProject("git branch develop")
		s.retry()
		w.await(s.task, client.TaskStatusCompleted)
	})
	t.Run("a scheduled task keeps its own", func(t *testing.T) {
		w := newLandingWorld(t, "", "")
		w.startRunner()
		w.settings = apptest.Vars{"schedule": apptest.Vars{"cron": "@hourly"}}
		s := w.finish("test ! -e tonight; touch a")
		s.awaitValue("task { base }", "task.base", "main")
		w.inProject("git switch -qc topic; touch tonight; git add .; git commit -qm Tonight")

		w.server.Clock.Advance(time.Hour)
		s.awaitValue("task { currentExecution { trigger } }", "task.currentExecution.trigger", "SCHEDULE")
		w.await(s.task, client.TaskStatusCompleted)
	})
}

func TestPush(t *testing.T) {
	push := apptest.Vars{"mode": "PUSH"}
	addRemote := func(w *world) (remote string) {
		remote = w.t.TempDir()
		w.inProject("git clone -q --bare . " + remote + "; git remote add origin " + remote)
		return remote
	}
	t.Run("never overwrites another's commits", func(t *testing.T) {
		w := newLandingWorld(t, "", "")
		w.startRunner()
		s := w.finish("touch a; git branch -m release")
		assert.Contains(t, s.failToLand("PUSH_FAILED", push), "has no remote; add one")
		remote, teammate := addRemote(w), t.TempDir()
		assert.Regexp(t, `^Pushed \w+ to origin/errand/release\.$`, s.land(push))
		s.awaitBranch(`["main",1,0,[],true,false]`)

		w.shell(teammate, "git clone -qb errand/release "+remote+" .; touch theirs; git add .; git commit -qm Theirs; git push -q")
		w.server.Admin.Do(`mutation($id: ID!) { updateTask(id: $id, input: {land: PUSH}) { task { id } } }`, apptest.Vars{"id": s.task})
		s.send("touch b; git add .; git commit -q --amend -m Amended")
		assert.Contains(t, s.awaitEnd().Get("error.message").Str, "somebody else has pushed")
		s.land(push)
		assert.Equal(t, "README\na\nb\ntheirs", w.shell(teammate, "git pull -q --ff-only; ls"))
	})
	t.Run("publishes neither a person's commits nor a secret", func(t *testing.T) {
		w := newLandingWorld(t, "", "")
		remote := addRemote(w)
		w.inProject("git commit -qm Private --allow-empty")
		w.config.Env = append(w.config.Env, "SERVICE_TOKEN=hunter2-0123456789")
		w.startRunner()
		s := w.finish("touch a # with hunter2-0123456789")
		assert.Contains(t, s.failToLand("PUSH_FAILED", push), "push main first")
		s.land(nil)
		assert.Contains(t, s.failToLand("PUSH_FAILED", push), "push main first")
		assert.Contains(t, s.failToLand("PUSH_FAILED", apptest.Vars{"mode": "PUSH", "base": "origin/main"}), "push main first")

		w.inProject("git push -q origin main~:main")
		s.land(push)
		assert.Regexp(t, `^touch a # with [^h]`, w.shell(remote, "git log -1 --format=%B "+s.branch()))
	})
	t.Run("without a worktree, has only the prompts' changes", func(t *testing.T) {
		w := newLandingWorld(t, "", "")
		w.inProject("seq 20 >numbers; git add .; git commit -qm Numbers")
		remote := addRemote(w)
		w.inProject("touch unpushed; git add .; git commit -qm Unpushed; echo mine >>numbers; echo mine >staged; git add staged")
		w.startRunner()
		s := w.queue("sed '1s/1/one/' numbers >n; mv n numbers", "echo secret >oops", "printf '\\0' >binary")
		w.await(s.task, client.TaskStatusCompleted)
		s.undo(1)
		w.await(s.task, client.TaskStatusCompleted)
		const state = "cksum .git/index; git status --porcelain --no-ahead-behind; git rev-parse HEAD"
		w.inProject(state)
		before := w.inProject(state)

		s.land(push)
		assert.Equal(t, before, w.inProject(state))
		branch := s.get("branchState { branch }").Get("branchState.branch").Str
		assert.Equal(t, "1\t1\tnumbers\n-\t-\tbinary", w.shell(remote, "git log --reverse --format= --numstat main.."+branch))

		s.send("echo edited >staged")
		w.await(s.task, client.TaskStatusCompleted)
		assert.Contains(t, s.failToLand("PUSH_FAILED", push), "prompt 5 cannot be put on a branch")
	})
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

func TestStackedWorkLandsWhereItsBaseHasGoneAndNeverDeadlocks(t *testing.T) {
	w := newLandingWorld(t, "if [ -e $NOTES/hold ] && [ ! -e child ]; then "+waitsAt("check")+"fi", "")
	w.startRunner()
	parent := w.finish("touch parent")
	w.settings = apptest.Vars{"base": parent.task}
	child, sibling := w.finish("touch child"), w.finish("touch child sibling")
	w.server.Admin.Do(`mutation($id: ID!) { acceptSession(id: $id) { session { id } } }`, apptest.Vars{"id": parent.id})
	assert.Contains(t, w.finish("touch early").land(nil), "Merged into "+parent.branch())
	assert.Equal(t, "OPEN", parent.review(), "its branch has more to land")

	require.NoError(t, os.WriteFile(filepath.Join(w.notes, "hold"), nil, 0o600))
	parent.startLanding(nil)
	w.reached("check")
	child.startLanding(nil)
	agenttest.Eventually(t, "the wait", func() bool { return strings.Contains(w.log(child.task), "Waiting for the session") })
	w.pass("check")
	assert.Contains(t, child.awaitEnd().Get("summary").Str, "Merged into main")

	parent.awaitEnd()
	parent.send("touch more")
	parent.awaitEnd()
	parent.startLanding(nil)
	sibling.startLanding(nil)
	assert.Equal(t, "COMPLETED", sibling.awaitEnd().Get("status").Str)
	if parent.awaitEnd(); parent.review() == "OPEN" { // The sibling came first, and landed on its branch.
		parent.land(nil)
	}
	assert.Equal(t, "README child early errand.yaml more parent sibling", w.inProject("echo $(LC_ALL=C ls)"))
}

func TestChecksOfALandingSeeOnlyWhatTheBaseWillHave(t *testing.T) {
	const needsLibrary = "[ ! -e a ] || [ -e lib/b ]"
	newWorldIgnoring := func(t *testing.T, test, fix string) *world {
		t.Helper()
		w := newLandingWorld(t, test, fix)
		w.inProject("echo lib/ >.gitignore; git add .; git commit -qm Ignore")
		w.startRunner()
		return w
	}
	t.Run("an ignored file that the work needs", func(t *testing.T) {
		w := newWorldIgnoring(t, needsLibrary, `echo "$prompt" >$NOTES/prompt; git add -f lib`)
		w.finish("mkdir lib; touch a lib/b").land(nil)
		assert.Contains(t, w.note("prompt"), `ran without "lib"`)
		w.inProject(needsLibrary)
	})
	t.Run("ignored packages that the base needs too", func(t *testing.T) {
		w := newWorldIgnoring(t, "test -e lib/b", "echo fix >>$NOTES/fixes")
		w.finish("mkdir lib; touch a lib/b").land(nil)
		assert.Empty(t, w.note("fixes"))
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
