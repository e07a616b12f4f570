package main

import (
	"context"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
)

var oneTaskOp = prepare(`subscription($id: ID) { taskEvents(taskId: $id) { cursor task { title status } } }`, "id")

// measureFollowers times an event's way to its one subscriber, while the others each follow a different task.
func measureFollowers(ctx context.Context, l *lab) ([]row, error) {
	among := func(n int) side {
		return side{humanize.Comma(int64(n)), func(ctx context.Context, l *lab) (samples, error) { return l.followAmong(ctx, n) }}
	}
	many, few := among(crowdSize(l)), among(10)
	taken, err := alternate(ctx, l, "followers", 1, many, few)
	if err != nil {
		return nil, err
	}
	return []row{{"An event among " + many.name + " subscribers of different tasks", "ms", taken[0].median(), "among " + few.name, taken[1].median(), ratioAtMost(2)}}, nil
}

func (l *lab) followAmong(ctx context.Context, n int) (samples, error) {
	e, err := l.startErrand(ctx)
	if err != nil {
		return nil, err
	}
	subscriptions := make([]*subscription, n)
	defer (&crowd{subscriptions: subscriptions}).close()
	defer e.close() // first, as gather asks
	s, err := e.setStage(ctx, n)
	if err != nil {
		return nil, err
	}
	err = inParallel(ctx, n, 16, func(i int) (err error) {
		taskID := s.task
		if i > 0 {
			taskID = copyID(s.task, i) // A filter costs the same whether or not its task exists.
		}
		subscriptions[i], err = e.subscribe(ctx, s.watchers[i%len(s.watchers)], oneTaskOp, taskID)
		return err
	})
	if err != nil {
		return nil, err
	}
	heard, events := subscriptions[0].listen("taskEvents.task.title"), 0
	return oneByOne(ctx, size(l, 400, 10), func() (time.Duration, error) {
		events++
		title, sent := "Event "+strconv.Itoa(events), time.Now()
		if _, err := e.call(ctx, e.admin, renameOp, s.task, title); err != nil {
			return 0, err
		}
		return heard.expect(ctx, title, sent)
	})
}
