package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

const stepsInRun = 5

// measureRuns counts complete five-step runs per second, with the same concurrency on each side.
func measureRuns(ctx context.Context, l *lab) ([]row, error) {
	taken, err := alternate(ctx, l, "runs", 2, side{"Errand", errandRuns}, side{"Temporal", temporalRuns}, side{"DBOS", dbosRuns},
		side{"Writes alone", floorRuns})
	if err != nil {
		return nil, err
	}
	return []row{
		{"Runs of five steps", "a second", taken[0].median(), "Temporal", taken[1].median(), ratioAtLeast(2)},
		{"Runs of five steps", "a second", taken[0].median(), "DBOS", taken[2].median(), ratioAtLeast(0.5)},
		{"Those runs' writes alone, by a minimal program", "a second", taken[3].median(), "DBOS", taken[2].median(), goal{}},
	}, nil
}

// errandRuns makes eight requests for a run: create and start, claim, five reports, finish. All are one bot's, in one workspace.
func errandRuns(ctx context.Context, l *lab) (samples, error) {
	e, err := l.startErrand(ctx)
	if err != nil {
		return nil, err
	}
	defer e.close()
	b, err := e.createBot(ctx)
	if err != nil {
		return nil, err
	}
	parts := []part{{"server", treeCPU, e.pid()}, {"PostgreSQL", treeCPU, l.postgresPID}, {"Redis", treeCPU, e.redisPID}}
	rate, total, err := runLoops(ctx, l, "Errand", e.databaseURL, parts, func() error {
		if _, err := e.createTask(ctx, b, true); err != nil {
			return err
		}
		c, err := e.claim(ctx, b)
		for step := 0; step < stepsInRun && err == nil; step++ {
			err = e.report(ctx, c, step, "Read a file")
		}
		if err != nil {
			return err
		}
		return e.finish(ctx, c)
	})
	if err != nil {
		return nil, err
	}
	return samples{rate}, e.checkRuns(ctx, total)
}

var runsOp = prepare(`query($after: Cursor) { tasks(first: 200, after: $after) {
	nodes { id status executions(first: 2) { nodes { status steps { status } } } } pageInfo { hasNextPage endCursor } } }`, "after")

// checkRuns reads every task back, and fails unless there are as many as were run, each completed once with all its steps.
func (e *errand) checkRuns(ctx context.Context, want int) error {
	found := 0
	for after := []any{}; ; {
		data, err := e.call(ctx, e.admin, runsOp, after...)
		if err != nil {
			return err
		}
		for _, task := range data.Get("tasks.nodes").Array() {
			runs := task.Get("executions.nodes").Array()
			if task.Get("status").Str != "COMPLETED" || len(runs) != 1 || runs[0].Get("status").Str != "COMPLETED" ||
				len(runs[0].Get(`steps.#(status=="COMPLETED")#`).Array()) != stepsInRun {
				return fmt.Errorf("a run was not completed once with %d steps: %s", stepsInRun, task.Raw)
			}
			found++
		}
		if !data.Get("tasks.pageInfo.hasNextPage").Bool() {
			break
		}
		after = []any{data.Get("tasks.pageInfo.endCursor").Str}
	}
	if found != want {
		return fmt.Errorf("%d runs were made, and %d are stored", want, found)
	}
	return nil
}

// part is one of a system's processes, with a function that reads its CPU time.
type part struct {
	name string
	cpu  func(pid int) (time.Duration, error)
	pid  int
}

// runLoops returns the runs per second of a warmed-up system, and the total number of runs. It logs each part's CPU
// time per run. A side that uses PostgreSQL is analyzed after its warm-up, as autovacuum would within a minute.
func runLoops(ctx context.Context, l *lab, name, databaseURL string, parts []part, run func() error) (rate float64, total int, err error) {
	var done atomic.Int64
	loop := func(length time.Duration) error {
		end := time.Now().Add(length)
		return inParallel(ctx, l.loops, l.loops, func(int) error {
			for time.Now().Before(end) {
				if err := run(); err != nil {
					return err
				}
				done.Add(1)
			}
			return nil
		})
	}
	if err = loop(size(l, 2*time.Second, 100*time.Millisecond)); err == nil && databaseURL != "" {
		err = errors.Join(sql(ctx, databaseURL, "ANALYZE"), loop(size(l, time.Second, 0)))
	}
	if err != nil {
		return 0, 0, err
	}
	parts = append(parts, part{"this process", ownCPU, os.Getpid()})
	before := make([]time.Duration, len(parts))
	for i, p := range parts {
		if before[i], err = p.cpu(p.pid); err != nil {
			return 0, 0, err
		}
	}
	warmUps, began := done.Load(), time.Now()
	if err := loop(size(l, 3*time.Second, 300*time.Millisecond)); err != nil {
		return 0, 0, err
	}
	runs, took := float64(done.Load()-warmUps), time.Since(began)
	if runs == 0 {
		return 0, 0, errors.New("no run ended in time")
	}
	var costs []string
	for i, p := range parts {
		after, err := p.cpu(p.pid)
		if err != nil {
			return 0, 0, err
		}
		costs = append(costs, fmt.Sprintf("%s %.2f", p.name, milliseconds(after-before[i])/runs))
	}
	note("runs: %s, CPU milliseconds for one run: %s", name, strings.Join(costs, ", "))
	return runs / took.Seconds(), int(done.Load()), nil
}
