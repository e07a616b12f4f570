//go:build linux || darwin

package runner_test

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
	"github.com/errand/errand/internal/testkit/apptest"
)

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
