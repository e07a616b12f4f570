package load

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/errand/errand/e2e/chaos/history"
)

// finishWithin bounds the end of a run, for work that goes round in circles and for an API that does not come back.
// A run that meets it cannot be judged.
const finishWithin = 15 * time.Minute

// Finish gives the work its time, reads the final state, lets the subscribers catch up, and completes the history.
// Call it once the faults have ended. What is stuck is no error here: it is for the checker to find.
func (l *Load) Finish(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, finishWithin)
	defer cancel()
	for _, id := range l.everyMinute {
		l.write(ctx, history.Write{Op: history.Unschedule, Key: id}, request{
			token: l.config.Token, variables: object{"id": id},
			query: `mutation ($id: ID!) { setScheduleEnabled(taskId: $id, enabled: false) { task { id } } }`,
		})
	}
	if l.awaitWork(ctx); ctx.Err() != nil {
		return fmt.Errorf("the work had not come to an end: %w", ctx.Err())
	}
	l.people.stop()
	l.agents.stop()

	final, err := l.readState(ctx)
	if err == nil {
		err = l.readLog(ctx, final)
	}
	if err != nil {
		return err
	}
	l.awaitSubscribers(ctx, final)
	l.Close()
	if err := l.readLog(ctx, final); err != nil {
		return err
	}
	l.recorder.With(func(h *history.History) { h.Final, err = *final, l.readLedger(h) })
	return err
}

func (l *Load) awaitWork(ctx context.Context) {
	told, allTold := context.WithCancel(ctx)
	defer allTold()
	go func() {
		l.people.all.Wait()
		allTold()
	}()
	l.whileMoving(ctx, func() (any, bool) {
		var data struct {
			EventCursor string
			TaskCounts  struct{ InProgress int }
		}
		ok := l.read(ctx, l.config.Token, `{ eventCursor taskCounts { inProgress } }`, nil, &data)
		// A task whose creation got no answer has nobody to wait for its one-off slot.
		var once struct{ TaskCounts struct{ Upcoming int } }
		ok = ok && l.read(ctx, l.config.Token, `{ taskCounts(filter: {scheduleType: ONCE}) { upcoming } }`, nil, &once)
		return data.EventCursor, ok && told.Err() != nil && data.TaskCounts.InProgress+once.TaskCounts.Upcoming == 0
	})
}

func (l *Load) awaitSubscribers(ctx context.Context, final *history.Final) {
	goals := map[*history.Subscriber]string{}
	l.recorder.With(func(h *history.History) {
		for _, s := range h.Subscribers {
			if due := s.Due(final); len(due) > 0 {
				goals[s] = due[len(due)-1].Cursor
			}
		}
	})
	l.whileMoving(ctx, func() (any, bool) {
		seen, done := 0, true
		l.recorder.With(func(*history.History) {
			for s, goal := range goals {
				seen += len(s.Events)
				done = done && slices.ContainsFunc(s.Events, func(e history.Event) bool { return e.Cursor >= goal })
			}
		})
		return seen, done
	})
}

// whileMoving looks until it is done, or its mark of progress has stayed the same for the load's patience.
func (l *Load) whileMoving(ctx context.Context, look func() (mark any, done bool)) {
	var last any
	for moved := time.Now(); time.Since(moved) < l.config.Patience; {
		mark, done := look()
		if mark != last {
			last, moved = mark, time.Now()
		}
		if done || !pause(ctx, 300*time.Millisecond) {
			return
		}
	}
}
