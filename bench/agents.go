package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"
)

// heldLatency is the p99 of all requests under which a number of agents counts as held.
const heldLatency = 100 * time.Millisecond

// roundGrowth is how many times more agents a round has than the one before.
const roundGrowth = 1.15

// measureAgents finds how many working agents a server holds, beside the first release. Each has a runner and a bot of its own.
func measureAgents(ctx context.Context, l *lab) ([]row, error) {
	source, err := l.firstReleaseSource(ctx)
	if err != nil {
		return nil, err
	}
	first := *l
	if first.binary, err = l.build(ctx, source); err != nil {
		return nil, err
	}
	theirs, err := first.holdAgents(ctx, firstProtocol, size(l, 500, 5))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", firstRelease, err)
	}
	ours, err := l.holdAgents(ctx, currentProtocol, 3*theirs.agents)
	if err != nil {
		return nil, err
	}
	rows := []row{{"Agents held at once", "", float64(ours.agents), firstRelease, float64(theirs.agents), ratioAtLeast(4)}}
	for i, p := range ours.parts {
		rows = append(rows, row{measure: "CPU for 1,000 of those agents, in " + p.name, unit: "% of a core", errand: 100 * 1000 * ours.cores[i] / float64(ours.agents)})
	}
	return rows, nil
}

// holding is a number of agents that were held, and the cores that each part used for them.
type holding struct {
	agents int
	parts  []part
	cores  []float64
}

// holdAgents adds agents in each round, and returns the last round before one that is not held.
func (l *lab) holdAgents(ctx context.Context, p protocol, start int) (held holding, _ error) {
	e, err := l.startErrand(ctx)
	if err != nil {
		return held, err
	}
	f := newFleet(ctx, e, p)
	defer f.stop()
	defer e.close()
	parts := []part{{"the server", treeCPU, e.pid()}, {"PostgreSQL", treeCPU, l.postgresPID}, {"Redis", treeCPU, e.redisPID}}
	for round := range size(l, 20, 1) {
		agents := int(math.Round(float64(start) * math.Pow(roundGrowth, float64(round))))
		err := errors.Join(f.growTo(agents), sql(ctx, e.databaseURL, "ANALYZE"), pause(ctx, time.Second))
		f.takeLatencies()
		cores, errCores := coresOver(f.ctx, parts, stepInterval)
		if err = cmp.Or(context.Cause(f.ctx), err, errCores); err != nil {
			note("agents: %s were not held: %v", humanize.Comma(int64(agents)), err)
			break
		}
		taken := f.takeLatencies()
		note("agents: %s made %d requests, with a p99 of %s", humanize.Comma(int64(agents)), len(taken), figure(taken.quantile(0.99), "ms"))
		if taken.quantile(0.99) >= milliseconds(heldLatency) {
			break
		}
		held = holding{agents, parts, cores}
	}
	if held.agents == 0 {
		return held, fmt.Errorf("not even %d agents were held", start)
	}
	return held, nil
}

// coresOver waits, and returns the cores that each part used meanwhile.
func coresOver(ctx context.Context, parts []part, length time.Duration) (cores []float64, err error) {
	cores = make([]float64, len(parts))
	add := func(sign float64) {
		for i, p := range parts {
			spent, failure := p.cpu(p.pid)
			cores[i], err = cores[i]+sign*spent.Seconds()/length.Seconds(), errors.Join(err, failure)
		}
	}
	add(-1)
	err = errors.Join(err, pause(ctx, length))
	add(1)
	return cores, err
}
