package main

import (
	"context"
	"strconv"
	"time"
)

var stepsOp = prepare(`subscription { events(filter: {types: ["StepUpdated"]}) { ... on StepUpdated { executionId steps { orderIndex title status } } } }`)

// measureStep times from sending a step report until a subscriber receives it, alternating with a plain mutation's
// round trip.
func measureStep(ctx context.Context, l *lab) ([]row, error) {
	e, err := l.startErrand(ctx)
	if err != nil {
		return nil, err
	}
	defer e.close()
	b, err := e.createBot(ctx)
	if err != nil {
		return nil, err
	}
	other, err := e.createTask(ctx, b, false)
	if err != nil {
		return nil, err
	}
	s, err := e.subscribe(ctx, e.admin, stepsOp)
	if err != nil {
		return nil, err
	}
	defer s.close()
	heard := s.listen("events.steps.@reverse.0.title")

	var (
		c                 claim
		reported, renamed int
	)
	report := func() (_ time.Duration, err error) {
		index, title := reported%stepsInRun, "Step "+strconv.Itoa(reported)
		reported++
		if index == 0 {
			if c, err = e.nextRun(ctx, b, c); err != nil {
				return 0, err
			}
		}
		sent := time.Now()
		if err := e.report(ctx, c, index, title); err != nil {
			return 0, err
		}
		return heard.expect(ctx, title, sent)
	}
	rename := func() (time.Duration, error) {
		renamed++
		sent := time.Now()
		_, err := e.call(ctx, e.admin, renameOp, other, "Title "+strconv.Itoa(renamed))
		return time.Since(sent), err
	}
	turnOf := func(take func() (time.Duration, error)) func(context.Context, *lab) (samples, error) {
		return func(ctx context.Context, l *lab) (samples, error) { return oneByOne(ctx, size(l, 200, 10), take) }
	}
	taken, err := alternate(ctx, l, "step", 4, side{"report", turnOf(report)}, side{"updateTask", turnOf(rename)})
	if err != nil {
		return nil, err
	}
	return latencyRows("Step report to a subscriber", taken[0], "updateTask's round trip", taken[1], ratioAtMost(2)), nil
}

// nextRun finishes the previous run, if there was one, claims a new one, and waits for the system to become idle.
func (e *errand) nextRun(ctx context.Context, b bot, last claim) (claim, error) {
	if last.id != "" {
		if err := e.finish(ctx, last); err != nil {
			return claim{}, err
		}
	}
	if _, err := e.createTask(ctx, b, true); err != nil {
		return claim{}, err
	}
	c, err := e.claim(ctx, b)
	if err != nil {
		return claim{}, err
	}
	return c, pause(ctx, quietGap)
}
