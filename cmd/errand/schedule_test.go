//go:build linux || darwin

package main_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
)

func TestAScheduleIsEditedInPartsAndTurnedOnAndOff(t *testing.T) {
	u := newUser(t).with("TZ=Asia/Shanghai")
	u.up()
	u.ok("bot", "create", "absent")
	created := u.start("task", "create", "Triage", "--weekly", " Monday  9:00", "--missed", "skip", "--token-budget", "1.5m", "--max-attempts", "5").exits(0)
	id := created.await(taskID)
	assert.Equal(t, id+"\n", created.stdout.String())
	assert.Regexp(t, `(?s)zone Asia/Shanghai.*Every Monday at 09:00 \(Asia/Shanghai\).*(\n  Mon [^\n]* 09:00 CST [^\n]*){3}\n$`, created.stderr.String())

	task := decode[client.Task](u, "task", "edit", id, "--timezone", "europe/paris", "--overlap", "queue")
	assert.Equal(t, []any{client.TaskStatusUpcoming, "Every Monday at 09:00 (Europe/Paris)", client.OverlapPolicyQueue, client.MissedRunPolicySkip, new(int64(1_500_000)), 5},
		[]any{task.Status, task.Schedule.Description, task.Schedule.Overlap, task.Schedule.Missed, task.TokenBudget, task.MaxAttempts})

	assert.Contains(t, u.fails("task", "stop", id), "errand schedule off "+id)
	u.ok("task", "start", id)
	assert.Regexp(t, `stopped.\nIts schedule is on: .* Next run: .*CST \(in `, u.ok("task", "stop", id, "--keep-schedule"))
	u.ok("task", "restart", id)
	assert.Regexp(t, `stopped.\nIts schedule is off: .*errand schedule on `+id, u.ok("task", "stop", id))
	assert.Contains(t, u.ok("task", "edit", id, "--missed", "run-once"), "Its schedule is off")
	assert.Regexp(t, `Triage\n  Every Monday .* the schedule is off`, u.ok("task", "list", "--recurring"))
	assert.Contains(t, u.ok("schedule", "on", id), "Next run")

	task = decode[client.Task](u, "task", "edit", id, "--at", "2090-03-26 2:30", "--token-budget", "none")
	assert.Equal(t, "2090-03-26T01:00:00Z", task.NextRunAt.UTC().Format(time.RFC3339), "the clocks of Paris skip that time")
	assert.Equal(t, client.OverlapPolicyQueue, task.Schedule.Overlap)
	assert.Nil(t, task.TokenBudget)
	assert.Nil(t, decode[client.Task](u, "task", "edit", id, "--no-schedule").Schedule)

	runs := decode[struct{ Runs []time.Time }](u, "schedule", "preview", "--monthly", "last 6pm", "--timezone", "UTC", "--count", "2").Runs
	require.Len(t, runs, 2)
	assert.Equal(t, "1 00:00", runs[1].UTC().Add(6*time.Hour).Format("2 15:04"))
	for flag, value := range map[string]string{"--weekly": "mon 25:00", "--cron": "0 9", "--at": "2001-01-01 9:00", "--max-attempts": "0"} {
		assert.Regexp(t, `(?m)^errand: `+flag+`: `, u.start("task", "edit", id, flag, value).exits(2).stderr.String())
	}
}

func TestASlotThatComesDuringARunIsShownAsSkippedOrQueued(t *testing.T) {
	u := newUser(t)
	u.up()
	u.ok("bot", "create", "absent")
	queued, skipped := u.ok("task", "create", "Queued", "--start"), u.ok("task", "create", "Skipped", "--start")
	follow := u.start("task", "follow", skipped)
	follow.await("Skipped")
	// Only a time in the future is accepted, and on a busy machine the command may not finish before that time.
	for id, overlap := range map[string]string{queued: "queue", skipped: "skip"} {
		for lead := time.Second; ; lead *= 2 {
			edit := u.start("task", "edit", id, "--overlap", overlap, "--at", time.Now().Add(lead).Format(time.RFC3339Nano))
			if edit.await(`Changed|errand: .*`) == "Changed" {
				break
			}
			require.Contains(t, edit.stderr.String(), "has passed")
		}
	}
	follow.await(`· skipped the slot of .*: the task was still running`)
	agenttest.Eventually(t, "the queued slot", func() bool { return strings.Contains(u.ok("task", "list"), "\n  Queued the slot of") })
	assert.Regexp(t, `\n  Waiting for absent to claim it\n.*\n  Skipped the slot of .*still running\n`, u.ok("task", "list"))
	assert.Regexp(t, `Next run +none, as its time has passed\nSkipped +the slot of`, u.ok("task", "show", skipped))
}
