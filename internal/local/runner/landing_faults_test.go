//go:build linux || darwin

package runner_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/testkit/apptest"
)

// stage is a moment at which a test kills a runner: just before or after a git command or a call to the server.
type stage struct {
	git, call string
	isAfter   bool
	// skip is how many such calls pass first.
	skip int64
}

// killAt starts a runner's process, and returns a function that waits for the stage. That then kills the runner, restarts the
// server, and starts another runner. The stage counts once begin has been called.
func (w *world) killAt(at stage, env ...string) (begin, killAndRestart func()) {
	realGit, err := exec.LookPath("git")
	require.NoError(w.t, err)
	bin, first := w.t.TempDir(), ""
	if at.isAfter {
		first = realGit + ` "$@";`
	}
	script := fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *'%s'*) if [ -e $NOTES/begun ]; then %s %sexit 1; fi;; esac\nexec %s \"$@\"\n", at.git, first, waitsAt("git"), realGit)
	if at.git != "" {
		require.NoError(w.t, os.WriteFile(filepath.Join(bin, "git"), []byte(script), 0o700))
	}
	var hasBegun, isCut atomic.Bool
	var calls atomic.Int64
	url := w.proxy(func(operation string, _ int, forward func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
		if !isCut.Load() && (!hasBegun.Load() || operation != at.call || calls.Add(1) <= at.skip) {
			return forward()
		}
		if at.isAfter && !isCut.Load() {
			forward()
		}
		isCut.Store(true)
		panic(http.ErrAbortHandler)
	})
	kill := w.startProcess(url, append([]string{"PATH=" + bin + ":" + os.Getenv("PATH")}, env...)...)
	begin = func() {
		require.NoError(w.t, os.WriteFile(filepath.Join(w.notes, "begun"), nil, 0o600))
		hasBegun.Store(true)
	}
	return begin, func() {
		if at.git != "" {
			w.reached("git")
		} else {
			agenttest.Eventually(w.t, at.call, isCut.Load)
		}
		w.server.Stop()
		kill()
		w.pass("git")
		w.server.Resume()
		w.server.Clock.Advance(10 * time.Second) // A job that the stop interrupted is then handed over again.
		w.startProcess(w.server.URL, env...)
	}
}

func TestKillAtEachStageOfAMergeLandsOnce(t *testing.T) {
	for name, at := range map[string]stage{
		"after the claim":               {call: "GetLandingSession"},
		"as the conflict is reported":   {call: "FinishExecution", isAfter: true},
		"as the fix's merge begins":     {git: "update-index -z --index-info"},
		"with the combined files":       {git: "checkout --quiet --detach", isAfter: true},
		"just before the base moves":    {git: "--ff-only"},
		"just after the base has moved": {git: "--ff-only", isAfter: true},
		"before the result is sent":     {call: "FinishExecution", skip: 2},
	} {
		t.Run(name, func(t *testing.T) {
			w := newLandingWorld(t, "echo covered >coverage.out", keepBothSides+"; echo fix >>$NOTES/fixes")
			w.maxAttempts = 3
			begin, killAndRestart := w.killAt(at)
			s := w.finish("echo ours >>README")
			w.inProject("echo theirs >>README; touch other; git add .; git commit -qm Theirs")
			begin()
			s.startLanding(apptest.Vars{"squash": true})
			killAndRestart()

			end := s.awaitEnd()
			require.Equal(t, "COMPLETED", end.Get("status").Str, end.Raw)
			assert.Equal(t, "Tidy up!\nTheirs\nBegin", w.inProject("git log --format=%s main; git status --porcelain"))
			assert.Equal(t, "readme\nours\ntheirs\n", w.read("README"))
			assert.Equal(t, "README\nerrand.yaml\nother", w.inProject("ls"))
			assert.Equal(t, "fix", w.note("fixes"))
			assert.Equal(t, "LANDED", s.review())
		})
	}
}
