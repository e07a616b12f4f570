package main

import (
	"context"
	"time"
)

// measureDispatch times how soon a waiting worker is notified of new work, in a system that is otherwise idle.
func measureDispatch(ctx context.Context, l *lab) ([]row, error) {
	taken, err := alternate(ctx, l, "dispatch", 3, side{"Errand", errandDispatch}, side{"River", riverDispatch}, side{"Temporal", temporalDispatch})
	if err != nil {
		return nil, err
	}
	const name = "Start to a waiting bot"
	ahead := goal{"ratio < 1", func(r row) bool { return r.errand < r.theirs }}
	return append(latencyRows(name, taken[0], "River", taken[1], ratioAtMost(2.5)), latencyRows(name, taken[0], "Temporal", taken[2], ahead)...), nil
}

// dispatches is how many samples each side takes in one turn.
func dispatches(l *lab) int { return size(l, 250, 10) }

var (
	startOp      = prepare(`mutation($id: ID!) { startTask(id: $id) { task { id } } }`, "id")
	dispatchedOp = prepare(`subscription { events(filter: {types: ["ExecutionDispatched"]}) { ... on ExecutionDispatched { taskId executionId } } }`)
)

// measureDispatchFloor times the writes of a start and its dispatch alone.
func measureDispatchFloor(ctx context.Context, l *lab) ([]row, error) {
	taken, err := alternate(ctx, l, "floor", 1, side{"Writes alone", floorDispatch}, side{"River", riverDispatch})
	if err != nil {
		return nil, err
	}
	return latencyRows("That start's writes alone, by a minimal program", taken[0], "River", taken[1], goal{}), nil
}

func errandDispatch(ctx context.Context, l *lab) (samples, error) {
	e, err := l.startErrand(ctx)
	if err != nil {
		return nil, err
	}
	defer e.close()
	return e.dispatches(ctx, l)
}

func (e *errand) dispatches(ctx context.Context, l *lab) (samples, error) {
	take, err := e.dispatcher(ctx)
	if err != nil {
		return nil, err
	}
	return oneByOne(ctx, dispatches(l), take)
}

// dispatcher returns a function that times from sending startTask to the event on a bot's WebSocket. The bot then claims and finishes, untimed.
func (e *errand) dispatcher(ctx context.Context) (take func() (time.Duration, error), _ error) {
	b, err := e.createBot(ctx)
	if err != nil {
		return nil, err
	}
	s, err := e.subscribe(ctx, b.token, dispatchedOp)
	if err != nil {
		return nil, err
	}
	e.stops = append(e.stops, s.close)
	heard := s.listen("events.taskId")
	task, err := e.createTask(ctx, b, false)
	if err != nil {
		return nil, err
	}
	return func() (time.Duration, error) {
		sent := time.Now()
		if _, err := e.call(ctx, e.admin, startOp, task); err != nil {
			return 0, err
		}
		latency, err := heard.expect(ctx, task, sent)
		if err != nil {
			return 0, err
		}
		c, err := e.claim(ctx, b)
		if err == nil {
			err = e.finish(ctx, c)
		}
		if err == nil {
			task, err = e.createTask(ctx, b, false)
		}
		return latency, err
	}, nil
}
