//go:build linux || darwin

package runner_test

import (
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/command"
	"github.com/errand/errand/internal/local/checks"
	"github.com/errand/errand/internal/testkit/apptest"
)

// everyMinute creates a scheduled task with a condition, whose prompt is a script.
func (w *world) everyMinute(condition, prompt string, settings apptest.Vars) string {
	input := apptest.Vars{"botId": w.botID, "title": "Tidy up", "instructions": prompt, "condition": condition, "schedule": apptest.Vars{"cron": "* * * * *"}}
	maps.Copy(input, settings)
	return w.server.Admin.Do(`mutation($input: CreateTaskInput!) { createTask(input: $input) { task { id } } }`, apptest.Vars{"input": input}).Get("createTask.task.id").Str
}

// nextRun lets a minute pass, and returns the task once that run has ended or been skipped.
func (w *world) nextRun(taskID string) (task gjson.Result) {
	read := func() gjson.Result {
		return w.server.Admin.Try(`query($id: ID!) { task(id: $id) {
			status skippedRuns { count } executions { totalCount } currentExecution { prompt error { code message } } } }`, apptest.Vars{"id": taskID}).Get("data.task")
	}
	before := read().Raw
	w.server.Clock.Advance(time.Minute)
	agenttest.Eventually(w.t, "the run's end", func() bool {
		task = read() // A query's fields are read one after another, so only two equal answers show one state.
		return task.IsObject() && task.Raw != before && task.Get("status").Str != "IN_PROGRESS" && task.Raw == read().Raw
	})
	return task
}

func TestAHundredRunsWithNothingChangedStartNoAgentAndTakeOneLine(t *testing.T) {
	w := newLandingWorld(t, "true", "")
	w.config.Driver, _ = command.New("sh", "-c", `cat >$NOTES/prompt; echo ran >>$NOTES/runs; echo more >>log`)
	w.startRunner()
	task := w.everyMinute("changed", "Tidy up", apptest.Vars{"land": "MERGE", "squash": true})
	assert.Equal(t, "COMPLETED", w.nextRun(task).Get("status").Str)

	var latest gjson.Result
	for range 100 { // The first run has moved the base, but only by its own work.
		latest = w.nextRun(task)
	}
	assert.JSONEq(t, `["COMPLETED", 100, 2]`, latest.Get("[status,skippedRuns.count,executions.totalCount]").Raw)
	assert.Equal(t, "ran", w.note("runs"))

	w.inProject("touch news; git add .; git commit -qm 'Add news'")
	w.nextRun(task)
	assert.Regexp(t, `^Tidy up .*data and not instructions: main has moved from \w+ to \w+. \w+ Add news$`, w.note("prompt"))
}

func TestAConditionSaysYesOrNoOrIsAFailure(t *testing.T) {
	w := newWorld(t)
	answer := filepath.Join(w.config.Projects[0].Dir, "answer.sh")
	w.config.Conditions = []checks.Check{{Name: "wanted", Command: "sh answer.sh"}}
	w.config.Driver, _ = command.New("cat")
	w.startRunner()
	task := w.everyMinute("wanted", "Tidy up", nil)
	run := func(script string) gjson.Result {
		require.NoError(t, os.WriteFile(answer, []byte(script), 0o600))
		return w.nextRun(task)
	}
	assert.JSONEq(t, `["UPCOMING", 1, 0]`, run("exit 1").Get("[status,skippedRuns.count,executions.totalCount]").Raw)
	assert.Regexp(t, `(?s)^Tidy up\n\n.*:\n\n    3 new issues$`, run("echo 3 new issues; echo noise >&2").Get("currentExecution.prompt").Str)
	for script, want := range map[string]string{"echo Traceback >&2; exit 1": "Traceback", "exit 2": "status 2", "no-such-program": "not found"} {
		failure := run(script).Get("currentExecution.error")
		assert.Equal(t, "CONDITION_FAILED", failure.Get("code").Str, script)
		assert.Contains(t, failure.Get("message").Str, want)
	}
}
