package acp

import (
	"context"
	"sync"
)

// pendingRequest is a permission request that waits for a person.
type pendingRequest struct {
	request string // its JSON-RPC id
	call    *toolCall
	cancel  context.CancelFunc
}

// pendingRequests tracks the open permission requests of a turn.
type pendingRequests struct {
	tasks sync.WaitGroup

	mu     sync.Mutex // guards the rest
	open   []*pendingRequest
	closed bool
}

// start runs decide in the background, so that the turn's updates are still handled.
func (p *pendingRequests) start(a *pendingRequest, decide func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	p.mu.Lock()
	defer p.mu.Unlock()
	if a.cancel, p.open = cancel, append(p.open, a); p.closed {
		cancel()
	}
	p.tasks.Go(func() { decide(ctx) })
}

func (p *pendingRequests) withdraw(matches func(*pendingRequest) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, a := range p.open {
		if matches(a) {
			a.cancel()
		}
	}
}

// withdrawAll withdraws the open requests, and any that arrive later.
func (p *pendingRequests) withdrawAll() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.withdraw(anyRequest)
}

// withdrawAndWait withdraws the requests that are still open at the end of a turn, and waits for their goroutines.
func (p *pendingRequests) withdrawAndWait() {
	p.withdraw(anyRequest)
	p.tasks.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open = nil
}

func anyRequest(*pendingRequest) bool { return true }
