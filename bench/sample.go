package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// samples are one side's measurements.
type samples []float64

func (s samples) quantile(q float64) float64 {
	sorted := slices.Sorted(slices.Values(s))
	at := q * float64(len(s)-1)
	below, part := math.Modf(at)
	return sorted[int(below)]*(1-part) + sorted[int(math.Ceil(at))]*part
}

func (s samples) median() float64 { return s.quantile(0.5) }

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// latencyRows compares the medians and the 99th percentiles of samples in milliseconds.
func latencyRows(measure string, errand samples, peer string, theirs samples, g goal) []row {
	return []row{
		{measure + ", median", "ms", errand.median(), peer, theirs.median(), g},
		{measure + ", p99", "ms", errand.quantile(0.99), peer, theirs.quantile(0.99), g},
	}
}

// side is one of the systems that a benchmark compares. A turn starts the system, warms it up, measures it and stops
// it.
type side struct {
	name string
	turn func(context.Context, *lab) (samples, error)
}

// alternate gives each side a turn in each round, so that a temporary slowdown of the machine affects all sides. It
// pools each side's samples.
func alternate(ctx context.Context, l *lab, measure string, rounds int, sides ...side) ([]samples, error) {
	pooled := make([]samples, len(sides))
	for round := range size(l, rounds, 1) {
		for i, s := range sides {
			taken, err := s.turn(ctx, l)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.name, err)
			}
			note("%s: round %d, %s: %s", measure, round+1, s.name, figure(taken.median(), ""))
			pooled[i] = append(pooled[i], taken...)
		}
	}
	return pooled, nil
}

// quietGap lets a system finish the background work from the previous sample.
const quietGap = 3 * time.Millisecond

// oneByOne measures n latencies in milliseconds, each on an idle system, after n/10 warm-up calls.
func oneByOne(ctx context.Context, n int, take func() (time.Duration, error)) (taken samples, _ error) {
	for i := -n / 10; i < n; i++ {
		if err := pause(ctx, quietGap); err != nil {
			return nil, err
		}
		latency, err := take()
		if err != nil {
			return nil, err
		}
		if i >= 0 {
			taken = append(taken, milliseconds(latency))
		}
	}
	return taken, nil
}

// inParallel calls do for 0 to n-1, some at a time, until one fails.
func inParallel(ctx context.Context, n, atOnce int, do func(i int) error) error {
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := 0; i < n && failed.Err() == nil; i++ {
		group.Go(func() error { return do(i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// arrival is a value that was received, and when.
type arrival struct {
	what string
	at   time.Time
	err  error
}

// arrivals passes arrivals from the receiving goroutine to the measuring one.
type arrivals chan arrival

// newArrivals buffers unexpected arrivals, so that a duplicate is detected and does not block the receiver.
func newArrivals() arrivals { return make(arrivals, 1024) }

func (a arrivals) hear(what string) { a <- arrival{what: what, at: time.Now()} }

// expect returns how long after sent the next arrival came. It fails unless the value is want, so that no loss or
// duplicate goes unnoticed.
func (a arrivals) expect(ctx context.Context, want string, sent time.Time) (time.Duration, error) {
	select {
	case got := <-a:
		if got.err == nil && got.what != want {
			return 0, fmt.Errorf("heard of %q where %q was due", got.what, want)
		}
		return got.at.Sub(sent), got.err
	case <-ctx.Done():
		return 0, ctx.Err()
	case <-time.After(3 * time.Minute):
		return 0, fmt.Errorf("heard nothing of %q for three minutes", want)
	}
}
