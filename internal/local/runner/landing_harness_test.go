//go:build linux || darwin

package runner_test

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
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
