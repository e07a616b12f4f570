package acp

import (
	"context"
	"sync"
)

// ask is a request for permission that waits for a person.
type ask struct {
	request string // its JSON-RPC id
	call    *toolCall
	cancel  context.CancelFunc
}

// asks are a turn's requests for permission.
type asks struct {
	tasks sync.WaitGroup

	mu     sync.Mutex // guards the rest
	open   []*ask
	closed bool
}

// start runs decide while the turn goes on.
func (as *asks) start(a *ask, decide func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	as.mu.Lock()
	defer as.mu.Unlock()
	if a.cancel, as.open = cancel, append(as.open, a); as.closed {
		cancel()
	}
	as.tasks.Go(func() { decide(ctx) })
}

func (as *asks) withdraw(matches func(*ask) bool) {
	as.mu.Lock()
	defer as.mu.Unlock()
	for _, a := range as.open {
		if matches(a) {
			a.cancel()
		}
	}
}

// withdrawAll also withdraws those that are yet to come.
func (as *asks) withdrawAll() {
	as.mu.Lock()
	as.closed = true
	as.mu.Unlock()
	as.withdraw(anyAsk)
}

// settle withdraws what a turn has left open.
func (as *asks) settle() {
	as.withdraw(anyAsk)
	as.tasks.Wait()
	as.mu.Lock()
	defer as.mu.Unlock()
	as.open = nil
}

func anyAsk(*ask) bool { return true }
