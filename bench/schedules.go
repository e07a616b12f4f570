package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

var scheduleOp = prepare(`mutation($bot: ID!, $at: DateTime!) {
	createTask(input: {botId: $bot, title: "Nightly", instructions: "Count the words.", schedule: {at: $at}}) { task { id } } }`, "bot", "at")

// measureSchedules times manual starts in one workspace, from the moment at which another's schedules all fall due until they have all been dispatched.
func measureSchedules(ctx context.Context, l *lab) ([]row, error) {
	schedules := size(l, 10_000, 500)
	e, err := l.startErrand(ctx)
	if err != nil {
		return nil, err
	}
	defer e.close()
	take, err := e.dispatcher(ctx)
	if err != nil {
		return nil, err
	}
	due, err := l.scheduleInAnotherWorkspace(ctx, e, schedules)
	if err != nil {
		return nil, err
	}
	quiet, err := oneByOne(ctx, 2*dispatches(l), take)
	if err == nil && time.Now().After(due) {
		err = errors.New("the schedules fell due too early; run this on a quiet machine")
	}
	if err = errors.Join(err, pause(ctx, time.Until(due))); err != nil {
		return nil, err
	}
	var busy samples
	for dispatched := 0; dispatched != schedules; {
		for next := time.Now().Add(time.Second); time.Now().Before(next) && err == nil; {
			var latency time.Duration
			if latency, err = take(); err == nil {
				busy, err = append(busy, milliseconds(latency)), pause(ctx, quietGap)
			}
		}
		if err == nil {
			err = sql(ctx, e.databaseURL, "SELECT count(*) FROM executions WHERE scheduled_for IS NOT NULL AND dispatched_at IS NOT NULL", &dispatched)
		}
		if err != nil || dispatched > schedules {
			return nil, errors.Join(err, fmt.Errorf("%d schedules had %d runs", schedules, dispatched))
		}
	}
	note("schedules: all were dispatched in %.0f s, beside %d manual starts", time.Since(due).Seconds(), len(busy))
	name := "A manual start while " + humanize.Comma(int64(schedules)) + " schedules of another workspace fall due"
	return latencyRows(name, busy, "with none due", quiet, ratioAtMost(5)), nil
}

// scheduleInAnotherWorkspace returns the time for which it has scheduled n tasks. That leaves room for creating them, and for timing starts before it.
func (l *lab) scheduleInAnotherWorkspace(ctx context.Context, e *errand, n int) (due time.Time, err error) {
	other := &errand{api: e.api}
	if other.admin, err = l.createWorkspace(ctx, e.databaseURL); err != nil {
		return due, err
	}
	b, err := other.createBot(ctx)
	if err != nil {
		return due, err
	}
	create := func(n int, at time.Time) error {
		return inParallel(ctx, n, 8, func(int) error {
			_, err := other.call(ctx, other.admin, scheduleOp, b.id, at.Format(time.RFC3339))
			return err
		})
	}
	const part = 10
	began := time.Now()
	if err := create(n/part, began.AddDate(1, 0, 0)); err != nil {
		return due, err
	}
	due = time.Now().Add(time.Since(began)*part*5/4 + size(l, 15*time.Second, 3*time.Second)).Truncate(time.Second)
	if err := create(n, due); err != nil {
		return due, err
	}
	return due, sql(ctx, e.databaseURL, "ANALYZE") // as autovacuum would have by the time that schedules are due
}
