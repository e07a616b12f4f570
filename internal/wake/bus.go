// Package wake tells loops, in this process and through Redis in the others, that
// PostgreSQL has something new for them. A wake carries no data and may be lost,
// so every loop also looks for itself now and then.
package wake

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"
)

// Topic names a kind of wake.
type Topic string

// Bus delivers wakes.
type Bus struct {
	origin   string // tells this process's wakes from the others'
	outgoing *Set[string]

	mu        sync.RWMutex // guards listeners
	listeners map[Topic][]func(key string)
}

// NewBus returns a bus that reaches only this process until it is run.
func NewBus() *Bus {
	return &Bus{origin: rand.Text(), outgoing: NewSet[string](), listeners: map[Topic][]func(string){}}
}

// Listen calls f for each wake on the topic. f must not block.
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

// Run joins the bus to the others on a Redis channel until ctx ends. It outlasts any outage of Redis.
func (b *Bus) Run(ctx context.Context, client *redis.Client, channel string) {
	var publisher sync.WaitGroup
	defer publisher.Wait()
	publisher.Go(func() { b.publish(ctx, client, channel) })

	subscription := client.Subscribe(ctx, channel)
	defer subscription.Close()
	incoming := subscription.Channel()
	for {
		select {
		case <-ctx.Done():
			return
		case message := <-incoming:
			if parts := strings.SplitN(message.Payload, " ", 3); len(parts) == 3 && parts[0] != b.origin {
				b.deliver(Topic(parts[1]), parts[2])
			}
		}
	}
}

func (b *Bus) publish(ctx context.Context, client *redis.Client, channel string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-b.outgoing.Ready:
			batch := client.Pipeline()
			for _, message := range b.outgoing.Take() {
				batch.Publish(ctx, channel, message)
			}
			_, _ = batch.Exec(ctx) // a lost wake only costs time
		}
	}
}
