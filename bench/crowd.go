package main

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"sync/atomic"
)

var taskEventsOp = prepare(`subscription { taskEvents { __typename cursor at taskId task { title status } } }`)

// stage is a server with one task, for a crowd of subscribers to watch.
type stage struct {
	*api
	task string
	// owner is the token that changes the task, and watchers are those that the crowd shares.
	owner    string
	watchers []string
}

// crowd is a group of subscribers to one query, each with its own connection. Each checks that it receives every
// event once, in order.
type crowd struct {
	stage
	subscriptions []*subscription
	events        int
	// sample is the last message that the first subscriber got.
	sample []byte

	waiting  atomic.Int64
	allHeard chan struct{}
	failed   chan error
}

// gather connects n subscribers. Stop the server before closing them, or their ports stay in use for a minute.
func gather(ctx context.Context, s stage, n int) (*crowd, error) {
	c := &crowd{stage: s, subscriptions: make([]*subscription, n), allHeard: make(chan struct{}, 1), failed: make(chan error, n)}
	err := inParallel(ctx, n, 16, func(i int) (err error) {
		if c.subscriptions[i], err = s.subscribe(ctx, s.watchers[i%len(s.watchers)], taskEventsOp); err != nil {
			return fmt.Errorf("subscriber %d of %d: %w; is `ulimit -Hn` above that?", i+1, n, err)
		}
		go func() { c.failed <- c.watch(i) }()
		return nil
	})
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *crowd) watch(i int) error {
	want := []byte(`"title":"Event `)
	for event, head := int64(1), len(want); ; event++ {
		message, err := c.subscriptions[i].next()
		if err != nil {
			return err
		}
		if want = append(strconv.AppendInt(want[:head], event, 10), '"'); !bytes.Contains(message, want) {
			return fmt.Errorf("a subscriber got %s where event %d was due", message, event)
		}
		if i == 0 {
			c.sample = append(c.sample[:0], message...)
		}
		if c.waiting.Add(-1) == 0 {
			c.allHeard <- struct{}{}
		}
	}
}

// event renames the task, and waits until every subscriber has received the event. A duplicate delivery fails this
// call or the next.
func (c *crowd) event(ctx context.Context) error {
	c.events++
	c.waiting.Add(int64(len(c.subscriptions)))
	if _, err := c.call(ctx, c.owner, renameOp, c.task, "Event "+strconv.Itoa(c.events)); err != nil {
		return err
	}
	select {
	case <-c.allHeard:
		return nil
	case err := <-c.failed:
		return err
	case <-ctx.Done():
		return fmt.Errorf("%d subscribers did not hear of event %d: %w", c.waiting.Load(), c.events, ctx.Err())
	}
}

func (c *crowd) close() {
	for _, s := range c.subscriptions {
		if s != nil {
			s.close()
		}
	}
}

var (
	addMemberOp = prepare(`mutation($email: String!) { addMember(input: {email: $email, name: "Watcher"}) { member { user { id } } } }`, "email")
	linkOp      = prepare(`mutation($id: ID!) { createSignInLink(userId: $id) { code } }`, "id")
	redeemOp    = prepare(`mutation($code: String!) { redeemSignInLink(code: $code) { token } }`, "code")
)

// setStage creates the task, and signs in a person for each ten subscribers.
func (e *errand) setStage(ctx context.Context, subscribers int) (stage, error) {
	s := stage{api: e.api, owner: e.admin, watchers: make([]string, max(subscribers/10, 1))}
	b, err := e.createBot(ctx)
	if err != nil {
		return s, err
	}
	if s.task, err = e.createTask(ctx, b, false); err != nil {
		return s, err
	}
	return s, inParallel(ctx, len(s.watchers), 8, func(i int) error {
		data, err := e.call(ctx, e.admin, addMemberOp, newName()+"@example.com")
		if err == nil {
			data, err = e.call(ctx, e.admin, linkOp, data.Get("addMember.member.user.id").Str)
		}
		if err == nil {
			data, err = e.call(ctx, e.admin, redeemOp, data.Get("createSignInLink.code").Str)
		}
		s.watchers[i] = data.Get("redeemSignInLink.token").Str
		return err
	})
}
