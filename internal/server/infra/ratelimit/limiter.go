// Package ratelimit limits how many requests a caller may make, across all servers.
//
// Each server counts locally and adds its counts to Redis a few times a second, so no request waits for Redis. While
// Redis is down, each server allows the full rate.
package ratelimit

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/redis/go-redis/v9"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/infra/wake"
)

const (
	// window is the time over which the rate is averaged. A burst may use all of a window's requests at once.
	window     = 10 * time.Second
	shareEvery = 200 * time.Millisecond
)

// Limiter counts requests by key.
type Limiter struct {
	perSecond int
	clock     clockwork.Clock
	busy      wake.Signal // signalled when a count is high enough to share

	mu     sync.Mutex // guards start and counts
	start  time.Time
	counts map[string]*count
}

type count struct {
	// shared is the total that Redis last gave, and unshared what this server has allowed since.
	shared, unshared int64
}

// New returns a limiter, which counts only this process's requests until Run is called. A rate of 0 allows everything.
func New(perSecond int, clock clockwork.Clock) *Limiter {
	return &Limiter{perSecond: perSecond, clock: clock, busy: wake.NewSignal()}
}

func (l *Limiter) limit() int64 { return int64(l.perSecond) * int64(window/time.Second) }

// Allow counts a request, or refuses it with the time to wait.
func (l *Limiter) Allow(key string) error {
	if l.perSecond == 0 {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.advanceWindow()
	c := l.counts[key]
	if c == nil {
		c = &count{}
		l.counts[key] = c
	}
	if c.shared+c.unshared >= l.limit() {
		return fault.Throttled(l.start.Add(window).Sub(now), "this caller is past the limit of %d requests a second", l.perSecond)
	}
	c.unshared++
	if l.worthSharing(c) {
		l.busy.Send()
	}
	return nil
}

// worthSharing reports whether a count is high enough to send to Redis. Most callers never come near the limit, and so
// cost Redis nothing.
func (l *Limiter) worthSharing(c *count) bool { return c.unshared > l.limit()/100 }

// advanceWindow starts a new window if the last one is over, and returns the time.
func (l *Limiter) advanceWindow() time.Time {
	now := l.clock.Now()
	if start := now.Truncate(window); !start.Equal(l.start) {
		l.start, l.counts = start, map[string]*count{}
	}
	return now
}

// Run shares the counts with the other servers that use the same prefix, until ctx ends.
func (l *Limiter) Run(ctx context.Context, client *redis.Client, prefix string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.busy:
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(shareEvery):
			l.share(ctx, client, prefix)
		}
	}
}

func (l *Limiter) share(ctx context.Context, client *redis.Client, prefix string) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	batch, totals := client.Pipeline(), map[*count]*redis.IntCmd{}

	l.mu.Lock()
	l.advanceWindow()
	for key, c := range l.counts {
		if l.worthSharing(c) {
			name := prefix + ":rate:" + strconv.FormatInt(l.start.Unix(), 10) + ":" + key
			totals[c] = batch.IncrBy(ctx, name, c.unshared)
			batch.Expire(ctx, name, 2*window)
			c.shared, c.unshared = c.shared+c.unshared, 0
		}
	}
	l.mu.Unlock()

	_, _ = batch.Exec(ctx) // a failure leaves this server with its own counts
	l.mu.Lock()
	defer l.mu.Unlock()
	for c, total := range totals {
		c.shared = max(c.shared, total.Val())
	}
}
