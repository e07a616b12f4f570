//go:build linux || darwin

package runner_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/testkit/apptest"
)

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
