// Package wake notifies loops that PostgreSQL has something new for them: directly in this process, and through Redis
// in the others. A wake-up carries no data and may be lost, so every loop also polls now and then.
package wake

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/redis/go-redis/v9"
)

const (
	rejoinAfter = 100 * time.Millisecond
	// warnEvery keeps a persistent Redis error from filling the log.
	warnEvery = time.Minute
)

// Topic names a kind of wake-up.
type Topic string

// Bus delivers wake-ups.
type Bus struct {
	origin   string // distinguishes this process's wake-ups from the others'
	outgoing *Set[string]
	// quietFor is how long Redis may be silent before it is pinged, and then again before the connection is dropped.
	quietFor time.Duration
	log      atomic.Pointer[slog.Logger]

	mu        sync.RWMutex // guards listeners
	listeners map[Topic][]func(key string)
}

// NewBus returns a bus, which reaches only this process until Run is called.
func NewBus() *Bus {
	return &Bus{origin: rand.Text(), outgoing: NewSet[string](), quietFor: 3 * time.Second, listeners: map[Topic][]func(string){}}
}

// LogTo replaces the default logger for warnings about wake-ups that Redis rejects.
func (b *Bus) LogTo(log *slog.Logger) { b.log.Store(log) }

// Listen calls f for each wake-up on the topic. f must not block.
func (b *Bus) Listen(topic Topic, f func(key string)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.listeners[topic] = append(b.listeners[topic], f)
}

// Notify wakes the topic's listeners everywhere. It never waits for Redis.
func (b *Bus) Notify(topic Topic, key string) {
	b.deliver(topic, key)
	b.outgoing.Add(b.origin + " " + string(topic) + " " + key)
}

func (b *Bus) deliver(topic Topic, key string) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	for _, f := range b.listeners[topic] {
		f(key)
	}
}

// Run connects the bus to those of other processes through a Redis channel, until ctx ends. It reconnects after any
// Redis outage.
func (b *Bus) Run(ctx context.Context, client *redis.Client, channel string) {
	var publisher sync.WaitGroup
	defer publisher.Wait()
	publisher.Go(func() { b.publish(ctx, client, channel) })

	warnings := &rate.Sometimes{Interval: warnEvery}
	for ctx.Err() == nil {
		b.warnIfRefused(ctx, warnings, "subscribe", b.receive(ctx, client, channel))
		select {
		case <-ctx.Done():
		case <-time.After(rejoinAfter):
		}
	}
}

// receive delivers other processes' wake-ups until its connection fails or a ping goes unanswered. go-redis's own
// health check only writes its pings, so it would keep a connection that has gone silent.
func (b *Bus) receive(ctx context.Context, client *redis.Client, channel string) error {
	subscription := client.Subscribe(ctx, channel)
	defer subscription.Close()
	defer context.AfterFunc(ctx, func() { _ = subscription.Close() })()
	for pinged := false; ; {
		received, err := subscription.ReceiveTimeout(ctx, b.quietFor)
		if err != nil && (pinged || !errors.Is(err, os.ErrDeadlineExceeded) || subscription.Ping(ctx) != nil) {
			return err
		}
		pinged = err != nil
		if message, ok := received.(*redis.Message); ok {
			if parts := strings.SplitN(message.Payload, " ", 3); len(parts) == 3 && parts[0] != b.origin {
				b.deliver(Topic(parts[1]), parts[2])
			}
		}
	}
}

func (b *Bus) publish(ctx context.Context, client *redis.Client, channel string) {
	warnings := &rate.Sometimes{Interval: warnEvery}
	for {
		select {
		case <-ctx.Done():
			return
		case <-b.outgoing.Ready:
			batch := client.Pipeline()
			for _, message := range b.outgoing.Take() {
				batch.Publish(ctx, channel, message)
			}
			_, err := batch.Exec(ctx) // a lost wake-up only causes a delay
			b.warnIfRefused(ctx, warnings, "publish", err)
		}
	}
}

// warnIfRefused logs an error that Redis itself answered with. An outage is logged elsewhere.
func (b *Bus) warnIfRefused(ctx context.Context, warnings *rate.Sometimes, command string, err error) {
	if _, refused := errors.AsType[redis.Error](err); refused {
		warnings.Do(func() {
			cmp.Or(b.log.Load(), slog.Default()).WarnContext(ctx,
				"Redis refuses wakes, so jobs and events come late; run errand doctor", "command", command, "error", err)
		})
	}
}
