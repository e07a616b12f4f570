package mcp

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

const settings = `timeoutSeconds maxAttempts checks fixAttempts onCheckFailure maxCostUsd unansweredSeconds`

// finishChecked has the bot report one check and finish as completed.
func (w *world) finishChecked(r run, status, output, reply string) gjson.Result {
	w.t.Helper()
	w.bot.ok("report_checks", args{"executionId": r.id, "checks": []args{{"name": "test", "status": status, "output": output}}})
	return w.bot.ok("finish_task", args{"executionId": r.id, "summary": reply})
}

func TestCreateTaskTakesTheSettingsForChecksAndCeilings(t *testing.T) {
	w := newWorld(t)
	task := args{
		"botId": w.botAPI.ID, "title": "Audit", "instructions": "Count.", "start": false, "timeoutSeconds": 60,
		"checks": []string{}, "fixAttempts": 0, "onCheckFailure": "UNDO", "maxCostUsd": 2.5, "unansweredSeconds": 900,
	}
	assert.JSONEq(t,
		`{"timeoutSeconds": 60, "maxAttempts": 3, "checks": [], "fixAttempts": 0, "onCheckFailure": "UNDO", "maxCostUsd": 2.5, "unansweredSeconds": 900}`,
		w.Admin.Do(`query($id: ID!) { task(id: $id) { `+settings+` } }`, args{"id": w.admin.ok("create_task", task).Get("id").Str}).Get("task").Raw)
	for field, value := range map[string]any{"fixAttempts": 11, "onCheckFailure": "FIX", "maxCostUsd": 0, "unansweredSeconds": 0} {
		assert.Contains(t, w.admin.refused("INVALID_INPUT", "create_task", with(task, field, value)), field)
	}
}

func TestAPromptThatIsBeingFixedIsNotShownAsTheEnd(t *testing.T) {
	w := newWorld(t)
	r := w.claimed("Count.")
	on := args{"taskId": r.taskID}
	cursor := w.admin.ok("get_task", on).Get("cursor").Str
	told := w.finishChecked(r, "FAILED", "want 12", "Eleven.")
	assert.Equal(t, "FAILED", told.Get("status").Str)
	assert.Contains(t, told.Get("next").Str, `not COMPLETED, because the check "test" failed`)

	news := w.admin.ok("follow_task", with(on, "cursor", cursor))
	assert.JSONEq(t, `["IN_PROGRESS", "IN_PROGRESS", "FIX", 1]`, news.Get("[task.status,execution.status,execution.followUp,execution.fixAttempt]").Raw)
	assert.NotContains(t, news.Get("events").Raw, "FAILED")
	assert.Contains(t, news.Get(`events.#(type=="ChecksFailed").detail`).Str, "fix prompt")
	assert.JSONEq(t, `[{"index": 0, "start": "Count.", "result": "CHECKS_FAILED", "underway": "FIX", "fixes": 1, "error": "the check \"test\" failed",
		"checks": [{"name": "test", "status": "FAILED", "output": "want 12"}], "reply": "Eleven."}]`, news.Get("prompts").Raw)

	r.id = w.awaitDispatch(r)
	work := w.bot.ok("get_task", args{})
	assert.JSONEq(t, `["test"]`, work.Get("checksToReport").Raw)
	assert.Contains(t, work.Get("next").Str, "report_checks")
	w.bot.ok("report_checks", args{"executionId": r.id, "checks": []args{}, "changedTests": []string{"count_test.go"}})
	assert.Equal(t, "COMPLETED", w.finishChecked(r, "PASSED", "ok", "Twelve.").Get("status").Str)

	const fixed = `{"index": 0, "start": "Count.", "result": "FIXED", "fixes": 1, "changedTests": ["count_test.go"],
		"checks": [{"name": "test", "status": "PASSED"}], "reply": "Eleven."}`
	assert.JSONEq(t, "["+fixed+"]", w.admin.ok("follow_task", with(on, "cursor", cursor)).Get("prompts").Raw)
	state := w.admin.ok("get_task", on)
	assert.JSONEq(t, fixed, state.Get("prompts.0").Raw)
	assert.JSONEq(t, `["COMPLETED", "FIX", "PASSED", "Twelve."]`, state.Get("[task.status,prompts.1.followUp,prompts.1.result,prompts.1.reply]").Raw)
}

func TestAnAgentUnderARunnerCannotReportChecks(t *testing.T) {
	w := newWorld(t)
	r := w.driven()
	for _, agent := range []*session{w.bot, w.connect(r.secret)} {
		refusal := agent.refused("FORBIDDEN", "report_checks", args{"executionId": r.id, "checks": []args{{"name": "test", "status": "PASSED"}}})
		assert.Contains(t, refusal, "your runner runs and reports the checks")
	}
	assert.Empty(t, w.execution(r, `checks { name }`).Get("checks").Array())
}

func TestTheReportComesInBoundedPages(t *testing.T) {
	w := newWorld(t)
	assert.JSONEq(t, `[[], []]`, w.admin.ok("get_report", args{}).Get("[attention,prompts]").Raw)
	for i := range 51 {
		r := w.claimed(fmt.Sprintf("Count %d.", i))
		told := w.finishChecked(r, "ERROR", strings.Repeat("x", 5000), strings.Repeat("y", 5000))
		require.Contains(t, told.Get("next").Str, "could not run")
	}
	report := w.admin.ok("get_report", args{})
	assert.Less(t, len(report.Raw), 80<<10)
	assert.JSONEq(t, `[50, 51, "CHECKS_FAILED", "Audit", 51, 50, "CHECK_ERROR"]`,
		report.Get("[attention.#,attentionCount,attention.0.kind,attention.0.title,totals.failed,prompts.#,prompts.0.result]").Raw)
	assert.False(t, report.Get("totals.costUsd").Exists(), "no cost is not a cost of zero")
	rest := w.admin.ok("get_report", args{"since": report.Get("since").Str, "cursor": report.Get("nextCursor").Str})
	assert.JSONEq(t, `["Count 50."]`, rest.Get("prompts.#.start").Raw)
	assert.Zero(t, w.admin.ok("get_report", args{"since": w.Clock.Now().Add(time.Hour)}).Get("totals.prompts").Int())
	assert.Contains(t, w.admin.refused("INVALID_INPUT", "get_report", args{"since": "last night"}), "since")
}

func TestAnAdminSetsADailyCapAndRemovesItOnlyOnPurpose(t *testing.T) {
	w := newWorld(t)
	stored := func() string {
		return w.Admin.Do(`{ bots { dailyCap { maxCostUsd maxTokens timezone } } }`).Get("bots.0.dailyCap").Raw
	}
	on := args{"botId": w.botAPI.ID}
	w.admin.ok("set_daily_cap", with(with(on, "maxTokens", 1000), "timezone", "Asia/Tokyo"))
	assert.EqualValues(t, 5, w.admin.ok("set_daily_cap", with(on, "maxCostUsd", 5)).Get("cap.maxCostUsd").Int())
	w.admin.refused("INVALID_INPUT", "set_daily_cap", on)
	assert.JSONEq(t, `{"maxCostUsd": 5, "maxTokens": null, "timezone": "Asia/Tokyo"}`, stored())
	assert.False(t, w.admin.ok("set_daily_cap", with(on, "remove", true)).Get("cap").Exists())
	assert.Equal(t, "null", stored())
	assert.Equal(t, "UTC", w.admin.ok("set_daily_cap", args{"maxTokens": 1}).Get("cap.timezone").Str)
}

func TestAnUnansweredQuestionTellsTheAgentToGoOn(t *testing.T) {
	w := newWorld(t)
	r := run{taskID: w.admin.ok("create_task", args{"botId": w.botAPI.ID, "title": "Audit", "instructions": "Count.", "unansweredSeconds": 60}).Get("id").Str}
	r.id = w.awaitDispatch(r)
	r = w.drive(r)
	for _, agent := range []*session{w.connect(r.secret), w.inside(r)} {
		waiting := agent.begin("ask_human", args{"question": "Deploy?", "actions": []string{"allow", "deny"}})
		w.awaitQuestion(r)
		w.Clock.Advance(time.Minute)
		result := waiting().Get("structuredContent")
		assert.Equal(t, "EXPIRED", result.Get("status").Str)
		assert.Contains(t, result.Get("declined").Str, "Go on without this")
		assert.Contains(t, result.Get("next").Str, "not approval")
		assert.False(t, result.Get("answer").Exists())
		assert.Contains(t, agent.ok("get_task", args{}).Get("questions.0.declined").Str, "Go on without this")
	}
}
