package main

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"
)

func crowdSize(l *lab) int { return size(l, 10_000, 50) }

// fanout is the state that the sides share between turns.
type fanout struct {
	// model is an event from Errand, whose turn is first. The peers send events like it.
	model gjson.Result
	// kilobytes has, for each side and turn, the growth of the server's resident memory for each subscriber.
	kilobytes map[string]samples
}

// measureFanout counts deliveries per second. Each event is sent only after all subscribers have received the
// previous one, so no two events can share a write.
func measureFanout(ctx context.Context, l *lab) ([]row, error) {
	f := &fanout{kilobytes: map[string]samples{}}
	rates, err := alternate(ctx, l, "fanout", 2, side{"Errand", f.errand}, f.peer("stock"), f.peer("raw"))
	if err != nil {
		return nil, err
	}
	const stock, raw, memory = "stock gqlgen", "raw frames", "Memory for a subscriber"
	name, ours := "Deliveries to "+humanize.Comma(int64(crowdSize(l)))+" subscribers", f.kilobytes["Errand"].median()
	return []row{
		{name, "a second", rates[0].median(), stock, rates[1].median(), ratioAtLeast(2)},
		{name, "a second", rates[0].median(), raw, rates[2].median(), ratioAtLeast(0.6)},
		{memory, "KB", ours, stock, f.kilobytes["stock"].median(), atMost(50, "KB")},
		{memory, "KB", ours, raw, f.kilobytes["raw"].median(), goal{}},
	}, nil
}

func (f *fanout) errand(ctx context.Context, l *lab) (samples, error) {
	e, err := l.startErrand(ctx)
	if err != nil {
		return nil, err
	}
	defer e.close()
	s, err := e.setStage(ctx, crowdSize(l))
	if err != nil {
		return nil, err
	}
	return f.turn(ctx, l, "Errand", s, e.process)
}

func (f *fanout) peer(name string) side {
	return side{name, func(ctx context.Context, l *lab) (samples, error) {
		a, server, err := l.startChild(ctx, name, crowdSize(l), f.model.Get("cursor").Str, f.model.Get("at").Str)
		if err != nil {
			return nil, err
		}
		defer server.stop()
		return f.turn(ctx, l, name, stage{api: a, task: f.model.Get("taskId").Str, watchers: []string{"anyone"}}, server)
	}}
}

// turn returns deliveries per second. A sample covers a second of events, so that it includes a fair share of garbage
// collection.
func (f *fanout) turn(ctx context.Context, l *lab, name string, s stage, server *process) (rates samples, _ error) {
	status, n := fmt.Sprintf("/proc/%d/status", server.pid()), crowdSize(l)
	before, err := kilobytes(status, "VmRSS")
	if err != nil {
		return nil, err
	}
	c, err := gather(ctx, s, n)
	if err != nil {
		return nil, err
	}
	defer c.close()
	defer server.stop()
	for range 4 {
		began, events := time.Now(), 0
		for ; time.Since(began) < size(l, time.Second, 50*time.Millisecond); events++ {
			if err := c.event(ctx); err != nil {
				return nil, err
			}
		}
		rates = append(rates, float64(events*n)/time.Since(began).Seconds())
	}
	after, err := kilobytes(status, "VmRSS")
	if err != nil {
		return nil, err
	}
	if err := c.event(ctx); err != nil { // which shows any repeat of the last
		return nil, err
	}
	f.kilobytes[name] = append(f.kilobytes[name], (after-before)*1.024/float64(n))
	f.model = gjson.GetBytes(c.sample, "payload.data.taskEvents")
	note("fanout: %s, %d events of %d bytes", name, c.events, len(c.sample))
	return rates[1:], nil // the first warmed it up
}
