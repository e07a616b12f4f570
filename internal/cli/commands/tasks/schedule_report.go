package tasks

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/server/schedule"
)

// recentSkips is how many of a task's skipped runs are shown.
const recentSkips = 5

// skippedRun is an occurrence of a schedule that did not run. Scripts depend on its JSON.
type skippedRun struct {
	TaskID       string    `json:"taskId"`
	ScheduledFor time.Time `json:"scheduledFor"`
	Reason       string    `json:"reason"`
}

// printRuns lists a schedule's occurrences in the schedule's time zone.
func printRuns(p *term.Printer, slots []time.Time, timezone string) {
	zone, err := schedule.LoadZone("", timezone)
	if err != nil {
		zone = time.UTC // A newer server may know more zones.
	}
	var rows [][]string
	for _, slot := range slots {
		rows = append(rows, []string{"  " + slot.In(zone).Format("Mon _2 Jan 2006 15:04 MST"), term.RelativeDuration(time.Until(slot))})
	}
	p.Table(rows)
}

// nextRun says when a task's schedule next starts it, or why it does not.
func nextRun(task *client.Task, hint cmdutil.Hinter) string {
	switch {
	case task.Schedule == nil:
		return ""
	case !task.Schedule.Enabled:
		return "none, as the schedule is off. To turn it on: " + hint("schedule on")
	case task.NextRunAt == nil:
		return "none, as its time has passed"
	}
	return term.LocalTime(*task.NextRunAt)
}

// scheduleRows returns the label and value rows that describe a task's schedule.
func scheduleRows(task *client.Task, hint cmdutil.Hinter) [][]string {
	s := task.Schedule
	if s == nil {
		return nil
	}
	return [][]string{
		{"Schedule", s.Description},
		{"Policies", "--overlap " + cmdutil.EnumFlagValue(s.Overlap) + ", --missed " + cmdutil.EnumFlagValue(s.Missed)},
		{"Next run", nextRun(task, hint)},
	}
}

// queuedAndSkippedRows returns a label and value row for each occurrence that was due and has not run: queued or skipped.
func queuedAndSkippedRows(task *client.Task, skipped []skippedRun) (rows [][]string) {
	if task.QueuedRunAt != nil {
		rows = append(rows, []string{"Queued", "the slot of " + term.LocalTime(*task.QueuedRunAt) + ", which runs when the task is free"})
	}
	for _, skip := range skipped {
		rows = append(rows, []string{"Skipped", view.DescribeSkip(skip.ScheduledFor, skip.Reason)})
	}
	return rows
}

// skippedRuns returns the latest skipped runs by task id, newest first, for one task or with a nil taskID for all. The
// event log can only be read oldest first, so if it has limit or more of them, the latest are unknown and the result is
// nil.
func skippedRuns(ctx context.Context, api *client.Client, taskID *string, limit int) (map[string][]skippedRun, error) {
	all, err := client.Gather(limit, func(_ int, after *string) (page []skippedRun, _ client.Page, _ error) {
		reply, err := client.ListSkippedRuns(ctx, api, taskID, after)
		if err == nil {
			err = json.Unmarshal(reply.Events.Nodes, &page)
		}
		return page, reply.Events.PageInfo, err
	})
	if err != nil || len(all) >= limit {
		return nil, err
	}
	byTask := map[string][]skippedRun{}
	for _, skip := range slices.Backward(all) {
		if skip.Reason != "CONDITION" && len(byTask[skip.TaskID]) < recentSkips { // The task itself counts those of its condition.
			byTask[skip.TaskID] = append(byTask[skip.TaskID], skip)
		}
	}
	return byTask, nil
}
