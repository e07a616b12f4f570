package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/testkit/apptest"
)

const (
	usage    = `mutation($id: ID!, $usage: UsageInput!) { reportUsage(executionId: $id, usage: $usage) { execution { id } } }`
	messages = `mutation($id: ID!, $messages: [BotMessageInput!]!) { reportMessages(executionId: $id, messages: $messages) { execution { id } } }`
)

func TestStepsAreUpsertedAndARepeatChangesNothing(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	report := func(list ...vars) { r.agent.Do(steps, vars{"id": r.execution, "steps": list}) }
	report(vars{"orderIndex": 1, "title": "Write"}, vars{"orderIndex": 0, "title": "Read", "status": "IN_PROGRESS"})
	planned := w.expect("StepUpdated")[0]

	w.Clock.Advance(7 * time.Second)
	progress := []vars{{"orderIndex": 0, "status": "COMPLETED", "tokenUsage": 30}, {"orderIndex": 2, "status": "IN_PROGRESS", "tokenUsage": 12, "duration": 3}}
	report(progress...)
	events := w.expect("StepUpdated", "TokenUsageUpdated")
	require.Equal(t, []string{"0", "2"}, texts(events[0].Get("steps.#.orderIndex")))
	require.Equal(t, planned.Get("steps.0.id").String(), events[0].Get("steps.0.id").String())
	require.Equal(t, []int64{42, 12}, []int64{events[1].Get("tokenUsage").Int(), events[1].Get("stepTokenUsage").Int()})

	w.Clock.Advance(time.Second)
	w.unchanged(func() {
		report(progress...)
		report(vars{"orderIndex": 0, "tokenUsage": 10}) // an older figure, arriving late
		report(vars{"orderIndex": 0, "title": " "})
	})
	require.JSONEq(t, `{"tokenUsage": 42, "currentStep": {"orderIndex": 2}, "steps": [
		{"title": "Read", "status": "COMPLETED", "duration": 7},
		{"title": "Write", "status": "PENDING", "duration": null},
		{"title": "Step 2", "status": "IN_PROGRESS", "duration": 3}
	]}`, w.execution(r, `tokenUsage currentStep { orderIndex } steps { title status duration }`).Raw)

	w.control("stop", r).OK()
	require.Equal(t, "FAILED", w.expect(append([]string{"StepUpdated"}, stopped...)...)[0].Get("steps.0.status").String())
	require.Equal(t, []string{"IN_PROGRESS", "PENDING"}, texts(w.admin.Do(`{ events(filter: {types: ["StepUpdated"]}, first: 1) {
		nodes { ... on StepUpdated { steps { status } } } } }`).Get("events.nodes.0.steps.#.status")), "an event keeps the steps as they were")
}

func TestAnExecutionHasAtMostAThousandSteps(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	all := make([]vars, 1000)
	for i := range all {
		all[i] = vars{"orderIndex": i}
	}
	r.agent.Do(steps, vars{"id": r.execution, "steps": all})
	w.expect("StepUpdated")
	w.unchanged(func() {
		r.agent.Try(steps, vars{"id": r.execution, "steps": []vars{{"orderIndex": 0, "title": "Lost"}, {"orderIndex": 1000}}}).Refused("LIMIT_EXCEEDED", "steps")
	})
}

func TestTheSameUsageTotalCountsOnce(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	r.agent.Do(steps, vars{"id": r.execution, "steps": []vars{{"orderIndex": 0, "tokenUsage": 9}}})
	w.expect("StepUpdated", "TokenUsageUpdated")
	total := vars{"inputTokens": 5_000_000_000, "outputTokens": 20, "cacheReadTokens": 7000, "cacheWriteTokens": 300, "costUsd": 0.25}
	codes, _ := race(72, func(int) *apptest.Reply { return r.agent.Try(usage, vars{"id": r.execution, "usage": total}) })
	require.Equal(t, map[string]int{"": 72}, codes)
	require.Equal(t, int64(5_000_000_320), w.expect("TokenUsageUpdated")[0].Get("tokenUsage").Int())

	w.unchanged(func() {
		r.agent.Do(usage, vars{"id": r.execution, "usage": vars{"outputTokens": 10, "costUsd": 0.1}}) // an older total, arriving late
		r.agent.Try(usage, vars{"id": r.execution, "usage": vars{"inputTokens": -1}}).Refused("INVALID_INPUT", "usage.inputTokens")
		r.agent.Try(usage, vars{"id": r.execution, "usage": vars{"costUsd": -1}}).Refused("INVALID_INPUT", "usage.costUsd")
	})
	want, _ := json.Marshal(total)
	const all = `usage { inputTokens outputTokens cacheReadTokens cacheWriteTokens costUsd }`
	got := w.execution(r, all+` session {`+all+`}`)
	require.JSONEq(t, string(want), got.Get("usage").Raw)
	require.JSONEq(t, string(want), got.Get("session.usage").Raw)
}

func TestTheUsageReportOutlivesDeletedTasks(t *testing.T) {
	w := newWorld(t)
	// 23:30 on the day before New York's clocks go back, and then 25 hours later, which is 23:30 on the next.
	eve := time.Date(2099, time.November, 1, 3, 30, 0, 0, time.UTC)
	w.Clock.Advance(eve.Sub(w.Clock.Now()))
	spend := func(title string, totals vars) *run {
		r := w.running(vars{"title": title})
		r.agent.Do(usage, vars{"id": r.execution, "usage": totals})
		w.expect("TokenUsageUpdated")
		w.complete(r)
		return r
	}
	deleted := spend("Deleted", vars{"inputTokens": 100, "costUsd": 0.1})
	w.Clock.Advance(25 * time.Hour)
	spend("Priced", vars{"inputTokens": 20, "costUsd": 0.2})
	spend("Unpriced", vars{"inputTokens": 3})
	bySteps := w.running(vars{"title": "Deleted"})
	bySteps.agent.Do(steps, vars{"id": bySteps.execution, "steps": []vars{{"orderIndex": 0, "tokenUsage": 500}}})
	w.expect("StepUpdated", "TokenUsageUpdated")
	w.complete(bySteps)
	for _, r := range []*run{deleted, bySteps} {
		w.admin.Do(`mutation($id: ID!) { deleteTask(id: $id) { id } }`, vars{"id": r.task})
		w.expect("SessionDeleted", "TaskDeleted")
	}

	report := func(group, zone string) *apptest.Reply {
		return w.admin.Try(`query($group: UsageGroup!, $zone: String!) {
			usage(from: "2099-10-01T00:00:00Z", to: "2099-12-01T00:00:00+01:00", groupBy: $group, timezone: $zone) {
				label executions unpricedExecutions tokenUsage usage { inputTokens costUsd } } }`, vars{"group": group, "zone": zone})
	}
	require.JSONEq(t, `[{"label": "bot", "executions": 4, "unpricedExecutions": 2, "tokenUsage": 623, "usage": {"inputTokens": 123, "costUsd": 0.3}}]`,
		report("BOT", "UTC").OK().Get("usage").Raw)
	require.Equal(t, []string{"Deleted", "Deleted", "Priced", "Unpriced"}, texts(report("TASK", "UTC").OK().Get("usage.#.label")))
	require.Equal(t, []string{"2099-11-01", "2099-11-02"}, texts(report("DAY", "UTC").OK().Get("usage.#.label")))
	require.Equal(t, []string{"2099-10-31", "2099-11-01"}, texts(report("DAY", "America/New_York").OK().Get("usage.#.label")))
	report("DAY", "Mars/Olympus").Refused("INVALID_INPUT", "timezone")
}

func TestAnAgentsTextNeverFailsItsRun(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	const given, kept = "a\x00b \\u0000 ?0 '", "a\uFFFDb \\u0000 ?0 '"
	data := vars{"nul": "\x00", "text": `\u0000`, "big": json.Number("12345678901234567890")}
	long := "x" + strings.Repeat("🙂", 300_000)

	r.agent.Do(steps, vars{"id": r.execution, "steps": []vars{{"orderIndex": 0, "title": given}, {"orderIndex": 1, "title": long}}})
	r.agent.Do(messages, vars{"id": r.execution, "messages": []vars{{"body": given, "data": data}, {"body": long, "kind": "LOG", "data": long}}})
	r.agent.Post("application/json", strings.NewReader(
		`{"query": "mutation { reportMessages(executionId: \"`+r.execution+"\\\", messages: {body: \\\"bad \xff byte\\\"}) { execution { id } } }\"}")).OK()
	w.expect("StepUpdated", "MessageAdded", "MessageAdded", "MessageAdded")
	w.ask(r, vars{"prompt": given, "details": data, "actions": []vars{{"label": given, "value": given}}})
	r.agent.Do(finish, vars{"input": vars{
		"executionId": r.execution, "outcome": "FAILED", "summary": given, "error": vars{"code": given, "message": given, "details": data},
	}})
	failed := w.expect("InterventionExpired", "ExecutionFinished:FAILED", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged:FAILED", "TaskFailed")[5]

	got := w.execution(r, `summary error { code message details } steps { title } messages { nodes { body data } }
		interventions { nodes { prompt details actions { label value } } }`)
	for _, path := range []string{
		"summary", "error.code", "error.message", "steps.0.title", "messages.nodes.0.body",
		"interventions.nodes.0.prompt", "interventions.nodes.0.actions.0.label", "interventions.nodes.0.actions.0.value",
	} {
		require.Equal(t, kept, got.Get(path).String(), path)
	}
	const wantData = `{"big":12345678901234567890,"nul":"\u0000","text":"\\u0000"}`
	for _, value := range []string{"error.details", "messages.nodes.0.data", "interventions.nodes.0.details"} {
		require.Equal(t, wantData, got.Get(value).Raw, value) //nolint:testifylint // JSONEq would round the number
	}
	require.JSONEq(t, wantData, failed.Get("error.details").Raw)
	require.Equal(t, "bad \uFFFD byte", got.Get("messages.nodes.2.body").String())
	for _, path := range []string{"steps.1.title", "messages.nodes.1.body", "messages.nodes.1.data"} {
		require.True(t, strings.HasSuffix(got.Get(path).String(), "🙂… [cut]"), path)
	}
	require.Equal(t, 500, utf8.RuneCountInString(got.Get("steps.1.title").String()))
	require.InDelta(t, 1<<20-2, len(got.Get("messages.nodes.1.body").String()), 2)
}

func TestTheChannelDropsRepeatsAndPagesBothWays(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	lines := make([]vars, 60)
	for i := range lines {
		lines[i] = vars{"body": fmt.Sprint(i), "kind": []string{"TEXT", "LOG"}[i%2], "idempotencyKey": fmt.Sprint(i)}
	}
	r.agent.Do(messages, vars{"id": r.execution, "messages": append(lines[:40:40], lines[0])})
	r.agent.Do(messages, vars{"id": r.execution, "messages": lines[30:]})
	w.expect(slices.Repeat([]string{"MessageAdded"}, 60)...)

	read := func(arguments string) gjson.Result {
		return w.execution(r, `messages`+arguments+` { totalCount nodes { body } pageInfo { startCursor endCursor hasPreviousPage hasNextPage } }`).Get("messages")
	}
	bodies := func(page gjson.Result) string { return strings.Join(texts(page.Get("nodes.#.body")), " ") }
	latest := read("")
	require.Regexp(t, `^10 11 .* 59$`, bodies(latest))
	require.True(t, latest.Get("pageInfo.hasPreviousPage").Bool())
	require.Equal(t, "7 8 9", bodies(read(`(last: 3, before: `+latest.Get("pageInfo.startCursor").Raw+`)`)))
	first := read(`(first: 2)`)
	require.Regexp(t, `^2 3 .* 51$`, bodies(read(`(after: `+first.Get("pageInfo.endCursor").Raw+`)`)))
	logs := read(`(last: 2, kinds: [LOG])`)
	require.Equal(t, "57 59", bodies(logs))
	require.Equal(t, int64(30), logs.Get("totalCount").Int())
	w.admin.Try(`query($id: ID!) { execution(id: $id) { messages(first: 1, last: 1) { totalCount } } }`, vars{"id": r.execution}).Refused("INVALID_INPUT", "last")
}

func TestAPersonsMessageIsSentOnceAndAcknowledgedOnce(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	input := vars{"executionId": r.execution, "body": "Use tabs.", "idempotencyKey": "k"}
	sent := w.admin.Do(say, vars{"input": input}).Get("sendMessage.message.id").String()
	w.expect("MessageAdded")
	w.admin.Try(say, vars{"input": vars{"executionId": r.execution, "body": " "}}).Refused("INVALID_INPUT", "body")

	r.agent.Do(messages, vars{"id": r.execution, "messages": slices.Repeat([]vars{{"body": "Chatter"}}, 60)})
	w.expect(slices.Repeat([]string{"MessageAdded"}, 60)...)
	undelivered := func() []string {
		return texts(w.execution(r, `messages(undelivered: true) { nodes { id } }`).Get("messages.nodes.#.id"))
	}
	require.Equal(t, []string{sent}, undelivered())

	acknowledged := r.agent.Do(acknowledge, vars{"id": sent})
	require.NotEmpty(t, acknowledged.Get("acknowledgeMessage.message.deliveredAt").String())
	require.Empty(t, undelivered())
	w.expect("SubtaskStarted")
	w.Clock.Advance(time.Minute)
	w.complete(r)
	require.Equal(t, acknowledged.Raw, r.agent.Do(acknowledge, vars{"id": sent}).Raw)
	require.Equal(t, sent, w.admin.Do(say, vars{"input": input}).Get("sendMessage.message.id").String())
}

func TestAFinishLandsOnceAndAFinishedExecutionNeverChanges(t *testing.T) {
	w := newWorld(t)
	r := w.running(vars{"maxAttempts": 1})
	result := vars{"executionId": r.execution, "outcome": "FAILED", "summary": "No luck", "error": vars{"message": "Boom", "retryable": true}}
	r.agent.Try(finish, vars{"input": with(result, vars{"outcome": "COMPLETED"})}).Refused("INVALID_INPUT", "error")
	codes, _ := race(5, func(int) *apptest.Reply { return r.agent.Try(finish, vars{"input": result}) })
	require.Equal(t, map[string]int{"": 5}, codes)
	failed := w.expect("ExecutionFinished:FAILED", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged:FAILED", "TaskFailed")[4]
	require.JSONEq(t, `{"code": "AGENT_ERROR", "message": "Boom", "retryable": true, "details": null}`, failed.Get("error").Raw)

	w.control("restart", r).OK()
	w.expect(startedOver...)
	w.unchanged(func() {
		r.agent.Do(finish, vars{"input": result})
		for _, late := range []*apptest.Reply{
			r.agent.Try(finish, vars{"input": vars{"executionId": r.execution, "outcome": "COMPLETED"}}),
			r.agent.Try(finish, vars{"input": with(result, vars{"summary": "Other words"})}),
			r.agent.Try(steps, vars{"id": r.execution, "steps": []vars{{"orderIndex": 0}}}),
			r.agent.Try(ask, vars{"input": vars{"executionId": r.execution, "prompt": "Still there?"}}),
			r.agent.Try(renew, vars{"id": r.execution}),
			w.bot.Try(usage, vars{"id": r.execution, "usage": vars{"inputTokens": 1}}),
			w.bot.Try(messages, vars{"id": r.execution, "messages": []vars{{"body": "Late"}}}),
		} {
			require.Contains(t, late.Refused("CONFLICT", ""), "FAILED")
		}
	})
}

func TestAStoppedRunStillShowsItsCostAndLastOutput(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	w.stop(r)
	r.agent.Do(usage, vars{"id": r.execution, "usage": vars{"outputTokens": 12}})
	r.agent.Do(messages, vars{"id": r.execution, "messages": []vars{{"body": "Terminated"}}})
	w.expect("TokenUsageUpdated", "MessageAdded")
	require.JSONEq(t, `{"status": "STOPPED", "tokenUsage": 12}`, w.execution(r, `status tokenUsage`).Raw)

	w.Clock.Advance(15 * time.Minute)
	r.agent.Try(usage, vars{"id": r.execution, "usage": vars{"outputTokens": 13}}).Refused("UNAUTHENTICATED", "")
}

func TestASecretCannotBeMadeFromAnother(t *testing.T) {
	w := newWorld(t)
	mine, other := w.running(), w.running()
	forged := strings.Replace(mine.agent.Token, strings.TrimPrefix(mine.execution, "execution_"), strings.TrimPrefix(other.execution, "execution_"), 1)
	require.NotEqual(t, mine.agent.Token, forged)
	w.As(forged).Try(`{ viewer { role } }`).Refused("UNAUTHENTICATED", "")
}

func TestAFinishThatRacesWithAStopEndsTheExecutionOnce(t *testing.T) {
	w := newWorld(t)
	for range 5 {
		r := w.running()
		codes, _ := race(2, func(i int) *apptest.Reply {
			if i == 0 {
				return w.control("stop", r)
			}
			return r.agent.Try(finish, vars{"input": vars{"executionId": r.execution, "outcome": "COMPLETED"}})
		})
		require.Equal(t, map[string]int{"": 1, "CONFLICT": 1}, codes)
		if w.task(r, `status`).Get("status").String() == "STOPPED" {
			w.expect(stopped...)
		} else {
			w.expect("ExecutionFinished:COMPLETED", "TaskStatusChanged:COMPLETED")
		}
	}
}

func TestReportsThatRaceWithAPauseAreAccepted(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	w.pause(r)
	r.agent.Do(steps, vars{"id": r.execution, "steps": []vars{{"orderIndex": 0, "status": "COMPLETED"}}})
	w.expect("StepUpdated")
	w.end(r, "COMPLETED", "SessionUpdated", "TaskStatusChanged:COMPLETED")
}

func TestABotThatCannotPauseSaysSoAndGoesOn(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	w.pause(r)
	const decline = `mutation($id: ID!) { declinePause(executionId: $id, reason: "the build cannot wait", idempotencyKey: "k") { execution { id } } }`
	r.agent.Do(decline, vars{"id": r.execution})
	w.expect("MessageAdded", "TaskStatusChanged:IN_PROGRESS")
	w.pause(r)
	w.unchanged(func() { r.agent.Do(decline, vars{"id": r.execution}) })
	require.Equal(t, "Cannot pause: the build cannot wait", w.execution(r, `messages { nodes { body } }`).Get("messages.nodes.0.body").String())
}
