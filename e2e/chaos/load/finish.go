package load

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/errand/errand/e2e/chaos/history"
)

// finishWithin is the time limit for finishing a run, in case work loops forever or the API does not come back. A run
// that reaches it cannot be checked.
const finishWithin = 15 * time.Minute

// Finish waits for the work to end, reads the final state, lets the subscribers catch up, and completes the history.
// Call it once the faults have ended. Stuck work is not an error here, because the checker reports it.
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
	l.pollWhileProgressing(ctx, func() (any, bool) {
		var data struct {
			EventCursor string
			TaskCounts  struct{ InProgress int }
		}
		ok := l.read(ctx, l.config.Token, `{ eventCursor taskCounts { inProgress } }`, nil, &data)
		// If a task's creation got no response, no story is waiting for its one-off schedule.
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
	l.pollWhileProgressing(ctx, func() (any, bool) {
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

// pollWhileProgressing polls until the work is done, or until its progress marker has not changed for
// Config.Patience.
func (l *Load) pollWhileProgressing(ctx context.Context, look func() (mark any, done bool)) {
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
