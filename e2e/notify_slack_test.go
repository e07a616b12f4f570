package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

// slackChannel is a Slack webhook with the default types. Its tests assert messages, and so pass over the events.
type slackChannel struct {
	*world
	hook *apptest.Receiver
	id   string
}

func newSlackChannel(t *testing.T, input ...vars) *slackChannel {
	t.Helper()
	c := &slackChannel{world: newWorld(t)}
	c.hook, c.id = c.webhook(with(vars{"format": "SLACK"}, input...))
	t.Cleanup(func() { c.take(0) })
	return c
}

// hears accepts the next message, which must have this headline, and returns its plain text.
func (c *slackChannel) hears(headline string) string {
	c.t.Helper()
	got := c.hook.Next(hookPath).Answer(http.StatusOK)
	require.Regexp(c.t, `^\*`+headline+`\* · <`+c.URL+`/[^|]+\|Open in Errand>$`, got.Get("text").String(), got.Body)
	require.NotContains(c.t, texts(got.Get("blocks.#.text.type"))[1:], "mrkdwn")
	return strings.Join(texts(got.Get("blocks.#.text.text"))[1:], "\n")
}

// hearsNoMore waits until the webhook is past every event of its types. A message for one would keep it from that.
func (c *slackChannel) hearsNoMore() {
	c.t.Helper()
	c.take(0)
	c.awaitRow(`SELECT FROM webhooks w WHERE NOT posting AND pending_digest IS NULL AND NOT EXISTS (
		SELECT FROM events WHERE type = ANY (w.types) AND lpad(to_hex(seq), 16, '0') > left(w.cursor, 16))`, nil)
}

func (c *slackChannel) awaitEvents(eventType string, n int) {
	c.t.Helper()
	c.awaitRow(`SELECT WHERE (SELECT count(*) FROM events WHERE type = $1) = $2`, []any{eventType, n})
}

func (c *slackChannel) start(input ...vars) *run {
	c.t.Helper()
	return runOf(c.admin.Do(createTask, vars{"input": with(vars{"botId": c.bot.ID, "title": "A task", "start": true}, input...)}).Get("createTask.task"))
}

// work claims a task's latest execution, and returns it with its check key.
func (c *slackChannel) work(task *run, input ...vars) (r *run, key any) {
	c.t.Helper()
	r = c.current(task)
	c.awaitRow(`SELECT FROM executions WHERE id = $1 AND dispatched_at IS NOT NULL`, []any{r.execution})
	claimed := c.bot.Do(`mutation($input: ClaimExecutionInput!) { claimExecution(input: $input) { secret checkKey } }`,
		vars{"input": with(vars{"executionId": r.execution}, input...)}).Get("claimExecution")
	r.agent = c.bot.As(claimed.Get("secret").String())
	return r, claimed.Get("checkKey").Value()
}

// finishChecked completes an execution whose one check has this status.
func (c *slackChannel) finishChecked(r *run, key any, status string) {
	c.t.Helper()
	r.agent.Do(`mutation($input: ReportChecksInput!) { reportChecks(input: $input) { __typename } }`,
		vars{"input": vars{"executionId": r.execution, "key": key, "checks": []vars{{"name": "<!channel>", "status": status, "output": "want 12"}}}})
	c.finishAs(r, "COMPLETED")
}

func (c *slackChannel) workChecked(task *run, status string) {
	c.t.Helper()
	r, key := c.work(task)
	c.finishChecked(r, key, status)
}

func (c *slackChannel) finishAs(r *run, outcome string) {
	c.t.Helper()
	r.agent.Do(finish, vars{"input": vars{"executionId": r.execution, "outcome": outcome}})
}

func (c *slackChannel) useTokens(r *run, tokens int) {
	c.t.Helper()
	r.agent.Do(`mutation($id: ID!, $n: Long!) { reportUsage(executionId: $id, usage: {inputTokens: $n}) { __typename } }`, vars{"id": r.execution, "n": tokens})
}

func TestSlackHearsOfChecksOnlyWhenTheFixesAreUsedUp(t *testing.T) {
	c := newSlackChannel(t)
	fixed := c.start()
	c.workChecked(fixed, "FAILED")
	c.workChecked(fixed, "PASSED")
	broken := c.start(vars{"instructions": "Count.", "initialPretasks": []string{"Sort.", "Sweep."}})
	for range 3 {
		c.workChecked(broken, "FAILED")
	}
	require.Equal(t, "A task\nthe check \"&lt;!channel&gt;\" failed\nThe queue waits for a person, with 2 more prompts.", c.hears("A prompt's checks still fail"))
	c.awaitEvents("QueueHeld", 1)

	c.workChecked(c.start(), "ERROR")
	c.hears("A prompt's checks could not run")
	c.hearsNoMore()
}

func TestSlackHearsOnceOfAnUndonePrompt(t *testing.T) {
	c := newSlackChannel(t)
	onRunner := vars{"runnerId": c.runner("laptop", "shop")}
	task := c.start(vars{"fixAttempts": 0, "onCheckFailure": "UNDO"})
	r, key := c.work(task, onRunner)
	c.tryCheckpoint(r, nil, adding("a.txt", "one"), "SUBTASK", "SESSION").OK()
	c.finishChecked(r, key, "FAILED")
	c.hears("A prompt's checks kept failing, so it is being undone")
	undo, _ := c.work(task, onRunner)
	c.finishAs(undo, "COMPLETED")
	c.awaitEvents("TaskFailed", 1)
	c.hearsNoMore()
}

func TestSixtyTasksBehindAnAbsentRunnerAreOneMessage(t *testing.T) {
	c := newSlackChannel(t)
	c.runner("laptop", "shop")
	var tasks []*run
	for range 60 {
		tasks = append(tasks, c.start())
	}
	c.awaitEvents("ExecutionDispatched", 60)
	c.Clock.Advance(5 * time.Minute)
	require.Contains(t, c.hears("Work is waiting, and its runner is away"), "Start the runner")
	c.awaitEvents("ExecutionStalled", 60)
	c.hearsNoMore()

	// The runner comes back, does the work and leaves again, which is a new cause.
	for _, task := range tasks {
		r, _ := c.work(task, vars{"runnerId": c.runner("laptop", "shop")})
		c.finishAs(r, "COMPLETED")
	}
	c.start()
	c.start()
	c.awaitEvents("ExecutionDispatched", 62)
	c.Clock.Advance(5 * time.Minute)
	c.hears("Work is waiting, and its runner is away")
	c.awaitEvents("ExecutionStalled", 62)
	c.hearsNoMore()
}

func TestWorkThatOneDailyCapHaltsOrHoldsBackIsOneMessage(t *testing.T) {
	c := newSlackChannel(t)
	setCap := func(tokens int) {
		c.admin.Do(`mutation($n: Long) { setDailyCap(input: {maxTokens: $n}) { __typename } }`, vars{"n": tokens})
	}
	setCap(100)
	first, _ := c.work(c.start())
	second, _ := c.work(c.start())
	c.useTokens(first, 100)
	c.useTokens(second, 1)
	for range 58 {
		c.start()
	}
	require.Contains(t, c.hears("A daily cap has been reached"), "its daily cap is 100")
	c.awaitEvents("InterventionRequested", 2)
	c.awaitEvents("ExecutionStalled", 58)
	c.hearsNoMore()

	setCap(200)
	c.awaitEvents("InterventionExpired", 2)
	c.useTokens(first, 300)
	require.Contains(t, c.hears("A daily cap has been reached"), "its daily cap is 200")
	c.hearsNoMore()
}

func TestSlackHearsOfASilenceAHeldQueueAndAQuota(t *testing.T) {
	c := newSlackChannel(t)
	r, _ := c.work(c.start(vars{"instructions": "Count.", "initialPretasks": []string{"Sort."}, "tokenBudget": 10}))
	r.agent.Do(`mutation($id: ID!) { reportStall(input: {executionId: $id, kind: SILENCE, description: "<@here> is quiet."}) { __typename } }`, vars{"id": r.execution})
	require.Equal(t, "A task\n&lt;@here&gt; is quiet.", c.hears("An agent has been silent for a long time"))
	c.useTokens(r, 11)
	c.hears("An agent is waiting for an answer")
	c.finishAs(r, "COMPLETED")
	require.Contains(t, c.hears("A queue is held, because its session is past its budget"), "1 more prompt.")

	r, _ = c.work(c.start())
	r.agent.Do(finish, failing(r.execution, vars{"code": "RATE_LIMITED", "retryAt": c.Clock.Now().Add(time.Hour)}))
	require.Contains(t, c.hears("A bot's quota has run out"), c.Clock.Now().Add(time.Hour).UTC().Format("15:04 UTC"))
	c.hearsNoMore()
}

func TestSlackHearsOnceOfTheRunsThatALongOneDisplacesAndNotOfACancelledOne(t *testing.T) {
	c := newSlackChannel(t)
	task := c.scheduled(vars{"overlap": "QUEUE"})
	c.reachSlot(task)
	c.awaitEvents("ExecutionCreated", 1)
	c.work(task)
	c.reachSlot(task)
	c.awaitEvents("TaskUpdated", 1) // this one is queued
	for skipped := 1; skipped <= 3; skipped++ {
		c.reachSlot(task)
		if c.awaitEvents("RunSkipped", skipped); skipped == 1 {
			require.Contains(t, c.hears("A scheduled run was skipped"), "still going")
		}
		c.hearsNoMore() // A post that is under way when the clock jumps would be repeated.
	}

	c.sql(func(ctx context.Context, conn *pgx.Conn) { // or the cancelled run would be left out as a repeat
		_, err := conn.Exec(ctx, `UPDATE webhooks SET announced = NULL`)
		require.NoError(t, err)
	})
	c.admin.Do(`mutation($id: ID!) { updateTask(id: $id, input: {schedule: null}) { __typename } }`, vars{"id": task.task})
	c.awaitEvents("RunSkipped", 4)
	c.hearsNoMore()
}

func TestTheUpgradeGivesSlackTheNewDefaultTypesAndNoOldEvents(t *testing.T) {
	c := newSlackChannel(t)
	defaults := c.settled().Get("types").Raw
	c.admin.Do(updateWebhook, vars{"id": c.id, "input": vars{"types": []string{"InterventionRequested", "TaskFailed"}}})
	task := c.scheduled()
	c.reachSlot(task)
	c.awaitEvents("ExecutionCreated", 1)
	r, _ := c.work(task)
	c.reachSlot(task)
	c.awaitEvents("RunSkipped", 1)
	c.finishAs(r, "FAILED")
	c.hook.Next(hookPath).Answer(http.StatusBadGateway)
	c.settled()
	c.webhook(vars{"types": []string{"InterventionRequested", "TaskFailed"}})
	c.webhook(vars{"format": "SLACK", "types": []string{"TaskFailed"}})

	migration, err := os.ReadFile("../migrations/0015_notices_and_digests.sql")
	require.NoError(t, err)
	c.sql(func(ctx context.Context, conn *pgx.Conn) {
		_, err := conn.Exec(ctx, `ALTER TABLE webhooks DROP announced, DROP digest, DROP digest_due_at, DROP digest_since, DROP pending_digest;`+string(migration))
		require.NoError(t, err)
	})
	require.JSONEq(t, `[`+defaults+`, ["InterventionRequested", "TaskFailed"], ["TaskFailed"]]`, c.admin.Do(`{ webhooks { types } }`).Get("webhooks.#.types").Raw)
	c.backOff("webhooks")
	c.hears("A task has failed")
}

// reachDigest moves the clock to the only webhook's next digest, once that is still to come.
func (w *world) reachDigest() (due time.Time) {
	w.t.Helper()
	w.awaitRow(`SELECT digest_due_at FROM webhooks WHERE digest_due_at > $1 AND NOT posting`, []any{w.Clock.Now()}, &due)
	w.Clock.Advance(due.Sub(w.Clock.Now()))
	return due
}

func TestADigestIsWrittenOnceAndRetriedUnderOneID(t *testing.T) {
	c := newSlackChannel(t, vars{"format": "STANDARD", "types": []string{"TaskDeleted"}, "digest": vars{"time": "7:30 am", "timezone": "asia/tokyo"}})
	c.Another(func(s *apptest.Server) { s.Config.PublicURL = c.URL })
	c.workChecked(c.start(vars{"title": "Audit", "instructions": "Count.", "fixAttempts": 0}), "FAILED")
	due := c.reachDigest()
	require.Equal(t, "22:30", due.UTC().Format("15:04"))
	first := c.hook.Next(hookPath)
	first.Drop()
	require.JSONEq(t, `["DailyDigest", "CHECKS_FAILED", "Audit", 1, "Count.", "CHECKS_FAILED", "want 12"]`, first.Get("[type,data.report.attention.0.kind,"+
		"data.report.attention.0.title,data.report.totals.failed,data.report.prompts.0.start,data.report.prompts.0.result,data.report.prompts.0.checks.0.output]").Raw)
	require.Contains(t, first.Get("data.url").String(), c.URL+"/report?since=")

	// Neither later work, a repeat of its job, nor saving the same time again changes it or doubles it.
	c.settled()
	c.workChecked(c.start(vars{"instructions": "Sort."}), "PASSED")
	c.sql(func(ctx context.Context, conn *pgx.Conn) {
		_, err := conn.Exec(ctx, `UPDATE jobs SET due_at = $1, hand_over_at = $1 WHERE kind = 'digest'`, due)
		require.NoError(t, err)
	})
	c.awaitRow(`SELECT FROM jobs WHERE kind = 'digest' AND due_at > $1`, []any{due})
	c.admin.Do(updateWebhook, vars{"id": c.id, "input": vars{"digest": vars{"time": "07:30", "timezone": "Asia/Tokyo"}}})
	again := c.hook.Next(hookPath).Answer(http.StatusOK)
	require.Equal(t, first.Body, again.Body)
	require.Equal(t, first.Header.Get("Webhook-Id"), again.Header.Get("Webhook-Id"))
	c.hearsNoMore()

	// After three days without a worker, one digest covers them all.
	c.Clock.Advance(3 * 24 * time.Hour)
	next := c.hook.Next(hookPath).Answer(http.StatusOK)
	require.NotEqual(t, first.Header.Get("Webhook-Id"), next.Header.Get("Webhook-Id"))
	require.Equal(t, first.Get("timestamp").String(), next.Get("data.report.since").String())
	require.JSONEq(t, `["Sort."]`, next.Get("data.report.prompts.#.start").Raw)
	c.hearsNoMore()
}

func TestADigestThatSlackMayHaveShownIsNotSentAgainAndTheNextCoversItsDay(t *testing.T) {
	c := newSlackChannel(t, vars{"types": []string{"TaskDeleted"}, "digest": vars{"time": "7:30"}})
	c.workChecked(c.start(vars{"instructions": "Sort."}), "PASSED")
	c.reachDigest()
	c.hook.Next(hookPath).Drop()
	c.awaitRow(`SELECT FROM webhooks WHERE last_missed LIKE 'a digest got no answer%'`, nil)
	c.hearsNoMore()
	c.reachDigest()
	require.Contains(t, c.hook.Next(hookPath).Answer(http.StatusOK).Body, "1 prompt: 1 passed")
}

func TestADigestIsKeptByOtherEditsAndTurnedOffByNull(t *testing.T) {
	c := newSlackChannel(t, vars{"digest": vars{"time": "7:30"}})
	edit := func(input vars) *apptest.Reply {
		return c.admin.Try(`mutation($id: ID!, $input: UpdateWebhookInput!) { done: updateWebhook(id: $id, input: $input) { webhook { digest { time timezone } } } }`,
			vars{"id": c.id, "input": input})
	}
	edit(vars{"digest": vars{"time": "7"}}).Refused("INVALID_INPUT", "digest.time")
	edit(vars{"digest": vars{"time": " "}}).Refused("INVALID_INPUT", "digest.time")
	edit(vars{"digest": vars{"time": "7:30", "timezone": "Mars/Base"}}).Refused("INVALID_INPUT", "digest.timezone")
	require.JSONEq(t, `{"time": "07:30", "timezone": "UTC"}`, edit(vars{"format": "SLACK"}).OK().Get("done.webhook.digest").Raw)
	c.reachDigest()
	require.Equal(t, "No prompts ran.", c.hears("Daily report: nothing needs you"))
	c.hearsNoMore()
	require.Nil(t, edit(vars{"digest": nil}).OK().Get("done.webhook.digest").Value())
	c.awaitRow(`SELECT WHERE NOT EXISTS (SELECT FROM jobs WHERE kind = 'digest')`, nil)
}

func TestADigestOfSixtyTasksFitsSlackWithWhatNeedsAPersonFirst(t *testing.T) {
	c := newSlackChannel(t, vars{"types": []string{"TaskDeleted"}, "digest": vars{"time": "7:30"}})
	for i := range 60 {
		status := map[bool]string{true: "FAILED", false: "PASSED"}[i >= 58]
		c.workChecked(c.start(vars{"title": fmt.Sprintf("%d <!here>", i), "instructions": strings.Repeat("&", 500), "fixAttempts": 0}), status)
	}
	c.reachDigest()
	got := c.hook.Next(hookPath).Answer(http.StatusOK)
	require.Regexp(t, `^\*Daily report: 2 things need you\* · <`+c.URL+`/report\?since=`, got.Get("text").String())
	require.Equal(t, []string{"mrkdwn", "plain_text", "plain_text", "plain_text", "plain_text"}, texts(got.Get("blocks.#.text.type")))
	blocks := texts(got.Get("blocks.#.text.text"))
	require.Contains(t, blocks[1], `• 59 &lt;!here&gt;: the check "&lt;!channel&gt;" failed`)
	require.Equal(t, "60 prompts: 58 passed, 2 failed. No cost was reported.", blocks[2])
	require.Regexp(t, `^✗ Checks failed · 58 .*\n✗ Checks failed · 59 .*\n✓ Passed · 0 `, blocks[3])
	listed := strings.Count(blocks[3]+blocks[4], " · ")
	require.Contains(t, blocks[4], fmt.Sprintf("… and %d more in the report", 60-listed))
	for _, block := range blocks {
		require.LessOrEqual(t, len(block), 3000)
	}
	c.hearsNoMore()
}
