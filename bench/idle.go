package main

import (
	"context"
	"path/filepath"
	"time"
)

// measureIdle measures "errand up" with default settings, which use its embedded PostgreSQL and Redis.
func measureIdle(ctx context.Context, l *lab) ([]row, error) {
	dataDir := filepath.Join(l.dir, newName())
	e, err := l.up(ctx, dataDir, nil)
	if err != nil {
		return nil, err
	}
	var starts samples
	for range size(l, 5, 1) {
		e.shutDown(ctx)
		began := time.Now()
		if e, err = l.up(ctx, dataDir, nil); err != nil {
			return nil, err
		}
		starts = append(starts, milliseconds(time.Since(began)))
	}
	defer e.shutDown(ctx)

	if err := pause(ctx, size(l, 2*time.Second, 0)); err != nil {
		return nil, err
	}
	before, err := treeCPU(e.pid())
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if err := pause(ctx, size(l, 10*time.Second, time.Second)); err != nil {
		return nil, err
	}
	after, err := treeCPU(e.pid())
	if err != nil {
		return nil, err
	}
	percent := 100 * (after - before).Seconds() / time.Since(began).Seconds()
	if _, err := e.createBot(ctx); err != nil { // it was idle, not dead
		return nil, err
	}
	return []row{
		{measure: "Idle `errand up`, with its PostgreSQL", unit: "% of a core", errand: percent, goal: atMost(1, "%")},
		{measure: "Warm start to ready, median", unit: "ms", errand: starts.median(), goal: atMost(1000, "ms")},
	}, nil
}
