package main

import (
	"context"
	"time"

	"github.com/dustin/go-humanize"
)

var (
	createDependentOp = prepare(`mutation($bot: ID!, $after: ID!) {
		createTask(input: {botId: $bot, title: "Go on", start: true, after: [$after]}) { task { id } } }`, "bot", "after")
	cursorOp     = prepare(`{ eventCursor }`)
	eventTypesOp = prepare(`query($after: Cursor) {
		events(after: $after, first: 200) { nodes { __typename } pageInfo { endCursor } } }`, "after")
)

// measureRelease times the dispatch of all the tasks that wait for one, from its end.
func measureRelease(ctx context.Context, l *lab) ([]row, error) {
	many, few := size(l, 1000, 20), size(l, 100, 2)
	releasing := func(dependents int) side {
		return side{humanize.Comma(int64(dependents)), func(ctx context.Context, l *lab) (samples, error) { return l.release(ctx, dependents) }}
	}
	taken, err := alternate(ctx, l, "release", 3, releasing(many), releasing(few))
	if err != nil {
		return nil, err
	}
	return []row{{
		measure: "Releasing " + humanize.Comma(int64(many)) + " dependents", unit: "ms", errand: taken[0].median(),
		peer: humanize.Comma(int64(few)) + " dependents", theirs: taken[1].median(), goal: ratioAtMost(12),
	}}, nil
}

func (l *lab) release(ctx context.Context, dependents int) (samples, error) {
	e, err := l.startErrand(ctx)
	if err != nil {
		return nil, err
	}
	defer e.close()
	first, err := e.startAwaitedTask(ctx, dependents)
	if err != nil {
		return nil, err
	}
	data, err := e.call(ctx, e.admin, cursorOp)
	if err != nil {
		return nil, err
	}
	cursor, began := data.Get("eventCursor").Str, time.Now()
	for err = e.finish(ctx, first); err == nil; err = pause(ctx, 10*time.Millisecond) {
		if data, err = e.call(ctx, e.admin, eventTypesOp, cursor); err != nil {
			break
		}
		cursor = data.Get("events.pageInfo.endCursor").Str
		if dependents -= len(data.Get(`events.nodes.#(__typename=="ExecutionDispatched")#`).Array()); dependents <= 0 {
			return samples{milliseconds(time.Since(began))}, nil
		}
	}
	return nil, err
}

// startAwaitedTask claims a task, and returns once some others wait for it.
func (e *errand) startAwaitedTask(ctx context.Context, dependents int) (claim, error) {
	b, err := e.createBot(ctx)
	if err != nil {
		return claim{}, err
	}
	taskID, err := e.createTask(ctx, b, true)
	if err != nil {
		return claim{}, err
	}
	err = inParallel(ctx, dependents, 4, func(int) error {
		_, err := e.call(ctx, e.admin, createDependentOp, b.id, taskID)
		return err
	})
	if err == nil {
		err = pause(ctx, 2*time.Second) // for the jobs that their creation set
	}
	if err != nil {
		return claim{}, err
	}
	return e.claim(ctx, b)
}
