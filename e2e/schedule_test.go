package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

const (
	switchSchedule = `mutation($id: ID!, $on: Boolean!) { setScheduleEnabled(taskId: $id, enabled: $on) { task { nextRunAt } } }`
	stopKeeping    = `mutation($id: ID!) { stopTask(id: $id, keepSchedule: true) { task { id } } }`
)

// scheduled creates a task that runs every hour, unless the schedule says otherwise.
func (w *world) scheduled(schedule ...vars) *run {
	w.t.Helper()
	return w.upcoming(vars{"schedule": with(vars{"cron": "@hourly"}, schedule...)})
}

func (w *world) nextRun(r *run) time.Time {
	w.t.Helper()
	return w.task(r, `nextRunAt`).Get("nextRunAt").Time()
}

// reachSlot moves the clock to a task's next occurrence, and returns its time.
func (w *world) reachSlot(r *run) time.Time {
	w.t.Helper()
	slot := w.nextRun(r)
	w.Clock.Advance(slot.Sub(w.Clock.Now()))
	return slot
}

// current returns the run of a task's latest execution.
func (w *world) current(r *run) *run {
	w.t.Helper()
	return runOf(w.task(r, taskFields))
}

func (w *world) slotsRun(r *run) (slots []time.Time) {
	w.t.Helper()
	for _, slot := range w.task(r, `executions { nodes { scheduledFor } }`).Get("executions.nodes.#.scheduledFor").Array() {
		slots = append([]time.Time{slot.Time()}, slots...)
	}
	return slots
}

func TestEachSlotOpensANewSessionWhateverBecameOfTheLast(t *testing.T) {
	w := newWorld(t)
	r := w.scheduled(vars{"cron": nil, "frequency": "WEEKLY", "dayOfWeek": 7, "time": " 9:00 ", "timezone": "asia/shanghai"})
	require.JSONEq(t, `{"scheduleType": "RECURRING", "schedule": {"frequency": "WEEKLY", "dayOfWeek": 0, "time": "09:00", "timezone": "Asia/Shanghai",
		"cron": null, "overlap": "SKIP", "missed": "RUN_ONCE", "enabled": true, "description": "Every Sunday at 09:00 (Asia/Shanghai)"}}`,
		w.task(r, `scheduleType schedule { frequency dayOfWeek time timezone cron overlap missed enabled description }`).Raw)

	w.pass(w.nextRun(r).Sub(w.Clock.Now()) - time.Millisecond)
	slot := w.reachSlot(r)
	require.Equal(t, "Sunday 01:00", slot.Format("Monday 15:04"))
	require.Nil(t, w.expect(started...)[0].Get("actor").Value())
	first := w.claim(w.bot, w.current(r))
	w.end(first, "FAILED", "PretaskQueueChanged", "SessionUpdated", "TaskStatusChanged:FAILED", "TaskFailed")

	const counts = `{ taskCounts(filter: {scheduleType: RECURRING}) { inProgress upcoming finished } tasks(filter: {group: UPCOMING}) { totalCount } }`
	require.JSONEq(t, `{"taskCounts": {"inProgress": 0, "upcoming": 1, "finished": 1}, "tasks": {"totalCount": 1}}`, w.admin.Do(counts).Raw)
	w.reachSlot(r)
	w.expect(started...)
	require.JSONEq(t, `{"taskCounts": {"inProgress": 1, "upcoming": 0, "finished": 0}, "tasks": {"totalCount": 0}}`, w.admin.Do(counts).Raw)
	require.NotEqual(t, first.session, w.current(r).session)
	require.Equal(t, "SCHEDULE", w.execution(w.current(r), `trigger`).Get("trigger").String())
	require.Equal(t, []time.Time{slot, slot.AddDate(0, 0, 7)}, w.slotsRun(r))
}

func TestAOneOffRunsOnce(t *testing.T) {
	w := newWorld(t)
	once := vars{"cron": nil, "at": w.Clock.Now().Add(time.Minute)}
	r := w.scheduled(once)
	w.reachSlot(r)
	w.expect(started...)
	w.complete(w.claim(w.bot, w.current(r)))
	require.JSONEq(t, `{"scheduleType": "ONCE", "nextRunAt": null}`, w.task(r, `scheduleType nextRunAt`).Raw)

	w.unchanged(func() {
		w.admin.Do(updateTask, vars{"id": r.task, "input": vars{"schedule": once}}) // as a form sends it back
		w.admin.Try(createTask, vars{"input": vars{"botId": w.bot.ID, "title": "t", "schedule": once}}).Refused("INVALID_INPUT", "schedule.at")
	})
	w.admin.Do(switchSchedule, vars{"id": r.task, "on": false})
	w.expect("TaskUpdated")
	require.Contains(t, w.admin.Try(switchSchedule, vars{"id": r.task, "on": true}).Refused("CONFLICT", ""), "has passed")
}

func TestASlotThatFindsItsTaskRunningIsSkipped(t *testing.T) {
	w := newWorld(t)
	w.ignoresStalls = true
	r := w.scheduled()
	w.control("start", r).OK()
	w.expect(started...)
	slot := w.reachSlot(r)
	skipped := w.expect("RunSkipped")[0]
	require.Equal(t, []any{slot, "OVERLAP"}, []any{skipped.Get("scheduledFor").Time(), skipped.Get("reason").String()})
	require.Equal(t, slot.Add(time.Hour), w.nextRun(r))
}

func TestOneSlotWaitsBehindTheQueueOfTheRunBefore(t *testing.T) {
	w := newWorld(t)
	r := w.scheduled(vars{"overlap": "QUEUE"})
	w.reachSlot(r)
	w.expect(started...)
	first := w.claim(w.bot, w.current(r))
	w.queue(first, "Next")
	queued := w.reachSlot(r)
	w.expect("TaskUpdated")
	w.reachSlot(r)
	w.expect("RunSkipped")
	require.Equal(t, queued, w.task(r, `queuedRunAt`).Get("queuedRunAt").Time())

	w.end(first, "COMPLETED", nextPretaskStarted...)
	w.end(w.claim(w.bot, w.latest(first)), "COMPLETED", "PretaskCompleted", "PretaskQueueEmpty", "ExecutionCreated", "ExecutionDispatched")
	require.Equal(t, queued, w.execution(w.current(r), `scheduledFor`).Get("scheduledFor").Time())
	require.Nil(t, w.task(r, `queuedRunAt`).Get("queuedRunAt").Value())
}

func TestAPauseThatRacesAFinishPassesOnToTheSlotThatWaited(t *testing.T) {
	w := newWorld(t)
	r := w.running(vars{"schedule": vars{"cron": "@hourly", "overlap": "QUEUE"}})
	w.reachSlot(r)
	w.expect("TaskUpdated")
	w.pause(r)
	w.end(r, "COMPLETED", "SessionUpdated", "ExecutionCreated", "ExecutionDispatched")
	require.JSONEq(t, `{"status": "PAUSED", "trigger": "SCHEDULE"}`, w.execution(w.current(r), `status trigger`).Raw)
}

func TestAnOutageIsMadeUpForOnceOrNotAtAll(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		missed string
		late   time.Duration
		runs   bool
	}{{"RUN_ONCE", 59 * time.Minute, true}, {"SKIP", 5 * time.Minute, true}, {"SKIP", 5*time.Minute + time.Second, false}} {
		t.Run(fmt.Sprint(c.missed, " ", c.late), func(t *testing.T) {
			w := newWorld(t)
			r := w.scheduled(vars{"missed": c.missed})
			last := w.nextRun(r).Add(20 * 24 * time.Hour)
			w.Stop()
			w.Clock.Advance(last.Add(c.late).Sub(w.Clock.Now()))
			w.Resume()
			if c.missed == "SKIP" && c.runs {
				require.Equal(t, last.Add(-time.Hour), w.expect(append([]string{"RunSkipped"}, started...)...)[0].Get("scheduledFor").Time())
			} else if c.runs {
				w.expect(started...)
			}
			if c.runs {
				require.Equal(t, []time.Time{last}, w.slotsRun(r))
			} else {
				require.Equal(t, "MISSED", w.expect("RunSkipped")[0].Get("reason").String())
				require.Empty(t, w.slotsRun(r))
			}
			require.Equal(t, last.Add(time.Hour), w.nextRun(r))
		})
	}
}

func TestAStopTurnsAScheduleOffUnlessToldToKeepIt(t *testing.T) {
	w := newWorld(t)
	w.ignoresStalls = true
	r := w.scheduled(vars{"overlap": "QUEUE"})
	w.reachSlot(r)
	w.expect(started...)
	w.admin.Do(stopKeeping, vars{"id": r.task})
	w.expect(stopped...)
	w.reachSlot(r)
	w.expect(started...)
	w.reachSlot(r)
	w.expect("TaskUpdated")

	w.admin.Do(updateTask, vars{"id": r.task, "input": vars{"schedule": vars{"cron": "@hourly", "overlap": "QUEUE", "missed": "SKIP"}}})
	w.expect("TaskUpdated")
	w.control("stop", r).OK()
	require.Equal(t, "CANCELLED", w.expect(append([]string{"RunSkipped", "TaskUpdated"}, stopped...)...)[0].Get("reason").String())
	w.pass(3 * time.Hour)
	require.JSONEq(t, `{"schedule": {"enabled": false}, "nextRunAt": null, "queuedRunAt": null}`, w.task(r, `schedule { enabled } nextRunAt queuedRunAt`).Raw)

	w.control("restart", r).OK()
	w.expect(append([]string{"TaskUpdated"}, startedOver...)...)
	require.Equal(t, w.Clock.Now().Add(time.Hour).UTC(), w.nextRun(r))
}

func TestAServerWhoseClockLagsCannotBringASlotBack(t *testing.T) {
	w := newWorld(t)
	r := w.scheduled()
	behind := clockwork.NewFakeClockAt(w.Clock.Now())
	lagging := w.Another(func(s *apptest.Server) { s.Config.Clock = behind }).Admin
	slot := w.reachSlot(r)
	behind.Advance(slot.Sub(behind.Now()) - time.Second)
	w.Clock.Advance(10 * time.Second)
	w.expect(started...)

	for _, on := range []bool{false, true, true} {
		lagging.Do(switchSchedule, vars{"id": r.task, "on": on})
	}
	lagging.Do(updateTask, vars{"id": r.task, "input": vars{"schedule": vars{"cron": "0 * * * *", "overlap": "QUEUE"}}})
	w.expect("TaskUpdated", "TaskUpdated", "TaskUpdated")
	require.Equal(t, slot.Add(time.Hour), w.nextRun(r))
}

func TestAManualStartThatRacesASlotLeavesOneUnfinishedExecution(t *testing.T) {
	w := newWorld(t)
	for range 8 {
		r := w.scheduled(vars{"cron": "* * * * *"})
		w.reachSlot(r)
		if w.control("start", r).Code() == "CONFLICT" {
			w.expect(started...)
		} else {
			require.ElementsMatch(t, append([]string{"RunSkipped"}, started...), labels(w.take(4)))
		}
		require.Len(t, w.slotsRun(r), 1)
		w.control("stop", r).OK()
		w.expect(append([]string{"TaskUpdated"}, stopped...)...)
	}
}

func TestAScheduleOutlivesItsAuthorButNotItsBot(t *testing.T) {
	w := newWorld(t)
	author := w.admin.NewMember("author@example.com", "MEMBER")
	r := runOf(author.Do(createTask, vars{"input": vars{"botId": w.bot.ID, "title": "t", "schedule": vars{"cron": "@hourly"}}}).Get("createTask.task"))
	w.admin.Do(`mutation($id: ID!) { removeMember(id: $id) { id } }`, vars{"id": author.ID})
	w.reachSlot(r)
	w.expect(append([]string{"TaskCreated"}, started...)...)

	w.admin.Do(`mutation($id: ID!) { archiveBot(id: $id) { bot { id } } }`, vars{"id": w.bot.ID})
	w.expect(append([]string{"TaskUpdated"}, stopped...)...)
	require.Contains(t, w.admin.Try(switchSchedule, vars{"id": r.task, "on": true}).Refused("CONFLICT", ""), "archived")
}

func TestEditingAScheduleMovesItsNextRun(t *testing.T) {
	w := newWorld(t)
	r := w.upcoming()
	w.admin.Try(switchSchedule, vars{"id": r.task, "on": true}).Refused("CONFLICT", "")
	edit := func(schedule any) *apptest.Reply {
		return w.admin.Try(updateTask, vars{"id": r.task, "input": vars{"schedule": schedule}})
	}
	require.Contains(t, edit(vars{"cron": "@daily", "timezone": "Asia/Shangai"}).Refused("INVALID_INPUT", "schedule.timezone"), `"Asia/Shanghai"`)
	edit(vars{"cron": "0 0 30 2 *"}).Refused("INVALID_INPUT", "schedule.cron")

	edit(vars{"at": w.Clock.Now().Add(time.Minute)}).OK()
	edit(nil).OK()
	w.expect("TaskUpdated", "TaskUpdated")
	w.pass(time.Hour)
	edit(vars{"at": w.Clock.Now().Add(time.Hour)}).OK()
	edit(vars{"at": w.Clock.Now().Add(time.Minute)}).OK()
	w.Clock.Advance(time.Minute)
	w.expect(append([]string{"TaskUpdated", "TaskUpdated"}, started...)...)
}

func TestAPreviewShowsOneRunOnTheNightThatTheClocksGoBack(t *testing.T) {
	w := newWorld(t)
	require.Equal(t, []string{"2026-10-31T05:30:00Z", "2026-11-01T05:30:00Z", "2026-11-02T06:30:00Z"}, texts(w.admin.Do(
		`{ previewSchedule(schedule: {cron: "30 1 * * *", timezone: "America/New_York"}, from: "2026-10-31T00:00:00Z", count: 3) }`).Get("previewSchedule")))
	w.admin.Try(`{ previewSchedule(schedule: {cron: "@daily"}, count: 201) }`).Refused("INVALID_INPUT", "count")
}
